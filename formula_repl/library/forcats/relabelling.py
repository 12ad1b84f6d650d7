"""Renaming, merging and dropping a factor's levels."""

from formula_repl.errors import RxError, warn
from formula_repl.numerics.segments import Whole
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Mask
from formula_repl.values.factor import NA_LEVEL, Factor


@builtin("fct_recode", "fct_collapse", snake_case=True)
def rename_levels(_f: Factor, dots: Dots) -> Factor:
    """Rename levels, as new = "old". Several with one new name become one level.

    > levels(fct_collapse(iris$Species, other = c("versicolor", "virginica")))
    [1] "setosa" "other"
    """
    if dots.unnamed or dots.named.keys() & {"NULL", "other_level"}:
        raise RxError('give each change as new = "old"; NULL and other_level are not supported')
    changes = {old: new for new, olds in dots if new for old in text_items(olds)}
    if unknown := [old for old in changes if old not in _f.levels]:
        warn(f"the factor has no level '{unknown[0]}'")
    return _f._replace(levels=[changes.get(old, old) for old in _f.levels]).merge_equal_levels()


@builtin("fct_drop")
def drop_levels(f: Factor) -> Factor:
    """Drop the levels that are not used.

    > levels(fct_drop(iris$Species[1]))
    [1] "setosa"
    """
    return f.drop_unused()


def _lumped(factor: Factor, is_kept: Mask, other: str) -> Factor:
    if is_kept.all():
        return factor
    names = [level if kept else other for level, kept in zip(factor.levels, is_kept, strict=True)]
    levels = [*(name for name in names if name != other), other]
    return Factor(factor.codes, names, factor.ordered).with_levels(levels)


@builtin("fct_lump_n", "fct_lump", snake_case=True)
def lump_all_but(f: Factor, n: int, *, other_level: str = "Other") -> Factor:
    """Merge all but the n commonest levels, or with a negative n, the rarest. Ties are kept.

    > levels(fct_lump_n(c("a", "a", "b", "c"), 1))
    [1] "a"     "Other"
    """
    counts = (-f.counts() if n > 0 else f.counts()).astype(float)
    return _lumped(f, Whole(len(counts)).ranks(counts, "min") <= abs(n), other_level)


@builtin("fct_lump_min", snake_case=True)
def lump_rare(f: Factor, min: float, *, other_level: str = "Other") -> Factor:
    """Merge the levels that occur fewer than `min` times.

    > levels(fct_lump_min(c("a", "a", "b", "c"), 2))
    [1] "a"     "Other"
    """
    return _lumped(f, f.counts() >= min, other_level)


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
