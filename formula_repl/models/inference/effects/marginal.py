"""Predictions, comparisons and slopes: for each row of some data, or averaged over its groups.

inputs, predictor = Inputs(fit), Predictor(fit, evaluate)
slopes(Population(predictor, inputs.data, by=[]), [inputs["wt"]]).quantities.errors
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.inference.effects.changes import (
    Change,
    Setting,
    moved,
    small_steps,
    together,
    usual_changes,
    values_in,
)
from formula_repl.models.inference.effects.grid import (
    Variable,
    beside,
    columns_of,
    groups_by,
    rows_of,
)
from formula_repl.models.inference.effects.named_columns import names_by_term
from formula_repl.models.inference.effects.predictor import Predictor
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.wald import NO_TERM
from formula_repl.values.core import Floats, integers, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups, grid_places
from formula_repl.values.stacking import stack_frames

Slope = Literal["dydx", "eyex", "eydx", "dyex"]


class Effects(NamedTuple):
    """`labels` has a row for each quantity: its term, contrast and group, or its `rowid`."""

    labels: Frame
    quantities: Quantities

    def at(self, places: Sequence[int]) -> "Effects":
        return Effects(rows_of(self.labels, places), self.quantities.at(places))


class Comparison(NamedTuple):
    """How two predictions become one number, and its label for two levels and for a step."""

    of: Callable[[Quantities, Quantities], Quantities]
    between: str
    step: str = "{}"

    def label(self, change: Change) -> str:
        if isinstance(change.label, str):
            return self.step.format(change.label)
        return self.between.format(low=change.label[0], high=change.label[1])


def _log_odds(p: Quantities) -> Quantities:
    return p.through(np.log(p.values / (1 - p.values)), 1 / (p.values * (1 - p.values)))


COMPARISONS = {
    "difference": Comparison(lambda high, low: high - low, "{high} - {low}"),
    "ratio": Comparison(lambda high, low: high / low, "{high} / {low}"),
    "lnratio": Comparison(lambda high, low: (high / low).logarithms(), "ln({high} / {low})"),
    "lnor": Comparison(
        lambda high, low: _log_odds(high) - _log_odds(low), "ln(odds({high}) / odds({low}))"
    ),
    "lift": Comparison(lambda high, low: (high / low).shifted(-1), "lift({high}, {low})"),
}
_OF_MEANS = COMPARISONS | {
    "ratio": Comparison(COMPARISONS["ratio"].of, "mean({high}) / mean({low})", "mean({})"),
    "lnratio": Comparison(COMPARISONS["lnratio"].of, "ln(mean({high}) / mean({low}))", "mean({})"),
}


@dataclass(frozen=True)
class Population:
    """Rows to predict for. Results are averaged within the groups of `by`, unless that is None."""

    predictor: Predictor
    data: Frame
    by: Sequence[str] | None = None
    weights: Floats | None = None

    @cached_property
    def _grouping(self) -> tuple[Groups, Frame]:
        return groups_by(self.data, self.by or ())

    @cached_property
    def _shares(self) -> Floats:
        groups = self._grouping[0]
        weights = np.ones(self.data.nrow) if self.weights is None else self.weights
        return np.asarray(weights / np.bincount(groups.codes, weights)[groups.codes])

    @cached_property
    def labels(self) -> Frame:
        """The outcome, if there are several, and the group or the row."""
        numbered = self.by is None
        own = (
            Frame.of({"rowid": integers(np.arange(1, self.data.nrow + 1))})
            if numbered
            else self._grouping[1]
        )
        if not (outcomes := self.predictor.fit.outcomes):
            return own
        rows, codes = grid_places([own.nrow, len(outcomes)])
        group = Frame.of({"group": Factor(codes, list(outcomes)).to_value()})
        return beside(rows_of(own, rows), group) if numbered else beside(group, rows_of(own, rows))

    def summarised(self, each: Callable[[Frame], Quantities]) -> Quantities:
        if not self.data.nrow:
            raise RxError("the new data has no rows")
        if self.by is None:
            return each(self.data)
        return self.predictor.averaged(each, self.data, self._grouping[0], self._shares)

    @cached_property
    def _under(self) -> Callable[[Setting], Quantities]:
        """A level that is in several comparisons is predicted once."""
        return cache(lambda setting: self.summarised(lambda data: self.predictor.at(setting(data))))

    def compared(self, change: Change, comparison: Comparison) -> Quantities:
        """A ratio of averages, rather than an average of ratios."""
        return comparison.of(self._under(change.after), self._under(change.before))

    def labelled(self, quantities: Quantities, labels: Mapping[str, str]) -> Effects:
        front = Frame.of({name: strings([text] * len(quantities)) for name, text in labels.items()})
        first = [name for name in ("term", "group") if name in (*labels, *self.labels.names)]
        whole = beside(front, self.labels)
        return Effects(beside(columns_of(whole, first), whole), quantities)


def predictions(population: Population) -> Effects:
    return Effects(population.labels, population.summarised(population.predictor.at))


def comparisons(
    population: Population, changes: Mapping[str, Sequence[Change]], kind: str = "difference"
) -> Effects:
    """What each change of each variable does, while the others stay as they are."""
    return _joined([_compared(population, name, own, kind) for name, own in changes.items()])


def crossed_comparisons(
    population: Population, changes: Mapping[str, Sequence[Change]], kind: str = "difference"
) -> Effects:
    """What changing all the variables at once does."""
    comparison, parts = _comparison(population, kind), []
    for own, change in together(list(changes.values())):
        labels = {f"contrast_{n}": comparison.label(c) for n, c in zip(changes, own, strict=True)}
        found = population.compared(change, comparison)
        parts.append(population.labelled(found, {"term": "cross", **labels}))
    return _joined(parts)


def slopes(
    population: Population,
    variables: Sequence[Variable],
    kind: Slope = "dydx",
    step: float | None = None,
) -> Effects:
    """A variable with levels has its differences from the first in place of a slope."""
    return _joined(
        [
            _compared(population, variable.name, usual_changes(variable), "difference")
            if variable.is_categorical or variable.is_binary
            else _slopes(population, variable, kind, step)
            for variable in variables
        ]
    )


def slopes_at(
    predict: Callable[[Frame], Quantities],
    data: Frame,
    variable: Variable,
    step: float | None = None,
) -> Quantities:
    """By central differences."""
    steps = small_steps(data, variable, step)
    rise = predict(moved(data, variable, steps)) - predict(moved(data, variable, -steps))
    return rise.times(np.resize(0.5 / steps, len(rise)))


def _slopes(population: Population, variable: Variable, kind: Slope, step: float | None) -> Effects:
    predictor = population.predictor

    def each(data: Frame) -> Quantities:
        found = slopes_at(predictor.at, data, variable, step and step / 2)
        if kind.startswith("ey"):
            found /= predictor.at(data)
        if kind.endswith("ex"):
            found = found.times(np.resize(values_in(data, variable), len(found)))
        return found

    found = _unless_aliased(population.summarised(each), predictor, variable.name)
    return population.labelled(found, {"term": variable.name, "contrast": f"{kind[0]}Y/{kind[2]}X"})


def _comparison(population: Population, kind: str) -> Comparison:
    return (COMPARISONS if population.by is None else _OF_MEANS)[kind]


def _compared(population: Population, name: str, changes: Sequence[Change], kind: str) -> Effects:
    comparison = _comparison(population, kind)
    parts = [
        population.labelled(
            _unless_aliased(population.compared(change, comparison), population.predictor, name),
            {"term": name, "contrast": comparison.label(change)},
        )
        for change in sorted(changes, key=comparison.label)
    ]
    effects = _joined(parts)
    if population.by is None:
        return effects
    # A group's contrasts stay together, for one outcome after another.
    places = np.arange(len(effects.quantities))
    cells = places.reshape(len(parts), population.predictor.outcome_count, -1)
    return effects.at(cells.transpose().ravel().tolist())


def _unless_aliased(found: Quantities, predictor: Predictor, name: str) -> Quantities:
    """A variable with no estimated coefficient, as under fixed effects, has no known effect."""
    kept = predictor.coefficients.terms
    uses = [at for at, names in enumerate(names_by_term(predictor.fit.terms)) if name in names]
    if kept is None or not uses or np.isin(kept, [*uses, NO_TERM]).any():
        return found
    return found.shifted(np.nan)


def _joined(parts: Sequence[Effects]) -> Effects:
    if not parts:
        raise RxError("there is nothing to compare", hint="A variable needs two values or more.")
    labels = stack_frames([part.labels for part in parts])
    return Effects(beside(labels), Quantities.stacked([part.quantities for part in parts]))
