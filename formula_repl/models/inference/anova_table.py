"""A table of tests, which R code sees as a data frame of class `anova`."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.numerics.distributions.tails import chi_square_upper, f_upper
from formula_repl.values.core import Floats, Vector, doubles_or_na, strings
from formula_repl.values.frame import Frame

Test = Literal["F", "Chisq", "LRT", "Rao", "Cp"]
Columns = dict[str, Floats | Vector]


class AnovaTable(NamedTuple):
    """NaN in an array is NA, which prints as a blank. With no `rows`, they are numbered.

    Each string of `heading` is printed and then a line break.
    """

    heading: Sequence[str]
    rows: Sequence[str] | None
    columns: Mapping[str, Floats | Vector]

    def to_value(self) -> Vector:
        columns = [c if isinstance(c, Vector) else doubles_or_na(c) for c in self.columns.values()]
        frame = Frame(self.columns, columns, None if self.rows is None else strings(self.rows))
        table = frame.to_value().with_class("anova", "data.frame")
        return table.with_attr("heading", strings(self.heading) if self.heading else None)


def drops(numbers: Floats) -> Floats:
    """How far each number is below the one before it, with NaN for the first."""
    return np.concatenate([[np.nan], numbers[:-1] - numbers[1:]])


def chi_square_p_values(statistics: Floats, df: Floats) -> Floats:
    """NaN where there is nothing to test. Both are negative when the larger model comes first."""
    signed = np.where(df == 0, np.nan, statistics * np.sign(df))
    return chi_square_upper(np.where(signed < 0, np.nan, signed), np.abs(df))


def f_tests(
    sums: Floats, df: Floats, scale: Floats | float, df_scale: Floats | float
) -> tuple[Floats, Floats]:
    """Mean squares over `scale`, and their p-values, with NaN where there is nothing to test."""
    ratios = sums / np.where(df == 0, np.nan, df) / scale
    ratios = np.where(ratios < 0, np.nan, ratios)
    cases = zip(ratios, np.abs(df), np.broadcast_to(df_scale, len(df)), strict=True)
    return ratios, np.array([f_upper(*case) for case in cases])


def numbered_models(texts: Sequence[str]) -> str:
    width = len(str(len(texts)))
    return "\n".join(f"Model {number:{width}}: {text}" for number, text in enumerate(texts, 1))
