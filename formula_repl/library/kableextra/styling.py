"""kableExtra's themes. A report gives every table one look, so these change nothing."""

from formula_repl.errors import RxError, advise
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value
from formula_repl.values.environment import LazyDots


@builtin(
    "kable_styling",
    "kable_classic",
    "kable_classic_2",
    "kable_minimal",
    "kable_material",
    "kable_paper",
    "column_spec",
    "row_spec",
    "scroll_box",
    "kable_material_dark",
    "add_header_above",
    "pack_rows",
    "group_rows",
    "collapse_rows",
    "footnote",
    "add_footnote",
    "add_indent",
    "landscape",
    snake_case=True,
    stands_in="keeps the table's plain look",
)
def kable_styling(context: Context, kable_input: Value, dots: LazyDots) -> Value:
    """Pass a table from `kable` on as it is: themes, widths and colours are skipped.

    > nchar(kable_styling(kable(1), full_width = FALSE))
    [1] 5 5 5
    """
    if not kable_input.inherits("knitr_kable"):
        raise RxError(f"{context.name}() needs a table from kable()")
    advise(f"{context.name}() is skipped: the table keeps its plain look")
    return kable_input


@builtin("cell_spec", "text_spec", stands_in="keeps the cells' plain look")
def cell_spec(context: Context, x: Value, dots: LazyDots) -> Value:
    """The cells as text: their colours and fonts are skipped.

    > cell_spec(1:2, bold = TRUE)
    [1] "1" "2"
    """
    advise(f"{context.name}() is skipped: the cells keep their plain look")
    return context.call("as.character", x)
