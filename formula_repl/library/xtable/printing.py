"""`print.xtable`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.settings import option_names, require_known, settings_of
from formula_repl.library.arguments.tables import refuse_document
from formula_repl.library.base.system.text_files import write_text
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.xtable.xtable import set_align, set_digits, set_display
from formula_repl.printing.tables import formats, xtable
from formula_repl.printing.tables.grid import Grid, cell, label
from formula_repl.printing.tables.markup import HTML, html_text, latex_label, latex_text
from formula_repl.printing.tables.table import SIDES, holds_plain_numbers
from formula_repl.printing.tables.xtable import Cells, XtableLook
from formula_repl.runtime.builtins.converters import Dot, Dots, Integers, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Vector, strings
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.record import Wrappable


@dataclass(frozen=True)
class Options:
    file: Vector | None = None
    append: bool = False
    print_results: bool = True
    include_rownames: bool = True
    include_colnames: bool = True
    NA_string: str = ""
    hline_after: Integers | None = None
    add_to_row: Vector | None = None
    format_args: Vector | None = None
    math_style_negative: bool = False
    sanitize_text_function: Function | None = None
    sanitize_rownames_function: Function | None = None
    sanitize_colnames_function: Function | None = None


_OPTIONS = option_names(Options, XtableLook)
_SKIPPED = "latex.environments caption.width math.style.exponents"


@builtin("print.xtable")
def print_xtable(
    context: Context,
    x: Vector,
    type: str | None = None,
    *,
    timestamp: NoEffect[str | None] = None,
    dots: Dots,
) -> Invisible:
    """Write an `xtable` as "latex" or "html", to the console or to `file`.

    It takes `include.rownames`, `booktabs`, `floating`, `caption.placement`, `hline.after`,
    `add.to.row`, `size`, `scalebox`, `NA.string`, `format.args` and the `sanitize` functions.
    An option such as `xtable.comment` sets a default.
    """
    require_known(context, dots, _OPTIONS, _SKIPPED)
    defaults = [Dot(name, context.option(f"xtable.{name}")) for name in _OPTIONS]
    dots = Dots([*defaults, *dots, *[Dot("type", strings([type or ""]))] * (type is not None)])
    options, look = settings_of(context, Options, dots), settings_of(context, XtableLook, dots)
    frame, skipped = Frame.from_value(x), not options.include_rownames
    align = text_items(set_align(x, text_items(x.attrs.get("align", NULL))).attrs["align"])
    del align[: (next(at for at, part in enumerate(align) if part != "|") + 1) * skipped]
    columns = _column_texts(context, x, options)
    names, labels = frame.names, text_items(frame.row_labels)

    def cleaned(texts: list[str], own: Function | None = None) -> list[str]:
        if function := own or options.sanitize_text_function:
            if len(result := text_items(context.call(function, strings(texts)))) != len(texts):
                raise RxError("a sanitize function must give one text for each that it is given")
            return result
        return [*map(html_text if look.type == "html" else latex_text, texts)]

    def safe(column: Vector, texts: list[str]) -> list[str]:
        if not holds_plain_numbers(column):
            return cleaned(texts)
        return (
            [re.sub("^-", "$-$", text) for text in texts] if options.math_style_negative else texts
        )

    marked = [
        cleaned(labels, options.sanitize_rownames_function),
        *map(safe, frame.columns, columns),
    ]
    header = ["", *cleaned(names, options.sanitize_colnames_function)][skipped:]
    caption, name = (
        next(iter(text_items(x.attrs.get(key, NULL))), None) for key in ("caption", "label")
    )
    write_caption: Callable[[str], str] = HTML["label"] if look.type == "html" else latex_label
    cells = Cells(
        header if options.include_colnames else None,
        [*zip(*marked[skipped:], strict=True)],
        align,
        caption and write_caption(caption),
        name,
    )
    if look.type == "html":
        text = xtable.html(cells, look)
    else:
        is_cleared = any(dot == ("hline.after", NULL) for dot in list(dots)[len(defaults) :])
        usual = [] if is_cleared else [-1, *[0] * options.include_colnames, frame.nrow]
        rules = usual if options.hline_after is None else options.hline_after.tolist()
        text = xtable.latex(cells, look, rules, _added(options.add_to_row))
    if options.file is not None and text_items(options.file) != [""]:
        refuse_document("".join(text_items(options.file)))
        write_text(context, text, options.file, append=options.append)
    elif options.print_results:
        rows = [[*map(cell, row)] for row in zip(*[labels, *columns][skipped:], strict=True)]
        head = [[*map(cell, ["", *names][skipped:])]] * options.include_colnames
        sides = [SIDES.get(part, "left") for part in align if part != "|"]
        grid = Grid(head, [rows], (), cell(label(caption or "")).runs, sides)
        show = context.console.write_table if look.type == "html" else context.console.write_source
        show(text, "\n".join(formats.html(grid)))
    return Invisible(strings([text]))


def _column_texts(context: Context, x: Vector, options: Options) -> list[list[str]]:
    frame = Frame.from_value(x)
    given = as_vector(set_digits(x, as_vector(x.attrs.get("digits", NULL))).attrs["digits"])
    digits = np.resize(as_floats(given).reshape(len(x) + 1, -1).T, (frame.nrow, len(x) + 1))
    kinds = text_items(set_display(x, text_items(x.attrs.get("display", NULL))).attrs["display"])
    extra = options.format_args or as_vector(NULL)
    named = {name: extra.element(place) for place, name in enumerate(extra.names or ())}
    result = []
    for column, places, kind in zip(frame.columns, digits.T[1:], kinds[1:], strict=True):
        texts = np.array(texts_of(context, column), dtype=object)
        for count in set(places.tolist()) if holds_plain_numbers(column) and kind != "s" else ():
            rows = np.flatnonzero(places == count)
            style: dict[str, Wrappable] = {
                "format": "E" if count < 0 else kind,
                "digits": abs(count),
            }
            if kind == "d" and count >= 0:
                style = {"format": "d", "width": count + 1}
            texts[rows] = text_items(context.call("formatC", column.take(rows), **style | named))
        texts[column.missing()] = options.NA_string
        result.append(texts.tolist())
    return result


def _added(given: Vector | None) -> dict[int, str]:
    """The commands of `add.to.row`, by the row that they follow."""
    if given is None:
        return {}
    places, commands = (as_vector(member(given, name)) for name in ("pos", "command"))
    if not given.names and len(given) == 2:
        places, commands = (as_vector(given.element(at)) for at in (0, 1))
    if len(places) != len(commands):
        raise RxError("'add.to.row' needs a position for each command")
    added: dict[int, str] = {}
    for at, command in enumerate(text_items(commands)):
        for row in np.nan_to_num(as_floats(as_vector(places.element(at)))).astype(int).tolist():
            added[row] = added.get(row, "") + command
    return added
