"""Tests of counts and proportions."""

from functools import partial

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.models.classical.exact_counts import (
    AS_LIKELY,
    TiltedCount,
    exact_p_value,
    first_cell_chances,
)
from formula_repl.models.classical.htest import Question, htest
from formula_repl.numerics import special
from formula_repl.numerics.distributions.exact_tables import chance_of_no_likelier
from formula_repl.numerics.distributions.laws import BETA, BINOMIAL, CHI_SQUARED, NORMAL
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.limits import require_memory


def goodness_of_fit(
    observed: Vector, shares: Floats, data_name: str, simulated: Floats | None = None
) -> Vector:
    counts = as_floats(observed)
    expected = counts.sum() * shares
    return _chi_squared_test(
        "Chi-squared test for given probabilities",
        observed,
        doubles(expected, observed.name_vector),
        expected * (1 - shares),
        len(counts) - 1.0,
        data_name,
        simulated,
    )


def independence(
    observed: Vector, data_name: str, simulated: Floats | None = None, *, correct: bool
) -> Vector:
    counts = as_floats(observed).reshape(observed.dim or (), order="F")
    total, rows, columns = counts.sum(), counts.sum(axis=1), counts.sum(axis=0)
    expected = rows[:, None] * columns / total
    variances = expected * ((1 - rows / total)[:, None] * (1 - columns / total))
    correct = correct and counts.size == 4 and simulated is None
    yates = min(0.5, np.abs(counts - expected).min()) if correct else 0
    return _chi_squared_test(
        "Pearson's Chi-squared test" + (" with Yates' continuity correction" if yates else ""),
        observed,
        doubles(expected.ravel("F")).with_attrs(observed.only("dim", "dimnames")),
        variances.ravel("F"),
        (len(rows) - 1) * (len(columns) - 1),
        data_name,
        simulated,
        yates,
    )


def exact_independence(counts: Floats, question: Question, simulated: Floats | None) -> Vector:
    """Fisher's test for a table larger than 2 by 2, which has no direction."""
    if question.alternative != "two.sided":
        raise RxError("a one-sided test needs a 2 by 2 table")
    method = "Fisher's Exact Test for Count Data"
    if simulated is None:
        p_value = chance_of_no_likelier(counts.astype(int))
    else:
        rarities = special.gammaln(simulated + 1).sum(axis=1) * AS_LIKELY
        p_value = (1 + np.count_nonzero(rarities >= special.gammaln(counts + 1).sum())) / (
            1 + len(rarities)
        )
        method += f" with simulated p-value\n\t (based on {len(rarities)} replicates)"
    return htest(
        p_value=p_value,
        alternative=question.alternative,
        method=method,
        data_name=question.data_name,
    )


def symmetry(counts: Floats, data_name: str, *, correct: bool) -> Vector:
    """McNemar's test, and Bowker's extension of it to larger tables."""
    pairs = np.triu_indices_from(counts, 1)
    gaps, totals = np.abs(counts - counts.T)[pairs], (counts + counts.T)[pairs]
    correct = correct and len(gaps) == 1 and bool(gaps.any())
    statistic = float(((gaps - correct) ** 2 / totals).sum())
    return htest(
        statistic={"McNemar's chi-squared": statistic},
        parameter={"df": float(len(gaps))},
        p_value=CHI_SQUARED.at(statistic, len(gaps), lower=False),
        method="McNemar's Chi-squared test" + " with continuity correction" * correct,
        data_name=data_name,
    )


def _chi_squared_test(
    method: str,
    observed: Vector,
    expected: Vector,
    variances: Floats,
    df: float,
    data_name: str,
    simulated: Floats | None,
    yates: float = 0,
) -> Vector:
    """`simulated` has a row of counts for each sample drawn under the null hypothesis."""
    excess = as_floats(observed) - expected.data
    if simulated is None:
        statistic = _pearson_statistic(excess, expected.data, yates)
        p_value = CHI_SQUARED.at(statistic, df, lower=False)
    else:
        statistic = float((excess**2 / expected.data).sum())
        others = ((simulated - expected.data) ** 2 / expected.data).sum(axis=1)
        p_value = (1 + np.count_nonzero(others * AS_LIKELY >= statistic)) / (1 + len(others))
        method += f" with simulated p-value\n\t (based on {len(others)} replicates)"
    return htest(
        statistic={"X-squared": statistic},
        parameter={"df": df if simulated is None else None},
        p_value=p_value,
        method=method,
        data_name=data_name,
        observed=observed,
        expected=expected,
        residuals=lambda: doubles(excess / np.sqrt(expected.data)).with_attrs(observed.attrs),
        stdres=lambda: doubles(excess / np.sqrt(variances)).with_attrs(observed.attrs),
    )


