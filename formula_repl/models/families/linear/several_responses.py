"""A linear model whose response is a matrix: one fit for each column, on the same rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.checks import check_column
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.recipe import ContrastChoice, Recipe
from formula_repl.lazy import cached_property
from formula_repl.models.families.linear.fit import LinearFit, fit_linear, response_less_offset
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.protocol import HasScores, Measures, Predicts
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Floats, Names, Vector, doubles, integers
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part


@dataclass(frozen=True, eq=False)
class SeveralFits(Predicts, HasScores):
    description: ClassVar[str] = "a fit from lm() with several responses"
    classes = "mlm", "lm"

    fits: list[LinearFit]
    # The names of the response's columns, some of which may be empty.
    headers: list[str] | None

    @property
    def by_response(self) -> list[tuple[str, LinearFit]]:
        return list(zip(self.headers or [""] * len(self.fits), self.fits, strict=True))

    def side_by_side(self, part: Callable[[LinearFit], Floats], rows: Names) -> Vector:
        return matrix(np.column_stack([part(fit) for fit in self.fits]), rows, self.headers)

    @property
    def coefficients(self) -> Vector:
        return self.side_by_side(lambda fit: fit.solution.coefficients, self.fits[0].names)

    @property
    def outcomes(self) -> list[str]:
        return [fit.response_label for fit in self.fits]

    @cached_property
    def estimates(self) -> Estimates:
        """A response at a time."""
        first = self.fits[0]
        residuals = np.array([fit.weighted_residuals for fit in self.fits])
        unscaled = first.with_aliased(first.solution.unscaled_covariance)
        return Estimates(
            [f"{header}:{name}" for header, _ in self.by_response for name in first.names],
            np.concatenate([fit.solution.coefficients for fit in self.fits]),
            np.asarray(np.kron(residuals @ residuals.T / first.df_residual, unscaled)),
            np.tile(first.recipe.column_terms, len(self.fits)),
            [outcome for outcome in self.outcomes for _ in first.names],
        )

    @property
    def df_residual(self) -> int:
        return self.fits[0].df_residual

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        return np.full(len(contrasts), float(self.df_residual))

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        basis = self.fits[0].basis(rows)
        values = self.estimates.values if at is None else at
        return np.column_stack([basis.times(own) for own in np.split(values, len(self.fits))])

    @property
    def scores(self) -> Floats:
        return np.hstack([fit.scores for fit in self.fits])

    @property
    def bread(self) -> Floats:
        return np.asarray(np.kron(np.eye(len(self.fits)), self.fits[0].bread))

    @property
    def leverages(self) -> Floats:
        return self.fits[0].leverages

    @property
    def response_count(self) -> int:
        return len(self.fits)

    def measures(self) -> Measures:
        return {"df.residual": self.df_residual, "nobs": self.nobs}

    @property
    def fixed_recipe(self) -> Recipe:
        return self.fits[0].recipe

    def meaning(self, component: str | None) -> Meaning:
        return Meaning(f"the mean {component}")

    def findings(self) -> list[Finding]:
        return [
            finding._replace(title=f"{finding.title} in {outcome}", advice="")
            for outcome, fit in zip(self.outcomes, self.fits, strict=True)
            for finding in fit.findings()
        ]

    def parts(self) -> dict[str, Part]:
        frame, first = self.frame, self.fits[0]
        return {
            "coefficients": lambda: self.coefficients,
            "residuals": lambda: self.side_by_side(lambda fit: fit.residuals, frame.row_labels),
            "rank": first.rank,
            "fitted.values": lambda: self.side_by_side(lambda fit: fit.fitted, frame.row_labels),
            "weights": frame.weights,
            "assign": lambda: integers(first.recipe.assign),
            "df.residual": first.df_residual,
            "na.action": frame.omitted_rows(),
            "xlevels": lambda: first.recipe.levels,
            "call": Language(self.call),
            "terms": lambda: terms_value(frame.terms, frame),
            "model": lambda: frame_value(frame),
        }


def fit_each(call: Call, frame: ModelFrame, contrasts: ContrastChoice, tol: float) -> SeveralFits:
    response = Matrix.from_value(frame.variables[0])
    headers = text_items(response.columns or NULL) or None
    first, *others = _frames(frame, response, headers)
    fits = [fit_linear(call, first, contrasts, tol)]
    for part in others:
        check_column(part, next(iter(part.columns)))
        solution = least_squares(fits[0].design, response_less_offset(part), frame.weights, tol)
        recipe = replace(fits[0].recipe, terms=part.terms)
        fits.append(LinearFit(call, part, recipe, solution, tol))
    return SeveralFits(call, frame, fits, headers)


def _frames(frame: ModelFrame, response: Matrix, headers: list[str] | None) -> Iterator[ModelFrame]:
    response_label, terms = next(iter(frame.columns)), frame.terms
    for place, column in enumerate(response.numbers.T):
        name = Name((headers and headers[place]) or f"Y{place + 1}")
        own = replace(terms, formula=terms.formula._replace(response=name))
        yield replace(frame, terms=own, columns=frame.columns | {response_label: doubles(column)})
