"""Tests that use only the order of the data."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.models.classical.htest import Question, htest
from formula_repl.numerics import special
from formula_repl.numerics.descriptive.association import correlation
from formula_repl.numerics.descriptive.order_statistics import (
    concordance,
    median,
    midranks,
    tie_sizes,
)
from formula_repl.numerics.distributions import null_distributions
from formula_repl.numerics.distributions.laws import CHI_SQUARED, NORMAL, STUDENT
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.numerics.optimisation.brent import find_root
from formula_repl.values.core import Floats, Vector
from formula_repl.values.record import Wrappable

# Unless told otherwise, a sample smaller than this gets an exact p-value.
_EXACT_BELOW = 50
_SPEARMAN_SERIES_BELOW = 1290
_MOST_EXACT_SUMS = 10**6


def kruskal_test(groups: list[Floats], data_name: str) -> Vector:
    statistic = _between_groups(midranks(np.concatenate(groups)), groups)
    return htest(
        statistic={"Kruskal-Wallis chi-squared": statistic},
        parameter={"df": len(groups) - 1},
        p_value=CHI_SQUARED.at(statistic, len(groups) - 1, lower=False),
        method="Kruskal-Wallis rank sum test",
        data_name=data_name,
    )


def fligner_test(groups: list[Floats], data_name: str) -> Vector:
    """Normal scores of the distances from each group's median."""
    ranks = midranks(np.concatenate([np.abs(group - np.median(group)) for group in groups]))
    statistic = _between_groups(normal_quantile((1 + ranks / (len(ranks) + 1)) / 2), groups)
    return htest(
        statistic={"Fligner-Killeen:med chi-squared": statistic},
        parameter={"df": len(groups) - 1.0},
        p_value=CHI_SQUARED.at(statistic, len(groups) - 1, lower=False),
        method="Fligner-Killeen test of homogeneity of variances",
        data_name=data_name,
    )


def _between_groups(scores: Floats, groups: list[Floats]) -> float:
    """The scores' sum of squares between groups, over their variance."""
    sizes, deviations = np.array([len(group) for group in groups]), scores - scores.mean()
    totals = np.add.reduceat(deviations, np.cumsum(sizes) - sizes)
    return float((len(scores) - 1) * (totals**2 / sizes).sum() / (deviations @ deviations))


def spearman_test(
    x: Floats, y: Floats, question: Question, exact: bool | None, continuity: bool
) -> Vector:
    n, rho = len(x), correlation(x, y, "spearman")
    expected = (n**3 - n) / 6
    s = expected * (1 - rho)
    if _can_be_exact(exact is not False, x, y) and n < _SPEARMAN_SERIES_BELOW:
        # A small sum of squared differences means a large correlation.
        above, below = null_distributions.spearman_tails(round(s), n)
        p_value = question.p_value(below, above)
    else:
        r = 1 - s / (expected + continuity)
        p_value = question.p_value_under(STUDENT, r * np.sqrt(np.divide(n - 2, 1 - r * r)), n - 2)
    return _correlation_test("Spearman", {"S": s}, p_value, "rho", rho, question)


def kendall_test(
    x: Floats, y: Floats, question: Question, exact: bool | None, continuity: bool
) -> Vector:
    n, score = len(x), concordance(x, y)
    if _can_be_exact(n < _EXACT_BELOW if exact is None else exact, x, y):
        _require_countable(n * n)
        alike = (score + n * (n - 1) / 2) / 2
        statistic = {"T": alike}
        p_value = _exact_p_value(null_distributions.concordant_pair_chances(n), alike, question)
    else:
        z = (score - continuity * np.sign(score)) / np.sqrt(_kendall_variance(x, y))
        statistic, p_value = {"z": z}, question.p_value_under(NORMAL, z, 0, 1)
    tau = correlation(x, y, "kendall")
    return _correlation_test("Kendall", statistic, p_value, "tau", tau, question)


def _correlation_test(
    author: str, statistic: dict[str, float], p: float, symbol: str, r: float, question: Question
) -> Vector:
    return htest(
        statistic=statistic,
        parameter=None,
        p_value=p,
        estimate={symbol: r},
        null_value={symbol: 0.0},
        alternative=question.alternative,
        method=f"{author}'s rank correlation {symbol}",
        data_name=question.data_name,
    )


