"""Poisson and binomial variates, by the methods that R documents.

With a small mean, a draw inverts the distribution at one uniform. With a large one it is
by rejection. The constants and one-letter names are those of the papers.
"""

import math
from functools import lru_cache

from formula_repl.numerics.random.continuous_variates import chi_squared, exponential, gamma
from formula_repl.numerics.random.random_stream import Stream

POISSON_INVERTS_BELOW = 10.0
BINOMIAL_INVERTS_BELOW = 30.0
_HYPERGEOMETRIC_INVERTS_BELOW = 10.0


def poisson(stream: Stream, mean: float) -> float:
    if mean >= POISSON_INVERTS_BELOW:
        return _poisson_by_rejection(stream, mean) if mean < math.inf else math.nan
    if mean == 0.0:
        return 0.0
    count, chance, u = 0.0, math.exp(-mean), stream.uniform()
    while (u := u - chance) > 0.0:
        count += 1.0
        chance *= mean / count
    return count


def binomial(stream: Stream, n: float, prob: float) -> float:
    p = prob if prob < 0.5 else 1.0 - prob
    if n * p >= BINOMIAL_INVERTS_BELOW:
        count = float(binomial_hat(int(n), p).draw(stream))
    else:
        count, chance, odds = 0.0, (1.0 - p) ** n, p / (1.0 - p)
        u, lead = stream.uniform() if n * p else 0.0, odds * (n + 1.0)
        while (u := u - chance) >= 0.0 and count < n:
            count += 1.0
            chance *= lead / count - odds
    return n - count if prob > 0.5 else count


def geometric(stream: Stream, p: float) -> float:
    return poisson(stream, exponential(stream) * ((1 - p) / p))


def negative_binomial(stream: Stream, size: float, scale: float) -> float:
    """A Poisson variate whose mean is a gamma one."""
    return poisson(stream, gamma(stream, size, scale))


def noncentral_chi_squared(stream: Stream, df: float, ncp: float) -> float:
    return chi_squared(stream, 2 * poisson(stream, ncp / 2)) + chi_squared(stream, df)


def multinomial(stream: Stream, size: float, shares: list[float]) -> list[float]:
    """Each count is binomial, given those before it."""
    counts, left = [], 1.0
    for share in shares[:-1]:
        counts.append(binomial(stream, size, share / left if share < left else 1))
        size, left = size - counts[-1], left - share
    return [*counts, size]


def hypergeometric(stream: Stream, white: float, black: float, drawn: float) -> float:
    """Kachitvichyanukul and Schmeiser (1985): the rarer colour, in the smaller part of the urn."""
    (n1, n2), rest = sorted((white, black)), white + black - drawn
    k = min(drawn, rest)
    count, mode = max(0, k - n2), (k + 1) * (n1 + 1) // (n1 + n2 + 2)
    if mode - count >= _HYPERGEOMETRIC_INVERTS_BELOW:
        count = _hypergeometric_by_rejection(stream, n1, n2, k, mode)
    elif count < min(n1, k):
        every = _log_factorials(k, n1 + n2 - k) - _log_factorials(n1 + n2)
        chance = math.exp(every + _log_factorials(n1, n2) + _log_height(n1, n2, k, count))
        u = stream.uniform()
        while (u := u - chance) > 0 and count < min(n1, k):
            chance *= (n1 - count) * (k - count) / (count + 1) / (n2 - k + count + 1)
            count += 1
    whites = count if white <= black else k - count
    return whites if drawn < rest else white - whites


def _log_factorials(*numbers: float) -> float:
    return sum(math.lgamma(number + 1) for number in numbers)


def _log_height(n1: float, n2: float, k: float, y: float) -> float:
    """The log of the hypergeometric chance of y, but for a constant."""
    return -_log_factorials(*map(int, (y, n1 - y, k - y, n2 - k + y)))


def _hypergeometric_by_rejection(stream: Stream, n1: float, n2: float, k: float, m: float) -> int:
    """Algorithm H2PE: the hat is a rectangle about the mode m, and two exponential tails."""
    n, peak = n1 + n2, _log_height(n1, n2, k, m)
    d = int(1.5 * math.sqrt((n - k) * k * n1 * n2 / (n - 1)) / n) + 0.5
    left, right = m - d + 0.5, m + d + 0.5
    left_rate = -math.log(left * (n2 - k + left) / (n1 - left + 1) / (k - left + 1))
    right_rate = -math.log((n1 - right + 1) * (k - right + 1) / right / (n2 - k + right))
    p1 = 2 * d
    p2 = p1 + math.exp(_log_height(n1, n2, k, left) - peak) / left_rate
    p3 = p2 + math.exp(_log_height(n1, n2, k, right - 1) - peak) / right_rate
    while True:
        u, v = stream.uniform() * p3, stream.uniform()
        if u < p1:
            y = int(left + u)
        elif u <= p2:
            y, v = int(left + math.log(v) / left_rate), v * (u - p1) * left_rate
        else:
            y, v = int(right - math.log(v) / right_rate), v * (u - p2) * right_rate
        if max(0, k - n2) <= y <= min(n1, k) and v <= math.exp(_log_height(n1, n2, k, y) - peak):
            return y


