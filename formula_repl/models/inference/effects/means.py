"""Marginal means: predictions on a reference grid, averaged over the factors not asked about.

See Searle, Speed and Milliken (1980), and Lenth (2016).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.models.inference.effects.grid import beside, columns_of, rows_of
from formula_repl.models.inference.effects.predictor import degrees_of_freedom
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.scales import Scale
from formula_repl.models.inference.effects.simultaneous import Method, Side
from formula_repl.models.protocol import Model
from formula_repl.values.core import Floats, Ints, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups, combinations, value_groups
from formula_repl.values.stacking import stack_frames

Weighting = Literal["equal", "proportional", "outer", "cells", "flat"]


@dataclass(frozen=True)
class Inference:
    """What a summary shows. Each set of means has its defaults."""

    has_limits: bool = False
    has_tests: bool = False
    level: float = 0.95
    method: Method = "none"
    as_response: bool = False
    side: Side = 0
    null: tuple[float, ...] = (0.0,)
    # The margin of a test of equivalence or of non-inferiority.
    margin: float = 0.0
    df: float | None = None


@dataclass(frozen=True)
class Means:
    """A reference grid, its marginal means, or contrasts of those: a row of `labels` for each."""

    fit: Model
    labels: Frame
    quantities: Quantities
    # How many fitted cases lie behind each.
    counts: Floats
    name: str = "prediction"
    # Tests are adjusted, and contrasts made, within each combination of these labels.
    by: tuple[str, ...] = ()
    scale: Scale | None = None
    response_name: str = "response"
    inference: Inference = Inference()
    averaged_over: tuple[str, ...] = ()
    df_method: str = ""
    notes: tuple[str, ...] = ()
    # For each nested factor, those that it lies within.
    nesting: dict[str, list[str]] = field(default_factory=dict)
    # For contrasts: what they are of, with a row of multipliers for each.
    compared: Frame | None = None
    multipliers: Floats | None = None
    # Set if they are all the pairs within the groups of these labels, as Tukey's method needs.
    paired_by: tuple[str, ...] | None = None
    is_stacked: bool = False

    @property
    def primary(self) -> list[str]:
        return [name for name in self.labels.names if name not in self.by]

    def require(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in (known := self.labels.names):
                hint = suggestion(name, known) or f"It has {listing(known)}."
                raise RxError(
                    f"there is no variable named '{name}' in the reference grid", hint=hint
                )

    def cells(self, names: Sequence[str]) -> Groups:
        """The combinations that occur. The first name varies fastest."""
        self.require(names)
        columns = map(self.labels.column, reversed(names))
        each = [
            value_groups(c).occupied() if c.inherits("factor") else value_groups(c).by_appearance()
            for c in columns
        ]
        return combinations(each, self.labels.nrow) if each else Groups.whole(self.labels.nrow)

    def with_inference(self, **changes: object) -> "Means":
        return replace(self, inference=replace(self.inference, **changes))  # type: ignore[arg-type]

    def at(self, places: Ints) -> "Means":
        return replace(
            self,
            labels=rows_of(self.labels, places),
            quantities=self.quantities.at(places),
            counts=self.counts[places],
            multipliers=None if self.multipliers is None else self.multipliers[places],
            paired_by=None,
        )

    def degrees_of_freedom(self, found: Quantities) -> Floats:
        if self.inference.df is not None:
            return np.full(len(found), self.inference.df)
        return degrees_of_freedom(self.fit, found)

    def averaged(
        self, primary: Sequence[str], by: Sequence[str] = (), weights: Weighting | Floats = "equal"
    ) -> "Means":
        """A mean for each combination of the named factors."""
        primary = [name for name in primary if name not in by]
        outer = [own for name in (*primary, *by) for own in self.nesting.get(name, ())]
        names = [*dict.fromkeys([*primary, *(name for name in outer if name not in by), *by])]
        groups = self.cells(names)
        others = [name for name in self.labels.names if name not in names]
        shares = self._weights(others, weights)
        totals = np.bincount(groups.codes, shares)
        multipliers = shares / np.where(totals > 0, totals, np.nan)[groups.codes]
        used = np.flatnonzero(shares)
        found = self.quantities.at(used).totals(
            Groups(groups.codes[used], groups.size), multipliers[used]
        )
        labels = rows_of(columns_of(self.labels, names), groups.first_rows())
        if not primary:
            overall = Factor(np.zeros(groups.size, dtype=np.int64), ["overall"]).to_value()
            labels = beside(Frame.of({"1": overall}), labels)
        varying = [name for name in others if self.cells([name]).size > 1]
        varying.sort(key=lambda name: sum(name in outers for outers in self.nesting.values()))
        return replace(
            self,
            labels=labels,
            quantities=found.shifted(np.where(totals > 0, 0, np.nan)),
            counts=np.asarray(np.bincount(groups.codes, self.counts), dtype=np.float64),
            by=tuple(by),
            averaged_over=(*self.averaged_over, *varying),
            compared=None,
            multipliers=None,
            paired_by=None,
        )

    def _equal_weights(self, others: Sequence[str]) -> Floats:
        """Each level of an outer factor counts once, however many levels lie within it."""
        shares = np.ones(len(self.counts))
        for inner in filter(self.nesting.__contains__, others):
            outers = [name for name in self.nesting[inner] if name in self.labels.names]
            nests = self.cells(outers).codes
            shares /= np.bincount(nests[self.cells([inner, *outers]).first_rows()])[nests]
        return shares

    def _weights(self, others: Sequence[str], weights: Weighting | Floats) -> Floats:
        def margin(names: Sequence[str]) -> Floats:
            codes = self.cells(names).codes
            return np.asarray(np.bincount(codes, self.counts)[codes], dtype=np.float64)

        if not isinstance(weights, str):
            cells = self.cells(others)
            if len(weights) != cells.size or not (weights >= 0).all():
                raise RxError(f"'weights' needs {cells.size} numbers, none of them negative")
            return weights[cells.codes]
        if weights == "equal" or self.cells(others).size == 1:
            return self._equal_weights(others)
        if weights == "outer":
            return np.asarray(np.prod([margin([name]) for name in others], axis=0))
        if weights == "proportional":
            return margin(others)
        return self.counts if weights == "cells" else np.sign(self.counts)

    def on_scale(self, scale: Scale | None) -> "Means":
        """The same estimates on another scale, or with None on the response's, to be averaged."""
        found = self.scale.undone(self.quantities) if self.scale else self.quantities
        is_renamed = self.scale is not None and scale is None
        return replace(
            self,
            quantities=scale.applied(found) if scale else found,
            labels=self.response_labels if is_renamed else self.labels,
            name=self.response_name if is_renamed else self.name,
            scale=scale,
        )

    @property
    def response_labels(self) -> Frame:
        """Differences of logs become ratios."""
        if self.compared is None:
            return self.labels
        columns = []
        for name, column in self.labels.items():
            if name not in self.by and column.inherits("factor"):
                own = Factor.from_value(column)
                column = Factor(own.codes, [t.replace(" - ", " / ") for t in own.levels]).to_value()
            columns.append(column)
        return Frame(self.labels.names, columns)


