"""The Durbin-Watson test, with a bootstrap p-value."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.base.vectors.random import randomness_of
from formula_repl.library.car.checks import numbers_in
from formula_repl.models.diagnostics.auxiliary import Unweighted
from formula_repl.models.diagnostics.serial_correlation import (
    autocorrelations,
    durbin_watson,
    simulated_statistics,
)
from formula_repl.models.regression import Regression
from formula_repl.numerics.random.sampling import with_replacement
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.record import Wrappable, wrap

_RELATIONS = {"two.sided": " != ", "positive": " > ", "negative": " < "}


@builtin("durbinWatsonTest", "dwt", generic=True)
def durbin_watson_test(
    context: Context,
    model: Regression | Doubles,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: Literal["resample", "normal"] = "resample",
    alternative: Literal["two.sided", "positive", "negative"] = "two.sided",
) -> Value:
    """Test a fit's residuals for autocorrelation. For plain numbers, give only the statistics.

    > set.seed(31); durbinWatsonTest(lm(Employed ~ GNP, longley))
     lag Autocorrelation D-W Statistic p-value
       1       0.1536311      1.618839    0.28
     Alternative hypothesis: rho != 0
    """
    residuals = model if isinstance(model, np.ndarray) else _residuals(model)
    if np.isnan(residuals).any():
        raise RxError("residuals include missing values")
    if not 1 <= max_lag < len(residuals) or reps < 1:
        raise RxError("'max.lag' must be from 1 to the rows less one, and 'reps' at least 1")
    statistics = durbin_watson(residuals, max_lag)
    if isinstance(model, np.ndarray):
        return wrap(statistics)
    parts: dict[str, Wrappable] = {"r": autocorrelations(residuals, max_lag), "dw": statistics}
    if simulate:
        if max_lag > 1 and alternative != "two.sided":
            advise("with more than one lag, the p-values are two-sided")
            alternative = "two.sided"
        simulated = _simulated(context, model, method, max_lag, reps)
        above, below = (simulated > statistics).mean(axis=0), (simulated < statistics).mean(axis=0)
        p_values = {"positive": below, "negative": above}
        parts["p"] = p_values.get(alternative, 2 * np.minimum(above, 1 - above))
        parts["alternative"] = alternative
    return wrap(parts).with_class("durbinWatsonTest")


def _residuals(fit: Regression) -> Floats:
    return fit.residuals_of("deviance" if fit.is_generalised else "response")


def _simulated(context: Context, fit: Regression, method: str, lags: int, reps: int) -> Floats:
    state, residuals = randomness_of(context.evaluator), _residuals(fit)

    def draw(count: int) -> Floats:
        if method == "normal":
            return state.stream.normals(count) * float(residuals.std(ddof=1))
        rows = with_replacement(state.stream, len(residuals), count, rounding=state.rounding)
        return residuals[rows]

    # A linear fit's own means would leave no residual.
    means = fit.fitted if fit.is_generalised else np.zeros(len(residuals))
    return simulated_statistics(Unweighted(fit.design, means), draw, lags, reps)


@builtin("print.durbinWatsonTest")
def print_durbin_watson_test(context: Context, x: Vector) -> Invisible:
    """Show the autocorrelation and the statistic at each lag."""
    style, lags = context.style, len(numbers_in(x, "dw"))
    parts = {"Autocorrelation": "r", "D-W Statistic": "dw"}
    parts |= {"p-value": "p"} if "p" in (x.names or ()) else {}
    columns = [Column("lag", [str(lag + 1) for lag in range(lags)])]
    for header, name in parts.items():
        columns.append(Column(header, style.numbers(np.resize(numbers_in(x, name), lags).tolist())))
    context.write_lines(grid_lines([""] * lags, columns, style.width))
    relation = _RELATIONS.get("".join(text_items(member(x, "alternative"))), "")
    context.write(f" Alternative hypothesis: rho{'[lag]' * (lags > 1)}{relation}0\n")
    return Invisible(x)