def _poisson_by_rejection(stream: Stream, mean: float) -> int:
    """Ahrens and Dieter (1982), algorithm PD: a normal variate, rounded down and corrected."""
    s = math.sqrt(mean)
    if (k := math.floor(mean + s * stream.normal())) >= 0:
        if k >= math.floor(mean - 1.1484):
            return k
        u = stream.uniform()
        if 6 * mean * mean * u >= (mean - k) ** 3:
            return k
        px, py, fx, fy = _poisson_and_normal(mean, k)
        if fy * (1 - u) <= py * math.exp(px - fx):
            return k
    while True:
        e, u = exponential(stream), 2 * stream.uniform() - 1
        if (t := 1.8 + math.copysign(e, u)) > -0.6744:
            k = math.floor(mean + s * t)
            px, py, fx, fy = _poisson_and_normal(mean, k)
            if 0.1069 / mean * abs(u) <= py * math.exp(px + e) - fy * math.exp(fx + e):
                return k


@lru_cache(maxsize=256)
def _poisson_and_normal(mean: float, k: int) -> tuple[float, float, float, float]:
    """The chance of k as py exp(px), and that from the rounded normal as fy exp(fx)."""
    if k < 10:
        px, py = -mean, mean**k / math.factorial(k)
    else:
        delta = 1 / (12 * k)
        px = k * math.log1p((mean - k) / k) - (mean - k) - (delta - 4.8 * delta**3)
        py = 1 / math.sqrt(math.tau * k)
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
    x = (k + 0.5 - mean) ** 2 / mean
    return px, py, -x / 2, (((c3 * x + c2) * x + c1) * x + c0) / math.sqrt(math.tau * mean)


class _BinomialHat:
    """Kachitvichyanukul and Schmeiser (1988), algorithm BTPE, for p up to a half.

    The hat is a triangle, two parallelograms and two exponential tails, whose areas
    add up in turn to p1, p2, p3 and p4.
    """

    def __init__(self, n: int, p: float) -> None:
        self.n, self.p, self.variance = n, p, n * p * (1 - p)
        peak = n * p + p
        self.mode = int(peak)
        self.p1 = int(2.195 * math.sqrt(self.variance) - 4.6 * (1 - p)) + 0.5
        self.middle = self.mode + 0.5
        self.left, self.right = self.middle - self.p1, self.middle + self.p1
        self.c = 0.134 + 20.5 / (15.3 + self.mode)
        rise = (peak - self.left) / (peak - self.left * p)
        fall = (self.right - peak) / (self.right * (1 - p))
        self.left_rate, self.right_rate = rise * (1 + rise / 2), fall * (1 + fall / 2)
        self.p2 = self.p1 * (1 + 2 * self.c)
        self.p3 = self.p2 + self.c / self.left_rate
        self.p4 = self.p3 + self.c / self.right_rate
        self._heights: dict[int, float] = {}

    def draw(self, stream: Stream) -> int:
        while True:
            u, v = stream.uniform() * self.p4, stream.uniform()
            if u <= self.p1:
                return int(self.middle - self.p1 * v + u)
            if u <= self.p2:
                x = self.left + (u - self.p1) / self.c
                v = v * self.c + 1 - abs(self.middle - x) / self.p1
            elif u <= self.p3:
                x = self.left + math.log(v) / self.left_rate
                v *= (u - self.p2) * self.left_rate
            else:
                x = self.right - math.log(v) / self.right_rate
                v *= (u - self.p3) * self.right_rate
            if 0 <= int(x) <= self.n and 0 < v <= 1 and v <= self.height(int(x)):
                return int(x)

    def height(self, y: int) -> float:
        """The chance of y over that of the mode."""
        if (known := self._heights.get(y)) is None:
            known = self._heights[y] = self._height(y)
        return known

    def _height(self, y: int) -> float:
        n, m, odds, k = self.n, self.mode, self.p / (1 - self.p), abs(y - self.mode)
        if k <= 20 or k >= self.variance / 2 - 1:
            lead, ratio = odds * (n + 1), 1.0
            for i in range(min(m, y) + 1, max(m, y) + 1):
                ratio *= lead / i - odds
            return ratio if y > m else 1 / ratio
        x1, f1, z, w = y + 1, m + 1, n + 1 - m, n - y + 1
        bound = self.middle * math.log(f1 / x1) + (n - m + 0.5) * math.log(z / w)
        bound += (y - m) * math.log(w * odds / x1) + sum(map(_stirling_term, (f1, z, x1, w)))
        # The paper's squeeze has the first word.
        margin = k / self.variance * ((k * (k / 3 + 0.625) + 1 / 6) / self.variance + 0.5)
        centre = -k * k / (2 * self.variance)
        return math.exp(min(max(bound, centre - margin), centre + margin))


binomial_hat = lru_cache(maxsize=16)(_BinomialHat)


def _stirling_term(x: float) -> float:
    square = x * x
    return (13860 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320
