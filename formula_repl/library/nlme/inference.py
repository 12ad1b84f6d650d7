"""nlme's tables of tests, and its intervals."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.lme4.inference import named_fits
from formula_repl.library.stats.models.confint import chosen_coefficients, interval_matrix
from formula_repl.models.families.mixed.fit import is_restricted
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.families.mixed.nlme.intervals import (
    VarianceIntervals,
    fixed_limits,
)
from formula_repl.models.families.mixed.nlme.tables import (
    comparison_columns,
    f_test_columns,
    term_columns,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.printing.models.mixed.nlme import test_lines, variance_names
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles,
    is_list,
    list_of,
    scalar,
    strings,
)
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.subscripts import select_within

_LIMITS = ["lower", "est.", "upper"]


@builtin("anova.lme", "anova.gls")
def anova(
    context: Context,
    object: NlmeFit,
    dots: LazyDots,
    *,
    test: bool = True,
    type: Literal["sequential", "marginal"] = "sequential",
    adjustSigma: bool = True,
    Terms: Vector | None = None,
    L: Matrix | None = None,
) -> Vector:
    """F tests of one fit's terms, or of the combinations `L`; or the comparison of several fits."""
    if list(dots):
        names, fits = named_fits(context, object, dots)
        if len({is_restricted(fit) for fit in fits}) > 1:
            hint = 'A fit from lm() is by maximum likelihood: use gls(), or method = "ML".'
            raise RxError(
                "all fitted objects must be fit with the same estimation method", hint=hint
            )
        if len({fit.likelihood_kind for fit in fits}) > 1:
            warn(
                "fitted objects with different fixed effects. REML comparisons are not meaningful."
            )
        return _table(Frame.of(comparison_columns(fits, with_tests=test), strings(names)), [])
    estimates = (
        object.unbiased
        if adjustSigma
        else object.unbiased._replace(covariance=object.optimum.covariance)
    )
    heading = [] if object.levels else [f"Denom. DF: {object.df_residual} "]
    if Terms is None and L is None:
        return _table(term_columns(object, estimates, is_sequential=type == "sequential"), heading)
    if L is not None:
        rows = _combinations(L, estimates.names)
        used = np.flatnonzero(rows.any(axis=0))
        shown = matrix(
            rows[:, used],
            [str(i + 1) for i in range(len(rows))],
            [estimates.names[j] for j in used],
        )
        table = _table(
            f_test_columns(object, estimates, rows), [*heading, "F-test for linear combination(s)"]
        )
        return table.with_attr(
            "L", shown.bare().with_names(shown.dimnames[1]) if len(rows) == 1 else shown
        )
    labels = ["(Intercept)"] * object.terms.has_intercept + object.terms.labels
    chosen = select_within(Terms, len(labels), strings(labels))
    is_tested = np.isin(object.matrices.column_terms + object.terms.has_intercept, chosen)
    title = f"F-test for: {', '.join(labels[place] for place in chosen)} "
    return _table(
        f_test_columns(object, estimates, np.eye(len(is_tested))[is_tested]), [*heading, title]
    )


def _combinations(given: Matrix, names: list[str]) -> Floats:
    is_vector = given.numbers.shape[1] == 1 and given.columns is None
    numbers, stated = (given.numbers.T, given.rows) if is_vector else (given.numbers, given.columns)
    labels = names[: numbers.shape[1]] if stated is None else text_items(stated)
    if (
        len(labels) != numbers.shape[1]
        or set(labels) - set(names)
        or not np.isfinite(numbers).all()
    ):
        raise RxError(f"the columns of 'L' must be among {listing(names)}")
    rows = np.zeros((len(numbers), len(names)))
    rows[:, [names.index(label) for label in labels]] = numbers
    return rows


def _table(frame: Frame, heading: list[str]) -> Vector:
    return (
        frame.to_value()
        .with_class("anova.lme", "data.frame")
        .with_attr("label", strings(heading) if heading else None)
    )


@builtin("print.anova.lme")
def print_anova(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Show one of nlme's tables of tests."""
    context.write_lines(text_items(x.attrs.get("label", NULL)))
    if "L" in x.attrs:
        context.call("print", x.attrs["L"])
    context.write_lines(test_lines(x, style_with(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("confint.gls")
def confint(object: NlmeFit, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """Wald intervals by the normal distribution. `intervals` uses t."""
    chosen = object.estimates.at(chosen_coefficients(object.estimates.names, parm))
    return interval_matrix(*CoefficientTable.of(chosen, np.inf).limits(level), chosen.names, level)


@builtin("intervals", generic=True)
def intervals(
    object: NlmeFit, level: Level = 0.95, which: Literal["all", "var-cov", "fixed", "coef"] = "all"
) -> Vector:
    """Approximate intervals for the coefficients and variance parameters of `lme` and `gls`.

    > round(intervals(lme(uptake ~ Type, CO2, random = ~ 1 | Plant))$sigma[1:3], 2)
    lower  est. upper
     6.97  8.20  9.66
    """
    parts: dict[str, Value] = {}
    if which != "var-cov":
        name, title = ("fixed", "Fixed effects:") if object.levels else ("coef", "Coefficients:")
        rows = np.insert(fixed_limits(object, level), 1, object.optimum.beta, axis=1)
        parts[name] = _labelled(matrix(rows, object.matrices.names, _LIMITS), title)
    if which in ("all", "var-cov"):
        parts |= _variance_intervals(object, VarianceIntervals(object, level))
    kind = "intervals.lme" if object.levels else "intervals.gls"
    return list_of(parts.values(), parts).with_attr("level", scalar(level)).with_class(kind)


def _labelled(value: Vector, title: str) -> Vector:
    return value.with_attr("label", scalar(title))


def _variance_intervals(fit: NlmeFit, found: VarianceIntervals) -> dict[str, Value]:
    parts: dict[str, Value] = {}
    if fit.levels:
        limits = map(found.of_term, range(len(fit.levels)))
        frames = (
            Frame(_LIMITS, map(doubles, rows.T), strings(names)).to_value()
            for names, rows in limits
        )
        parts["reStruct"] = _labelled(
            list_of(frames, [level.name for level in fit.levels]), "Random Effects:"
        )
    others = found.of_residuals()
    if fit.residual_terms.correlation is not None and (own := others.pop(0)).names:
        parts["corStruct"] = _labelled(
            matrix(own.rows, own.names, _LIMITS), "Correlation structure:"
        )
    if names := variance_names([each.names for each in others]):
        rows = np.vstack([each.rows for each in others])
        parts["varStruct"] = _labelled(matrix(rows, names, _LIMITS), "Variance function:")
    title = "Within-group standard error:" if fit.levels else "Residual standard error:"
    return parts | {"sigma": _labelled(doubles(found.of_sigma(), _LIMITS), title)}


@builtin("print.intervals.lme", "print.intervals.gls")
def print_intervals(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show each set of intervals under its title."""
    if not is_list(x) or "level" not in x.attrs:
        raise RxError("'x' must be the result of intervals()")
    percent = context.style.number(100 * as_floats(as_vector(x.attrs["level"]))[0])
    context.write_lines([f"Approximate {percent}% confidence intervals"])
    for part in map(as_vector, x.data):
        context.write_lines(
            ["", *(f" {title}" for title in text_items(part.attrs.get("label", NULL)))]
        )
        if not is_list(part):
            context.call("print", part.without("label"), digits=digits)
            continue
        for name, frame in zip(part.names or (), part.data, strict=False):
            context.write_lines([f"  Level: {name} "])
            context.call("print", frame, digits=digits)
    return Invisible(x)
