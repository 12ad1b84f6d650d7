"""Tests within blocks or strata."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.classical.count_tests import with_or_without
from formula_repl.models.classical.exact_counts import TiltedCount, first_cell_chances
from formula_repl.models.classical.htest import Question, htest
from formula_repl.numerics import special
from formula_repl.numerics.descriptive.order_statistics import midranks
from formula_repl.numerics.distributions.laws import CHI_SQUARED, NORMAL
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.values.core import Floats, Vector
from formula_repl.values.limits import require_memory


def friedman_test(blocks: Floats, data_name: str) -> Vector:
    """`blocks` has a row for each block and a column for each treatment."""
    ranks, df = _centred_ranks(blocks), blocks.shape[1] - 1.0
    statistic = float(df * (ranks.sum(axis=0) ** 2).sum() / (ranks**2).sum())
    return htest(
        statistic={"Friedman chi-squared": statistic},
        parameter={"df": df},
        p_value=CHI_SQUARED.at(statistic, df, lower=False),
        method="Friedman rank sum test",
        data_name=data_name,
    )


def quade_test(blocks: Floats, data_name: str) -> Vector:
    """Like Friedman's, but a block with a wider range counts for more."""
    scores = midranks(np.ptp(blocks, axis=1))[:, None] * _centred_ranks(blocks)
    count, df = len(blocks), blocks.shape[1] - 1.0
    between = (scores.sum(axis=0) ** 2).sum() / count
    statistic = float((count - 1) * between / ((scores**2).sum() - between))
    return htest(
        statistic={"Quade F": statistic},
        parameter={"num df": df, "denom df": (count - 1) * df},
        p_value=f_upper(statistic, df, (count - 1) * df),
        method="Quade test",
        data_name=data_name,
    )


def _centred_ranks(blocks: Floats) -> Floats:
    return np.array([midranks(block) - (len(block) + 1) / 2 for block in blocks])


def general_association(tables: Floats, data_name: str) -> Vector:
    """The test of Landis, Heyman and Koch (1978). The first axis of `tables` is the stratum."""
    excess, covariance = _excess_and_covariance(tables)
    if np.linalg.matrix_rank(covariance) < len(excess):
        raise RxError("a row or column of the table is empty, or never varies within a stratum")
    statistic = float(excess @ np.linalg.solve(covariance, excess))
    return htest(
        statistic={"Cochran-Mantel-Haenszel M^2": statistic},
        parameter={"df": float(len(excess))},
        p_value=CHI_SQUARED.at(statistic, len(excess), lower=False),
        method="Cochran-Mantel-Haenszel test",
        data_name=data_name,
    )


def common_odds_ratio(tables: Floats, question: Question, *, correct: bool) -> Vector:
    """For 2 by 2 tables, with the interval of Robins, Breslow and Greenland (1986)."""
    excess, variance = (part.item() for part in _excess_and_covariance(tables))
    yates = 0.5 if correct and abs(excess) >= 0.5 else 0
    z = np.sign(excess) * (abs(excess) - yates) / np.sqrt(variance)
    a, b, c, d = tables.reshape(-1, 4).T
    sizes = a + b + c + d
    agreeing, crossed, diagonal = a * d / sizes, b * c / sizes, (a + d) / sizes
    shares = agreeing / agreeing.sum() + crossed / crossed.sum()
    error = np.sqrt(shares @ (diagonal / agreeing.sum() + (1 - diagonal) / crossed.sum()) / 2)
    ratio = float(agreeing.sum() / crossed.sum())
    reach = np.exp(NORMAL.point(question.tail_share, 0, 1, lower=False) * error)
    return htest(
        statistic={"Mantel-Haenszel X-squared": float(z**2)},
        parameter={"df": 1.0},
        p_value=question.p_value_under(NORMAL, z, 0, 1),
        conf_int=question.interval(ratio / reach, ratio * reach, (0, math.inf)),
        estimate={"common odds ratio": ratio},
        null_value={"common odds ratio": 1.0},
        alternative=question.alternative,
        method=f"Mantel-Haenszel chi-squared test {with_or_without(yates)}",
        data_name=question.data_name,
    )


def exact_common_odds_ratio(tables: Floats, question: Question) -> Vector:
    """Given every margin, the sum of the first cells is a sum of hypergeometric counts."""
    lowest, logs = 0.0, np.zeros(1)
    for table in tables:
        possible, own = first_cell_chances(table)
        require_memory(3 * len(own) * (len(own) + len(logs)), "a table of chances")
        shifted = np.full((len(own), len(own) + len(logs) - 1), -np.inf)
        for shift, chance in enumerate(own):
            shifted[shift, shift : shift + len(logs)] = logs + chance
        lowest, logs = lowest + possible[0], special.logsumexp(shifted, axis=0)
    total = float(tables[:, 0, 0].sum())
    law = TiltedCount(np.arange(lowest, lowest + len(logs), dtype=float), logs, int(total - lowest))
    return htest(
        statistic={"S": total},
        p_value=law.p_value(1, question),
        conf_int=law.interval(question, question.tail_share),
        estimate={"common odds ratio": law.estimate()},
        null_value={"common odds ratio": 1.0},
        alternative=question.alternative,
        method="Exact conditional test of independence in 2 x 2 x k tables",
        data_name=question.data_name,
    )


def _excess_and_covariance(tables: Floats) -> tuple[Floats, Floats]:
    """Of the counts outside the last row and column, summed over the strata."""
    excesses, covariances = [], []
    for table in tables:
        size = table.sum()
        rows, columns = table.sum(axis=1)[:-1] / size, table.sum(axis=0)[:-1] / size
        excesses.append((table[:-1, :-1] - size * np.outer(rows, columns)).ravel())
        down, across = (np.diag(shares) - np.outer(shares, shares) for shares in (rows, columns))
        covariances.append(size**2 / (size - 1) * np.kron(down, across))
    return np.sum(excesses, axis=0), np.sum(covariances, axis=0)
