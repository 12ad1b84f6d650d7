"""An additive fit as scripts and tables read it."""

import math
from dataclasses import dataclass

import numpy as np

from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.models.families.additive.basis_check import basis_findings
from formula_repl.models.families.additive.model import AdditiveModel
from formula_repl.models.families.additive.smooths import Smooth
from formula_repl.models.family_values import family_record
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.protocol import Measures
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, doubles, doubles_or_na, scalar
from formula_repl.values.environment import HostFunction
from formula_repl.values.extract import elements_at
from formula_repl.values.language import Language
from formula_repl.values.record import Part, Record, Wrappable


@dataclass(frozen=True)
class AdditiveFit(AdditiveModel):
    def measures(self) -> Measures:
        return {
            "df": float(self.posterior.edf.sum()),
            **self.log_likelihood.measures(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
            "adj.r.squared": self.r_squared,
            "npar": len(self.solution.coefficients),
        }

    def meaning(self, component: str | None) -> Meaning | None:
        return None if component == "smooth" else super().meaning(component)

    def further_measures(self) -> dict[str, float]:
        return {
            "dev.expl": 1 - self.deviance / (self.null_deviance or math.nan),
            "dispersion": self.dispersion,
            "nsmooth": len(self.smooths),
        }

    def findings(self) -> list[Finding]:
        share = f"{1 - self.deviance / self.null_deviance:.1%}" if self.null_deviance else "none"
        curves = basis_findings(
            self.smooths, self.posterior.edf, self.frame, self.residuals_of("deviance")
        )
        return [Finding("Deviance explained", share), *curves]

    def parts(self) -> dict[str, Part]:
        frame, search, names = self.frame, self.search, self.estimates.names
        labels = [
            smooth.label + (str(number + 1) if len(smooth.penalties) > 1 else "")
            for smooth in self.smooths
            for number in range(len(smooth.penalties))
        ]
        smoothing = doubles(search.parameters, labels)
        return {
            "coefficients": doubles_or_na(self.solution.coefficients, names),
            "residuals": lambda: self.residuals_of("working"),
            "fitted.values": self.fitted,
            "family": self.family_value,
            "linear.predictors": self.solution.linear_predictors,
            "deviance": self.deviance,
            "null.deviance": lambda: self.null_deviance,
            "weights": lambda: self.working_weights,
            "prior.weights": self.prior_weights,
            "df.null": self.nobs - self.terms.has_intercept,
            "y": self.observed.y,
            "converged": search.converged,
            "aic": lambda: (
                self.log_likelihood.aic - 2 * (self.corrected_df - self.posterior.edf.sum())
            ),
            "rank": len(self.solution.ridge),
            "sp": elements_at(smoothing, np.flatnonzero(search.is_estimated)),
            "full.sp": smoothing,
            "gcv.ubre": doubles([search.score], [self.criterion.method]),
            "scale": self.dispersion,
            "scale.estimated": self.criterion.scale is None,
            "method": self.criterion.method,
            "Vp": self.covariance,
            "Ve": lambda: self.posterior.frequentist * self.dispersion,
            "Vc": (lambda: self.unconditional_covariance) if self.has_marginal_likelihood else None,
            "edf": doubles(self.posterior.edf, names),
            "edf1": lambda: doubles(self.posterior.reference_df, names),
            "edf2": (lambda: self.corrected_edf) if self.has_marginal_likelihood else None,
            "hat": lambda: self.leverages,
            "nsdf": len(self.recipe.names),
            "sig2": self.dispersion,
            "smooth": lambda: [_described(smooth) for smooth in self.smooths],
            "formula": self.formula.to_value(),
            "model": lambda: frame_value(frame),
            "na.action": frame.omitted_rows(),
            "terms": lambda: terms_value(self.terms, frame),
            "xlevels": self.recipe.levels,
            "offset": frame.offset,
            "df.residual": self.df_residual,
            "call": Language(self.call),
        }

    def family_value(self) -> Record:
        record, theta = family_record(self.family), self.theta
        if theta is None:
            return record

        def stated(trans: Value) -> Value:
            return scalar(theta if as_vector(trans).items() == [True] else math.log(theta))

        return record.with_part("getTheta", HostFunction(["trans"], stated))


def _described(smooth: Smooth) -> dict[str, Wrappable]:
    term, places = smooth.term, smooth.places
    ends = {"first.para": float(places.start + 1), "last.para": float(places.stop)}
    return {"term": term.variables, "by": term.by or "NA", "label": smooth.label, **ends}
