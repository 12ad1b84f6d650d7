"""What the functions that fit fixed effects or instruments share in reading their arguments."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import ModelFrame, RowOptions, model_frame
from formula_repl.formula.parts import split_parts
from formula_repl.formula.scopes import updated_formula
from formula_repl.formula.terms import OPERATORS, expand_formula
from formula_repl.library.stats.models.model_setup import contrast_choice, frame_of
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.estimation import (
    Problem,
    Sample,
    Solved,
    least_squares_fit,
    report,
)
from formula_repl.models.families.panel.specification import Sides, Specification
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import (
    Call,
    Embedded,
    Node,
    call,
    function_name,
    head_of,
    variable_names,
    walk,
)
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Ints, Value, Vector, is_list
from formula_repl.values.environment import Environment
from formula_repl.values.language import Formula

# Gives the value of a call such as lag(x), from its arguments' values by name or position.
PanelWord = Callable[[Call, Callable[[Node], Value]], Vector]


def column_names(data: Value | None) -> list[str] | None:
    return data.names if isinstance(data, Vector) and is_list(data) else None


def summands(node: Node) -> list[Node]:
    if isinstance(node, Call) and node.head in ("+", "("):
        return [term for operand in node.operands for term in summands(operand)]
    return [node]


def crossed_factors(term: Node) -> Absorbed:
    """`a:b` as one effect."""
    if isinstance(term, Call) and term.head == ":":
        parts = [crossed_factors(operand).factors for operand in term.operands]
        return Absorbed(deparse(term), sum(parts, ()))
    if head_of(term) in OPERATORS:
        raise RxError(
            f"{deparse(term)} cannot be a fixed effect", term.span, hint="Cross two with a:b."
        )
    return Absorbed.of(term)


def two_part_sides(formula: Formula, data: Value | None) -> Sides:
    """`y ~ regressors | instruments`. A dot among the instruments stands for the regressors."""
    regressors, *rest = split_parts(formula.right)
    if len(rest) > 1:
        hint = "List the exogenous regressors on both sides: y ~ x + w | z + w."
        raise RxError("the formula can have one |, before the instruments", hint=hint)
    if not rest or "." not in variable_names(rest[0]):
        return Sides(formula, formula.response, regressors, rest[0] if rest else None)
    spelt = expand_formula(formula._replace(right=regressors), column_names(data)).formula
    instruments = updated_formula(spelt, Formula(None, rest[0], formula.env)).right
    whole = formula._replace(right=call("|", spelt.right, instruments))
    return Sides(whole, formula.response, spelt.right, instruments)


def lag_arguments(node: Call, evaluate: Callable[[Node], Value]) -> tuple[Vector, Ints]:
    """The variable of a call such as `lag(x, 1:2)`, and its numbers of periods."""
    if not 1 <= len(node.args) <= 2 or node.args[-1].name not in (None, "x", "k", "n", "lag"):
        raise RxError(
            f"{function_name(node)}() takes a variable and a number of periods", node.span
        )
    x, *lags = (as_vector(evaluate(operand)) for operand in node.operands)
    steps = as_floats(lags[0]) if lags else np.ones(1)
    if not (steps % 1 == 0).all():
        raise RxError("a lag must be a whole number of periods", node.span)
    return x, steps.astype(np.int64)


def panel_frame(
    context: Context,
    specification: Specification,
    data: Value | None,
    options: RowOptions,
    words: Mapping[str, PanelWord],
) -> ModelFrame:
    """A model frame in whose variables some functions, such as `lag`, follow the panel."""
    terms = specification.terms
    calls = (node for code in terms.variables for node in walk(code) if isinstance(node, Call))
    if not words or not any(function_name(node) in words for node in calls):
        return frame_of(context, terms, data, options)

    def evaluate(node: Node, scope: Environment) -> Value:
        def settled(code: Node) -> Node:
            if not isinstance(code, Call):
                return code
            if word := words.get(function_name(code)):
                return Embedded(word(code, lambda part: evaluate(part, scope)))
            args = tuple(arg._replace(value=settled(arg.value)) for arg in code.args)
            return Call(code.function, args, code.span)

        return context.evaluate(settled(node), scope)

    row_names = None if data is None else data.attr("row.names")
    # A lag looks at the whole panel, whichever rows are chosen.
    options = options._replace(early=None)
    return model_frame(terms, data_mask(data, terms.formula.env), evaluate, options, row_names)


def solved_as_usual(
    context: Context,
    specification: Specification,
    frame: ModelFrame,
    count: Callable[[Sequence[Effect]], int],
    contrasts: Vector | None = None,
    order: Callable[[str, bool], int] = lambda _name, _is_shared: 0,
) -> Solved:
    """Least squares on every complete row, with a note of what was dropped."""
    sample = Sample.of(frame, specification.sides.effects, drops_infinite=False)
    choice = contrast_choice(context, sample.frame, contrasts)
    problem = Problem.of(specification, sample.frame, choice, order)
    solved = least_squares_fit(sample, problem, count(sample.effects))
    report(*sample.remarks, *solved.remarks())
    return solved
