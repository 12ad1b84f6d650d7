"""`plot(m, "sse")` and its kin: gather what a teaching picture shows, and have it drawn."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.new_rows import NewRows, row_inputs
from formula_repl.library.grdevices.devices import current_device
from formula_repl.models.diagnostics.partial import numeric_input
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.measures import ErrorMeasures, baseline
from formula_repl.models.prediction import linear_predictor
from formula_repl.plotting.devices.screen import Screen
from formula_repl.plotting.models.teaching import VIEWS, Scene, draw
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, doubles
from formula_repl.values.frame import Frame

_CURVE_POINTS = 200


def draw_view(context: Context, model: Value, view: str) -> None:
    device = current_device(context)
    device.new_page(view_figure(context, model, view, device.screen.size))


def view_figure(
    context: Context, model: Value, view: str, size: tuple[float, float] = Screen.size
) -> Figure:
    if view not in VIEWS:
        hint = suggestion(view, VIEWS) or f"The pictures are {listing(VIEWS)}."
        raise RxError(f'there is no picture of a fit called "{view}"', hint=hint)
    if (fit := LinearFit.behind(model)) is None:
        raise RxError(f'plot(m, "{view}") is for a fit from lm()', hint="Try plot(m).")
    return draw(_scene(context, fit), view, size)


def _scene(context: Context, fit: LinearFit) -> Scene:
    response = fit.terms.variable_labels[0]
    name, x = _only_predictor(fit) or (f"Fitted {response}", fit.fitted)
    order = np.argsort(x)[np.linspace(0, len(x) - 1, min(len(x), _CURVE_POINTS)).astype(int)]
    curve = x[order], fit.fitted[order]
    if name in row_inputs(fit.frame):
        # Between the fitted rows too, unless a term has no meaning there.
        with suppress(RxError):
            grid = np.linspace(x.min(), x.max(), _CURVE_POINTS)
            data = Frame.of({name: doubles(grid)})
            rows = NewRows(fit.frame, data, context.evaluator.evaluate)
            curve = grid, linear_predictor(fit, rows)
    return Scene(
        x=x,
        observed=fit.response,
        fitted=fit.fitted,
        baseline=baseline(fit),
        weights=fit.prior_weights,
        curve=curve,
        x_label=name,
        y_label=response,
        measures=ErrorMeasures.of(fit),
    )


def _only_predictor(fit: LinearFit) -> tuple[str, Floats] | None:
    """The one numeric variable that the fit depends on, if it is one, on the fitted rows."""
    frame = fit.frame
    used = {place for term in fit.terms.terms for place in term}
    if frame.offset is not None or fit.recipe.categoricals:
        return None
    mentioned = {name for place in used for name in variable_names(fit.terms.variables[place])}
    names = [name for name in row_inputs(frame) if name in mentioned]
    column = numeric_input(frame, names[0]) if len(names) == 1 else None
    if column is not None and not column.missing().any():
        return names[0], as_floats(column)
    if len(used) == 1 and len(variable := frame.variables[min(used)]) == frame.nrow:
        return fit.terms.variable_labels[min(used)], as_floats(variable)
    return None
