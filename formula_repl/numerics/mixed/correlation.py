"""Correlation among the residuals of a group (Pinheiro and Bates, 2000, section 5.3).

Each structure takes unbounded parameters, and gives a whitener: the map that makes residuals
with that correlation independent. It is the inverse of the Cholesky factor, applied by group.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints

Whitened = tuple[Floats, float]


class Series:
    """The rows in order of their group, and where each lies: a time, or a point in space."""

    def __init__(self, groups: Ints, positions: Floats | None) -> None:
        """`positions` is (rows, dimensions). Without it, a group's rows are at 1, 2, 3 ..."""
        by_time = positions is not None and positions.shape[1] == 1
        self.order = np.lexsort(
            [positions[:, 0], groups] if by_time and positions is not None else [groups]
        )
        self.sizes = np.unique(groups, return_counts=True)[1]
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.earlier = np.arange(len(groups)) - np.repeat(self.starts, self.sizes)
        self.positions = self.earlier[:, None] + 1.0 if positions is None else positions[self.order]

    @cached_property
    def gaps(self) -> Floats:
        """From the row before, and infinite for the first of a group."""
        return np.where(self.earlier > 0, np.diff(self.positions[:, 0], prepend=0), np.inf)

    @cached_property
    def batches(self) -> list[tuple[Ints, Floats, Ints]]:
        """For each size of group: the rows, the distinct sets of positions, and each group's."""
        batches = []
        for size in np.unique(self.sizes):
            rows = self.starts[self.sizes == size, None] + np.arange(size)
            patterns, which = np.unique(self.positions[rows], axis=0, return_inverse=True)
            batches.append((rows, patterns, which.ravel()))
        return batches


class Correlation(ABC):
    # Whether each natural parameter depends on its own working one alone.
    is_elementwise = True

    def __init__(self, series: Series) -> None:
        self.series = series

    @property
    @abstractmethod
    def starts(self) -> list[Floats]:
        """Working parameters to choose the best start from."""

    @abstractmethod
    def natural(self, working: Floats) -> Floats: ...

    @abstractmethod
    def working(self, natural: Floats) -> Floats: ...

    @abstractmethod
    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        """The correlations among (..., rows, dimensions) positions."""

    def whiten(self, working: Floats, columns: Floats) -> Whitened:
        """Each (columns, rows) column whitened, and the log determinant of the correlation."""
        order = self.series.order
        in_order, log_determinant = self._whiten_in_order(
            self.natural(working), columns.take(order, 1)
        )
        if not np.isfinite(log_determinant):
            raise FloatingPointError
        whitened = np.empty_like(columns)
        whitened[:, order] = in_order
        return whitened, log_determinant

    def _whiten_in_order(self, natural: Floats, columns: Floats) -> Whitened:
        from scipy.linalg import solve_triangular

        whitened, log_determinant = np.empty_like(columns), 0.0
        for rows, patterns, which in self.series.batches:
            lower = np.linalg.cholesky(self.matrices(natural, patterns))
            log_determinant += 2 * np.log(lower.diagonal(axis1=1, axis2=2)).sum(axis=1)[which].sum()
            if len(patterns) == 1:
                flat = columns[:, rows].reshape(-1, rows.shape[1]).T
                solved = solve_triangular(lower[0], flat, lower=True, check_finite=False)
                whitened[:, rows] = solved.T.reshape(-1, *rows.shape)
            else:
                solved = np.linalg.solve(lower[which], columns[:, rows].transpose(1, 2, 0))
                whitened[:, rows] = solved.transpose(2, 0, 1)
        return whitened, float(log_determinant)


def _logistic(x: Floats) -> Floats:
    return np.asarray((1 + np.tanh(x / 2)) / 2)


def _logit(p: Floats) -> Floats:
    return np.asarray(np.log(p / (1 - p)))


def _lags(positions: Floats) -> Floats:
    return np.abs(positions - positions.swapaxes(-1, -2))


