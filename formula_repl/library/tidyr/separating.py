"""Cutting a column of text into several, and joining several into one."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyr.pivoting import bare_name
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text, as_vector, text_items
from formula_repl.values.core import Vector, integers, scalar, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.frame_index import columns_at, without_columns
from formula_repl.values.ragged import Ragged
from formula_repl.values.tibble import as_tibble, extended, group_names, regrouped


@builtin("separate", generic=True)
def separate(
    context: Context,
    data: Frame,
    col: Promise,
    into: Vector,
    sep: Vector | None = None,
    remove: bool = True,
    convert: bool = False,
    extra: Literal["warn", "drop", "merge"] = "warn",
    fill: Literal["warn", "right", "left"] = "warn",
) -> Frame:
    """Cut a column of text at a regular expression, or at positions. NA in `into` drops a part.

    > separate(data.frame(x = "a_1"), x, c("group", "dose"))
      group dose
    1     a    1
    """
    if len(chosen := chosen_names(context, data, col)) != 1 or not len(into):
        raise RxError("separate() cuts one column, and `into` names the parts")
    texts, count = as_text(data.column(chosen[0])).items(), len(into)
    cut = _cutter(sep, count if extra == "merge" else 0)
    rows = [[None] * count if text is None else cut(text) for text in texts]
    if extra == "warn" and any(len(row) > count for row in rows):
        warn(f"expected {count} pieces: the extra ones are dropped")
    if fill == "warn" and any(len(row) < count for row in rows):
        warn(f"expected {count} pieces: the missing ones are NA")
    for row in rows:
        at = 0 if fill == "left" else len(row)
        row[at:at] = [None] * (count - len(row))
    return with_parts(
        context, data, chosen[0], rows, as_text(into).items(), remove=remove, convert=convert
    )


def with_parts(
    context: Context,
    data: Frame,
    source: str,
    rows: Sequence[Sequence[str | None]],
    names: Sequence[str | None],
    *,
    remove: bool,
    convert: bool = False,
) -> Frame:
    """The frame with a column for each part of the rows, after the column that they came from."""
    parts = {name: strings(row[i] for row in rows) for i, name in enumerate(names)}
    added = [
        (name, as_vector(context.call("type.convert", part)) if convert else part)
        for name, part in parts.items()
        if name is not None
    ]
    return _inserted(data, data.names.index(source) + 1, added, [source] if remove else [])


def one_column(context: Context, data: Frame, column: Promise) -> tuple[str, list[str | None]]:
    if len(chosen := chosen_names(context, data, column)) != 1:
        raise RxError(f"{context.name}() cuts one column")
    return chosen[0], as_text(data.column(chosen[0])).items()


@builtin("extract", generic=True)
def extract(
    context: Context,
    data: Frame,
    col: Promise,
    into: Vector,
    regex: str = "([[:alnum:]]+)",
    remove: bool = True,
    convert: bool = False,
) -> Frame:
    """Make a column of each group of a regular expression.

    > extract(data.frame(x = "a-1"), x, c("group", "dose"), "(.)-(.)")
      group dose
    1     a    1
    """
    (source, texts), pattern = one_column(context, data, col), compile_pattern(regex, perl=True)
    if pattern.groups != len(into):
        raise RxError(f"`regex` should define {len(into)} groups, not {pattern.groups}")
    matches = (None if text is None else pattern.search(text) for text in texts)
    rows = [match.groups("") if match else [None] * len(into) for match in matches]
    return with_parts(
        context, data, source, rows, as_text(into).items(), remove=remove, convert=convert
    )


@builtin("separate_wider_delim", snake_case=True)
def separate_wider(
    context: Context,
    data: Frame,
    cols: Promise,
    delim: str,
    *,
    names: Vector | None = None,
    names_sep: str | None = None,
    too_few: Literal["error", "align_start", "align_end"] = "error",
    too_many: Literal["error", "drop", "merge"] = "error",
    cols_remove: bool = True,
) -> Frame:
    """Cut a column of text at a delimiter into several columns.

    > separate_wider_delim(tibble(x = "a_1"), x, "_", names = c("group", "dose"))$dose
    [1] "1"
    """
    source, texts = one_column(context, data, cols)
    if not delim or (names is None and names_sep is None):
        raise RxError("give a `delim` that is not empty, and `names` or `names_sep`")
    most = len(names) - 1 if names is not None and too_many == "merge" else -1
    pieces = [None if text is None else text.split(delim, most) for text in texts]
    sizes = {len(row) for row in pieces if row}
    titles = as_text(names or integers(range(1, max(sizes, default=1) + 1))).items()
    count = len(titles)
    for is_wrong, option, rule in (
        (min(sizes, default=count) < count, "too_few", too_few),
        (max(sizes, default=count) > count, "too_many", too_many),
    ):
        if is_wrong and rule == "error":
            raise RxError(
                f"expected {count} pieces in each element of `{source}`", hint=f"See `{option}`."
            )
    gaps = [None] * count
    rows = [
        gaps
        if row is None
        else [*gaps[len(row) :], *row]
        if too_few == "align_end"
        else [*row, *gaps]
        for row in pieces
    ]
    if names_sep is not None:
        titles = [title and f"{source}{names_sep}{title}" for title in titles]
    frame = data if group_names(data) else as_tibble(data)
    return with_parts(context, frame, source, rows, titles, remove=cols_remove)


@builtin("separate_rows", generic=True)
def separate_rows(
    context: Context,
    data: Frame,
    dots: LazyDots,
    sep: str = "[^[:alnum:].]+",
    convert: bool = False,
) -> Frame:
    """Cut text into pieces, with a row for each.

    > separate_rows(tibble(id = 1, x = "a, b"), x)$x
    [1] "a" "b"
    """
    cut, chosen = _cutter(scalar(sep), 0), choose_columns(context, data, codes_of(context, dots))
    pieces = {
        name: Ragged.of_texts(
            [None] if t is None else cut(t) for t in as_text(data.column(name)).items()
        )
        for name in chosen.values()
    }
    if len({own.segments.counts.tobytes() for own in pieces.values()}) != 1:
        raise RxError("choose columns that have the same number of pieces in each row")
    rows = next(iter(pieces.values())).segments.spread(np.arange(data.nrow))
    result = (data if group_names(data) else as_tibble(data)).take_rows(rows)
    for name, own in pieces.items():
        column = as_vector(context.call("type.convert", own.flat)) if convert else own.flat
        result = result.with_column(name, column)
    return result


@builtin("unite", generic=True)
def unite(
    context: Context,
    data: Frame,
    col: Promise,
    dots: LazyDots,
    sep: str = "_",
    remove: bool = True,
    na_rm: bool = False,
) -> Frame:
    """Paste several columns into one.

    > unite(head(cars, 1), both, speed, dist)
      both
    1  4_2
    """
    chosen = list(choose_columns(context, data, codes_of(context, dots)).values()) or data.names
    rows = zip(*(as_text(data.column(name)).items() for name in chosen), strict=True)
    joined = strings(
        sep.join("NA" if text is None else text for text in row if text is not None or not na_rm)
        for row in rows
    )
    place = min(map(data.names.index, chosen), default=0)
    return _inserted(data, place, [(bare_name(context, col, ""), joined)], chosen * remove)


def _cutter(sep: Vector | None, most: int) -> Callable[[str], list[str | None]]:
    """Cut into at most so many pieces, where 0 is no limit."""
    if sep is not None and sep.is_numeric:
        edges = [None, *as_kind(sep, "integer").items(), None]
        return lambda text: [text[start:end] for start, end in pairwise(edges)]
    pattern = compile_pattern("[^[:alnum:]]+" if sep is None else "".join(text_items(sep)))
    return lambda text: pattern.split(text, max(most - 1, 0))[:: pattern.groups + 1]


def _inserted(frame: Frame, place: int, added: list[tuple[str, Vector]], gone: list[str]) -> Frame:
    before, after = (
        without_columns(columns_at(frame, side), gone)
        for side in (range(place), range(place, len(frame.names)))
    )
    return regrouped(extended(before, [*added, *after.items()]))
