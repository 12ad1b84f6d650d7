"""car's quantile plot, with an envelope of where the points should lie."""

from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.car.residual_plots import ink, label_count
from formula_repl.library.graphics.coordinates import positions, written
from formula_repl.library.graphics.surface import look_of, new_plot
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.diagnostics.partial import simulated_studentised
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.descriptive.plotting_positions import line_through, plotting_positions
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.numerics.sums import quantiles
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.models import trends
from formula_repl.runtime.builtins.converters import Dot, Dots, Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Ints, Vector, integers, scalar
from formula_repl.values.limits import require_memory

_COSMETIC = "col.lines line grid"
_PARAMETERS = "df df1 df2 mean sd rate shape scale shape1 shape2 meanlog sdlog min max".split()
_QUARTILES = np.array([0.25, 0.75])
# An envelope is drawn through no more points than this.
_MOST_CORNERS = 2000


class Distribution(NamedTuple):
    """One of R's distributions, by the name that follows q and d."""

    context: Context
    name: str
    parameters: list[Dot]

    def apply(self, prefix: str, at: Floats) -> Floats:
        function = self.context.evaluator.function_named(prefix + self.name, self.context.env)
        return positions(self.context.call_with(function, [(None, at), *self.parameters]))


@builtin("qqPlot", "qqPlot.default", generic=True)
def qq_plot(
    context: Context,
    x: Numbers,
    distribution: str = "norm",
    *,
    envelope: Vector | None = None,
    id: Vector | None = None,
    dots: Dots,
) -> Vector | None:
    """Draw values against a distribution's quantiles, and give the two furthest from the mean.

    Of a fit, it draws the studentized residuals, inside an envelope from simulated fits.

    > qqPlot(cars$dist)
    [1] 49 48
    """
    values = as_floats(x)
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2 or np.isinf(values).any():
        raise RxError("qqPlot() needs two or more values, none of them infinite")
    parameters = [dot for dot in dots if dot.name in _PARAMETERS]
    look = look_of(context, (dot for dot in dots if dot.name not in _PARAMETERS), _COSMETIC)
    look = look.defaulting(xlab=f"{distribution} quantiles", ylab=written(context, "x"))
    names = (x.name_vector or integers(np.arange(len(x)) + 1)).take(order)
    theory = Distribution(context, distribution, parameters)
    extreme = _draw(theory, values[order], names, None, _level(envelope), label_count(id), look)
    return _row_numbers(order[extreme], names.take(extreme))


@builtin("qqPlot.lm")
def qq_plot_lm(
    context: Context,
    x: LinearFit,
    distribution: Literal["t", "norm"] = "t",
    *,
    simulate: bool = True,
    reps: int = 100,
    envelope: Vector | None = None,
    id: Vector | None = None,
    dots: Dots,
) -> Vector | None:
    """Draw a fit's studentized residuals, and give the rows of the most extreme."""
    influence, level = Influence(x), _level(envelope)
    values = influence.studentised
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    if len(order) < 2 or x.df_residual < 2 or reps < 1:
        raise RxError("qqPlot() needs two or more residual degrees of freedom, and 'reps' >= 1")
    look = look_of(context, dots, _COSMETIC).defaulting(
        xlab=f"{distribution} Quantiles", ylab=f"Studentized Residuals({written(context, 'x')})"
    )
    simulated = None
    if simulate and level:
        corners = _corners(len(order))
        require_memory(reps * len(corners))
        draws = (positions(context.call("rnorm", len(values))) for _ in range(reps))
        simulated = np.array(
            [np.sort(simulated_studentised(influence, z)[order])[corners] for z in draws]
        )
    parameters = [Dot("df", scalar(x.df_residual - 1))] if distribution == "t" else []
    theory, names = Distribution(context, distribution, parameters), influence.labels.take(order)
    extreme = _draw(theory, values[order], names, simulated, level, label_count(id), look)
    # Rows are counted as they stood before those with missing values were left out.
    places = np.delete(np.arange(len(x.frame.chosen_row_names)), x.frame.omitted)[influence.rows]
    rows = np.sort(order[extreme])
    return _row_numbers(places[rows], influence.labels.take(rows))


def _draw(
    theory: Distribution,
    ordered: Floats,
    names: Vector,
    simulated: Floats | None,
    level: float,
    count: int,
    look: Look,
) -> Ints:
    """Draw the plot, and give the places of the points that it names."""
    shares = plotting_positions(len(ordered))
    expected = theory.apply("q", shares)
    intercept, slope = line_through(theory.apply("q", _QUARTILES), quantiles(ordered, _QUARTILES))
    panel = new_plot(theory.context, expected, ordered, look)
    trends.grid(panel, look)
    if level:
        at = _corners(len(ordered))
        if simulated is None:
            # The standard error of an order statistic, in the units of the sample.
            errors = np.sqrt(shares[at] * (1 - shares[at]) / len(shares)) / theory.apply(
                "d", expected[at]
            )
            reach = normal_quantile(np.array([(1 + level) / 2])) * slope * errors
            low, high = (intercept + slope * expected[at] + sign * reach for sign in (-1, 1))
        else:
            low, high = np.quantile(simulated, [(1 - level) / 2, (1 + level) / 2], axis=0)
        trends.band(panel, expected[at], low, high, ink(look).but(lwd=1))
    if look.word("line") != "none":
        marks.straight_line(panel, intercept, slope, ink(look))
    marks.points(panel, expected, ordered, look.without("lwd"))
    margins.frame(panel, look)
    extreme = trends.largest(np.abs(ordered - ordered.mean()), count)
    trends.name_points(panel, expected, ordered, extreme, names, look.only())
    return extreme


def _corners(count: int) -> Ints:
    """Ranks that trace an envelope: all of them, or a spread that is dense in both tails."""
    if count <= _MOST_CORNERS:
        return np.arange(count)
    lower = np.geomspace(1, count / 2, _MOST_CORNERS // 2).astype(int) - 1
    return np.unique(np.append(lower, count - 1 - lower))


def _level(envelope: Vector | None) -> float:
    """The envelope's coverage, or 0 for none."""
    if envelope is not None and envelope.kind == "list":
        envelope = as_vector(envelope.get("level") or NULL)
    if envelope is None or not len(envelope) or envelope.items() == [True]:
        return 0.95
    if not 0 <= (level := float(as_floats(envelope)[0])) < 1:
        raise RxError("'envelope' must be TRUE, FALSE or a level between 0 and 1")
    return level


def _row_numbers(places: Ints, names: Vector) -> Vector | None:
    """Named, unless the names are only the numbers again."""
    numbers = integers(places + 1)
    if not len(numbers):
        return None
    return (
        numbers
        if text_items(names) == text_items(numbers)
        else numbers.with_names(text_items(names))
    )
