"""The prints, residuals and predictions of lme and gls."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.new_rows import NewRows, fitted_data
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.lme4.printing import shortened
from formula_repl.library.nlme.effects import chosen_levels
from formula_repl.library.nlme.structures import Sides
from formula_repl.library.stats.models.update import data_of
from formula_repl.models.families.mixed.design import Groups
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.families.mixed.nlme.gls import GlsFit
from formula_repl.models.families.mixed.nlme.lme import LmeFit
from formula_repl.models.families.mixed.summaries import NlmeSummary
from formula_repl.numerics.descriptive.autocorrelation import within_groups
from formula_repl.printing.models.mixed.nlme import fit_lines, summary_lines
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import as_text
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na, scalar
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix, row_count
from formula_repl.values.record import Wrappable

ResidualType = Literal["response", "pearson", "normalized"]


@builtin("print.lme", "print.gls")
def print_fit(context: Context, x: NlmeFit, digits: int | None = None) -> Invisible:
    """Show a fit from `lme` or `gls`."""
    context.write_lines(fit_lines(x, style_with(context, digits), shortened))
    return Invisible(context.value_of("x"))


@builtin("summary.lme", "summary.gls")
def summarise(object: NlmeFit) -> NlmeSummary:
    """The test of each coefficient, in `$tTable`, and the estimated structures."""
    return NlmeSummary(object)


@builtin("print.summary.lme", "print.summary.gls")
def print_summary(context: Context, x: NlmeSummary, digits: int | None = None) -> Invisible:
    """Show the summary of a fit from `lme` or `gls`."""
    context.write_lines(summary_lines(x.fit, x.table, style_with(context, digits), shortened))
    return Invisible(context.value_of("x"))


@builtin("coef.summary.lme", "coef.summary.gls")
def tests(object: NlmeSummary) -> Matrix:
    """The table of the coefficients' tests."""
    return object.table


def _by_level(fit: LmeFit, levels: list[int], columns: list[Floats], label: str) -> Vector:
    if len(levels) > 1:
        names = [["fixed", *(own.name for own in fit.levels)][level] for level in levels]
        return fit.frame.pad(matrix(np.column_stack(columns), fit.frame.row_labels, names))
    groups = fit.matrices.random[max(levels[0], 1) - 1].groups
    values, labels = map(fit.frame.pad, (doubles_or_na(columns[0]), as_text(groups.to_value())))
    return values.with_names(labels).with_attr("label", scalar(label))


@builtin("fitted.lme")
def fitted(object: LmeFit, level: Integers | None = None) -> Vector:
    """With the effects of the outermost `level` groupings: by default all, and with 0 none."""
    levels = chosen_levels(object, level, 0)
    return _by_level(object, levels, [object.fitted_at(each) for each in levels], "Fitted values")


def _scaled(fit: NlmeFit, residuals: Floats, type: ResidualType) -> Floats:
    if type == "response":
        return residuals
    return residuals / fit.row_deviations if type == "pearson" else fit.normalised(residuals)


_LABELS = {
    "response": "Residuals",
    "pearson": "Standardized residuals",
    "normalized": "Normalized residuals",
}


@builtin("residuals.lme")
def residuals(
    object: LmeFit, level: Integers | None = None, type: ResidualType = "response"
) -> Vector:
    """Raw residuals, those over their standard deviation, or those with no correlation left."""
    levels = chosen_levels(object, level, 0)
    columns = [_scaled(object, object.response - object.fitted_at(each), type) for each in levels]
    return _by_level(object, levels, columns, _LABELS[type])


@builtin("residuals.gls")
def gls_residuals(object: GlsFit, type: ResidualType = "response") -> Vector:
    """Raw residuals, those over their standard deviation, or those with no correlation left."""
    values = object.frame.pad(object.by_row(_scaled(object, object.residuals, type)))
    return values.with_attr("label", scalar(_LABELS[type]))


@builtin("fitted.gls")
def gls_fitted(object: GlsFit) -> Vector:
    """The fit's value for each row that it used."""
    return object.frame.pad(object.by_row(object.fitted)).with_attr(
        "label", scalar("Fitted values")
    )


@builtin("predict.gls", prepare=predictors_as_newdata)
def gls_predict(
    context: Context,
    object: GlsFit,
    newdata: NewData | None = None,
    na_action: NoEffect[Value | None] = None,
) -> Vector:
    """The fitted line, at new rows if there are any."""
    if newdata is None:
        return gls_fitted(object)
    values = object.predict(NewRows(object.frame, newdata, context.evaluator.evaluate), "response")
    return doubles_or_na(values).with_attr("label", scalar("Predicted values"))


