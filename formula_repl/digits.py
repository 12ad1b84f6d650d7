"""The one number formatter: how many digits R shows, and in which notation.

Numbers printed together share a notation: the fewest digits that show each to
`digits` significant figures, in fixed form unless scientific is narrower.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_MANY = 500
# Scaling by a power of ten leaves this many figures untouched by rounding error.
_SAFE_DIGITS = 11


class Notation(NamedTuple):
    decimals: int
    scientific: bool

    def write(self, number: float | None) -> str:
        """One number in this notation; None is NA."""
        if number is None:
            return "NA"
        if not math.isfinite(number):
            return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
        # Adding zero turns -0.0 into 0.0.
        return f"{number + 0.0:.{self.decimals}{'e' if self.scientific else 'f'}}"


def significance(number: float, digits: int) -> tuple[int, int]:
    """The power of ten of a number rounded to `digits`, and the figures it then needs."""
    mantissa, _, exponent = f"{abs(number):.{max(digits, 1) - 1}e}".partition("e")
    return int(exponent), max(1, len(mantissa.replace(".", "").rstrip("0")))


def choose_notation(
    numbers: Iterable[float | None], digits: int = 7, scipen: int = 0, nsmall: int = 0
) -> Notation:
    """The notation that R shares among `numbers`."""
    if isinstance(numbers, Sequence) and len(numbers) > _MANY and digits <= _SAFE_DIGITS:
        numbers = _representatives(np.array(numbers, dtype=float), max(digits, 1))
    whole_width, decimals, most_figures, sign_width, exponent_width = 1, 0, 1, 0, 4
    for number in numbers:
        if number is None or not math.isfinite(number):
            continue
        exponent, figures = significance(number, digits)
        whole = max(exponent, 0) + 1
        # 99999.7 is 1e+05 to three figures, but fixed notation may keep it five wide.
        if 0 < exponent < 23 and abs(number) < 10**exponent - 0.5 / 10 ** max(digits - exponent, 0):
            whole -= 1
        whole_width = max(whole_width, whole + (number < 0))
        decimals = max(decimals, figures - exponent - 1)
        most_figures = max(most_figures, figures)
        sign_width |= number < 0
        if abs(exponent) >= 100:
            exponent_width = 5
    fixed_width = whole_width + (decimals + 1 if decimals else 0)
    scientific_width = sign_width + most_figures + (most_figures > 1) + exponent_width
    if fixed_width <= scientific_width + scipen:
        return Notation(max(decimals, nsmall), scientific=False)
    return Notation(most_figures - 1, scientific=True)


def _representatives(numbers: NDArray[np.float64], digits: int) -> list[float]:
    """A few numbers that need the same notation as all: one of each sign, size and precision."""
    numbers = np.unique(numbers[np.isfinite(numbers) & (numbers != 0)])
    with np.errstate(all="ignore"):
        exponents = np.floor(np.log10(np.abs(numbers)))
        scaled = np.abs(numbers) / 10 ** (exponents - digits + 1)
        # Near a half, or out of range, only exact arithmetic can tell how a number rounds.
        is_clear = (np.abs(scaled % 1 - 0.5) > 1e-3) & (exponents > -290)
        zeros = sum(np.rint(scaled) % 10**place == 0 for place in range(1, digits + 1))
    shapes = ((exponents * 32 + zeros) * 2 + (numbers < 0))[is_clear]
    _, firsts = np.unique(shapes, return_index=True)
    clear = numbers[is_clear]
    return [*clear[firsts].tolist(), *clear[-1:].tolist(), *numbers[~is_clear].tolist()]


def format_numbers(
    numbers: Sequence[float | None], digits: int = 7, scipen: int = 0, nsmall: int = 0
) -> list[str]:
    """Numbers in their shared notation, not padded."""
    notation = choose_notation(numbers, digits, scipen, nsmall)
    layout = f"%.{notation.decimals}{'e' if notation.scientific else 'f'}"
    return [layout % n if n and math.isfinite(n) else notation.write(n) for n in numbers]


def format_number(number: float | None, digits: int = 7, scipen: int = 0) -> str:
    """One number on its own. With 15 digits, this is `as.character`."""
    if number and not scipen:
        # C's %g agrees with R unless a run of zeros brings the notation into question.
        text = f"{number:.{digits}g}"
        if text[-1].isdigit() and "e" not in text and "000" not in text:
            return text
    return choose_notation((number,), digits, scipen).write(number)
