"""Covariances and correlations between the columns of two matrices."""

from typing import Literal, TypeAlias

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.descriptive.order_statistics import concordance, midranks
from formula_repl.numerics.sums import mean, total

Method: TypeAlias = Literal["pearson", "kendall", "spearman"]


def association(x: Floats, y: Floats, method: Method, *, scaled: bool) -> Floats:
    """Covariances, or correlations if `scaled`. A column with a NaN gives NaN."""
    if len(x) < 2:
        return np.full((x.shape[1], y.shape[1]), np.nan)
    left = _scores(x, method)
    right = left if y is x else _scores(y, method)
    if method == "kendall":
        joint = np.array([[_kendall(a, b) for b in right] for a in left])
    elif len(left) == len(right) == 1:
        joint = np.array([[_product(left[0], right[0])]])
    else:
        joint = left @ right.T / (len(x) - 1)
    if not scaled:
        return joint
    with_itself = _kendall if method == "kendall" else _product
    spreads = (np.sqrt([with_itself(column, column) for column in side]) for side in (left, right))
    return np.asarray(np.clip(joint / np.outer(*spreads), -1, 1))


def pairwise_association(x: Floats, y: Floats, method: Method, *, scaled: bool) -> Floats:
    """Like `association`, with each pair of columns using the rows that both have."""
    result = np.empty((x.shape[1], y.shape[1]))
    for i, j in np.ndindex(result.shape):
        both = ~(np.isnan(x[:, i]) | np.isnan(y[:, j]))
        pair = x[both, i, None], y[both, j, None]
        result[i, j] = association(*pair, method, scaled=scaled).item()
    return result


def correlation(x: Floats, y: Floats, method: Method = "pearson") -> float:
    """Of two vectors."""
    if method == "kendall" or len(x) < 2:
        return float(association(x[:, None], y[:, None], method, scaled=True).item())
    a, b = _centred(x, method), _centred(y, method)
    ratio = _product(a, b) / (np.sqrt(_product(a, a)) * np.sqrt(_product(b, b)))
    return float(max(min(ratio, 1.0), -1.0))


def as_correlation(covariance: Floats) -> Floats:
    spread = np.sqrt(np.diag(covariance))
    correlation: Floats = covariance / np.outer(spread, spread)
    return correlation


def _scores(columns: Floats, method: Method) -> Floats:
    """One row for each column, ranked and centred as the method needs."""
    if method == "kendall":
        return columns.T
    return np.array([_centred(column, method) for column in columns.T])


def _centred(x: Floats, method: Method) -> Floats:
    x = midranks(x) if method == "spearman" else x
    return x - mean(x)


def _product(a: Floats, b: Floats) -> float:
    return total(a * b) / (len(a) - 1)


def _kendall(a: Floats, b: Floats) -> float:
    return np.nan if np.isnan(a).any() or np.isnan(b).any() else 2 * concordance(a, b)