class Autoregressive(Correlation):
    """phi to the power of the lag, at whole times. A row depends on the one before it alone."""

    @property
    def starts(self) -> list[Floats]:
        return [np.array([0.3])]

    def natural(self, working: Floats) -> Floats:
        return np.tanh(working)

    def working(self, natural: Floats) -> Floats:
        return np.arctanh(natural)

    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        return np.asarray(natural[0] ** _lags(positions))

    def _whiten_in_order(self, natural: Floats, columns: Floats) -> Whitened:
        with_previous = natural[0] ** self.series.gaps
        variances = 1 - with_previous**2
        innovations = columns - with_previous * np.roll(columns, 1, axis=1)
        return innovations / np.sqrt(variances), float(np.log(variances).sum())


class ContinuousAutoregressive(Autoregressive):
    """The same at any times, so phi must be positive."""

    @property
    def starts(self) -> list[Floats]:
        gaps = self.series.gaps[self.series.earlier > 0]
        phi = 0.3 ** (1 / np.median(gaps)) if len(gaps) else 0.3
        return [self.working(np.array([max(phi, 1e-10)]))]

    def natural(self, working: Floats) -> Floats:
        return _logistic(working)

    def working(self, natural: Floats) -> Floats:
        return _logit(natural)


class CompoundSymmetry(Correlation):
    """One correlation between any two rows of a group."""

    @property
    def starts(self) -> list[Floats]:
        return [self.working(np.array([0.1]))]

    @property
    def _lowest(self) -> float:
        return -1 / max(int(self.series.sizes.max()) - 1, 1)

    def natural(self, working: Floats) -> Floats:
        return self._lowest + (1 - self._lowest) * _logistic(working)

    def working(self, natural: Floats) -> Floats:
        return _logit((natural - self._lowest) / (1 - self._lowest))

    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        return np.where(
            np.eye(positions.shape[-2], dtype=bool), 1.0, natural[0] + 0 * _lags(positions)
        )

    def _whiten_in_order(self, natural: Floats, columns: Floats) -> Whitened:
        rho, earlier = natural[0], self.series.earlier
        sums = np.cumsum(columns, axis=1) - columns
        sums -= sums[:, np.arange(len(earlier)) - earlier]
        slopes = rho / (1 + (earlier - 1) * rho)
        variances = 1 - earlier * rho * slopes
        return (columns - slopes * sums) / np.sqrt(variances), float(np.log(variances).sum())


