"""One block of a dataset as a small fit of its own, at the coefficients of the whole.

All of this may run in another process. A linear fit is read as a Gaussian one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.glm.response import observed_response
from formula_repl.models.streaming.block_frames import BlockReader, Counted, quietly
from formula_repl.numerics.solver.blocks import Problem as LinearProblem
from formula_repl.numerics.solver.blocks import Summary
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.irls import (
    Control,
    Iterated,
    Point,
    Problem,
    first_point,
    point_at,
    working_problem,
)
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.syntax.nodes import call
from formula_repl.values.core import Floats
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame


class BlockRows(NamedTuple):
    frame: ModelFrame
    design: Design
    problem: Problem

    def point(self, coefficients: Floats | None) -> Point:
        """With no coefficients, where an iteration starts."""
        if coefficients is None:
            return first_point(self.design, self.problem, None, None)
        return point_at(self.design, self.problem, coefficients)

    def linearised(self, point: Point) -> LinearProblem:
        return LinearProblem(self.design, *working_problem(self.problem, point), is_part=True)

    def fit(self, solution: Solution, before: Floats | None) -> GlmFit:
        """`before` has the coefficients whose weights `solution` was found with."""
        point, earlier = self.point(np.nan_to_num(solution.coefficients)), self.point(before)
        weights = working_problem(self.problem, earlier)[1]
        iterated = Iterated(
            solution, weights, point, earlier, [earlier.deviance, point.deviance], True, False
        )
        solved = self.design.recipe, solution, self.problem.control.tol
        return GlmFit(call("glm"), self.frame, *solved, self.problem, iterated, {})


@dataclass(frozen=True)
class BlockModel:
    reader: BlockReader
    recipe: Recipe
    family: Family
    # Those of the whole, if the response is a factor: a block may lack the first.
    response_levels: list[str] | None

    @classmethod
    def of(
        cls, reader: BlockReader, recipe: Recipe, family: Family, whole: ModelFrame
    ) -> "BlockModel":
        terms = replace(recipe.terms, formula=reader.terms.formula)
        levels = whole.variables[0].attr("levels")
        return cls(
            reader, replace(recipe, terms=terms), family, None if levels is None else levels.items()
        )

    def summarise(
        self, summarise: Callable[[BlockRows], Summary], block: Frame
    ) -> Counted[Summary] | None:
        with quietly():
            if not (frame := self.reader.frame(block)).nrow:
                return None
            if self.response_levels is not None:
                name, response = next(iter(frame.columns.items()))
                recoded = Factor.from_value(response).with_levels(self.response_levels).to_value()
                frame = replace(frame, columns=frame.columns | {name: recoded})
            problem = Problem(
                self.family, observed_response(frame, self.family), frame.offset, Control()
            )
            rows = BlockRows(frame, Design(self.recipe, frame.variables, frame.nrow), problem)
            return Counted(frame.nrow, summarise(rows))

    def summarise_linearised(
        self, at: Floats | None, summarise: Callable[[LinearProblem], Summary], block: Frame
    ) -> Counted[Summary] | None:
        return self.summarise(lambda rows: summarise(rows.linearised(rows.point(at))), block)


def portable(solution: Solution) -> Solution:
    """Without its stand-in for the residuals, which cannot be sent to another process."""
    return replace(solution, residuals=np.zeros(0))
