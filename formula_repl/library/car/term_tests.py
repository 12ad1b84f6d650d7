"""Type II and III tests, and tests of linear hypotheses."""

from typing import Literal, cast

import numpy as np

from formula_repl.errors import RxError, listing, note, warn
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.fits import CovarianceSource, estimates_under
from formula_repl.library.sandwich.covariances import by_coefficient, sandwich_of
from formula_repl.models.families.glm.fit import GlmFit, Regression
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova import numbered_models
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    f_tests,
)
from formula_repl.models.inference.hypotheses import Hypothesis
from formula_repl.models.inference.marginal_tests import Error, Kind, MarginalTests
from formula_repl.models.inference.robust import RowCorrection
from formula_repl.models.inference.wald import Estimates, require_full_rank
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Floats, Value, Vector, strings
from formula_repl.values.environment import LazyDots
from formula_repl.values.matrix import Matrix, matrix

Adjustment = Literal["hc3", "hc0", "hc1", "hc2", "hc4"]
AnovaType = Literal["II", "III", "2", "3"]


@builtin("hccm")
def hccm(model: LinearFit, type: Adjustment = "hc3", singular_ok: bool = True) -> Vector:
    """Covariances of a linear fit's coefficients that allow for unequal variances.

    > sqrt(diag(hccm(lm(dist ~ speed, cars))))
    (Intercept)       speed
      5.9318033   0.4275372
    """
    require_full_rank(model, singular_ok)
    parts = sandwich_of(model)
    if exact := parts.exactly_fitted():
        raise RxError(f"hccm() is undefined, since these rows have leverage 1: {listing(exact)}")
    filling = parts.independent_filling(parts.row_variances(cast(RowCorrection, type.upper())))
    return by_coefficient(model, parts.covariance(filling))


@builtin("Anova", generic=True)
def anova(mod: Value, dots: LazyDots) -> Value:
    """Test each term after the others: all of them (type 3), or those that do not contain it.

    A glm takes `test.statistic`: "LR", "Wald" or "F". A linear fit takes `white.adjust` or `vcov.`.

    > Anova(lm(mpg ~ wt + hp, mtcars))$`Sum Sq`
    [1] 252.62656  83.27418 195.04775
    """
    raise RxError(f"Anova() needs a fit from lm(), aov() or glm(), not {describe(mod)}")


@builtin("Anova.lm")
def anova_lm(
    context: Context,
    mod: LinearFit,
    error: LinearFit | None = None,
    type: AnovaType = "II",
    white_adjust: bool | Adjustment = False,
    vcov__: CovarianceSource | None = None,
    singular_ok: bool | None = None,
    *,
    test_statistic: Literal["F"] = "F",
) -> AnovaTable:
    """Type II or III F tests for a linear fit. `error` is a fit to take the residuals from."""
    tests = _marginal_tests(mod, type, singular_ok)
    if source := _robust_source(mod, white_adjust, vcov__):
        if error is not None:
            raise RxError("'error' cannot be used with other covariances")
        require_full_rank(mod)
        return tests.wald_f_table(tests.by_wald(_noted_estimates(context, mod, source)))
    error = error or mod
    if not error.residual_ss:
        raise RxError(f"residual {'sum of squares is' if error.df_residual else 'df ='} 0")
    if refitted := bool(mod.aliased.any()):
        note("Note: with aliased coefficients, the sums of squares come from comparing models")
    sums = tests.by_refitting() if refitted else tests.sums_of_squares()
    residual = Error(error.residual_ss, error.df_residual)
    return tests.variance_table(sums, residual, refitted=refitted)


