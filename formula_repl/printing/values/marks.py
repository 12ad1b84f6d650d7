"""Marks within a written number: thousands, the decimal point and trailing zeros."""

import re
from typing import NamedTuple

_NUMBER = re.compile(r"(\D*)(\d+)(?:\.(\d*))?(.*)", re.DOTALL)


class Marks(NamedTuple):
    big: str = ""
    decimal: str = "."
    drop_zeros: bool = False
    zero: str | None = None

    def apply(self, text: str) -> str:
        """The text of a number, rewritten with these marks."""
        if (match := _NUMBER.fullmatch(text)) is None:
            return text
        lead, whole, fraction, rest = match.groups()
        if self.zero is not None and not (whole + (fraction or "")).strip("0"):
            return self.zero.ljust(len(text))
        if self.drop_zeros and fraction is not None:
            fraction = fraction if rest.strip() else fraction.rstrip("0") or None
            rest = rest.removeprefix("e+00")
        groups = [whole[max(end - 3, 0) : end] for end in range(len(whole), 0, -3)]
        point = "" if fraction is None else self.decimal + fraction
        return lead + self.big.join(reversed(groups)) + point + rest


PLAIN = Marks()