@builtin("predict.lme", prepare=predictors_as_newdata)
def predict(
    context: Context,
    object: LmeFit,
    newdata: NewData | None = None,
    level: Integers | None = None,
    *,
    na_action: NoEffect[Value | None] = None,
) -> Vector | Frame:
    """Predict with the groups' effects, and NA for a new group; or with `level = 0`, without."""
    if newdata is None:
        return fitted(object, level)
    levels, rows = (
        chosen_levels(object, level, 0),
        NewRows(object.frame, newdata, context.evaluator.evaluate),
    )
    fixed = object.basis(rows).times(object.optimum.beta)
    columns = [
        doubles_or_na(fixed + object.random_part(rows, range(each), np.nan)) for each in levels
    ]
    groups = [part.groups_in(rows).to_value() for part in object.matrices.random[: max(levels)]]
    if len(levels) == 1:
        names = as_text(groups[-1]) if groups else None
        return columns[0].with_names(names).with_attr("label", scalar("Predicted values"))
    names_by_level = ["fixed", *(own.name for own in object.levels)]
    headers = [
        *names_by_level[1 : len(groups) + 1],
        *(f"predict.{names_by_level[each]}" for each in levels),
    ]
    return Frame(headers, [*groups, *columns])


@builtin("ACF", generic=True)
def autocorrelations(
    object: NlmeFit,
    maxLag: int | None = None,
    resType: ResidualType = "pearson",
    form: Formula | None = None,
) -> Vector:
    """The residuals' autocorrelation at each lag, within the fit's groups or those of `form`.

    > round(ACF(lme(uptake ~ log(conc), CO2, random = ~ 1 | Plant))$ACF[1:2], 2)
    [1] 1.00 0.36
    """
    groups = object.innermost_groups if object.levels else Groups.in_frame(object.frame, (), "/")
    if form is not None:
        own = Sides.of(form).groups
        if lacking := [name for name in map(label, own) if name not in object.frame.columns]:
            raise RxError(f"the fit does not use {listing(lacking)}, so it cannot group by that")
        groups = Groups.in_frame(object.frame, own, "/")
    size = int(np.bincount(groups.codes).max())
    longest = min(size - 1, int(10 * np.log10(size)) if maxLag is None else max(maxLag, 0))
    values = within_groups(_scaled(object, object.residuals, resType), groups.codes, longest)
    frame = Frame.of({"lag": doubles(range(longest + 1)), "ACF": doubles(values)})
    return frame.to_value().with_class("ACF", "data.frame")


@builtin("plot.ACF")
def plot_autocorrelations(context: Context, x: Frame, *, dots: Dots) -> None:
    """Draw a bar for each lag."""
    look: dict[str, Wrappable] = {
        "type": "h",
        "xlab": "Lag",
        "ylab": "Autocorrelation",
        **dots.named,
    }
    context.call("plot", x.column("lag"), x.column("ACF"), **look)
    context.call("abline", h=0.0)


@builtin("getResponse", generic=True)
def response(object: NlmeFit) -> Vector:
    """The response on the fitted rows.

    > getResponse(gls(dist ~ speed, cars))[[2]]
    [1] 10
    """
    names = (
        as_text(object.innermost_groups.to_value()) if object.levels else object.frame.row_labels
    )
    return doubles(object.response, names)


@builtin("getGroups", generic=True)
def groups(object: NlmeFit) -> Vector:
    """The innermost group of each fitted row.

    > nlevels(getGroups(lme(uptake ~ conc, CO2, random = ~ 1 | Plant)))
    [1] 12
    """
    return object.innermost_groups.to_value()


@builtin("getData", generic=True)
def data(context: Context, object: MixedFit) -> Frame:
    """The rows of its data that a mixed model used.

    > dim(getData(gls(dist ~ speed, cars, subset = speed > 20)))
    [1] 7 2
    """
    given = data_of(context, object)
    if given is None or not is_frame(given):
        return fitted_data(object.frame)
    if row_count(given) != len(object.frame.source.row_names):
        raise RxError("the data has changed since the model was fitted", hint="Fit it again first.")
    return Frame.from_value(given).take_rows(object.frame.positions)
