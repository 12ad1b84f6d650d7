"""Checks of a fit for collinearity, unequal spread and outliers."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, note, warn
from formula_repl.library.arguments.fits import design_beside, on_fitted_rows
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.diagnostics.auxiliary import line_in, spread_of_fit
from formula_repl.models.diagnostics.collinearity import inflation, predictor_groups
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.outliers import OutlierTests
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.protocol import HasLinearPredictor
from formula_repl.models.regression import Regression
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats, as_text, as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.matrix import matrix
from formula_repl.values.record import wrap


def numbers_in(result: Value, name: str) -> Floats:
    """A numeric part of a test's result."""
    part = as_vector(member(result, name))
    if not (part.is_numeric and len(part)):
        raise RxError(f"this is not the result of the test: it has no numbers in '{name}'")
    return as_floats(part)


@builtin("vif", generic=True)
def vif(mod: HasLinearPredictor, type: Literal["terms", "predictor"] = "terms") -> Vector | Frame:
    """How many times the other terms inflate the variance of each term's coefficient.

    If a term has several columns the factors are generalised. `type = "predictor"` takes each
    predictor together with those that it interacts with.

    > vif(lm(mpg ~ wt + hp + disp, mtcars))
          wt       hp     disp
    4.844618 2.736633 7.324517
    """
    mod.estimates.require_full_rank()
    terms = mod.terms
    if len(terms.terms) < 2:
        raise RxError("model contains fewer than 2 terms")
    if not terms.has_intercept:
        warn("No intercept: vifs may not be sensible.")
    has_interactions = any(len(term) > 1 for term in terms.terms)
    is_linear = isinstance(mod, Regression) and not mod.is_generalised
    if type == "predictor" and (not is_linear or mod.prior_weights is not None):
        warn("type = 'predictor' is only for unweighted linear models, so 'terms' is used")
    elif type == "predictor":
        return _by_predictor(mod)
    elif has_interactions:
        note("Note: interactions inflate the factors of their own terms; see type = 'predictor'")
    found = inflation(mod, [[place] for place in range(len(terms.terms))])
    if (found.df == 1).all():
        return doubles(found.factors, terms.labels)
    return matrix(np.column_stack([*found.columns.values()]), terms.labels, [*found.columns])


def _by_predictor(fit: HasLinearPredictor) -> Vector | Frame:
    groups = predictor_groups(fit.terms)
    found = inflation(fit, [group.terms for group in groups])
    if (found.df == 1).all():
        return doubles(found.factors)
    columns = {name: doubles(numbers) for name, numbers in found.columns.items()}
    columns["Interacts With"] = strings(", ".join(group.partners) or "--  " for group in groups)
    columns["Other Predictors"] = strings(", ".join(group.others) or "--  " for group in groups)
    return Frame.of(columns, strings(group.name for group in groups))


@builtin("ncvTest", generic=True)
def ncv_test(
    context: Context,
    model: LinearFit,
    var_formula: Formula | None = None,
    *,
    data: Value | None = None,
) -> Value:
    """A score test of whether the variance follows the fitted values, or `var.formula`.

    > ncvTest(lm(dist ~ speed, cars))
    Non-constant Variance Score Test
    Variance formula: ~ fitted.values
    Chisquare = 4.650233, Df = 1, p = 0.031049
    """
    design = design_beside(context, model, var_formula, data) if var_formula else None
    test = spread_of_fit(model, design or line_in(model.fitted), studentised=False)
    parts = {
        "formula": wrap(var_formula or Formula(None, Name("fitted.values"), context.env)),
        "formula.name": wrap("Variance"),
        "ChiSquare": wrap(test.statistic),
        "Df": wrap(float(test.df)),
        "p": wrap(test.p_value),
        "test": wrap("Non-constant Variance Score Test"),
    }
    return wrap(parts).with_class("chisqTest")


@builtin("print.chisqTest")
def print_chisq_test(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a score test and its formula."""
    style = style_with(context, digits)
    statistic, df, p = (float(numbers_in(x, name)[0]) for name in ("ChiSquare", "Df", "p"))
    title, subject = ("".join(text_items(member(x, name))) for name in ("test", "formula.name"))
    p_text = p_value_texts([p], style.with_digits(max(1, style.digits - 2)))[0]
    context.write(
        f"{title} \n{subject} formula: ~ {label(Formula.from_value(member(x, 'formula')).right)} \n"
        f"Chisquare = {style.number(statistic)}, Df = {style.number(df)}, p = {p_text}\n"
    )
    return Invisible(x)


@builtin("outlierTest", generic=True)
def outlier_test(
    model: Regression,
    cutoff: float = 0.05,
    n_max: float = 10,
    order: bool = True,
    labels: Vector | None = None,
) -> Value:
    """The studentised residuals whose Bonferroni p-value is below `cutoff`, or else the largest.

    > outlierTest(lm(Ozone ~ Temp + Wind, airquality))
        rstudent unadjusted p-value Bonferroni p
    117 5.203032         8.9544e-07   0.00010387
    """
    if n_max < 1:
        raise RxError("'n.max' must be at least 1")
    influence = Influence(model)
    names = influence.labels
    if labels is not None:
        names = as_text(on_fitted_rows(model, labels, "labels")).take(influence.rows)
    tests = OutlierTests.of(influence)
    rows = tests.significant(cutoff) if order else np.sort(tests.significant(cutoff))
    is_significant = bool(len(rows))
    shown = rows[: int(min(n_max, len(rows)))] if is_significant else tests.ranked[:1]
    columns = {"rstudent": tests.residuals, "p": tests.p_values, "bonf.p": tests.adjusted}
    parts = {name: doubles_or_na(x[shown], names.take(shown)) for name, x in columns.items()}
    return wrap({**parts, "signif": is_significant, "cutoff": cutoff}).with_class("outlierTest")


@builtin("print.outlierTest")
def print_outlier_test(context: Context, x: Vector, digits: int = 5) -> Invisible:
    """Show the outlying rows."""
    residuals, p, adjusted = (numbers_in(x, name) for name in ("rstudent", "p", "bonf.p"))
    if not len(residuals) == len(p) == len(adjusted):
        raise RxError("the parts of 'x' differ in length")
    if not numbers_in(x, "signif")[0]:
        cutoff = context.style.number(float(numbers_in(x, "cutoff")[0]))
        context.write(f"No Studentized residuals with Bonferroni p < {cutoff}\n")
        context.write("Largest |rstudent|:\n")
    columns = {"rstudent": doubles(residuals)}
    adjusted = np.where(adjusted > 1, np.nan, adjusted)
    for header, numbers in (("unadjusted p-value", p), ("Bonferroni p", adjusted)):
        columns[header] = as_vector(context.call("signif", doubles_or_na(numbers), digits))
    rows = as_vector(member(x, "rstudent")).name_vector
    context.call("print", Frame.of(columns, rows))
    return Invisible(x)
