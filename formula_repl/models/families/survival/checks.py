"""The residuals of a Cox fit, and the test that its hazards are proportional."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.survival.solving import Sample
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.numerics.keys import stable_order
from formula_repl.numerics.survival.partial_likelihood import Hazards
from formula_repl.numerics.survival.risk_sets import RiskSets
from formula_repl.values.core import Floats, Ints, Mask


def deviance_residuals(martingale: Floats, events: Floats) -> Floats:
    logs = events * np.log(np.where(events > 0, events - martingale, 1))
    return np.asarray(np.copysign(np.sqrt(np.abs(-2 * (martingale + logs))), martingale))


class EventResiduals(NamedTuple):
    """Schoenfeld's residuals, for the rows with an event in order of stratum and time."""

    rows: Ints
    values: Floats

    @classmethod
    def of(cls, hazards: Hazards) -> "EventResiduals":
        sets = hazards.sets
        order = stable_order(sets.exit[sets.event])
        return cls(np.flatnonzero(sets.event)[order], hazards.schoenfeld[order])


class Proportionality(NamedTuple):
    """`table` has a statistic, its df and a p-value for each name, and then for all together."""

    names: list[str]
    table: Floats
    rows: Ints
    # For each event: its time as transformed, and the scaled residuals, which estimate beta(t).
    x: Floats
    y: Floats
    variance: Floats


def transformed_by_km(sample: Sample) -> Floats:
    """For each row, one less the Kaplan-Meier curve of all the rows just before its time."""
    sets = RiskSets(sample.follow_up, every_time=True)
    at_risk, events = sets.sums(np.ones(len(sample.weights)))
    return np.asarray(1 - np.append(1, np.cumprod(1 - events / at_risk))[sets.exit])


def proportionality(
    sample: Sample,
    hazards: Hazards,
    coefficients: Floats,
    groups: dict[str, Mask],
    times: Floats,
    single_df: bool,
) -> Proportionality:
    """The score test for adding x g(t), of Grambsch and Therneau (1994). `times` holds g.

    Each of `groups` marks some of the coefficients that are not aliased.
    """
    kept, sets = np.flatnonzero(~np.isnan(coefficients)), sample.sets
    if not len(kept):
        raise RxError("a model with no coefficients has nothing to test")
    if len(times) != len(sample.weights) or not np.isfinite(times[sets.event]).all():
        raise RxError("'transform' must give a finite number for the time of each event")
    rows, residuals = EventResiduals.of(hazards)
    residuals, coefficients = residuals[:, kept], coefficients[kept]
    centred, by_slot = times[rows] - times[rows].mean(), np.zeros(sets.size)
    if not np.ptp(centred):
        raise RxError("all the events are at one time, so no change over time can be tested")
    by_slot[sets.exit[rows]] = centred
    plain, mixed, squared = (hazards.information(by_slot**n)[np.ix_(kept, kept)] for n in range(3))
    score = (centred * sample.weights[rows]) @ residuals
    left = squared - mixed @ np.linalg.solve(plain, mixed)
    # A term of several columns is drawn as one: its part of the linear predictor.
    shares = np.column_stack(
        [own * coefficients if own.sum() > 1 else own * 1.0 for own in groups.values()]
    )
    unit = np.eye(len(kept))
    tested = [
        shares[:, [i]] if single_df else unit[:, own] for i, own in enumerate(groups.values())
    ]
    statistics = [
        (score @ own) @ np.linalg.solve(own.T @ left @ own, score @ own) for own in (*tested, unit)
    ]
    df = np.array([own.shape[1] for own in (*tested, unit)], float)
    table = np.column_stack([statistics, df, chi_square_upper(np.array(statistics), df)])
    variance = np.linalg.inv(
        shares.T @ plain @ shares / _events_informing(sets, shares.T @ sample.x[kept])
    )
    levels = [1.0 if own.sum() > 1 else coefficients[own][0] for own in groups.values()]
    scaled = residuals @ shares @ variance + levels
    return Proportionality(list(groups), table, rows, times[rows], scaled, variance.astype(float))


def _events_informing(sets: RiskSets, values: Floats) -> Floats:
    """For each pair of terms, the events of the strata within which both vary."""
    first = np.unique(sets.row_strata, return_index=True)[1][sets.row_strata]
    varies = np.array([np.bincount(sets.row_strata, own != own[first]) > 0 for own in values])
    return np.asarray(np.maximum(varies * np.bincount(sets.row_strata, sets.event) @ varies.T, 1))
