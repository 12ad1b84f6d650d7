"""`regsubsets` and `leaps`, with their summaries."""

from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.design import Design
from formula_repl.formula.recipe import build_recipe
from formula_repl.library.stats.models.model_setup import (
    contrast_choice,
    frame_of,
    row_options,
    terms_of,
)
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.linear.subsets import BestSubsets, Method, best_subsets
from formula_repl.runtime.builtins.converters import Doubles, Integers, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Mask, Value, Vector, doubles, logicals, strings
from formula_repl.values.environment import Promise
from formula_repl.values.language import Language, is_formula
from formula_repl.values.matrix import Matrix, shaped
from formula_repl.values.record import Record, Wrappable

_INTERCEPT = "(Intercept)"
_MANY_PREDICTORS = 50


@dataclass(frozen=True)
class Selection:
    description: ClassVar[str] = "made by regsubsets()"
    best: BestSubsets
    method: Method
    nbest: int
    forced: int
    call: Call | None

    def to_value(self) -> Record:
        parts: dict[str, Wrappable] = {
            "np": len(self.best.names) + 1,
            "nvmax": float(self.best.sizes.max() + 1),
            "nbest": float(self.nbest),
            "xnames": [_INTERCEPT, *self.best.names],
            "method": self.method,
            "nn": self.best.nobs,
            "call": None if self.call is None else Language(self.call),
        }
        return Record(self, parts, ["regsubsets"])


@builtin("regsubsets")
def regsubsets(
    context: Context,
    x: Value,
    data: Value | None = None,
    *,
    y: Doubles | None = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Vector | None = None,
    force_out: Vector | None = None,
    method: Method = "exhaustive",
    really_big: bool = False,
    subset: Promise | None = None,
    intercept: bool = True,
) -> Selection:
    """Find the nbest subsets of each size up to nvmax, from a formula or from x and y.

    > coef(regsubsets(mpg ~ ., mtcars), 2)
    (Intercept)         cyl          wt
      39.686261   -1.507795   -3.190972
    """
    if not intercept:
        raise RxError("regsubsets() supports only models with an intercept")
    if force_out is not None:
        raise RxError("'force.out' is not supported", hint="Leave those predictors out.")
    call = None
    if is_formula(x):
        columns, y, names = _from_formula(context, x, data, subset)
        call = Call(Name("regsubsets.formula"), context.node.args)
    elif subset is not None or (y is None) == (data is None):
        raise RxError("regsubsets() needs a formula and its data, or else x and y alone")
    else:
        columns, names = _from_matrix(context, x)
        y = Matrix.from_value(data).numbers.ravel() if y is None and data else y
    if method == "exhaustive" and len(names) > _MANY_PREDICTORS and not really_big:
        raise RxError("an exhaustive search will be slow", hint="To go on, add really.big = TRUE.")
    forced = _places(force_in, names)
    order = [*forced, *(place for place in range(len(names)) if place not in forced)]
    names, largest = [names[place] for place in order], len(names) if nvmax is None else nvmax
    best = best_subsets(
        columns[:, order], np.asarray(y), names, method, len(forced), largest, nbest
    )
    return Selection(best, method, nbest, len(forced), call)


@builtin("leaps")
def leaps(
    context: Context,
    x: Value,
    y: Doubles,
    *,
    method: Literal["Cp", "adjr2", "r2"] = "Cp",
    nbest: int = 10,
    names: Strings | None = None,
) -> Wrappable:
    """The best subsets of the columns of x, with one measure of each.

    > leaps(trees[1:2], trees$Volume, nbest = 1)$size
    [1] 2 3
    """
    columns, own_names = _from_matrix(context, x)
    if len(own_names) > 31 or len(names or own_names) != len(own_names):
        raise RxError("leaps() takes up to 31 columns, and one of 'names' for each")
    best = best_subsets(columns, y, own_names, "exhaustive", 0, len(own_names), nbest)
    labels = names or list("123456789ABCDEFGHIJKLMNOPQRSTUV"[: len(own_names)])
    return {
        "which": _flags(best.which, list(map(str, best.sizes)), labels),
        "label": [_INTERCEPT, *labels],
        "size": best.sizes + 1.0,
        method: best.measures()[{"Cp": "cp", "r2": "rsq"}.get(method, method)],
    }


