"""`AICc`."""

from formula_repl.library.stats.models.likelihood import criteria
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame


@builtin("AICc")
def aicc(
    context: Context,
    object: Value,
    dots: LazyDots,
    *,
    second_ord: bool = True,
    nobs: float | None = None,
    return_K: bool = False,
) -> Vector | Frame:
    """Akaike's criterion for a small sample: it adds 2k(k + 1) / (n - k - 1) for k parameters.

    It is NA unless there are at least two more rows than parameters. `nobs` replaces n.

    > AICc(lm(dist ~ speed, cars))
    [1] 419.6786
    """

    def score(likelihood: LogLikelihood) -> float:
        if return_K:
            return likelihood.df
        counted = likelihood if nobs is None else likelihood._replace(nobs=nobs)
        return counted.aicc if second_ord else counted.aic

    return criteria(context, object, dots, "AICc", score)
