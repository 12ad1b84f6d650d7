"""The summaries of mixed models, as the lists that R code reads."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.models.families.mixed.as_values import components_value, group_counts
from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.values.core import NULL, strings
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True)
class Lme4Summary:
    description: ClassVar[str] = "the summary of a fit from lmer() or glmer()"

    fit: Lme4Fit
    # None leaves it to the number of coefficients.
    shows_correlation: bool | None = None

    def to_value(self) -> Record:
        fit, columns = self.fit, self.fit.coefficient_columns
        names = fit.matrices.names
        parts: dict[str, Part] = {
            "methTitle": fit.summary_title,
            "objClass": fit.classes[0],
            "isLmer": fit.has_residual_variance,
            "useScale": fit.family.dispersion is None,
            "logLik": fit.log_likelihood,
            "family": NULL if fit.has_residual_variance else fit.family.name,
            "link": NULL if fit.has_residual_variance else fit.link.name,
            "ngrps": group_counts(fit),
            "coefficients": matrix(np.column_stack([*columns.values()]), names, [*columns]),
            "sigma": fit.sigma,
            "vcov": fit.estimates.covariance_value(),
            "varcor": lambda: components_value(fit),
            "AICtab": fit.criteria,
            "call": Language(fit.call),
            "residuals": lambda: fit.by_row(fit.scaled_residuals),
            "optinfo": fit.parts()["optinfo"],
        }
        return Record(self, parts, ["summary.merMod"])


@dataclass(frozen=True)
class NlmeSummary:
    description: ClassVar[str] = "the summary of a fit from lme() or gls()"

    fit: NlmeFit

    @property
    def table(self) -> Matrix:
        table = self.fit.table
        df = {"DF": table.df} if self.fit.levels else {}
        columns = {"Value": table.estimates, "Std.Error": table.standard_errors, **df}
        columns |= {"t-value": table.statistics, "p-value": table.p_values}
        return Matrix(np.column_stack([*columns.values()]), strings(table.names), strings(columns))

    def to_value(self) -> Record:
        fit, names = self.fit, self.fit.matrices.names
        more: dict[str, Part] = {
            "corFixed" if fit.levels else "corBeta": matrix(
                correlations(fit.optimum.covariance), names, names
            ),
            "tTable": self.table,
            "BIC": fit.log_likelihood.bic,
            "AIC": fit.log_likelihood.aic,
        }
        return Record(self, present(fit.parts()) | more, [f"summary.{fit.classes[0]}"])
