"""Kernel density estimates and their bandwidths (Silverman, 1986; Sheather and Jones, 1991)."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.optimisation.brent import find_root
from formula_repl.numerics.sums import quantiles, variance

# Each kernel on -1 to 1, with its variance there. A bandwidth is a standard deviation.
_BOUNDED_KERNELS: Mapping[str, tuple[Callable[[Floats], Floats], float]] = {
    "epanechnikov": (lambda u: 3 / 4 * (1 - u**2), 1 / 5),
    "rectangular": (lambda u: np.full(len(u), 1 / 2), 1 / 3),
    "triangular": (lambda u: 1 - u, 1 / 6),
    "biweight": (lambda u: 15 / 16 * (1 - u**2) ** 2, 1 / 7),
    "cosine": (lambda u: (1 + np.cos(np.pi * u)) / 2, 1 / 3 - 2 / np.pi**2),
    "optcosine": (lambda u: np.pi / 4 * np.cos(np.pi * u / 2), 1 - 8 / np.pi**2),
}
_PAIR_BINS = 1000


def normal_density(z: Floats) -> Floats:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def kernel_density(x: Floats, weights: Floats, at: Floats, bandwidth: float, kernel: str) -> Floats:
    """The estimate at evenly spaced points, from the data binned on a grid a little wider."""
    size = 2 ** math.ceil(math.log2(max(len(at), 512)))
    grid, step = np.linspace(at[0] - 4 * bandwidth, at[-1] + 4 * bandwidth, size, retstep=True)
    # Padding to twice the size keeps the two ends from wrapping round into each other.
    masses = np.append(_shared_between_neighbours((x - grid[0]) / step, weights, size), [0] * size)
    distances = np.abs(np.fft.fftfreq(2 * size) * 2 * size * step)
    heights = _kernel(distances / bandwidth, kernel) / bandwidth
    smoothed = np.fft.irfft(np.fft.rfft(masses) * np.fft.rfft(heights))[:size]
    return np.interp(at, grid, np.maximum(smoothed, 0))


def silverman(x: Floats) -> float:
    """The rule of thumb, which for constant data falls back on their size."""
    spread = _spread(x, 1.34) or math.sqrt(variance(x)) or abs(float(x[0])) or 1
    return 0.9 * spread * math.pow(len(x), -0.2)


def scott(x: Floats) -> float:
    return 1.06 * _spread(x, 1.34) * math.pow(len(x), -0.2)


def sheather_jones(x: Floats, *, direct: bool = False) -> float:
    """Solve their equation, or when `direct` plug a pilot estimate into it once."""
    n, spread = len(x), _spread(x, 1.349)
    roughness = _Roughness(x) if spread > 0 else None
    if roughness is None or not (third := roughness.of(3, 1.23 * spread * n ** (-1 / 9))) > 0:
        raise RxError("sample is too sparse to find a Sheather-Jones bandwidth")

    def best_given(pilot: float) -> float:
        return float((2 * math.sqrt(math.pi) * n * roughness.of(2, pilot)) ** -0.2)

    if direct:
        return best_given((2.394 / (n * third)) ** (1 / 7))
    ratio = 1.357 * (roughness.of(2, 1.24 * spread * n ** (-1 / 7)) / third) ** (1 / 7)
    return _fixed_point(lambda h: best_given(ratio * h ** (5 / 7)), 1.144 * spread * n**-0.2)


def _fixed_point(f: Callable[[float], float], oversmoothed: float) -> float:
    """Search from a tenth of the widest sensible bandwidth up to it, and further if need be."""
    ends, tolerance = [oversmoothed / 10, oversmoothed], oversmoothed / 100
    for attempt in range(100):
        low, high = ((end, f(end) - end) for end in ends)
        if low[1] * high[1] <= 0:
            return find_root(lambda h: f(h) - h, low, high, tolerance).x
        ends = [ends[0] / 1.2, ends[1]] if attempt % 2 else [ends[0], ends[1] * 1.2]
    raise RxError("no Sheather-Jones bandwidth was found")


class _Roughness:
    """Integrated squared derivatives of the density, from binned distances between pairs."""

    def __init__(self, x: Floats) -> None:
        self.n, self.step = len(x), 1.01 * float(np.ptp(x)) / _PAIR_BINS
        bins = np.trunc(x / self.step)
        counts = np.bincount((bins - bins.min()).astype(int)).astype(float)
        self.pairs = np.correlate(counts, counts, "full")

    def of(self, derivative: int, bandwidth: float) -> np.float64:
        z = (np.arange(len(self.pairs)) - len(self.pairs) // 2) * self.step / bandwidth
        hermite = np.polynomial.HermiteE.basis(2 * derivative)(z) * (-1) ** derivative
        total = np.float64(self.pairs @ (hermite * normal_density(z)))
        return total / (self.n * (self.n - 1) * np.float64(bandwidth) ** (2 * derivative + 1))


def _spread(x: Floats, quartile_span: float) -> float:
    """The standard deviation, or less where the quartiles say so."""
    return min(math.sqrt(variance(x)), float(np.ptp(quantiles(x, (0.25, 0.75)))) / quartile_span)


def _kernel(distances: Floats, name: str) -> Floats:
    if name == "gaussian":
        return normal_density(distances)
    shape, unit_variance = _BOUNDED_KERNELS[name]
    u = distances * math.sqrt(unit_variance)
    return np.where(u < 1, shape(u) * math.sqrt(unit_variance), 0)


def _shared_between_neighbours(places: Floats, weights: Floats, size: int) -> Floats:
    """Each weight goes to the grid points on either side, more of it to the nearer."""
    near = (places >= -1) & (places < size)
    below, share = np.divmod(places[near] + 1, 1)
    neighbours = np.append(below, below + 1).astype(int)
    parts = np.append(weights[near] * (1 - share), weights[near] * share)
    return np.bincount(neighbours, parts, size + 2)[1:-1].astype(float)
