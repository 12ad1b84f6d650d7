"""The one data mask: columns seen as variables, for formulas, `with`, `subset` and the like."""

from formula_repl.errors import RxError
from formula_repl.runtime.evaluator import Primitive
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import Environment
from formula_repl.values.series import with_series_as_columns


def data_mask(data: Value | None, parent: Environment) -> Environment:
    """A scope with the columns of a data frame, or the parts of a list, in front of `parent`."""
    data = with_series_as_columns(data)
    if isinstance(data, Environment):
        return data
    if data is None or data is NULL:
        return parent
    if not isinstance(data, Vector) or data.kind != "list":
        message = f"the data must be a data frame or a list, not {describe(data)}"
        raise RxError(message, hint=_unassigned_name_hint(data))
    names, parts = data.names or (), data.data.tolist()
    columns: dict[str, Value] = dict(zip(names, parts, strict=False))
    if len(columns) < len(names):
        # Of two columns with one name, the first is meant.
        columns.update(zip(reversed(names), reversed(parts), strict=True))
    columns.pop("", None)
    mask = Environment(parent, columns)
    mask.label = "data"
    return mask


def _unassigned_name_hint(data: Value) -> str:
    """Favourite names for a data frame, such as df and data, are also those of builtins."""
    if not isinstance(data, Primitive):
        return ""
    name = deparse(data.to_syntax())
    return f"You have no variable called {name}, so this is R's own function {name}()."
