"""`print`, and its methods for the basic classes."""

from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import Printer
from formula_repl.printing.values.formatting import Format, Justify
from formula_repl.printing.values.frames import frame_lines
from formula_repl.printing.values.vectors import levels_line
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Builtin, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.frame import Frame

_MOST_DIGITS = 22


def style_with(context: Context, digits: int | None, *, for_statistics: bool = False) -> Style:
    """The session's style, with a print method's `digits` argument applied."""
    if digits is not None and not 0 <= digits <= _MOST_DIGITS:
        raise RxError(f"'digits' must be from 0 to {_MOST_DIGITS}")
    style = context.style
    return style.for_statistics(digits) if for_statistics else style.with_digits(digits)


def show(context: Context, x: Value, style: Style) -> Invisible:
    """Print with no method for x itself. Its parts still go to their own methods."""

    def print_classed(part: Value) -> bool:
        found = find_method("print", part.classes, context.env)
        if found is not None:
            takes_digits = (
                isinstance(found[0], Builtin) and "digits" in found[0].signature.parameters
            )
            passed = (
                {"digits": style.digits}
                if takes_digits and style.digits != context.style.digits
                else {}
            )
            context.call("print", part, **passed)
        return found is not None

    Printer(style, context.write_lines, print_classed).print(x)
    return Invisible(x)


@builtin("print", "print.default", generic=True)
def print_(
    context: Context,
    x: Value,
    digits: int | None = None,
    quote: bool = True,
    na_print: str | None = None,
    print_gap: int = 1,
    right: bool = False,
    max: int | None = None,
    width: int | None = None,
    *,
    dots: NoEffect[Dots],
) -> Invisible:
    """Show a value, as typing its name does. Arguments meant for other methods have no effect.

    > print(pi, digits = 3)
    [1] 3.14
    """
    style = style_with(context, digits)._replace(quote=quote, na_print=na_print, right=right)
    if print_gap < 0 or (max is not None and max < 1):
        raise RxError("'print.gap' and 'max' cannot be negative")
    if isinstance(x, Builtin):
        context.write(f"function ({', '.join(x.signature.describe())})\n<builtin: {x.name}>\n")
        return Invisible(x)
    style = style._replace(gap=print_gap, max_print=max or style.max_print)
    return show(context, x, style._replace(width=width or style.width))


@builtin("print.factor")
def print_factor(
    context: Context,
    x: Vector,
    quote: bool = False,
    max_levels: int | None = None,
    *,
    dots: NoEffect[Dots],
) -> Invisible:
    """Show a factor's labels, then its levels."""
    if len(x):
        labels = as_text(x).with_attrs(x.without("levels", "class").attrs)
        show(context, labels, context.style._replace(quote=quote))
    else:
        context.write("ordered()\n" if x.inherits("ordered") else "factor()\n")
    if max_levels != 0:
        context.write_lines([levels_line(x, context.style.width, max_levels)])
    return Invisible(x)


@builtin("print.data.frame")
def print_frame(
    context: Context,
    x: Frame,
    dots: NoEffect[Dots],
    digits: int | None = None,
    quote: bool = False,
    right: bool = True,
    row_names: Vector | None = None,
    max: int | None = None,
    na_print: str | None = None,
    print_gap: int = 1,
    width: int | None = None,
) -> Invisible:
    """Show a data frame, in several panels if it is too wide."""
    style, labels = style_with(context, digits), None
    if row_names is not None and row_names.kind == "character":
        if len(labels := text_items(row_names)) != x.nrow:
            raise RxError(f"there are {len(labels)} row names for {x.nrow} rows")
    elif row_names is not None and not row_names.data.all():
        labels = [""] * x.nrow
    style = style._replace(
        quote=quote, right=right, na_print=na_print, max_print=max or style.max_print
    )
    style = style._replace(gap=abs(print_gap), width=width or style.width)
    context.write_lines(frame_lines(x, style, partial(context.call, "format"), labels))
    return Invisible(x)


@builtin("print.AsIs")
def print_as_is(context: Context, x: Value, digits: int | None = None, *, dots: Dots) -> Invisible:
    """Show a protected value as the plain one."""
    plain = x.with_class(*(name for name in x.classes if name != "AsIs"))
    context.call_with("print", [(None, plain), *[("digits", digits)] * (digits is not None), *dots])
    return Invisible(x)


@builtin("print.table")
def print_table(
    context: Context,
    x: Vector,
    digits: int | None = None,
    quote: bool = False,
    na_print: str = "",
    zero_print: str = "0",
    right: bool | None = None,
    justify: Justify = "none",
    *,
    dots: NoEffect[Dots],
) -> Invisible:
    """Show a table, with all its cells in one format."""
    if 0 in (dim := x.dim or ()):
        context.write(f"< table of extent {' x '.join(map(str, dim))} >\n")
        return Invisible(x)
    style = style_with(context, digits)
    texts = Format(style, justify=justify).vector(x)
    cells = np.where(x.missing(), na_print, texts.data)
    if zero_print != "0" and x.is_numeric:
        cells[(x.data == 0) & ~x.missing()] = zero_print
    style = style._replace(quote=quote, right=x.is_numeric if right is None else right)
    show(context, Vector("character", cells, None, texts.attrs), style)
    return Invisible(x)


@builtin("noquote")
def noquote(obj: Value, right: bool = False) -> Value:
    """Mark text to be printed without quotes.

    > noquote(c("a", "b"))
    [1] a b
    """
    if obj.inherits("noquote"):
        return obj
    names = ["right", *[""] * len(obj.classes)] if right else None
    return obj.with_attr("class", strings(["noquote", *obj.classes], names))


@builtin("print.noquote")
def print_without_quotes(
    context: Context, x: Value, quote: bool = False, right: bool | None = None, *, dots: Dots
) -> Invisible:
    """Show text without quotes."""
    if right is None:
        right = "right" in ((x.attr("class") or strings(())).names or ())
    plain = x.with_class(*(name for name in x.classes if name != "noquote"))
    context.call_with("print", [(None, plain), ("quote", quote), ("right", right), *dots])
    return Invisible(x)
