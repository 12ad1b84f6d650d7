"""Principal components."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.matrices.scale import scale
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.runtime.builtins.converters import Dots, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import FALSE, NULL, TRUE, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.replace import replace_member

_MEASURES = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]


@builtin("prcomp", "prcomp.default", generic=True)
def prcomp(
    context: Context,
    x: Value,
    retx: bool = True,
    center: Numbers = TRUE,
    scale__: Numbers = FALSE,
    tol: float | None = None,
    rank__: int | None = None,
) -> Value:
    """The uncorrelated combinations of some columns that vary most. Their signs are arbitrary.

    > round(prcomp(cars, scale. = TRUE)$sdev, 2)
    [1] 1.34 0.44
    """
    if rank__ is not None and rank__ < 1:
        raise RxError("'rank.' must be at least 1")
    scaled = scale(context, x, center, scale__)
    numbers, rows, columns = Matrix.from_value(scaled)
    if not (numbers.size and np.isfinite(numbers).all()):
        hint = "Drop incomplete rows with na.omit(), and constant columns before scaling."
        raise RxError("infinite or missing values in 'x'", hint=hint)
    _, singular_values, axes = np.linalg.svd(numbers, full_matrices=False)
    if tol is not None:
        axes = axes[singular_values > tol * singular_values[0]]
    rotation = axes[:rank__].T
    names = _component_names(rotation.shape[1])
    parts: dict[str, Wrappable] = {
        "sdev": singular_values / np.sqrt(max(1, len(numbers) - 1)),
        "rotation": matrix(rotation, columns, names),
        "center": scaled.attrs.get("scaled:center", FALSE),
        "scale": scaled.attrs.get("scaled:scale", FALSE),
    }
    if retx:
        parts["x"] = matrix(numbers @ rotation, rows, names)
    return wrap(parts).with_class("prcomp")


@builtin("prcomp.formula")
def prcomp_formula(context: Context, formula: Value, data: Value = NULL, *, dots: Dots) -> Value:
    """The components of the terms in a one-sided formula, from the complete rows."""
    columns = context.call("model.frame", formula, data=data)
    if not all(column.is_numeric for column in Frame.from_value(columns).columns):
        raise RxError("PCA applies only to numerical variables")
    design = as_vector(context.call("model.matrix", columns.attrs["terms"], data=columns))
    is_term = as_floats(as_vector(design.attrs["assign"])) > 0
    terms = context.call("[", design, TRUE, is_term, drop=False)
    return context.call_with("prcomp", [(None, terms), *dots])


@builtin("print.prcomp")
def print_components(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the components' standard deviations and loadings."""
    style, spreads, rotation = style_with(context, digits), member(x, "sdev"), _rotation(x)
    context.write(f"Standard deviations (1, .., p={len(spreads)}):\n")
    show(context, spreads, style)
    context.write("\nRotation (n x k) = ({} x {}):\n".format(*rotation.numbers.shape))
    show(context, rotation.to_value(), style)
    return Invisible(x)


@builtin("summary.prcomp")
def summarise_components(object: Vector) -> Value:
    """Add the share of the variance that each component carries."""
    spreads = as_floats(as_vector(member(object, "sdev")))
    shares = spreads**2 / (spreads**2).sum()
    table = np.array([spreads, shares.round(5), shares.cumsum().round(5)])
    importance = matrix(table, _MEASURES, _component_names(len(spreads)))
    return replace_member(object, "importance", importance).with_class("summary.prcomp")


@builtin("print.summary.prcomp")
def print_importance(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show how much each component matters."""
    table, kept = Matrix.from_value(member(x, "importance")), _rotation(x).numbers.shape[1]
    total = table.numbers.shape[1]
    which = f"first k={kept} (out of {total}) " if kept < total else ""
    context.write(f"Importance of {which}components:\n")
    shown = matrix(table.numbers[:, :kept], table.rows, _component_names(min(kept, total)))
    show(context, shown, style_with(context, digits, for_statistics=True))
    return Invisible(x)


@builtin("predict.prcomp")
def component_scores(context: Context, object: Vector, newdata: Vector | None = None) -> Value:
    """The scores of the original rows, or of new ones."""
    if newdata is None:
        if (scores := member(object, "x")) is NULL:
            raise RxError("no scores were kept", hint="Call prcomp() with retx = TRUE.")
        return scores
    rotation = _rotation(object)
    if rotation.rows is not None:
        newdata = as_vector(context.call("[", newdata, TRUE, rotation.rows, drop=False))
    amounts = (as_vector(member(object, name)) for name in ("center", "scale"))
    return context.call("%*%", scale(context, newdata, *amounts), rotation)


def _rotation(components: Vector) -> Matrix:
    return Matrix.from_value(member(components, "rotation"))


def _component_names(count: int) -> list[str]:
    return [f"PC{number + 1}" for number in range(count)]
