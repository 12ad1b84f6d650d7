"""`merge`, with the rows in R's order."""

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.base.text.text_vectors import text_of
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, as_vector, text_items
from formula_repl.values.collation import sorted_codes
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Ints, Value, Vector, scalar, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, RowNumbers, is_frame, rows_at
from formula_repl.values.frame_index import columns_at
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.join import has_partner, paired_rows, shared_keys
from formula_repl.values.subscripts import select

_ROW_NAMES = "Row.names"


@builtin("merge", generic=True)
def merge(
    context: Context,
    x: Vector,
    y: Vector,
    by: Vector | None = None,
    by_x: Vector | None = None,
    by_y: Vector | None = None,
    all: bool = False,
    all_x: bool | None = None,
    all_y: bool | None = None,
    sort: bool = True,
    suffixes: Strings | None = None,
) -> Frame:
    """Join two data frames on their common columns. `all` keeps rows that have no partner.

    > merge(data.frame(id = 1:2, a = 3:4), data.frame(id = 2:3, b = 5:6))
      id a b
    1  2 4 5
    """
    left, right = _as_frame(context, x), _as_frame(context, y)
    if context.code_of("by") is None:
        by = strings(name for name in left.names if name in right.places)
    (left, left_keys), (right, right_keys) = _split(left, by_x or by), _split(right, by_y or by)
    if len(left_keys.names) != len(right_keys.names):
        raise RxError("'by.x' and 'by.y' specify different numbers of columns")
    keys: list[Vector] = []
    if left_keys.names:
        outer = all if all_x is None else all_x, all if all_y is None else all_y
        keys, left_rows, right_rows = _matched(context, left_keys, right_keys, *outer, sort=sort)
    else:
        everything = Groups.whole(left.nrow)
        right_rows, left_rows = paired_rows(Groups.whole(right.nrow).codes, everything)
    if suffixes is not None and len(suffixes) != 2:
        raise RxError("'suffixes' must be two strings")
    first, second = suffixes or (".x", ".y")
    names = [
        *left_keys.names,
        *(name + first * (name in right.places) for name in left.names),
        *(
            name + second * (name in left.places or name in left_keys.places)
            for name in right.names
        ),
    ]
    columns = [
        *keys,
        *(rows_at(column, left_rows) for column in left.columns),
        *(rows_at(column, right_rows) for column in right.columns),
    ]
    return Frame(names, columns, RowNumbers(len(left_rows)))


def _as_frame(context: Context, value: Value) -> Frame:
    return Frame.from_value(value if is_frame(value) else context.call("as.data.frame", value))


def _split(frame: Frame, by: Vector | None) -> tuple[Frame, Frame]:
    """The other columns, and the key columns."""
    if by is None:
        return frame, frame.with_columns([], [])
    if text_items(by) in (["0"], ["row.names"]):
        return frame, frame.with_columns([_ROW_NAMES], [frame.row_labels.with_class("AsIs")])
    places = select(by, len(frame.names), strings(frame.names)).positions.tolist()
    if any(not 0 <= place < len(frame.names) for place in places):
        hint = f"The columns are {listing(frame.names)}."
        raise RxError("'by' must specify a uniquely valid column", hint=hint)
    others = [place for place in range(len(frame.names)) if place not in places]
    return columns_at(frame, others), columns_at(frame, places)


