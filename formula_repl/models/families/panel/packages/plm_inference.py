"""What follows from a fit of `plm`: its summary, covariances, effects and tests."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.classical.htest import htest
from formula_repl.models.diagnostics.auxiliary import Unweighted
from formula_repl.models.families.panel.error_components import group_means
from formula_repl.models.families.panel.fit import INTERCEPT
from formula_repl.models.families.panel.packages.plm import PlmFit
from formula_repl.models.families.panel.stage import Stage, solved_stage
from formula_repl.models.families.panel.standard_errors import lagged_products
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.statistic import ChiSquareTest, FTest
from formula_repl.numerics.absorption.clusters import clustered_products
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.solver.blocks import PlainRows
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, Wrappable, present

Correction = Literal["HC0", "sss", "HC1", "HC2", "HC3", "HC4"]


@dataclass(frozen=True)
class PlmSummary:
    """`source` is the code that gave another covariance matrix, and `df` goes with its F test."""

    description: ClassVar[str] = "the summary of a fit from plm()"

    fit: PlmFit
    estimates: Estimates
    df: int
    source: str | None

    @property
    def test(self) -> FTest:
        return self.fit.slopes_test(math.inf if self.fit.uses_z else self.df, self.estimates)

    def joint_test(self, as_f: bool) -> Vector:
        found = self.fit.slopes_test(self.df, self.estimates)
        test = found if as_f else ChiSquareTest(found.statistic * found.df_model, found.df_model)
        robust = "" if self.source is None else f" (robust), vcov: {self.source}"
        title = f"{'F' if as_f else 'Wald'} test for joint significance{robust}"
        return reported(self.fit, test, title, "at least one coefficient is not null", "Chisq")

    def to_value(self) -> Record:
        fit = self.fit
        table = CoefficientTable.of(self.estimates, math.inf if fit.uses_z else fit.df_residual)
        parts: dict[str, Part] = {
            **fit.parts(),
            "coefficients": table_value(table),
            "r.squared": doubles([fit.r_squared, fit.adjusted(fit.r_squared)], ["rsq", "adjrsq"]),
            "fstatistic": lambda: self.joint_test(not fit.uses_z),
        }
        return Record(self, present(parts), ["summary.plm", "plm", "panelmodel"])


def table_value(table: CoefficientTable) -> Vector:
    letter = table.statistic_name
    headers = ["Estimate", "Std. Error", f"{letter}-value", f"Pr(>|{letter}|)"]
    return matrix(np.column_stack(table[1:5]), table.names, headers, nan_is_na=False)


def reported(
    fit: PlmFit,
    test: FTest | ChiSquareTest,
    method: str,
    alternative: str,
    name: str = "chisq",
    data_name: str | None = None,
) -> Vector:
    parameter: dict[str, Wrappable] = {"df": test[1]}
    if isinstance(test, FTest):
        name, parameter = "F", {"df1": test.df_model, "df2": test.df_residual}
    return htest(
        statistic={name: test.statistic},
        p_value=test.p_value,
        parameter=parameter,
        method=method,
        data_name=data_name or deparse(fit.formula.node),
        alternative=alternative,
    )


def white(stage: Stage, groups: Effect, method: str, correction: Correction) -> Floats:
    count = groups.size if method == "arellano" else stage.nrow
    residuals, basis = _corrected_residuals(stage, count, correction), stage.basis
    if method == "arellano":
        return _sandwich(stage, clustered_products(basis * residuals, groups))
    squares = residuals**2
    squares = group_means(squares[None], groups)[0][groups.codes] if method == "white2" else squares
    return _sandwich(stage, basis * squares @ basis.T)


def autocorrelated(
    stage: Stage, periods: Effect, units: Effect | None, lag: int | None, correction: Correction
) -> Floats:
    lag = int(periods.size**0.25) if lag is None else lag
    if lag < 0:
        raise RxError("'maxlag' must be zero or more")
    scores = stage.basis * _corrected_residuals(
        stage, stage.nrow if units else periods.size, correction
    )
    return _sandwich(stage, lagged_products(scores, periods, units, lag))


def _sandwich(stage: Stage, filling: Floats) -> Floats:
    return stage.regression.root @ filling @ stage.regression.root.T


def _corrected_residuals(stage: Stage, clusters: int, correction: Correction) -> Floats:
    """plm counts no effects, either among the parameters or in the leverages."""
    n, df = stage.nrow, np.float64(stage.nrow - stage.rank)
    factor: Floats | float = 1
    if correction == "HC1":
        factor = n / df
    elif correction == "sss":
        factor = (n - 1) / df * clusters / np.float64(clusters - 1)
    elif correction != "HC0":
        hat = stage.design_leverages
        powers: dict[str, Floats | int] = {
            "HC2": 1,
            "HC3": 2,
            "HC4": np.minimum(4, hat / hat.mean()),
        }
        factor = (1 - hat) ** -powers[correction]
    return stage.weighted_residuals * np.sqrt(factor)


def fixed_effects(
    fit: PlmFit, which: str | None, kind: str
) -> tuple[list[str], Floats, Floats | None]:
    """The levels, their effects and, in a one-way fit, the standard errors of those."""
    direction, stage = fit.setting.direction, fit.stage
    if fit.setting.kind != "within" or (direction != "twoways" and which not in (None, direction)):
        raise RxError("the fit has no such fixed effects")
    place = int(direction == "twoways" and which == "time")
    effect, names, values = (
        stage.effects[place],
        fit.level_names[place],
        fit.effect_values[place][0],
    )
    if direction == "twoways":
        values = values + fit.effect_values[1 - place][0][0]
    weights = np.ones(stage.nrow) if stage.weights is None else stage.weights
    sizes = effect.totals(weights)
    means = np.array([effect.totals(x * weights) for x in fit.given_regressors]) / sizes
    own = 1 / sizes
    if kind == "dfirst":
        names, values, means, own = (
            names[1:],
            values[1:] - values[0],
            means[:, 1:] - means[:, :1],
            own[1:] + own[0],
        )
    elif kind == "dmean":
        values = values - np.average(values, weights=sizes)
    variances = fit.sigma**2 * own + np.sum(means * (fit.covariance.matrix @ means), axis=0)
    return names, values, None if direction == "twoways" else np.sqrt(variances)


def random_effects(fit: PlmFit, which: str | None) -> tuple[list[str], Floats]:
    """The levels, and each one's mean residual, shrunk as if there were no other effect."""
    direction, components = fit.setting.direction, fit.components
    if components is None or (direction != "twoways" and which not in (None, direction)):
        raise RxError("the fit has no such random effects")
    is_time = (which or direction) == "time"
    effect, variance = fit.shape[is_time], components.effects[-1 if is_time else 0]
    fitted = fit.stage.regression.coefficients @ fit.given_regressors
    totals = effect.totals(fit.response - fitted - (0 if fit.offset is None else fit.offset))
    values = totals * variance / (effect.counts * variance + components.idiosyncratic)
    return fit.setting.identifiers[is_time].level_names(fit.frame, effect), values


