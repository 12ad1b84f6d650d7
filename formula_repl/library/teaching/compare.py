"""Several fits of the same rows, side by side."""

from formula_repl.errors import RxError
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.inference.comparable import Mismatch, data_mismatch, have_same_weights
from formula_repl.models.inference.side_by_side import comparable_measures
from formula_repl.models.protocol import Model
from formula_repl.printing.values.cells import cell_texts
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Embedded, head_of
from formula_repl.values.combine import make_unique
from formula_repl.values.core import Value, doubles_or_na, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame

_HEADERS = {
    "rmse": "RMSE\n(divisor n)",
    "loo_rmse": "Leave-one-\nout RMSE",
    "sigma": "Residual SE\n(divisor n-p)",
    "r_squared": "\nR²",
    "adj_r_squared": "Adjusted\nR²",
    "aic": "\nAIC",
}


@builtin("compare")
def compare(context: Context, dots: LazyDots) -> Value:
    """Set fits of the same rows side by side. Smaller is better, except for R-squared.

    The result is a data frame with a row for each fit. Leave-one-out RMSE predicts each
    row from a fit to the others, so unlike RMSE it does not always favour the larger model.

    > compare(lm(mpg ~ weight, Auto), lm(mpg ~ poly(weight, 2), Auto))$rmse
    [1] 4.321645 4.160338
    """
    if not len(dots):
        raise RxError("compare() needs at least one fit")
    fits = [fit_from(context, promise.force(), Model) for _, promise in dots]
    names = make_unique([_title(name, p, fit) for (name, p), fit in zip(dots, fits, strict=True)])
    for name, fit in zip(names[1:], fits[1:], strict=True):
        if mismatch := _difference(fits[0], fit):
            message = f"cannot compare '{names[0]}' with '{name}': {mismatch.reason}"
            raise RxError(message, hint=mismatch.cure)
    if not (columns := comparable_measures(fits, context.evaluator.evaluate)):
        raise RxError("these fits share no measure that can compare them")
    frame = Frame(columns, map(doubles_or_na, columns.values()), strings(names))
    return frame.to_value().with_class("comparison", "data.frame")


@builtin("print.comparison")
def print_comparison(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Show a comparison of fits as a table."""
    from tabulate import tabulate

    style = style_with(context, digits, for_statistics=True)
    columns = [cell_texts(column, style) for column in x.columns]
    for place, name in enumerate(x.names):
        # Only differences in AIC matter, so it keeps a decimal however large it is.
        if name == "aic" and x.columns[place].kind == "double":
            columns[place] = ["NA" if n is None else f"{n:.1f}" for n in x.columns[place].items()]
    rows = list(zip(x.row_labels.items(), *columns, strict=True))
    headers = ["\nFit", *(_HEADERS.get(name, name) for name in x.names)]
    sides = ["left", *["right"] * len(columns)] if rows else None
    text, html = (
        tabulate(rows, headers, layout, disable_numparse=True, colalign=sides)
        for layout in ("simple", "html")
    )
    context.console.write_table(text + "\n", html)
    return Invisible(x)


def _title(name: str | None, promise: Promise, fit: Model) -> str:
    is_anonymous = isinstance(promise.node, Embedded) or head_of(promise.node) == head_of(fit.call)
    return name or deparse(fit.formula.node if is_anonymous else promise.node)


def _difference(first: Model, other: Model) -> Mismatch | None:
    """Why two fits' errors are not comparable, and what to do about it."""
    mismatch = data_mismatch(first, other)
    if mismatch or have_same_weights(first.frame, other.frame):
        return mismatch
    cure = "Weighted errors are comparable only under the same weights."
    return Mismatch("their weights differ", cure)