def _matched(
    context: Context, left: Frame, right: Frame, all_left: bool, all_right: bool, *, sort: bool
) -> tuple[list[Vector], Ints, Ints]:
    """The result's key columns, and its rows in each table."""
    pairs = zip(left.columns, right.columns, strict=True)
    left_keys, right_keys = zip(*(_comparable(context, *pair) for pair in pairs), strict=True)
    keys, groups = shared_keys(left_keys, right_keys)
    ours, theirs = (Groups(codes, groups.size) for codes in np.split(groups.codes, [left.nrow]))
    (our_matched, our_alone), (their_matched, their_alone) = (
        _by_key(ours, theirs),
        _by_key(theirs, ours),
    )
    candidates = Groups(theirs.codes[their_matched], groups.size)
    our_turns, their_turns = paired_rows(ours.codes[our_matched], candidates)
    our_alone, their_alone = (
        our_alone[: None if all_left else 0],
        their_alone[: None if all_right else 0],
    )
    left_rows = np.concatenate([our_matched[our_turns], our_alone, np.full(len(their_alone), -1)])
    right_rows = np.concatenate(
        [their_matched[their_turns], np.full(len(our_alone), -1), their_alone]
    )
    sources = np.where(left_rows < 0, right_rows + left.nrow, left_rows)
    if sort:
        distinct = [rows_at(key, groups.first_rows()) for key in keys]
        ranks = _ranks(distinct, as_labels=not (len(our_alone) or len(their_alone)))
        order = Groups(ranks.codes[groups.codes[sources]], ranks.size).order()
        left_rows, right_rows, sources = left_rows[order], right_rows[order], sources[order]
    if not len(their_alone):
        keys = left.columns
    return [rows_at(key, sources) for key in keys], left_rows, right_rows


def _comparable(context: Context, left: Vector, right: Vector) -> tuple[Vector, Vector]:
    """Two key columns in one type. A factor on the left stays one, and may gain levels."""
    if left.inherits("factor") and not right.inherits("factor"):
        texts = text_of(context, right)
        levels = [text for text in dict.fromkeys(texts.items()) if text is not None]
        return left, Factor.from_value(texts).with_levels(levels).to_value()
    if _is_text(left) and not _is_text(right):
        return left, text_of(context, right)
    if left.inherits("Date") and _is_text(right):
        return left, as_vector(context.call("as.Date", right))
    if left.inherits("Date") and right.inherits("POSIXct"):
        return _comparable(context, right, left)[::-1]
    if left.inherits("POSIXct") and (_is_text(right) or right.inherits("Date")):
        zone = left.attrs.get("tzone", scalar(""))
        return left, as_vector(context.call("as.POSIXct", text_of(context, right), tz=zone))
    return left, right


def _is_text(key: Vector) -> bool:
    return key.kind == "character" or key.inherits("factor")


def _ranks(keys: list[Vector], *, as_labels: bool) -> Groups:
    """The order of the keys. If every row is matched, factors and several keys sort as text."""
    groupings = []
    for key in keys:
        is_text = as_labels and (len(keys) > 1 or key.inherits("factor"))
        distinct, codes = sorted_codes(key)
        if is_text and not key.inherits("Date"):
            labels = as_text(distinct.with_attrs(key.only("levels", "class")))
            # Among several keys, a missing one sorts as the letters NA.
            gap = strings(["NA" if len(keys) > 1 else None])
            codes = sorted_codes(concatenate([labels, gap]))[1][codes]
        groupings.append(Groups(np.where(codes < 0, len(distinct), codes), len(distinct) + 1))
    return combinations(groupings, len(keys[0]))


def _by_key(own: Groups, other: Groups) -> tuple[Ints, Ints]:
    """The rows that have a partner, in order of key, and then those that have none."""
    codes = np.where(has_partner(own.codes, other), own.codes + 1, 0)
    grouped = Groups(codes, own.size + 1)
    order = _shell_order(codes) if grouped.counts().max() > 1 else grouped.order()
    alone = np.count_nonzero(codes == 0)
    return order[alone:], order[:alone]


def _shell_order(codes: Ints) -> Ints:
    """Tied rows come out of R's merge as a Shell sort with gaps 1, 4, 13, 40 ... leaves them."""
    count, gap, last = len(codes), 1, int(codes.max()) + 1
    while gap <= count // 9:
        gap = 3 * gap + 1
    keys = np.append(codes, last).astype(np.int16 if last < 2**15 else np.int32)
    order = np.arange(count)
    while gap:
        # One pass sorts every chain of rows that lie `gap` apart, and keeps ties in place.
        chains = np.append(order, np.full(-count % gap, count)).reshape(-1, gap).T
        sorted_chains = np.take_along_axis(chains, keys[chains].argsort(kind="stable"), axis=1)
        order, gap = sorted_chains.T.ravel()[:count], gap // 3
    return order