def _kendall_variance(x: Floats, y: Floats) -> float:
    def sums(t: Floats) -> Floats:
        return np.array([(t * (t - 1) * factor).sum() for factor in (2 * t + 5, 1, t - 2)])

    whole, a, b = sums(np.array([float(len(x))])), sums(tie_sizes(x)), sums(tie_sizes(y))
    pairs, triples = a[1] * b[1] / (2 * whole[1]), a[2] * b[2] / (9 * whole[2] or 1)
    return float((whole[0] - a[0] - b[0]) / 18 + pairs + triples)


def _can_be_exact(wanted: bool, *samples: Floats, problem: str = "") -> bool:
    if wanted and any(map(_has_ties, samples)):
        warn(problem or "Cannot compute exact p-value with ties")
        return False
    return wanted


def _has_ties(x: Floats) -> bool:
    ordered = np.sort(x)
    return bool(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _require_countable(sums: int) -> None:
    if sums > _MOST_EXACT_SUMS:
        raise RxError("there are too many observations for an exact test", hint="Drop 'exact'.")


def _exact_p_value(chances: Floats, statistic: float, question: Question) -> float:
    return question.p_value(chances[: int(statistic) + 1].sum(), chances[int(statistic) :].sum())


class _RankSum(NamedTuple):
    """A Wilcoxon statistic, with its mean and standard deviation under the null hypothesis."""

    value: float
    mean: float
    sd: float

    def z(self, question: Question, correct: bool) -> float:
        excess = self.value - self.mean
        towards = {"less": -1.0, "greater": 1.0}.get(question.alternative, float(np.sign(excess)))
        return float(np.divide(excess - correct * towards / 2, self.sd))


class Wilcoxon(NamedTuple):
    """The signed rank test of x, or the rank sum test if there is a y."""

    x: Floats
    y: Floats | None
    mu: float
    question: Question
    correct: bool

    def test(self, exact: bool | None, *, interval: bool, paired: bool) -> Vector:
        chances, seen = self._exact_chances(exact), self._statistic(self.mu)
        method = "Wilcoxon signed rank" if self.y is None else "Wilcoxon rank sum"
        if chances is None:
            method += " test with continuity correction" if self.correct else " test"
            p_value = self.question.p_value_under(NORMAL, seen.z(self.question, self.correct), 0, 1)
        else:
            method += " exact test"
            p_value = _exact_p_value(chances, seen.value, self.question)
        return htest(
            statistic={"V" if self.y is None else "W": seen.value},
            parameter=None,
            p_value=p_value,
            null_value={"location" if self.y is None and not paired else "location shift": self.mu},
            alternative=self.question.alternative,
            method=method,
            data_name=self.question.data_name,
            **(self._location(chances) if interval else {}),
        )

    def _statistic(self, shift: float) -> _RankSum:
        x = self.x - shift
        if self.y is None:
            x = x[x != 0]
            ranks = midranks(np.abs(x))
            return _RankSum(ranks[x > 0].sum(), ranks.sum() / 2, math.sqrt(ranks @ ranks) / 2)
        m, n = len(x), len(self.y)
        ranks = midranks(np.concatenate([x, self.y]))
        deviations = ranks - (m + n + 1) / 2
        sd = math.sqrt(m * n * (deviations.dot(deviations) / (m + n - 1)) / (m + n))
        return _RankSum(ranks[:m].sum() - m * (m + 1) / 2, m * n / 2, sd)

    def _exact_chances(self, exact: bool | None) -> Floats | None:
        x, problem = self.x - self.mu, "cannot compute exact p-value with "
        largest = np.count_nonzero(x) if self.y is None else max(len(x), len(self.y))
        wanted = bool(largest < _EXACT_BELOW) if exact is None else exact
        ranked = np.abs(x[x != 0]) if self.y is None else np.concatenate([x, self.y])
        is_untied = _can_be_exact(wanted, ranked, problem=problem + "ties")
        if wanted and len(ranked) < len(x):
            warn(problem + "zeroes")
            return None
        if not is_untied:
            return None
        _require_countable(len(x) * len(x if self.y is None else self.y))
        if self.y is None:
            return null_distributions.signed_rank_chances(len(x))
        return null_distributions.rank_sum_chances(len(x), len(self.y))

    def _location(self, chances: Floats | None) -> dict[str, Wrappable]:
        """The Hodges-Lehmann estimate, and the shifts that the test would not reject."""
        low, high, estimate = self._searched() if chances is None else self._counted(chances)
        name = "(pseudo)median" if self.y is None else "difference in location"
        return {"conf_int": self.question.interval(low, high), "estimate": {name: estimate}}

    def _counted(self, chances: Floats) -> tuple[float, float, float]:
        if self.y is None:
            shifts = np.sort(np.add.outer(self.x, self.x)[np.triu_indices(len(self.x))]) / 2
        else:
            shifts = np.sort(np.subtract.outer(self.x, self.y), axis=None)
        depth = int(np.searchsorted(chances.cumsum(), self.question.tail_share - 1e-14))
        if depth == 0:
            raise _too_few_for_level()
        return shifts[depth - 1], shifts[-depth], median(shifts)

    def _searched(self) -> tuple[float, float, float]:
        if self.y is None:
            kept = self._replace(x=self.x[self.x != self.mu])
            ends = kept.x.min(initial=self.x.max()), kept.x.max(initial=self.x.min())
        else:
            kept, ends = self, (self.x.min() - self.y.max(), self.x.max() - self.y.min())

        def shift_at(z: float, correct: bool) -> float:
            def miss(shift: float) -> float:
                return kept._statistic(shift).z(self.question, correct) - z

            low, high = ((end, miss(end)) for end in ends)
            if low[1] > 0 > high[1]:
                return find_root(miss, low, high, tol=1e-4).x
            if self.y is None or math.isnan(low[1] + high[1]):
                raise _too_few_for_level()
            return float(low[0] if low[1] <= 0 else high[0])

        z = NORMAL.point(self.question.tail_share, 0, 1, lower=False)
        return shift_at(z, self.correct), shift_at(-z, self.correct), shift_at(0, False)


def _too_few_for_level() -> RxError:
    hint = "Lower 'conf.level', or drop 'conf.int'."
    return RxError("there are too few distinct values for an interval at this level", hint=hint)


def one_sample_ks(
    x: Floats, cdf: Callable[[Floats], Floats], question: Question, exact: bool | None
) -> Vector:
    n, has_ties = len(x), _has_ties(x)
    if has_ties:
        warn("ties should not be present for the one-sample Kolmogorov-Smirnov test")
    lead = cdf(np.sort(x)) - np.arange(n) / n
    d = _ks_distance((1 / n - lead).max(), lead.max(), question)
    exact = n < 100 and not has_ties if exact is None else exact
    if not exact:
        p_value = _ks_limit(d, n, question)
    elif question.alternative == "two.sided":
        from scipy.stats import kstwo

        p_value = float(kstwo.sf(d, n))
    else:
        p_value = float(special.smirnov(n, d))
    return _ks_test(d, p_value, "one", exact, question)


def two_sample_ks(x: Floats, y: Floats, question: Question, exact: bool | None) -> Vector:
    m, n, pooled = len(x), len(y), np.sort(np.concatenate([x, y]))
    x_share, y_share = (np.searchsorted(np.sort(s), pooled, "right") / len(s) for s in (x, y))
    d = _ks_distance((x_share - y_share).max(), (y_share - x_share).max(), question)
    compared = np.append(pooled[1:] != pooled[:-1], True)
    exact = m * n < 10_000 if exact is None else exact
    if exact:
        sizes = (n, m) if question.alternative == "less" else (m, n)
        two_sided = question.alternative == "two.sided"
        p_value = null_distributions.smirnov_upper(d, *sizes, compared, two_sided=two_sided)
    else:
        if not compared.all():
            warn("p-value will be approximate in the presence of ties")
        p_value = _ks_limit(d, m * n / (m + n), question)
    return _ks_test(d, p_value, "two", exact, question)


def _ks_distance(above: float, below: float, question: Question) -> float:
    return float({"greater": above, "less": below}.get(question.alternative, max(above, below)))


def _ks_limit(d: float, n: float, question: Question) -> float:
    if question.alternative == "two.sided":
        return float(special.kolmogorov(math.sqrt(n) * d))
    return math.exp(-2 * n * d * d)


def _ks_test(d: float, p_value: float, samples: str, exact: bool, question: Question) -> Vector:
    other = "the null hypothesis" if samples == "one" else "that of y"
    symbol, alternative = {
        "two.sided": ("D", "two-sided"),
        "less": ("D^-", f"the CDF of x lies below {other}"),
        "greater": ("D^+", f"the CDF of x lies above {other}"),
    }[question.alternative]
    return htest(
        statistic={symbol: d},
        p_value=p_value,
        alternative=alternative,
        method=f"{'Exact' if exact else 'Asymptotic'} {samples}-sample Kolmogorov-Smirnov test",
        data_name=question.data_name,
        exact=exact,
    ).with_class("ks.test", "htest")
