"""The standard normal quantile, by Wichura's algorithm AS 241 (1988).

Normal draws are this function of uniform ones, so it decides their last digits.
"""

from operator import truediv

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.distributions.cases import by_case

_Ratio = tuple[tuple[float, ...], tuple[float, ...]]

# Numerator and denominator in each region, highest power first.
_CENTRE: _Ratio = (
    (2509.0809287301226727, 33430.575583588128105, 67265.770927008700853, 45921.953931549871457,
     13731.693765509461125, 1971.5909503065514427, 133.14166789178437745, 3.387132872796366608),
    (5226.495278852854561, 28729.085735721942674, 39307.89580009271061, 21213.794301586595867,
     5394.1960214247511077, 687.1870074920579083, 42.313330701600911252, 1.0),
)  # fmt: skip
_NEAR_TAIL: _Ratio = (
    (7.7454501427834140764e-4, 0.0227238449892691845833, 0.24178072517745061177,
     1.27045825245236838258, 3.64784832476320460504, 5.7694972214606914055,
     4.6303378461565452959, 1.42343711074968357734),
    (1.05075007164441684324e-9, 5.475938084995344946e-4, 0.0151986665636164571966,
     0.14810397642748007459, 0.68976733498510000455, 1.6763848301838038494,
     2.05319162663775882187, 1.0),
)  # fmt: skip
_FAR_TAIL: _Ratio = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 0.0012426609473880784386,
     0.026532189526576123093, 0.29656057182850489123, 1.7848265399172913358,
     5.4637849111641143699, 6.6579046435011037772),
    (2.04426310338993978564e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
     7.868691311456132591e-4, 0.0148753612908506148525, 0.13692988092273580531,
     0.59983220655588793769, 1.0),
)  # fmt: skip


def normal_quantile(p: Floats) -> Floats:
    """For probabilities strictly between 0 and 1, or a single one."""
    offset = p - 0.5
    if not isinstance(p, np.ndarray):
        return _outer(p, offset) if abs(offset) > 0.425 else _inner(offset)
    result = _inner(offset)
    if len(tails := (np.abs(offset) > 0.425).nonzero()[0]):
        result[tails] = _outer(p[tails], offset[tails])
    return result


def _inner(offset: Floats) -> Floats:
    above, below = _polynomials(_CENTRE, 0.180625 - offset * offset)
    return offset * above / below


def _outer(p: Floats, offset: Floats) -> Floats:
    depth = np.sqrt(-np.log(np.minimum(p, 1.0 - p)))
    size = by_case(
        depth > 5.0,
        lambda depth: truediv(*_polynomials(_FAR_TAIL, depth - 5.0)),
        lambda depth: truediv(*_polynomials(_NEAR_TAIL, depth - 1.6)),
        depth,
    )
    return np.copysign(size, offset)


def _polynomials(ratio: _Ratio, x: Floats) -> tuple[Floats, Floats]:
    return horner(ratio[0], x), horner(ratio[1], x)


def horner(coefficients: tuple[float, ...], x: Floats) -> Floats:
    """In place, which is three times as quick as `np.polyval`."""
    value = x * coefficients[0]
    for coefficient in coefficients[1:-1]:
        value += coefficient
        value *= x
    value += coefficients[-1]
    return value
