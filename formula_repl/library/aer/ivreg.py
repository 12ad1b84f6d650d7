"""Two-stage least squares, with tests of the instruments."""

import math
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.formula.terms import expand_formula
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of
from formula_repl.library.arguments.panels import column_names, solved_as_usual, two_part_sides
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.broom.glance import measures_row
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import formula_of, frame_of, row_options
from formula_repl.models.families.linear.fit import fit_linear
from formula_repl.models.families.panel.absorbed import nominal_count
from formula_repl.models.families.panel.fit import PanelFit
from formula_repl.models.families.panel.instruments import CLASSICAL, CovarianceOf, sargan
from formula_repl.models.families.panel.packages.ivreg import (
    IvregFit,
    IvregSummary,
    diagnostics_of,
    diagnostics_table,
)
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.families.panel.stage import Stage
from formula_repl.printing.models.instrumental import ivreg_lines
from formula_repl.printing.models.linear import estimate_lines
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Call, Constant, Name, call
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, strings
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.record import Record, wrap


def _by_function(context: Context, function: Function) -> CovarianceOf:
    """Apply a covariance function to the `lm` behind each diagnostic test."""

    def covariance(stage: Stage) -> Floats:
        columns = {"y": stage.columns[stage.response], "x": stage.design.T, "w": stage.weights}
        formula = Formula(Name("y"), call("-", Name("x"), Constant(1.0)), context.env)
        weights = None if stage.weights is None else Name("w")
        frame = frame_of(
            context, expand_formula(formula), wrap(columns), RowOptions(weights=weights)
        )
        model = fit_linear(call("lm", formula=formula.node), frame, ContrastChoice()).to_value()
        return estimates_of(context, model, function).covariance

    return covariance


@builtin("ivreg")
@draws_data(times=2, uses=1)
def ivreg(
    context: Context,
    formula: Value,
    instruments: Value | None = None,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    weights: Promise | None = None,
    offset: Promise | None = None,
    contrasts: Vector | None = None,
    model: NoEffect[bool] = True,
    y: NoEffect[bool] = True,
    x: NoEffect[bool] = False,
) -> IvregFit:
    """Fit `y ~ regressors | instruments` by two-stage least squares.

    An exogenous regressor is listed on both sides, or comes with the dot of `| . - x + z`.

    > coef(ivreg(mpg ~ wt | disp, data = mtcars))
    (Intercept)          wt
      39.005488   -5.879202
    """
    whole, made = formula_of(formula, context.env), context.matched_call()
    if instruments is not None and is_formula(instruments):
        whole = whole._replace(right=call("|", whole.right, Formula.from_value(instruments).right))
    elif instruments is not None and data is None and is_frame(instruments):
        data, args = (
            instruments,
            (a._replace(name="data") if a.name == "instruments" else a for a in made.args),
        )
        made = Call(made.function, tuple(args))
    elif instruments is not None:
        raise RxError("'instruments' must be a formula, such as ~ z + w")
    specification = Specification(two_part_sides(whole, data), (), column_names(data))
    options = row_options(context, subset, weights, offset, na_action)
    frame = frame_of(context, specification.terms, data, options)
    solved = solved_as_usual(context, specification, frame, nominal_count, contrasts)
    return IvregFit(made, *solved, CLASSICAL)


@builtin("print.ivreg")
def print_ivreg(context: Context, x: IvregFit, digits: int | None = None) -> Invisible:
    """Show a fit's call and coefficients."""
    estimates = estimate_lines(x.coefficients, style_with(context, digits, for_statistics=True))
    context.write_lines(
        ["", "Call:", "".join(deparse_lines(x.call)), "", "Coefficients:", *estimates, ""]
    )
    return Invisible(context.value_of("x"))


@builtin("summary.ivreg")
def summary_ivreg(
    context: Context,
    object: IvregFit,
    vcov__: CovarianceSource | None = None,
    df: float | None = None,
    diagnostics: bool = False,
) -> IvregSummary:
    """Test the coefficients, and with `diagnostics` the instruments.

    A function given as `vcov.` serves the tests of weak instruments and of endogeneity too.

    > summary(ivreg(mpg ~ wt | disp, data = mtcars), diagnostics = TRUE)$diagnostics[1, 3]
    [1] 111.8496
    """
    estimates = estimates_of(context, context.value_of("object"), vcov__).without_aliased()
    table = None
    if diagnostics and object.stage.endogenous:
        errors = (
            _by_function(context, vcov__) if isinstance(vcov__, Function) else CLASSICAL.matrix_of
        )
        tests = {**diagnostics_of(object, errors), "Sargan": sargan(object.stage)}
        table = diagnostics_table(tests, ["df1", "df2", "statistic", "p-value"])
    freedom = object.df_residual if df is None else df if df > 0 else math.inf
    return IvregSummary(object, estimates, freedom, table)


@builtin("print.summary.ivreg")
def print_summary_ivreg(
    context: Context, x: IvregSummary, digits: int | None = None, signif_stars: bool | None = None
) -> Invisible:
    """Show the summary of a fit with instruments."""
    table = as_vector(member(context.value_of("x"), "coefficients"))
    context.write_lines(ivreg_lines(x, table, statistics_style(context, digits, signif_stars)))
    return Invisible(context.value_of("x"))


@builtin("confint.ivreg", "plm::confint.plm")
def normal_intervals(context: Context, object: Record, *, dots: Dots) -> Value:
    """Intervals from the normal distribution, as these packages give them."""
    return context.call_with("confint.default", [(None, object), *dots])


@builtin("hatvalues.ivreg", "fixest::hatvalues.fixest")
def hatvalues_ivreg(model: PanelFit) -> Vector:
    """How far each row's response moves its own fitted value."""
    return model.frame.pad(model.by_row(model.leverages))


@builtin("anova.ivreg")
def anova_ivreg(
    context: Context,
    object: IvregFit,
    object2: IvregFit,
    test: Literal["F", "Chisq"] = "F",
    vcov: Value | None = None,
) -> Value:
    """Wald's test between two nested fits, beside their residual sums of squares."""
    fits = [context.value_of(name) for name in ("object", "object2")]
    found = context.call("waldtest", *fits, test=test, **({"vcov": vcov} if vcov else {}))
    if vcov is not None:
        return found
    squares = [float(fit.residuals @ fit.residuals) for fit in (object, object2)]
    columns = list(Frame.from_value(found).items())
    columns[1:2] = (
        ("RSS", doubles(squares)),
        columns[1],
        ("Sum of Sq", doubles([None, squares[0] - squares[1]])),
    )
    heading = ["Analysis of Variance Table\n", *text_items(found.attrs["heading"])[1:]]
    table = Frame.of(dict(columns), Frame.from_value(found).row_labels).to_value()
    return table.with_attr("heading", strings(heading)).with_class(*found.classes)


@builtin("glance.ivreg")
def glance_ivreg(x: IvregFit, diagnostics: bool = False) -> Frame:
    """The measures of a fit, and with `diagnostics` the tests of Sargan and of Wu and Hausman."""
    measures = x.measures()
    if diagnostics and x.stage.endogenous:
        tests = {
            "Sargan": sargan(x.stage),
            "Wu.Hausman": diagnostics_of(x, CLASSICAL.matrix_of)["Wu-Hausman"],
        }
        for name, test in tests.items():
            measures |= {f"statistic.{name}": test.statistic, f"p.value.{name}": test.p_value}
    return measures_row(measures)
