"""Textbook pictures of a linear fit: its line, residuals, sums of squares and squared errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from formula_repl.digits import format_number
from formula_repl.models.families.linear.measures import ErrorMeasures
from formula_repl.plotting.devices.picture import Picture
from formula_repl.plotting.labels import plain_text
from formula_repl.plotting.settings import own_settings
from formula_repl.values.core import Floats, Ints

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_POINTS, _LINE, _ERROR, _EXPLAINED, _TOTAL = "#0072B2", "#222222", "#D55E00", "#009E73", "#808080"
# Past this many rows, points become shading and only a sample get segments or squares.
_MOST_POINTS = 3_000
_MOST_SEGMENTS, _SAMPLED_SEGMENTS, _MOST_SQUARES = 500, 120, 30


class Scene(NamedTuple):
    """`baseline` is what SSR and SSTO are measured from. `curve` is the fit, as x and y."""

    x: Floats
    observed: Floats
    fitted: Floats
    baseline: Floats
    weights: Floats | None
    curve: tuple[Floats, Floats]
    x_label: str
    y_label: str
    measures: ErrorMeasures

    @property
    def r_squared(self) -> float:
        return self.measures.ssr / self.measures.ssto if self.measures.ssto else np.nan

    @property
    def baseline_name(self) -> str:
        if np.ptp(self.baseline):
            return "baseline"
        return "mean" if self.baseline[0] else "zero"


@own_settings()
def draw(scene: Scene, view: str, size: tuple[float, float]) -> Figure:
    figure = Picture(figsize=size, layout="constrained")
    VIEWS[view](figure, scene)
    return figure


def _fit(figure: Figure, scene: Scene) -> None:
    axes = _panel(figure.add_subplot(), scene)
    _line(axes, scene)
    summary = f"R² = {_number(scene.r_squared)}, RMSE = {_number(scene.measures.rmse)}"
    _finish(figure, axes, "The least-squares fit", f"{summary}, n = {scene.measures.n:,}")


def _residuals(figure: Figure, scene: Scene) -> None:
    left, right = figure.subplots(1, 2, sharex=True)
    _line(_panel(left, scene), scene)
    residuals = scene.observed - scene.fitted
    _panel(right, scene._replace(observed=residuals, y_label="Residual"))
    right.axhline(0, color=_LINE, linewidth=1.8, zorder=4)
    reach = 1.08 * np.abs(residuals).max() or 1
    right.set_ylim(-reach, reach)
    if len(scene.x) <= _MOST_SQUARES:
        _segments(left, scene, scene.fitted, scene.observed, _ERROR, "residual")
        _segments(right, scene, np.zeros(len(residuals)), residuals, _ERROR, "residual")
    _finish(figure, left, "The fit and its residuals", "Residual = observed − fitted")


def _sse(figure: Figure, scene: Scene) -> None:
    axes = _panel(figure.add_subplot(), scene)
    _line(axes, scene)
    _segments(axes, scene, scene.fitted, scene.observed, _ERROR, "observed − fitted")
    title = f"SSE = {_number(scene.measures.sse)}"
    _finish(figure, axes, title, _how_summed(scene, "what the fit leaves unexplained"))


def _ssr(figure: Figure, scene: Scene) -> None:
    axes = _panel(figure.add_subplot(), scene, faint=True)
    _line(axes, scene)
    _baseline(axes, scene)
    label = f"fitted − {scene.baseline_name}"
    _segments(axes, scene, scene.baseline, scene.fitted, _EXPLAINED, label)
    title = f"SSR = {_number(scene.measures.ssr)}"
    _finish(figure, axes, title, _how_summed(scene, "what the fit explains"))


def _ssto(figure: Figure, scene: Scene) -> None:
    axes = _panel(figure.add_subplot(), scene)
    _baseline(axes, scene)
    label = f"observed − {scene.baseline_name}"
    _segments(axes, scene, scene.baseline, scene.observed, _TOTAL, label)
    title = f"SSTO = {_number(scene.measures.ssto)}"
    _finish(figure, axes, title, _how_summed(scene, "all the variation"))


def _r2(figure: Figure, scene: Scene) -> None:
    axes, measures = _panel(figure.add_subplot(), scene), scene.measures
    _line(axes, scene)
    _baseline(axes, scene)
    _segments(axes, scene, scene.baseline, scene.observed, _TOTAL, "total (SSTO)")
    _segments(axes, scene, scene.baseline, scene.fitted, _EXPLAINED, "explained (SSR)", heavy=True)
    ratio = f"{_number(measures.ssr)} / {_number(measures.ssto)} = {_number(scene.r_squared)}"
    meaning = f"The fit explains {scene.r_squared:.1%} of the variation"
    _finish(figure, axes, f"R² = SSR / SSTO = {ratio}", meaning)


def _mse(figure: Figure, scene: Scene) -> None:
    axes, beside = figure.subplots(1, 2, sharey=True, width_ratios=[3, 1.15])
    _line(_panel(axes, scene), scene)
    measures, rows = scene.measures, _sample(scene, _MOST_SQUARES, _MOST_SQUARES)
    axes.fill(
        [],
        [],
        facecolor=_ERROR + "30",
        edgecolor=_ERROR,
        label=_of("squared residual", scene, rows),
    )
    title = f"MSE = SSE / n = {_number(measures.sse)} / {measures.n:,} = {_number(measures.mse)}"
    other = (
        f"{_number(measures.sse / measures.df_residual)}" if measures.df_residual else "undefined"
    )
    _finish(figure, axes, title, f"With divisor n − p instead of n, it is {other}")
    beside.set_axis_off()
    # A square is true only in inches, so fix the layout before measuring it.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    _squares(axes, scene, rows)
    _average_square(beside, scene)


def _squares(axes: Axes, scene: Scene, rows: Ints) -> None:
    """A square on each residual, drawn towards the middle so that it stays in the picture."""
    box, (left, right) = axes.bbox, axes.get_xlim()
    x_per_y = (right - left) / box.width / (np.ptp(axes.get_ylim()) / box.height)
    x, start = scene.x[rows], scene.fitted[rows]
    sides = scene.observed[rows] - start
    sides = sides if scene.weights is None else sides * np.sqrt(scene.weights[rows])
    far = x + np.abs(sides) * x_per_y * np.where(x < (left + right) / 2, 1, -1)
    corners = np.array([[x, start], [x, start + sides], [far, start + sides], [far, start]])
    squares = PolyCollection(list(corners.transpose(2, 0, 1)), facecolor=_ERROR + "22")
    squares.set(edgecolor=_ERROR, linewidth=0.9, zorder=2)
    axes.add_collection(squares, autolim=False)
    axes.scatter(x, scene.observed[rows], s=22, color=_POINTS, zorder=5, linewidths=0)
    axes.set(xlim=(left, right), ylim=axes.get_ylim())


def _average_square(axes: Axes, scene: Scene) -> None:
    low, high = axes.get_ylim()
    side, middle = scene.measures.rmse, (low + high) / 2
    half_width = (high - low) * axes.bbox.width / axes.bbox.height / 2
    axes.set(xlim=(-half_width, half_width), ylim=(low, high))
    left, bottom = -side / 2, middle - side / 2
    square = Rectangle((left, bottom), side, side, facecolor=_ERROR + "55", edgecolor=_ERROR)
    axes.add_patch(square).set_clip_on(False)
    axes.plot([left, left + side], [bottom] * 2, color=_LINE, linewidth=3, clip_on=False)
    for text, y, above in (
        (f"The average square\narea = MSE = {_number(scene.measures.mse)}", bottom + side, 1),
        (f"side = RMSE = {_number(side)}", bottom, -1),
    ):
        place = "bottom" if above > 0 else "top"
        axes.annotate(
            text, (0, y), (0, 7 * above), textcoords="offset points", ha="center", va=place, size=9
        )


def _panel(axes: Axes, scene: Scene, *, faint: bool = False) -> Axes:
    count, strength = len(scene.x), 0.35 if faint else 1
    if count > _MOST_POINTS:
        counts, x_edges, y_edges = np.histogram2d(scene.x, scene.observed, bins=(140, 100))
        shades = LinearSegmentedColormap.from_list("rows", ["#DCEBF5", _POINTS])
        cells = np.ma.masked_equal(counts.T, 0)
        axes.pcolormesh(
            x_edges,
            y_edges,
            cells,
            cmap=shades,
            norm=PowerNorm(0.5),
            alpha=strength,
            rasterized=True,
        )
        axes.use_sticky_edges = False
    else:
        size, alpha = (34, 1.0) if count <= _MOST_SQUARES else (13, 0.55)
        axes.scatter(scene.x, scene.observed, size, _POINTS, alpha=alpha * strength, lw=0, zorder=3)
    axes.set(xlabel=plain_text(scene.x_label), ylabel=plain_text(scene.y_label), axisbelow=True)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.grid(color="#EBEBEB")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _line(axes: Axes, scene: Scene) -> None:
    axes.plot(*scene.curve, color=_LINE, linewidth=1.8, label="fit", zorder=4)


def _baseline(axes: Axes, scene: Scene) -> None:
    if np.ptp(scene.baseline):
        rows = _sample(scene, _MOST_SEGMENTS, _SAMPLED_SEGMENTS)
        axes.plot(scene.x[rows], scene.baseline[rows], "_", color=_LINE, label="baseline")
        return
    label = f"mean = {_number(scene.baseline[0])}" if scene.baseline[0] else "zero"
    axes.axhline(scene.baseline[0], color=_LINE, linestyle="--", lw=1.1, label=label, zorder=4)


def _segments(
    axes: Axes,
    scene: Scene,
    start: Floats,
    end: Floats,
    colour: str,
    label: str,
    heavy: bool = False,
) -> None:
    rows = _sample(scene, _MOST_SEGMENTS, _SAMPLED_SEGMENTS)
    width = (1.6 if len(rows) <= _MOST_SQUARES else 0.6) * (2.2 if heavy else 1)
    axes.vlines(
        scene.x[rows],
        start[rows],
        end[rows],
        colour,
        lw=width,
        label=_of(label, scene, rows),
        alpha=0.8,
    )


def _sample(scene: Scene, most: int, size: int) -> Ints:
    """Every row if there are at most `most`, and otherwise `size` of them, the same each time."""
    count = len(scene.x)
    return (
        np.arange(count)
        if count <= most
        else np.random.default_rng(0).choice(count, size, replace=False)
    )


def _of(label: str, scene: Scene, rows: Ints) -> str:
    return label if len(rows) == len(scene.x) else f"{label}, for {len(rows)} random rows"


def _how_summed(scene: Scene, meaning: str) -> str:
    steps = "Square each segment" if scene.weights is None else "Square and weight each segment"
    return f"{steps} and add them up: {meaning}"


def put_titles(figure: Figure, title: str, subtitle: str) -> None:
    figure.suptitle(f"{title}\n", size=12, weight="bold", linespacing=1.4)
    below_title = 1 - 0.34 / figure.get_figheight()
    figure.text(0.5, below_title, subtitle, size=9, color="#555555", ha="center", va="top")


def _finish(figure: Figure, axes: Axes, title: str, subtitle: str) -> None:
    put_titles(figure, title, subtitle)
    handles, labels = axes.get_legend_handles_labels()
    if len(handles) > 1:
        columns = len(handles) if sum(map(len, labels)) < 9 * figure.get_figwidth() else 2
        figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, frameon=False, fontsize=9
        )


def _number(number: float) -> str:
    return format_number(float(number), 4, scipen=4)


VIEWS: dict[str, Callable[[Figure, Scene], None]] = {
    "fit": _fit,
    "residuals": _residuals,
    "sse": _sse,
    "ssr": _ssr,
    "ssto": _ssto,
    "r2": _r2,
    "mse": _mse,
}
