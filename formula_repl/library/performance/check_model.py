"""`check_model`: a page of pictures that check a fit, chosen by what the fit can give."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.models.diagnostics.binned import binned_residuals
from formula_repl.models.protocol import Model
from formula_repl.numerics.solver.families import Gaussian
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, integers, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.record import Wrappable, wrap

_BLUE, _GREEN, _RED = "#1b6ca8", "#3aaf85", "#cd201f"
_SIMULATIONS = 30
_SYNONYMS = {"ncv": "linearity", "normality": "qq", "influential": "outliers"}


class _Fit(NamedTuple):
    context: Context
    value: Value
    model: Model

    def numbers(self, function: str, **named: Wrappable) -> Floats:
        """For each fitted row."""
        found = as_vector(self.context.call(function, self.value, **named))
        numbers = as_floats(found) if found.is_numeric else np.empty(0)
        if len(numbers) == self.model.frame.nrow + len(self.model.frame.omitted):
            numbers = np.delete(numbers, self.model.frame.omitted)
        if len(numbers) != self.model.frame.nrow:
            raise RxError(f"{function}() gives no single number for each row")
        return numbers

    @property
    def is_normal(self) -> bool:
        family = self.model.response_family
        return isinstance(family, Gaussian | None) and self.model.response_residuals is not None

    @property
    def response(self) -> Floats:
        if (residuals := self.model.response_residuals) is None:
            raise RxError("the response is not one number for each row")
        return np.round(self.numbers("fitted") + residuals, 10)

    @property
    def is_binary(self) -> bool:
        family = self.model.response_family
        # Only some fits have a response to ask for.
        return family is not None and family.is_for_proportions and family.is_binary(self.response)

    @property
    def scaled_residuals(self) -> Floats:
        try:
            residuals = self.numbers("residuals", type="pearson")
        except RxError:
            residuals = self.numbers("residuals")
        return residuals / (np.std(residuals) or 1) if self.is_normal else residuals


_Panel = dict[str, Wrappable]


def _panel(title: str, advice: str, x_title: str, y_title: str, **parts: Wrappable) -> _Panel:
    return {"title": title, "advice": advice, "xlab": x_title, "ylab": y_title, **parts}


def _smoothed(fit: _Fit, x: Floats, y: Floats) -> Value:
    return fit.context.call("lowess", x, y, iter=0)


def _predictive(fit: _Fit) -> Iterator[_Panel]:
    observed = fit.response
    draws = Frame.from_value(fit.context.call("simulate", fit.value, _SIMULATIONS, seed=1)).columns
    if any(draw.dim or not draw.is_numeric for draw in draws):
        return
    # The levels of a factor are numbered from 1.
    drawn = [as_floats(draw) - draw.inherits("factor") for draw in draws]
    levels = np.unique(observed)
    if fit.is_normal or len(levels) > 15:
        curves = [
            fit.context.call("density", each, **{"na.rm": True}) for each in (observed, *drawn)
        ]
        height = "Density"
    else:
        curves = [
            wrap({"x": levels, "y": (x[:, None] == levels).sum(0)}) for x in (observed, *drawn)
        ]
        height = "Count"
    advice = "Simulated lines should resemble the observed one"
    yield _panel(
        "Predictive Check",
        advice,
        fit.model.response_label,
        height,
        line=curves[0],
        others=curves[1:],
    )


def _linearity(fit: _Fit) -> Iterator[_Panel]:
    if not fit.is_binary:
        x, y = fit.numbers("fitted"), fit.scaled_residuals
        advice = "The line should be flat and horizontal"
        yield _panel(
            "Linearity",
            advice,
            "Fitted values",
            "Scaled residuals",
            x=x,
            y=y,
            h=0,
            line=_smoothed(fit, x, y),
        )


def _homogeneity(fit: _Fit) -> Iterator[_Panel]:
    if not fit.is_binary and fit.model.response_residuals is not None:
        x, y = fit.numbers("fitted"), np.sqrt(np.abs(fit.scaled_residuals))
        titles = "Homogeneity of Variance", "The line should be flat and horizontal"
        yield _panel(
            *titles,
            "Fitted values",
            "Root of |scaled residuals|",
            x=x,
            y=y,
            line=_smoothed(fit, x, y),
        )


def _binned(fit: _Fit) -> Iterator[_Panel]:
    if fit.is_binary:
        fitted = fit.numbers("fitted")
        x, y, reach = binned_residuals(fitted, fit.response - fitted)
        bounds = [{"x": x, "y": reach}, {"x": x, "y": -reach}]
        titles = "Binned Residuals", "Most points should lie between the bounds"
        yield _panel(
            *titles,
            "Fitted probability",
            "Mean residual",
            x=x,
            y=y,
            h=0,
            others=bounds,
            odd=np.abs(y) > reach,
        )


def _outliers(fit: _Fit) -> Iterator[_Panel]:
    x, y, distances = (fit.numbers(name) for name in ("hatvalues", "rstandard", "cooks.distance"))
    count = len(fit.model.estimates.without_aliased().names)
    limit = as_floats(as_vector(fit.context.call("qf", 0.5, count, fit.model.df_residual)))[0]
    titles = "Influential Observations", "No point should be red, for a large Cook's distance"
    yield _panel(
        *titles, "Leverage", "Standardised residuals", x=x, y=y, h=0, odd=distances > limit
    )


def _collinearity(fit: _Fit) -> Iterator[_Panel]:
    table = Frame.from_value(fit.context.call("check_collinearity", fit.value))
    y, terms = as_floats(table.column("VIF")), table.column("Term")
    titles = "Collinearity", "A factor above 5 makes an estimate uncertain"
    yield _panel(
        *titles, "", "Variance inflation", x=np.arange(len(y)), y=y, h=5, odd=y > 5, ticks=terms
    )


def _quantiles(fit: _Fit, title: str, y_title: str, numbers: Floats) -> _Panel:
    x = as_floats(as_vector(fit.context.call("qnorm", fit.context.call("ppoints", len(numbers)))))
    line = {"x": x, "y": numbers.mean() + x * numbers.std()}
    advice = "The dots should fall along the line"
    return _panel(title, advice, "Normal quantiles", y_title, x=x, y=np.sort(numbers), line=line)


def _normality(fit: _Fit) -> Iterator[_Panel]:
    if fit.is_normal:
        yield _quantiles(fit, "Normality of Residuals", "Scaled residuals", fit.scaled_residuals)


def _random_normality(fit: _Fit) -> Iterator[_Panel]:
    if random := fit.model.random_effects:
        effects = as_vector(fit.context.call("ranef", fit.value))
        tables = [effects] if is_frame(effects) else effects.data
        for group, table in zip(
            effects.names or () if len(tables) > 1 else random.level_counts, tables, strict=False
        ):
            for name, column in Frame.from_value(table).items():
                yield _quantiles(fit, f"Normality of Effects: {group}", name, as_floats(column))


_CHECKS: dict[str, Callable[[_Fit], Iterator[_Panel]]] = {
    "pp_check": _predictive,
    "linearity": _linearity,
    "binned_residuals": _binned,
    "homogeneity": _homogeneity,
    "outliers": _outliers,
    "vif": _collinearity,
    "qq": _normality,
    "reqq": _random_normality,
}


@builtin("check_model", snake_case=True)
def check_model(
    context: Context,
    x: Model,
    *,
    check: Strings | None = None,
    panel: bool = True,
    verbose: NoEffect[bool] = False,
) -> Value:
    """Pictures that check a fit, which are drawn when the result is printed.

    `check` picks from "pp_check", "linearity", "binned_residuals", "homogeneity", "outliers",
    "vif", "qq" and "reqq". One that does not suit the fit is left out.

    > check_model(lm(mpg ~ wt + hp, mtcars), check = c("linearity", "qq"))
    """
    if x.df_residual <= 0:
        raise RxError("the fit has no residual degrees of freedom, so it cannot be checked")
    asked = {*_CHECKS} if check is None or "all" in check else {_SYNONYMS.get(c, c) for c in check}
    if unknown := asked - _CHECKS.keys():
        raise RxError(f"'{min(unknown)}' names no check", hint=f"Use {listing(_CHECKS, 9)}.")
    fit, panels = _Fit(context, context.value_of("x"), x), list[_Panel]()
    for name in filter(asked.__contains__, _CHECKS):
        # A fit that lacks what a check needs refuses it with an error.
        with suppress(RxError):
            panels += _CHECKS[name](fit)
    if not panels:
        raise RxError(f"none of these checks suits {x.description}")
    return wrap(panels).with_attr("panel", wrap(panel)).with_class("check_model")


@builtin("print.check_model", "plot.check_model")
def draw_checks(context: Context, x: Vector) -> Invisible:
    """Draw the pictures from `check_model`."""
    panels = [as_vector(x.element(place)) for place in range(len(x))]
    if not panels or not all("title" in (panel.names or ()) for panel in panels):
        raise RxError("'x' must be the result of check_model()")
    columns = 1 if len(panels) == 1 else 2 if len(panels) < 5 else 3
    shape = integers([math.ceil(len(panels) / columns), columns])
    is_one_page = text_items(x.attrs.get("panel", NULL)) == ["TRUE"]
    margins = {"mar": doubles([3.6, 3.6, 3.4, 0.8]), "mgp": doubles([2.2, 0.7, 0])}
    before = context.call("par", **margins, mfrow=shape if is_one_page else integers([1, 1]))
    try:
        for panel in panels:
            _draw(context, panel)
    finally:
        context.call("par", before)
    return Invisible(x)


def _draw(context: Context, panel: Vector) -> None:
    part = partial(member, panel)
    others, has_points = as_vector(part("others")).data.tolist(), "y" in (panel.names or ())
    shapes = [*[panel] * has_points, *others, *[part("line")] * (part("line") is not NULL)]
    x, y = (
        np.concatenate([as_floats(as_vector(member(s, axis))) for s in shapes]) for axis in "xy"
    )
    ticks = part("ticks")
    if ticks is not NULL:
        x, y = np.append(x, [-0.5, len(x) - 0.5]), np.append(y, [1, 5.5])
    ends = (np.array([np.nanmin(numbers), np.nanmax(numbers)]) for numbers in (x, y))
    titles = {"xlab": part("xlab"), "ylab": part("ylab"), "main": part("title")}
    context.call("plot", *ends, type="n", xaxt="s" if ticks is NULL else "n", bty="l", **titles)
    context.call("mtext", part("advice"), line=0.2, cex=0.7, col="grey30")
    if ticks is not NULL:
        context.call("axis", 1, at=member(panel, "x"), labels=ticks)
    if "h" in (panel.names or ()):
        context.call("abline", h=part("h"), lty=2, col="grey40")
    for other in others:
        context.call("lines", other, col=_BLUE + "40" if len(others) > 2 else "grey40")
    if has_points:
        is_odd = as_vector(part("odd")).data.tolist() or [False]
        colours = strings(_RED if odd else _BLUE + "B0" for odd in is_odd)
        context.call("points", part("x"), part("y"), pch=16, col=colours)
    if part("line") is not NULL:
        context.call("lines", part("line"), col=_GREEN, lwd=2)
