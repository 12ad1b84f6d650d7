"""Do a logistic fit's probabilities agree with what happened?"""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.stats.tests.htest import data_name
from formula_repl.models.classical.htest import htest
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Floats, Vector, list_of, strings
from formula_repl.values.factor import Factor
from formula_repl.values.matrix import matrix


@builtin("hoslem.test")
def hosmer_lemeshow(context: Context, x: Doubles, y: Doubles, g: int = 10) -> Vector:
    """The Hosmer-Lemeshow test of outcomes x against probabilities y, in g groups by quantile.

    > fit <- glm(am ~ wt, binomial, mtcars)
    > hoslem.test(fit$y, fitted(fit), g = 5)$parameter
    df
     3
    """
    if len(x) != len(y) or not ((x >= 0) & (x <= 1) & (y >= 0) & (y <= 1)).all():
        raise RxError("'x' and 'y' must have the same length, and lie from 0 to 1 with no NA")
    if not 3 <= g <= len(y):
        raise RxError("'g' must be at least 3, and at most the number of observations")
    breaks = np.unique(as_vector(context.call("quantile", y, np.arange(g + 1) * (1 / g))).data)
    if len(breaks) < 4:
        raise RxError("the probabilities take too few different values to make three groups")
    cut = context.call("cut", y, breaks, **{"include.lowest": True})
    groups = Factor.from_value(cut).drop_unused()
    if len(groups.levels) < g:
        warn(f"the data allow only {len(groups.levels)} groups, not {g}")
    observed, expected = _totals(x, groups), _totals(y, groups)
    statistic, df = float(((observed - expected) ** 2 / expected).sum()), len(groups.levels) - 2.0
    return htest(
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=context.call("pchisq", statistic, df, **{"lower.tail": False}),
        method="Hosmer and Lemeshow goodness of fit (GOF) test",
        data_name=data_name(context, "x", "y", joint=", "),
        observed=_table(observed, groups, "y"),
        expected=_table(expected, groups, "yhat"),
    )


def _totals(shares: Floats, groups: Factor) -> Floats:
    """The failures and the successes in each group."""
    return np.column_stack([np.bincount(groups.codes, part) for part in (1 - shares, shares)])


def _table(totals: Floats, groups: Factor, prefix: str) -> Vector:
    labels = list_of([groups.labels, strings([f"{prefix}0", f"{prefix}1"])], ["cutyhat", ""])
    return matrix(totals).with_attr("dimnames", labels).with_class("xtabs", "table")
