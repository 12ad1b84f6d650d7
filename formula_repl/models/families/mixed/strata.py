"""Analysis of variance with `Error()` strata (Yates, 1935; Chambers and Hastie, 1992, chapter 5).

The rows are rotated so that each error term has rows of its own, and what no error term explains
is "Within". The fixed terms are then fitted separately in each of these strata.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.parts import part_of
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.lazy import cached_property
from formula_repl.models.families.linear.anova import SumsOfSquares
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.mixed.design import ALIASING, MixedDesign
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Basis, HasLinearPredictor, Measures
from formula_repl.numerics.solver.householder import CompactQR
from formula_repl.numerics.solver.least_squares import least_squares
from formula_repl.numerics.solver.links import LINKS, Link
from formula_repl.syntax.nodes import Call, Constant, Node, call
from formula_repl.values.core import Floats, Ints, Vector, doubles, strings
from formula_repl.values.record import Part, Record

GRAND_MEAN, WITHIN = "(Intercept)", "Within"


@dataclass(frozen=True)
class Stratum:
    """Rotated rows, the first of which is row `start`. `x` has every fixed column."""

    name: str
    start: int
    x: Floats
    y: Floats
    # The columns that have any part in this stratum.
    present: Ints

    @cached_property
    def decomposition(self) -> CompactQR:
        return CompactQR.of(self.x[:, self.present], ALIASING)

    @property
    def estimated(self) -> Ints:
        return self.present[self.decomposition.pivot[: self.decomposition.rank]]

    @cached_property
    def effects(self) -> Floats:
        return self.decomposition.times(self.y[:, None], transpose=True).ravel()

    @property
    def df_residual(self) -> int:
        return len(self.y) - self.decomposition.rank

    @property
    def residual_ss(self) -> float:
        return float((self.effects[self.decomposition.rank :] ** 2).sum())

    @property
    def is_balanced(self) -> bool:
        triangle = np.abs(np.triu(self.decomposition.packed[: self.decomposition.rank]))
        return bool(np.triu(triangle, 1).sum() <= 1e-8 * np.trace(triangle))

    def sums(self, recipe: Recipe) -> SumsOfSquares:
        owners = np.array(recipe.assign, dtype=np.int64)[self.estimated]
        df, sums = np.bincount(owners), np.bincount(owners, self.effects[: len(owners)] ** 2)
        shown, names = np.flatnonzero(df), [GRAND_MEAN, *recipe.terms.labels]
        return SumsOfSquares(
            [*(names[term] for term in shown), "Residuals"],
            np.append(df[shown], self.df_residual).astype(float),
            np.append(sums[shown], self.residual_ss),
        )


@dataclass(frozen=True)
class StratumView:
    """One stratum of a fit, as R code sees it."""

    description: ClassVar[str] = "a stratum of a fit from aov()"

    stratum: Stratum
    recipe: Recipe

    @property
    def coefficients(self) -> Vector:
        stratum = self.stratum
        values = stratum.decomposition.coefficients(stratum.y[:, None]).ravel()
        is_known = ~np.isnan(values)
        return doubles(values[is_known], [self.recipe.names[p] for p in stratum.present[is_known]])

    def to_value(self) -> Record:
        stratum = self.stratum
        rows = strings(str(stratum.start + row + 1) for row in range(len(stratum.y)))
        fitted = stratum.decomposition.projected(stratum.y[:, None]).ravel()
        parts: dict[str, Part] = {
            "coefficients": self.coefficients,
            "residuals": doubles(stratum.y - fitted, rows),
            "fitted.values": doubles(fitted, rows),
            "rank": stratum.decomposition.rank,
            "df.residual": stratum.df_residual,
        }
        return Record(self, parts, ["aov_stratum"])


@dataclass(frozen=True)
class StrataFit(HasLinearPredictor):
    """Its estimates weigh each stratum by its own residual variance."""

    description: ClassVar[str] = "a fit from aov() with Error()"

    recipe: Recipe
    matrices: MixedDesign
    strata: list[Stratum]
    # The last stratum's, on the rows of the data.
    residuals: Floats

    @property
    def classes(self) -> tuple[str, ...]:
        return "aovlist", "listof"

    @property
    def link(self) -> Link:
        return LINKS["identity"]

    def basis(self, rows: NewRows) -> Basis:
        return self.matrices.basis(rows)

    @cached_property
    def _by_error(self) -> list[tuple[Floats, Floats, int]]:
        """Each residual's X'X and X'y over its variance, and its degrees of freedom. The grand
        mean has no residual, and shares that of the next stratum."""
        found: list[tuple[Floats, Floats, int]] = []
        waiting: list[Stratum] = []
        for stratum in self.strata:
            if waiting or len(stratum.present):
                waiting.append(stratum)
            if stratum.name == GRAND_MEAN or not waiting:
                continue
            if not stratum.df_residual or not stratum.residual_ss:
                raise RxError(f"the stratum '{stratum.name}' has no residual to judge its terms by")
            x = np.vstack([each.x for each in waiting])[:, self.matrices.kept]
            scaled = x.T * stratum.df_residual / stratum.residual_ss
            found.append(
                (
                    scaled @ x,
                    scaled @ np.concatenate([each.y for each in waiting]),
                    stratum.df_residual,
                )
            )
            waiting = []
        if not found:
            raise RxError("the fit has no coefficients that a residual could judge")
        return found

    @cached_property
    def estimates(self) -> Estimates:
        information, sums, _ = (np.sum(part, axis=0) for part in zip(*self._by_error, strict=True))
        covariance = np.asarray(np.linalg.inv(information))
        return Estimates(
            self.matrices.names, covariance @ sums, covariance, self.matrices.column_terms
        )

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        """Satterthwaite's, for a variance that is a sum over the strata."""
        spread = contrasts @ self.estimates.covariance
        shares = np.array(
            [((spread @ information) * spread).sum(axis=1) for information, _, _ in self._by_error]
        )
        df = np.array([own for _, _, own in self._by_error])
        with np.errstate(invalid="ignore"):
            return np.asarray(shares.sum(axis=0) ** 2 / (1 / df @ shares**2))

    def measures(self) -> Measures:
        return {"nobs": self.nobs}

    def parts(self) -> dict[str, Part]:
        return {stratum.name: StratumView(stratum, self.recipe) for stratum in self.strata}


