"""Checks of a fit: singularity, convergence, overdispersion and collinearity."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.car.checks import numbers_in
from formula_repl.models.diagnostics.collinearity import inflation, inflation_limits
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.protocol import HasLinearPredictor
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.indices import fixed
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles, strings
from formula_repl.values.frame import Frame
from formula_repl.values.record import wrap

_BANDS = ("Low", 0, 5), ("Moderate", 5, 10), ("High", 10, np.inf)


@builtin("check_singularity")
def check_singularity(x: MixedFit, tolerance: float = 1e-5) -> bool:
    """Is any variance of a mixed model, relative to the residual's, below `tolerance`?

    > check_singularity(lmer(uptake ~ conc + (1 | Plant), CO2))
    [1] FALSE
    """
    return x.is_singular(max(tolerance, 0) ** 0.5)


@builtin("check_convergence")
def check_convergence(x: MixedFit) -> bool:
    """Did the search reach the best fit?

    > c(check_convergence(lmer(uptake ~ conc + (1 | Plant), CO2)))
    [1] TRUE
    """
    return x.optimum.converged


@builtin("check_overdispersion")
def check_overdispersion(
    context: Context, x: HasLinearPredictor, *, verbose: NoEffect[bool] = True
) -> Value:
    """Pearson's test of whether counts vary more than their family allows.

    > round(check_overdispersion(glm(breaks ~ wool, poisson, warpbreaks))$dispersion_ratio, 2)
    [1] 5.76
    """
    fit = context.value_of("x")
    family, weights = x.response_family, x.prior_weights
    has_trials = weights is None or weights.max() > 1
    if not family or not (family.is_for_counts or (family.is_for_proportions and has_trials)):
        raise RxError(
            "overdispersion can be tested only for counts, or successes in several trials"
        )
    squares = float(
        np.nansum(as_floats(as_vector(context.call("residuals", fit, type="pearson"))) ** 2)
    )
    parts = {
        "chisq_statistic": squares,
        "dispersion_ratio": squares / x.df_residual if x.df_residual else np.nan,
        "residual_df": x.df_residual,
        "p_value": float(chi_square_upper(np.array(squares), np.array(x.df_residual))),
    }
    return wrap(parts).with_class("check_overdisp")


@builtin("print.check_overdisp")
def print_overdispersion(context: Context, x: Vector, digits: int = 3) -> Invisible:
    """Show the test of overdispersion, and its verdict."""
    ratio, squares, p_value = (
        numbers_in(x, name)[0] for name in ("dispersion_ratio", "chisq_statistic", "p_value")
    )
    digits = max(digits, 0)
    texts = [
        fixed(ratio, digits),
        fixed(squares, digits),
        "< 0.001" if p_value < 0.001 else fixed(p_value, digits),
    ]
    labels = pad_all(["dispersion ratio", "Pearson's Chi-Squared", "p-value"])
    lines = [f"  {label} = {text}" for label, text in zip(labels, pad_all(texts), strict=True)]
    context.write_lines(["# Overdispersion test", "", *lines, ""])
    context.call(
        "message", "No overdispersion detected." if p_value > 0.05 else "Overdispersion detected."
    )
    return Invisible(x)


@builtin("check_collinearity", "multicollinearity")
def check_collinearity(
    x: HasLinearPredictor, ci: Level = 0.95, *, verbose: NoEffect[bool] = True
) -> Vector:
    """Each term's variance inflation factor, with an interval.

    > round(check_collinearity(lm(mpg ~ wt + hp, mtcars))$VIF, 2)
    [1] 1.77 1.77
    """
    x.estimates.require_full_rank()
    if len(labels := x.terms.labels) < 2:
        raise RxError("model contains fewer than 2 terms")
    factors, df = inflation(x, [[place] for place in range(len(labels))])
    low, high = inflation_limits(factors, x.nobs, len(x.estimates.names), ci)
    numbers = {
        "VIF": factors,
        "VIF_CI_low": low,
        "VIF_CI_high": high,
        "SE_factor": factors ** (1 / (2 * df)),
        "Tolerance": 1 / factors,
        "Tolerance_CI_low": 1 / high,
        "Tolerance_CI_high": 1 / low,
    }
    frame = Frame.of(
        {"Term": strings(labels)} | {name: doubles(column) for name, column in numbers.items()}
    )
    return (
        frame.to_value()
        .with_class("check_collinearity", "data.frame")
        .with_attr("ci", doubles([ci]))
    )


@builtin("print.check_collinearity")
def print_collinearity(context: Context, x: Frame) -> Invisible:
    """Show the terms in three bands of inflation."""

    def cells(name: str) -> list[str]:
        return [fixed(number, 2) for number in as_floats(x.column(name)).tolist()]

    def ranges(name: str) -> list[str]:
        return [
            f"[{a}, {b}]"
            for a, b in zip(
                pad_all(cells(f"{name}_CI_low")), pad_all(cells(f"{name}_CI_high")), strict=True
            )
        ]

    level = f"{100 * as_floats(as_vector(x.attrs.get('ci', doubles([0.95]))))[0]:g}% CI"
    columns = {
        "Term": text_items(x.column("Term")),
        "VIF": cells("VIF"),
        f"VIF {level}": ranges("VIF"),
        "adj. VIF": cells("SE_factor"),
        "Tolerance": cells("Tolerance"),
        f"Tolerance {level}": ranges("Tolerance"),
    }
    context.write_lines(["# Check for Multicollinearity"])
    factors = as_floats(x.column("VIF"))
    for word, low, high in _BANDS:
        if len(rows := np.flatnonzero((low <= factors) & (factors < high))):
            table = [Column(name, [own[row] for row in rows]) for name, own in columns.items()]
            context.write_lines(
                [
                    "",
                    f"{word} Correlation",
                    "",
                    *grid_lines([""] * len(rows), table, context.style.width),
                ]
            )
    return Invisible(context.value_of("x"))
