"""A fit by nonlinear least squares."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import NewRows, row_inputs
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.nonlinear.curve import Curve
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.models.protocol import HasLikelihood, HasScores, Measures, Predicts
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.numerics.optimisation.gauss_newton import (
    Control,
    Residuals,
    Solution,
    Tracer,
    gauss_newton,
    linear_part,
    within_bounds,
)
from formula_repl.syntax.nodes import Call, Name, Node, call, replace_names, variable_names
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Vector, doubles, integers, scalar
from formula_repl.values.environment import Evaluate
from formula_repl.values.language import Formula, Language, quoted
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record, present

_STEPS_TO_REACH = 4
_MOST_STEPS = 40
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


def fit_nonlinear(
    call: Call,
    rows: NewRows,
    curve: Curve,
    start: Floats,
    control: Control,
    bounds: Floats | None = None,
    trace: Tracer | None = None,
) -> NonlinearFit:
    _require_rows(rows, len(start))
    solution = _solve(_residual_function(curve, rows), start, bounds, control, trace)
    fitted = curve.on(rows)(solution.parameters)
    return NonlinearFit(call, rows.frame, curve, control, solution, fitted, bounds)


def fit_partly_linear(
    call: Call, rows: NewRows, curve: Curve, start: Floats, control: Control, trace: Tracer | None
) -> NonlinearFit:
    """The curve gives columns, whose multiples are solved for (Golub and Pereyra, 1973)."""
    value_at, roots = curve.evaluator(rows), _roots(rows)
    first, response = Matrix.from_value(value_at(start)), roots * numeric_response(rows.frame)
    count, width = first.numbers.shape
    if count != rows.nrow:
        raise RxError("the right side must give a number, or a row of a matrix, for each row")
    _require_rows(rows, len(start) + width)

    def solved(parameters: Floats) -> tuple[Floats, Floats]:
        columns = Matrix.from_value(value_at(parameters)).numbers
        return linear_part(roots[:, None] * columns, response)

    found = gauss_newton(lambda parameters: solved(parameters)[1], start, control, trace)
    headers = enumerate(text_items(first.columns) if first.columns else [""] * width, 1)
    names = [
        f".lin.{name}" if name else f".lin{place if width > 1 else ''}" for place, name in headers
    ]
    curve = replace(curve, multiples=tuple(names))
    best = np.concatenate([found.parameters, solved(found.parameters)[0]])
    solution = Solution.at(_residual_function(curve, rows), best, found.steps, found.problem)
    return NonlinearFit(call, rows.frame, curve, control, solution, curve.on(rows)(best))


def _require_rows(rows: NewRows, parameters: int) -> None:
    if np.count_nonzero(_roots(rows)) <= parameters:
        raise RxError("there must be more complete rows than parameters")


def _solve(
    residuals_at: Residuals,
    start: Floats,
    bounds: Floats | None,
    control: Control,
    trace: Tracer | None = None,
) -> Solution:
    if bounds is None:
        return gauss_newton(residuals_at, start, control, trace)
    return within_bounds(residuals_at, start, bounds, control, trace)


def profile_limits(fit: NonlinearFit, place: int, level: float, evaluate: Evaluate) -> Floats:
    """Where holding one parameter raises the residual sum of squares by t squared variances.

    See Bates and Watts (1988), section 6.1. A limit that is never reached is NaN.
    """
    from scipy.optimize import brentq

    residuals_at = _residual_function(fit.curve, NewRows(fit.frame, None, evaluate))
    best, covariance = fit.solution.parameters, fit.estimates.covariance
    reach, error = t_multiplier(level, fit.df_residual), math.sqrt(covariance[place, place])
    # The other parameters at each value tried: the nearest is where the next refit starts.
    trail = {best[place]: np.delete(best, place)}
    bounds = None if fit.bounds is None else np.delete(fit.bounds, place, axis=1)
    control = fit.control._replace(warn_only=False)

    def shortfall(value: float) -> float:
        def held(others: Floats) -> Floats:
            return residuals_at(np.insert(others, place, value))

        if fit.bounds is not None and not fit.bounds[0, place] <= value <= fit.bounds[1, place]:
            raise RxError("the parameter is out of its bounds")
        others = trail[min(trail, key=lambda tried: abs(tried - value))]
        if len(others):
            others = trail[value] = _solve(held, others, bounds, control).parameters
        residuals = held(others)
        return reach - math.sqrt(max(float(residuals @ residuals) - fit.deviance, 0)) / fit.sigma

    def limit(direction: int) -> float:
        inside, stride = best[place], direction * reach * error / _STEPS_TO_REACH
        for _ in range(_MOST_STEPS):
            try:
                if shortfall(inside + stride) <= 0:
                    return float(brentq(shortfall, inside, inside + stride, xtol=1e-9 * error))
                inside, stride = inside + stride, 1.25 * stride
            except RxError:
                # The curve is undefined there, or the refit started too far away.
                stride /= 2
        return math.nan

    return np.array([limit(-1), limit(1)])


def _roots(rows: NewRows) -> Floats:
    weights = rows.frame.weights
    return np.ones(rows.nrow) if weights is None else np.sqrt(weights)


def _residual_function(curve: Curve, rows: NewRows) -> Residuals:
    fitted_at, roots, response = curve.on(rows), _roots(rows), numeric_response(rows.frame)

    def residuals_at(parameters: Floats) -> Floats:
        if not np.isfinite(fitted := fitted_at(parameters)).all():
            raise RxError("Missing value or an infinity produced when evaluating the model")
        return roots * (response - fitted)

    return residuals_at