def fit_strata(made_by: Call, frame: ModelFrame, error: Node, choice: ContrastChoice) -> StrataFit:
    recipe = build_recipe(frame, choice)
    right = call("+" if frame.terms.has_intercept else "-", call("(", error), Constant(1.0))
    errors = build_recipe(part_of(frame, right), ContrastChoice("contr.helmert", "contr.poly"))
    _advise_on_numbers(errors)
    x, y = Design.of(frame, recipe).block(slice(None)), numeric_response(frame)
    rotation = _Rotation(Design.of(frame, errors))
    y, kept = y if frame.offset is None else y - frame.offset, rotation.kept
    rotated = rotation.times(np.column_stack([x, y]), transpose=True)
    if len(kept) < len(errors.names):
        warn("Error() model is singular")
    names = [GRAND_MEAN, *errors.terms.labels, WITHIN]
    owners = np.full(frame.nrow, len(names) - 1)
    owners[: len(kept)] = np.array(errors.assign)[kept]
    sizes = np.linalg.norm(rotated[int(errors.terms.has_intercept) :, :-1], axis=0)
    floors = ALIASING * sizes + 1e-13 * np.linalg.norm(x, axis=0)
    strata = []
    for owner, start in zip(*np.unique(owners, return_index=True), strict=True):
        rows = rotated[owners == owner]
        is_present = np.linalg.norm(rows[:, :-1], axis=0) > floors
        strata.append(
            Stratum(
                names[owner],
                int(start),
                rows[:, :-1] * is_present,
                rows[:, -1],
                np.flatnonzero(is_present),
            )
        )
    last, residuals = strata[-1], np.zeros((frame.nrow, 1))
    residuals[last.start :] = last.decomposition.projected(last.y[:, None], residual=True)
    residuals = rotation.times(residuals, transpose=False)
    return StrataFit(
        made_by, frame, recipe, MixedDesign.of(frame, recipe, []), strata, residuals.ravel()
    )


class _Rotation:
    """Q, of the QR decomposition of the error terms' columns that are `kept`."""

    def __init__(self, errors: Design) -> None:
        from scipy.linalg import qr

        self.kept = least_squares(errors, np.zeros(errors.shape[0]), None, ALIASING).kept
        self._reflectors = qr(
            errors.block(slice(None))[:, self.kept], overwrite_a=True, mode="raw"
        )[0]

    def times(self, columns: Floats, *, transpose: bool) -> Floats:
        from scipy.linalg.lapack import dormqr

        room = 64 * columns.shape[1]
        return np.asarray(
            dormqr("L", "T" if transpose else "N", *self._reflectors, columns, room)[0]
        )


def _advise_on_numbers(errors: Recipe) -> None:
    for variable in sorted(
        {v for term in errors.terms.terms for v in term} - errors.categoricals.keys()
    ):
        name = errors.terms.variable_labels[variable]
        advise(
            f"'{name}' in Error() is a number, so it is fitted as a slope with one degree of"
            f" freedom; if it labels subjects or conditions, write factor({name})"
        )
