"""Cutting a column of text into several, and joining several into one."""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.rlang.quoting import codes_of
from formula_repl.library.tidyr.pivoting import bare_name
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_kind, as_text, as_vector, text_items
from formula_repl.values.core import Vector, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.frame_index import columns_at, without_columns
from formula_repl.values.tibble import extended, regrouped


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
    parts = {name: strings(row[i] for row in rows) for i, name in enumerate(as_text(into).items())}
    added = [
        (name, as_vector(context.call("type.convert", part)) if convert else part)
        for name, part in parts.items()
        if name is not None
    ]
    place = data.names.index(chosen[0]) + 1
    return _inserted(data, place, added, chosen * remove)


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