class General(Correlation):
    """A correlation for each pair of the times 1, 2, 3 ..."""

    @property
    def width(self) -> int:
        return int(self.series.positions.max())

    @property
    def starts(self) -> list[Floats]:
        return [np.full(self.width * (self.width - 1) // 2, size) for size in (0.0, 0.5)]

    def natural(self, working: Floats) -> Floats:
        return np.tanh(working)

    def working(self, natural: Floats) -> Floats:
        return np.arctanh(natural)

    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        whole = np.eye(self.width)
        whole[np.triu_indices(self.width, 1)] = natural
        times = positions.astype(np.int64) - 1
        return np.asarray((whole + np.triu(whole, 1).T)[times, times.swapaxes(-1, -2)])


class Arma(Correlation):
    """p autoregressive and q moving-average coefficients, kept stationary and invertible by
    working with partial autocorrelations (Jones, 1980)."""

    def __init__(self, series: Series, p: int, q: int) -> None:
        super().__init__(series)
        self.p, self.q = p, q
        self.is_elementwise = max(p, q) < 2

    @property
    def starts(self) -> list[Floats]:
        return [np.full(self.p + self.q, 0.05)]

    def natural(self, working: Floats) -> Floats:
        partial = np.tanh(working)
        return np.append(_from_partial(partial[: self.p]), -_from_partial(-partial[self.p :]))

    def working(self, natural: Floats) -> Floats:
        return np.arctanh(
            np.append(_to_partial(natural[: self.p]), -_to_partial(-natural[self.p :]))
        )

    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        lags = _lags(positions).astype(np.int64)
        return _arma_correlations(natural[: self.p], natural[self.p :], int(lags.max()))[lags]


def _from_partial(partial: Floats) -> Floats:
    coefficients = np.zeros(0)
    for last in partial:
        coefficients = np.append(coefficients - last * coefficients[::-1], last)
    return coefficients


def _to_partial(coefficients: Floats) -> Floats:
    if not len(coefficients):
        return coefficients
    rest, last = coefficients[:-1], coefficients[-1]
    return np.append(_to_partial((rest + last * rest[::-1]) / (1 - last**2)), last)


def _arma_correlations(ar: Floats, ma: Floats, longest: int) -> Floats:
    """Those of the pure autoregression, by Yule and Walker's equations, filtered by the average."""
    p, q = len(ar), len(ma)
    equations = np.eye(p + 1)
    for lag, coefficient in enumerate(ar, 1):
        equations[np.arange(p + 1), np.abs(np.arange(p + 1) - lag)] -= coefficient
    pure = np.zeros(max(longest + q, p) + 1)
    pure[: p + 1] = np.linalg.solve(equations, np.eye(p + 1)[0])
    for lag in range(p + 1, len(pure) if p else 0):
        pure[lag] = ar @ pure[lag - p : lag][::-1]
    average = np.append(1, ma)
    shifted = np.abs(np.arange(longest + 1)[:, None] + np.arange(-q, q + 1))
    covariances = pure[shifted] @ np.correlate(average, average, "full")
    return np.asarray(covariances / covariances[0])


# The correlation at a distance, in units of the range.
DECAYS: dict[str, Callable[[Floats], Floats]] = {
    "exponential": lambda d: np.exp(-d),
    "Gaussian": lambda d: np.exp(-(d**2)),
    "linear": lambda d: np.maximum(1 - d, 0),
    "rational": lambda d: 1 / (1 + d**2),
    "spherical": lambda d: np.where(d < 1, 1 - 1.5 * d + 0.5 * d**3, 0),
}
NORMS = {"euclidean": 2, "maximum": np.inf, "manhattan": 1}


class Spatial(Correlation):
    """A function of distance with a range, and perhaps a nugget: a share that is independent."""

    def __init__(self, series: Series, decay: str, metric: str, has_nugget: bool) -> None:
        super().__init__(series)
        self.decay, self.metric, self.has_nugget = decay, metric, has_nugget
        apart = [self._distances(patterns).ravel() for _, patterns, _ in series.batches]
        self._apart = np.concatenate([np.ones(0), *(d[d > 0] for d in apart)])
        # Within the smallest distance, these two would have no correlation left to estimate.
        ends = decay in ("linear", "spherical") and len(self._apart)
        self._lowest = float(self._apart.min()) if ends else 0.0

    def _distances(self, positions: Floats) -> Floats:
        steps = positions[..., :, None, :] - positions[..., None, :, :]
        return np.asarray(np.linalg.norm(steps, NORMS[self.metric], axis=-1))

    @property
    def starts(self) -> list[Floats]:
        ranges = np.geomspace(self._apart.min() / 2, self._apart.max() * 2, 8)
        return [np.array([np.log(r), -2.0] if self.has_nugget else [np.log(r)]) for r in ranges]

    def natural(self, working: Floats) -> Floats:
        return np.append(self._lowest + np.exp(working[0]), _logistic(working[1:]))

    def working(self, natural: Floats) -> Floats:
        return np.append(np.log(natural[0] - self._lowest), _logit(natural[1:]))

    def matrices(self, natural: Floats, positions: Floats) -> Floats:
        shared = 1 - natural[1] if self.has_nugget else 1
        correlations = shared * DECAYS[self.decay](self._distances(positions) / natural[0])
        return np.where(np.eye(positions.shape[-2], dtype=bool), 1.0, correlations)
