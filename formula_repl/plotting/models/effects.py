"""Pictures of any fit: each predictor's adjusted curve, and the coefficients' intervals."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.effects.curves import Curve, Curves
from formula_repl.models.inference.effects.grid import Variable, level_groups
from formula_repl.plotting.devices.picture import Picture
from formula_repl.plotting.labels import plain_text
from formula_repl.plotting.models.teaching import put_titles
from formula_repl.plotting.settings import own_settings
from formula_repl.printing.values.calendar import readable_texts
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Ints
from formula_repl.values.grouping import Groups

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
_MOST_TICKS, _MOST_RUG_MARKS = 15, 400


@own_settings()
def draw_effects(curves: Curves, size: tuple[float, float]) -> Figure:
    figure, variables = Picture(figsize=size, layout="constrained"), curves.predictors
    columns = len(variables) if len(variables) <= 3 else math.ceil(math.sqrt(len(variables)))
    rows = math.ceil(len(variables) / columns)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, variable in zip(panels, variables, strict=False):
        _draw_curve(_plain(axes), variable, curves.of(variable))
        is_repeated = bool(curves.fit.outcomes) and axes is not panels[0]
        if len(axes.get_legend_handles_labels()[0]) > 1 and not is_repeated:
            axes.legend(frameon=False, fontsize=8)
    for axes in panels[len(variables) :]:
        axes.set_visible(False)
    figure.supylabel(plain_text(curves.y_label), size=10)
    held = ", with the others at their mean or commonest level" if len(variables) > 1 else ""
    put_titles(figure, "Each predictor's effect", f"{curves.level:.0%} confidence limits{held}")
    return figure


def _draw_curve(axes: Axes, variable: Variable, curve: Curve) -> None:
    along, *others = curve.labels.columns
    lines = level_groups(others[0]) if others else Groups.whole(len(along))
    has_levels = variable.is_categorical or variable.is_binary
    for place, rows in enumerate(lines.rows()):
        colour = _COLOURS[place % len(_COLOURS)]
        name = f"{curve.labels.names[1]} = {text_items(others[0])[rows[0]]}" if others else ""
        label = plain_text(name.removeprefix("outcome = "))
        middle, lower, upper = (own[rows] for own in curve[1:])
        if has_levels:
            x = np.arange(len(rows)) + (place - (lines.size - 1) / 2) * 0.5 / lines.size
            axes.vlines(x, lower, upper, color=colour, linewidth=1.6)
            axes.plot(x, middle, "o", color=colour, markersize=5, label=label)
        else:
            x = as_floats(along)[rows]
            axes.fill_between(x, lower, upper, color=colour, alpha=0.18, linewidth=0)
            axes.plot(x, middle, color=colour, linewidth=1.8, label=label)
    if has_levels:
        _name_ticks(axes, np.arange(len(variable.levels)), text_items(variable.levels))
        axes.set_xlim(-0.6, len(variable.levels) - 0.4)
    else:
        _draw_rug(axes, variable)
    axes.set_xlabel(plain_text(variable.name))


def _draw_rug(axes: Axes, variable: Variable) -> None:
    seen = np.unique(variable.numbers)
    marks = seen[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_RUG_MARKS)).astype(int)]
    axes.vlines(marks, 0, 0.025, "#555555", linewidth=0.6, transform=axes.get_xaxis_transform())
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if variable.values.inherits("Date") or variable.values.inherits("POSIXt"):
        ticks = np.linspace(seen[0], seen[-1], 3).round()
        _name_ticks(axes, ticks, readable_texts(variable.holding(ticks)))


def _name_ticks(axes: Axes, places: Floats | Ints, names: Sequence[str]) -> None:
    step = math.ceil(len(names) / _MOST_TICKS)
    axes.set_xticks(places[::step], [plain_text(name) for name in names[::step]])
    inches = axes.bbox.width / axes.figure.dpi
    if (max(map(len, names)) + 1) * len(names[::step]) > 13 * inches:
        for text in axes.get_xticklabels():
            text.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")


@own_settings()
def draw_coefficients(table: CoefficientTable, response: str, size: tuple[float, float]) -> Figure:
    figure, count = Picture(figsize=size, layout="constrained"), len(table.names)
    axes, y = _plain(figure.add_subplot()), np.arange(count)
    axes.axvline(0, color="#808080", linewidth=1, linestyle="--")
    axes.hlines(y, *table.limits(0.95), color=_COLOURS[0], linewidth=1.6)
    axes.plot(table.estimates, y, "o", color=_COLOURS[0], markersize=min(6, 200 / count))
    text_size = min(9, 48 * size[1] / count)
    axes.set_yticks(y, [plain_text(name) for name in table.names], size=text_size)
    axes.set(ylim=(count - 0.4, -0.6), xlabel="Estimate")
    title = plain_text(f"Coefficients for {response}")
    put_titles(figure, title, "95% confidence intervals, each in its own predictor's units")
    return figure


def _plain(axes: Axes) -> Axes:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#E6E6E6", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.tick_params(labelsize=9)
    return axes
