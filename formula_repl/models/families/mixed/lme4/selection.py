"""lmerTest's tests of random terms, and its backward elimination of random and fixed ones."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formula_repl.formula.recipe import ContrastChoice
from formula_repl.formula.scopes import droppable, formula_with, updated_formula
from formula_repl.formula.terms import sum_of
from formula_repl.models.families.mixed.bars import MixedFormula, RandomBar, effect_terms
from formula_repl.models.families.mixed.design import MixedDesign
from formula_repl.models.families.mixed.lme4.fit import random_parts
from formula_repl.models.families.mixed.lme4.lmer import LmerFit, fit_lmer
from formula_repl.models.families.mixed.lme4.tables import deletion_columns
from formula_repl.models.inference.anova_table import AnovaTable, chi_square_p_values
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Constant, Node
from formula_repl.values.core import Floats
from formula_repl.values.language import Formula


class Reduction(NamedTuple):
    label: str
    bars: list[RandomBar]


def reductions(bars: list[RandomBar], fit: LmerFit, *, by_effect: bool) -> Iterator[Reduction]:
    """Each way to take away one effect or one random term, and what is left."""
    for place, bar in enumerate(bars):
        has_intercept, effects = effect_terms(bar.left, fit.formula)
        others = [*bars[:place], *bars[place + 1 :]]
        if not by_effect or not effects:
            yield Reduction(bar.text, others)
            continue
        variables = [set(deparse(effect).split(":")) for effect in effects]
        for effect, own in zip(effects, variables, strict=True):
            if any(own < other for other in variables):
                continue
            rest: list[Node] = [other for other in effects if other is not effect]
            left = (
                sum_of(rest if has_intercept else [Constant(0.0), *rest]) if rest else Constant(1.0)
            )
            smaller = bar._replace(left=left)
            is_there = smaller.text in (other.text for other in others)
            remaining = others if is_there else [*others[:place], smaller, *others[place:]]
            yield Reduction(f"{deparse(effect)} in {bar.text}", remaining)


def _refitted(fit: LmerFit, design: MixedDesign) -> LmerFit:
    """It keeps the formula of `fit`, which is thus good for comparing only."""
    return fit_lmer(
        fit.call, replace(design, frame=fit.frame), fit.is_reml, fit.optimizer
    ).tested_by(fit.df_method)


def _with_bars(fit: LmerFit, bars: list[RandomBar], choice: ContrastChoice) -> LmerFit:
    return _refitted(fit, replace(fit.matrices, random=random_parts(fit.frame, bars, choice)))


def _ratio_columns(fit: LmerFit, smaller: list[LmerFit]) -> dict[str, Floats]:
    """A row for the fit, and one for each smaller one."""
    values, counts, _ = np.array([each.log_likelihood for each in (fit, *smaller)], dtype=float).T
    gains, df = (np.append(np.nan, (column[0] - column)[1:]) for column in (2 * values, counts))
    gains = np.where(gains < 1e-8, 0, gains)
    columns = {
        "npar": counts,
        "logLik": values,
        "AIC": 2 * (counts - values),
        "LRT": gains,
        "Df": df,
    }
    return columns | {"Pr(>Chisq)": chi_square_p_values(gains, df)}


def random_terms_table(fit: LmerFit, choice: ContrastChoice, *, by_effect: bool) -> AnovaTable:
    formula = MixedFormula.of(fit.formula)
    tried = list(reductions(formula.bars, fit, by_effect=by_effect))
    columns = _ratio_columns(fit, [_with_bars(fit, each.bars, choice) for each in tried])
    title = "ANOVA-like table for random-effects: Single term deletions"
    heading = [title, "\nModel:", deparse(formula.with_bars(formula.bars).node)]
    return AnovaTable(heading, ["<none>", *(each.label for each in tried)], columns)


class Elimination:
    """Each table lists what was taken away, in order, and then the tests of what is left."""

    def __init__(self, fit: LmerFit, choice: ContrastChoice) -> None:
        self._first, self._fit, self._choice = fit, fit, choice
        self._formula = MixedFormula.of(fit.formula)

    @property
    def formula(self) -> Formula:
        if self._fit is self._first:
            return self._first.formula
        fixed = formula_with(self._fit.terms, range(len(self._fit.terms.terms))).right
        left = self._formula._replace(fixed=fixed).with_bars(self._formula.bars)
        return updated_formula(left, left)

    @property
    def has_random_terms(self) -> bool:
        return bool(self._formula.bars)

    def random_table(self, alpha: float) -> AnovaTable:
        rows = [("<none>", np.nan, _row(_ratio_columns(self._fit, []), 0))]
        while True:
            tried = list(reductions(self._formula.bars, self._fit, by_effect=True))
            smaller = [_with_bars(self._fit, each.bars, self._choice) for each in tried]
            columns = _ratio_columns(self._fit, smaller)
            p_values = np.nan_to_num(columns["Pr(>Chisq)"][1:], nan=1)
            if not len(tried) or p_values.max() <= alpha:
                rows += [
                    (each.label, 0, _row(columns, place)) for place, each in enumerate(tried, 1)
                ]
                return _table(["Backward reduced random-effect table:\n"], rows, columns)
            worst = int(p_values.argmax())
            rows.append((tried[worst].label, len(rows), _row(columns, worst + 1)))
            self._fit, self._formula = (
                smaller[worst],
                self._formula._replace(bars=tried[worst].bars),
            )

    def fixed_table(self, alpha: float, keep: Collection[str]) -> AnovaTable:
        rows: list[tuple[str, float, list[float]]] = []
        method = f"Degrees of freedom method: {self._fit.df_method} \n"
        while True:
            fit, places = self._fit, droppable(self._fit.terms)
            labels, columns = deletion_columns(fit, places)
            p_values = np.where(
                [label in keep for label in labels], 0, np.nan_to_num(columns["Pr(>F)"], nan=1)
            )
            if not places or p_values.max() <= alpha:
                rows += [(label, 0, _row(columns, place)) for place, label in enumerate(labels)]
                return _table(["Backward reduced fixed-effect table:", method], rows, columns)
            worst = int(p_values.argmax())
            rows.append((labels[worst], len(rows) + 1, _row(columns, worst)))
            self._fit = _refitted(fit, fit.matrices.without({places[worst]}))


def _row(columns: dict[str, Floats], place: int) -> list[float]:
    return [column[place] for column in columns.values()]


def _table(
    heading: list[str], rows: Sequence[tuple[str, float, list[float]]], names: Collection[str]
) -> AnovaTable:
    cells = np.reshape([[turn, *numbers] for _, turn, numbers in rows], (-1, len(names) + 1))
    return AnovaTable(
        heading,
        [label for label, _, _ in rows],
        dict(zip(["Eliminated", *names], cells.T, strict=True)),
    )
