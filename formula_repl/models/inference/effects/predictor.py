"""A fit's predictions for any rows, as `Quantities`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows, fitted_data
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.lazy import cached_property
from formula_repl.models.inference.delta_method import slopes_of
from formula_repl.models.inference.effects.grid import rows_of
from formula_repl.models.inference.effects.named_columns import with_plain_names
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Basis, HasLinearPredictor, Model, Predicts
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats
from formula_repl.values.environment import Evaluate
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import Groups

# An average is taken over blocks of rows whose slopes have about this many cells.
_BLOCK_CELLS = 2**22
# A direction of the standardised design with less spread than this is one that no row takes.
_LEAST_SPREAD = 1e-7


class Aliasing(NamedTuple):
    """The directions in a fit's design, once standardised, along which no fitted row changes."""

    recipe: Recipe
    centres: Floats
    scales: Floats
    directions: Floats

    @classmethod
    def of(cls, fit: Predicts) -> "Aliasing | None":
        """What can be estimated does not depend on the coding, so the default one serves."""
        recipe = build_recipe(fit.frame.with_terms(fit.terms), ContrastChoice())
        x = Design.of(fit.frame, recipe).block(slice(None))[fit.counted_rows]
        centres = np.zeros(x.shape[1])
        if fit.terms.has_intercept:
            centres[1:] = x[:, 1:].mean(axis=0)
        x -= centres
        spreads = np.sqrt(np.mean(x**2, axis=0))
        scales = np.where(spreads > 1e-14 * np.abs(centres), spreads, np.fmax(np.abs(centres), 1))
        _, sizes, directions = np.linalg.svd(np.linalg.qr(x / scales, mode="r"))
        rank = np.count_nonzero(sizes > _LEAST_SPREAD * sizes.max(initial=0))
        return cls(recipe, centres, scales, directions[rank:].T) if rank < len(scales) else None

    def standardised(self, rows: NewRows) -> Floats:
        return (rows.design(self.recipe).block(slice(None)) - self.centres) / self.scales


class Level(NamedTuple):
    """The overall level of a fit whose effects were absorbed, and so have no covariances.

    Were a slope other than it is, those effects would keep the fit through the mean of the data. So
    a prediction's slopes are measured from that mean, and the level there has an error of its own.
    Holding the effects still instead would give errors that change with each predictor's origin.
    """

    centres: Floats
    variance: float

    @classmethod
    def of(cls, fit: HasLinearPredictor, rows: NewRows) -> "Level":
        basis = fit.basis(rows)
        eta = basis.times(fit.estimates.values)
        weights = np.ones(len(eta)) if fit.prior_weights is None else fit.prior_weights
        pulls = weights * fit.link.slope(eta)
        scores = weights * (as_floats(fit.frame.variables[0]) - fit.link.inverse(eta))
        variance = scores @ scores / pulls.sum() ** 2 * fit.nobs / max(fit.df_residual, 1)
        return cls(pulls @ basis.x / pulls.sum(), float(variance))


def degrees_of_freedom(fit: Model, found: Quantities) -> Floats:
    """The fit's own for each quantity, or NaN for one that cannot be estimated."""
    is_kept, is_known = ~np.isnan(fit.estimates.values), found.is_estimable
    contrasts = np.zeros((np.count_nonzero(is_known), len(is_kept)))
    contrasts[:, is_kept] = found.gradients[is_known, : np.count_nonzero(is_kept)]
    df = np.full(len(found), np.nan)
    df[is_known] = fit.degrees_of_freedom(contrasts) if len(contrasts) else []
    return df


