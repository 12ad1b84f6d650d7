"""The formats of a `datatable`'s columns."""

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.dt.datatable import DataTable
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.environment import LazyDots

_MOST_DIGITS = 20


@builtin("formatRound", "formatSignif", "formatPercentage")
def format_numbers(
    context: Context,
    table: DataTable,
    columns: Vector,
    digits: int | None = None,
    *,
    mark: str = ",",
) -> DataTable:
    """Show some columns to so many decimals or significant digits, or as percentages.

    > formatPercentage(datatable(data.frame(share = 0.256)), "share", 1)
      share
    1 25.6%
    """
    style = {"formatRound": "f", "formatSignif": "g"}.get(context.name, "%")
    usual = 0 if style == "%" else 2
    return _formatted(table, columns, usual if digits is None else digits, style, mark)


@builtin("formatCurrency")
def format_currency(
    table: DataTable, columns: Vector, currency: str = "$", *, mark: str = ",", digits: int = 2
) -> DataTable:
    """Show some columns as money.

    > formatCurrency(datatable(data.frame(price = 1250)), "price")
          price
    1 $1,250.00
    """
    return _formatted(table, columns, digits, "f", mark, currency)


@builtin("formatStyle", "formatDate", "formatString", stands_in="keeps the table's plain look")
def format_style(context: Context, table: DataTable, dots: LazyDots) -> Value:
    """Pass a table on as it is: colours, fonts and the like are skipped.

    > formatStyle(datatable(data.frame(x = 1)), "x", color = "red")
      x
    1 1
    """
    advise(f"{context.name}() is skipped: the table keeps its plain look")
    return context.value_of("table")


def _formatted(
    table: DataTable, chosen: Vector, digits: int, style: str, mark: str, prefix: str = ""
) -> DataTable:
    if not 0 <= digits <= _MOST_DIGITS:
        raise RxError(f"'digits' must be from 0 to {_MOST_DIGITS}")

    def text(number: float) -> str:
        return ("-" * (number < 0) + prefix) + f"{abs(number):,.{digits}{style}}".replace(",", mark)

    frame, names = table.frame, text_items(chosen)
    if chosen.is_numeric:
        places = np.nan_to_num(as_floats(chosen)).astype(int) - 1
        places = np.flatnonzero(chosen.data) if chosen.kind == "logical" else places
        names = text_items(strings(frame.names).take_or_na(places))
    for name in names:
        if (column := frame.column(name)).is_numeric:
            cells = ("" if np.isnan(x) else text(x) for x in as_floats(column).tolist())
            frame = frame.with_column(name, strings(cells))
    return table._replace(frame=frame)
