"""Putting a factor's levels in another order."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.frames.groups import reorder
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor
from formula_repl.values.grouping import Groups


@builtin("fct_relevel", snake_case=True)
def move_levels(_f: Factor, dots: Dots, after: float = 0) -> Factor:
    """Move some levels to the front, or to after a position. The first is a model's baseline.

    > levels(fct_relevel(iris$Species, "virginica"))
    [1] "virginica"  "setosa"     "versicolor"
    """
    wanted = dict.fromkeys(text for value in dots.values for text in text_items(value))
    if unknown := [level for level in wanted if level not in _f.levels]:
        warn(f"the factor has no level '{unknown[0]}'")
    rest = [level for level in _f.levels if level not in wanted]
    split = int(min(max(after, 0), len(rest)))
    moved = [level for level in wanted if level not in unknown]
    return _f.with_levels([*rest[:split], *moved, *rest[split:]])


@builtin("fct_reorder", snake_case=True)
def sort_levels(
    context: Context, _f: Factor, _x: Vector, _fun: Function | None = None, *, _desc: bool = False
) -> Factor:
    """Sort the levels by the median of another variable, leaving out its missing values.

    > levels(fct_reorder(c("a", "b", "c"), c(3, 1, 2)))
    [1] "b" "c" "a"
    """
    if len(_x) != len(_f.codes):
        raise RxError("`.f` and `.x` must have the same length")
    known = _f._replace(codes=np.where(_x.missing(), -1, _f.codes)).to_value()
    summary = _fun or context.evaluator.function_named("median", context.evaluator.library)
    ranked = reorder(context, known, _x, summary, decreasing=_desc)
    return _f.with_levels(Factor.from_value(ranked).levels)


@builtin("fct_rev", "fct_infreq", "fct_inorder")
def order_levels(context: Context, f: Factor) -> Factor:
    """Reverse the levels, or put the commonest first, or order them as they first appear.

    > levels(fct_infreq(c("a", "b", "b")))
    [1] "b" "a"
    """
    first = Groups.of_factor(f).first_rows()
    keys = {
        "fct_rev": -np.arange(len(f.levels)),
        "fct_infreq": -f.counts(),
        "fct_inorder": np.where(first < 0, len(f.codes), first),
    }
    return f.with_levels([f.levels[i] for i in np.argsort(keys[context.name], kind="stable")])