def overall_intercept(fit: PlmFit) -> tuple[float, float]:
    """The mean of a within fit's effects over its rows, and its standard error."""
    if fit.setting.kind != "within":
        raise RxError("an overall intercept needs a within fit")
    weights = np.ones(fit.nobs) if fit.stage.weights is None else fit.stage.weights
    means = fit.given_regressors @ weights / weights.sum()
    variance = fit.sigma**2 / weights.sum() + means @ fit.covariance.matrix @ means
    return float(np.average(fit.summed_effects, weights=weights)), math.sqrt(variance)


def wooldridge(fit: PlmFit) -> FTest:
    """With no serial correlation, a within residual follows the last by -1 / (T - 1)."""
    if fit.setting.kind != "within":
        raise RxError("this test needs a within fit")
    later = fit.shape.later_rows
    columns = [np.ones(len(later)), fit.residuals[later - 1], fit.residuals[later]]
    stage = solved_stage(columns, None, (), 0, [0, 1], None, DEFAULT_TOL)
    if stage.rank < 2:
        raise RxError("the units have too few rows for this test")
    gap = stage.regression.coefficients[1] + 1 / (fit.shape.periods.size - 1)
    variance = white(stage, fit.shape.units.at(later), "arellano", "HC0")[1, 1]
    return FTest(float(gap**2 / variance), 1, stage.df_residual)


def hausman(first: Estimates, second: Estimates) -> ChiSquareTest:
    names = [name for name in first.names if name in second.names and name != INTERCEPT]
    if not names:
        raise RxError("the two fits have no slope in common")
    a, b = (each.at([each.names.index(name) for name in names]) for each in (first, second))
    gap, scale = a.values - b.values, np.outer(a.standard_errors, a.standard_errors)
    try:
        solved = np.linalg.solve((a.covariance - b.covariance) / scale, gap / a.standard_errors)
    except np.linalg.LinAlgError:
        raise RxError(
            "the two fits have the same covariances, so they cannot be compared"
        ) from None
    return ChiSquareTest(abs(float(gap / a.standard_errors @ solved)), len(names))


def effects_test(within: PlmFit, pooled: PlmFit) -> FTest:
    count = pooled.df_residual - within.df_residual
    if count <= 0 or within.nobs != pooled.nobs:
        raise RxError("this needs a within fit and then a pooled one, to the same rows")
    gain = pooled.stage.residual_ss - within.stage.residual_ss
    return FTest(gain / count / within.sigma**2, count, within.df_residual)


def honda(residuals: Floats, groups: Effect) -> tuple[float, float]:
    """The normal statistic for a random effect (Baltagi and Li, 1990), and the pairs behind it."""
    pairs = np.sum(groups.counts**2) - len(residuals)
    excess = np.sum(groups.totals(residuals) ** 2) / (residuals @ residuals) - 1
    return float(len(residuals) * excess / np.sqrt(2 * pairs)), float(pairs)


def transformed_regression(fit: PlmFit) -> Unweighted:
    if fit.instruments is not None or fit.stage.weights is not None:
        raise RxError("this test needs a fit with neither instruments nor weights")
    return Unweighted(PlainRows(fit.stage.design.T, False), fit.transformed_response)


def unit_correlations(fit: PlmFit) -> tuple[Floats, Floats]:
    """For each pair of units: their residuals' correlation, and the periods that they share."""
    units, periods = fit.stage_shape
    fit.shape.require_distinct("this test")
    require_memory(6 * units.size**2, "the correlations between units")
    values, seen = np.zeros((2, units.size, periods.size))
    values[units.codes, periods.codes], seen[units.codes, periods.codes] = fit.residuals, 1
    counts, sums = seen @ seen.T, values @ seen.T
    spreads = counts * (values**2 @ seen.T) - sums**2
    pairs = np.triu(counts > 1, 1)
    products = (counts * (values @ values.T) - sums * sums.T)[pairs]
    return products / np.sqrt((spreads * spreads.T)[pairs]), counts[pairs]
