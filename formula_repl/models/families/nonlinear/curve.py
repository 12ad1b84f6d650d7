"""The right side of a nonlinear formula, as a function of its parameters.

Each stretch of it that holds no parameter, such as `x - mean(x)`, becomes a variable of the model
frame. So it is computed once, and it is carried to new rows with all the guards of a linear fit.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import WEIGHTS, ModelFrame, RowOptions, model_frame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.terms import Terms
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name, Node, variable_names
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats, Value, Vector, doubles, scalar
from formula_repl.values.environment import Environment, Evaluate
from formula_repl.values.frame import rows_at
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, row_count


@dataclass(frozen=True)
class Curve:
    """In `code`, each of `variables` is a name that stands for that column of the frame."""

    code: Node
    variables: list[str]
    # How many numbers each parameter holds: more than one for `a[group]`.
    sizes: dict[str, int]
    # If `code` gives columns, these further parameters are their multiples.
    multiples: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [
            f"{name}{place + 1}" if size > 1 else name
            for name, size in self.sizes.items()
            for place in range(size)
        ] + [*self.multiples]

    def evaluator(self, rows: NewRows) -> Callable[[Floats], Value]:
        """What `code` gives on some rows, at any values of the parameters that it names."""
        columns: dict[str, Value] = dict(
            zip(self.variables, rows.columns(self.variables), strict=True)
        )
        scope = Environment(rows.frame.terms.formula.env, columns)
        spans = list(pairwise(accumulate(self.sizes.values(), initial=0)))

        def value_at(parameters: Floats) -> Value:
            numbers = parameters.tolist()
            for name, (start, end) in zip(self.sizes, spans, strict=True):
                is_single = end == start + 1
                scope.set(
                    name, scalar(numbers[start]) if is_single else doubles(numbers[start:end])
                )
            return rows.evaluate(self.code, scope)

        return value_at

    def on(self, rows: NewRows) -> Callable[[Floats], Floats]:
        value_at, count = self.evaluator(rows), sum(self.sizes.values())

        def values_at(parameters: Floats) -> Floats:
            value = value_at(parameters[:count])
            if self.multiples:
                return Matrix.from_value(value).numbers @ parameters[count:]
            if not (
                isinstance(value, Vector) and value.is_numeric and len(value) in (1, rows.nrow)
            ):
                message = f"the right side must give a number for each row, not {describe(value)}"
                raise RxError(message, self.code.span)
            return (
                as_floats(value) if len(value) == rows.nrow else as_floats(value).repeat(rows.nrow)
            )

        return values_at


def curve_and_frame(
    formula: Formula,
    sizes: Mapping[str, int],
    scope: Environment,
    evaluate: Evaluate,
    options: RowOptions,
    row_names: Vector | None,
) -> tuple[Curve, ModelFrame]:
    """As in R, the rows are chosen first, so that `mean(x)` is that of the rows that are used."""
    if (response := formula.response) is None:
        raise RxError("the formula has no response", hint="Put it left of the ~, as in y ~ a * x.")
    if unused := [name for name in sizes if name not in variable_names(formula.right)]:
        raise RxError(f"'{unused[0]}' has a starting value, but it is not in the formula")
    count = row_count(evaluate(response, scope))
    names = [name for name in variable_names(formula.node) if name not in sizes]
    found = {name: evaluate(Name(name, formula.right.span), scope) for name in names}
    inputs = {n: v for n, v in found.items() if isinstance(v, Vector) and row_count(v) == count}
    plain: list[Node] = [Name(name) for name, value in inputs.items() if value.kind != "list"]
    # A data frame is read as d$x, and only the response can then say which rows are complete.
    chooser = _terms(formula, plain if len(plain) == len(inputs) else [response, *plain])
    chosen = model_frame(
        chooser, scope, evaluate, options._replace(drop_unused_levels=False), row_names
    )
    kept = Environment(scope, {n: rows_at(v, chosen.positions) for n, v in inputs.items()})
    variables: dict[str, Node] = {}

    def reduced(node: Node) -> Node:
        reads = variable_names(node)
        if isinstance(node, Call) and any(name in sizes for name in reads):
            args = tuple(Arg(name, reduced(operand)) for name, operand in node.args)
            return Call(node.function, args, node.span)
        if not reads or reads[0] in sizes:
            return node
        value = evaluate(node, kept)
        if not any(name in inputs for name in reads) or row_count(value) != chosen.nrow:
            return Embedded(value)
        variables[label(node)] = node
        return Name(label(node), node.span)

    curve = Curve(reduced(formula.right), list(variables), dict(sizes))
    terms = _terms(formula, [*({label(response): response} | variables).values()])
    weights = chosen.columns.get(WEIGHTS)
    every_row = RowOptions(
        None, None if weights is None else Embedded(weights), None, "na.pass", False
    )
    frame = model_frame(terms, kept, evaluate, every_row, chosen.row_names)
    # Its `source` has the kept rows alone, and `chosen` says where they would have been.
    places = np.full(len(chosen.chosen_row_names), -1)
    places[np.delete(np.arange(len(places)), chosen.omitted)] = np.arange(frame.nrow)
    return curve, replace(
        chosen, terms=terms, columns=frame.columns, source=frame.source, chosen=places
    )


def _terms(formula: Formula, variables: list[Node]) -> Terms:
    return Terms(formula, tuple(variables), (), False, ())
