"""Several fits from one call: a list of them, with a table of what sets each apart."""

from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles_or_na, integers, list_of, strings
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.subscripts import select_within


def several_value(fits: Sequence[tuple[dict[str, str], FixestFit]]) -> Vector:
    return _listed([keys for keys, _ in fits], [fit.to_value() for _, fit in fits])


def _listed(keys: Sequence[dict[str, str]], fits: Sequence[Value]) -> Vector:
    names = ["; ".join(f"{name}: {text}" for name, text in own.items()) for own in keys]
    tree = {name: strings(own[name] for own in keys) for name in (keys[0] if keys else ())}
    table = Frame.of({"id": integers(range(1, len(fits) + 1)), **tree})
    return list_of(fits, names).with_attr("tree", table.to_value()).with_class("fixest_multi")


def _keys(x: Vector) -> list[dict[str, str]]:
    tree = {name: text_items(column) for name, column in models(x).items() if name != "id"}
    return [{name: texts[place] for name, texts in tree.items()} for place in range(len(x))]


@builtin("models")
def models(x: Vector) -> Frame:
    """What sets each of several fits apart: its sample, response, effects or regressors.

    > models(feols(mpg ~ sw(wt, hp), mtcars))
      id rhs
    1  1  wt
    2  2  hp
    """
    if "tree" not in x.attrs or Frame.from_value(x.attrs["tree"]).nrow != len(x):
        raise RxError("'x' must be several fits from one call of feols() or its kin")
    return Frame.from_value(x.attrs["tree"])


@builtin("print.fixest_multi")
def print_several(context: Context, x: Vector, *, dots: Dots) -> Invisible:
    """Show several fits side by side, or the stages of one fit in turn."""
    keys = _keys(x)
    if not any("iv" in own for own in keys):
        table = context.call_with("etable", [("x", x), *dots])
        context.call("print", table)
        return Invisible(x)
    for place, (own, fit) in enumerate(zip(keys, x.data, strict=True)):
        context.write_lines([""] * bool(place) + [f"IV: {own['iv']}"])
        context.call("print", fit)
    return Invisible(x)


@builtin("summary.fixest_multi")
def summary_several(context: Context, object: Vector, *, dots: Dots) -> Vector:
    """Each fit under the standard errors that the arguments of `summary.fixest` ask for."""
    return _listed(_keys(object), _each(context, "summary", object, dots))


@builtin("[.fixest_multi")
def some_of_several(
    x: Vector,
    i: Vector | None = None,
    *,
    drop: bool = False,
    dots: Dots,
) -> Value:
    """Choose fits by position, or by the number or text of their sample, response or terms."""
    keys, places = _keys(x), select_within(i, len(x), x.name_vector).tolist()
    first: list[str] = []
    for name, given in dots:
        if name not in ("sample", "lhs", "rhs", "fixef", "iv"):
            raise RxError("fits are chosen by position, or by sample, lhs, rhs, fixef or iv")
        wanted = as_vector(given)
        first += ["sample.var", name] if name == "sample" else [name]
        texts = list(dict.fromkeys(own[name] for own in keys if name in own))
        if wanted.kind == "character":
            chosen = [text for text in texts if any(part in text for part in text_items(wanted))]
        else:
            chosen = [texts[at] for at in select_within(wanted, len(texts), None)]
        places = [place for place in places if keys[place].get(name) in chosen]
    if not places:
        raise RxError("no fit is chosen")
    fits = [x.element(place) for place in places]
    keys = [{name: own[name] for name in first if name in own} | own for own in keys]
    return fits[0] if drop and len(fits) == 1 else _listed([keys[at] for at in places], fits)


@builtin("as.list.fixest_multi")
def several_as_list(x: Vector) -> Vector:
    """The fits as a plain list."""
    return x.without("class", "tree")


@builtin("coef.fixest_multi", "se.fixest_multi", "tstat.fixest_multi", "pvalue.fixest_multi")
def numbers_of_several(context: Context, object: Vector, *, dots: Dots) -> Frame:
    """A row for each fit, and a column for each coefficient."""
    found = [as_vector(each) for each in _each(context, context.generic, object, dots)]
    rows = [dict(zip(each.names or (), as_floats(each), strict=True)) for each in found]
    table = models(object)
    for name in dict.fromkeys(name for row in rows for name in row):
        table = table.with_column(
            name, doubles_or_na(np.array([row.get(name, np.nan) for row in rows]))
        )
    return table


@builtin("coeftable.fixest_multi", "confint.fixest_multi")
def tables_of_several(context: Context, object: Vector, *, dots: Dots) -> Frame:
    """A row for each coefficient of each fit."""
    tables = _each(context, context.generic, object, dots)
    found = [Matrix.from_value(context.call("as.matrix", each)) for each in tables]
    owners = np.repeat(np.arange(len(found)), [len(each.numbers) for each in found])
    table = models(object).take_rows(owners, renumber=True)
    names = strings(name for each in found for name in text_items(each.rows or NULL))
    table = table.with_column("coefficient", names)
    numbers = np.vstack([each.numbers for each in found]).T
    for name, column in zip(text_items(found[0].columns or NULL), numbers, strict=True):
        table = table.with_column(name, doubles_or_na(column))
    return table


def _each(context: Context, generic: str, fits: Vector, dots: Dots) -> list[Value]:
    models(fits)
    generic = generic.removesuffix(".fixest_multi")
    return [context.call_with(generic, [(None, fit), *dots]) for fit in fits.data]
