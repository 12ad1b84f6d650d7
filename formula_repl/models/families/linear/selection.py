"""The columns of `drop1` and `add1` for a linear fit."""

from dataclasses import dataclass

from formula_repl.errors import RxError
from formula_repl.models.inference.anova_table import Test
from formula_repl.models.inference.single_terms import Changes
from formula_repl.models.likelihood import Criterion
from formula_repl.values.core import Floats


@dataclass(frozen=True, eq=False)
class LinearChanges(Changes):
    weightless_rows: int

    def columns(self, criterion: Criterion, test: Test | None = None) -> dict[str, Floats]:
        misfits = criterion.misfit(self.deviances, self.rows)
        columns = {
            "Df": self.df,
            "Sum of Sq": self.gains(self.deviances),
            "RSS": self.deviances,
            "Cp" if criterion.scale else "AIC": misfits + criterion.k * self.ranks,
        }
        if test == "Rao":
            raise RxError("Rao's score test is for fits from glm()")
        if test == "F":
            return columns | self.f_tests(self.weightless_rows)
        if test is not None:
            columns["Pr(>Chi)"] = self.chi_square_tests("LRT", self.gains(misfits))["Pr(>Chi)"]
        return columns
