"""Numbers as a tibble shows them: three significant digits, lined up at the decimal point."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from formula_repl.printing.layout import pad_all


class _Parts(NamedTuple):
    whole: str
    # With its point, which stands alone where digits have been rounded away.
    fraction: str = ""
    exponent: int | None = None


def decimal_cells(numbers: Sequence[float | None], digits: int) -> list[str]:
    return _aligned([_parts(number, digits, scientific=False) for number in numbers])


def scientific_cells(numbers: Sequence[float | None], digits: int) -> list[str]:
    return _aligned([_parts(number, digits, scientific=True) for number in numbers])


def _parts(number: float | None, digits: int, *, scientific: bool) -> _Parts:
    if number is None:
        return _Parts("NA")
    if not math.isfinite(number):
        return _Parts("NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf")
    if number == 0:
        return _Parts("0")
    size, exponent = abs(number), _magnitude(abs(number), digits)
    if scientific:
        # The rounding error of this route decides, as in R, whether 8.1e4 shows as 8.10e4.
        size = 10 ** (math.log10(size) - exponent)
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    while decimals and _is_whole(_shifted(size, decimals - 1)):
        decimals -= 1
    rounded = _shifted(round(_shifted(size, decimals)), -decimals)
    whole, _, fraction = f"{rounded:.{decimals}f}".partition(".")
    point = "." if fraction or not _is_whole(size) else ""
    return _Parts("-" * (number < 0) + whole, point + fraction, exponent if scientific else None)


def _magnitude(size: float, digits: int) -> int:
    """The power of ten, which is the next one up for a number that rounds to it by a whisker."""
    return math.floor(math.log10(size) - math.log1p(-5 * 10.0 ** (-digits - 1)) / math.log(10))


def _shifted(number: float, places: int) -> float:
    if abs(places) > sys.float_info.max_10_exp:
        return _shifted(_shifted(number, places // 2), places - places // 2)
    return number * 10.0**places if places >= 0 else number / 10.0**-places


def _is_whole(number: float) -> bool:
    nearest = round(number)
    return abs(number - nearest) <= 2 * sys.float_info.epsilon * 2.0 ** round(math.log2(number))


def _aligned(numbers: list[_Parts]) -> list[str]:
    powers = [parts.exponent for parts in numbers if parts.exponent is not None]
    plus = "+" if min(powers, default=0) < 0 else ""
    width = max((len(str(abs(power))) for power in powers), default=0)
    exponents = [
        "" if power is None else f"e{'-' if power < 0 else plus}{abs(power):>{width}}"
        for _, _, power in numbers
    ]
    wholes = pad_all([parts.whole for parts in numbers])
    fractions = pad_all([parts.fraction for parts in numbers], "left")
    return list(map("".join, zip(wholes, fractions, pad_all(exponents, "left"), strict=True)))
