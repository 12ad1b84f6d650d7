"""The fits that a table is given, the numbers that replace theirs, and where the table goes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, advise, listing
from formula_repl.library.arguments.estimates import estimates_of, is_scripted, residual_df_of
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.protocol import Model
from formula_repl.models.tables.column import ModelColumn
from formula_repl.models.tables.measures import TableMeasures
from formula_repl.printing.tables import formats
from formula_repl.printing.tables.grid import Grid
from formula_repl.printing.tables.word import write_word
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.matrix import Matrix

_WRITERS: dict[str, Callable[[Grid], list[str]]] = {
    **dict.fromkeys([".html", ".htm", ".doc"], lambda grid: formats.html_page(formats.html(grid))),
    ".md": formats.markdown,
    ".tex": formats.latex,
    ".txt": formats.boxed_text,
}


class Listed(NamedTuple):
    title: str
    value: Value


def flattened(value: Value, title: str = "") -> list[Listed]:
    """A list of fits, or of lists of them, gives each under its name."""
    is_plain = set(value.classes) <= {"list", "fixest_multi"}
    if not (isinstance(value, Vector) and value.kind == "list" and is_plain):
        return [Listed(title, value)]
    names = value.names or [""] * len(value)
    return [each for at, name in enumerate(names) for each in flattened(value.element(at), name)]


def is_model(context: Context, value: Value) -> bool:
    if Model.behind(value) or value.inherits("coeftest"):
        return True
    return all(find_method(generic, value.classes, context.env) for generic in ("coef", "vcov"))


def column_of(context: Context, given: Listed) -> ModelColumn:
    """From a fit, the result of `coeftest`, or a script's own class with `coef` and `vcov`."""
    title, value = given
    if value.inherits("emmGrid"):
        hint = "For a table of them, use kable(summary(x))."
        raise RxError(f"{context.name}() needs fitted models, not marginal means", hint=hint)
    if not is_model(context, value):
        is_summary = any("summary" in name for name in value.classes)
        raise RxError(
            f"{context.name}() needs fitted models, not {describe(value)}",
            hint="Give it the fit, not its summary." if is_summary else "",
        )
    if value.inherits("coeftest"):
        numbers, labels, _ = Matrix.from_value(value)
        if not (names := text_items(labels or NULL)) or numbers.shape[1] != 4:
            raise RxError("the result of coeftest() must keep its names and its four columns")
        df = as_floats(as_vector(as_vector(value).attrs.get("df", NULL))).sum() or np.inf
        tests = CoefficientTable._make([names, *numbers.T, np.full(len(names), df)])
        return ModelColumn(tests, TableMeasures(), title, classes=("coeftest",))
    if Model.behind(value) is None:
        estimates = estimates_of(context, value)
        tests = CoefficientTable.of(estimates, residual_df_of(context, value) or np.inf)
        return ModelColumn(tests, TableMeasures(), title, classes=tuple(value.classes))
    column = ModelColumn.of(converter_for(Model)(value, context.env), title)
    if is_scripted(context, "vcov", value):
        column = column.under(estimates_of(context, value), "Custom")
    return replace(column, classes=tuple(value.classes))


def columns_of(context: Context, given: Sequence[Listed]) -> list[ModelColumn]:
    if not given:
        raise RxError(f"{context.name}() needs at least one fitted model")
    return [column_of(context, each) for each in given]


def lined_up(column: ModelColumn, given: Value, argument: str) -> Floats:
    """A number for each coefficient: by name, or else in order."""
    if not (isinstance(given, Vector) and given.is_numeric):
        raise RxError(f"'{argument}' must hold numbers for each model, not {describe(given)}")
    numbers, names = as_floats(given), given.names
    if len(given.dim or ()) == 2:
        table = Matrix.from_value(given)
        numbers, names = table.numbers.ravel(), _cell_names(column, table)
    if names and set(names) & set(column.names):
        by_name = dict(zip(names, numbers.tolist(), strict=True))
        lacking = [name for name in column.entries if name not in by_name]
        if lacking and lacking != column.names_in("threshold"):
            advise(f"'{argument}' has no number for {listing(lacking)}")
        return np.array([by_name.get(name, np.nan) for name in column.names])
    if len(numbers) == len(column.names):
        return numbers
    known = ~np.isnan(column.tests.estimates)
    if len(numbers) != known.sum():
        count = len(column.names)
        raise RxError(
            f"'{argument}' has {len(numbers)} numbers for a fit with {count} coefficients"
        )
    filled = np.full(len(known), np.nan)
    filled[known] = numbers
    return filled


