"""Pictures of an additive fit's smooths, and the checks of its residuals."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.graphics.surface import canvas_of, look_of, new_plot
from formula_repl.models.families.additive.basis_check import basis_table
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.pictures import (
    Estimated,
    estimated_smooth,
    parametric_effects,
)
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.scales import finite_range
from formula_repl.printing.models.additive import check_lines
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Vector
from formula_repl.values.environment import Function
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable

_MOST_ROWS_IN_A_RUG = 10_000


@contextmanager
def _panels(context: Context, count: int) -> Iterator[None]:
    """Room for this many plots on a page. With none, the layout stays as it is."""
    if count < 2:
        yield
        return
    columns = math.ceil(math.sqrt(count))
    before = context.call("par", mfrow=np.array([math.ceil(count / columns), columns]))
    try:
        yield
    finally:
        context.call("par", before)


@builtin("plot.gam")
def plot_gam(
    context: Context,
    x: AdditiveFit,
    residuals: bool = False,
    rug: bool | None = None,
    se: float = 1,
    pages: int = 0,
    select: Integers | None = None,
    scale: float = -1,
    n: int = 100,
    *,
    n2: int = 40,
    too_far: float = 0.1,
    all_terms: bool = False,
    shade: bool = False,
    shift: float = 0,
    trans: Function | None = None,
    seWithMean: bool = False,
    unconditional: bool = False,
    scheme: int = 0,
    dots: Dots,
) -> Invisible:
    """Draw each smooth with a 95% band, or a surface as contours. `pages = 1` packs them.

    > plot(gam(mpg ~ s(wt) + s(hp), data = mtcars), pages = 1, shade = TRUE, residuals = TRUE)
    """
    if min(n, n2) < 2:
        raise RxError("'n' and 'n2' must be at least 2")
    covariance = x.unconditional_covariance if unconditional else x.covariance
    drawn = [estimated_smooth(x, s, covariance, (n, n2), too_far, seWithMean) for s in x.smooths]
    drawn += parametric_effects(x, covariance) if all_terms else []
    if not drawn:
        raise RxError("the fit has no smooth to draw", hint="Try all.terms = TRUE.")
    if select is not None and not set(select.tolist()) <= set(range(1, len(drawn) + 1)):
        raise RxError(f"'select' must be between 1 and {len(drawn)}")
    reach = t_multiplier(0.95, math.inf) if se == 1 else se

    def shown(heights: Floats) -> Floats:
        return (
            heights + shift
            if trans is None
            else as_floats(as_vector(context.call(trans, heights + shift)))
        )

    def heights_of(own: Estimated) -> list[Floats]:
        points = own.partial_residuals if residuals else own.fit[:0]
        return [*map(shown, (own.fit, own.fit - reach * own.se, own.fit + reach * own.se, points))]

    curves = [heights for own in drawn if own.shape == "curve" for heights in heights_of(own)]
    chosen = drawn if select is None else [drawn[place - 1] for place in select]
    given = look_of(context, dots, "shade.col")
    with _panels(context, math.ceil(len(chosen) / pages) if pages > 0 else 0):
        for own in chosen:
            look = given.defaulting(xlab=own.xlab, ylab=own.ylab, main=own.main)
            if own.shape == "surface":
                _draw_surface(context, own, shown(own.fit), look)
            elif own.shape == "effects":
                titles = {name: look.value(name) for name in ("xlab", "ylab", "main")}
                context.call("qqnorm", shown(own.fit), **titles)
                context.call("qqline", shown(own.fit))
            else:
                lines = heights_of(own)
                limits = finite_range(*(curves if scale and own.shape == "curve" else lines))
                has_rug = x.frame.nrow <= _MOST_ROWS_IN_A_RUG if rug is None else rug
                _draw_curve(context, own, lines, limits, look, shade or scheme == 1, has_rug)
    return Invisible([own.described(reach) for own in drawn])


def _draw_curve(
    context: Context,
    own: Estimated,
    lines: list[Floats],
    limits: Floats,
    look: Look,
    is_shaded: bool,
    has_rug: bool,
) -> None:
    (middle, lower, upper, points), x = lines, own.x
    panel = new_plot(context, x, limits, look)
    if is_shaded := is_shaded and not own.levels:
        fill = look.but(col="gray80").taking(col="shade.col").only("col").but(border="transparent")
        marks.polygons(panel, np.append(x, x[::-1]), np.append(lower, upper[::-1]), fill)
    for edge in () if is_shaded or np.array_equal(lower, upper) else (lower, upper):
        marks.line(panel, x, edge, look.but(lty=2))
    if len(points):
        marks.points(panel, own.raw[:, 0], points, look.defaulting(pch="."))
    marks.line(panel, x, middle, look)
    if own.levels:
        margins.name_axis(panel, 1, np.arange(1.0, len(own.levels) + 1), own.levels, look)
    elif has_rug:
        margins.rug(panel, 1, own.raw[:, 0], 0.03, look.only())
    margins.frame(panel, look.without("col", "lty", "lwd"), sides=[2] if own.levels else [1, 2])


def _draw_surface(context: Context, own: Estimated, heights: Floats, look: Look) -> None:
    titles = {name: look.value(name) for name in ("xlab", "ylab", "main")}
    context.call(
        "contour", own.x, own.y, matrix(heights.reshape(len(own.x), -1, order="F")), **titles
    )
    if len(own.raw) <= _MOST_ROWS_IN_A_RUG:
        context.call("points", own.raw[:, 0], own.raw[:, 1], pch=".")


@builtin("k.check")
def k_check(b: AdditiveFit, subsample: int = 5000, n_rep: int = 400) -> Vector:
    """For each smooth, whether neighbouring residuals are alike, as they are if `k` is too small.

    > round(k.check(gam(mpg ~ s(wt), data = mtcars))[, "k-index"], 2)
    [1] 1.19
    """
    if subsample < 5 or n_rep < 1:
        raise RxError("the check needs at least 5 rows and 1 repetition")
    residuals = b.residuals_of("deviance")
    table = basis_table(b.smooths, b.posterior.edf, b.frame, residuals, subsample, n_rep)
    return matrix(
        table, [smooth.label for smooth in b.smooths], ["k'", "edf", "k-index", "p-value"]
    )


@builtin("gam.check")
def gam_check(
    context: Context,
    b: AdditiveFit,
    old_style: NoEffect[bool] = False,
    type: Literal["deviance", "pearson", "response"] = "deviance",
    k_sample: int = 5000,
    k_rep: int = 200,
    *,
    dots: Dots,
) -> None:
    """Draw four plots of the residuals, and report on convergence and on the size of each basis.

    > report <- capture.output(gam.check(gam(mpg ~ s(wt), data = mtcars)))
    """
    residuals, is_alone = b.residuals_of(type), canvas_of(context).layout.plots == 1
    pictures: list[tuple[str, list[Floats], str, str, str]] = [
        ("qqnorm", [residuals], "", "normal quantiles", f"{type} residuals"),
        (
            "plot",
            [b.solution.linear_predictors, residuals],
            "Resids vs. linear pred.",
            "linear predictor",
            "residuals",
        ),
        ("hist", [residuals], "Histogram of residuals", "Residuals", "Frequency"),
        (
            "plot",
            [b.fitted, b.observed.y],
            "Response vs. Fitted Values",
            "Fitted Values",
            "Response",
        ),
    ]
    with _panels(context, len(pictures) if is_alone else 0):
        for function, data, *titles in pictures:
            named = zip(("main", "xlab", "ylab"), titles, strict=True)
            arguments: list[tuple[str | None, Wrappable]] = [(None, own) for own in data]
            context.call_with(function, [*arguments, *named, *(dots if function != "hist" else ())])
            if function == "qqnorm":
                context.call("qqline", residuals, col=2)
    context.write_lines(check_lines(b, k_check(b, k_sample, k_rep), context.style))
