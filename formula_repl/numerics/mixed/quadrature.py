"""Adaptive Gauss-Hermite quadrature, for one random effect in each level of one grouping.

Each level's integral is taken at nodes that are centred on its mode and scaled by its curvature
there (Liu and Pierce, 1994). One node is Laplace's approximation.
"""

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.mixed.covariance import Structure
from formula_repl.numerics.mixed.laplace import Laplace, Mode, Slopes
from formula_repl.numerics.mixed.response import Response


class Quadrature(Laplace):
    def __init__(
        self, structure: Structure, x: Floats, offset: Floats, response: Response, nodes: int
    ) -> None:
        super().__init__(structure, x, offset, response)
        self._nodes, weights = np.polynomial.hermite_e.hermegauss(nodes)
        self._log_weights = np.log(weights / weights.sum()) + self._nodes**2 / 2

    def value(self, mode: Mode) -> float:
        return self.slopes(mode).value

    def constant(self, mode: Mode) -> float:
        """lme4 leaves it out, so that its likelihood is relative to the saturated model's."""
        return 0.0

    def slopes(self, mode: Mode) -> Slopes:
        response, effects, (grouping,) = self.response, self.effects, self.effects.groupings
        codes, z, factor = grouping.codes, grouping.columns[0], float(mode.factors[0][0, 0])
        information = mode.products[0, 0][0, 0]
        scales = (1 + factor**2 * information) ** -0.5
        effect_at = mode.spherical + self._nodes[:, None] * scales
        logs = self._log_weights[:, None] - effect_at**2 / 2
        reach = factor * z * scales[codes]
        scores = np.empty((len(self._nodes), len(codes)))
        for place, node in enumerate(self._nodes):
            rows = response.at(mode.rows.eta + node * reach)
            deviances = response.family.unit_deviance(response.observed.y, rows.means)
            logs[place] -= np.bincount(codes, deviances * response.observed.weights) / 2
            scores[place] = rows.scores
        shares = np.exp(logs - logs.max(axis=0))
        totals = shares.sum(axis=0)
        value = -2 * float((logs.max(axis=0) + np.log(totals * scales)).sum())
        shares /= totals

        sums = effects.gather(scores)
        pulls = shares * (factor * sums - effect_at)
        # The value's slope in each level's 1 + factor² information, which sets its scale.
        in_curvature = scales**2 * (1 + scales * (self._nodes @ pulls))
        observed, weight_slopes = response.curvatures(mode.rows)
        in_eta = in_curvature[codes] * (factor * z) ** 2 * weight_slopes
        in_eta, (in_factor,) = self.through_mode(mode, observed, in_eta, -2 * pulls.sum(axis=0))
        in_factor += (
            effects.gather(in_eta) @ mode.spherical + 2 * factor * in_curvature @ information
        )
        in_factor -= 2 * (shares * sums * effect_at).sum()
        in_eta -= 2 * np.einsum("kn,kn->n", shares.take(codes, 1), scores)
        return Slopes(value, [in_factor], self.x @ in_eta)
