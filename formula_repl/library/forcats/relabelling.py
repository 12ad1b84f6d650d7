"""Renaming, merging and dropping a factor's levels."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.vectors.factors import without_levels
from formula_repl.library.rlang.quoting import values_of
from formula_repl.numerics.segments import Whole
from formula_repl.runtime.builtins.converters import Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Mask
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import NA_LEVEL, Factor


@builtin("fct_recode", "fct_collapse", snake_case=True)
def rename_levels(
    context: Context, _f: Factor, dots: LazyDots, other_level: str | None = None
) -> Factor:
    """Rename levels, as new = "old". Several with one new name become one level. NULL drops one.

    > levels(fct_collapse(iris$Species, other = c("versicolor", "virginica")))
    [1] "setosa" "other"
    """
    if (given := values_of(context, dots)).unnamed:
        raise RxError('give each change as new = "old"')
    changes = {old: new for new, olds in given if new for old in text_items(olds)}
    if unknown := without_levels(list(changes), _f.levels):
        warn(f"the factor has no level '{unknown[0]}'")
    if other_level is not None:
        _f = _lumped(_f, np.array([old in changes for old in _f.levels], bool), other_level)
    kept = _f.with_levels([old for old in _f.levels if changes.get(old) != "NULL"])
    return kept._replace(levels=[changes.get(old, old) for old in kept.levels]).merge_equal_levels()


@builtin("fct_drop")
def drop_levels(f: Factor, only: Strings | None = None) -> Factor:
    """Drop the levels that are not used.

    > levels(fct_drop(iris$Species[1]))
    [1] "setosa"
    """
    if only is None:
        return f.drop_unused()
    counted = zip(f.levels, f.counts(), strict=True)
    return f.with_levels([level for level, count in counted if count or level not in only])


def _lumped(factor: Factor, is_kept: Mask, other: str) -> Factor:
    if is_kept.all():
        return factor
    names = [level if kept else other for level, kept in zip(factor.levels, is_kept, strict=True)]
    levels = [*(name for name in names if name != other), other]
    return Factor(factor.codes, names, factor.ordered).with_levels(levels)


def _totals(f: Factor, weights: Floats | None) -> Floats:
    if weights is not None and (len(weights) != len(f.codes) or not (weights >= 0).all()):
        raise RxError("`w` needs a weight for each value, none negative or missing")
    return np.bincount(f.codes + 1, weights, len(f.levels) + 1)[1:].astype(float)


@builtin("fct_lump", snake_case=True)
def lump(
    f: Factor,
    n: int | None = None,
    prop: float | None = None,
    w: Doubles | None = None,
    other_level: str = "Other",
) -> Factor:
    """Merge rare levels, by `n`, by `prop`, or else as `fct_lump_lowfreq` does.

    > levels(fct_lump(c("a", "a", "b", "c"), prop = 0.3))
    [1] "a"     "Other"
    """
    if n is not None and prop is not None:
        raise RxError("give `n` or `prop`, not both")
    if n is not None:
        return lump_all_but(f, n, w, other_level)
    return lump_least(f, w, other_level) if prop is None else lump_by_share(f, prop, w, other_level)


@builtin("fct_lump_n", snake_case=True)
def lump_all_but(f: Factor, n: int, w: Doubles | None = None, other_level: str = "Other") -> Factor:
    """Merge all but the n commonest levels, or with a negative n, the rarest. Ties are kept.

    > levels(fct_lump_n(c("a", "a", "b", "c"), 1))
    [1] "a"     "Other"
    """
    counts = -_totals(f, w) if n > 0 else _totals(f, w)
    return _lumped(f, Whole(len(counts)).ranks(counts, "min") <= abs(n), other_level)


@builtin("fct_lump_min", snake_case=True)
def lump_rare(
    f: Factor, min: float, w: Doubles | None = None, other_level: str = "Other"
) -> Factor:
    """Merge the levels that occur fewer than `min` times.

    > levels(fct_lump_min(c("a", "a", "b", "c"), 2))
    [1] "a"     "Other"
    """
    return _lumped(f, _totals(f, w) >= min, other_level)


@builtin("fct_lump_prop", snake_case=True)
def lump_by_share(
    f: Factor, prop: float, w: Doubles | None = None, other_level: str = "Other"
) -> Factor:
    """Merge the levels with at most this share of the values, or if it is negative, with more.

    > levels(fct_lump_prop(c("a", "a", "b", "c"), 0.3))
    [1] "a"     "Other"
    """
    shares = _totals(f, w) / (len(f.codes) if w is None else w.sum())
    return _lumped(f, shares > prop if prop >= 0 else shares <= -prop, other_level)


@builtin("fct_lump_lowfreq", snake_case=True)
def lump_least(f: Factor, w: Doubles | None = None, other_level: str = "Other") -> Factor:
    """Merge as many of the rarest levels as still make the smallest level.

    > levels(fct_lump_lowfreq(c("a", "a", "a", "b", "c")))
    [1] "a"     "Other"
    """
    totals = _totals(f, w)
    falling = np.sort(totals)[::-1]
    above_the_rest = falling[falling > totals.sum() - falling.cumsum()]
    return _lumped(f, totals >= above_the_rest.max(initial=0), other_level)


@builtin("fct_other", snake_case=True)
def lump_named(
    f: Factor, keep: Strings | None = None, drop: Strings | None = None, other_level: str = "Other"
) -> Factor:
    """Merge the levels in `drop`, or all but those in `keep`.

    > levels(fct_other(iris$Species, keep = "setosa"))
    [1] "setosa" "Other"
    """
    if (keep is None) == (drop is None):
        raise RxError("give either `keep` or `drop`")
    return _lumped(f, np.isin(f.levels, keep or drop or []) == (drop is None), other_level)


@builtin("fct_na_level_to_value", snake_case=True)
def level_as_missing(f: Factor, extra_levels: Strings | None = None) -> Factor:
    """Make missing values of a level that is NA, and of any `extra_levels`.

    > levels(fct_na_level_to_value(c("a", "unknown"), "unknown"))
    [1] "a"
    """
    return f.with_levels(
        [n for n in f.levels if n is not NA_LEVEL and n not in (extra_levels or ())]
    )


@builtin("fct_na_value_to_level", "fct_explicit_na", snake_case=True)
def missing_as_level(
    context: Context, f: Factor, level: str | None = None, *, na_level: str = "(Missing)"
) -> Factor:
    """Make the missing values a level.

    > levels(fct_na_value_to_level(c("a", NA), "none"))
    [1] "a"    "none"
    """
    if context.name == "fct_explicit_na":
        if (f.codes >= 0).all():
            return f
        level = level or na_level
    factor = f.with_na_level()
    names = [level or name if name is NA_LEVEL else name for name in factor.levels]
    return factor._replace(levels=names).merge_equal_levels()
