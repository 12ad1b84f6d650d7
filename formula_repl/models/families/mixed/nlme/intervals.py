"""nlme's intervals for variance parameters: Wald's, on scales that have no bounds."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.nlme.fit import NlmeFit
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.random_effects import Component
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.numerics.mixed.optimiser import differences
from formula_repl.values.core import Floats


class Limits(NamedTuple):
    """A row of lower limit, estimate and upper limit for each name."""

    names: list[str]
    rows: Floats


class VarianceIntervals:
    def __init__(self, fit: NlmeFit, level: float) -> None:
        self._fit, self._count = fit, fit.structure.count
        self._at = fit.model.with_sigma(fit.optimum.parameters)
        curvature = fit.model.curvature_with_sigma(fit.optimum.parameters)
        if fit.is_singular() or np.linalg.eigvalsh(curvature)[0] <= 0:
            raise RxError(
                "cannot get confidence intervals on var-cov components:"
                " Non-positive definite approximate variance-covariance",
                hint='A variance is at its limit, or is not determined. Use which = "fixed".',
            )
        self._covariance = 2 * np.linalg.inv(curvature) * t_multiplier(level, math.inf) ** 2

    def _around(self, values: Floats, slopes: Floats) -> Floats:
        reach = np.sqrt(((self._covariance @ slopes) * slopes).sum(axis=0))
        return np.column_stack([values - reach, values, values + reach])

    def of_sigma(self) -> Floats:
        def log_sigma(at: Floats) -> Floats:
            return at[-1:] - self._fit.residual_structure.log_level(at[self._count : -1])

        rows = self._around(log_sigma(self._at), differences(log_sigma, self._at))
        return np.asarray(np.exp(rows[0]) * self._fit.model.units.of_response)

    def of_term(self, place: int) -> Limits:
        fit, part = self._fit, self._fit.matrices.random[place]
        width, shape = len(part.names), part.bar.shape
        deviations = 1 if shape in ("identity", "exchangeable") else width
        pairs = {"unstructured": width * (width - 1) // 2, "exchangeable": 1}.get(shape, 0)
        first, second = (indices[:pairs] for indices in np.triu_indices(width, 1))
        lowest = -1 / (width - 1) if shape == "exchangeable" else -1

        def unbounded(at: Floats) -> Floats:
            covariance = fit.structure.term_covariances(at[: self._count])[place]
            logs = np.log(covariance.diagonal()[:deviations]) / 2 + at[-1]
            correlation = correlations(covariance)[first, second]
            return np.append(logs, np.log((correlation - lowest) / (1 - correlation)))

        rows = np.exp(self._around(unbounded(self._at), differences(unbounded, self._at)))
        rows[:deviations] *= fit.model.units.of_response
        rows[deviations:] = (rows[deviations:] + lowest) / (rows[deviations:] + 1)
        if deviations < width:
            names = ["std. dev", "corr."] if pairs else [f"sd({fit.matrices.term_names[place]})"]
            return Limits(names, rows)
        names = [
            f"cor({part.names[i]},{part.names[j]})" for i, j in zip(first, second, strict=True)
        ]
        return Limits([*(f"sd({name})" for name in part.names), *names], rows)

    def of_residuals(self) -> list[Limits]:
        """In the order of `NlmeFit.estimated`."""
        fit, phi = self._fit, self._at[self._count : -1]
        reach = np.sqrt(self._covariance.diagonal()[self._count : -1])
        found = []
        for low, own, high in zip(
            *(fit.estimated(phi + way * reach) for way in (-1, 0, 1)), strict=True
        ):
            rows = np.column_stack([each.free.data for each in (low, own, high)])
            found.append(Limits(own.free.names or [], rows))
        structure = fit.residual_structure
        if (
            structure.correlation
            and not structure.correlation.is_elementwise
            and not structure.is_fixed
        ):

            def natural(at: Floats) -> Floats:
                return np.asarray(fit.estimated(at[self._count : -1])[0].free.data)

            found[0] = found[0]._replace(
                rows=self._around(natural(self._at), differences(natural, self._at))
            )
        return found


def fixed_limits(fit: NlmeFit, level: float) -> Floats:
    return np.column_stack(CoefficientTable.of(fit.estimates, fit.table.df).limits(level))


def component_limits(fit: NlmeFit, components: Sequence[Component], level: float) -> Floats:
    """A row for each, which is NaN for the residual's and wherever there is no interval."""
    known: dict[tuple[str, str], Floats] = {}
    with suppress(RxError):
        found = VarianceIntervals(fit, level)
        for place, group in enumerate(fit.matrices.term_names):
            names, rows = found.of_term(place)
            known |= {(group, name): row[::2] for name, row in zip(names, rows, strict=True)}
    keys = [
        (c.group, f"cor({c.first},{c.second})" if c.second else f"sd({c.first})")
        for c in components
    ]
    return np.array([known.get(key, [np.nan] * 2) for key in keys])
