"""The summary of a linear fit, as data. Every way of showing it reads this one value."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import warn
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.statistic import FTest
from formula_repl.numerics.association import as_correlation
from formula_repl.numerics.distributions.tails import normal_two_sided, t_two_sided
from formula_repl.values.core import Floats, Vector
from formula_repl.values.matrix import matrix


class CoefficientTable(NamedTuple):
    """One entry for each coefficient that could be estimated."""

    names: list[str]
    estimates: Floats
    standard_errors: Floats
    statistics: Floats
    p_values: Floats
    statistic_name: str

    @classmethod
    def of(
        cls, names: list[str], estimates: Floats, covariance: Floats, df: float | None
    ) -> "CoefficientTable":
        """Test each estimate against zero: by t on `df`, or by z if that is None."""
        errors = np.sqrt(np.diag(covariance))
        ratios = estimates / errors
        p_values = [
            normal_two_sided(ratio) if df is None else t_two_sided(ratio, df)
            for ratio in ratios.tolist()
        ]
        return cls(names, estimates, errors, ratios, np.array(p_values), "z" if df is None else "t")

    def to_value(self) -> Vector:
        letter = self.statistic_name
        headers = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
        columns = self.estimates, self.standard_errors, self.statistics, self.p_values
        return matrix(np.column_stack(columns), self.names, headers, nan_is_na=False)


@dataclass(frozen=True)
class LinearSummary:
    description: ClassVar[str] = "the summary of a fit from lm()"

    fit: LinearFit
    table: CoefficientTable
    sigma: float
    r_squared: float
    adjusted_r_squared: float
    # None for a model with no terms.
    f_test: FTest | None
    correlation: Floats | None


def summarise(fit: LinearFit, *, correlation: bool = False) -> LinearSummary:
    table = CoefficientTable.of(fit.estimated_names, fit.estimates, fit.covariance, fit.df_residual)
    if fit.sigma**2 * fit.nobs < 1e-30 * np.sum(fit.solution.effects**2):
        warn("essentially perfect fit: summary may be unreliable")
    r_squared, adjusted, f_test = 0.0, 0.0, None
    if df_model := fit.rank - fit.terms.has_intercept:
        explained, df = np.float64(fit.model_ss), np.float64(fit.df_residual)
        r_squared = float(explained / (explained + fit.residual_ss))
        adjusted = float(1 - (1 - r_squared) * ((df + df_model) / df))
        f_test = FTest(float(explained / df_model / fit.sigma**2), df_model, fit.df_residual)
    correlations = as_correlation(fit.solution.unscaled_covariance) if correlation else None
    return LinearSummary(fit, table, fit.sigma, r_squared, adjusted, f_test, correlations)


@dataclass(frozen=True)
class GlmSummary:
    description: ClassVar[str] = "the summary of a fit from glm()"

    fit: GlmFit
    table: CoefficientTable
    dispersion: float
    covariance: Floats
    correlation: Floats | None


def summarise_glm(
    fit: GlmFit, dispersion: float | None = None, correlation: bool = False
) -> GlmSummary:
    """A `dispersion` that is given counts as known, so the tests are by z."""
    is_estimated = dispersion is None and fit.family.dispersion is None
    dispersion = fit.dispersion if dispersion is None else dispersion
    unscaled = fit.solution.unscaled_covariance
    covariance = unscaled * dispersion
    df = fit.df_residual if is_estimated else None
    table = CoefficientTable.of(fit.estimated_names, fit.estimates, covariance, df)
    correlations = as_correlation(unscaled) if correlation else None
    return GlmSummary(fit, table, dispersion, covariance, correlations)
