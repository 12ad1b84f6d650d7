"""Measures and tests of a fixest fit, and its fixed effects."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, note
from formula_repl.library.arguments.panels import summands
from formula_repl.library.fixest.results import matching
from formula_repl.library.fixest.vcov_requests import under
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.fixest_statistics import (
    R_SQUARED,
    Statistic,
    Tested,
    standard_code,
    statistics,
    wald,
)
from formula_repl.models.families.panel.packages.references import by_first_rows
from formula_repl.models.families.panel.standard_errors import SmallSample
from formula_repl.printing.models.fixest import effects_lines, statistic_lines, wald_text
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import (
    Value,
    Vector,
    doubles,
    doubles_or_na,
    integers,
    list_of,
    na_vector,
    scalar,
)
from formula_repl.values.language import Formula
from formula_repl.values.record import Record, Wrappable, wrap

_FULL_NAMES = {
    "cor2": "Squared Correlation",
    "war2": "Adjusted Within R2",
    "wapr2": "Adjusted Within Pseudo R2",
}


@builtin("r2", snake_case=True)
def r2(x: FixestFit, type: Strings | None = None, full_names: bool = False) -> Vector:
    """R squared: "r2", with the letters w for within, a for adjusted and p for pseudo.

    > r2(feols(mpg ~ wt | cyl, mtcars), c("r2", "wr2"))
           r2       wr2
    0.8374325 0.3923618
    """
    given = list(R_SQUARED) if type is None or "all" in type else type
    codes = [standard_code(code) for code in given]
    if unknown := [code for code in codes if code not in R_SQUARED]:
        raise RxError(f"'{unknown[0]}' is no kind of R squared", hint=f"Use {listing(R_SQUARED)}.")
    titles = [
        _FULL_NAMES.get(code, R_SQUARED[code][0].replace("Adj.", "Adjusted")) for code in codes
    ]
    numbers = np.array([R_SQUARED[code][1](x) for code in codes], dtype=np.float64)
    return doubles_or_na(numbers, titles if full_names else given)


@builtin("fitstat")
def fitstat(
    context: Context,
    x: FixestFit,
    type: Formula | Strings,
    vcov: Value | None = None,
    cluster: Value | None = None,
    ssc: SmallSample | None = None,
    simplify: bool = False,
    verbose: bool = True,
) -> Wrappable:
    """Measures and tests by code: n ll aic bic rmse my g f wf wald lr, those of `r2`, and for
    instruments ivf ivwald ivf2 ivwald2 cd wh sargan. `f.p` is one part of a test.

    > fitstat(feols(mpg ~ 1 | wt ~ disp, mtcars), ~ ivf)
    F-test (1st stage), wt: stat = 111.85, p = 1.222e-11, on 1 and 30 DoF.
    """
    fit = under(context, x, vcov, cluster, ssc)
    codes = [*map(deparse, summands(type.right))] if isinstance(type, Formula) else type
    found = {name: each for code in codes for name, each in statistics(fit, code).items()}
    parts = {name: _statistic_value(name, each) for name, each in found.items()}
    if simplify and len(parts) == 1:
        return next(iter(parts.values()))
    return Record(list(found.values()), parts, ["fixest_fitstat"]) if verbose else parts


def _statistic_value(code: str, found: Statistic) -> Value:
    if isinstance(found.value, Tested):
        return wrap(found.value.fields())
    if not isinstance(found.value, float):
        return scalar(found.value)
    return doubles_or_na(np.array([found.value]), [code] if code in R_SQUARED else None)


@builtin("print.fixest_fitstat")
def print_fitstat(context: Context, x: Record) -> Invisible:
    """Show measures and tests, one to a line."""
    if not (isinstance(x.payload, list) and all(isinstance(each, Statistic) for each in x.payload)):
        raise RxError("'x' must be the result of fitstat()")
    context.write_lines(statistic_lines(x.payload))
    return Invisible(x)


@builtin("wald")
def wald_test(
    context: Context,
    x: FixestFit,
    keep: Strings | None = None,
    drop: Strings | None = None,
    print: bool = True,
    vcov: Value | None = None,
    se: Value | None = None,
    cluster: Value | None = None,
    *,
    ssc: SmallSample | None = None,
) -> Value | Invisible:
    """Test that the coefficients whose names fit `keep`, and not `drop`, are all zero.

    > round(wald(feols(mpg ~ wt + hp | cyl, mtcars), print = FALSE)$stat, 3)
    [1] 11.796
    """
    fit = under(context, x, vcov, cluster, ssc, se)
    names = [fit.estimates.names[at] for at in matching(fit.estimates.names, keep, drop)]
    names = names if keep or drop else [name for name in names if name != "(Intercept)"]
    if not isinstance(tested := wald(fit, names, fit.covariance.df), Tested):
        note("No coefficient is chosen, so there is no test.")
        return na_vector("logical")
    if not print:
        return wrap(tested.fields())
    context.write(wald_text(names, tested))
    return Invisible(tested.fields())


@builtin("degrees_freedom")
def degrees_freedom(
    context: Context,
    x: FixestFit,
    type: Literal["k", "resid", "t"],
    *,
    vcov: Value | None = None,
    se: Value | None = None,
    cluster: Value | None = None,
    ssc: SmallSample | None = None,
) -> float:
    """The parameters that the standard errors allow for, the rows less those, or the df of t.

    > degrees_freedom(feols(mpg ~ wt | cyl, mtcars, cluster = ~carb), "t")
    [1] 5
    """
    fit = under(context, x, vcov, cluster, ssc, se)
    return float(
        {"k": fit.covariance.parameters, "resid": fit.df_under_errors, "t": fit.covariance.df}[type]
    )


@builtin("fixef.fixest")
def fixef_fixest(
    object: FixestFit, notes: NoEffect[bool] = True, sorted: NoEffect[bool] = True
) -> Vector:
    """The estimates of the absorbed effects. Beyond the first, one level of each is set to zero.

    > fixef(feols(mpg ~ wt | am, mtcars))$am
           0        1
    37.32155 37.29794
    """
    if not object.absorbed:
        raise RxError("the fit has no fixed effects")
    found, parts, references = by_first_rows(object), {}, []
    for place, each in enumerate(object.absorbed):
        names = [each.name] * each.has_intercept + [
            f"{each.name}[[{deparse(x)}]]" for x in each.slopes
        ]
        for name, values in zip(names, found.values[place], strict=True):
            parts[name] = doubles(values, object.level_names[place])
            references.append(found.references[place] if name == each.name else 0)
    result = list_of(parts.values(), parts).with_class("fixest.fixef", "list")
    result = result.with_attr("references", integers(references, parts) if len(parts) > 1 else None)
    return result.with_attr("exponential", scalar(object.link.name == "log"))


@builtin("summary.fixest.fixef")
def summary_fixef(context: Context, object: Vector, n: int = 5) -> None:
    """Show how the fixed effects are spread, and the first `n` of each."""
    effects = dict(zip(object.names or (), map(as_vector, object.data), strict=False))
    if not effects or object.kind != "list":
        raise RxError("'object' must be the result of fixef()")
    references = as_floats(object.attr("references") or doubles([0] * len(effects)))
    context.write_lines(effects_lines(effects, references, n, context.style))
