"""A linear model whose response is a matrix: one fit for each column, on the same rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.models.families.linear.fit import LinearFit, fit_linear
from formula_repl.models.parts import frame_value, terms_value
from formula_repl.syntax.nodes import Call, Name
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Floats, Names, Vector, doubles
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record


@dataclass(frozen=True)
class SeveralFits:
    description: ClassVar[str] = "a fit from lm() with several responses"

    frame: ModelFrame
    fits: list[LinearFit]
    # The names of the response's columns, some of which may be empty.
    headers: list[str] | None

    def side_by_side(self, part: Callable[[LinearFit], Floats], rows: Names) -> Vector:
        return matrix(np.column_stack([part(fit) for fit in self.fits]), rows, self.headers)

    @property
    def coefficients(self) -> Vector:
        return self.side_by_side(lambda fit: fit.solution.coefficients, self.fits[0].names)

    @property
    def names(self) -> list[str]:
        """Of all the coefficients, a response at a time."""
        headers = self.headers or [""] * len(self.fits)
        return [f"{header}:{name}" for header in headers for name in self.fits[0].names]

    @property
    def covariance(self) -> Floats:
        first = self.fits[0]
        residuals = np.array([fit.weighted_residuals for fit in self.fits])
        unscaled = first.with_aliased(first.solution.unscaled_covariance)
        return np.asarray(np.kron(residuals @ residuals.T / first.df_residual, unscaled))

    def to_value(self) -> Record:
        frame, first = self.frame, self.fits[0]
        parts: dict[str, Part] = {
            "coefficients": lambda: self.coefficients,
            "residuals": lambda: self.side_by_side(lambda fit: fit.residuals, frame.row_labels),
            "rank": first.rank,
            "fitted.values": lambda: self.side_by_side(lambda fit: fit.fitted, frame.row_labels),
            "df.residual": first.df_residual,
            "call": Language(first.call),
            "terms": lambda: terms_value(frame.terms, frame),
            "model": lambda: frame_value(frame),
        }
        return Record(self, parts, ["mlm", "lm"])


def has_several_responses(frame: ModelFrame) -> bool:
    if not frame.terms.has_response:
        return False
    response = frame.variables[0]
    return response.is_numeric and len(response.dim or ()) == 2 and len(response) > frame.nrow


def fit_each(call: Call, frame: ModelFrame, contrasts: ContrastChoice, tol: float) -> SeveralFits:
    response = Matrix.from_value(frame.variables[0])
    headers = text_items(response.columns or NULL) or None
    fits = [fit_linear(call, part, contrasts, tol) for part in _frames(frame, response, headers)]
    return SeveralFits(frame, fits, headers)


def _frames(frame: ModelFrame, response: Matrix, headers: list[str] | None) -> Iterator[ModelFrame]:
    response_label, terms = next(iter(frame.columns)), frame.terms
    for place, column in enumerate(response.numbers.T):
        name = Name((headers and headers[place]) or f"Y{place + 1}")
        own = replace(terms, formula=terms.formula._replace(response=name))
        yield replace(frame, terms=own, columns=frame.columns | {response_label: doubles(column)})
