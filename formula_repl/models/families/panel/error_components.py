"""Random effects by feasible generalized least squares, as in Baltagi's panel econometrics.

Each method takes sums of squares within and between groups, of the residuals of some first
regression, and equates them to their expectations.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.absorption.regression import Reduced
from formula_repl.values.core import Floats
from formula_repl.values.limits import require_memory

Method = Literal["swar", "walhus", "amemiya", "nerlove"]

_TOL = 1e-7
_Projection = Callable[[Floats], Floats]


class Components(NamedTuple):
    """The variance of the rows' own errors, and that of each effect."""

    idiosyncratic: float
    effects: list[float]

    def theta(self, place: int, counts: Floats) -> Floats:
        """The share of its group's mean that a row gives up."""
        return 1 - (1 + counts * self.effects[place] / self.idiosyncratic) ** -0.5

    def whitened(self, columns: Floats, effects: Sequence[Effect]) -> Floats:
        """Columns whose errors are independent."""
        first = effects[0]
        theta = self.theta(0, first.counts)[first.codes]

        def once(x: Floats) -> Floats:
            return x - theta * group_means(x, first)[:, first.codes]

        if len(effects) == 1 or not self.effects[1]:
            return once(columns)
        require_memory(3 * len(theta) * effects[1].size, "two-way random effects")
        _, sizes, axes = np.linalg.svd(once(np.eye(effects[1].size)[:, effects[1].codes]), False)
        columns = once(columns)
        return np.asarray(columns - (columns @ axes.T * self.theta(1, sizes**2)) @ axes)


def group_means(columns: Floats, groups: Effect) -> Floats:
    totals = np.reshape([groups.totals(column) for column in columns], (-1, groups.size))
    return totals / groups.counts


def estimate_components(
    columns: Floats,
    effects: Sequence[Effect],
    method: Method,
    is_balanced: bool,
    has_intercept: bool,
) -> Components:
    """`columns` are the regressors and then the response. A variance below zero becomes zero."""
    nrow, absorber = columns.shape[1], Absorber(effects)
    # The methods that start from fixed effects have an intercept among those.
    is_centred = has_intercept or method in ("amemiya", "nerlove")
    raw_norms = np.linalg.norm(columns, axis=1)
    if is_centred:
        columns = columns - columns.mean(axis=1)[:, None]
    norms = np.maximum(np.linalg.norm(columns, axis=1), _TOL * raw_norms)

    def within(x: Floats) -> Floats:
        return absorber.within(list(x)).columns if len(x) else x

    def between(effect: Effect) -> _Projection:
        return lambda x: group_means(x, effect)[:, effect.codes]

    forms = [within, *map(between, effects)]
    firsts = {"swar": forms, "walhus": [lambda x: x] * len(forms)}.get(
        method, [within] * len(forms)
    )
    fits = [_First.of(columns, norms, first) for first in firsts]
    squares = np.array(
        [np.sum(form(f.residuals[None]) ** 2) for form, f in zip(forms, fits, strict=True)]
    )
    if method == "nerlove":
        return Components(
            squares[0] / nrow, _effect_variances(fits[0].residuals, absorber, effects)
        )
    df_within = nrow - sum(effect.size - 1 for effect in effects) - 1
    if is_balanced and method != "swar":
        own = squares[0] / df_within
        found = [
            own,
            *(
                (s / e.size - own) * e.size / nrow
                for s, e in zip(squares[1:], effects, strict=True)
            ),
        ]
    else:
        # On a balanced panel, plm counts an intercept even if there is none.
        means = 1 if is_centred or is_balanced else 0
        spreads = [means * np.sum(effect.counts**2) / nrow for effect in effects]
        traces = [[df_within, *[0.0] * len(effects)]] + [
            [
                own.size - means,
                *(
                    (nrow if e is own else own.size) - s
                    for e, s in zip(effects, spreads, strict=True)
                ),
            ]
            for own in effects
        ]
        losses = [fit.losses(form, effects) for form, fit in zip(forms, fits, strict=True)]
        expected = np.array(traces) - losses
        if is_balanced:  # One effect then averages out of the other's means.
            expected[1:, 1:] = np.diag(expected.diagonal()[1:])
        if (expected.diagonal() < 1e-8).any():
            raise RxError(
                "there are too few groups, or rows within them, to estimate the random effects",
                hint='The groups must outnumber the coefficients, unless random.method = "walhus".',
            )
        found = np.linalg.solve(expected, squares).tolist()
    return Components(found[0], [max(variance, 0.0) for variance in found[1:]])


class _First(NamedTuple):
    """A first regression. Its residuals are y - X'(Ly), where L holds the `loadings`."""

    x: Floats
    loadings: Floats
    residuals: Floats

    @classmethod
    def of(cls, columns: Floats, norms: Floats, projection: _Projection) -> "_First":
        projected, count = projection(columns), len(columns) - 1
        fit = Reduced.of(projected, None, norms, _TOL).regress(count, range(count))
        loadings = fit.unscaled_covariance @ projected[fit.kept]
        return cls(columns[fit.kept], loadings, fit.misfit_weights(count + 1, count) @ columns)

    def losses(self, form: _Projection, effects: Sequence[Effect]) -> list[float]:
        """What estimating the slopes takes from a form's expectation, for each variance."""
        formed = form(self.x)
        summed = [group_means(self.loadings, e) * e.counts for e in effects]
        images = [self.loadings, *(s[:, e.codes] for s, e in zip(summed, effects, strict=True))]
        return [
            float(
                2 * np.sum(image * formed) - np.sum(formed @ self.x.T * (image @ self.loadings.T))
            )
            for image in images
        ]


def _effect_variances(
    residuals: Floats, absorber: Absorber, effects: Sequence[Effect]
) -> list[float]:
    """Nerlove's: the variances of the fixed effects themselves."""
    variances = []
    found = absorber.coefficients(absorber.within([residuals]), np.ones(1))
    for effect, values in zip(effects, found, strict=True):
        variances.append(float(values[0][effect.codes].var() * effect.size / (effect.size - 1)))
    return variances
