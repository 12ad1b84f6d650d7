"""The effect of dropping or adding one term at a time: the tables of `drop1` and `add1`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import formula_text
from formula_repl.models.inference.anova_table import AnovaTable, Test, chi_square_p_values, f_tests
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.values.core import Floats
from formula_repl.values.language import Formula


class Trial(NamedTuple):
    """What a test needs of a refit. `score` is Rao's statistic for it, if that was asked for."""

    rank: float
    deviance: float
    score: float = np.nan

    @classmethod
    def of(cls, likelihood: LogLikelihood) -> "Trial":
        return cls(likelihood.df, -2 * likelihood.value)


@dataclass(frozen=True, eq=False)
class Changes:
    """The fit itself, then a trial for each of the labelled terms, all on `rows` rows."""

    formula: Formula
    labels: Sequence[str]
    trials: list[Trial]
    rows: int
    are_additions: bool

    def table(self, criterion: Criterion, test: Test | None = None) -> AnovaTable:
        heading = [
            f"Single term {'additions' if self.are_additions else 'deletions'}",
            "\nModel:",
            *formula_text(self.formula).split("\n"),
            *([f"\nscale:  {criterion.scale:.7g} \n"] if criterion.scale else []),
        ]
        return AnovaTable(heading, ["<none>", *self.labels], self.columns(criterion, test))

    def columns(self, criterion: Criterion, test: Test | None = None) -> dict[str, Floats]:
        criterion.require_no_scale()
        columns = {"Df": self.df, "AIC": self.deviances + criterion.k * self.ranks}
        if test not in (None, "Chisq", "LRT"):
            raise RxError(f'test = "{test}" is not for this kind of fit', hint='Use "Chisq".')
        return (
            columns | self.chi_square_tests("LRT", self.gains(self.deviances)) if test else columns
        )

    @property
    def ranks(self) -> Floats:
        return np.array([trial.rank for trial in self.trials], dtype=np.float64)

    @property
    def deviances(self) -> Floats:
        return np.array([trial.deviance for trial in self.trials])

    @property
    def df(self) -> Floats:
        return self.gains(-self.ranks)

    def gains(self, misfits: Floats) -> Floats:
        """How much better the larger model of each pair is."""
        gains = misfits[0] - misfits if self.are_additions else misfits - misfits[0]
        return np.concatenate([[np.nan], gains[1:]])

    def chi_square_tests(self, name: str, statistics: Floats) -> dict[str, Floats]:
        statistics = np.maximum(statistics, 0)
        return {name: statistics, "Pr(>Chi)": chi_square_p_values(statistics, self.df)}

    def f_tests(self, weightless_rows: int) -> dict[str, Floats]:
        larger = slice(None) if self.are_additions else slice(1)
        df_scale = self.rows - weightless_rows - self.ranks[larger]
        gains = np.maximum(self.gains(self.deviances), 0)
        ratios, p_values = f_tests(gains, self.df, self.deviances[larger] / df_scale, df_scale)
        return {"F value": ratios, "Pr(>F)": p_values}
