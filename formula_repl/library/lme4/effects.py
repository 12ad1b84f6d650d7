"""The predicted random effects of lme4's fits, and each group's coefficients."""

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.models.families.mixed.as_values import (
    conditional_covariances_value,
    effects_by_group,
    with_fixed_effects,
)
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Vector, doubles, is_list, list_of, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame


@builtin("ranef.merMod")
def random_effects(
    object: Lme4Fit, condVar: bool = True, drop: bool = False, whichel: Strings | None = None
) -> Vector:
    """A data frame of predicted effects for each grouping, with their variances in "postVar"."""
    frames, found = effects_by_group(object), {}
    if unknown := set(whichel or ()) - frames.keys():
        raise RxError(
            f"the fit has no grouping {listing(unknown)}", hint=f"It has {listing(frames)}."
        )
    for group in whichel or frames:
        frame = frames[group]
        variances = conditional_covariances_value(object, group) if condVar else None
        if drop and len(frame.columns) == 1:
            found[group] = frame.columns[0].with_names(frame.row_labels)
            variances = variances and variances.bare()
        else:
            found[group] = frame.to_value()
        found[group] = found[group].with_attr("postVar", variances)
    return list_of(found.values(), found).with_class("ranef.mer")


@builtin("print.ranef.mer")
def print_random_effects(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show each grouping's predicted effects."""
    context.call("print", x.without("class"), digits=digits)
    each = zip(x.names or (), x.data, strict=False) if is_list(x) else ()
    if known := [f"“{name}”" for name, value in each if "postVar" in value.attrs]:
        context.write_lines([f"with conditional variances for {' '.join(known)} "])
    return Invisible(x)


@builtin("as.data.frame.ranef.mer")
def effects_frame(x: Vector) -> Frame:
    """A row for each effect of each level. The levels are in the order of their first effect."""
    if not is_list(x) or not x.names:
        raise RxError("'x' must be the result of ranef()")
    groups: list[str] = []
    terms: list[str] = []
    labels: list[str] = []
    deviations: list[Floats] = []
    values, order = [], []
    for group, value in zip(x.names, x.data, strict=True):
        frame = Frame.from_value(value)
        levels = text_items(frame.row_labels)
        order += [levels[place] for place in np.argsort(as_floats(frame.columns[0]), kind="stable")]
        for name, column in frame.items():
            groups, terms, labels = (
                groups + [group] * frame.nrow,
                terms + [name] * frame.nrow,
                labels + levels,
            )
            values.append(as_floats(column))
        if variances := value.attr("postVar"):
            deviations += map(_deviations, variances.data if is_list(variances) else [variances])
    columns = {
        "grpvar": strings(groups),
        "term": _factor(terms, terms),
        "grp": _factor(labels, order),
    }
    columns["condval"] = doubles(np.concatenate(values))
    return Frame.of(
        columns | {"condsd": doubles(np.concatenate(deviations))} if deviations else columns
    )


def _deviations(variances: Vector) -> Floats:
    cells = as_floats(as_vector(variances)).reshape(variances.dim or (1, 1, -1), order="F")
    return np.sqrt(cells.diagonal().T).ravel()


def _factor(labels: list[str], order: list[str]) -> Vector:
    return Factor.from_value(strings(labels)).with_levels([*dict.fromkeys(order)]).to_value()


@builtin("coef.merMod")
def coefficients(object: Lme4Fit) -> Vector:
    """For each grouping, each level's own coefficients: the fixed effects plus its random ones."""
    frames = effects_by_group(object)
    everything = [name for frame in frames.values() for name in frame.names]
    values = [
        with_fixed_effects(object, frame, everything, others_first=True)
        for frame in frames.values()
    ]
    return list_of((frame.to_value() for frame in values), frames).with_class("coef.mer")
