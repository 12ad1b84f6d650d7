"""The settings of a loess fit."""

from typing import Literal, NamedTuple

from formula_repl.errors import RxError


class LoessOptions(NamedTuple):
    span: float
    degree: int
    family: Literal["gaussian", "symmetric"]
    surface: Literal["interpolate", "direct"] = "interpolate"
    statistics: Literal["approximate", "exact", "none"] = "approximate"
    trace_hat: Literal["exact", "approximate"] = "exact"
    # A cell is cut while it holds more than this share of a neighbourhood.
    cell: float = 0.2
    # Of a robust fit, counting the first, which is least squares.
    iterations: int = 4
    normalize: bool = True
    # The places of the predictors that take no part in distances, and of those with no square.
    parametric: tuple[int, ...] = ()
    drop_square: tuple[int, ...] = ()

    def parameters(self, predictors: int) -> int:
        """How many coefficients a local polynomial has. A constant is counted as a plane."""
        if self.degree < 2:
            return predictors + 1
        return (predictors + 1) * (predictors + 2) // 2 - len(self.drop_square)

    def aiming_at(self, equivalent: float, predictors: int) -> "LoessOptions":
        """With the span that gives about so many equivalent parameters."""
        if not equivalent > 0:
            raise RxError("'enp.target' must be positive")
        count = self.parameters(predictors) if self.degree else 1
        return self._replace(span=1.2 * count / equivalent)

    def check(self, rows: int, predictors: int) -> None:
        if not 1 <= predictors <= 4:
            raise RxError(f"loess takes one to four predictors, not {predictors}")
        if self.degree not in (0, 1, 2):
            raise RxError("'degree' must be 0, 1 or 2")
        if not (0 < self.span < 1e100 and 0 < self.cell < 1e100 and self.iterations > 0):
            raise RxError("'span', 'cell' and 'iterations' must be positive")
        if rows * min(self.span, 1) + 1e-5 < 2:
            raise RxError(
                f"a span of {self.span:.3g} is too small for {rows} rows",
                hint="Raise 'span', or fit a straight line.",
            )
        if len(self.parametric) == predictors:
            raise RxError("'parametric' must leave some predictor to be fitted locally")
        if self.drop_square and (self.degree < 2 or predictors == 1):
            raise RxError("'drop.square' needs degree 2, and more than one predictor")
