"""The summary of a generalized linear fit, as data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.formula.as_values import terms_value
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.family_values import family_record
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.values.core import NULL, Floats, integers, logicals
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True)
class GlmSummary:
    description: ClassVar[str] = "the summary of a fit from glm()"

    fit: GlmFit
    table: CoefficientTable
    dispersion: float
    covariance: Floats
    correlation: Floats | None

    def to_value(self) -> Record:
        fit, names = self.fit, self.table.names
        unscaled = fit.solution.unscaled_covariance
        parts: dict[str, Part] = {
            "call": Language(fit.call),
            "terms": lambda: terms_value(fit.terms, fit.frame),
            "family": lambda: family_record(fit.family),
            "deviance": fit.deviance,
            "aic": lambda: fit.aic_value,
            "contrasts": fit.recipe.contrasts or NULL,
            "df.residual": fit.df_residual,
            "null.deviance": lambda: fit.null_deviance,
            "df.null": fit.df_null,
            "iter": fit.iterations,
            "na.action": fit.frame.omitted_rows(),
            "deviance.resid": lambda: fit.frame.pad(fit.by_row(fit.deviance_residuals)),
            "coefficients": self.table,
            "aliased": lambda: logicals(fit.aliased, fit.names),
            "dispersion": self.dispersion,
            "df": lambda: integers([fit.rank, fit.df_residual, len(fit.names)]),
            "cov.unscaled": lambda: matrix(unscaled, names, names),
            "cov.scaled": lambda: matrix(self.covariance, names, names, nan_is_na=False),
        }
        if self.correlation is not None:
            parts |= {"correlation": matrix(self.correlation, names, names), "symbolic.cor": False}
        classes = [f"summary.{name}" for name in fit.classes[:-1]]
        return Record(self, present(parts | fit.further_parts), classes)


def summarise_glm(
    fit: GlmFit, dispersion: float | None = None, correlation: bool = False
) -> GlmSummary:
    """A `dispersion` that is given counts as known, so the tests are by z."""
    is_estimated = dispersion is None and fit.family.dispersion is None
    dispersion = fit.dispersion if dispersion is None else dispersion
    unscaled = fit.solution.unscaled_covariance
    estimates = fit.estimates.without_aliased()._replace(covariance=unscaled * dispersion)
    table = CoefficientTable.of(estimates, fit.df_residual if is_estimated else np.inf)
    correlations = as_correlation(unscaled) if correlation else None
    return GlmSummary(fit, table, dispersion, estimates.covariance, correlations)
