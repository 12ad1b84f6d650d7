"""The table of coefficients. Every summary, tidy frame and table of models reads this one value."""

from typing import NamedTuple

import numpy as np

from formula_repl.models.inference.wald import Estimates
from formula_repl.numerics.distributions.tails import normal_two_sided, t_multiplier, t_two_sided
from formula_repl.values.core import Floats, Vector
from formula_repl.values.matrix import matrix
from formula_repl.values.record import fixed_texts


class CoefficientTable(NamedTuple):
    names: list[str]
    estimates: Floats
    standard_errors: Floats
    statistics: Floats
    p_values: Floats
    # Infinite for a z test.
    df: Floats

    @classmethod
    def of(cls, estimates: Estimates, df: Floats | float) -> "CoefficientTable":
        """Test each estimate against zero."""
        errors = estimates.standard_errors
        ratios, each_df = estimates.values / errors, np.full(len(errors), df, dtype=np.float64)
        p_values = [
            normal_two_sided(ratio) if own == np.inf else t_two_sided(ratio, own)
            for ratio, own in zip(ratios.tolist(), each_df.tolist(), strict=True)
        ]
        return cls(estimates.names, estimates.values, errors, ratios, np.array(p_values), each_df)

    @property
    def statistic_name(self) -> str:
        return "z" if set(self.df.tolist()) == {np.inf} else "t"

    def limits(self, level: float) -> tuple[Floats, Floats]:
        """Wald intervals."""
        return wald_limits(self.estimates, self.standard_errors, self.df, level)

    def without_p_values(self) -> Vector:
        """As MASS lays it out."""
        columns = np.column_stack([self.estimates, self.standard_errors, self.statistics])
        return matrix(columns, self.names, ["Value", "Std. Error", "t value"], nan_is_na=False)

    def to_value(self) -> Vector:
        letter = self.statistic_name
        headers = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
        columns = self.estimates, self.standard_errors, self.statistics, self.p_values
        return matrix(np.array(columns).T, self.names, fixed_texts(*headers), nan_is_na=False)


def wald_limits(values: Floats, errors: Floats, df: Floats, level: float) -> tuple[Floats, Floats]:
    multipliers = {own: t_multiplier(level, own) for own in set(df.tolist())}
    reach = errors * [multipliers.get(own, np.nan) for own in df.tolist()]
    return values - reach, values + reach
