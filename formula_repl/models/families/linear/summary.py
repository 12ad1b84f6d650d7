"""The summary of a linear fit, as data. Every way of showing it reads this one value."""

from dataclasses import dataclass
from typing import ClassVar

from formula_repl.errors import warn
from formula_repl.formula.as_values import terms_value
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.statistic import FTest
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.values.core import Floats, doubles, integers, logicals
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True, eq=False)
class LinearSummary:
    description: ClassVar[str] = "the summary of a fit from lm()"

    fit: LinearFit
    # Of the coefficients that could be estimated.
    table: CoefficientTable
    sigma: float
    r_squared: float
    adjusted_r_squared: float
    # None for a model with no terms.
    f_test: FTest | None
    correlation: Floats | None

    def to_value(self) -> Record:
        fit, names, test = self.fit, self.table.names, self.f_test
        parts: dict[str, Part] = {
            "call": Language(fit.call),
            "terms": lambda: terms_value(fit.terms, fit.frame),
            "weights": fit.prior_weights,
            "residuals": lambda: fit.by_row(fit.weighted_residuals),
            "coefficients": self.table,
            "aliased": lambda: logicals(fit.aliased, fit.names),
            "sigma": self.sigma,
            "df": lambda: integers([fit.rank, fit.df_residual, len(fit.names)]),
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted_r_squared,
            "fstatistic": test and doubles(test, ["value", "numdf", "dendf"]),
            "cov.unscaled": lambda: matrix(fit.solution.unscaled_covariance, names, names),
        }
        if self.correlation is not None:
            parts |= {"correlation": matrix(self.correlation, names, names), "symbolic.cor": False}
        return Record(
            self, present(parts | {"na.action": fit.frame.omitted_rows()}), ["summary.lm"]
        )


def summarise(fit: LinearFit, *, correlation: bool = False) -> LinearSummary:
    table = CoefficientTable.of(fit.estimates.without_aliased(), fit.df_residual)
    sigma, effects = fit.sigma, fit.solution.effects
    if sigma * sigma * fit.nobs < 1e-30 * effects.dot(effects):
        warn("essentially perfect fit: summary may be unreliable")
    correlations = as_correlation(fit.solution.unscaled_covariance) if correlation else None
    return LinearSummary(fit, table, sigma, *fit.explained, correlations)
