"""`plot_predictions`, `plot_comparisons` and `plot_slopes`."""

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.estimate_plots import EstimatePlot
from formula_repl.library.marginaleffects.grids import (
    few_values,
    grid_of,
    values_from,
    variable_named,
    variables_of,
)
from formula_repl.library.marginaleffects.options import Options
from formula_repl.library.marginaleffects.request import Request
from formula_repl.models.inference.effects.grid import Inputs, beside
from formula_repl.models.inference.effects.marginal import Slope
from formula_repl.models.protocol import Predicts
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Embedded, Name, Node, call
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, doubles
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame

_POINTS = 50


class _Picture:
    """The first variable goes along x, the second to colours, and any others to panels."""

    def __init__(
        self,
        context: Context,
        fit: Predicts,
        condition: Vector | None,
        by: Vector | None,
        newdata: Promise | None,
        dots: Dots,
    ) -> None:
        self.context, self.inputs = context, Inputs(fit)
        if (condition is None) == (by is None) or not len(condition or by or ()):
            raise RxError(f"{context.generic}() needs either 'condition' or 'by'")
        if condition is not None and newdata is not None:
            raise RxError("'newdata' goes with 'by'", hint="'condition' makes its own grid.")
        chosen = {} if condition is None else self._chosen(condition)
        self.names = text_items(by) if by else [*chosen]
        grid = grid_of(variables_of(context, self.inputs, self.names), chosen) if chosen else None
        self.request = Request(Options(context, dots), fit, grid or newdata, by)

    def _chosen(self, condition: Vector) -> dict[str, Vector]:
        chosen = {}
        for place, name in enumerate(condition.names or [""] * len(condition)):
            given = condition.element(place)
            title = name or "".join(text_items(given))
            variable = variable_named(variables_of(self.context, self.inputs, [title]), title)
            usual = few_values(variable) if place else variable.spanned(_POINTS)
            chosen[title] = values_from(self.context, variable, given) if name else usual
        return chosen

    def drawn(self, table: Frame, y_title: str, draw: bool, further: list[Node]) -> Value:
        table, (x, *others) = beside(table), self.names
        for name in self.names:
            column, is_own = table.column(name), name in self.inputs.data.names
            has_levels = is_own and (
                self.inputs[name].is_categorical or self.inputs[name].is_binary
            )
            if name != x and not has_levels and column.kind == "double" and not column.classes:
                column = doubles([float(f"{number:.4g}") for number in as_floats(column)])
            if name != x or has_levels:
                table = table.with_column(name, Factor.from_value(column).to_value())
        if not draw:
            return table.to_value()
        others += [
            name
            for name in ("group", "term", "contrast")
            if name in {*table.names} - {*self.names} and len({*text_items(table.column(name))}) > 1
        ]
        limits = ("conf.low", "conf.high") if "conf.low" in table.names else None
        colour, titles = next(iter(others), None), {"y": y_title}
        plot = EstimatePlot(
            table, x, "estimate", limits, colour, others[1:], titles, further=further
        )
        return plot.to_ggplot(self.context)

    def observations(self, opacity: float) -> Node:
        fit, data, (x, *others) = self.inputs.fit, self.request.inputs.data, self.names
        response = fit.frame.variables[0]
        if not response.is_numeric or response.dim or not {*self.names} <= {*data.names}:
            raise RxError("'points' needs a numeric response, and the fit's own variables")
        data = data.with_column(".response", response)
        mapping = {"x": Name(x), "y": Name(".response")}
        for name in self.names:
            if self.inputs[name].is_categorical or self.inputs[name].is_binary:
                data = data.with_column(name, Factor.from_value(data.column(name)).to_value())
        if others and is_categorical(data.column(others[0])):
            mapping["colour"] = Name(others[0])
        look = {"alpha": Constant(opacity), "inherit.aes": Constant(False)}
        return call("geom_point", call("aes", **mapping), data=Embedded(data.to_value()), **look)


@builtin("plot_predictions")
def plot_predictions(
    context: Context,
    model: Predicts,
    condition: Vector | None = None,
    by: Vector | None = None,
    newdata: Promise | None = None,
    *,
    points: float = 0,
    draw: bool = True,
    dots: Dots,
) -> Value:
    """Draw predictions against up to four variables, as a ggplot. points is the data's opacity.

    condition holds the other predictors at typical values; by averages over the data.

    > p <- plot_predictions(lm(mpg ~ wt * am, mtcars), condition = c("wt", "am"), points = 0.5)
    """
    picture = _Picture(context, model, condition, by, newdata, dots)
    further = [picture.observations(min(points, 1))] if points > 0 else []
    return picture.drawn(picture.request.predictions(None), model.response_label, draw, further)


@builtin("plot_comparisons")
def plot_comparisons(
    context: Context,
    model: Predicts,
    variables: Vector,
    condition: Vector | None = None,
    by: Vector | None = None,
    newdata: Promise | None = None,
    *,
    comparison: str = "difference",
    draw: bool = True,
    dots: Dots,
) -> Value:
    """Draw how the effect of a change in one predictor depends on others, as a ggplot.

    > p <- plot_comparisons(lm(mpg ~ wt * am, mtcars), "am", condition = "wt")
    """
    picture = _Picture(context, model, condition, by, newdata, dots)
    table = picture.request.comparisons(variables, comparison, cross=False)
    return picture.drawn(table, "Comparison", draw, [])


@builtin("plot_slopes")
def plot_slopes(
    context: Context,
    model: Predicts,
    variables: Vector,
    condition: Vector | None = None,
    by: Vector | None = None,
    newdata: Promise | None = None,
    *,
    slope: Slope = "dydx",
    draw: bool = True,
    dots: Dots,
) -> Value:
    """Draw how the slope in one predictor depends on others, as a ggplot.

    > p <- plot_slopes(lm(mpg ~ wt * hp, mtcars), "wt", condition = "hp")
    """
    picture = _Picture(context, model, condition, by, newdata, dots)
    return picture.drawn(picture.request.slopes(variables, slope, None), "Slope", draw, [])
