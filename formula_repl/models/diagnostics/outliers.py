"""The Bonferroni test of each row's studentised residual."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.numerics import special
from formula_repl.values.core import Floats, Ints


class OutlierTests(NamedTuple):
    """An entry for each of an `Influence`'s rows, with NaN where a row cannot be tested."""

    residuals: Floats
    p_values: Floats
    adjusted: Floats

    @classmethod
    def of(cls, influence: Influence) -> "OutlierTests":
        fit, residuals = influence.fit, influence.studentised
        if not (count := np.count_nonzero(~np.isnan(residuals))):
            raise RxError("there are no studentised residuals to report")
        df = fit.wald_df - 1
        p_values = 2 * special.stdtr(df, -np.abs(residuals)).astype(np.float64)
        return cls(residuals, p_values, count * p_values)

    @property
    def ranked(self) -> Ints:
        """The rows that were tested, the most extreme first."""
        rows = np.flatnonzero(~np.isnan(self.residuals))
        return rows[np.argsort(self.p_values[rows], kind="stable")]

    def significant(self, cutoff: float) -> Ints:
        ranked = self.ranked
        return ranked[self.adjusted[ranked] <= cutoff]
