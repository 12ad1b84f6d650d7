"""The generalised inverse, and draws from a multivariate normal distribution."""

import numpy as np
from scipy import linalg

from formula_repl.errors import RxError
from formula_repl.library.arguments.matrices import FiniteMatrix
from formula_repl.library.base.vectors.random import stream_of
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles_or_na
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix


@builtin("ginv")
def ginv(X: FiniteMatrix, tol: float = 2.0**-26) -> Vector:
    """The Moore-Penrose inverse. Singular values below `tol` of the largest count as zero.

    > ginv(matrix(1, 2, 2))
         [,1] [,2]
    [1,] 0.25 0.25
    [2,] 0.25 0.25
    """
    return matrix(np.asarray(np.linalg.pinv(X.numbers, max(tol, 0))))


@builtin("mvrnorm", runs_first=("mu", "Sigma"))
def mvrnorm(
    context: Context,
    n: int = 1,
    mu: Numbers | None = None,
    Sigma: FiniteMatrix | None = None,
    tol: float = 1e-6,
    empirical: bool = False,
) -> Vector:
    """Draw `n` rows with means `mu` and covariances `Sigma`: exactly those, if `empirical`.

    > set.seed(1); mvrnorm(1, c(0, 1), matrix(c(2, 1, 1, 3), 2))
    [1] -0.81009713  0.09987426
    """
    if mu is None or Sigma is None or not len(mu) or Sigma.numbers.shape != (len(mu), len(mu)):
        raise RxError(
            "incompatible arguments", hint="'Sigma' needs a row and column for each mean."
        )
    if n < 0 or (empirical and n <= len(mu)):
        raise RxError("'n' must not be negative, and must exceed the columns if 'empirical'")
    # A seed gives R's draws only with the same signs of the axes, and so the same routine.
    variances, axes = (part[..., ::-1] for part in linalg.eigh(Sigma.numbers, driver="evr"))
    if variances[-1] < -tol * abs(variances[0]):
        raise RxError("'Sigma' is not positive definite")
    require_memory(n * len(mu), "the draws")
    normals = stream_of(context).normals(n * len(mu)).reshape(len(mu), n).T
    normals = _standardised(normals) if empirical else normals
    draws = as_floats(mu) + normals @ (axes * np.sqrt(variances.clip(0))).T
    names = mu.name_vector or Sigma.rows
    return doubles_or_na(draws[0], names) if n == 1 else matrix(draws, None, names)


def _standardised(x: Floats) -> Floats:
    """Uncorrelated columns, each with a sample mean of zero and a sample variance of one."""
    centred = x - x.mean(axis=0)
    components = centred @ np.linalg.svd(centred, full_matrices=False).Vh.T
    return np.asarray(components / components.std(axis=0, ddof=1))
