"""R squared, the intraclass correlation, and tables of a fit's measures."""

import math
from contextlib import suppress

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.fits import fit_from
from formula_repl.models.diagnostics.explained import explained
from formula_repl.models.families.mixed.explained import Partition
from formula_repl.models.families.mixed.fit import MixedFit, by_maximum_likelihood
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.models.protocol import HasLikelihood, Model
from formula_repl.printing.models.indices import fixed, labelled_lines, ruled_lines
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import (
    Value,
    Vector,
    doubles,
    doubles_or_na,
    list_of,
    scalar,
    strings,
)
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame

# Each measure's name in a result, and then in a list and in a table where those differ.
_LABELS = {
    "R2_conditional": ("Conditional R2", "R2 (cond.)"),
    "R2_marginal": ("Marginal R2", "R2 (marg.)"),
    "R2_adjusted": ("adj. R2", "R2 (adj.)"),
    "R2_within": ("within R2", "R2_within"),
    "R2_within_adjusted": ("adj. within R2", "R2_within_adjusted"),
    "R2_Tjur": ("Tjur's R2",) * 2,
    "R2_Nagelkerke": ("Nagelkerke's R2",) * 2,
}
_CRITERIA = "AIC", "AICc", "BIC"


@builtin("r2", "r2_nakagawa")
def r_squared(
    model: Model, *, tolerance: NoEffect[float] = 1e-5, verbose: NoEffect[bool] = True
) -> Vector:
    """R squared: for a mixed model, with and without its groups; for a binary glm, Tjur's; for
    other glms, Nagelkerke's.

    > round(performance::r2(lmer(uptake ~ log(conc) + (1 | Plant), CO2))$R2_marginal, 2)
    Marginal R2
           0.34
    """
    title, values = explained(model)
    parts = (doubles([value], [_LABELS.get(name, (name,))[0]]) for name, value in values.items())
    kind = "r2_nakagawa" if "R2_marginal" in values else "r2_generic"
    return list_of(parts, values).with_attr("model_type", scalar(title)).with_class(kind, "list")


@builtin("print.r2_nakagawa", "print.r2_generic")
def print_r_squared(context: Context, x: Vector, digits: int = 3) -> Invisible:
    """Show each kind of R squared."""
    if not x.names or "model_type" not in x.attrs:
        raise RxError("'x' must be the result of r2()")
    if title := "".join(text_items(x.attrs["model_type"])):
        context.write_lines([f"# R2 for {title}", *[""] * x.inherits("r2_nakagawa")])
    labels = (_LABELS.get(name, (name,))[0] for name in x.names)
    context.write_lines(
        labelled_lines(dict(zip(labels, as_floats(x).tolist(), strict=True)), max(digits, 0))
    )
    return Invisible(x)


@builtin("icc")
def intraclass_correlation(
    model: MixedFit,
    by_group: bool = False,
    tolerance: NoEffect[float] = 1e-5,
    *,
    verbose: NoEffect[bool] = True,
) -> Vector:
    """The share of the variance between groups: of what the fixed terms leave, and of all.

    > round(icc(lmer(uptake ~ log(conc) + (1 | Plant), CO2))$ICC_adjusted, 2)
    [1] 0.75
    """
    if not (parts := Partition.among(model)):
        raise RxError("'model' has no random effects")
    if by_group:
        shares = [own / (parts.random + parts.residual) for own in parts.by_group.values()]
        frame = Frame.of({"Group": strings(parts.by_group), "ICC": doubles(shares)})
        return frame.to_value().with_class("icc_by_group", "data.frame")
    unadjusted = doubles([parts.random / parts.total])
    columns = {
        "ICC_adjusted": doubles([parts.adjusted_icc]),
        "ICC_conditional": unadjusted,
        "ICC_unadjusted": unadjusted,
    }
    return Frame.of(columns).to_value().with_class("icc", "data.frame")


@builtin("print.icc")
def print_icc(context: Context, x: Frame, digits: int = 3) -> Invisible:
    """Show the two intraclass correlations."""
    numbers = {
        f"{kind.title()} ICC": as_floats(x.column(f"ICC_{kind}"))[0]
        for kind in ("adjusted", "unadjusted")
    }
    context.write_lines(
        ["# Intraclass Correlation Coefficient", "", *labelled_lines(numbers, max(digits, 0))]
    )
    return Invisible(context.value_of("x"))


