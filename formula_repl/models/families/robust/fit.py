"""The linear model fitted so that rows with large residuals count for less."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models.categories import aliased_names
from formula_repl.models.families.linear.fit import LinearFit, response_less_offset
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import (
    Basis,
    HasLikelihood,
    HasLinearPredictor,
    HasScores,
    Measures,
)
from formula_repl.numerics.robust.m_estimates import (
    TOL,
    Reweighted,
    Sample,
    Settings,
    effective_deviation,
    m_estimate,
)
from formula_repl.numerics.robust.resistant import least_trimmed_squares, s_estimate
from formula_repl.numerics.solver.least_squares import Solution, least_squares
from formula_repl.numerics.solver.links import LINKS
from formula_repl.numerics.solver.misfit import linear_combination
from formula_repl.numerics.solver.q_basis import covariance_root
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, doubles, integers, na_vector
from formula_repl.values.language import Language
from formula_repl.values.record import Part

# Least squares, least trimmed squares, an S-estimate whose scale is then kept, or coefficients.
Start = Literal["ls", "lts", "S"] | Floats


@dataclass(frozen=True)
class RobustFit(HasLinearPredictor, HasScores, HasLikelihood):
    description: ClassVar[str] = "a fit from rlm()"
    classes = ("rlm", "lm")
    link = LINKS["identity"]
    scales = ("response",)
    joint_test = "F"
    wald_df = math.inf

    sample: Sample
    settings: Settings
    reweighted: Reweighted
    # The factorisation of the design under the prior weights alone.
    solution: Solution

    @cached_property
    def as_linear(self) -> LinearFit:
        """These coefficients and residuals in a linear fit, for intervals and pictures."""
        coefficients, residuals = self.reweighted.coefficients, self.reweighted.residuals
        squares = residuals**2 if self.prior_weights is None else self.prior_weights * residuals**2
        solution = replace(
            self.solution,
            coefficients=coefficients,
            residuals=residuals,
            residual_ss=float(squares.sum()),
        )
        return LinearFit(self.call, self.frame, self.recipe, solution, TOL)

    @cached_property
    def last_step(self) -> LinearFit:
        """The least-squares fit under the final weights."""
        solution = least_squares(self.design, self.sample.y, self._final_weights, TOL)
        return replace(self.as_linear, solution=solution)

    @property
    def _final_weights(self) -> Floats:
        weights, prior = self.reweighted.weights, self.prior_weights
        return weights if prior is None else weights * prior

    @cached_property
    def deviation(self) -> float:
        return effective_deviation(self.sample, self.settings.psi, self.reweighted)

    @cached_property
    def estimates(self) -> Estimates:
        covariance = self.solution.unscaled_covariance * self.deviation**2
        recipe = self.recipe
        return Estimates(
            recipe.names, self.reweighted.coefficients, covariance, recipe.column_terms
        )

    @property
    def reweighted_covariance(self) -> Floats:
        """Unscaled, with the rows weighted as in the last step."""
        weights = self.reweighted.weights
        return self.last_step.solution.unscaled_covariance * float(weights.mean())

    @property
    def log_likelihood(self) -> LogLikelihood:
        """As in R, that of normal errors at these coefficients."""
        return self.as_linear.log_likelihood

    @property
    def response_residuals(self) -> Floats:
        return self.as_linear.residuals

    def basis(self, rows: NewRows) -> Basis:
        return Basis(rows.design(self.recipe).block(slice(None)), rows.offset)

    @cached_property
    def _pulls_and_slopes(self) -> tuple[Floats, Floats]:
        """Each row's term in the estimating equations, and its derivative in the fitted value."""
        if not (scale := self.reweighted.scale):
            raise RxError("the scale of this fit is zero, so its rows have no scores")
        psi, residuals = self.settings.psi, self.reweighted.residuals
        u = self.sample.standardised(residuals) / scale
        prior = 1.0 if self.prior_weights is None else self.prior_weights
        return prior * psi.weight(u) * residuals / scale, prior * psi.slope(u) / scale

    @property
    def scores(self) -> Floats:
        return self.design.block(slice(None)) * self._pulls_and_slopes[0][:, None]

    @property
    def bread(self) -> Floats:
        turned = self.solution.orthonormal(self.design.block(slice(None)))
        root = covariance_root(self.solution)
        inverse = np.linalg.inv(turned.T * self._pulls_and_slopes[1] @ turned)
        return np.asarray(root @ inverse @ root.T * self.nobs)

    @property
    def leverages(self) -> Floats:
        return self.last_step.unscaled_variances(self.design) * self._final_weights

    def sums_of_squares(self) -> AnovaTable:
        owners, count = self.recipe.column_terms + 1, len(self.terms.terms) + 1
        df = np.append(np.bincount(owners, minlength=count)[1:], np.nan)
        sums = np.bincount(owners, self.last_step.solution.effects**2, count)[1:]
        sums, blanks = np.append(sums, self.as_linear.deviance), np.full(count, np.nan)
        columns = {"Df": df, "Sum Sq": sums, "Mean Sq": sums / df}
        heading = ["Analysis of Variance Table\n", f"Response: {self.response_label}"]
        rows = [*self.terms.labels, "Residuals"]
        return AnovaTable(heading, rows, columns | {"F value": blanks, "Pr(>F)": blanks})

    def findings(self) -> list[Finding]:
        weights = self.reweighted.weights
        slighted = np.argsort(weights, kind="stable")[: np.count_nonzero(weights < 0.5)]
        rows = listing(text_items(self.frame.row_labels.take(slighted)), 4) or "none"
        return [
            Finding("Scale of the residuals", f"{self.reweighted.scale:.4g}"),
            Finding("Rows given under half weight", rows),
        ]

    def measures(self) -> Measures:
        return {
            "sigma": self.reweighted.scale,
            "converged": self.reweighted.converged,
            **self.log_likelihood.measures(),
            "deviance": self.as_linear.deviance,
            "nobs": self.nobs,
        }

    def parts(self) -> dict[str, Part]:
        frame, found = self.frame, self.reweighted
        return {
            "coefficients": doubles(found.coefficients, self.recipe.names),
            "residuals": lambda: self.by_row(found.residuals),
            "wresid": lambda: self.by_row(self.sample.standardised(found.residuals)),
            "rank": len(found.coefficients),
            "fitted.values": lambda: self.by_row(self.as_linear.fitted),
            "assign": lambda: integers(self.recipe.assign),
            "df.residual": na_vector("logical"),
            "w": found.weights,
            "s": found.scale,
            "k2": self.settings.k2,
            "weights": frame.weights_or_ones,
            "conv": doubles(found.changes),
            "converged": found.converged,
            "x": lambda: self.design.to_matrix(frame.row_labels),
            "call": Language(self.call),
            "terms": lambda: terms_value(self.terms, frame),
            "contrasts": self.recipe.contrasts or None,
            "xlevels": lambda: self.recipe.levels,
            "na.action": frame.omitted_rows(),
            "model": lambda: frame_value(frame),
            "offset": frame.offset,
        }