def stacked(parts: Sequence[Means]) -> Means:
    """As one family of tests. A label that a part lacks is a dot."""
    first = parts[0]
    for part in parts:
        own, theirs = part.quantities.coefficients, first.quantities.coefficients
        if not (
            np.array_equal(own.values, theirs.values)
            and np.array_equal(own.covariance, theirs.covariance)
        ):
            raise RxError("these results come from different fits, so they cannot be combined")
    labels = stack_frames([_as_factors(part.labels) for part in parts])
    columns = [_with_dots(Factor.from_value(column)) for column in labels.columns]
    is_alike = all(part.scale == first.scale for part in parts)
    return replace(
        first,
        labels=Frame(labels.names, columns),
        quantities=Quantities.stacked([part.quantities for part in parts]),
        counts=np.concatenate([part.counts for part in parts]),
        by=(),
        scale=first.scale if is_alike else None,
        averaged_over=tuple(dict.fromkeys(name for part in parts for name in part.averaged_over)),
        multipliers=None,
        paired_by=None,
        is_stacked=True,
    ).with_inference(method="bonferroni")


def _with_dots(factor: Factor) -> Vector:
    codes = np.where(factor.codes < 0, len(factor.levels), factor.codes)
    return Factor(codes, [*factor.levels, "."]).merge_equal_levels().drop_unused().to_value()


def _as_factors(labels: Frame) -> Frame:
    return Frame(labels.names, [Factor.from_value(column).to_value() for column in labels.columns])
