"""Putting a factor's levels in another order."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.frames.groups import reorder
from formula_repl.library.base.vectors.factors import without_levels
from formula_repl.library.rlang.quoting import as_function
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, parse_number, text_items
from formula_repl.values.core import Vector, doubles, integers, strings
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups
from formula_repl.values.language import is_formula
from formula_repl.values.tibble import as_tibble


@builtin("fct_relevel", snake_case=True)
def move_levels(context: Context, _f: Factor, dots: Dots, after: float = 0) -> Factor:
    """Move some levels to the front, or to after a position. The first is a model's baseline.

    > levels(fct_relevel(iris$Species, "virginica"))
    [1] "virginica"  "setosa"     "versicolor"
    """
    given = (
        context.call(as_function(context, v), _f.levels)
        if isinstance(v, Function) or is_formula(v)
        else v
        for v in dots.values
    )
    wanted = dict.fromkeys(text for value in given for text in text_items(value))
    if unknown := without_levels(list(wanted), _f.levels):
        warn(f"the factor has no level '{unknown[0]}'")
    rest = [level for level in _f.levels if level not in wanted]
    split = int(min(max(after, 0), len(rest)))
    moved = without_levels(list(wanted), unknown)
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


@builtin("fct_inseq")
def levels_by_number(f: Factor) -> Factor:
    """Order levels that are numbers by their values.

    > levels(fct_inseq(c("10", "9")))
    [1] "9"  "10"
    """
    numbers = np.array([*map(parse_number, f.levels)], dtype=float)
    if len(numbers) and np.isnan(numbers).all():
        raise RxError("at least one level must be a number")
    return f.with_levels([f.levels[place] for place in np.argsort(numbers, kind="stable")])


@builtin("fct")
def strict_factor(
    context: Context, x: Vector, levels: Strings | None = None, na: Strings | None = None
) -> Factor:
    """A factor whose levels are in order of appearance. A value outside given `levels` is an error.

    > levels(fct(c("b", "a")))
    [1] "b" "a"
    """
    texts = [None if text in (na or ()) else text for text in as_text(x).items()]
    seen = [text for text in dict.fromkeys(texts) if text is not None]
    if levels is not None and (strangers := without_levels(seen, levels)):
        raise RxError(f"'{strangers[0]}' is not one of the levels")
    return Factor.from_value(context.call("factor", strings(texts), strings(levels or seen)))


@builtin("fct_count")
def count_levels(f: Factor, sort: bool = False, prop: bool = False) -> Frame:
    """A tibble of how often each level occurs.

    > fct_count(c("a", "b", "b"))$n
    [1] 1 2
    """
    codes, counts = np.arange(len(f.levels)), f.counts()
    if missing := np.count_nonzero(f.codes < 0):
        codes, counts = np.append(codes, -1), np.append(counts, missing)
    order = np.argsort(-counts, kind="stable") if sort else slice(None)
    columns = {"f": f._replace(codes=codes[order]).to_value(), "n": integers(counts[order])}
    shares = {"p": doubles(counts[order] / counts.sum())} if prop else {}
    return as_tibble(Frame.of(columns | shares))
