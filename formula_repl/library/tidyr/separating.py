"""Cutting a column of text into several, and joining several into one."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.text.matching import first_groups, pieces
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.base.text.text_vectors import sliced
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyr.pivoting import bare_name
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text, as_vector, text_items
from formula_repl.values.core import Vector, integers, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.frame_index import columns_at, without_columns
from formula_repl.values.ragged import Ragged
from formula_repl.values.texts import pasted, with_na_as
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
    texts, count = as_text(data.column(chosen[0])), len(into)
    if sep is not None and sep.is_numeric:
        edges = pairwise([0, *as_kind(sep, "integer").items(), None])
        cut = Ragged.of_rows([sliced(texts, start or 0, end) for start, end in edges])
    else:
        source = "[^[:alnum:]]+" if sep is None else "".join(text_items(sep))
        cut = pieces(compile_pattern(source), texts, count if extra == "merge" else None)
    sizes = cut.segments.counts[~texts.missing()]
    if extra == "warn" and (sizes > count).any():
        warn(f"expected {count} pieces: the extra ones are dropped")
    if fill == "warn" and (sizes < count).any():
        warn(f"expected {count} pieces: the missing ones are NA")
    parts, names = _columns(cut, count, aligns_end=fill == "left"), as_text(into).items()
    return with_parts(context, data, chosen[0], parts, names, remove=remove, convert=convert)


def _columns(cut: Ragged, count: int, *, aligns_end: bool) -> list[Vector]:
    """The first pieces of each row. NA stands after those of a short row, or else before."""
    lacking = np.maximum(count - cut.segments.counts, 0) if aligns_end else 0
    return [cut.at(place - lacking) for place in range(count)]


def with_parts(
    context: Context,
    data: Frame,
    source: str,
    columns: Sequence[Vector],
    names: Sequence[str | None],
    *,
    remove: bool,
    convert: bool = False,
) -> Frame:
    """The frame with the named columns, after the one that they came from."""
    parts = dict(zip(names, columns, strict=True))
    added = [
        (name, as_vector(context.call("type.convert", part)) if convert else part)
        for name, part in parts.items()
        if name is not None
    ]
    return _inserted(data, data.places[source] + 1, added, [source] if remove else [])


def one_column(context: Context, data: Frame, column: Promise) -> tuple[str, Vector]:
    if len(chosen := chosen_names(context, data, column)) != 1:
        raise RxError(f"{context.name}() cuts one column")
    return chosen[0], as_text(data.column(chosen[0]))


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
    whole, *groups = first_groups(pattern, texts, range(pattern.groups + 1))
    # A group that takes no part in a match is empty.
    parts = [g if g.na is None else Vector("character", g.data, whole.na) for g in groups]
    names = as_text(into).items()
    return with_parts(context, data, source, parts, names, remove=remove, convert=convert)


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
    most = len(names) if names is not None and too_many == "merge" else None
    cut = pieces(compile_pattern(delim, fixed=True), texts, most or None)
    sizes = np.flatnonzero(np.bincount(cut.segments.counts[~texts.missing()])).tolist()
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
    parts = _columns(cut, count, aligns_end=too_few == "align_end")
    if names_sep is not None:
        titles = [title and f"{source}{names_sep}{title}" for title in titles]
    frame = data if group_names(data) else as_tibble(data)
    return with_parts(context, frame, source, parts, titles, remove=cols_remove)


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
    pattern, chosen = compile_pattern(sep), choose_columns(context, data, codes_of(context, dots))
    cuts = {name: pieces(pattern, as_text(data.column(name))) for name in chosen.values()}
    if len({own.segments.counts.tobytes() for own in cuts.values()}) != 1:
        raise RxError("choose columns that have the same number of pieces in each row")
    rows = next(iter(cuts.values())).segments.spread(np.arange(data.nrow))
    result = (data if group_names(data) else as_tibble(data)).take_rows(rows)
    for name, own in cuts.items():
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
    columns = [as_text(data.column(name)) for name in chosen]
    if na_rm:
        rows = zip(*(column.items() for column in columns), strict=True)
        joined = strings(sep.join(text for text in row if text is not None) for row in rows)
    else:
        joined = pasted(list(map(with_na_as, columns)), sep)
    place = min(map(data.places.__getitem__, chosen), default=0)
    return _inserted(data, place, [(bare_name(context, col, ""), joined)], chosen * remove)


def _inserted(frame: Frame, place: int, added: list[tuple[str, Vector]], gone: list[str]) -> Frame:
    before, after = (
        without_columns(columns_at(frame, side), gone)
        for side in (range(place), range(place, len(frame.names)))
    )
    return regrouped(extended(before, [*added, *after.items()]))