@builtin("summary.regsubsets")
def summary(context: Context, object: Selection, *, matrix_logical: bool = False) -> Record:
    """Which predictors each subset has, and its R-squared, Cp and BIC."""
    best, which = object.best, object.best.which
    ranked = [
        f"{size}  ( {rank} )"
        for size, alike in groupby(best.sizes.tolist())
        for rank, _ in enumerate(alike, 1)
    ]
    marks = _flags(which, ranked, best.names)
    stars = strings(np.where(marks.data, "*", " ").tolist()).with_attrs(marks.attrs)
    with_intercept = np.insert(which, 0, True, axis=1)
    parts: dict[str, Wrappable] = {
        "which": _flags(with_intercept, list(map(str, best.sizes)), [_INTERCEPT, *best.names]),
        **best.measures(),
        "outmat": marks if matrix_logical else stars,
        "obj": context.value_of("object"),
    }
    return Record(object, parts, ["summary.regsubsets"])


@builtin("print.regsubsets", "print.summary.regsubsets")
def print_selection(context: Context, x: Selection) -> Invisible:
    """Show what was searched, and for a summary what was found."""
    names, value = x.best.names, context.value_of("x")
    call = ["Call: " + "\n".join(deparse_lines(x.call))] if x.call else []
    context.write_lines(
        ["Subset selection object", *call, f"{len(names)} Variables  (and intercept)"]
    )
    forced = np.column_stack([np.arange(len(names)) < x.forced, np.zeros(len(names), bool)])
    context.call("print", _flags(forced, names, ["Forced in", "Forced out"]))
    context.write(f"{x.nbest} subsets of each size up to {x.best.sizes.max()}\n")
    context.write(f"Selection Algorithm: {x.method}\n")
    if isinstance(value, Vector) and (stars := value.get("outmat")):
        context.call("print", stars)
    return Invisible(value)


@builtin("coef.regsubsets")
def coefficients(object: Selection, id: Integers) -> Wrappable:
    """The coefficients of the subsets in these rows of the summary."""
    best = object.best
    if not ((id >= 1) & (id <= len(best.subsets))).all():
        raise RxError(f"'id' must be from 1 to {len(best.subsets)}, the number of subsets")
    found = [
        doubles(best.coefficients(subset), [_INTERCEPT, *(best.names[c] for c in subset.columns)])
        for subset in (best.subsets[row - 1] for row in id.tolist())
    ]
    return found[0] if len(found) == 1 else found


def _from_formula(
    context: Context, formula: Value, data: Value | None, subset: Promise | None
) -> tuple[Floats, Floats, list[str]]:
    terms = terms_of(context, formula, data)
    frame = frame_of(context, terms, data, row_options(context, subset))
    recipe = build_recipe(frame, contrast_choice(context, frame, None))
    if terms.formula.response is None or terms.offsets or recipe.names[:1] != [_INTERCEPT]:
        raise RxError("regsubsets() needs a response and an intercept, and takes no offset")
    columns = Design(recipe, frame.variables, frame.nrow).block(slice(0, frame.nrow))
    return columns[:, 1:], numeric_response(frame), recipe.names[1:]


def _from_matrix(context: Context, x: Value) -> tuple[Floats, list[str]]:
    numbers, _, names = Matrix.from_value(context.call("as.matrix", x))
    lettered = [chr(ord("a") + place) for place in range(numbers.shape[1])]
    return numbers, text_items(names) if names else lettered


def _places(chosen: Vector | None, names: list[str]) -> list[int]:
    if chosen is None:
        return []
    known = [str(place + 1) for place in range(len(names))] if chosen.is_numeric else names
    if not set(wanted := text_items(chosen)) <= set(known):
        raise RxError("'force.in' must give the names or the numbers of predictors")
    return [place for place, name in enumerate(known) if name in wanted]


def _flags(cells: Mask, rows: list[str], columns: list[str]) -> Vector:
    return shaped(logicals(cells.ravel(order="F")), cells.shape, rows, columns)
