"""The intervals and tests of a set of means, with the notes that say how they were made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.inference.effects.contrasts import consecutive, interactions
from formula_repl.models.inference.effects.grid import beside, columns_of, rows_of
from formula_repl.models.inference.effects.means import Means
from formula_repl.models.inference.effects.named_columns import names_by_term
from formula_repl.models.inference.effects.simultaneous import Method, Simultaneous, f_tail
from formula_repl.values.core import Floats, Ints, doubles_or_na, strings
from formula_repl.values.frame import Frame
from formula_repl.values.stacking import stack_frames


@dataclass(frozen=True)
class MeansSummary:
    means: Means

    @cached_property
    def unsuitable(self) -> str:
        """Why Šidák's method must stand in for the one asked for, if it must."""
        means, asked = self.means, self.means.inference
        if asked.method == "tukey" and (
            means.paired_by is None or {*means.paired_by} != {*means.by}
        ):
            return '"tukey" is only appropriate for one set of pairwise comparisons'
        if asked.method in ("tukey", "dunnettx") and (asked.side or asked.margin):
            return f'"{asked.method}" is not appropriate for one-sided inferences'
        return ""

    @cached_property
    def df(self) -> Floats:
        return self.means.degrees_of_freedom(self.means.quantities)

    @cached_property
    def _families(self) -> list[tuple[Ints, Simultaneous]]:
        means, asked = self.means, self.means.inference
        method: Method = "sidak" if self.unsuitable else asked.method
        return [
            (rows, Simultaneous(means.quantities.at(rows), self.df[rows], method, asked.side))
            for rows in means.cells(means.by).rows()
        ]

    @property
    def is_back_transformed(self) -> bool:
        return self.means.scale is not None and self.means.inference.as_response

    @property
    def estimate_name(self) -> str:
        return self.means.response_name if self.is_back_transformed else self.means.name

    @property
    def is_asymptotic(self) -> bool:
        return not np.isfinite(self.df).any() and bool(np.isinf(self.df).any())

    @property
    def is_adjusted(self) -> bool:
        has_several = any(len(rows) > 1 for rows, _ in self._families)
        return has_several and self.means.inference.method != "none"

    def _shown(self, numbers: Floats) -> Floats:
        scale = self.means.scale
        return scale.responses(numbers) if scale and self.is_back_transformed else numbers

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        found, asked = self.means.quantities, self.means.inference
        ends = np.empty((2, len(found)))
        for rows, family in self._families:
            ends[:, rows] = family.limits(asked.level)
        if self.is_back_transformed and self.means.scale and self.means.scale.link == "inverse":
            # An interval that passes zero on this scale has no upper end on the response's.
            ends[0] = np.where(found.estimates > 0, np.maximum(ends[0], 0), ends[0])
        low, high = map(self._shown, ends)
        return np.minimum(low, high), np.maximum(low, high)

    @cached_property
    def nulls(self) -> Floats:
        given, count = self.means.inference.null, self.means.labels.nrow
        if count % len(given):
            raise RxError(f"'null' has {len(given)} values, for {count} estimates")
        return np.resize(given, count)

    @cached_property
    def ratios(self) -> Floats:
        found, asked = self.means.quantities, self.means.inference
        departures = found.estimates - self.nulls
        if asked.margin and not asked.side:
            return np.asarray((np.abs(departures) - asked.margin) / found.errors)
        return np.asarray((departures + asked.side * asked.margin) / found.errors)

    @cached_property
    def p_values(self) -> Floats:
        asked = self.means.inference
        side = -1 if asked.margin and not asked.side else asked.side
        found = np.empty(len(self.ratios))
        for rows, family in self._families:
            found[rows] = replace(family, side=side).p_values(self.ratios[rows])
        return found

    @cached_property
    def columns(self) -> dict[str, Callable[[], Floats]]:
        """Each is worked out only if it is read."""
        means, asked = self.means, self.means.inference
        found = means.quantities
        if means.scale and self.is_back_transformed:
            found = means.scale.undone(found)
        columns = {self.estimate_name: lambda: found.estimates, "SE": lambda: found.errors}
        columns["df"] = lambda: self.df
        if asked.has_limits:
            low, high = (
                ("asymp.LCL", "asymp.UCL") if self.is_asymptotic else ("lower.CL", "upper.CL")
            )
            columns |= {low: lambda: self.limits[0], high: lambda: self.limits[1]}
        if asked.has_tests:
            if (nulls := self._shown(self.nulls)).any():
                columns["null"] = lambda: nulls
            columns["z.ratio" if self.is_asymptotic else "t.ratio"] = lambda: self.ratios
            columns["p.value"] = lambda: self.p_values
        return columns

    @property
    def labels(self) -> Frame:
        return self.means.response_labels if self.is_back_transformed else self.means.labels

    def table(self) -> Frame:
        if clashes := [name for name in self.labels.names if name in self.columns]:
            raise RxError(
                f"the variable '{clashes[0]}' has the name of a column of the result",
                hint="Rename it in the data, and fit again.",
            )
        labels, numbers = self.labels, [doubles_or_na(read()) for read in self.columns.values()]
        return Frame([*labels.names, *self.columns], [*labels.columns, *numbers])

    def notes(self) -> list[str]:
        means, asked = self.means, self.means.inference
        scale, notes = means.scale.name if means.scale else "", []
        if means.averaged_over:
            which = "some or all of the" if means.is_stacked else "the"
            notes += [
                f"Results are averaged over {which} levels of: {', '.join(means.averaged_over)}"
            ]
        notes += means.notes
        notes += [f"Degrees-of-freedom method: {means.df_method}"] if means.df_method else []
        if scale and not asked.as_response:
            notes += [f"Results are given on the {scale} (not the response) scale."]
        if asked.has_limits:
            notes += [f"Confidence level used: {format_number(asked.level)}"]
            if self.is_adjusted:
                method = self._families[0][1].interval_method
                notes += [f"Conf-level adjustment: {self._adjustment(method, 'estimates')}"]
            if self.is_back_transformed:
                notes += [f"Intervals are back-transformed from the {scale} scale"]
        return notes + self.test_notes() if asked.has_tests else notes

    def test_notes(self) -> list[str]:
        asked, notes = self.means.inference, []
        if self.is_adjusted:
            notes += [
                f"P value adjustment: {self._adjustment(self._families[0][1].method, 'tests')}"
            ]
        if asked.margin:
            kind = {-1: "nonsuperiority", 0: "equivalence", 1: "noninferiority"}[asked.side]
            threshold = format_number(asked.margin, 5)
            notes += [f"Statistics are tests of {kind} with a threshold of {threshold}"]
        if asked.side or asked.margin:
            notes += [f"P values are {'right' if asked.side > 0 else 'left'}-tailed"]
        if self.means.scale and self.is_back_transformed:
            notes += [f"Tests are performed on the {self.means.scale.name} scale"]
        return notes

    def _adjustment(self, method: Method, things: str) -> str:
        families = [family for _, family in self._families if family.count] or [
            self._families[0][1]
        ]
        if len({family.count for family in families}) > 1:
            sizes = "family sizes" if method == "tukey" else f"numbers of {things}"
            return f"{method} method for varying {sizes}"
        if method == "tukey":
            size = format_number(round(families[0].means, 2))
            return f"tukey method for comparing a family of {size} estimates"
        if method == "scheffe":
            return f"scheffe method with rank {families[0].rank}"
        return f"{method} method for {families[0].count} {things}"


