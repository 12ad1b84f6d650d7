"""lme4's and lmerTest's tables of tests: of fixed terms, of random terms, and of fits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from formula_repl.formula.recipe import ContrastChoice
from formula_repl.formula.terms import formula_text, sum_of
from formula_repl.models.families.mixed.bars import MixedFormula, RandomBar, effect_terms
from formula_repl.models.families.mixed.design import RandomPart
from formula_repl.models.families.mixed.hypotheses import TestType, term_hypotheses
from formula_repl.models.families.mixed.linear import linear_model, normal_optimum
from formula_repl.models.families.mixed.lmer import LmerFit
from formula_repl.models.inference.anova_table import (
    AnovaTable,
    Columns,
    chi_square_p_values,
    drops,
)
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.marginal_tests import Kind
from formula_repl.models.inference.wald import INTERCEPT, Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.protocol import HasLikelihood
from formula_repl.numerics.distributions.tails import f_upper
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Constant, Node
from formula_repl.values.core import Floats, integers


def sequential_chi_squares(estimates: Estimates) -> dict[int, tuple[int, float]]:
    """For each term after those before it: its count of coefficients, and Wald's statistic."""
    assert estimates.terms is not None
    shares = estimates.at(np.arange(len(estimates.names))[::-1]).sequential_chi_squares()[::-1]
    own = {term: estimates.terms == term for term in dict.fromkeys(estimates.terms.tolist())}
    return {term: (int(is_own.sum()), float(shares[is_own].sum())) for term, is_own in own.items()}


def sequential_table(estimates: Estimates, labels: Sequence[str], variance: float) -> AnovaTable:
    tests = {term: test for term, test in sequential_chi_squares(estimates).items() if term >= 0}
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


def deletion_table(fit: LmerFit, places: Sequence[int]) -> AnovaTable:
    owners = fit.matrices.column_terms
    columns = f_columns(fit, [np.eye(len(owners))[owners == place] for place in places])
    title = f"Single term deletions using {fit.df_method}'s method:"
    heading = [title, "\nModel:", *formula_text(fit.formula).split("\n")]
    return AnovaTable(heading, [fit.terms.labels[place] for place in places], columns)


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


def reductions(fit: LmerFit, *, by_effect: bool) -> Iterator[tuple[str, list[RandomBar]]]:
    """Each way to take away one effect or one random term: its label, and what is left."""
    bars = MixedFormula.of(fit.formula).bars
    for place, bar in enumerate(bars):
        has_intercept, effects = effect_terms(bar.left, fit.formula)
        if not by_effect or not effects:
            yield bar.text, [*bars[:place], *bars[place + 1 :]]
            continue
        names = [set(deparse(effect).split(":")) for effect in effects]
        for effect, own in zip(effects, names, strict=True):
            if any(own < other for other in names):
                continue
            rest: list[Node] = [other for other in effects if other is not effect]
            left = (
                sum_of(rest if has_intercept else [Constant(0.0), *rest]) if rest else Constant(1.0)
            )
            others, smaller = [*bars[:place], *bars[place + 1 :]], bar._replace(left=left)
            if smaller.text not in (other.text for other in others):
                others.insert(place, smaller)
            yield f"{deparse(effect)} in {bar.text}", others


def random_terms_table(fit: LmerFit, choice: ContrastChoice, *, by_effect: bool) -> AnovaTable:
    labels, likelihoods = ["<none>"], [fit.log_likelihood]
    for label, bars in reductions(fit, by_effect=by_effect):
        design = replace(
            fit.matrices, random=[RandomPart.of(bar, fit.frame, choice, ":") for bar in bars]
        )
        optimum = normal_optimum(
            linear_model(fit.frame, design, fit.residual_structure, fit.is_reml)
        )
        count = len(optimum.beta) + len(optimum.parameters) + 1
        labels.append(label)
        likelihoods.append(LogLikelihood(-optimum.deviance / 2, count, fit.nobs))
    values, counts, _ = np.array(likelihoods, dtype=float).T
    gains, df = (np.append(np.nan, (column[0] - column)[1:]) for column in (2 * values, counts))
    gains = np.where(gains < 1e-8, 0, gains)
    columns = {
        "npar": counts,
        "logLik": values,
        "AIC": 2 * (counts - values),
        "LRT": gains,
        "Df": df,
    }
    formula = MixedFormula.of(fit.formula)
    heading = [
        "ANOVA-like table for random-effects: Single term deletions",
        "\nModel:",
        deparse(formula.with_bars(formula.bars).node),
    ]
    return AnovaTable(heading, labels, columns | {"Pr(>Chisq)": chi_square_p_values(gains, df)})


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
    owners, covariance, terms = fit.matrices.column_terms, fit.optimum.covariance, fit.terms.terms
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
