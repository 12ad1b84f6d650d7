"""`glht`, and the ways to say what it tests."""

import math
import re
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.estimates import CovarianceSource, covariance_of
from formula_repl.library.emmeans.settings import SomeMeans
from formula_repl.models.inference.effects import contrasts
from formula_repl.models.inference.effects.linear_hypotheses import (
    COMPARISONS,
    LinearHypotheses,
    MainEffect,
)
from formula_repl.models.inference.effects.simultaneous import Side
from formula_repl.models.inference.hypotheses import Hypothesis
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.converters import Dots, Doubles, Numbers, choose, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, list_of, strings
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record, present

SIDES: dict[str, Side] = {"two.sided": 0, "less": -1, "greater": 1}
_SIGNS: dict[str, Side] = {">=": -1, "<=": 1}


class _Stated(NamedTuple):
    names: list[str]
    multipliers: Floats
    targets: Floats
    # One for each inequality among them, and zero for each equation.
    sides: tuple[Side, ...] = ()


def hypotheses_value(own: LinearHypotheses, *classes: str, **further: Part) -> Record:
    parts: dict[str, Part] = {
        "linfct": lambda: matrix(own.multipliers, own.names, own.coefficients.names),
        "rhs": own.targets,
        "df": 0.0 if math.isinf(own.df) else own.df,
        "alternative": next(name for name, side in SIDES.items() if side == own.side),
        "type": own.kinds or None,
    }
    return Record(own, present(parts | further), (*classes, "glht"))


def _stated(given: Value, names: list[str]) -> _Stated:
    """From equations in these names, or from a matrix with a column for each."""
    if isinstance(given, Vector) and given.kind == "character" and len(given):
        texts = [text.replace("`", "") for text in text_items(given)]
        found = Hypothesis.from_text([re.sub("[<>=]=", "=", text) for text in texts], names)
        sides = tuple(_SIGNS.get("".join(re.findall("[<>]=", text)), 0) for text in texts)
        return _Stated(given.names or [*map(_left_side, texts)], *found, sides)
    if not (isinstance(given, Vector) and given.is_numeric and len(given)) or given.missing().any():
        raise RxError(f"'linfct' must be mcp(...), equations or a matrix, not {describe(given)}")
    table = Matrix.from_value(given) if given.dim else Matrix(as_floats(given)[None])
    count, width = table.numbers.shape
    if width != len(names):
        raise RxError(f"'linfct' has {width} columns, but needs one for each of {listing(names)}")
    labels = text_items(table.rows) if table.rows else [str(row + 1) for row in range(count)]
    return _Stated(labels, table.numbers, np.zeros(count))


def _left_side(equation: str) -> str:
    text = re.split("[<>=]", equation)[0].strip()
    with suppress(RxError):
        return deparse(parse(text)[0])
    return text


def _of_factor(effect: MainEffect, given: Value) -> tuple[str, _Stated]:
    """The kind of its contrasts, and those."""
    vector = as_vector(given)
    if vector.kind == "character" and len(vector) == 1 and "=" not in vector.data[0]:
        kind = choose(vector.data[0], tuple(COMPARISONS))
        names, multipliers, _ = COMPARISONS[kind](effect.levels, effect.sizes)
        found = _Stated(names, multipliers, np.zeros(len(names)))
    else:
        kind = "".join(text_items(given.attrs.get("type", NULL))) or "User-defined"
        found = _stated(given, effect.levels)
    return kind, found._replace(multipliers=effect.on_coefficients(found.multipliers))


def _of_means(context: Context, arguments: Vector, count: int) -> _Stated:
    named = zip(arguments.names or [""] * len(arguments), arguments.data, strict=True)
    given = [(None, context.value_of("model")), *((name or None, value) for name, value in named)]
    found = as_vector(context.call_with("emmeans::emmeans", given))
    means = converter_for(SomeMeans)(
        found.data[-1] if found.inherits("emm_list") else found, context.env
    )
    own = means.quantities
    if (
        means.by
        or not own.is_estimable.all()
        or own.gradients.shape[1] != count
        or not np.allclose(own.gradients @ own.coefficients.values, own.values)
    ):
        hint = 'summary(emmeans(...), adjust = "mvt") makes the same tests.'
        raise RxError("emm() needs one group of estimable means, with no offset", hint=hint)
    names = [", ".join(texts) for texts in zip(*map(text_items, means.labels.columns), strict=True)]
    return _Stated(names, own.gradients, np.zeros(len(names)))


@builtin("emmeans::emm", "emmeans::lsm")
def emm(dots: Dots) -> Vector:
    """Give glht the marginal means, or their contrasts, that these arguments of emmeans describe.

    > coef(glht(lm(breaks ~ wool + tension, warpbreaks), emm(pairwise ~ wool)))
       A - B
    5.777778
    """
    return list_of(dots.values, dots.names).with_class("emmlf")