class JointTest(NamedTuple):
    """That a set of estimates are all zero. It covers what can be estimated of them."""

    df1: int
    df2: float
    ratio: float
    is_dependent: bool
    is_whole: bool

    @classmethod
    def of(cls, means: Means) -> "JointTest":
        null = np.resize(means.inference.null, means.labels.nrow)
        tested, is_whole = means.quantities.shifted(-null).independent()
        if not len(tested):
            return cls(0, np.nan, np.nan, False, is_whole)
        df = means.degrees_of_freedom(means.quantities.in_turn() if is_whole else tested)
        is_dependent = is_whole and len(tested) < means.labels.nrow
        return cls(len(tested), df.min(), tested.chi_square / len(tested), is_dependent, is_whole)


def joint_table(labels: Frame, tests: Sequence[JointTest]) -> tuple[Frame, list[str]]:
    df1, df2, ratios = np.array([test[:3] for test in tests], dtype=np.float64).reshape(-1, 3).T
    columns = {"df1": df1, "df2": df2.round(2), "F.ratio": ratios.round(3)}
    columns |= {"Chisq": ratios.round(3) * df1} if np.isinf(df2).any() else {}
    columns["p.value"] = np.array([f_tail(test.ratio, test.df1, test.df2) for test in tests])
    table = beside(labels, Frame.of({name: doubles_or_na(own) for name, own in columns.items()}))
    marks = [f" {'d' if t.is_dependent else ' '} {' ' if t.is_whole else 'e'}" for t in tests]
    reasons = {"d": "linear dependence", "e": "non-estimability"}
    notes = [f"{k}: df1 reduced due to {why}" for k, why in reasons.items() if k in "".join(marks)]
    return table.with_column("note", strings(marks)) if notes else table, notes


def joint_tests_by_group(means: Means) -> tuple[Frame, list[JointTest]]:
    groups = means.cells(means.by)
    keys = rows_of(columns_of(means.labels, means.by), groups.first_rows())
    return keys, [JointTest.of(means.at(rows)) for rows in groups.rows()]


def term_tests(grid: Means, by: Sequence[str]) -> tuple[Frame, list[str]]:
    """Tests of type III: for each term, that its interaction contrasts of means are zero."""
    grid.require(by)
    varying = [n for n in grid.labels.names if n not in by and grid.cells([n]).size > 1]
    subsets = set()
    outcomes = {name for name in varying if name not in grid.fit.predictors}
    for names in [*names_by_term(grid.fit.terms), *({name} for name in varying)]:
        places = [place for place, name in enumerate(varying) if name in names | outcomes]
        subsets |= {own for size in range(len(places)) for own in combinations(places, size + 1)}
    parts, tests = [], []

    def turn(places: tuple[int, ...]) -> tuple[int, list[int]]:
        """Low orders come first, and a nested factor counts with those that it lies within."""
        names = {n for at in places for n in (varying[at], *grid.nesting.get(varying[at], ()))}
        return len(names), [at for at, name in enumerate(varying) if name in names]

    for subset in sorted(subsets, key=turn):
        names = {varying[place] for place in subset}
        # Probabilities averaged over all their categories never differ.
        if grid.name == "prob" and not outcomes <= names:
            continue
        if any(outer in names for name in names for outer in grid.nesting.get(name, ())):
            continue
        ordered = [varying[place] for place in subset]
        outers = [o for name in ordered for o in grid.nesting.get(name, ()) if o not in by]
        means = grid.averaged(ordered, [*outers, *by])
        contrasts = replace(interactions(means, [("", consecutive)]), by=tuple(by))
        keys, own = joint_tests_by_group(contrasts)
        term = strings([":".join([*outers, *ordered])] * keys.nrow)
        parts.append(beside(Frame.of({"model term": term}), keys))
        tests += [test._replace(is_dependent=False) for test in own]
    if not (kept := [place for place, test in enumerate(tests) if test.df1]):
        raise RxError("the fit has no terms to test")
    return joint_table(rows_of(stack_frames(parts), kept), [tests[place] for place in kept])
