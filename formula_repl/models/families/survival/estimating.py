"""Estimate survival curves, by Kaplan and Meier's product or from a Cox fit, and compare them."""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.curves import COUNTS, Curve, Scale, limits
from formula_repl.numerics.keys import order_by_keys, run_starts
from formula_repl.numerics.survival.risk_sets import FollowUp, RiskSets, running_totals, totals_by
from formula_repl.values.core import Floats, Ints
from formula_repl.values.factor import Factor


class Method(NamedTuple):
    has_errors: bool
    scale: Scale
    level: float
    # Is the curve exp(-hazard), and not the product?
    is_exponential: bool = False
    # Do tied events leave the risk set one at a time, as Fleming and Harrington have it?
    splits_ties: bool = False

    def estimates(
        self, surv: Floats, errors: Floats, hazard: Floats, hazard_errors: Floats
    ) -> dict[str, Floats]:
        found = {"surv": surv, "std.err": errors, "cumhaz": hazard, "std.chaz": hazard_errors}
        if not self.has_errors:
            return {name: found[name] for name in ("surv", "cumhaz")}
        return found | limits(surv, errors, self.scale, self.level)


def _counts(sets: RiskSets, weights: Floats) -> dict[str, Floats]:
    at_risk, events = sets.sums(weights)
    # Rounding must not leave survivors where every row has its event.
    is_last = np.equal(*sets.sums((weights > 0).astype(float)))
    at_risk = np.where(is_last, events, at_risk)
    return dict(zip(COUNTS, (sets.times, at_risk, events, sets.leaving(weights)[0]), strict=True))


def kaplan_meier(
    label: str, follow_up: FollowUp, weights: Floats, clusters: Ints | None, method: Method
) -> Curve:
    """The errors are Greenwood's, or with `clusters` the infinitesimal jackknife's."""
    sets = RiskSets(follow_up, every_time=True)
    counts = _counts(sets, weights)
    at_risk, events = np.where(counts["n.risk"] > 0, counts["n.risk"], 1), counts["n.event"]
    steps, variances = events / at_risk, events / at_risk**2
    if method.splits_ties:
        ties = sets.leaving((weights > 0).astype(float))[1].astype(np.int64)
        slots = np.repeat(np.arange(sets.size), ties)
        each = events[slots] / ties[slots]
        left = at_risk[slots] - each * (np.arange(len(slots)) - (np.cumsum(ties) - ties)[slots])
        steps, variances = (totals_by(slots, each / left**n, sets.size) for n in (1, 2))

    def errors_of(slopes: Floats, sizes: Floats) -> Floats:
        if clusters is None:
            return np.sqrt(np.cumsum(slopes))
        return _jackknife(sets, weights, clusters, slopes, 1 / sizes)

    hazard, hazard_errors = np.cumsum(steps), errors_of(variances, at_risk)
    surv, errors = np.exp(-hazard), hazard_errors
    if not method.is_exponential:
        surv = np.cumprod(1 - events / at_risk)
        errors = errors_of(events / (at_risk * (at_risk - events)), at_risk - events)
    estimates = method.estimates(surv, errors, hazard, hazard_errors)
    return Curve(label, len(weights), counts, {n: own[:, None] for n, own in estimates.items()})


