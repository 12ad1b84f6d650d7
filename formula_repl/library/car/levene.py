"""Levene's test of equal variances in groups."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.frame import ModelFrame
from formula_repl.library.stats.models.model_setup import frame_of, row_options, terms_of
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.models.diagnostics.auxiliary import levene
from formula_repl.models.inference.anova_table import AnovaTable, Columns
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.values.core import Floats, Value, Vector, integers
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.language import Formula


@builtin("leveneTest", generic=True)
def levene_test(
    context: Context, y: Doubles, group: Vector, center: Function | None = None, *, dots: Dots
) -> AnovaTable:
    """Do groups differ in their distances from their own `center`, by default the median?

    It takes numbers and their groups, a formula of crossed factors, or a fit of one.

    > leveneTest(weight ~ group, data = PlantGrowth)$`F value`
    [1] 1.119186       NA
    """
    if not group.inherits("factor"):
        warn(f"{label(context.code_of('group') or group.to_syntax())} coerced to factor.")
    return _table(context, y, [Factor.from_value(group)], center, dots)


@builtin("leveneTest.formula")
def levene_test_formula(
    context: Context,
    y: Formula,
    data: Value | None = None,
    *,
    center: Function | None = None,
    dots: Dots,
) -> AnovaTable:
    """Levene's test for `response ~ a * b`."""
    frame = frame_of(context, terms_of(context, y.to_value(), data), data, row_options(context))
    return _table(context, *_cells(frame), center, dots)


@builtin("leveneTest.lm")
def levene_test_lm(
    context: Context, y: Regression, *, center: Function | None = None, dots: Dots
) -> AnovaTable:
    """Levene's test for the response and the factors of a fit."""
    return _table(context, *_cells(y.frame), center, dots)


def _cells(frame: ModelFrame) -> tuple[Floats, list[Factor]]:
    if not (frame.terms.has_response and frame.terms.terms):
        raise RxError("the formula must be like response ~ group")
    response, *factors = frame.variables
    if not all(map(is_categorical, factors)):
        message = "Levene's test is not appropriate with quantitative explanatory variables."
        raise RxError(message, hint="If the numbers stand for groups, wrap them in factor().")
    if len(frame.terms.terms[-1]) < len(factors):
        raise RxError("Model must be completely crossed formula only.", hint="Join them with *.")
    return numeric_sample(response, "the response"), [Factor.from_value(x) for x in factors]


def _table(
    context: Context, y: Floats, factors: list[Factor], center: Function | None, dots: Dots
) -> AnovaTable:
    if any(len(factor.codes) != len(y) for factor in factors):
        raise RxError("the response and the groups must have the same length")
    cells = combinations([*map(Groups.of_factor, factors)], len(y))
    known = ~np.isnan(y) & (cells.codes >= 0)
    y, groups = y[known], Groups(cells.codes[known], cells.size).occupied()
    if groups.size < 2:
        raise RxError("Levene's test needs at least two groups")
    samples = (y[rows] for rows in groups.rows())
    found = [context.call_with(center or "median", [(None, x), *dots]) for x in samples]
    if any(len(centre) != 1 for centre in found):
        raise RxError("'center' must give one number for each group")
    centres = np.concatenate([numeric_sample(centre, "a centre") for centre in found])
    test = levene(np.abs(y - centres[groups.codes]), groups.codes)
    columns: Columns = {
        "Df": integers([test.df_model, test.df_residual]),
        "F value": np.array([test.statistic, np.nan]),
        "Pr(>F)": np.array([test.p_value, np.nan]),
    }
    code = context.code_of("center")
    centre = ": ".join([label(code) if code else "median", *map(_argument_text, dots.values)])
    heading = f"Levene's Test for Homogeneity of Variance (center = {centre})"
    return AnovaTable([heading], ["group", " "], columns)


def _argument_text(value: Value) -> str:
    return label(value.to_syntax())
