"""Which new rows a fit with aliased columns can predict."""

import numpy as np

from formula_repl.numerics.arrays import Floats, Mask

_LEAST_TOL = 1e-6


def estimable_rows(kept: Floats, aliased: Floats, aliases: Floats, tol: float = 0) -> Mask:
    """Those whose aliased columns are `kept @ aliases`, as in the fitted rows."""
    gap = np.abs(aliased - kept @ aliases)
    allowed = max(_LEAST_TOL, tol) * (1 + np.abs(kept) @ np.abs(aliases))
    return np.asarray(~np.any(gap > allowed, axis=1))
