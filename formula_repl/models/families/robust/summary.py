"""The summary of a robust fit, as data."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.formula.as_values import terms_value
from formula_repl.models.families.robust.fit import RobustFit
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.values.core import Floats, integers, na_vector
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True)
class RobustSummary:
    description: ClassVar[str] = "the summary of a fit from rlm()"

    fit: RobustFit
    unscaled_covariance: Floats
    has_correlation: bool

    def to_value(self) -> Record:
        fit, names = self.fit, self.fit.recipe.names
        estimates = fit.estimates._replace(covariance=self.unscaled_covariance * fit.deviation**2)
        parts: dict[str, Part] = {
            "call": Language(fit.call),
            "na.action": fit.frame.omitted_rows(),
            "residuals": lambda: fit.by_row(fit.as_linear.weighted_residuals),
            "coefficients": CoefficientTable.of(estimates, np.inf).without_p_values(),
            "sigma": fit.reweighted.scale,
            "stddev": fit.deviation,
            "df": integers([len(names), fit.df_residual, len(names)]),
            "r.squared": na_vector("logical"),
            "cov.unscaled": matrix(self.unscaled_covariance, names, names),
            "correlation": estimates.correlation_value() if self.has_correlation else None,
            "terms": lambda: terms_value(fit.terms, fit.frame),
        }
        return Record(self, present(parts), ["summary.rlm"])
