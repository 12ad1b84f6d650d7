"""Exponential, gamma and beta variates, by the methods that R documents.

The constants and one-letter names are those of the papers. Each test must be made
exactly as published, or a draw would use other uniforms than R's and part from it.
Constants are floats because Python is quicker with two floats than with a float and an integer.
"""

import math
import sys
from itertools import accumulate

from formula_repl.numerics.random.random_stream import Stream

LOG_TWO = math.log(2)
LOG_FOUR = 1.3862944
LOG_TWO_SERIES = tuple(accumulate(LOG_TWO**k / math.factorial(k) for k in range(1, 17)))[1:]
# Algorithm GD's polynomials, highest power first.
GD_Q = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669, 0.0)
GD_A = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333, 0.0)
LARGEST_EXPONENT = 700.0
LOWEST_HAT = -0.71874483771719


def exponential(stream: Stream) -> float:
    """Ahrens and Dieter (1972), algorithm SA."""
    whole, u = 0.0, 2.0 * stream.uniform()
    while u <= 1.0:
        whole += LOG_TWO
        u += u
    u -= 1.0
    if u <= LOG_TWO:
        return whole + u
    least = stream.uniform()
    for bound in LOG_TWO_SERIES:
        if (another := stream.uniform()) < least:
            least = another
        if u <= bound:
            break
    return whole + least * LOG_TWO


def gamma(stream: Stream, shape: float, scale: float = 1.0) -> float:
    if shape == 0.0 or scale == 0.0:
        return 0.0
    if scale == math.inf:
        return scale
    return scale * (_gamma_below_one if shape < 1.0 else _gamma_from_one)(stream, shape)


def chi_squared(stream: Stream, df: float) -> float:
    return gamma(stream, df / 2.0, 2.0)


def mean_square(stream: Stream, df: float) -> float:
    """A chi-squared variate over its degrees of freedom, which may be infinite."""
    return chi_squared(stream, df) / df if df < math.inf else 1.0


def student(stream: Stream, df: float) -> float:
    return _ratio(stream.normal(), math.sqrt(mean_square(stream, df)))


def fisher(stream: Stream, above: float, below: float) -> float:
    return _ratio(mean_square(stream, above), mean_square(stream, below))


def beta(stream: Stream, a: float, b: float) -> float:
    """Cheng (1978)."""
    small, large = (a, b) if a < b else (b, a)
    if small <= 1:
        w = _cheng_bc(stream, large, small)
        return (small if a == small else w) / (small + w)
    w = _cheng_bb(stream, small, large)
    return (w if a == small else large) / (large + w)


def _ratio(above: float, below: float) -> float:
    return above / below if below else above * math.inf


def _gamma_below_one(stream: Stream, a: float) -> float:
    """Ahrens and Dieter (1974), algorithm GS."""
    b = 1 + a / math.e
    while True:
        if (p := b * stream.uniform()) >= 1:
            x = -math.log((b - p) / a)
            hurdle = (1 - a) * math.log(x)
        else:
            x = hurdle = math.exp(math.log(p) / a)
        if exponential(stream) >= hurdle:
            return x


def _gamma_from_one(stream: Stream, a: float) -> float:
    """Ahrens and Dieter (1982), algorithm GD: the square of a nearly normal variate."""
    s = math.sqrt(a - 0.5)
    t = stream.normal()
    x = s + 0.5 * t
    if t >= 0.0:
        return x * x
    u = stream.uniform()
    if (5.656854 - 12.0 * s) * u <= t * t * t:
        return x * x
    at_zero = polynomial(GD_Q, 1.0 / a)
    if x > 0.0 and math.log(1.0 - u) <= at_zero + _log_quotient(a, s, t):
        return x * x
    centre, spread, height = laplace_hat(a, s)
    while True:
        e, u = exponential(stream), 2.0 * stream.uniform() - 1.0
        t = centre - spread * e if u < 0.0 else centre + spread * e
        if t < LOWEST_HAT or (q := at_zero + _log_quotient(a, s, t)) <= 0.0:
            continue
        if height * abs(u) <= math.expm1(q) * math.exp(e - 0.5 * t * t):
            x = s + 0.5 * t
            return x * x


def _log_quotient(a: float, s: float, t: float) -> float:
    """The log of the wanted density over the normal one, less its value at zero."""
    if -0.25 <= (v := t / (2.0 * s)) <= 0.25:
        return 0.5 * t * t * polynomial(GD_A, v)
    return 0.25 * t * t - s * t + (2.0 * a - 1.0) * math.log1p(v)


def laplace_hat(a: float, s: float) -> tuple[float, float, float]:
    if a <= 3.686:
        return 0.463 + s + 0.178 * (a - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    if a <= 13.022:
        return 1.654 + 0.0076 * (a - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    return 1.77, 0.75, 0.1515 / s


def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    value = 0.0
    for coefficient in coefficients:
        value = value * x + coefficient
    return value


def _log_logistic(u: float, spread: float, scale: float) -> tuple[float, float]:
    v = spread * math.log(u / (1.0 - u))
    w = scale * math.exp(v if v < LARGEST_EXPONENT else LARGEST_EXPONENT)
    return v, w if w < math.inf else sys.float_info.max


def _cheng_bb(stream: Stream, a: float, b: float) -> float:
    """For 1 < a <= b. The variate is w / (b + w)."""
    both = a + b
    spread = math.sqrt((both - 2) / (2 * a * b - both))
    while True:
        u1, u2 = stream.uniform(), stream.uniform()
        v, w = _log_logistic(u1, spread, a)
        z, r = u1 * u1 * u2, (a + 1 / spread) * v - LOG_FOUR
        s = a + r - w
        if s + 2.609438 >= 5 * z or max(s, r + both * math.log(both / (b + w))) >= math.log(z):
            return w


def cheng_bounds(a: float, b: float) -> tuple[float, float]:
    """Algorithm BC rejects at once beyond these."""
    delta = 1 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a / b - 0.777778)
    return k1, 0.25 + (0.5 + 0.25 / delta) * b


def _cheng_bc(stream: Stream, a: float, b: float) -> float:
    """For b <= 1 and b <= a. The variate is w / (b + w)."""
    both, (k1, k2) = a + b, cheng_bounds(a, b)
    while True:
        u1, u2 = stream.uniform(), stream.uniform()
        z = u1 * u1 * u2
        if (0.25 * u2 + z - u1 * u2 >= k1) if u1 < 0.5 else (z >= k2):
            continue
        v, w = _log_logistic(u1, 1 / b, a)
        if u1 >= 0.5 and z <= 0.25:
            return w
        if both * (math.log(both / (b + w)) + v) - LOG_FOUR >= math.log(z):
            return w
