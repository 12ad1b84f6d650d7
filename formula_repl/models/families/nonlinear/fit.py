"""A fit by nonlinear least squares."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.formula.new_rows import NewRows, row_inputs
from formula_repl.lazy import cached_property
from formula_repl.models.families.nonlinear.curve import Curve
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import HasLikelihood, HasScores, Measures, Predicts
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.numerics.optimisation.gauss_newton import Control, Solution
from formula_repl.syntax.nodes import Name, Node, call, replace_names, variable_names
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles, integers, scalar
from formula_repl.values.language import Formula, Language, quoted
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present

_ENTANGLED = 0.95


@dataclass(frozen=True)
class NonlinearFit(HasLikelihood, Predicts, HasScores):
    description: ClassVar[str] = "a fit from nls()"
    classes = ("nls",)

    curve: Curve
    control: Control
    solution: Solution
    fitted: Floats
    # A row of lower limits on the parameters, and one of upper limits.
    bounds: Floats | None = None

    @property
    def response(self) -> Floats:
        return as_floats(self.frame.variables[0])

    @property
    def data_code(self) -> Node:
        return dict(self.call.args).get("data") or call("parent.frame")

    @cached_property
    def estimates(self) -> Estimates:
        covariance = self.sigma**2 * self.solution.unscaled_covariance
        return Estimates(self.curve.names, self.solution.parameters, covariance)

    @property
    def df_residual(self) -> int:
        return self.nobs - len(self.solution.parameters)

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        return np.full(len(contrasts), float(self.df_residual))

    @property
    def response_residuals(self) -> Floats:
        return self.response - self.fitted

    @property
    def deviance(self) -> float:
        return float(self.solution.residuals @ self.solution.residuals)

    @property
    def sigma(self) -> float:
        return math.sqrt(self.deviance / self.df_residual)

    @property
    def log_likelihood(self) -> LogLikelihood:
        count = len(self.solution.parameters) + 1
        return LogLikelihood.normal(self.deviance, self.nobs, self.prior_weights, count)

    @property
    def scores(self) -> Floats:
        return self.solution.slopes * self.solution.residuals[:, None]

    @property
    def bread(self) -> Floats:
        return self.solution.unscaled_covariance * self.nobs

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        return self.curve.on(rows)(self.solution.parameters if at is None else at)

    @property
    def predictors(self) -> list[str]:
        return [n for n in variable_names(self.formula.right) if n in row_inputs(self.frame)]

    def formula_after(self, change: Formula) -> Formula:
        """Both sides are arithmetic, which must not be simplified as terms are."""

        def filled(side: Node, old: Node) -> Node:
            return replace_names(side, lambda name: old if name.name == "." else name)

        old = self.formula
        response = filled(change.response or Name("."), self.terms.variables[0])
        return Formula(response, filled(change.right, old.right), old.env)

    def measures(self) -> Measures:
        return {
            "sigma": self.sigma,
            "isConv": not self.solution.problem,
            "finTol": self.solution.offset,
            **self.log_likelihood.measures(),
            "deviance": self.deviance,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    @property
    def convergence(self) -> Measures:
        return {
            "isConv": not self.solution.problem,
            "finIter": self.solution.steps,
            "finTol": self.solution.offset,
            "stopCode": self._stop_code,
            "stopMessage": self.solution.problem or "converged",
        }

    @property
    def _stop_code(self) -> int:
        if not self.solution.problem:
            return 0
        return 2 if self.solution.steps < self.control.maxiter else 3

    def findings(self) -> list[Finding]:
        correlations = np.abs(np.tril(as_correlation(self.solution.unscaled_covariance), -1))
        findings = [
            Finding(
                "Residual standard error",
                f"{self.sigma:.4g}",
                f"The scatter of {self.response_label} about the curve.",
            )
        ]
        if correlations.max() > _ENTANGLED:
            places = np.unravel_index(correlations.argmax(), correlations.shape)
            pair = " and ".join(self.curve.names[place] for place in sorted(places))
            advice = "The data can hardly tell them apart. confint() gives truer intervals."
            findings.append(Finding(f"Correlation of {pair}", f"{correlations.max():.3f}", advice))
        return findings

    def parts(self) -> dict[str, Part]:
        residuals = doubles(self.response - self.fitted)
        return {
            "coefficients": doubles(self.solution.parameters, self.curve.names),
            "fitted.values": doubles(self.fitted).with_attr("label", scalar("Fitted values")),
            "residuals": residuals.with_attr("label", scalar("Residuals")),
            "weights": self.prior_weights,
            "df.residual": self.df_residual,
            "formula": self.formula,
            "convInfo": self.convergence,
            "data": quoted(self.data_code),
            "call": Language(self.call),
            "na.action": self.frame.omitted_rows(),
        }


@dataclass(frozen=True)
class NonlinearSummary:
    description: ClassVar[str] = "the summary of a fit from nls()"

    fit: NonlinearFit
    shows_correlation: bool = False

    @property
    def correlation(self) -> Vector:
        names = self.fit.curve.names
        return matrix(as_correlation(self.fit.solution.unscaled_covariance), names, names)

    def to_value(self) -> Record:
        fit, names = self.fit, self.fit.curve.names
        parts: dict[str, Part] = {
            "formula": fit.formula,
            "residuals": fit.solution.residuals,
            "sigma": fit.sigma,
            "df": integers([len(names), fit.df_residual]),
            "cov.unscaled": matrix(fit.solution.unscaled_covariance, names, names),
            "call": Language(fit.call),
            "convInfo": fit.convergence,
            "na.action": fit.frame.omitted_rows(),
            "coefficients": fit.table,
            "parameters": fit.table,
            "correlation": self.correlation if self.shows_correlation else None,
        }
        return Record(self, present(parts), ["summary.nls"])
