"""The multinomial logit model: each category's log-odds against the first are linear."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.checks import check_frame, refuse_survival_times
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.formula.recipe import ContrastChoice, Recipe, build_recipe
from formula_repl.formula.submodels import design_of_terms
from formula_repl.lazy import cached_property
from formula_repl.models import categories
from formula_repl.models.categories import Columns
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.protocol import HasScores, Measures, Predicts, Refits
from formula_repl.numerics.likelihoods.multinomial import MultinomialLikelihood, log_probabilities
from formula_repl.numerics.optimisation.newton import Maximum, maximise
from formula_repl.numerics.solver.families import is_whole
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Floats, Vector, doubles, doubles_or_na
from formula_repl.values.factor import Factor
from formula_repl.values.language import Language
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part


@dataclass(frozen=True)
class MultinomialFit(Predicts, HasScores, Refits):
    description: ClassVar[str] = "a fit from multinom()"
    classes = ("multinom", "nnet")
    # "latent" is each category's log-probability less the mean of them all.
    scales = ("probs", "latent")
    wald_df = np.inf
    likelihood_kind = "a probability"

    recipe: Recipe
    levels: list[str]
    # A row for each category, with the weights multiplied in.
    counts: Floats
    decay: float
    # Says which columns are independent.
    solution: Solution
    # Over those columns, for each category but the first.
    maximum: Maximum

    @property
    def outcomes(self) -> list[str]:
        return self.levels

    @cached_property
    def design(self) -> Design:
        return Design.of(self.frame, self.recipe)

    @property
    def is_binary(self) -> bool:
        """R gives vectors for a factor of two levels, and otherwise matrices."""
        return len(self.levels) == 2 and not self.frame.variables[0].dim

    @cached_property
    def estimates(self) -> Estimates:
        columns, others = self.recipe.names, self.levels[1:]
        size = len(columns) * len(others)
        places = np.add.outer(len(columns) * np.arange(len(others)), self.solution.kept).ravel()
        values, covariance = np.full(size, np.nan), np.full((size, size), np.nan)
        values[places], covariance[np.ix_(places, places)] = (
            self.maximum.at,
            self.maximum.covariance,
        )
        names = [f"{level}:{column}" for level in others for column in columns]
        return Estimates(
            columns if self.is_binary else names,
            values,
            covariance,
            np.tile(self.recipe.column_terms, len(others)),
            [level for level in others for _ in columns],
        )

    def by_category(self, numbers: Floats) -> Vector:
        """A number for each estimate, laid out as `coef` is."""
        if self.is_binary:
            return doubles_or_na(numbers, self.recipe.names)
        return matrix(numbers.reshape(len(self.levels) - 1, -1), self.levels[1:], self.recipe.names)

    @property
    def deviance(self) -> float:
        return -2 * self.maximum.value

    @property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(self.maximum.value, len(self.maximum.at), float(self.counts.sum()))

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        x = rows.design(self.recipe).block(slice(None))
        if at is None:
            categories.warn_if_inestimable(categories.estimable_rows(self.solution, x))
        logs = self._log_probabilities(x, rows.offset, self.estimates.values if at is None else at)
        return np.exp(logs) if scale == "probs" else logs - logs.mean(axis=1, keepdims=True)

    def _log_probabilities(self, x: Floats, offset: Floats | None, values: Floats) -> Floats:
        log_odds = np.nan_to_num(values).reshape(len(self.levels) - 1, -1) @ x.T
        return log_probabilities(log_odds if offset is None else log_odds + offset).T

    @cached_property
    def fitted(self) -> Floats:
        x = self.design.block(slice(None))
        return np.exp(self._log_probabilities(x, self.frame.offset, self.estimates.values))

    @property
    def residuals(self) -> Floats:
        totals = self.counts.sum(axis=0)
        if totals.all():
            return np.asarray((self.counts / totals).T - self.fitted)
        # A row of weight zero still has a response.
        counts = _counts_of(self.frame, self.levels)
        return np.asarray((counts / counts.sum(axis=0)).T - self.fitted)

    @property
    def scores(self) -> Floats:
        x = self.design.block(slice(None))[:, self.solution.kept]
        surplus = (self.counts - self.fitted.T * self.counts.sum(axis=0))[1:].T
        return np.asarray(surplus[:, :, None] * x[:, None, :]).reshape(len(x), -1)

    @property
    def bread(self) -> Floats:
        return self.maximum.covariance * len(self.counted_rows)

    def without(self, terms: Collection[int]) -> Trial:
        places = (place for place in range(len(self.terms.terms)) if place not in terms)
        design = design_of_terms(self.frame, self.recipe, places)
        columns = Columns.of(design, self.counts.sum(axis=0))
        found = _maximum(columns, self.counts, self.frame.offset, self.decay)
        return Trial(len(found.at), -2 * found.value)

    @property
    def fixed_recipe(self) -> Recipe:
        return self.recipe

    def meaning(self, component: str | None) -> Meaning:
        odds = f'the odds that {self.response_label} is "{component}" and not "{self.levels[0]}"'
        return Meaning(odds, "odds ratio", covers_all_outcomes=len(self.levels) == 2)

    def findings(self) -> list[Finding]:
        cases = self.counts.sum()
        right = self.counts[self.fitted.argmax(axis=1), np.arange(self.frame.nrow)].sum() / cases
        commonest = self.counts.sum(axis=1).max() / cases
        verdict = f"{right:.1%}, against {commonest:.1%} for the commonest category"
        return [Finding("Classified rightly", verdict, "On new rows it will be somewhat fewer.")]

    def measures(self) -> Measures:
        return {
            "edf": float(len(self.maximum.at)),
            "deviance": self.deviance,
            "AIC": self.log_likelihood.aic,
            "nobs": self.nobs,
        }

    def further_measures(self) -> dict[str, float]:
        return {"categories": len(self.levels)}

    def parts(self) -> dict[str, Part]:
        frame, names = self.frame, self.estimates.without_aliased().names

        def by_row(numbers: Floats) -> Vector:
            if self.is_binary:
                return matrix(numbers[:, 1:], frame.row_labels, None)
            return matrix(numbers, frame.row_labels, self.levels)

        return {
            "n": doubles([len(self.recipe.names), 0, 1 if self.is_binary else len(self.levels)]),
            "decay": self.decay,
            "value": -self.maximum.value,
            "convergence": int(not self.maximum.converged),
            "fitted.values": lambda: by_row(self.fitted),
            "residuals": lambda: by_row(self.residuals),
            "lev": None if frame.variables[0].dim else self.levels,
            "call": Language(self.call),
            "terms": lambda: terms_value(self.terms, frame),
            "weights": lambda: matrix(self.counts.sum(axis=0)[:, None], frame.row_labels, None),
            "deviance": self.deviance,
            "rank": len(self.solution.kept),
            "lab": self.levels,
            "coefnames": self.recipe.names,
            "vcoefnames": self.recipe.names,
            "na.action": frame.omitted_rows(),
            "contrasts": self.recipe.contrasts or None,
            "xlevels": lambda: self.recipe.levels,
            "edf": float(len(self.maximum.at)),
            "AIC": self.log_likelihood.aic,
            "model": lambda: frame_value(frame),
            "Hessian": lambda: matrix(self.maximum.information, names, names),
        }


def fit_multinomial(
    call: Call, frame: ModelFrame, contrasts: ContrastChoice, decay: float
) -> MultinomialFit:
    check_frame(frame)
    refuse_survival_times(frame)
    levels = _levels_of(frame)
    if len(levels) < 2:
        raise RxError(
            f"need two or more classes to fit a multinom model: there is only {levels[0]}"
        )
    if frame.offset is not None and len(levels) > 2:
        raise RxError("an offset needs a response of two categories")
    design = Design.of(frame, build_recipe(frame, contrasts))
    require_memory(max(frame.nrow, design.shape[1] ** 2 * len(levels)) * len(levels), "this fit")
    counts = _counts_of(frame, levels) * frame.weights_or_ones
    columns = Columns.of(design, counts.sum(axis=0))
    if lost := categories.aliased_names(columns.solution, design.recipe.names):
        if decay:
            raise RxError(f"with 'decay', no column may follow from the others, as {lost} does")
        advise(f"not every coefficient can be estimated: the other columns determine {lost}")
    found, others = _maximum(columns, counts, frame.offset, decay), len(levels) - 1
    if found.runaway.any() or not found.converged:
        moving = columns.moving(found.last_step.reshape(others, -1).T)
        categories.advise_on_maximum(found, design, moving)
    if decay:
        # As in R, the standard errors leave the penalty out.
        plain = _likelihood(columns, counts, frame.offset, 0)(found.at)
        found = found._replace(covariance=np.linalg.inv(plain.information).astype(np.float64))
    found = found.transformed(np.kron(np.eye(others), columns.root).astype(np.float64))
    fitted = levels, counts, decay, columns.solution, found
    return MultinomialFit(call, frame, design.recipe, *fitted)


def _likelihood(
    columns: Columns, counts: Floats, offset: Floats | None, decay: float
) -> MultinomialLikelihood:
    penalty = np.kron(np.eye(len(counts) - 1), decay * columns.root.T @ columns.root)
    return MultinomialLikelihood(columns.turned, counts, offset, penalty.astype(np.float64))


def _maximum(columns: Columns, counts: Floats, offset: Floats | None, decay: float) -> Maximum:
    start = np.zeros((len(counts) - 1) * len(columns.turned))
    if offset is not None and len(counts) == 2:
        start -= columns.turned @ (offset * counts.sum(axis=0))
    return maximise(_likelihood(columns, counts, offset, decay), start)


def _levels_of(frame: ModelFrame) -> list[str]:
    name = categories.response_name(frame)
    if not frame.variables[0].dim:
        column = frame.variables[0]
        if column.kind == "double" and not is_whole(column.data, 0):
            advise(f"'{name}' holds measurements, and each value is fitted as a category")
        return categories.observed_categories(frame).levels
    labels, counts = _count_columns(frame)
    if counts.min() < 0:
        raise RxError(f"{name} has a negative count")
    if not counts.sum(axis=0).all():
        raise RxError(f"some case has no observations: a row of {name} is all zeros")
    is_seen = (counts @ frame.weights_or_ones > 0).tolist()
    seen = [label for label, flag in zip(labels, is_seen, strict=True) if flag]
    categories.warn_of_empty(name, [label for label in labels if label not in seen])
    return seen


def _count_columns(frame: ModelFrame) -> tuple[list[str], Floats]:
    numbers, _, names = Matrix.from_value(frame.variables[0])
    labels = text_items(names) if names else [""] * numbers.shape[1]
    if len(set(labels)) < len(labels):
        labels = [str(place + 1) for place in range(len(labels))]
    return labels, numbers.T


def _counts_of(frame: ModelFrame, levels: list[str]) -> Floats:
    """A row for each of the levels, before any weights."""
    if frame.variables[0].dim:
        labels, counts = _count_columns(frame)
        return counts[[labels.index(level) for level in levels]]
    response = Factor.from_value(next(iter(frame.coded.values()))).with_levels(levels)
    return np.equal.outer(np.arange(len(levels)), response.codes).astype(np.float64)