def _cell_names(column: ModelColumn, table: Matrix) -> list[str] | None:
    """Row by row. A fit with several outcomes has those down one side of its matrix."""
    rows, columns = text_items(table.rows or NULL), text_items(table.columns or NULL)
    if 1 in table.numbers.shape:
        return (rows if table.numbers.shape[1] == 1 else columns) or None
    if set(rows) <= set(column.outcomes):
        return [f"{row}:{name}" for row in rows for name in columns]
    return [f"{name}:{row}" for row in rows for name in columns]


def with_own_limits(context: Context, column: ModelColumn, value: Value) -> ModelColumn:
    """Profile intervals, for the classes of fit that the packages give them for."""
    is_profiled = column.choice_by_class({"gam": False, "glm": True, "polr": True}, False)
    if not is_profiled or column.error_kind:
        return column
    found = as_vector(context.call("confint", value, level=column.level))
    names = text_items(found.dimnames[0] or NULL) if found.dim else column.names[:1]
    by_name = dict(zip(names, as_floats(found).reshape(2, -1).T, strict=True))
    pairs = zip(column.names, zip(*column.limits, strict=True), strict=True)
    low, high = np.array([by_name.get(name, wald) for name, wald in pairs]).T
    return replace(column, given_limits=(low, high))


def matcher(patterns: Sequence[str], *, perl: bool = False) -> Callable[[str], bool]:
    compiled = [compile_pattern(pattern, perl=perl) for pattern in patterns]
    return lambda name: any(pattern.search(name) for pattern in compiled)


def at_places(names: Sequence[str], places: Vector, argument: str) -> list[str]:
    numbers = as_floats(places)
    if not ((numbers >= 1) & (numbers <= len(names))).all():
        raise RxError(f"the numbers in '{argument}' must be from 1 to {len(names)}")
    return [names[int(number) - 1] for number in numbers]


def named_texts(given: Vector | None) -> dict[str, str]:
    """From c(old = "new"). An element with no name, or with NA, stands for itself."""
    if given is None:
        return {}
    cells = [as_vector(given.element(at)) for at in range(len(given))]
    texts = ["" if each.missing().all() else text_items(each)[0] for each in cells]
    names = given.names or texts
    return {name or text: text or name for name, text in zip(names, texts, strict=True)}


def as_text(lines: Sequence[str]) -> str:
    return "".join(line + "\n" for line in lines)


def show(context: Context, lines: Sequence[str], grid: Grid, *, is_html: bool) -> None:
    """Print the lines. A page or a notebook may show the table that they stand for instead."""
    write = context.console.write_table if is_html else context.console.write_source
    write(as_text(lines), "\n".join(formats.html(grid)))


def save_grid(grid: Grid, name: str) -> None:
    """In the format that the file's ending names."""
    ending = PurePath(name).suffix.lower()
    if ending == ".docx":
        with whole_file(name) as draft:
            write_word(grid, draft)
    elif ending in _WRITERS:
        save(name, _WRITERS[ending](grid))
    else:
        endings = listing([".docx", *_WRITERS], 9)
        raise RxError(f"a table cannot be written to '{name}'", hint=f"End it in one of {endings}.")


def refuse_document(name: str) -> None:
    """Text under such a name would make a file that no program opens."""
    if (ending := PurePath(name).suffix.lower()) in (".docx", ".xlsx", ".pdf"):
        raise RxError(
            f"this table is text, which cannot be written to a {ending} file",
            hint="Word opens an .html table. modelsummary() and wordreg() write .docx.",
        )


def save(name: str, lines: Sequence[str]) -> None:
    refuse_document(name)
    with whole_file(name) as draft:
        draft.write_text(as_text(lines), encoding="utf-8")
