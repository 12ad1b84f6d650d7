"""stargazer's tables of a data frame, a matrix or a vector."""

from formula_repl.errors import RxError, listing
from formula_repl.library.base.text.paste import texts_of
from formula_repl.library.stargazer.options import ForData, Shared
from formula_repl.library.stargazer.rows import arranged, given_labels
from formula_repl.printing.tables.grid import Row, cell, label
from formula_repl.printing.tables.layouts.stargazer.data import (
    SUMMARIES,
    data_lines,
    summary_cells,
    value_cells,
)
from formula_repl.printing.tables.layouts.stargazer.look import Line, Look
from formula_repl.printing.tables.table import Sheet, holds_plain_numbers
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Vector
from formula_repl.values.frame import Frame, is_frame


def _summary_codes(options: ForData) -> list[str]:
    switches = [options.nobs, options.mean_sd, options.mean_sd, options.min_max]
    switches += [options.iqr, options.median, options.iqr, options.min_max]
    codes = options.summary_stat or [
        c for c, is_on in zip(SUMMARIES, switches, strict=True) if is_on
    ]
    codes, omitted = (
        [code.lower() for code in each] for each in (codes, options.omit_summary_stat)
    )
    if unknown := {*codes, *omitted} - SUMMARIES.keys():
        raise RxError(f"'{min(unknown)}' names no summary", hint=f"Use {listing(SUMMARIES, 8)}.")
    return [code for code in codes if code not in omitted]


def lines_of_data(
    context: Context, x: Vector, summarises: bool, shared: Shared, options: ForData, look: Look
) -> list[Line]:
    if x.inherits("ftable") or len(x.dim or ()) > 2:
        x = as_vector(context.call("as.data.frame", x))
        summarises = False
    if is_frame(x):
        sheet = Sheet.of_frame(Frame.from_value(x))
    else:
        sheet = Sheet.of_matrix(x) if len(x.dim or ()) == 2 else Sheet.of_row(x)
    names = sheet.headers or [str(place + 1) for place in range(len(sheet.columns))]
    if summarises := summarises and is_frame(x):
        counts = ("logical",) * options.summary_logical
        columns = [c if holds_plain_numbers(c) or c.kind in counts else None for c in sheet.columns]
    else:
        columns = [*sheet.columns]
    usable = [name for name, column in zip(names, columns, strict=True) if column is not None]
    rank = {name: at for at, name in enumerate(arranged(usable, shared))}
    chosen = sorted(
        ((n, c) for n, c in zip(names, columns, strict=True) if n in rank and c is not None),
        key=lambda pair: rank[pair[0]],
    )
    if not chosen or not (summarises or sheet.nrow):
        raise RxError(f"stargazer() has no {'numeric columns' if summarises else 'cells'} to show")
    rows: list[Row]
    if summarises:
        codes, labels = _summary_codes(options), given_labels(shared, len(chosen))
        rows = [[cell("Statistic"), *(cell(SUMMARIES[code][0]) for code in codes)]]
        for place, (name, column) in enumerate(chosen):
            title = cell(label(labels[place]) if place in labels else name)
            rows.append([title, *summary_cells(column, codes, look)])
        header, *body = [*map(list, zip(*rows, strict=True))] if options.flip else rows
        return data_lines(header, body, shared.notes, is_summary=True)
    rows = [[cell(n), *value_cells(c, texts_of(context, c), look)] for n, c in chosen]
    sides = [bool(sheet.headers) and options.colnames, bool(sheet.labels) and options.rownames]
    rows.insert(0, [cell(""), *map(cell, sheet.labels or [""] * sheet.nrow)])
    if not options.flip:
        rows = [*map(list, zip(*rows, strict=True))]
    has_header, has_labels = reversed(sides) if options.flip else sides
    header, *body = (row[not has_labels :] for row in rows)
    for place, text in given_labels(shared, len(header)).items():
        header[place] = cell(label(text))
    return data_lines(header if has_header else None, body, shared.notes, is_summary=False)
