"""Choosing rows before a term such as `scale(x)` is evaluated, as nlme and fixest do."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.syntax.nodes import Call, Node, variable_names
from formula_repl.values.core import NULL, Ints, Value, Vector
from formula_repl.values.environment import Environment, Evaluate
from formula_repl.values.frame import as_row_labels, rows_at
from formula_repl.values.matrix import flagged_rows, row_count
from formula_repl.values.subscripts import select


class EarlyScope(NamedTuple):
    """The data on some `rows` alone, out of `nrow`."""

    scope: Environment
    rows: Ints
    nrow: int

    def is_for(self, node: Node) -> bool:
        names = set(variable_names(node))
        return isinstance(node, Call) and not names.isdisjoint(self.scope.names())

    def spread(self, name: str, column: Vector) -> Vector:
        """A column of these rows, with NA put in for the others."""
        if row_count(column) != len(self.rows):
            raise RxError(f"variable lengths differ (found for '{name}')")
        places = np.full(self.nrow, -1)
        places[self.rows] = np.arange(len(self.rows))
        return described_rows(column, places)


class EarlyRows(NamedTuple):
    subset: Node | None
    must_be_complete: bool

    def scope(
        self,
        code: Iterable[Node],
        inputs: dict[str, Value],
        whole: Environment,
        evaluate: Evaluate,
        row_names: Vector,
    ) -> EarlyScope | None:
        """None if it would change nothing, or if the rows cannot be cut, as in `d$x`."""
        has_list = any(isinstance(each, Vector) and each.kind == "list" for each in inputs.values())
        if has_list or not any(isinstance(node, Call) for node in code):
            return None
        nrow = len(row_names)
        columns, rows = by_row_inputs(inputs, row_names), np.arange(nrow)
        if self.subset is not None and (subset := evaluate(self.subset, whole)) is not NULL:
            rows = select(subset, nrow, as_row_labels(row_names)).positions
            rows = rows[(rows >= 0) & (rows < nrow)]
        if self.must_be_complete:
            for column in columns.values():
                rows = rows[~flagged_rows(column.missing(), nrow)[rows]]
        if len(rows) in (0, nrow):
            return None
        cut: dict[str, Value] = {name: described_rows(each, rows) for name, each in columns.items()}
        return EarlyScope(Environment(whole, cut), rows, nrow)


def by_row_inputs(inputs: dict[str, Value], row_names: Vector) -> dict[str, Vector]:
    return {
        name: value
        for name, value in inputs.items()
        if isinstance(value, Vector) and row_count(value) == len(row_names)
    }


def described_rows(column: Vector, positions: Ints) -> Vector:
    """Some rows, with the attributes that describe the column, such as the constants of `poly`."""
    rows = rows_at(column, positions)
    return rows.with_attrs({**rows.attrs, **column.without("names", "dim", "dimnames").attrs})
