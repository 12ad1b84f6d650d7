"""Type II and III tests, and tests of linear hypotheses."""

from typing import Literal, cast

import numpy as np

from formula_repl.errors import RxError, listing, note, warn
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.estimates import (
    CovarianceSource,
    Estimated,
    estimates_of,
    is_scripted,
    residual_df_of,
)
from formula_repl.library.arguments.fits import fit_from
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    f_tests,
    numbered_models,
)
from formula_repl.models.inference.hypotheses import Hypothesis
from formula_repl.models.inference.marginal_tests import Error, Kind, MarginalTests
from formula_repl.models.inference.robust import RowCorrection, Sandwich
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import HasLinearPredictor, Model, Refits
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import EMPTY
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Value, Vector, strings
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
    return _white_covariance(model, type, singular_ok)


def _white_covariance(model: Regression, type: Adjustment, singular_ok: bool = True) -> Vector:
    model.estimates.require_full_rank(singular_ok)
    parts = Sandwich.of(model)
    if exact := parts.exactly_fitted():
        raise RxError(f"hccm() is undefined, since these rows have leverage 1: {listing(exact)}")
    filling = parts.independent_filling(cast(RowCorrection, type.upper()))
    return parts.to_matrix(parts.covariance(filling))


@builtin("Anova", generic=True)
def anova(
    context: Context,
    mod: HasLinearPredictor,
    type: AnovaType = "II",
    test_statistic: Literal["Chisq", "F", "Wald", "LR"] | None = None,
    vcov__: CovarianceSource | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """Test each term after the others: all of them (type 3), or those that do not contain it.

    A glm takes `test.statistic`: "LR", "Wald" or "F". A linear fit takes `white.adjust` or `vcov.`.

    > Anova(lm(mpg ~ wt + hp, mtcars))$`Sum Sq`
    [1] 252.62656  83.27418 195.04775
    """
    tests = marginal_tests(mod, type, singular_ok)
    if test_statistic == "LR":
        if vcov__ is not None:
            raise RxError("'vcov.' applies only to Wald tests")
        refits = fit_from(context, context.value_of("mod"), Refits)
        return tests.chi_square_table(tests.by_refitting(refits), "LR")
    found = tests.by_wald(_noted_estimates(context, vcov__))
    if (test_statistic or mod.joint_test) == "F":
        return tests.wald_f_table(found)
    return tests.chi_square_table(found, "Wald")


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
    tests = marginal_tests(mod, type, singular_ok)
    if source := _robust_source(mod, white_adjust, vcov__):
        if error is not None:
            raise RxError("'error' cannot be used with other covariances")
        mod.estimates.require_full_rank()
        return tests.wald_f_table(tests.by_wald(_noted_estimates(context, source)))
    error = error or mod
    if not error.residual_ss:
        raise RxError(f"residual {'sum of squares is' if error.df_residual else 'df ='} 0")
    if refitted := bool(mod.aliased.any()):
        note("Note: with aliased coefficients, the sums of squares come from comparing models")
        sums = tests.by_refitting(mod, 0 if tests.kind == "III" else np.nan)
    else:
        sums = tests.by_wald(mod.estimates._replace(covariance=mod.solution.unscaled_covariance))
    residual = Error(error.residual_ss, error.df_residual)
    return tests.variance_table(sums, residual, "Anova", refitted=refitted)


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
    tests = marginal_tests(mod, type, singular_ok)
    if vcov__ is not None and test_statistic != "Wald":
        warn(f'test.statistic="{test_statistic}"; vcov. argument ignored')
    if error is not None and test_statistic != "F":
        raise RxError("'error' applies only with test.statistic = \"F\"")
    if test_statistic == "Wald":
        mod.estimates.require_full_rank()
        return tests.chi_square_table(tests.by_wald(_noted_estimates(context, vcov__)), "Wald")
    if not mod.terms.terms:
        raise RxError("the model has no terms to test")
    if test_statistic == "LR":
        return tests.chi_square_table(tests.by_refitting(mod).over(mod.dispersion), "LR")
    residual, basis = _glm_error(error or mod, error_estimate)
    table = tests.variance_table(
        tests.by_refitting(mod), residual, "Analysis of Deviance", refitted=True
    )
    return table._replace(heading=[*table.heading, f"Error estimate based on {basis} \n"])


def _glm_error(fit: GlmFit, estimate: str) -> tuple[Error, str]:
    if estimate == "deviance":
        return Error(fit.deviance, fit.df_residual), "deviance"
    if estimate == "dispersion" and fit.family.dispersion is None:
        return Error(fit.dispersion * fit.df_residual, fit.df_residual), "estimated dispersion"
    if estimate == "dispersion":
        warn("dispersion parameter estimated from the Pearson residuals, not taken as 1")
    return Error(float(np.sum(fit.pearson_residuals**2)), fit.df_residual), "Pearson residuals"


def marginal_tests(
    fit: HasLinearPredictor, type: AnovaType, singular_ok: bool | None
) -> MarginalTests:
    kind: Kind = "II" if type in ("II", "2") else "III"
    if not fit.estimates.without_aliased().names:
        raise RxError("the model has no coefficients")
    if kind == "II" and not fit.terms.terms:
        warn("the model contains only an intercept: Type III test substituted")
        kind = "III"
    fit.estimates.require_full_rank(kind == "II" if singular_ok is None else singular_ok)
    tests = MarginalTests(fit, kind)
    tests.advise_on_coding(fit.recipe)
    return tests


def _noted_estimates(context: Context, source: CovarianceSource | None) -> Estimates:
    if source is not None:
        code = context.code_of("vcov.")
        note(f"Coefficient covariances computed by {label(code) if code else 'hccm()'}")
    return estimates_of(context, context.value_of("mod"), source).without_aliased()


def _robust_source(
    fit: Model | None, adjustment: bool | Adjustment, given: CovarianceSource | None
) -> CovarianceSource | None:
    if not adjustment:
        return given
    if given is not None or not isinstance(fit, Regression) or fit.is_generalised:
        raise RxError("'white.adjust' is for a linear fit with no 'vcov.'")
    return Matrix.from_value(_white_covariance(fit, "hc3" if adjustment is True else adjustment))


@builtin("linearHypothesis", "lht", "linearHypothesis.default", generic=True)
def linear_hypothesis(
    context: Context,
    model: Estimated,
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
    fit = Model.behind(model)
    if fit is not None:
        fit.estimates.require_full_rank(singular_ok)
    source = _robust_source(fit, white_adjust, vcov__)
    estimates = estimates_of(context, model, source).without_aliased()
    hypothesis, labels = stated_hypothesis(hypothesis_matrix, rhs, estimates.names)
    departures = hypothesis.departures(estimates)
    test = test or (fit.joint_test if fit else "Chisq")
    name = formula_text(fit.formula) if fit else label(context.code_of("model") or EMPTY)
    heading = [
        "\nLinear hypothesis test:",
        *departures.names,
        "",
        numbered_models(["restricted model", name]),
        "\nNote: Coefficient covariance matrix supplied.\n" if source else "",
    ]
    has_sums = source is None and not is_scripted(context, "vcov", model)
    linear = fit if has_sums and isinstance(fit, Regression) and not fit.is_generalised else None
    columns = _hypothesis_columns(departures, test, residual_df_of(context, model), linear)
    table = AnovaTable(heading, ["1", "2"], columns).to_value()
    table = table.with_attr("value", matrix(departures.values[:, None], labels))
    return table.with_attr("vcov", matrix(departures.covariance, labels, labels))


def stated_hypothesis(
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
    departures: Estimates, test: str, residual_df: float | None, linear: Regression | None
) -> Columns:
    """A `linear` fit adds its sums of squares."""
    count, statistic = len(departures.values), departures.chi_square
    df, statistics = np.array([np.nan, count]), np.array([np.nan, statistic])
    columns: Columns = (
        {} if residual_df is None else {"Res.Df": np.array([count, 0.0]) + residual_df}
    )
    if linear is not None:
        sums = statistics * linear.dispersion
        columns |= {"RSS": np.array([sums[1], 0]) + linear.deviance, "Df": df, "Sum of Sq": sums}
    columns["Df"] = df
    if test == "Chisq" or residual_df is None:
        return columns | {"Chisq": statistics, "Pr(>Chisq)": chi_square_p_values(statistics, df)}
    ratios, p_values = f_tests(statistics, df, 1, residual_df)
    return columns | {"F": ratios, "Pr(>F)": p_values}


@builtin("matchCoefs")
def match_coefs(context: Context, model: Estimated, pattern: str) -> Value:
    """The names of the coefficients that match a regular expression, for `linearHypothesis`.

    > matchCoefs(lm(breaks ~ wool + tension, warpbreaks), "tension")
    [1] "tensionM" "tensionH"
    """
    return context.call("grep", pattern, strings(estimates_of(context, model).names), value=True)