def _indices(
    context: Context, value: Value, fit: HasLikelihood, metrics: list[str] | None
) -> dict[str, float]:
    likelihood = fit.log_likelihood
    found = {"AIC": likelihood.aic, "AICc": likelihood.aicc, "BIC": likelihood.bic}
    if value.inherits("fixest"):
        # fixest's criteria do not count the variance.
        found = {
            name: as_floats(as_vector(context.call(name, value))).item() for name in ("AIC", "BIC")
        }
    original = fit_from(context, value, HasLikelihood)
    with suppress(RxError):
        found |= explained(original).values
        if parts := Partition.among(original):
            found["ICC"] = parts.adjusted_icc
    with suppress(RxError):
        residuals = as_floats(as_vector(context.call("residuals", value, type="response")))
        found["RMSE"] = float(np.sqrt(np.nanmean(residuals**2)))
        found["Sigma"] = float(as_floats(as_vector(context.call("sigma", value)))[0])
    if metrics in (None, ["all"]):
        return found
    wanted = (
        {"AIC", "BIC", "R2", "ICC", "RMSE"}
        if metrics == ["common"]
        else {name.upper() for name in metrics or ()}
    )
    if unknown := wanted - {"AIC", "AICC", "BIC", "R2", "R2_ADJ", "ICC", "RMSE", "SIGMA"}:
        raise RxError(f"these metrics are not provided: {listing(unknown)}")
    return {
        name: x
        for name, x in found.items()
        if name.upper().partition("_")[0] in wanted
        or (name == "R2_adjusted" and "R2_ADJ" in wanted)
    }


@builtin("model_performance", "performance")
def model_performance(
    context: Context,
    model: HasLikelihood,
    metrics: Strings | None = None,
    *,
    verbose: NoEffect[bool] = True,
) -> Vector:
    """A row of a fit's criteria, R squared, intraclass correlation and errors.

    > round(model_performance(lm(dist ~ speed, cars))$AICc, 1)
    [1] 419.7
    """
    found = _indices(context, context.value_of("model"), model, metrics)
    frame = Frame.of({name: doubles([number]) for name, number in found.items()})
    return frame.to_value().with_class("performance_model", "data.frame")


@builtin("compare_performance")
def compare_performance(
    context: Context,
    dots: LazyDots,
    *,
    metrics: Strings | None = None,
    verbose: NoEffect[bool] = True,
) -> Vector:
    """Those measures for several fits. The criteria are by maximum likelihood, with their weights.

    > a <- lm(mpg ~ wt, mtcars); b <- lm(mpg ~ wt + am, mtcars)
    > round(compare_performance(a, b)$AIC_wt, 2)
    [1] 0.73 0.27
    """
    values = [promise.force() for _, promise in dots]
    if not (fits := [fit_from(context, value, HasLikelihood) for value in values]):
        raise RxError("compare_performance() needs fits")
    require_same_response(fits)
    rows = [
        _indices(context, value, by_maximum_likelihood(fit), metrics)
        for value, fit in zip(values, fits, strict=True)
    ]
    columns = {
        "Name": strings(name or deparse(p.node) for name, p in dots),
        "Model": strings(v.classes[0] for v in values),
    }
    for name in dict.fromkeys(name for row in rows for name in row):
        numbers = np.array([row.get(name, np.nan) for row in rows])
        columns[name] = doubles_or_na(numbers)
        if name in _CRITERIA:
            weights = np.exp((numbers.min() - numbers) / 2)
            columns[f"{name}_wt"] = doubles_or_na(weights / weights.sum())
    return Frame.of(columns).to_value().with_class("compare_performance", "data.frame")


def _weight_text(weight: float) -> str:
    return "<.001" if weight < 0.001 else ">.999" if weight > 0.999 else fixed(weight, 3)


@builtin("print.performance_model", "print.compare_performance", "print.icc_by_group")
def print_table(context: Context, x: Frame, digits: int = 3) -> Invisible:
    """Show a table of measures."""
    titles = {
        "compare_performance": "Comparison of Model Performance Indices",
        "icc_by_group": "ICC by Group",
    }
    value, columns = context.value_of("x"), {}
    for name, column in x.items():
        if not column.is_numeric:
            columns[name] = text_items(column)
        elif name.endswith("_wt") and name[:-3] in columns:
            each = zip(columns.pop(name[:-3]), as_floats(column).tolist(), strict=True)
            columns[f"{name[:-3]} (weights)"] = [
                f"{text} ({_weight_text(weight)})" for text, weight in each
            ]
        else:
            decimals = 1 if name in _CRITERIA else max(digits, 0)
            cells = [
                "" if math.isnan(number) else fixed(number, decimals)
                for number in as_floats(column).tolist()
            ]
            columns[_LABELS.get(name, (name, name))[1]] = cells
    title = titles.get(value.classes[0], "Indices of model performance")
    context.write_lines(
        [f"# {title}", "", *(ruled_lines(columns, context.style.width) if columns else ())]
    )
    return Invisible(value)
