"""Python's arguments as R code and R values."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from formula_repl.errors import RxError, Source
from formula_repl.formula.terms import sum_of
from formula_repl.io.pandas.from_python import from_python
from formula_repl.syntax.nodes import Constant, Name, Node, call, head_of
from formula_repl.syntax.parser import parse
from formula_repl.values.language import as_node


def expression(code: str, what: str) -> Node:
    if not isinstance(code, str):
        raise RxError(f"the {what} must be a string of R code, not {type(code).__name__}")
    statements = parse(Source(code, f"<{what}>"))
    if len(statements) != 1:
        raise RxError(f"the {what} must be one expression, and this is {len(statements)}")
    return statements[0]


def formula_code(text: str) -> Node:
    if head_of(code := expression(text, "formula")) != "~":
        raise RxError("a formula needs a ~, as in y ~ x", code.span)
    return code


def as_code(setting: Any) -> Node:
    if isinstance(setting, Node):
        return setting
    if type(setting) in (bool, float, str):
        return Constant(setting)
    return Constant(float(setting)) if type(setting) is int else as_node(from_python(setting))


def as_cluster(columns: str | Sequence[str]) -> Node:
    """A formula of these columns. Text that starts with ~ is one already."""
    if isinstance(columns, str) and columns.lstrip().startswith("~"):
        return formula_code(columns)
    names = [columns] if isinstance(columns, str) else list(columns)
    if not names or not all(isinstance(name, str) for name in names):
        raise RxError("'cluster' must name one column of the data, or several")
    return call("~", sum_of(map(Name, names)))


def aligned(values: Any, index: Any, what: str) -> Any:
    """R pairs values with rows by position, but a pandas user expects them paired by label."""
    if not (isinstance(values, pd.Series) and isinstance(index, pd.Index)):
        return values
    if values.index.equals(index):
        return values
    if not (values.index.is_unique and index.isin(values.index).all()):
        raise RxError(f"the index of '{what}' does not match the data's; pass an array instead")
    return values.reindex(index)