def fit_robustly(plain: LinearFit, settings: Settings, start: Start, by_case: bool) -> RobustFit:
    """`plain` is the least-squares fit. With `by_case` its weights count cases."""
    frame, design, solution = plain.frame, plain.design, plain.solution
    if lost := aliased_names(solution, plain.names):
        message = "'x' is singular: singular fits are not implemented in 'rlm'"
        raise RxError(message, hint=f"The other columns determine {lost}.")
    if not plain.names or not plain.df_residual:
        raise RxError("a robust fit needs some coefficients, and more rows than that")
    y = response_less_offset(frame)
    sample = Sample(y, cases=frame.weights) if by_case else Sample(y, frame.weights)
    coefficients, scale = _starting_point(plain, sample, start)
    residuals = y - linear_combination(design, coefficients)
    found = m_estimate(design, sample, settings, coefficients, residuals, scale)
    if np.isnan(found.coefficients).any():
        lost = listing(np.array(plain.names)[np.isnan(found.coefficients)].tolist())
        hint = "Use psi = psi.huber, which gives every row some weight."
        raise RxError(f"every row that bears on {lost} was rejected as an outlier", hint=hint)
    if not found.converged:
        warn(f"'rlm' failed to converge in {settings.maxit} steps")
    if not found.scale:
        advise(
            "more than half of the rows are fitted exactly, so the scale and the errors are zero"
        )
    solved = sample, settings, found, replace(solution, residuals=np.zeros(0))
    return RobustFit(plain.call, frame, plain.recipe, *solved)


def _starting_point(plain: LinearFit, sample: Sample, start: Start) -> tuple[Floats, float | None]:
    if not isinstance(start, str):
        if len(start) != len(plain.names) or not np.isfinite(start).all():
            raise RxError(f"'init' needs a value for each of {listing(plain.names)}")
        return start, None
    if start == "ls":
        return plain.solution.coefficients, None
    x, y = plain.solution.orthonormal(plain.design.block(slice(None))), sample.y
    if sample.cases is not None and (sample.cases != 1).any():
        raise RxError("a resistant start cannot take case weights", hint="Repeat the rows instead.")
    if (precisions := sample.precisions) is not None:
        x, y = (
            (x * np.sqrt(precisions)[:, None])[precisions > 0],
            sample.standardised(y)[precisions > 0],
        )
    found = s_estimate(x, y) if start == "S" else least_trimmed_squares(x, y)
    coefficients = covariance_root(plain.solution) @ found.coefficients
    return coefficients, found.badness if start == "S" else None
