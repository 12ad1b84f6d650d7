"""Analysis of variance and of deviance: one fit term by term, or several fits in turn."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.submodels import design_of_terms
from formula_repl.formula.terms import formula_text
from formula_repl.models.families.glm.fit import GlmFit, Regression, deviance_of, dispersion_of
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    drops,
    f_tests,
)
from formula_repl.models.inference.comparable import reordering, require_same_rows
from formula_repl.models.inference.trials import score_statistic
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.solver.irls import irls
from formula_repl.numerics.solver.q_basis import uncentred_triangle
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import Floats, Ints, Vector, doubles_or_na, integers

Test = Literal["F", "Chisq", "LRT", "Rao", "Cp"]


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


class _Path(NamedTuple):
    """The residual degrees of freedom and deviances of models in turn."""

    df: Floats
    deviances: Floats
    # Rao's statistic for each step, if it is asked for.
    scores: Floats


def numbered_models(texts: Sequence[str]) -> str:
    width = len(str(len(texts)))
    return "\n".join(f"Model {number:{width}}: {text}" for number, text in enumerate(texts, 1))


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


def sequential_deviance(fit: GlmFit, test: Test | None, dispersion: float | None) -> AnovaTable:
    count, scores = len(fit.terms.terms), [np.nan]
    ranks, deviances = [int(fit.terms.has_intercept)], [fit.null_deviance]
    design = design_of_terms(fit.frame, fit.recipe, ())
    previous = irls(design, fit.problem) if test == "Rao" else fit.iterated
    for used in range(1, count + 1):
        design = design_of_terms(fit.frame, fit.recipe, range(used))
        scores.append(score_statistic(fit.problem, previous, design) if test == "Rao" else np.nan)
        previous = fit.iterated if used == count else irls(design, fit.problem)
        ranks.append(len(previous.solution.kept))
        deviances.append(previous.point.deviance)
    path = _Path(fit.nobs - np.array(ranks, dtype=float), np.array(deviances), np.array(scores))
    gains = np.maximum(drops(path.deviances), 0)
    columns: Columns = {
        "Df": as_kind(doubles_or_na(drops(path.df)), "integer"),
        "Deviance": gains,
        "Resid. Df": integers(path.df),
        "Resid. Dev": path.deviances,
    }
    heading = (
        f"Analysis of Deviance Table\n\nModel: {fit.family.name}, link: {fit.family.link.name}\n\n"
        f"Response: {fit.response_label}\n\nTerms added sequentially (first to last)\n\n"
    )
    columns |= _tests(path, gains, fit, test, dispersion)
    return AnovaTable([heading], ["NULL", *fit.terms.labels], columns)


def comparison(fits: Sequence[Regression], test: Test | None, scale: float | None) -> AnovaTable:
    """Each fit against the one before it, on the scale of the largest unless one is given."""
    require_same_rows(fits)
    df = np.array([fit.df_residual for fit in fits], dtype=float)
    scores = [np.nan, *map(_score_between, fits, fits[1:])] if test == "Rao" else []
    path = _Path(df, np.array([deviance_of(fit) for fit in fits]), np.array(scores))
    gains, largest = drops(path.deviances), fits[int(df.argmin())]
    if isinstance(fits[0], GlmFit):
        title, names = "Deviance", ("Resid. Df", "Resid. Dev", "Df", "Deviance")
    else:
        title, names = "Variance", ("Res.Df", "RSS", "Df", "Sum of Sq")
    columns: Columns = dict(zip(names, (df, path.deviances, drops(df), gains), strict=True))
    models = numbered_models([formula_text(fit.terms) for fit in fits])
    heading = [f"Analysis of {title} Table\n", models]
    return AnovaTable(heading, None, columns | _tests(path, gains, largest, test, scale))


def warn_of_f_test(fit: Regression) -> None:
    if isinstance(fit, GlmFit) and fit.family.dispersion is not None:
        warn(f"using F test with a '{fit.family.name}' family is inappropriate")


def _score_between(first: Regression, second: Regression) -> float:
    if not (isinstance(first, GlmFit) and isinstance(second, GlmFit)):
        raise RxError("Rao's score test is for fits from glm()")
    if reordering(first.frame, second.frame) is not None:
        raise RxError("Rao's score test needs the rows of both fits in the same order")
    if first.df_residual >= second.df_residual:
        return score_statistic(first.problem, first.iterated, second.design)
    return -_score_between(second, first)


def _tests(
    path: _Path, gains: Floats, largest: Regression, test: Test | None, given: float | None
) -> Columns:
    scale, df = given or dispersion_of(largest), drops(path.df)
    if test == "Cp":
        return {"Cp": path.deviances + 2 * scale * (largest.frame.nrow - path.df)}
    if test == "Rao":
        return {"Rao": path.scores, "Pr(>Chi)": chi_square_p_values(path.scores / scale, df)}
    if test == "F":
        warn_of_f_test(largest)
        is_known = isinstance(largest, GlmFit) and (given or largest.family.dispersion)
        ratios, p_values = f_tests(gains, df, scale, math.inf if is_known else largest.df_residual)
        return {"F": ratios, "Pr(>F)": p_values}
    return {"Pr(>Chi)": chi_square_p_values(gains / scale, df)} if test else {}
