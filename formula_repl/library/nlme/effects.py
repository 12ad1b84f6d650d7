"""The generics for a mixed model's parts, and their methods for lme."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.lme4.printing import shortened
from formula_repl.models.families.mixed.as_values import effects_by_group, with_fixed_effects
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.families.mixed.nlme.lme import LmeFit
from formula_repl.numerics.rounding import significant
from formula_repl.printing.models.mixed.nlme import variance_cells
from formula_repl.runtime.builtins.converters import Integers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import text_items
from formula_repl.values.core import (
    NULL,
    Ints,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    is_list,
    list_of,
    scalar,
    strings,
)
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.matrix import Matrix, matrix, shaped
from formula_repl.values.subscripts import select_within


@builtin("fixef", "fixed.effects", generic=True)
def fixed_effects(object: MixedFit, add_dropped: bool = False) -> Vector:
    """The coefficients that all groups share.

    > fixef(lmer(uptake ~ Type + (1 | Plant), CO2))
        (Intercept) TypeMississippi
           33.54286       -12.65952
    """
    if not add_dropped:
        return object.fixed_effects
    values = np.full(len(object.recipe.names), np.nan)
    values[object.matrices.kept] = object.optimum.beta
    return doubles_or_na(values, object.recipe.names)


def chosen_levels(fit: NlmeFit, level: Ints | None, lowest: int) -> list[int]:
    chosen = [len(fit.levels)] if level is None else level.tolist()
    if not chosen or not all(lowest <= each <= len(fit.levels) for each in chosen):
        raise RxError(f"'level' must be from {lowest} to {len(fit.levels)}")
    return chosen


@builtin("ranef", "random.effects", generic=True)
def random_effects(object: LmeFit, *, level: Integers | None = None) -> Value:
    """Each group's predicted departure from the fixed effects.

    > round(ranef(lmer(uptake ~ Type + (1 | Plant), CO2))$Plant["Qn3", ], 2)
    [1] 2.24
    """
    frames = [*effects_by_group(object).values()]
    chosen = range(1, len(frames) + 1) if level is None else chosen_levels(object, level, 1)
    if len(chosen) == 1:
        return frames[chosen[0] - 1].to_value().with_class("ranef.lme", "data.frame")
    levels = [object.levels[each - 1] for each in chosen]
    value = list_of((frames[each - 1].to_value() for each in chosen), [own.name for own in levels])
    return value.with_attr("grpNames", strings(own.nested_name for own in levels)).with_class(
        "ranef.lme", "list"
    )


@builtin("print.ranef.lme")
def print_random_effects(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the predicted effects at each level."""
    if is_frame(x):
        context.call("print", x.with_class("data.frame"), digits=digits)
        return Invisible(x)
    for place, name in enumerate(text_items(x.attrs.get("grpNames", NULL))[: len(x)]):
        context.write_lines([*[""] * (place > 0), f"Level: {name} "])
        context.call("print", x.element(place), digits=digits)
    return Invisible(x)


@builtin("coef.lme")
def coefficients(object: LmeFit, *, level: Integers | None = None) -> Vector:
    """Each group's own coefficients, with the effects of the groups that it lies in."""
    depth = chosen_levels(object, level, 1)[0]
    groups = object.matrices.random[depth - 1].groups
    first_rows = np.unique(groups.codes, return_index=True)[1]
    names: list[str] = []
    columns: list[Vector] = []
    for part, effects in zip(object.matrices.random[:depth], object.optimum.effects, strict=False):
        names += part.names
        columns += map(doubles, effects[:, part.groups.codes[first_rows]])
    frame = with_fixed_effects(
        object, Frame(names, columns, strings(groups.levels)), names, others_first=False
    )
    return frame.to_value().with_class("coef.lme", "data.frame")


@builtin("VarCorr", generic=True)
def variance_components(context: Context, x: LmeFit) -> Vector:
    """The variances, standard deviations and correlations of the random effects.

    > VarCorr(lmer(uptake ~ Type + (1 | Plant), CO2))
     Groups   Name        Std.Dev.
     Plant    (Intercept) 3.4305
     Residual             8.2030
    """
    labels, headers, rows = variance_cells(x, context.style, shortened)
    cells = shaped(
        strings(cell for column in zip(*rows, strict=True) for cell in column),
        (len(rows), len(headers)),
        labels,
        headers,
    )
    first = x.levels[0]
    title = (
        scalar(f"{first.name} = {first.pd_class}({deparse(first.effects)})")
        if len(x.levels) == 1
        else None
    )
    return cells.with_attr("title", title).with_class("VarCorr.lme")


@builtin("print.VarCorr.lme")
def print_variance_components(context: Context, x: Vector) -> Invisible:
    """Show the variance components of a fit from `lme`."""
    context.write_lines(f"{title} " for title in text_items(x.attrs.get("title", NULL)))
    context.call("print", x.without("class", "title"), quote=False)
    return Invisible(x)


@builtin("getVarCov", generic=True)
def covariance_matrix(
    obj: NlmeFit,
    individuals: Vector | None = None,
    type: Literal["random.effects", "conditional", "marginal"] | None = None,
) -> Vector:
    """The covariance of the random effects, or of one group's responses.

    > getVarCov(lme(uptake ~ Type, CO2, random = ~ 1 | Plant))[1, 1]
    [1] 11.76845
    """
    if len(obj.levels) > 1:
        raise RxError("not implemented for multiple levels of nesting")
    if obj.levels and type in (None, "random.effects"):
        names = obj.matrices.random[0].names
        return matrix(obj.covariances[0], names, names).with_class("random.effects", "VarCov")
    groups, kind = obj.innermost_groups, type or "marginal"
    if individuals is None:
        chosen = [int(groups.codes[0]) if obj.levels else 0]
    else:
        chosen = select_within(individuals, len(groups.levels), strings(groups.levels)).tolist()
    found = [
        obj.covariance_among(np.flatnonzero(groups.codes == code), marginal=kind == "marginal")
        for code in chosen
    ]
    if not obj.levels:
        return matrix(found[0]).with_class(kind, "VarCov")
    numbered = [matrix(own, *[[str(row + 1) for row in range(len(own))]] * 2) for own in found]
    value = list_of(numbered, [groups.levels[code] for code in chosen])
    return value.with_class(kind, "VarCov").with_attr("group.levels", scalar(obj.levels[0].name))


@builtin("print.VarCov")
def print_covariance(context: Context, x: Vector, digits: int = 5) -> Invisible:
    """Show covariance matrices, with their standard deviations."""
    if not x.inherits("VarCov"):
        raise RxError("'x' must be the result of getVarCov()")
    title = f"{x.classes[0].replace('.', ' ').capitalize()} variance covariance matrix"
    for name, value in zip(x.names or [""], x.data if is_list(x) else [x], strict=False):
        if name:
            context.write_lines(
                [f"{''.join(text_items(x.attrs.get('group.levels', NULL)))} {name} "]
            )
        numbers, rows, columns = Matrix.from_value(value)
        context.write_lines([title])
        context.call("print", matrix(significant(numbers, digits), rows, columns))
        deviations = significant(np.sqrt(numbers.diagonal()), digits).tolist()
        context.write_lines(
            [f"  Standard Deviations: {' '.join(map(context.style.number, deviations))} "]
        )
    return Invisible(x)
