"""Type II and type III tests of each term.

Type III tests a term after all the others. Type II leaves out the terms that contain it,
so `a` in `a * b` is tested after `b` alone.
"""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.recipe import Recipe
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    f_tests,
)
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import INTERCEPT, Estimates
from formula_repl.models.protocol import Model, Refits
from formula_repl.values.core import Floats

Kind = Literal["II", "III"]


class Error(NamedTuple):
    """The variation that an F test is judged against."""

    sum_of_squares: float
    df: float


class TermTests(NamedTuple):
    """For each term, a chi-squared statistic or a sum of squares."""

    labels: list[str]
    df: Floats
    amounts: Floats

    def over(self, scale: float) -> "TermTests":
        return self._replace(amounts=self.amounts / scale)


class MarginalTests(NamedTuple):
    fit: Model
    kind: Kind

    def by_wald(self, estimates: Estimates) -> TermTests:
        """From the estimable coefficients alone. Type III tests the intercept too."""
        if (owners := estimates.terms) is None:
            raise RxError(f"{self.fit.description} has no terms to test")
        first = INTERCEPT if self.kind == "III" and INTERCEPT in owners else 0
        terms = range(first, len(self.fit.terms.terms))
        df, amounts = np.zeros(len(terms)), np.full(len(terms), np.nan)
        for row, term in enumerate(terms):
            if len(own := np.flatnonzero(owners == term)):
                before = np.flatnonzero(np.isin(owners, self.left_out(term)))
                shares = estimates.at(np.concatenate([before, own])).sequential_chi_squares()
                df[row], amounts[row] = len(own), shares[len(before) :].sum()
        return TermTests(["(Intercept)"] * -first + self.fit.terms.labels, df, amounts)

    def by_refitting(self, fit: Refits, nothing: float = np.nan) -> TermTests:
        """The deviance that each term saves, or `nothing` for one that is wholly aliased."""

        @cache
        def without(terms: frozenset[int]) -> Trial:
            return fit.without(terms) if terms else fit.as_trial

        rows = []
        for term in range(len(self.fit.terms.terms)):
            left_out = frozenset(self.left_out(term))
            rows.append(np.subtract(without(left_out | {term}), without(left_out)))
        lost_rank, saved, _ = np.reshape(rows, (-1, len(Trial._fields))).T
        amounts = np.where(lost_rank == 0, nothing, np.maximum(saved, 0))
        return TermTests(self.fit.terms.labels, np.abs(lost_rank), amounts)

    def variance_table(
        self, tests: TermTests, error: Error, title: str, *, refitted: bool
    ) -> AnovaTable:
        ratios, p_values = f_tests(tests.amounts, tests.df, np.divide(*error), error.df)
        columns: Columns = {
            "Sum Sq": np.append(tests.amounts, error.sum_of_squares),
            "Df": np.append(tests.df, error.df),
            "F values" if refitted and self.kind == "III" else "F value": np.append(ratios, np.nan),
            "Pr(>F)": np.append(p_values, np.nan),
        }
        return AnovaTable(self._heading(title), [*tests.labels, "Residuals"], columns)

    def wald_f_table(self, tests: TermTests) -> AnovaTable:
        ratios, p_values = f_tests(tests.amounts, tests.df, 1, self.fit.df_residual)
        columns: Columns = {
            "Df": np.append(tests.df, self.fit.df_residual),
            "F": np.append(ratios, np.nan),
            "Pr(>F)": np.append(p_values, np.nan),
        }
        return AnovaTable(self._heading(), [*tests.labels, "Residuals"], columns)

    def chi_square_table(self, tests: TermTests, test: Literal["LR", "Wald"]) -> AnovaTable:
        labels, df, amounts = tests
        columns = {"LR Chisq": amounts, "Df": df} if test == "LR" else {"Df": df, "Chisq": amounts}
        columns["Pr(>Chisq)"] = chi_square_p_values(amounts, df)
        return AnovaTable(self._heading(), labels, columns)

    def advise_on_coding(self, recipe: Recipe) -> None:
        """Type III tests a margin where the other variables are zero, which the coding decides."""
        terms = [set(term) for term in self.fit.terms.terms]
        crossed = {v for high in terms for low in terms if low < high for v in high - low}
        uncentred = [
            factor.name
            for place, factor in recipe.categoricals.items()
            if place in crossed and not np.allclose(factor.contrasts.matrix.sum(axis=0), 0)
        ]
        if self.kind == "III" and uncentred:
            advise(
                f"with treatment contrasts for {listing(uncentred)}, Type III tests each"
                " lower-order term at the baseline level only; for average effects, refit after"
                ' options(contrasts = c("contr.sum", "contr.poly")), or use type = 2'
            )

    def left_out(self, term: int) -> list[int]:
        if self.kind == "III":
            return []
        terms = self.fit.terms.terms
        return [place for place, other in enumerate(terms) if set(terms[term]) < set(other)]

    def _heading(self, title: str = "Analysis of Deviance") -> list[str]:
        return [f"{title} Table (Type {self.kind} tests)\n", f"Response: {self.fit.response_label}"]
