"""`plm`, its summary, its effects and its robust covariances."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import RowOptions
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.arguments.panels import panel_frame, two_part_sides
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.plm.panel_frames import in_panel_order, lag_words
from formula_repl.library.stats.models.model_setup import contrast_choice, formula_of, row_options
from formula_repl.library.stats.models.predict import predict
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.error_components import Method
from formula_repl.models.families.panel.estimation import Sample, report
from formula_repl.models.families.panel.instruments import CLASSICAL
from formula_repl.models.families.panel.packages import plm_inference
from formula_repl.models.families.panel.packages.plm import (
    Direction,
    Kind,
    PlmFit,
    Setting,
    plm_fit,
)
from formula_repl.models.families.panel.packages.plm_inference import Correction, PlmSummary
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.printing.models.coefficients import coefficient_lines
from formula_repl.printing.models.plm import component_lines, fit_lines, summary_lines
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Name, variable_names
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, scalar
from formula_repl.values.environment import Function, LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import is_formula
from formula_repl.values.matrix import Matrix, matrix, row_count
from formula_repl.values.record import Record, Wrappable


@builtin("plm")
def plm(
    context: Context,
    formula: Value,
    data: Frame,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    effect: Direction = "individual",
    model: Kind = "within",
    random_method: Method | None = None,
    *,
    index: Vector | None = None,
) -> PlmFit:
    """Fit a panel: within, random, pooling, fd or between. Instruments follow a `|`.

    In the formula, `lag`, `lead` and `diff` work within units, by time.

    > coef(plm(weight ~ Time, transform(ChickWeight, day = Time), index = c("Chick", "day")))
        Time
    8.715193
    """
    ordered, names = in_panel_order(data, index)
    unit, time = (Absorbed.of(Name(name)) for name in names)
    sides = two_part_sides(formula_of(formula, context.env), data.to_value())
    absorbed = {"individual": (unit,), "time": (time,), "twoways": (unit, time)}[effect]
    sides = sides._replace(effects=absorbed if model == "within" else ())
    specification = Specification(sides, [*unit.factors, *time.factors], ordered.names)
    options, words = (
        row_options(context, subset, weights, None, na_action),
        lag_words(*map(ordered.column, names)),
    )
    _require_from_data(specification, options, data, ordered)
    frame = panel_frame(context, specification, ordered.to_value(), options, words)
    sample = Sample.of(frame, sides.effects, drops_infinite=False)
    setting = Setting(model, effect, random_method or "swar", (unit, time))
    choice = contrast_choice(context, sample.frame, None)
    solved, shape, components = plm_fit(specification, sample, choice, setting)
    report(*sample.remarks, *solved.remarks())
    return PlmFit(context.matched_call(), *solved, CLASSICAL, setting, shape, components)


def _require_from_data(
    specification: Specification, options: RowOptions, data: Frame, ordered: Frame
) -> None:
    """A vector from outside would not be sorted with the rows, and R pairs them up wrongly."""
    if ordered.row_names is data.row_names:
        return
    code = [*specification.terms.variables, *filter(None, options[:3])]
    for name in {name for node in code for name in variable_names(node)} - set(ordered.names):
        value = specification.terms.formula.env.find(name)
        if isinstance(value, Vector) and row_count(value) == data.nrow:
            message = f"plm() sorts the rows, so '{name}', from outside the data, would not match"
            raise RxError(message, hint="Use the names of the data's own columns.")


@builtin("print.plm")
def print_plm(context: Context, x: PlmFit, digits: int | None = None) -> Invisible:
    """Show a fit's formula and coefficients."""
    context.write_lines(fit_lines(x, _style(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("summary.plm")
def summary_plm(
    context: Context, object: PlmFit, vcov: CovarianceSource | None = None
) -> PlmSummary:
    """Test the coefficients, under `vcov` if it is given: a matrix, or a function of the fit."""
    if vcov is None:
        return PlmSummary(object, object.estimates, object.df_residual, None)
    given = context.call(vcov, object) if isinstance(vcov, Function) else context.value_of("vcov")
    estimates, df = (
        estimates_of(context, object.to_value(), Matrix.from_value(given)),
        object.df_residual,
    )
    if (cluster := text_items(given.attrs.get("cluster", NULL))) in (["group"], ["time"]):
        df = object.shape[cluster == ["time"]].size - 1
    return PlmSummary(object, estimates, df, deparse(context.code_of("vcov") or Name("vcov")))


@builtin("print.summary.plm")
def print_summary_plm(context: Context, x: PlmSummary) -> Invisible:
    """Show the summary of a fit from `plm`."""
    table = as_vector(member(context.value_of("x"), "coefficients"))
    context.write_lines(summary_lines(x.fit, table, x.test, x.source, context.style))
    return Invisible(context.value_of("x"))


@builtin("model.matrix.plm")
def model_matrix_plm(object: PlmFit) -> Vector:
    """The regressors as they were fitted: less their means, differenced, and so on."""
    stage = object.stage
    labels = object.residual_value.name_vector
    return matrix(stage.columns[stage.regression.kept].T, labels, object.estimates.names)


@builtin("predict.plm", prepare=predictors_as_newdata)
def predict_plm(
    context: Context,
    object: PlmFit,
    newdata: NewData | None = None,
    *,
    type: str | None = None,
    se_fit: bool = False,
) -> Wrappable:
    """Without `newdata`, a between fit predicts its groups' means, and "fd" its differences."""
    if newdata is not None or object.setting.kind not in ("between", "fd"):
        return predict(context, object, newdata, type=type, se_fit=se_fit)
    if se_fit:
        raise RxError("'se.fit' needs 'newdata' for a between or first-difference fit")
    fitted = object.transformed_response - object.residuals
    return doubles(fitted, object.residual_value.name_vector)


@builtin("ercomp")
def ercomp(context: Context, object: Value, *, dots: LazyDots, method: Method = "swar") -> Record:
    """The variance components of a fit with random effects, or of a formula and its data.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > ercomp(plm(y ~ x, d, index = c("id", "t"), model = "random"))$theta[[1]]
    [1] 0.6698971
    """
    if is_formula(object):
        object = context.call_with(
            "plm", [(None, object), *dots, ("model", "random"), ("random.method", method)]
        )
    elif len(dots) or context.code_of("method"):
        raise RxError("ercomp() takes further arguments only with a formula")
    if (found := fit_from(context, object, PlmFit).components_value()) is None:
        raise RxError('the fit has no variance components: it needs model = "random"')
    return found


@builtin("print.ercomp")
def print_ercomp(context: Context, x: PlmFit, digits: int | None = None) -> Invisible:
    """Show the variance components and theta."""
    if x.components is not None:
        context.write_lines(
            component_lines(x, x.components, style_with(context, digits, for_statistics=True))
        )
    return Invisible(context.value_of("x"))


@builtin("fixef.plm")
def fixef_plm(
    object: PlmFit,
    effect: Literal["individual", "time"] | None = None,
    type: Literal["level", "dfirst", "dmean"] = "level",
) -> Vector:
    """The effects of a within fit: as they are, less the first, or less their mean."""
    names, values, errors = plm_inference.fixed_effects(object, effect, type)
    found = doubles(values, names).with_attr(
        "se", None if errors is None else doubles(errors, names)
    )
    return found.with_attr("df.residual", scalar(object.df_residual)).with_class("fixef", "numeric")


@builtin("ranef.plm")
def ranef_plm(object: PlmFit, effect: Literal["individual", "time"] | None = None) -> Vector:
    """The predicted effects of a random fit."""
    names, values = plm_inference.random_effects(object, effect)
    return doubles(values, names)


@builtin("within_intercept")
def within_intercept(object: PlmFit) -> Vector:
    """The mean of a within fit's effects, which Stata reports as its constant.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > attr(within_intercept(plm(y ~ x, d, index = c("id", "t"))), "se")
    [1] 1.469872
    """
    value, error = plm_inference.overall_intercept(object)
    return doubles([value], ["(overall_intercept)"]).with_attr("se", scalar(error))


@builtin("print.fixef")
def print_fixef(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the effects."""
    context.write_lines(vector_lines(x.bare().with_names(x.name_vector), _style(context, digits)))
    return Invisible(x)


@builtin("summary.fixef")
def summary_fixef(object: Vector) -> Vector:
    """Test each effect against zero."""
    errors, df = object.attr("se"), object.attr("df.residual")
    if errors is None or df is None or len(errors) != len(object):
        raise RxError("standard errors are provided for the effects of a one-way fit alone")
    estimates = Estimates(object.names or [], as_floats(object), np.diag(as_floats(errors) ** 2))
    table = CoefficientTable.of(estimates, float(as_floats(df)[0]))
    return plm_inference.table_value(table).with_class("summary.fixef", "matrix")


@builtin("print.summary.fixef")
def print_summary_fixef(context: Context, x: Matrix, digits: int | None = None) -> Invisible:
    """Show the tests of the effects."""
    if x.numbers.shape[1] != 4 or not len(x.numbers):
        raise RxError("'x' must be the summary of fixef()")
    context.write_lines(coefficient_lines(x.to_value(), _style(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("vcovHC.plm")
def vcov_hc_plm(
    x: PlmFit,
    method: Literal["arellano", "white1", "white2"] = "arellano",
    type: Correction = "HC0",
    cluster: Literal["group", "time"] = "group",
) -> Vector:
    """Covariances clustered by unit or by time (Arellano's), or that allow only unequal variances.

    > m <- plm(circumference ~ I(as.numeric(age)), Orange, index = c("Tree", "age"))
    > round(sqrt(vcovHC(m, type = "HC1"))[1], 4)
    [1] 2.4111
    """
    groups = x.stage_shape[cluster == "time"]
    return _served(x, plm_inference.white(x.stage, groups, method, type)).with_attr(
        "cluster", scalar(cluster)
    )


@builtin("vcovDC")
def vcov_dc(x: PlmFit, type: Correction = "HC0") -> Vector:
    """Covariances clustered both by unit and by time.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > vcovDC(plm(y ~ x, d, index = c("id", "t")))[[1]]
    [1] 0.03788179
    """
    both = sum(plm_inference.white(x.stage, groups, "arellano", type) for groups in x.stage_shape)
    return _served(x, both - plm_inference.white(x.stage, x.stage_shape.units, "white1", type))


@builtin("vcovSCC")
def vcov_scc(x: PlmFit, type: Correction = "HC0", maxlag: int | None = None) -> Vector:
    """Driscoll and Kraay's covariances, for errors correlated both in time and across units.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > vcovSCC(plm(y ~ x, d, index = c("id", "t")))[[1]]
    [1] 0.04771155
    """
    found = plm_inference.autocorrelated(x.stage, x.stage_shape.periods, None, maxlag, type)
    return _served(x, found).with_attr("cluster", scalar("time"))


@builtin("vcovNW")
def vcov_nw(x: PlmFit, type: Correction = "HC0", maxlag: int | None = None) -> Vector:
    """Newey and West's covariances, for errors correlated in time within each unit.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > vcovNW(plm(y ~ x, d, index = c("id", "t")))[[1]]
    [1] 0.07033929
    """
    units, periods = x.stage_shape
    found = plm_inference.autocorrelated(x.stage, periods, units, maxlag, type)
    return _served(x, found).with_attr("cluster", scalar("time"))


def _served(fit: PlmFit, covariance: Floats) -> Vector:
    return matrix(covariance, fit.estimates.names, fit.estimates.names, nan_is_na=False)


def _style(context: Context, digits: int | None) -> Style:
    return style_with(context, max(3, context.style.digits - 2) if digits is None else digits)