def _jackknife(
    sets: RiskSets, weights: Floats, clusters: Ints, slopes: Floats, jumps: Floats
) -> Floats:
    """A row's influence grows by `slopes` while it is at risk, and drops by `jumps` at its event.

    So a cluster's is a + r G(t), where G totals the slopes, and a and r change only when one of its
    rows comes or goes. The sums over clusters of a^2, a r and r^2 then give every time's variance.
    """
    is_finite = np.cumsum(~np.isfinite(slopes)) == 0
    growth = np.append(np.cumsum(np.where(is_finite, slopes, 0)), 0)
    entry = np.full(len(weights), sets.size) if sets.entry is None else sets.entry
    slots = np.append(np.where(entry < sets.size, entry + 1, 0), sets.exit)
    drops = np.where(sets.event & is_finite[sets.exit], jumps[sets.exit], 0)
    a = np.append(-weights * growth[entry], weights * (growth[sets.exit] - drops))
    owners = np.tile(clusters, 2)
    order = order_by_keys([owners, slots])
    bounds = np.append(np.flatnonzero(run_starts(owners[order])), len(order))
    changes = np.array([a, np.append(weights, -weights)])[:, order]
    after = running_totals(changes, bounds)
    before, growth = after - changes, growth[:-1]
    aa, ar, rr = (
        np.cumsum(np.bincount(slots[order], after[i] * after[j] - before[i] * before[j], sets.size))
        for i, j in ((0, 0), (0, 1), (1, 1))
    )
    variances = np.maximum(aa + 2 * ar * growth + rr * growth**2, 0)
    return np.where(is_finite, np.sqrt(variances), np.inf)


def cox_curves(
    fit: CoxFit, x: Floats, offset: Floats | None, strata: Ints | None, method: Method
) -> list[Curve]:
    """Each stratum's curves for all the rows of `x`, or with `strata` each row's in its own."""
    own, baseline = fit.sample, fit.baseline()
    sets = RiskSets(own.follow_up, own.sets.row_strata, every_time=True)
    counts, records = _counts(sets, own.weights), np.bincount(sets.row_strata)
    offset = np.zeros(len(x)) if offset is None else offset

    def curve(stratum: int, rows: list[int]) -> Curve:
        slots = slice(*sets.bounds[stratum : stratum + 2])
        times = FollowUp(None, sets.times[slots], counts["n.event"][slots] > 0)
        found = [baseline.between(times, sets.strata[slots], x[[n]], offset[[n]]) for n in rows]
        hazard, errors = np.transpose(found, (1, 2, 0))
        estimates = method.estimates(np.exp(-hazard), errors, hazard, errors)
        label = own.strata.levels[stratum] if own.strata else ""
        return Curve(label, records[stratum], {n: c[slots] for n, c in counts.items()}, estimates)

    if strata is None:
        return [curve(stratum, list(range(len(x)))) for stratum in range(len(records))]
    return [curve(stratum, [row]) for row, stratum in enumerate(strata.tolist())]


class LogRank(NamedTuple):
    """`observed` and `expected` have a row for each group and a column for each stratum."""

    observed: Floats
    expected: Floats
    variance: Floats
    statistic: float
    df: int


def log_rank(follow_up: FollowUp, groups: Factor, strata: Factor | None, rho: float) -> LogRank:
    """Harrington and Fleming's family, which weighs each event by the pooled curve to the rho."""
    if len(groups.levels) < 2:
        raise RxError("there is only one group, so there is nothing to compare")
    sets = RiskSets(follow_up, strata and strata.codes)
    sums = [sets.sums((groups.codes == code) * 1.0) for code in range(len(groups.levels))]
    at_risk, events = np.transpose(sums, (1, 0, 2))
    total, ended = at_risk.sum(axis=0), events.sum(axis=0)
    logs = np.log(np.maximum(1 - ended / total, np.finfo(float).tiny))
    weights, shares = np.exp(rho * (sets.so_far(logs) - logs)), at_risk / total
    observed, expected = (
        np.array([totals_by(sets.strata, row * weights, len(sets.bounds) - 1) for row in own])
        for own in (events, shares * ended)
    )
    spread = shares * weights**2 * ended * (total - ended) / np.maximum(total - 1, 1)
    variance = np.diag(spread.sum(axis=1)) - spread @ shares.T
    tested = np.flatnonzero(expected.sum(axis=1) > 0)[1:]
    excess, block = (observed - expected).sum(axis=1)[tested], variance[np.ix_(tested, tested)]
    statistic = float(excess @ np.linalg.pinv(block, 1e-12, hermitian=True) @ excess)
    return LogRank(observed, expected, variance, statistic, len(tested))
