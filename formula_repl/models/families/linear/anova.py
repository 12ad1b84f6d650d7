"""The analysis of variance of one linear fit, term by term."""

import math
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    f_tests,
)
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.solver.q_basis import uncentred_triangle
from formula_repl.values.core import Floats, Ints, Vector, integers

# For each factor, named sets of its contrasts, counted from 0.
Split = Mapping[str, Mapping[str, Ints]]


class SumsOfSquares(NamedTuple):
    """What each term adds to those before it, then the residuals. Wholly aliased terms are out."""

    labels: list[str]
    df: Floats
    sums: Floats

    @classmethod
    def of(cls, fit: LinearFit, *, intercept: bool = False) -> "SumsOfSquares":
        owners = fit.estimated_terms + 1
        df, sums = np.bincount(owners), np.bincount(owners, fit.solution.effects**2)
        shown = [term for term in np.flatnonzero(df).tolist() if term or intercept]
        names = ["(Intercept)", *fit.terms.labels]
        return cls(
            [*(names[term] for term in shown), "Residuals"],
            np.append(df[shown], fit.df_residual).astype(float),
            np.append(sums[shown], fit.residual_ss),
        )

    def with_parts(self, fit: LinearFit, split: Split) -> "SumsOfSquares":
        """Under each term that holds a factor in `split`, the sums for its sets of contrasts."""
        squares = np.zeros(len(fit.names))
        squares[fit.solution.kept] = fit.solution.effects**2
        rows = []
        for label, df, total in zip(*self, strict=True):
            rows.append((label, df, total))
            for name, columns in _split_columns(fit, label, split):
                rows.append(
                    (f"  {label}: {name}", np.sum(~fit.aliased[columns]), squares[columns].sum())
                )
        labels, counts, sums = zip(*rows, strict=True)
        return SumsOfSquares(list(labels), np.array(counts, float), np.array(sums))

    def without_empty_residuals(self) -> "SumsOfSquares":
        end = None if self.df[-1] else -1
        return SumsOfSquares(self.labels[:end], self.df[:end], self.sums[:end])

    def tests(self) -> Columns:
        squares = self.sums / self.df
        ratios, p_values = f_tests(self.sums, self.df, squares[-1], self.df[-1])
        ratios[-1] = p_values[-1] = np.nan
        is_residual = np.arange(len(ratios)) == len(ratios) - 1
        is_empty = (self.df == 0) & ~is_residual
        return {
            "Df": self.df,
            "Sum Sq": self.sums,
            "Mean Sq": Vector("double", squares, is_empty if is_empty.any() else None),
            "F value": Vector("double", ratios, is_residual | is_empty),
            "Pr(>F)": Vector("double", p_values, is_residual | is_empty),
        }


def _split_columns(fit: LinearFit, label: str, split: Split) -> Iterator[tuple[str, Ints]]:
    """The design's columns for each named part of a term. In an interaction, parts are crossed."""
    if label not in fit.terms.labels:
        return
    place = fit.terms.labels.index(label)
    pieces = fit.recipe.pieces[place]
    parts = [split.get(fit.terms.variable_labels[piece.variable]) for piece in pieces]
    if not any(parts):
        return
    shape = [len(piece.names) for piece in pieces]
    grid = np.flatnonzero(np.array(fit.recipe.assign) == place + 1).reshape(shape, order="F")
    choices = [(own or {"": np.arange(n)}).items() for own, n in zip(parts, shape, strict=True)]
    for choice in product(*reversed(choices)):
        names, places = zip(*reversed(choice), strict=True)
        if any(((own < 0) | (own >= n)).any() for own, n in zip(places, shape, strict=True)):
            raise RxError(f"'split' names a contrast that {label} does not have")
        yield ".".join(filter(None, names)), grid[np.ix_(*places)].ravel()


def has_orthogonal_columns(fit: LinearFit) -> bool:
    """If so, the sums of squares do not depend on the order of the terms."""
    triangle = uncentred_triangle(fit.solution)
    overlap = np.abs(np.triu(triangle, 1)).sum() + np.abs(triangle @ fit.aliases).sum()
    return bool(overlap <= math.sqrt(EPSILON) * np.abs(np.diag(triangle)).sum())


def sequential_anova(fit: LinearFit) -> AnovaTable:
    if fit.residual_ss < 1e-10 * np.sum(fit.solution.effects**2):
        warn("ANOVA F-tests on an essentially perfect fit are unreliable")
    sums = SumsOfSquares.of(fit)
    heading = ["Analysis of Variance Table\n", f"Response: {fit.response_label}"]
    return AnovaTable(heading, sums.labels, sums.tests() | {"Df": integers(sums.df)})
