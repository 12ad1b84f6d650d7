"""From a model frame to a solved stage: the rows to drop, the columns to make, and the checks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, note
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, Recipe
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.specification import Columns, Specification
from formula_repl.models.families.panel.stage import Stage, solved_stage
from formula_repl.numerics.absorption.effects import Effect, perfect_fits
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL
from formula_repl.values.core import Floats, Mask
from formula_repl.values.matrix import flagged_rows


class Sample(NamedTuple):
    """The rows that a fit uses, their effects, and a sentence for each kind that was dropped."""

    frame: ModelFrame
    effects: list[Effect]
    remarks: list[str]

    @classmethod
    def of(cls, frame: ModelFrame, absorbed: Sequence[Absorbed], drops_infinite: bool) -> "Sample":
        missing = len(frame.omitted)
        sample = cls(frame, [], [_dropped(missing, "for missing values")] * bool(missing))
        if drops_infinite:
            sample = sample.without(_infinite_rows(frame), "for infinite values")
        check_frame(sample.frame)
        if (weights := sample.frame.weights) is not None:
            sample = sample.without(weights == 0, "for a weight of zero")
        effects = [each.effect(sample.frame.coded) for each in absorbed]
        return sample._replace(effects=effects)

    def without(self, rows: Mask | None, reason: str) -> "Sample":
        if rows is None or not (count := int(np.count_nonzero(rows))):
            return self
        if count == len(rows):
            raise RxError(f"the data has no rows to fit: all {count:,} are dropped {reason}")
        effects = [effect.at(~rows) for effect in self.effects]
        return Sample(
            self.frame.without_rows(rows), effects, [*self.remarks, _dropped(count, reason)]
        )

    def without_perfect_fits(self, *, singletons: bool, limits: Sequence[Mask] = ()) -> "Sample":
        found = perfect_fits(self.effects, self.frame.nrow, singletons=singletons, limits=limits)
        reasons = ["as singletons"] * bool(found.singletons)
        reasons += ["in groups whose outcome never varies from its limit"] * bool(found.at_limit)
        return self.without(found.rows, " or ".join(reasons))


class Problem(NamedTuple):
    """`given` are the regressors, the instruments that are not among them, and the response."""

    absorbed: tuple[Absorbed, ...]
    regressors: Columns
    instruments: Columns | None
    given: list[Floats]
    instrument_places: list[int] | None

    @classmethod
    def of(
        cls,
        specification: Specification,
        frame: ModelFrame,
        choice: ContrastChoice,
        order: Callable[[str, bool], int] = lambda _name, _is_shared: 0,
    ) -> "Problem":
        """`order` ranks a column by its name, and whether it is both regressor and instrument."""
        absorbed, regressors = specification.sides.effects, specification.regressors(frame, choice)
        if (instruments := specification.instruments(frame, choice)) is None:
            given = regressors.of(Design.of(frame, regressors.recipe))
            return cls(absorbed, regressors, None, given, None)
        shared = set(regressors.names) & set(instruments.names)
        regressors = regressors.sorted_by(lambda name: order(name, name in shared))
        instruments = instruments.sorted_by(lambda name: order(name, name in shared))
        outside = instruments.at([at for at, n in enumerate(instruments.names) if n not in shared])
        check_frame(frame.with_terms(instruments.recipe.terms))
        given = regressors.of(Design.of(frame, regressors.recipe))
        given += outside.of(Design.of(frame, outside.recipe))
        names = regressors.names + outside.names
        return cls(
            absorbed, regressors, instruments, given, [names.index(n) for n in instruments.names]
        )

    def solved(
        self,
        response: Floats,
        weights: Floats | None,
        effects: Sequence[Effect],
        effect_count: int,
        tol: float = DEFAULT_TOL,
    ) -> Stage:
        places = list(range(len(self.regressors.places)))
        given = [*self.given, response]
        stage = solved_stage(
            given, weights, effects, effect_count, places, self.instrument_places, tol
        )
        self._require_identified(stage)
        return stage

    def _require_identified(self, stage: Stage) -> None:
        if stage.instruments is None:
            return
        estimable = stage.reduced.independent(stage.regressors)
        if stage.rank >= len(estimable):
            return
        names = self.regressors.names
        endogenous = [names[place] for place in estimable if place not in stage.instruments]
        exogenous = len(estimable) - len(endogenous)
        useful = len(stage.reduced.independent(stage.instruments)) - exogenous
        hint = "An instrument counts only if it varies apart from the controls and fixed effects."
        if useful >= len(endogenous):
            message = f"the instruments cannot tell the effects of {listing(endogenous)} apart"
            raise RxError(message, hint=hint)
        raise RxError(
            f"too few instruments: {useful} for the {len(endogenous)} endogenous"
            f" regressor{'s' * (len(endogenous) > 1)} {listing(endogenous)}",
            hint=hint,
        )


class Solved(NamedTuple):
    """The fields of a fit that lie between its call and its errors."""

    frame: ModelFrame
    recipe: Recipe
    absorbed: tuple[Absorbed, ...]
    regressors: Columns
    instruments: Columns | None
    response: Floats
    offset: Floats | None
    stage: Stage

    @classmethod
    def of(cls, frame: ModelFrame, problem: Problem, response: Floats, stage: Stage) -> "Solved":
        columns = problem.absorbed, problem.regressors, problem.instruments
        return cls(frame, problem.regressors.recipe, *columns, response, frame.offset, stage)

    def remarks(self) -> list[str]:
        estimated = set(self.stage.estimated)
        lost = [name for at, name in enumerate(self.regressors.names) if at not in estimated]
        with_what = "the fixed effects or other columns" if self.absorbed else "other columns"
        count = f"{len(lost)} column{'s' * (len(lost) > 1)}"
        return [f"{count} dropped as collinear with {with_what}: {listing(lost)}."] * bool(lost)


def least_squares_fit(
    sample: Sample, problem: Problem, count: int, tol: float = DEFAULT_TOL
) -> Solved:
    frame = sample.frame
    response = numeric_response(frame)
    target = response if frame.offset is None else response - frame.offset
    stage = problem.solved(target, frame.weights, sample.effects, count, tol)
    return Solved.of(frame, problem, response, stage)


def report(*remarks: str) -> None:
    for remark in remarks:
        note(f"Note: {remark}")


def _dropped(count: int, reason: str) -> str:
    return f"{count:,} row{'s' * (count > 1)} dropped {reason}."


def _infinite_rows(frame: ModelFrame) -> Mask | None:
    rows: Mask | None = None
    for column in frame.columns.values():
        if column.kind == "double" and not np.isfinite(column.data.sum()):
            own = flagged_rows(np.isinf(column.data), frame.nrow)
            rows = own if rows is None else rows | own
    return rows
