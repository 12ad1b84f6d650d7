"""lme4's and lmerTest's tables of tests: of fixed terms, and of fits."""

from collections.abc import Sequence

import numpy as np

from formula_repl.formula.terms import formula_text
from formula_repl.models.families.mixed.design import ALIASING, MixedDesign
from formula_repl.models.families.mixed.lme4.hypotheses import TestType, term_hypotheses
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    drops,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.marginal_tests import Kind
from formula_repl.models.inference.wald import INTERCEPT, Estimates
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, integers


def sequential_table(estimates: Estimates, labels: Sequence[str], variance: float) -> AnovaTable:
    tests = {term: test for term, test in estimates.sequential_term_tests().items() if term >= 0}
    df, statistics = np.reshape([*tests.values()], (-1, 2)).T
    columns: Columns = {
        "npar": integers(df.astype(int)),
        "Sum Sq": statistics * variance,
        "Mean Sq": statistics * variance / df,
        "F value": statistics / df,
    }
    return AnovaTable(["Analysis of Variance Table"], [labels[term] for term in tests], columns)


def f_columns(
    fit: LmerFit, hypotheses: Sequence[Floats], null: Floats | float = 0
) -> dict[str, Floats]:
    tests = [
        (len(rows), *fit.f_test(rows, null)) if len(rows) else (np.nan,) * 4 for rows in hypotheses
    ]
    df, plain, denominators, corrections = np.reshape(tests, (-1, 4)).T
    ratios = plain * corrections
    return {
        "Sum Sq": ratios * df * fit.sigma**2,
        "Mean Sq": ratios * fit.sigma**2,
        "NumDF": df,
        "DenDF": denominators,
        "F value": ratios,
        "Pr(>F)": np.array([f_upper(*case) for case in zip(ratios, df, denominators, strict=True)]),
    }


def f_table(fit: LmerFit, kind: TestType) -> AnovaTable:
    heading = f"Type {kind} Analysis of Variance Table with {fit.df_method}'s method"
    return AnovaTable(
        [heading], fit.terms.labels, f_columns(fit, term_hypotheses(fit.matrices, kind))
    )


def deletion_columns(fit: LmerFit, places: Sequence[int]) -> tuple[list[str], dict[str, Floats]]:
    hypotheses = [_lost_without(fit.matrices, place) for place in places]
    return [fit.terms.labels[place] for place in places], f_columns(fit, hypotheses)


def _lost_without(design: MixedDesign, term: int) -> Floats:
    """The mixtures of a term's coefficients that other terms' aliased columns cannot replace."""
    from scipy.linalg import null_space

    is_own = design.column_terms == term
    rows: Floats = np.eye(len(is_own))[is_own]
    standing_in = design.aliases[:, design.recipe.column_terms[design.dropped] != term]
    if not standing_in.size or not is_own.any():
        return rows
    is_real = np.abs(standing_in) > ALIASING * np.abs(standing_in).max(axis=0)
    return np.asarray(null_space(np.where(is_real, standing_in, 0)[is_own].T, ALIASING).T @ rows)


def deletion_table(fit: LmerFit, places: Sequence[int]) -> AnovaTable:
    title = f"Single term deletions using {fit.df_method}'s method:"
    heading = [title, "\nModel:", *formula_text(fit.formula).split("\n")]
    return AnovaTable(heading, *deletion_columns(fit, places))


def comparison_table(
    fits: Sequence[tuple[str, HasLikelihood]], preamble: Sequence[str]
) -> AnovaTable:
    """Each named fit against the next smaller one."""
    fits = sorted(fits, key=lambda pair: pair[1].log_likelihood.df)
    likelihoods = [fit.log_likelihood for _, fit in fits]
    values, counts, _ = np.array(likelihoods, dtype=float).T
    statistics, df = np.maximum(-2 * drops(values), 0) + 0.0, 0 - drops(counts)
    columns = {
        "npar": counts,
        "AIC": np.array([likelihood.aic for likelihood in likelihoods]),
        "BIC": np.array([likelihood.bic for likelihood in likelihoods]),
        "logLik": values,
        "-2*log(L)": -2 * values,
        "Chisq": statistics,
        "Df": df,
        "Pr(>Chisq)": chi_square_p_values(statistics, df),
    }
    models = [f"{name}: {deparse(fit.formula.node)}" for name, fit in fits]
    return AnovaTable([*preamble, "Models:", *models], [name for name, _ in fits], columns)


def contrast_columns(
    fit: LmerFit, rows: Floats, null: Floats, level: float | None
) -> dict[str, Floats]:
    """The t test of each row's combination of the coefficients."""
    values, covariance = rows @ fit.optimum.beta, rows @ fit.estimates.covariance @ rows.T
    table = CoefficientTable.of(
        Estimates([], values - null, covariance), fit.degrees_of_freedom(rows)
    )
    columns = {
        "Estimate": values,
        "Std. Error": table.standard_errors,
        "df": table.df,
        "t value": table.statistics,
    }
    if level is not None:
        columns["lower"], columns["upper"] = table._replace(estimates=values).limits(level)
    return columns | {"Pr(>|t|)": table.p_values}


def marginal_f_table(fit: LmerFit, kind: Kind) -> AnovaTable:
    """car's: type III tests each term's own coefficients, and type II what is left of them once
    the terms that contain it are known."""
    owners, covariance, terms = fit.matrices.column_terms, fit.estimates.covariance, fit.terms.terms
    hypotheses = {}
    for term in dict.fromkeys((owners if kind == "III" else owners[owners != INTERCEPT]).tolist()):
        above = [
            p for p, other in enumerate(terms) if kind == "II" and set(terms[term]) < set(other)
        ]
        is_own, is_above = owners == term, np.isin(owners, above)
        rows = np.eye(len(owners))[is_own]
        rows[:, is_above] = -np.linalg.solve(
            covariance[is_above][:, is_above], covariance[is_above][:, is_own]
        ).T
        hypotheses[[*fit.terms.labels, "(Intercept)"][term]] = rows
    found = f_columns(fit, [*hypotheses.values()])
    names = {"F": "F value", "Df": "NumDF", "Df.res": "DenDF", "Pr(>F)": "Pr(>F)"}
    return AnovaTable((), [*hypotheses], {new: found[old] for new, old in names.items()})
