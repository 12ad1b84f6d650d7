"""Take the table out of a `kable`, and put a changed one back."""

from collections.abc import Iterable

from formula_repl.errors import RxError, advise
from formula_repl.library.knitr.kable import Kable
from formula_repl.library.knitr.knitting import Knitting
from formula_repl.printing.tables.html import table_html
from formula_repl.printing.tables.table import Extras, Table
from formula_repl.runtime.builtins.converters import Integers
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value


def table_in(context: Context, kable: Value) -> Table:
    if not isinstance(kable, Kable):
        raise RxError(f"{context.name}() needs a table from kable()")
    return kable.table


def with_extras(context: Context, kable: Value, extras: Extras) -> Kable:
    """As in kableExtra, the table's own text becomes HTML."""
    table = table_in(context, kable)._replace(extras=extras)
    if text_items(kable.attrs["format"]) == ["latex"]:
        if not context.state(Knitting).makes_a_page:
            advise(f"{context.name}() changes the table on a page, but not its LaTeX")
        return Kable(text_items(kable), "latex", table)
    return Kable([table_html(table)], "html", table)


def styled(extras: Extras, styles: Iterable[tuple[tuple[int, int], str]]) -> Extras:
    merged = dict(extras.styles)
    for cell, style in styles:
        merged[cell] = merged.get(cell, "") + style
    return extras._replace(styles=merged)


def places(numbers: Integers, count: int, what: str, least: int = 1) -> list[int]:
    """Rows or columns, counted from 0."""
    if outside := [number for number in numbers.tolist() if not least <= number <= count]:
        raise RxError(f"there is no {what} {outside[0]}: the table has {count}")
    return [number - 1 for number in numbers.tolist()]
