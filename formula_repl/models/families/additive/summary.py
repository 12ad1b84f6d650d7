"""The tests of an additive fit's terms, and the comparison of several fits."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from formula_repl.formula.terms import formula_text
from formula_repl.lazy import cached_property
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.family_values import family_record
from formula_repl.models.inference.anova import DEVIANCE
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    chi_square_p_values,
    drops,
    f_tests,
    numbered_models,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.values.core import NULL, Floats, Vector, doubles
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record


@dataclass(frozen=True)
class AdditiveSummary:
    description: ClassVar[str] = "the summary of a fit from gam()"

    fit: AdditiveFit
    # "summary.gam" or "anova.gam", which print different tables of the same list.
    r_class: str = "summary.gam"

    @property
    def _statistic_name(self) -> str:
        return "Chi.sq" if math.isinf(self.fit.scale_df) else "F"

    @cached_property
    def parametric(self) -> CoefficientTable:
        fit = self.fit
        return CoefficientTable.of(fit.estimates.at(range(len(fit.recipe.names))), fit.scale_df)

    @cached_property
    def smooth_tests(self) -> Floats:
        """A row for each smooth, with the fields of `SmoothTest`."""
        fit = self.fit
        values, df = fit.solution.coefficients, fit.scale_df
        tests = [fit.posterior.test(smooth, values, fit.dispersion, df) for smooth in fit.smooths]
        return np.array(tests, float).reshape(-1, 4)

    def smooth_table(self) -> Vector:
        table = self.smooth_tests.copy()
        if self._statistic_name == "F":
            table[:, 2] /= table[:, 1]
        labels = [smooth.label for smooth in self.fit.smooths]
        return matrix(table, labels, ["edf", "Ref.df", self._statistic_name, "p-value"])

    def term_table(self) -> Vector:
        """The Wald test of each parametric term."""
        estimates, labels = self.fit.estimates.without_aliased(), self.fit.terms.labels
        each = [
            estimates.at(np.flatnonzero(estimates.terms == term)) for term in range(len(labels))
        ]
        df = np.array([len(own.names) for own in each], float)
        statistics = np.array([own.chi_square if own.names else np.nan for own in each])
        ratios, p_values = f_tests(statistics, df, 1, self.fit.scale_df)
        shown = ratios if self._statistic_name == "F" else statistics
        headers = ["df", self._statistic_name, "p-value"]
        return matrix(np.column_stack([df, shown, p_values]), labels, headers)

    @property
    def method(self) -> str:
        name = self.fit.criterion.method
        return f"-{name}" if self.fit.has_marginal_likelihood else name

    @property
    def deviance_explained(self) -> float:
        return float(1 - np.float64(self.fit.deviance) / self.fit.null_deviance)

    def to_value(self) -> Record:
        fit, table = self.fit, self.parametric
        names, labels = fit.estimates.names, [smooth.label for smooth in fit.smooths]
        parts: dict[str, Part] = {
            "p.coeff": doubles(table.estimates, table.names),
            "se": doubles(fit.estimates.standard_errors, names),
            "p.t": doubles(table.statistics, table.names),
            "p.pv": doubles(table.p_values, table.names),
            "residual.df": fit.df_residual,
            "m": len(labels),
            "chi.sq": doubles(self.smooth_tests[:, 2], labels),
            "s.pv": self.smooth_tests[:, 3].copy(),
            "scale": fit.dispersion,
            "r.sq": fit.r_squared,
            "family": lambda: family_record(fit.family),
            "formula": fit.formula.to_value(),
            "n": fit.nobs,
            "dev.expl": self.deviance_explained,
            "edf": self.smooth_tests[:, 0].copy(),
            "dispersion": fit.dispersion,
            "cov.unscaled": lambda: matrix(fit.posterior.unscaled, names, names),
            "cov.scaled": lambda: matrix(fit.covariance, names, names),
            "p.table": table.to_value() if table.names else NULL,
            "pTerms.table": self.term_table if fit.terms.terms else NULL,
            "s.table": self.smooth_table() if labels else NULL,
            "method": self.method,
            "sp.criterion": doubles([fit.search.score], [fit.criterion.method]),
            "rank": len(fit.solution.ridge),
            "np": len(names),
        }
        return Record(self, parts, [self.r_class])


def comparison(fits: list[AdditiveFit], test: Literal["F", "Chisq", "LRT"] | None) -> AnovaTable:
    require_same_response(fits)
    used = [f.posterior.reference_df.sum() + f.corrected_df - f.posterior.edf.sum() for f in fits]
    df = np.array([fit.nobs for fit in fits]) - used
    deviances, largest = np.array([fit.deviance for fit in fits]), fits[int(df.argmin())]
    gains, is_known = drops(deviances), largest.criterion.scale is not None
    columns = dict(zip(DEVIANCE.columns, (df, deviances, drops(df), gains), strict=True))
    if test == "F" or (test is None and not is_known):
        tests = f_tests(gains, drops(df), largest.dispersion, math.inf if is_known else df.min())
        columns["F"], columns["Pr(>F)"] = tests
    else:
        columns["Pr(>Chi)"] = chi_square_p_values(gains / largest.dispersion, drops(df))
    models = numbered_models([formula_text(fit.formula) for fit in fits])
    return AnovaTable([DEVIANCE.title, models], None, columns)