@builtin("glht")
def glht(
    context: Context,
    model: Model,
    linfct: Value | None = None,
    alternative: Literal["two.sided", "less", "greater"] | None = None,
    rhs: Doubles | None = None,
    *,
    vcov__: CovarianceSource | None = None,
    df: float | None = None,
) -> Record:
    """State linear hypotheses to test together: mcp(g = "Tukey"), equations, or a matrix.

    > coef(glht(aov(breaks ~ tension, warpbreaks), mcp(tension = "Dunnett")))
        M - L     H - L
    -10.00000 -14.72222
    """
    own = model.estimates.without_aliased()
    covariance = covariance_of(context, context.value_of("model"), vcov__)
    own = own if covariance is None else own._replace(covariance=covariance)
    parts, factors, kinds, levels = [], [], [], []
    if linfct is None:
        parts.append(_Stated(own.names, np.eye(len(own.names)), np.zeros(len(own.names))))
    elif linfct.inherits("emmlf"):
        parts.append(_of_means(context, as_vector(linfct), len(own.names)))
    elif not linfct.inherits("mcp"):
        parts.append(_stated(linfct, own.names))
    else:
        asked = as_vector(linfct)
        for name, given in zip(asked.names or (), asked.data, strict=True):
            kind, found = _of_factor(effect := MainEffect.of(model, name), given)
            prefix = f"{name}: " if len(asked) > 1 else ""
            parts.append(found._replace(names=[prefix + text for text in found.names]))
            factors += [name] * len(found.names)
            kinds.append(kind)
            levels = effect.levels if kinds == ["Tukey"] else []
    names = [name for part in parts for name in part.names]
    targets = np.concatenate([part.targets for part in parts])
    if rhs is not None and len(rhs) not in (1, len(names)):
        raise RxError(f"'rhs' needs one value, or one for each of the {len(names)} hypotheses")
    sides = {side for part in parts for side in part.sides}
    if alternative is not None:
        sides = sides - {0} | {SIDES[alternative]}
    if len(sides) > 1:
        raise RxError("the hypotheses must all be equations, or all have the same direction")
    if df is None:
        # As in multcomp, a fit by likelihood has z tests even where its own table has t.
        has_t = model.joint_test == "F" or model.error_kind is not None
        df = (
            float(model.table.df[~np.isnan(model.estimates.values)].min(initial=math.inf))
            if has_t
            else 0
        )
    found_all = LinearHypotheses(
        model.call,
        own,
        names,
        np.vstack([part.multipliers for part in parts]),
        targets if rhs is None else np.resize(rhs, len(names)),
        next(iter(sides), 0),
        float(df) if df > 0 else math.inf,
        factors,
        kinds,
        levels,
    )
    return hypotheses_value(found_all)


@builtin("mcp")
def mcp(dots: Dots) -> Vector:
    """Say how glht is to compare each factor's levels: "Tukey", "Dunnett", equations or a matrix.

    > mcp(tension = "Tukey")$tension
    [1] "Tukey"
    """
    if not len(dots) or dots.unnamed:
        raise RxError('mcp() needs each factor by name, as in mcp(group = "Tukey")')
    if averages := {"interaction_average", "covariate_average"} & {*dots.named}:
        hint = "emmeans() averages over the other variables."
        raise RxError(f"mcp() does not take {listing(averages)}", hint=hint)
    return list_of(dots.values, dots.named).with_class("mcp")


@builtin("contrMat")
def contrast_matrix(n: Numbers, type: str = "Dunnett", base: int = 1) -> Vector:
    """Make the contrasts of a named kind, for groups of these sizes.

    > contrMat(c(a = 5, b = 5, c = 5), "Dunnett", base = 2)[1, ]
     a  b  c
     1 -1  0
    """
    sizes, kind = as_floats(n), choose(type, tuple(COMPARISONS))
    if len(sizes) < 2 or not (sizes > 0).all() or not 1 <= base <= len(sizes):
        raise RxError("'n' needs the sizes of two groups or more, and 'base' the place of one")
    levels = n.names or [str(place + 1) for place in range(len(sizes))]
    is_moved = kind == "Dunnett" and base > 1
    found = contrasts.against(levels, [base - 1]) if is_moved else COMPARISONS[kind](levels, sizes)
    result = matrix(found.multipliers, found.names, levels).with_attr("type", strings([kind]))
    return result.with_class("contrMat", "matrix", "array")


@builtin("print.contrMat")
def print_contrast_matrix(context: Context, x: Numbers) -> Invisible:
    """Print contrasts under the name of their kind.

    > capture.output(print(contrMat(c(5, 5), "Tukey")))[5]
    [1] "2 - 1 -1 1"
    """
    kind = "".join(text_items(x.attrs.get("type", NULL)))
    context.write_lines(["", f"\t Multiple Comparisons of Means: {kind} Contrasts", ""])
    context.call("print", x.without("class", "type"), digits=4)
    return Invisible(x)
