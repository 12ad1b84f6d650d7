"""How a factor's levels are coded as the columns of a model."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.contrasts import (
    BY_NAME,
    Contrasts,
    completed,
    indicators,
    polynomial,
    treatment,
)
from formula_repl.formula.recipe import LOGICAL_LEVELS, stated_contrasts
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Value, Vector, scalar
from formula_repl.values.environment import Function, Promise
from formula_repl.values.factor import Factor
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix


def _levels_for(n: Vector) -> list[str]:
    """A coding function takes the levels, or just their number."""
    count = as_floats(n)[0] if len(n) == 1 and n.is_numeric else len(n)
    if not 2 <= count < np.inf:
        raise RxError("not enough degrees of freedom to define contrasts")
    require_memory(int(count) ** 2, "a contrast matrix")
    return text_items(n) if len(n) > 1 else [str(level + 1) for level in range(int(count))]


def _as_matrix(coding: Contrasts, levels: list[str] | None) -> Vector:
    return matrix(coding.matrix, levels, coding.labels)


@builtin("contr.treatment")
def contr_treatment(n: Vector, base: int = 1, contrasts: bool = True) -> Vector:
    """Code each level against the level at `base`. `n` is the levels, or their number.

    > contr.treatment(3)
      2 3
    1 0 0
    2 1 0
    3 0 1
    """
    levels = _levels_for(n)
    if not 1 <= base <= len(levels):
        raise RxError("baseline group number out of range")
    return _as_matrix(treatment(levels, base - 1) if contrasts else indicators(levels), levels)


@builtin("contr.sum", "contr.helmert", "contr.SAS")
def contr_by_name(context: Context, n: Vector, contrasts: bool = True) -> Vector:
    """Code each level against the mean of all (sum), of those before (helmert), or the last (SAS).

    > contr.sum(3)
      [,1] [,2]
    1    1    0
    2    0    1
    3   -1   -1
    """
    levels = _levels_for(n)
    return _as_matrix((BY_NAME[context.name] if contrasts else indicators)(levels), levels)


@builtin("contr.poly")
def contr_poly(n: Vector, scores: Doubles | None = None, contrasts: bool = True) -> Vector:
    """Code ordered levels as orthogonal trends: linear, quadratic and so on.

    > round(contr.poly(3), 3)
             .L     .Q
    [1,] -0.707  0.408
    [2,]  0.000 -0.816
    [3,]  0.707  0.408
    """
    levels = _levels_for(n)
    if scores is not None and not len(set(scores[np.isfinite(scores)])) == len(scores) == len(
        levels
    ):
        raise RxError("'scores' must be a different number for each level")
    trends = polynomial(levels, scores)
    if contrasts:
        return _as_matrix(trends, None)
    powers = [f"^{degree}" for degree in range(len(levels))]
    return matrix(np.column_stack([np.ones(len(levels)), trends.matrix]), None, powers)


def _as_factor(x: Vector) -> Vector:
    if x.kind == "logical":
        return Factor.from_value(x).with_levels(LOGICAL_LEVELS).to_value()
    if not x.inherits("factor"):
        raise RxError("contrasts apply only to factors", hint="Make it one with factor() first.")
    return x


@builtin("contrasts")
def contrasts_of(context: Context, x: Vector, contrasts: bool = True) -> Value:
    """The coding that a model would give a factor: a row for each level.

    > contrasts(factor(c("no", "yes")))
        yes
    no    0
    yes   1
    """
    _, levels, is_ordered = Factor.from_value(_as_factor(x))
    if not contrasts:
        return _as_matrix(indicators(levels), levels)
    stated = x.attrs.get("contrasts")
    if stated is not None and stated.type_name != "character":
        return stated
    names = text_items(stated) if stated else text_items(context.option("contrasts"))[is_ordered:]
    return context.call("".join(names[:1]), levels)


@builtin("contrasts<-")
def set_contrasts(
    context: Context, x: Vector, how_many: int | None = None, *, value: Value
) -> Vector:
    """Give a factor its own coding: a matrix, a function that makes one, or such a function's name.

    Too few columns are completed with ones orthogonal to them, unless `how.many` says otherwise.

    > dose <- factor(c("low", "high")); contrasts(dose) <- c(1, -1); contrasts(dose)
         [,1]
    high    1
    low    -1
    """
    factor = _as_factor(x)
    if len(levels := Factor.from_value(factor).levels) < 2:
        raise RxError("contrasts can be applied only to factors with 2 or more levels")
    if how_many is not None and not 1 <= how_many < len(levels):
        raise RxError(f"'how.many' must be from 1 to {len(levels) - 1}")
    if value is NULL:
        return factor.without("contrasts")
    stated = context.call(value, levels) if isinstance(value, Function) else value
    coding = stated_contrasts(stated, levels)
    if stated.type_name == "character" and how_many is None:
        return factor.with_attr("contrasts", stated)
    numbers, labels = completed(coding)
    kept = Contrasts(numbers[:, :how_many], labels and labels[:how_many])
    return factor.with_attr("contrasts", _as_matrix(kept, levels))


@builtin("C")
def with_contrasts(
    context: Context,
    object: Vector,
    contr: Promise | None = None,
    how_many: int | None = None,
    *,
    dots: Dots,
) -> Vector:
    """A factor with its own coding, for use inside a formula. `sum` is short for `contr.sum`.

    > coef(lm(weight ~ C(group, sum), PlantGrowth))[1]
    (Intercept)
          5.073
    """
    _, levels, is_ordered = Factor.from_value(_as_factor(object))
    if contr is None:
        coding: Value = scalar(text_items(context.option("contrasts"))[is_ordered])
    elif isinstance(contr.node, Name) and f"contr.{contr.node.name}" in BY_NAME:
        coding = scalar(f"contr.{contr.node.name}")
    else:
        coding = contr.force()
    if len(dots):
        maker = coding if isinstance(coding, Function) else "".join(text_items(coding))
        coding = context.call_with(maker, [(None, levels), *dots])
    return set_contrasts(context, object, how_many, value=coding)
