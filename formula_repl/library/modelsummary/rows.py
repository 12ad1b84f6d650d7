"""Choosing and naming modelsummary's rows, and adding the author's own."""

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.arguments.settings import Digits
from formula_repl.library.arguments.tables import (
    at_places,
    matcher,
    named_texts,
)
from formula_repl.library.base.text.paste import texts_of
from formula_repl.models.tables.table import ModelTable
from formula_repl.printing.tables.grid import decimals
from formula_repl.printing.tables.layouts.modelsummary import (
    MEASURES,
    Measure,
    SummaryRow,
)
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame


def with_chosen_terms(
    context: Context,
    table: ModelTable,
    coef_map: Vector | None,
    omit: Vector | None,
    rename: Function | Vector | None,
) -> ModelTable:
    if omit is not None and omit.is_numeric:
        places = as_floats(omit)
        named = at_places(table.terms, Vector("double", np.abs(places)), "coef_omit")
        table = table.keeping(lambda term: (term in named) == bool((places < 0).all()))
    elif omit is not None:
        is_omitted = matcher(text_items(omit), perl=True)
        table = table.keeping(lambda term: not is_omitted(term))
    if coef_map is not None:
        labels = named_texts(coef_map)
        if not (table := table.keeping(labels.__contains__)).terms:
            raise RxError("'coef_map' names none of the coefficients")
        return table.with_first(labels).renamed(labels)
    if isinstance(rename, Function):
        rename = as_vector(context.call(rename, strings(table.terms))).bare()
    if rename is None or rename.kind == "logical":
        if rename is not None and rename.data.any():
            advise("coef_rename = TRUE is skipped: give the labels by name")
        return table
    if rename.names:
        labels = named_texts(rename)
        # Each part of an interaction takes its label too.
        parts = {t: [labels.get(part, part) for part in t.split(":")] for t in table.terms}
        joined = {t: " × ".join(own) for t, own in parts.items() if own != t.split(":")}
        return table.renamed(joined | labels)
    if len(rename) != len(table.terms):
        raise RxError(f"'coef_rename' has {len(rename)} names for {len(table.terms)} coefficients")
    return table.renamed(dict(zip(table.terms, text_items(rename), strict=True)))


def chosen_measures(context: Context, given: Vector | None) -> list[Measure] | None:
    if given is None or text_items(given) == ["all"]:
        return None
    if given.kind != "list":
        known = {measure.code.lower(): measure for measure in MEASURES}
        codes = [] if given.missing().all() else [c for c in text_items(given) if c != "none"]
        return [known.get(code.lower(), Measure(code, code)) for code in codes]
    parts = "raw", "clean", "fmt"
    if is_frame(given):
        columns = [as_vector(member(given, part)) for part in (*parts, "omit")]
        if not all(map(len, columns[:3])):
            raise RxError("'gof_map' needs the columns raw, clean and fmt")
        kept = np.flatnonzero(columns[3].data == 0) if len(columns[3]) else range(len(columns[0]))
        rows = [[column.element(int(at)) for column in columns[:3]] for at in kept]
    else:
        rows = [[member(each, part) for part in parts] for each in given.data]
    text, digits, measures = converter_for(str), converter_for(Digits), []
    env = context.env
    try:
        for raw, clean, fmt in rows:
            measures.append(Measure(text(raw, env), text(clean, env), digits(fmt, env)))
    except RxError:
        raise RxError(
            "each of 'gof_map' needs a raw name, a clean one, and digits as fmt"
        ) from None
    return measures


def added_rows(context: Context, rows: Frame, count: int) -> list[list[str]]:
    if len(rows.columns) != count + 1:
        raise RxError(f"'add_rows' must have {count + 1} columns: a label, and one for each model")

    def texts(column: Vector) -> list[str]:
        if column.kind == "double" and not column.classes:
            return [decimals(number, 3) for number in as_floats(column).tolist()]
        each = zip(texts_of(context, column), column.missing(), strict=True)
        return ["" if is_missing else text for text, is_missing in each]

    return [*map(list, zip(*map(texts, rows.columns), strict=True))]


def with_rows_placed(rows: list[SummaryRow], added: Value) -> list[SummaryRow]:
    """The "position" attribute of `add_rows` gives each one's row."""
    if not isinstance(added, Vector) or not isinstance(at := added.attrs.get("position"), Vector):
        return rows
    manual = [row for row in rows if row.part == "manual"]
    rows = [row for row in rows if row.part != "manual"]
    estimates = sum(row.part == "estimates" for row in rows)
    named = {"coef_start": 0, "coef_end": estimates, "gof_start": estimates, "gof_end": len(rows)}
    if (start := named.get(text_items(at)[0])) is not None:
        return [*rows[:start], *manual, *rows[start:]]
    if not at.is_numeric or len(at) != len(manual) or not np.isfinite(as_floats(at)).all():
        raise RxError("the position of 'add_rows' must give a row number for each of them")
    for place, row in zip(as_floats(at).tolist(), manual, strict=True):
        rows.insert(max(int(place) - 1, 0), row)
    return rows
