"""Renaming, merging and dropping a factor's levels."""

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import text_items
from formula_repl.values.factor import Factor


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
