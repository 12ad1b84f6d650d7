"""Making factors, and reading and changing their levels."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.library.base.text.paste import texts_of
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import KIND_RANK, as_kind, as_text, as_vector, text_items
from formula_repl.values.collation import sorted_codes
from formula_repl.values.combine import match_positions, recycle
from formula_repl.values.core import NULL, Mask, Value, Vector, integers, is_list, logicals, strings
from formula_repl.values.extract import element_attributes
from formula_repl.values.factor import NA_LEVEL, Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.grouping import Groups, combinations, grid_places
from formula_repl.values.limits import require_memory


def factor_of(context: Context, x: Vector) -> Factor:
    """Any vector as a factor. Dates and the like are labelled as they print. NaN is a level."""
    factor = _factor_of_known(context, x)
    if x.kind != "double" or x.classes or not (is_nan := _is_nan(x)).any():
        return factor
    return Factor(np.where(is_nan, len(factor.levels), factor.codes), [*factor.levels, "NaN"])


def _is_nan(x: Vector) -> Mask:
    return x.missing() if x.na is None else x.missing() & ~x.na


def _factor_of_known(context: Context, x: Vector) -> Factor:
    has_own_labels = x.classes or (x.kind == "double" and context.style.scipen)
    if not has_own_labels or x.inherits("factor") or x.kind == "list":
        return Factor.from_value(x)
    distinct, codes = sorted_codes(x)
    labels = texts_of(context, distinct.with_attrs(element_attributes(x)))
    return Factor(codes, labels).merge_equal_levels()


@builtin("factor", "ordered")
def factor(
    context: Context,
    x: Vector = logicals(()),  # noqa: B008
    levels: Vector | None = None,
    labels: Vector | None = None,
    exclude: Vector | None = None,
    ordered: bool | None = None,
) -> Vector:
    """Treat values as categories. The first level is a model's baseline.

    > factor(c("low", "high", "low"), levels = c("low", "high"))
    [1] low  high low
    Levels: low high
    """
    excluded = [NA_LEVEL] if context.code_of("exclude") is None else level_texts(context, exclude)
    if levels is not None and levels.is_numeric and x.is_numeric and not x.classes:
        # Values are compared with the levels as numbers, so TRUE has the level 1.
        x = as_kind(x, levels.kind) if KIND_RANK[x.kind] < KIND_RANK[levels.kind] else x
    result = factor_of(context, x)
    result = (result if NA_LEVEL in excluded else result.with_na_level()).drop_unused()
    wanted = result.levels if levels is None else level_texts(context, levels)
    wanted = without_levels(wanted, excluded)
    if len(set(wanted)) < len(wanted):
        raise RxError("the levels of a factor cannot repeat")
    result = result.with_levels(wanted)
    if labels is not None:
        named = _labels(level_texts(context, labels), len(wanted))
        result = result._replace(levels=named).merge_equal_levels()
    is_ordered = result.ordered or context.name == "ordered" if ordered is None else ordered
    return result._replace(ordered=is_ordered).to_value().with_names(x.name_vector)


def level_texts(context: Context, values: Vector | None) -> list[str]:
    """Values as the levels that they would make."""
    if values is None:
        return []
    is_na = values.missing() & ~_is_nan(values) if values.kind == "double" else values.missing()
    pairs = zip(texts_of(context, values), is_na.tolist(), strict=True)
    return [NA_LEVEL if is_missing else text for text, is_missing in pairs]


def without_levels(levels: list[str], excluded: list[str]) -> list[str]:
    unwanted = set(excluded)
    return [level for level in levels if level not in unwanted]


@builtin("as.factor")
def as_factor(context: Context, x: Vector) -> Vector:
    """A factor as it is, or anything else made into one.

    > as.factor(c(2, 1))
    [1] 2 1
    Levels: 1 2
    """
    return x if x.inherits("factor") else factor_of(context, x).to_value().with_names(x.name_vector)


@builtin("levels", generic=True)
def levels(x: Value) -> Value:
    """A factor's categories, in order.

    > levels(iris$Species)
    [1] "setosa"     "versicolor" "virginica"
    """
    return x.attrs.get("levels", NULL)


@builtin("levels<-", generic=True)
def set_levels(x: Value, value: Vector) -> Value:
    """Rename the levels in order. Equal names merge, and a list maps new names to old.

    > f <- factor(c("a", "b", "c")); levels(f) <- c("x", "x", "y"); f
    [1] x x y
    Levels: x y
    """
    if not x.inherits("factor"):
        return x.with_attr("levels", value if len(value) else None)
    old = Factor.from_value(x)
    if value.kind == "list":
        names = value.names or []
        renamed = {
            o: new for new, olds in zip(names, value.data, strict=False) for o in text_items(olds)
        }
        labels = strings(map(renamed.get, old.levels))
    else:
        labels = as_text(value)
        names = [name for name in labels.items() if name is not None]
    if len(labels) < len(old.levels):
        raise RxError("number of levels differs")
    names = list(dict.fromkeys(names))
    codes = np.append(match_positions(labels, strings(names)), -1)[old.codes]
    return Factor(codes, names).to_value().with_attrs({**x.attrs, "levels": strings(names)})


@builtin("stats::relevel", generic=True)
def relevel(x: Vector, ref: str | int) -> Vector:
    """Move one level to the front, which makes it a model's baseline.

    > levels(relevel(iris$Species, ref = "virginica"))
    [1] "virginica"  "setosa"     "versicolor"
    """
    if not x.inherits("factor") or x.inherits("ordered"):
        raise RxError("'relevel' only for (unordered) factors", hint="Use factor(x) first.")
    old = Factor.from_value(x)
    first = old.levels[ref - 1] if isinstance(ref, int) and 0 < ref <= len(old.levels) else ref
    if not isinstance(first, str) or first not in old.levels:
        hint = suggestion(str(ref), old.levels) or f"The levels are {listing(old.levels)}."
        raise RxError(f"'{ref}' must be an existing level", hint=hint)
    moved = old.with_levels([first, *(level for level in old.levels if level != first)])
    return moved.to_value().with_names(x.name_vector)


@builtin("as.ordered")
def as_ordered(context: Context, x: Vector) -> Vector:
    """A factor whose levels have an order, so that they can be compared.

    > as.ordered(c(2, 1))
    [1] 2 1
    Levels: 1 < 2
    """
    return x if x.inherits("ordered") else factor(context, x, ordered=True)


@builtin("is.factor", "is.ordered")
def is_factor(context: Context, x: Value) -> bool:
    """Is this a factor, or an ordered one?

    > is.factor(iris$Species)
    [1] TRUE
    """
    return x.inherits(context.name.removeprefix("is."))


@builtin("nlevels")
def nlevels(x: Value) -> int:
    """How many levels a factor has.

    > nlevels(iris$Species)
    [1] 3
    """
    return len(levels(x))


@builtin("droplevels", generic=True)
def droplevels(context: Context, x: Vector, exclude: Vector | None = None) -> Value:
    """Forget the levels that no element has, in a factor or in each factor of a data frame.

    > levels(droplevels(iris$Species[1:60]))
    [1] "setosa"     "versicolor"
    """

    def dropped(column: Vector) -> Vector:
        if not column.inherits("factor"):
            return column
        used = Factor.from_value(column).drop_unused()
        kept = used.with_levels(without_levels(used.levels, level_texts(context, exclude)))
        return kept.to_value().with_names(column.name_vector)

    if is_frame(x):
        frame = Frame.from_value(x)
        return frame.with_columns(frame.names, map(dropped, frame.columns)).to_value()
    if not x.inherits("factor"):
        raise RxError("droplevels() needs a factor or a data frame")
    return dropped(x)


@builtin("addNA")
def add_na(context: Context, x: Vector, ifany: bool = False) -> Factor:
    """Make NA a level, so that it is counted and modelled like any other.

    > nlevels(addNA(c("a", NA)))
    [1] 2
    """
    result = factor_of(context, x)
    return result if ifany and result.codes.min(initial=0) >= 0 else result.with_na_level()


@builtin("gl")
def generate_levels(
    context: Context,
    n: int,
    k: int,
    length: int | None = None,
    labels: Vector | None = None,
    ordered: bool = False,
) -> Factor:
    """A factor of n levels, each repeated k times in turn.

    > gl(2, 2, labels = c("control", "treated"))
    [1] control control treated treated
    Levels: control treated
    """
    length = n * k if length is None else length
    if min(n, k, length) < 0 or (length and not n * k):
        raise RxError("'n', 'k' and 'length' of gl() must be positive")
    require_memory(max(n, length))
    names = [str(i + 1) for i in range(n)] if labels is None else level_texts(context, labels)
    if len(names) < n:
        raise RxError(f"gl() has {len(names)} labels for {n} levels")
    return Factor(np.arange(length) // max(k, 1) % max(n, 1), names, ordered)


@builtin("interaction")
def interaction(
    context: Context, dots: Dots, drop: bool = False, sep: str = ".", lex_order: bool = False
) -> Factor:
    """One factor with a level for each combination of several.

    > interaction(c("a", "b"), c("x", "y"))
    [1] a.x b.y
    Levels: a.x b.x a.y b.y
    """
    values = dots.values
    values = list(as_vector(values[0]).data) if len(values) == 1 and is_list(values[0]) else values
    factors = [factor_of(context, as_vector(value)) for value in values]
    return crossed(factors, sep, drop=drop, first_slowest=lex_order)


def crossed(
    factors: Sequence[Factor], separator: str, *, drop: bool = False, first_slowest: bool = False
) -> Factor:
    """The factor of combinations. `drop` leaves out those that do not occur."""
    if not factors:
        raise RxError("No factors specified")
    length = max(len(factor.codes) for factor in factors)
    groupings = [Groups(recycle(integers(f.codes), length).data, len(f.levels)) for f in factors]
    turn = slice(None, None, 1 if first_slowest else -1)
    if drop:
        groups = combinations(groupings[turn], length)
        places = [grouping.codes[groups.first_rows()] for grouping in groupings]
    else:
        sizes = [grouping.size for grouping in groupings[turn]]
        require_memory(math.prod(sizes) * 16, "a set of levels")
        groups = reduce(Groups.subdivided, groupings[turn])
        places = grid_places(sizes[::-1])[::-1][turn]
    parts = [[f.levels[i] for i in at.tolist()] for f, at in zip(factors, places, strict=True)]
    names = [separator.join(labels) for labels in zip(*parts, strict=True)]
    return Factor(groups.codes, names).merge_equal_levels()


def _labels(labels: list[str], count: int) -> list[str]:
    if len(labels) == count:
        return labels
    if len(labels) != 1:
        raise RxError(f"invalid 'labels'; length {len(labels)} should be 1 or {count}")
    return [f"{labels[0]}{place}" for place in range(1, count + 1)]
