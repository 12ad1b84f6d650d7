"""`plot(m, "sse")` and its kin: gather what a named picture of a fit shows, and have it drawn."""

from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from formula_repl.errors import RxError, advise, listing, suggestion
from formula_repl.formula.new_rows import NewRows, row_inputs
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.grdevices.devices import current_device
from formula_repl.models.diagnostics.partial import numeric_input
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.measures import ErrorMeasures, baseline
from formula_repl.models.inference.effects.curves import Curves, slope_table
from formula_repl.models.prediction import linear_predictor
from formula_repl.models.protocol import Model, Predicts
from formula_repl.plotting.devices.screen import Screen
from formula_repl.plotting.models.effects import draw_coefficients, draw_effects
from formula_repl.plotting.models.teaching import VIEWS, Scene, draw
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, doubles
from formula_repl.values.frame import Frame

_CURVE_POINTS = 200


@builtin("plot.named_picture")
def draw_view(
    context: Context, x: Value, y: str | None = None, *, which: str = "fit", dots: Dots
) -> None:
    """Draw a fit's "effects", each predictor's adjusted curve, or its "coefficients".

    A fit from lm also has "fit", "residuals", "sse", "ssr", "ssto", "r2" and "mse".

    > plot(glm(am ~ wt + hp, binomial, mtcars), "effects")
    """
    if len(dots):
        advise(f'plot(m, "{y or which}") skips its further arguments')
    device = current_device(context)
    device.new_page(view_figure(context, x, y or which, device.screen.size))


def view_figure(
    context: Context, model: Value, view: str | None, size: tuple[float, float] = Screen.size
) -> Figure:
    if view is None:
        view = "fit" if LinearFit.behind(model) else "effects"
    if view == "effects":
        predicts = fit_from(context, model, Predicts)
        return draw_effects(Curves(predicts, context.evaluator.evaluate), size)
    if view == "coefficients":
        own = fit_from(context, model, Model)
        return draw_coefficients(slope_table(own), own.response_label, size)
    if view not in VIEWS:
        known = ["effects", "coefficients", *VIEWS]
        hint = suggestion(view, known) or f"The pictures are {listing(known)}."
        raise RxError(f'there is no picture of a fit called "{view}"', hint=hint)
    if (fit := LinearFit.behind(model)) is None:
        raise RxError(f'plot(m, "{view}") is for a fit from lm()', hint='Try "effects".')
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
