"""The analysis of variance or of deviance of several regressions in turn."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.formula.terms import formula_text
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    Test,
    chi_square_p_values,
    drops,
    f_tests,
    numbered_models,
)
from formula_repl.models.inference.comparable import require_same_rows
from formula_repl.models.regression import Regression
from formula_repl.values.core import Floats


class Path(NamedTuple):
    """The residual degrees of freedom and deviances of models in turn."""

    df: Floats
    deviances: Floats
    # Rao's statistic for each step, if it is asked for.
    scores: Floats | None

    def tests(
        self, gains: Floats, largest: Regression, test: Test | None, given: float | None
    ) -> Columns:
        scale, df = given or largest.dispersion, drops(self.df)
        if test == "Cp":
            return {"Cp": self.deviances + 2 * scale * (largest.frame.nrow - self.df)}
        if test == "Rao" and self.scores is not None:
            return {"Rao": self.scores, "Pr(>Chi)": chi_square_p_values(self.scores / scale, df)}
        if test == "F":
            largest.warn_of_f_test()
            is_known = largest.family.dispersion or (given and largest.is_generalised)
            ratios, p_values = f_tests(
                gains, df, scale, math.inf if is_known else largest.df_residual
            )
            return {"F": ratios, "Pr(>F)": p_values}
        return {"Pr(>Chi)": chi_square_p_values(gains / scale, df)} if test else {}


class Headers(NamedTuple):
    """What a table calls itself, and its first four columns."""

    title: str
    columns: tuple[str, str, str, str]


VARIANCE = Headers("Analysis of Variance Table\n", ("Res.Df", "RSS", "Df", "Sum of Sq"))
DEVIANCE = Headers("Analysis of Deviance Table\n", ("Resid. Df", "Resid. Dev", "Df", "Deviance"))


def comparison(
    fits: Sequence[Regression],
    headers: Headers,
    test: Test | None,
    scale: float | None,
    scores: Floats | None = None,
) -> AnovaTable:
    """Each fit against the one before it, on the scale of the largest unless one is given."""
    require_same_rows(fits)
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    path = Path(df, np.array([fit.deviance for fit in fits]), scores)
    gains, largest = drops(path.deviances), fits[int(df.argmin())]
    columns: Columns = dict(
        zip(headers.columns, (df, path.deviances, drops(df), gains), strict=True)
    )
    heading = [headers.title, numbered_models([formula_text(fit.formula) for fit in fits])]
    return AnovaTable(heading, None, columns | path.tests(gains, largest, test, scale))