def _pearson_statistic(excess: Floats, expected: Floats, yates: float) -> float:
    if np.count_nonzero(expected < 5):
        warn("Chi-squared approximation may be incorrect")
    return float(((np.abs(excess) - yates) ** 2 / expected).sum())


def one_proportion(x: float, n: float, p: float, question: Question, *, correct: bool) -> Vector:
    """The score test, with Wilson's interval."""
    excess = x - n * p
    yates = min(0.5, abs(excess)) if correct else 0
    statistic = _pearson_statistic(np.array([excess, -excess]), n * np.array([p, 1 - p]), yates)
    tail_share = question.tail_share

    def end(side: int) -> float:
        z = NORMAL.point(tail_share, 0, 1, lower=False)
        share, pull = (x + side * yates) / n, z * z / (2 * n)
        if not 0 < share < 1 and (share > 0) == (side > 0):
            return float(side > 0)
        spread = z * np.sqrt(share * (1 - share) / n + pull / (2 * n))
        return float((share + pull + side * spread) / (1 + 2 * pull))

    return htest(
        statistic={"X-squared": statistic},
        parameter={"df": 1},
        p_value=question.p_value_under(NORMAL, np.sign(excess) * np.sqrt(statistic), 0, 1),
        estimate={"p": x / n},
        null_value={"p": p},
        conf_int=lambda: question.interval(end(-1), end(1), (0, 1)),
        alternative=question.alternative,
        method=f"1-sample proportions test {with_or_without(yates)}",
        data_name=question.data_name,
    )


def several_proportions(
    x: Floats, n: Floats, p: Floats | None, question: Question, *, correct: bool
) -> Vector:
    k, shares, interval = len(x), x / n, None
    yates = 0.5 if correct and k == 2 else 0
    if k == 2 and p is None:
        gap, slack = shares[0] - shares[1], (1 / n).sum()
        yates = min(yates, abs(gap) / slack)
        z = NORMAL.point(question.tail_share, 0, 1, lower=False)
        margin = z * np.sqrt((shares * (1 - shares) / n).sum()) + yates * slack
        interval = question.interval(max(gap - margin, -1), min(gap + margin, 1), (-1, 1))
    expected = n * (x.sum() / n.sum() if p is None else p)
    cells = np.array([x - expected] * 2), np.array([expected, n - expected])
    statistic, df = _pearson_statistic(*cells, yates), k - float(p is None)
    if interval is None:
        question, p_value = Question(question.data_name), CHI_SQUARED.at(statistic, df, lower=False)
    else:
        p_value = question.p_value_under(NORMAL, np.sign(gap) * np.sqrt(statistic), 0, 1)
    names = [f"prop {number + 1}" for number in range(k)]
    aim = "equality of" if p is None else "given"
    return htest(
        statistic={"X-squared": statistic},
        parameter={"df": df},
        p_value=p_value,
        estimate=doubles(shares, names),
        null_value=None if p is None else doubles(p, names),
        conf_int=interval,
        alternative=question.alternative,
        method=f"{k}-sample test for {aim} proportions {with_or_without(yates)}",
        data_name=question.data_name,
    )


def with_or_without(yates: float) -> str:
    return f"{'with' if yates else 'without'} continuity correction"


def binomial_test(x: float, n: float, p: float, question: Question) -> Vector:
    """The exact test, with Clopper and Pearson's interval."""
    require_memory(10 * n, "a table of chances")
    chances = BINOMIAL.density(np.arange(n + 1.0), np.array([n]), np.array([p]))
    share = question.tail_share

    def interval() -> Vector:
        low = BETA.point(share, x, n - x + 1) if x else 0
        high = BETA.point(share, x + 1, n - x, lower=False) if x < n else 1
        return question.interval(low, high, (0, 1))

    return htest(
        statistic={"number of successes": x},
        parameter={"number of trials": n},
        p_value=exact_p_value(chances, int(x), question),
        conf_int=interval,
        estimate={"probability of success": x / n},
        null_value={"probability of success": p},
        alternative=question.alternative,
        method="Exact binomial test",
        data_name=question.data_name,
    )


def fisher_test(counts: Floats, odds: float, question: Question, *, interval: bool) -> Vector:
    """For a 2 by 2 table. Given the margins, its first cell decides the rest."""
    possible, central = first_cell_chances(counts)
    law = TiltedCount(possible, central, int(counts[0, 0] - possible[0]))
    limits = {"conf_int": partial(law.interval, question, question.tail_share)} if interval else {}
    return htest(
        p_value=law.p_value(odds, question),
        **limits,
        estimate=lambda: {"odds ratio": law.estimate()},
        null_value={"odds ratio": float(odds)},
        alternative=question.alternative,
        method="Fisher's Exact Test for Count Data",
        data_name=question.data_name,
    )