@dataclass(frozen=True)
class Predictor:
    """With several outcomes, all the rows come for the first, then for the next, and so on."""

    fit: Predicts
    evaluate: Evaluate
    # One of `fit.scales`. None is the usual one.
    scale: str | None = None
    # Replaces the fit's own covariance of the coefficients that are not aliased.
    covariance: Floats | None = None
    # False leaves out the effects of a mixed model's groups.
    includes_groups: bool = True

    @property
    def scale_name(self) -> str:
        return self.scale or self.fit.effect_scale

    @property
    def outcome_count(self) -> int:
        return len(self.fit.outcomes or [None])

    @cached_property
    def coefficients(self) -> Estimates:
        own = self.fit.estimates.without_aliased()
        own = own if self.covariance is None else own._replace(covariance=self.covariance)
        return own.with_independent("(Level)", 0, self.level.variance) if self.level else own

    @cached_property
    def level(self) -> Level | None:
        if isinstance(self.fit, HasLinearPredictor) and self.fit.absorbed_effects:
            return Level.of(self.fit, self.rows(None))
        return None

    @cached_property
    def aliasing(self) -> Aliasing | None:
        fit = self.fit
        has_aliased = bool(np.isnan(fit.estimates.values).any())
        if not has_aliased and isinstance(fit, HasLinearPredictor):
            # Some families leave aliased columns out of their estimates.
            first = rows_of(fitted_data(self._frame), [0])
            has_aliased = fit.basis(self.rows(first)).estimable is not None
        return Aliasing.of(fit) if has_aliased else None

    @cached_property
    def _frame(self) -> ModelFrame:
        return with_plain_names(self.fit.frame)

    @cached_property
    def _has_groups(self) -> bool:
        return self.fit.random_effects is not None

    def rows(self, data: Frame | None) -> NewRows:
        return NewRows(self.fit.frame if data is None else self._frame, data, self.evaluate)

    def at(self, data: Frame) -> Quantities:
        fit, rows, scale = self.fit, self.rows(data), self.scale_name
        own = fit.estimates.values
        is_linked = not fit.outcomes and scale in ("link", "response")
        if isinstance(fit, HasLinearPredictor) and is_linked:
            eta = self.linear(fit.basis(rows), rows)
            if self.includes_groups and self._has_groups:
                eta = replace(eta, values=fit.predict(rows, "link", own))
            if scale == "link" or fit.link.name == "identity":
                return eta
            return eta.through(fit.link.inverse(eta.values), fit.link.slope(eta.values))

        def predicted(at: Floats) -> Floats:
            return fit.predict(rows, scale, at).ravel(order="F")

        slopes = slopes_of(predicted, fit.estimates)
        return self._judged(predicted(own), slopes, rows, self.outcome_count)

    def linear(self, basis: Basis, rows: NewRows) -> Quantities:
        """The linear predictor that a basis of these rows gives."""
        own = self.fit.estimates.values
        x = basis.x - self.level.centres if self.level else basis.x
        x = x[:, ~np.isnan(own)] if np.isnan(own).any() else x
        slopes = np.column_stack([x, np.ones(len(x))]) if self.level else x
        return self._judged(basis.times(own), slopes, rows)

    def _judged(self, values: Floats, slopes: Floats, rows: NewRows, count: int = 1) -> Quantities:
        if self.aliasing is None:
            return Quantities(values, slopes, self.coefficients)
        each = np.eye(count)
        slopes = np.hstack([slopes, np.kron(each, self.aliasing.standardised(rows))])
        unseen = np.asarray(np.kron(each, self.aliasing.directions))
        return Quantities(values, slopes, self.coefficients, unseen)

    def averaged(
        self, each: Callable[[Frame], Quantities], data: Frame, groups: Groups, shares: Floats
    ) -> Quantities:
        """Each group's total of what `each` gives for its rows, times their shares."""
        count = self.outcome_count
        step = max(256, _BLOCK_CELLS // (count * max(len(self.coefficients.values), 1)))

        def totals(start: int) -> Quantities:
            rows = np.arange(start, min(start + step, data.nrow))
            block = data if len(rows) == data.nrow else rows_of(data, rows)
            codes = np.add.outer(groups.size * np.arange(count), groups.codes[rows]).ravel()
            cells = Groups(codes, groups.size * count)
            return each(block).totals(cells, np.tile(shares[rows], count))

        return reduce(add, map(totals, range(0, data.nrow, step)))
