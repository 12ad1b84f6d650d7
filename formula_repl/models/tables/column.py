"""One fit as a table shows it. Tests and intervals follow whichever errors are shown."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Model, Predicts
from formula_repl.models.tables.measures import TableMeasures
from formula_repl.values.core import Floats

INTERCEPT = "(Intercept)"
Choice = TypeVar("Choice")


class Entry(NamedTuple):
    """One coefficient's numbers. What is not known is NaN."""

    estimate: float
    error: float
    statistic: float
    p_value: float
    df: float
    low: float
    high: float


@dataclass(frozen=True)
class ModelColumn:
    tests: CoefficientTable
    measures: TableMeasures
    title: str = ""
    response: str = ""
    # R's classes, by which a package chooses its titles and its rows of measures.
    classes: tuple[str, ...] = ()
    # Each coefficient's set, as in `Estimates`.
    components: list[str] | None = None
    # The kind of standard error, if one was chosen.
    error_kind: str | None = None
    level: float = 0.95
    # None stands for Wald's, at `level`.
    given_limits: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, fit: Model, title: str = "") -> Self:
        tests, components = fit.table, fit.estimates.components
        measures, response = TableMeasures(fit, fit.estimates), fit.response_label
        return cls(tests, measures, title, response, fit.classes, components)

    @property
    def fit(self) -> Model | None:
        """None for a bare table of coefficients."""
        return self.measures.fit

    @property
    def names(self) -> list[str]:
        return self.tests.names

    @property
    def limits(self) -> tuple[Floats, Floats]:
        return self.given_limits or self.tests.limits(self.level)

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By name, leaving out aliased coefficients."""
        rows = np.column_stack([*self.tests[1:], *self.limits]).tolist()
        entries: dict[str, Entry] = {}
        for name, row in zip(self.names, rows, strict=True):
            if math.isnan(row[0]):
                continue
            if name in entries:
                raise RxError(f"two coefficients of one fit are both named '{name}'")
            entries[name] = Entry(*row)
        return entries

    def choice_by_class(self, choices: Mapping[str, Choice], default: Choice) -> Choice:
        return next((choices[name] for name in self.classes if name in choices), default)

    def with_numbers(self, **numbers: Floats) -> Self:
        """Put other numbers in fields of `tests`, and leave the rest as they are."""
        tests = self.tests._replace(**numbers)  # type: ignore[arg-type]
        return replace(self, tests=tests)

    def retested(self, df: float | None = None) -> Self:
        """With the tests that its estimates and errors now give."""
        tests = self.tests
        estimates = Estimates(self.names, tests.estimates, np.diag(tests.standard_errors**2))
        return replace(self, tests=CoefficientTable.of(estimates, tests.df if df is None else df))

    def under(self, estimates: Estimates, kind: str) -> Self:
        """With the errors, tests and joint test of another covariance."""
        errors = dict(zip(estimates.names, estimates.standard_errors, strict=True))
        lined_up = np.array([errors.get(name, np.nan) for name in self.names])
        column = self.with_numbers(standard_errors=lined_up).retested()
        return replace(column, error_kind=kind, measures=TableMeasures(self.fit, estimates))

    def transformed(self, change: Callable[[Floats], Floats]) -> Self:
        """Estimates and limits on another scale. The tests remain those of the fitted scale."""
        low, high = map(change, self.limits)
        moved = self.with_numbers(estimates=change(self.tests.estimates))
        return replace(moved, given_limits=(np.minimum(low, high), np.maximum(low, high)))

    def exponentiated(self) -> Self:
        """As ratios, with errors by the delta method."""
        ratios = self.transformed(np.exp)
        errors = ratios.tests.estimates * self.tests.standard_errors
        return ratios.with_numbers(standard_errors=errors)

    def at(self, places: Sequence[int]) -> Self:
        rows = np.array(places, dtype=np.int64)
        names = [self.names[place] for place in places]
        limits = self.given_limits
        return replace(
            self,
            tests=CoefficientTable(names, *(numbers[rows] for numbers in self.tests[1:])),
            components=self.components and [self.components[place] for place in places],
            given_limits=limits and (limits[0][rows], limits[1][rows]),
        )

    def followed_by(self, rows: Mapping[str, tuple[float, float, float]]) -> Self:
        """With further rows that have no interval: a number, one below it, and a p-value."""
        blank = np.full(len(rows), np.nan)
        above, below, p_values = np.reshape([*rows.values()], (-1, 3)).T
        added = [above, below, blank, p_values, blank]
        joined = (np.append(old, new) for old, new in zip(self.tests[1:], added, strict=True))
        low, high = (np.append(limit, blank) for limit in self.limits)
        tests = CoefficientTable([*self.names, *rows], *joined)
        components = self.components and [*self.components, *[""] * len(rows)]
        return replace(self, tests=tests, components=components, given_limits=(low, high))

    def with_smooths_summed_up(self, pattern: str = "{} (edf)", *, has_df: bool = False) -> Self:
        """A smooth's columns give way to one row: its effective degrees of freedom and test."""
        tests = self.fit.smooth_tests() if self.fit else {}
        rows = {
            pattern.format(name): (edf, reference if has_df else math.nan, p_value)
            for name, (edf, reference, p_value) in tests.items()
        }
        return self.without("smooth").followed_by(rows) if rows else self

    def names_in(self, *components: str) -> list[str]:
        pairs = zip(self.names, self.components or (), strict=False)
        return [name for name, own in pairs if own in components]

    def without(self, *components: str) -> Self:
        dropped = set(self.names_in(*components))
        return self.at([at for at, name in enumerate(self.names) if name not in dropped])

    def renamed(self, rename: Callable[[str], str]) -> Self:
        return replace(self, tests=self.tests._replace(names=[*map(rename, self.names)]))

    @property
    def outcomes(self) -> list[str]:
        """The categories or responses that each have a set of coefficients, if there are any."""
        own = list(dict.fromkeys(self.components or ()))
        known = self.fit.outcomes if isinstance(self.fit, Predicts) else None
        return own if set(own) <= set(known or ()) else []

    def by_outcome(self) -> list[Self]:
        """A column for each of `outcomes`, so that their coefficients share rows."""
        return [self._of_outcome(outcome) for outcome in self.outcomes] or [self]

    def _of_outcome(self, outcome: str) -> Self:
        own = self.at([at for at, name in enumerate(self.components or ()) if name == outcome])
        own = own.renamed(lambda name: name.removeprefix(f"{outcome}:").removeprefix(":"))
        return replace(own, response=outcome, components=None)
