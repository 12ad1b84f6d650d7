"""Tests of a linear model's spread, shape and independence. Each takes a fit or a formula."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.arguments.fits import design_beside, linear_fit_of, row_order
from formula_repl.library.stats.tests.htest import data_name
from formula_repl.models.classical.htest import Alternative, Question, htest
from formula_repl.models.diagnostics import auxiliary, serial_correlation
from formula_repl.models.diagnostics.auxiliary import Unweighted
from formula_repl.models.families.linear.fit import response_less_offset
from formula_repl.models.regression import Regression
from formula_repl.models.statistic import FTest
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na
from formula_repl.values.environment import Promise
from formula_repl.values.factor import is_categorical
from formula_repl.values.language import Formula
from formula_repl.values.matrix import matrix

Model = Regression | Formula
Ordering = Formula | Vector | None

# Below this many rows, the Durbin-Watson p-value is exact unless asked otherwise.
_FEW_ROWS = 100


@builtin("bptest")
def bptest(
    context: Context,
    formula: Model,
    varformula: Formula | None = None,
    studentize: bool = True,
    data: Value | None = None,
    weights: Promise | None = None,
) -> Vector:
    """The Breusch-Pagan test: does the spread follow the predictors, or those of `varformula`?

    > bptest(lm(dist ~ speed, cars))$statistic
         BP
    3.21488
    """
    fit = _fit_of(context, formula, data, weights)
    if _is_weighted(fit):
        advise(
            "bptest() looks at a weighted fit's raw residuals, and its result changes with the"
            " scale of the weights; ncvTest() tests the spread that is left after weighting"
        )
    residuals = least_squares(fit.design, _response(fit), fit.prior_weights, fit.tol).residuals
    design = fit.design if varformula is None else design_beside(context, fit, varformula, data)
    test = auxiliary.breusch_pagan(residuals, design, fit.prior_weights, studentised=studentize)
    return htest(
        statistic={"BP": test.statistic},
        parameter={"df": float(test.df)},
        method=f"{'studentized ' * studentize}Breusch-Pagan test",
        p_value={"BP": test.p_value},
        data_name=data_name(context, "formula"),
    )


@builtin("resettest", "reset")
def resettest(
    context: Context,
    formula: Model,
    power: Doubles | None = None,
    type: Literal["fitted", "regressor", "princomp"] = "fitted",
    data: Value | None = None,
) -> Vector:
    """Ramsey's RESET: do powers (by default 2 and 3) of the fitted values add anything?

    `type` takes powers of the numeric predictors instead, or of their first principal component.

    > resettest(lm(dist ~ speed, cars))$p.value
    [1] 0.2220036
    """
    fit = _fit_of(context, formula, data)
    model, powers = _unweighted(context, fit), [2.0, 3.0] if power is None else power.tolist()
    if not powers:
        raise RxError("'power' must not be empty")
    residuals = model.solve().residuals
    bases = (model.y - residuals)[:, None] if type == "fitted" else _numeric_predictors(fit)
    if type == "princomp":
        bases = bases @ np.linalg.eigh(np.atleast_2d(np.cov(bases.T)))[1][:, -1:]
    extra = auxiliary.powers_of(bases, powers, centred=type == "fitted" and fit.terms.has_intercept)
    test = auxiliary.added_columns_test(model.design, extra, residuals, None)
    if not test.df_model:
        advise("these powers follow from the model's own columns, so RESET can detect nothing")
        test = FTest(0.0, extra.shape[1], test.df_residual - extra.shape[1])
    return htest(
        statistic={"RESET": test.statistic},
        parameter={"df1": test.df_model, "df2": test.df_residual},
        method="RESET test",
        p_value=test.p_value,
        data_name=data_name(context, "formula"),
    )


@builtin("dwtest")
def dwtest(
    context: Context,
    formula: Model,
    order_by: Ordering = None,
    alternative: Alternative = "greater",
    *,
    exact: bool | None = None,
    data: Value | None = None,
) -> Vector:
    """The Durbin-Watson test of autocorrelation. Below 100 rows its p-value is exact.

    > round(dwtest(lm(dist ~ speed, cars))$p.value, 5)
    [1] 0.09522
    """
    if _is_weighted(fit := _fit_of(context, formula, data)):
        raise RxError("weighted regressions are not supported")
    model = _unweighted(context, fit, order_by, data)
    solution = model.solve()
    if not solution.residual_ss:
        raise RxError("the fit is exact, so it has no residuals to test")
    statistic = serial_correlation.durbin_watson(solution.residuals, 1).item()
    exact = len(model.y) < _FEW_ROWS if exact is None else exact
    tails = serial_correlation.exact_tails if exact else serial_correlation.approximate_tails
    # A small statistic means a large autocorrelation.
    above, below = tails(statistic, model.basis(solution))
    relation = {"greater": "greater than", "less": "less than", "two.sided": "not"}[alternative]
    question = Question(data_name(context, "formula"), alternative)
    return htest(
        statistic={"DW": statistic},
        method="Durbin-Watson test",
        alternative=f"true autocorrelation is {relation} 0",
        p_value=question.p_value(below, above),
        data_name=question.data_name,
    )


@builtin("bgtest")
def bgtest(
    context: Context,
    formula: Model,
    order: int = 1,
    order_by: Ordering = None,
    type: Literal["Chisq", "F"] = "Chisq",
    data: Value | None = None,
    fill: Doubles | None = None,
) -> Vector:
    """The Breusch-Godfrey test of autocorrelation. `fill = NA` drops the first `order` rows.

    > bgtest(lm(dist ~ speed, cars), order = 2)$statistic
     LM test
    2.784573
    """
    fit = _fit_of(context, formula, data)
    if not 1 <= order < fit.df_residual:
        raise RxError("'order' must be at least 1, and less than the residual degrees of freedom")
    if fill is not None and (len(fill) != 1 or np.isinf(fill).any()):
        raise RxError("'fill' must be one number, or NA")
    model, start = _unweighted(context, fit, order_by, data), 0 if fill is None else fill.item()
    test, solution, df = serial_correlation.breusch_godfrey(model, order, start, as_f=type == "F")
    names = [*fit.names, *(f"lag(resid)_{lag + 1}" for lag in range(order))]
    kept = [names[place] for place in solution.kept]
    return htest(
        statistic={"LM test": test.statistic},
        parameter={"df1": order, "df2": df} if type == "F" else {"df": order},
        method=f"Breusch-Godfrey test for serial correlation of order up to {order}",
        p_value=test.p_value,
        data_name=data_name(context, "formula"),
        coefficients=doubles_or_na(solution.coefficients, names),
        vcov=matrix(solution.unscaled_covariance * solution.residual_ss / df, kept, kept),
    ).with_class("bgtest", "htest")


@builtin("gqtest")
def gqtest(
    context: Context,
    formula: Model,
    point: float = 0.5,
    fraction: float = 0,
    alternative: Alternative = "greater",
    order_by: Ordering = None,
    data: Value | None = None,
) -> Vector:
    """The Goldfeld-Quandt test: is the variance after `point` greater than before it?

    `fraction` of the rows around the point are left out. Each is a share, or a count of rows.

    > gqtest(lm(dist ~ speed, cars))$statistic
          GQ
    1.551181
    """
    model = _unweighted(context, _fit_of(context, formula, data), order_by, data)
    rows = len(model.y)
    if not (0 < point < rows and 0 <= fraction < rows):
        raise RxError("'point' and 'fraction' must be shares of the rows, or counts of them")
    if point > 1:
        half = math.ceil((math.floor(fraction * rows) if fraction < 1 else fraction) / 2)
        first_end, second_start = int(point) - half, int(point) + half - 1
    else:
        share = fraction / rows if fraction >= 1 else fraction
        first_end = math.floor((point - share / 2) * rows)
        second_start = math.ceil((point + share / 2) * rows + 0.01) - 1
    test = auxiliary.goldfeld_quandt(model, first_end, second_start)
    below = f_upper(1 / test.statistic, test.df_residual, test.df_model) if test.statistic else 0
    change = {"greater": "increases", "less": "decreases", "two.sided": "changes"}[alternative]
    question = Question(data_name(context, "formula"), alternative)
    return htest(
        statistic={"GQ": test.statistic},
        parameter={"df1": float(test.df_model), "df2": float(test.df_residual)},
        method="Goldfeld-Quandt test",
        alternative=f"variance {change} from segment 1 to 2",
        p_value=question.p_value(below, test.p_value),
        data_name=question.data_name,
    )


def _fit_of(
    context: Context, model: Model, data: Value | None, weights: Promise | None = None
) -> Regression:
    if isinstance(model, Formula):
        return linear_fit_of(context, model, data, weights)
    if weights is not None:
        raise RxError("'weights' goes with a formula: a fit has its own")
    if model.link.name != "identity":
        advise(f"{context.name}() tests a linear model with this formula, and not the glm itself")
    return model


def _is_weighted(fit: Regression) -> bool:
    return fit.prior_weights is not None and bool((fit.prior_weights != 1).any())


def _response(fit: Regression) -> Floats:
    return fit.response if fit.is_generalised else response_less_offset(fit.frame)


def _unweighted(
    context: Context, fit: Regression, by: Ordering = None, data: Value | None = None
) -> Unweighted:
    if _is_weighted(fit):
        advise(f"{context.name}() tests this model as if it had no weights")
    model = Unweighted(fit.design, _response(fit))
    return model if by is None else model.at(row_order(context, fit, by, data))


def _numeric_predictors(fit: Regression) -> Floats:
    used = sorted({place for term in fit.terms.terms for place in term})
    variables = [fit.frame.variables[place] for place in used]
    numbers = [as_floats(x).reshape(-1, fit.frame.nrow) for x in variables if not is_categorical(x)]
    if not numbers:
        raise RxError("the model has no numeric predictors to raise to a power")
    return np.vstack(numbers).T