@builtin("Anova.glm")
def anova_glm(
    context: Context,
    mod: GlmFit,
    type: AnovaType = "II",
    test_statistic: Literal["LR", "Wald", "F"] = "LR",
    error: GlmFit | None = None,
    error_estimate: Literal["pearson", "dispersion", "deviance"] = "pearson",
    vcov__: CovarianceSource | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """Type II or III tests for a glm, by likelihood ratio, Wald's statistic or F."""
    tests = _marginal_tests(mod, type, singular_ok)
    if vcov__ is not None and test_statistic != "Wald":
        warn(f'test.statistic="{test_statistic}"; vcov. argument ignored')
    if error is not None and test_statistic != "F":
        raise RxError("'error' applies only with test.statistic = \"F\"")
    if test_statistic == "Wald":
        require_full_rank(mod)
        return tests.chi_square_table(tests.by_wald(_noted_estimates(context, mod, vcov__)), "Wald")
    if not mod.terms.terms:
        raise RxError("the model has no terms to test")
    if test_statistic == "LR":
        return tests.chi_square_table(tests.by_refitting().over(mod.dispersion), "LR")
    residual, basis = _glm_error(error or mod, error_estimate)
    table = tests.variance_table(tests.by_refitting(), residual, refitted=True)
    return table._replace(heading=[*table.heading, f"Error estimate based on {basis} \n"])


def _glm_error(fit: GlmFit, estimate: str) -> tuple[Error, str]:
    if estimate == "deviance":
        return Error(fit.deviance, fit.df_residual), "deviance"
    if estimate == "dispersion" and fit.family.dispersion is None:
        return Error(fit.dispersion * fit.df_residual, fit.df_residual), "estimated dispersion"
    if estimate == "dispersion":
        warn("dispersion parameter estimated from the Pearson residuals, not taken as 1")
    return Error(float(np.sum(fit.pearson_residuals**2)), fit.df_residual), "Pearson residuals"


def _marginal_tests(fit: Regression, type: AnovaType, singular_ok: bool | None) -> MarginalTests:
    kind: Kind = "II" if type in ("II", "2") else "III"
    if not fit.rank:
        raise RxError("the model has no coefficients")
    if kind == "II" and not fit.terms.terms:
        warn("the model contains only an intercept: Type III test substituted")
        kind = "III"
    require_full_rank(fit, kind == "II" if singular_ok is None else singular_ok)
    tests = MarginalTests(fit, kind)
    tests.advise_on_coding()
    return tests


def _noted_estimates(
    context: Context, fit: Regression, source: CovarianceSource | None
) -> Estimates:
    if source is not None:
        code = context.code_of("vcov.")
        note(f"Coefficient covariances computed by {label(code) if code else 'hccm()'}")
    return estimates_under(context, fit, context.value_of("mod"), source)


def _robust_source(
    fit: Regression, adjustment: bool | Adjustment, given: CovarianceSource | None
) -> CovarianceSource | None:
    if not adjustment:
        return given
    if given is not None or isinstance(fit, GlmFit):
        raise RxError("'white.adjust' is for a linear fit with no 'vcov.'")
    return Matrix.from_value(hccm(fit, "hc3" if adjustment is True else adjustment))


@builtin("linearHypothesis", "lht", generic=True)
def linear_hypothesis(
    context: Context,
    model: Regression,
    hypothesis_matrix: Vector,
    rhs: Doubles | None = None,
    test: Literal["F", "Chisq"] | None = None,
    vcov__: CovarianceSource | None = None,
    *,
    white_adjust: bool | Adjustment = False,
    singular_ok: bool = False,
) -> Vector:
    """Test linear equations in the coefficients, given as text or as the rows of a matrix.

    > linearHypothesis(lm(mpg ~ wt + hp, mtcars), "wt = 100 * hp")$F
    [1]        NA 0.2493087
    """
    require_full_rank(model, singular_ok)
    source = _robust_source(model, white_adjust, vcov__)
    estimates = estimates_under(context, model, context.value_of("model"), source).without_aliased()
    hypothesis, labels = _hypothesis(hypothesis_matrix, rhs, estimates.names)
    departures = hypothesis.departures(estimates)
    test = test or ("Chisq" if isinstance(model, GlmFit) else "F")
    heading = [
        "\nLinear hypothesis test:",
        *departures.names,
        "",
        numbered_models(["restricted model", formula_text(model.terms)]),
        "\nNote: Coefficient covariance matrix supplied.\n" if source else "",
    ]
    columns = _hypothesis_columns(model, departures, test, has_sums=source is None)
    table = AnovaTable(heading, ["1", "2"], columns).to_value()
    table = table.with_attr("value", matrix(departures.values[:, None], labels))
    return table.with_attr("vcov", matrix(departures.covariance, labels, labels))


def _hypothesis(
    given: Vector, rhs: Floats | None, names: list[str]
) -> tuple[Hypothesis, Vector | None]:
    if not len(given) or not names:
        raise RxError("there is no hypothesis to test")
    labels: Vector | None
    if given.kind == "character":
        hypothesis, labels = Hypothesis.from_text(text_items(given), names), given.bare()
    else:
        numbers, labels, _ = Matrix.from_value(given)
        numbers, labels = (numbers, labels) if len(given.dim or ()) == 2 else (numbers.T, None)
        if numbers.shape[1] != len(names) or not np.isfinite(numbers).all():
            raise RxError(f"each row of the hypothesis needs a number for each of {listing(names)}")
        hypothesis = Hypothesis(numbers, np.zeros(len(numbers)))
    if rhs is None:
        return hypothesis, labels
    if len(rhs) not in (1, len(hypothesis.targets)) or not np.isfinite(rhs).all():
        raise RxError("'rhs' needs a number for each equation")
    return hypothesis._replace(targets=hypothesis.targets + rhs), labels


def _hypothesis_columns(
    fit: Regression, departures: Estimates, test: str, *, has_sums: bool
) -> Columns:
    count, statistic = len(departures.values), departures.chi_square
    df, statistics = np.array([np.nan, count]), np.array([np.nan, statistic])
    columns: Columns = {"Res.Df": np.array([count, 0.0]) + fit.df_residual}
    if has_sums and isinstance(fit, LinearFit):
        sums = statistics * fit.sigma**2
        columns |= {"RSS": np.array([sums[1], 0]) + fit.residual_ss, "Df": df, "Sum of Sq": sums}
    columns["Df"] = df
    if test == "Chisq":
        return columns | {"Chisq": statistics, "Pr(>Chisq)": chi_square_p_values(statistics, df)}
    ratios, p_values = f_tests(statistics, df, 1, fit.df_residual)
    return columns | {"F": ratios, "Pr(>F)": p_values}


@builtin("matchCoefs")
def match_coefs(context: Context, model: Regression, pattern: str) -> Value:
    """The names of the coefficients that match a regular expression, for `linearHypothesis`.

    > matchCoefs(lm(breaks ~ wool + tension, warpbreaks), "tension")
    [1] "tensionM" "tensionH"
    """
    return context.call("grep", pattern, strings(model.names), value=True)
