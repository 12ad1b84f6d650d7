"""The six diagnostic plots of a fit, numbered as for `which` in `plot.lm`."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from formula_repl.errors import note, warn
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.regression import Regression
from formula_repl.numerics.descriptive.plotting_positions import by_rank, line_through
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.numerics.pretty import pretty
from formula_repl.numerics.sums import quantiles
from formula_repl.plotting.base import margins, marks
from formula_repl.plotting.base.legend import Legend
from formula_repl.plotting.base.lettering import annotate, shrunk_to_fit
from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.panel import Panel
from formula_repl.plotting.base.scales import finite_range
from formula_repl.plotting.labels import label_texts, plain_text
from formula_repl.plotting.models import trends
from formula_repl.values.core import Floats, Ints, doubles
from formula_repl.values.factor import Factor, is_categorical

NewPlot: TypeAlias = Callable[[Floats, Floats, Look], Panel]

_CAPTIONS = (
    *("Residuals vs Fitted", "Q-Q Residuals", "Scale-Location", "Cook's distance"),
    *("Residuals vs Leverage", "Cook's distance vs Leverage h / (1 − h)"),
)
_QUARTILES = np.array([0.25, 0.75])


class Diagnostics:
    def __init__(self, fit: Regression, look: Look, new_plot: NewPlot) -> None:
        self.fit, self.look, self.new_plot = fit, look, new_plot
        self.influence = Influence(fit)
        self.predicted = fit.linear_predictors[self.influence.rows]
        self.predicted_name = "Predicted values" if self.fit.is_generalised else "Fitted values"
        self.scaled_name = (
            "Std. Pearson resid." if self.fit.is_generalised else "Standardized residuals"
        )
        given = look.vector("labels.id")
        self.names = given.take_or_na(self.influence.rows) if len(given) else self.influence.labels
        self.guide = look.only().but(lty=3, col="gray50")

    def draw(self, which: list[int]) -> None:
        plots = (self._residuals, self._normality, self._spread)
        plots_of_influence = (self._distances, self._leverage, self._distance_and_leverage)
        if which != [1] and (exact := int(np.sum(self.influence.hat == 1))):
            warn(f"not plotting observations with leverage one: there are {exact}")
        for number in which:
            (*plots, *plots_of_influence)[number - 1]()

    def _residuals(self) -> None:
        residuals = self.influence.pearson_residuals
        if not self.fit.is_generalised:
            residuals = self.fit.solution.residuals[self.influence.rows]
        name = "Pearson Residuals" if self.fit.is_generalised else "Residuals"
        panel = self._start(1, self.predicted, _padded(residuals), self.predicted_name, name)
        marks.horizontal_lines(panel, 0, self.guide)
        self._scatter(panel, self.predicted, residuals, np.abs(residuals))

    def _normality(self) -> None:
        """A glm's residuals need not be symmetric, so their sizes go against the half-normal."""
        scaled, name = self.influence.standardised(), self.scaled_name
        expected = normal_quantile
        if self.fit.is_generalised:
            scaled, name, expected = np.abs(scaled), "|Std. Deviance resid.|", _half_normal_quantile
        theory = expected(by_rank(scaled))
        panel = self._start(2, theory, _padded(scaled), "Theoretical Quantiles", name)
        if self.look.flag("qqline", True) and len(known := scaled[np.isfinite(scaled)]):
            line = line_through(expected(_QUARTILES), quantiles(known, _QUARTILES))
            marks.straight_line(panel, *line, self.guide)
        self._scatter(panel, theory, scaled, np.abs(scaled), smoothed=False)

    def _spread(self) -> None:
        roots = np.sqrt(np.abs(self._scaled))
        name = f"√|{self.scaled_name}|"
        panel = self._start(3, self.predicted, np.append(roots, 0), self.predicted_name, name)
        self._scatter(panel, self.predicted, roots, roots)

    def _distances(self) -> None:
        cook = self.influence.cooks_distance
        numbers = np.arange(1.0, len(cook) + 1)
        panel = self._start(4, numbers, np.append(cook * 1.075, 0), "Obs. number", _CAPTIONS[3])
        marks.series(panel, numbers, cook, self.look.but(type="h"))
        trends.name_points(panel, numbers, cook, self._extreme(cook), self.names, self._lettering)

    def _leverage(self) -> None:
        hat, scaled = self._hat, self._scaled
        if np.ptp(self.influence.hat) <= 1e-10 * self.influence.hat.mean():
            self._by_levels()
            return
        panel = self._start(5, np.append(hat, 0), _padded(scaled), "Leverage", self.scaled_name)
        marks.horizontal_lines(panel, 0, self.guide)
        marks.vertical_lines(panel, 0, self.guide)
        self._contours(panel)
        self._scatter(panel, hat, scaled, self.influence.cooks_distance)

    def _contours(self, panel: Panel) -> None:
        """Where Cook's distance has each of `cook.levels`."""
        levels = self.look.numbers("cook.levels", 0.5, 1)
        ink = self.look.only("cook.col").but(lty=2, col="gray50").taking(col="cook.col")
        hat = np.linspace(0, min(panel.x.high, 1), 201)[1:]
        for level in levels:
            for sign in (1, -1):
                scaled = sign * np.sqrt(level * self.fit.rank * (1 - hat) / hat)
                marks.line(panel, hat, scaled, ink)
                if panel.y.holds(scaled[-1:]).all():
                    beside = ink.but(pos=4, offset=0.25, cex=0.75, xpd=True)
                    annotate(panel, panel.x.high, scaled[-1], label_texts(doubles([level])), beside)
        key = Legend(panel, [_CAPTIONS[3]], ink.but(bty="n", cex=0.85).taking(text_col="col"))
        key.draw(key.in_corner("bottomleft"))

    def _by_levels(self) -> None:
        """Where every row has the same leverage, the groups take its place."""
        predictors = [*self.fit.frame.columns.items()][1 : len(self.fit.terms.variables)]
        factors = {name: Factor.from_value(c) for name, c in predictors if is_categorical(c)}
        if not factors:
            note("every row has the same leverage and there is no factor, so plot 5 is left out")
            return
        places, cells = np.zeros(len(self.influence.rows)), 1.0
        for factor in factors.values():
            places = places * len(factor.levels) + factor.codes[self.influence.rows]
            cells *= len(factor.levels)
        first, scaled = next(iter(factors.values())), self._scaled
        edges = np.linspace(-0.5, cells - 0.5, len(first.levels) + 1)
        xlab = f"Factor Level Combinations ({' : '.join(factors)})"
        caption = "Constant Leverage:\nResiduals vs Factor Levels"
        panel = self._start(5, edges, _padded(scaled), xlab, self.scaled_name, caption, sides=[2])
        names = [plain_text(level) for level in first.levels]
        margins.name_axis(panel, 1, (edges[1:] + edges[:-1]) / 2, names, self.look)
        marks.vertical_lines(panel, edges[1:-1], self.guide)
        marks.horizontal_lines(panel, 0, self.guide)
        self._scatter(panel, places, scaled, np.abs(scaled))

    def _distance_and_leverage(self) -> None:
        """Rows with the same standardised residual lie on a line through the origin."""
        odds, cook = self._hat / (1 - self._hat), self.influence.cooks_distance
        limits = np.append(odds, 0), np.append(cook * 1.025, 0)
        panel = self._start(6, *limits, "Leverage h", _CAPTIONS[3], sides=[2])
        ticks = pretty(*np.nan_to_num(finite_range(self._hat, np.zeros(1))))
        margins.name_axis(panel, 1, ticks / (1 - ticks), label_texts(doubles(ticks)), self.look)
        for size in pretty(*np.nan_to_num(finite_range(np.abs(self._scaled)))):
            slope = size**2 / self.fit.rank
            marks.straight_line(panel, 0, slope, self.guide.but(lty=2))
            x = min(panel.x.high, panel.y.high / slope)
            beside = self._lettering.but(pos=4 if x == panel.x.high else 1, offset=0.2, xpd=True)
            annotate(panel, x, slope * x, label_texts(doubles([size])), beside)
        self._scatter(panel, odds, cook, cook)

    @property
    def _hat(self) -> Floats:
        return np.where(self.influence.hat < 1, self.influence.hat, np.nan)

    @property
    def _scaled(self) -> Floats:
        return self.influence.standardised(pearson=True)

    @property
    def _lettering(self) -> Look:
        return self.look.only().but(cex=self.look.number("cex.id", 0.75))

    def _extreme(self, sizes: Floats) -> Ints:
        return trends.largest(sizes, int(self.look.number("id.n", 3)))

    def _start(
        self,
        number: int,
        x: Floats,
        y: Floats,
        xlab: str,
        ylab: str,
        caption: str = "",
        sides: tuple[int, ...] | list[int] = (1, 2),
    ) -> Panel:
        """A framed panel. A fit with no residual freedom leaves it empty."""
        x, y = (np.nan_to_num(finite_range(values)) for values in (x, y))
        panel = self.new_plot(x, y, self.look)
        margins.frame(panel, self.look.defaulting(xlab=xlab, ylab=ylab), sides)
        caption = caption or _CAPTIONS[number - 1]
        if "caption" in self.look:
            caption = [*label_texts(self.look.value("caption")), *[""] * 6][number - 1]
        size = self.look.only().but(cex=self.look.number("cex.caption", 1) / panel.cex**0.5)
        size = shrunk_to_fit(panel, caption, panel.regions.plot.width * 1.1, size)
        margins.margin_text(panel, 3, caption, size.but(line=0.25, las=0))
        return panel

    def _scatter(
        self, panel: Panel, x: Floats, y: Floats, sizes: Floats, *, smoothed: bool = True
    ) -> None:
        marks.points(panel, x, y, self.look)
        if smoothed and self.look.flag("add.smooth", True):
            ink = self.look.only("lwd", "lty", "col.smooth").but(col=2).taking(col="col.smooth")
            passes = max(
                0, int(self.look.number("iter.smooth", 0 if self.fit.is_generalised else 3))
            )
            trends.smooth(panel, x, y, ink, iterations=passes)
        trends.name_points(panel, x, y, self._extreme(sizes), self.names, self._lettering)


def _padded(values: Floats) -> Floats:
    """Their range, with room for labels."""
    ends = finite_range(values)
    return ends + float(np.ptp(ends)) * np.array([-0.05, 0.05], dtype=np.float64)


def _half_normal_quantile(p: Floats) -> Floats:
    return normal_quantile((1 + p) / 2)
