"""`format` for vectors, factors, lists and data frames, and `prettyNum`."""

from formula_repl.errors import RxError
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.base.text.printing import style_with
from formula_repl.numerics.arrays import EPSILON
from formula_repl.printing.layout import shortened
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.printing.values.formatting import Format, Justify
from formula_repl.printing.values.marks import Marks
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_text, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.limits import require_memory

_MOST_DECIMALS = 20
# A penalty that settles the choice of notation for any number of ordinary size.
_DECISIVE_SCIPEN = 310
_PLAIN_CLASSES = {"AsIs", "factor", "ordered", "table", "noquote"}


@builtin("format", "format.default", generic=True)
def format_(
    context: Context,
    x: Value,
    trim: bool = False,
    digits: int | None = None,
    nsmall: int = 0,
    justify: Justify = "left",
    width: int | None = None,
    na_encode: bool = True,
    scientific: Vector | None = None,
    big_mark: str = "",
    *,
    decimal_mark: str = ".",
    zero_print: str | None = None,
    drop0trailing: bool = False,
) -> Value:
    """Write values as text of one width, with at least `nsmall` decimals.

    > format(c(1234.5, 2), nsmall = 2, big.mark = ",")
    [1] "1,234.50" "    2.00"
    """
    if not 0 <= nsmall <= _MOST_DECIMALS:
        raise RxError(f"'nsmall' must be from 0 to {_MOST_DECIMALS}")
    require_memory((width or 0) * len(x) / 8)
    style = _with_notation(style_with(context, digits), scientific)
    marks = Marks(big_mark, decimal_mark, drop0trailing, zero_print)
    return _formatted(
        context, x, Format(style, trim, nsmall, justify, width or 0, na_encode, marks)
    )


def _with_notation(style: Style, scientific: Vector | None) -> Style:
    if scientific is None or scientific.missing().all():
        return style
    if not scientific.is_numeric or len(scientific) != 1 or abs(scientific.data[0]) > 1e4:
        raise RxError("'scientific' must be TRUE, FALSE or a penalty like options(scipen)")
    if scientific.kind == "logical":
        return style._replace(scipen=-_DECISIVE_SCIPEN if scientific.data[0] else _DECISIVE_SCIPEN)
    return style._replace(scipen=int(scientific.data[0]))


def _formatted(context: Context, x: Value, form: Format) -> Vector:
    if not isinstance(x, Vector):
        return strings(plain_lines(x, form.style))
    if is_frame(x):
        frame = Frame.from_value(x)
        columns = [_column(context, column, form) for column in frame.columns]
        return Frame(frame.names, columns, frame.row_names).to_value()
    if x.kind != "list":
        return form.vector(x)
    texts = [_list_item(context, item, form._replace(trim=True, width=0)) for item in x.data]
    texts = form._replace(justify=form.justify if form.width else "none").justified(texts)
    return strings(texts).with_attrs(x.only("names", "dim", "dimnames"))


def _part(context: Context, part: Value, form: Format) -> Vector:
    """A column or list element, by its own method if its class may have one."""
    if _PLAIN_CLASSES.issuperset(part.classes) or is_frame(part):
        return _formatted(context, part, form)
    return as_text(context.call("format", part))


def _column(context: Context, column: Vector, form: Format) -> Vector:
    texts = _part(context, column, form._replace(justify="none"))
    return texts if is_frame(texts) else texts.without("names").with_class("AsIs")


def _list_item(context: Context, item: Value, form: Format) -> str:
    parts = item.data if isinstance(item, Vector) and item.kind == "list" else [item]
    return ", ".join(text for part in parts for text in text_items(_part(context, part, form)))


@builtin("prettyNum")
def pretty_number(
    context: Context,
    x: Vector,
    big_mark: str = "",
    *,
    decimal_mark: str = ".",
    zero_print: str | None = None,
    drop0trailing: bool = False,
    digits: int | None = None,
    nsmall: int = 0,
    scientific: Vector | None = None,
) -> Vector:
    """Write each number on its own, with marks between the thousands.

    > prettyNum(1234567, big.mark = ",")
    [1] "1,234,567"
    """
    style = _with_notation(style_with(context, digits), scientific)
    if x.kind == "double":
        texts = [style.numbers([number], max(nsmall, 0))[0] for number in x.items()]
    else:
        texts = text_items(x)
    marked = list(map(Marks(big_mark, decimal_mark, drop0trailing, zero_print).apply, texts))
    return strings(marked).with_attrs(x.only("names", "dim", "dimnames"))


@builtin("format.pval")
def format_p_values(
    context: Context,
    pv: Numbers,
    digits: int | None = None,
    eps: float = EPSILON,
    na_form: str = "NA",
    *,
    scientific: Vector | None = None,
) -> list[str]:
    """Write p-values, with those below `eps` as less than it.

    > format.pval(c(0.1, 0.0001, 1e-27), eps = 0.001)
    [1] "0.1"    "<0.001" "<0.001"
    """
    style = style_with(context, max(1, context.style.digits - 2) if digits is None else digits)
    return p_value_texts(as_floats(pv).tolist(), _with_notation(style, scientific), eps, na_form)


@builtin("toString", generic=True)
def to_string(context: Context, x: Value, width: int | None = None, collapse: str = ", ") -> str:
    """Join the elements with commas, cutting the text short at `width`.

    > toString(1:3)
    [1] "1, 2, 3"
    """
    text = collapse.join(texts_of(context, x))
    return shortened(text, width) if width else text
