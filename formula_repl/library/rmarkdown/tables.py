"""rmarkdown's table with pages."""

from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value


@builtin("paged_table")
def paged_table(context: Context, x: Value, options: NoEffect[Value | None] = None) -> Value:
    """Show a data frame ten rows at a time on a page, as `datatable` does.

    > paged_table(head(cars, 1))
      speed dist
    1     4    2
    """
    return context.call("datatable", x)
