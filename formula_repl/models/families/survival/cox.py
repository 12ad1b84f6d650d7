"""Cox's proportional hazards model."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.formula.design import level_codes
from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models.families.survival import sample
from formula_repl.models.families.survival.baseline import Baseline
from formula_repl.models.families.survival.checks import (
    Proportionality,
    proportionality,
    transformed_by_km,
)
from formula_repl.models.families.survival.solving import (
    CoxSettings,
    CoxSolution,
    Sample,
    chi_square,
    solve,
)
from formula_repl.models.inference.single_terms import Trial
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.likelihood import LogLikelihood
from formula_repl.models.meaning import Finding, Meaning
from formula_repl.models.protocol import Basis, HasLinearPredictor, HasScores, Measures, Refits
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.numerics.solver.links import LINKS, Link
from formula_repl.numerics.survival.concordance import COUNT_NAMES, Concordance, concordance
from formula_repl.numerics.survival.partial_likelihood import Hazards
from formula_repl.values.core import Floats, Ints, Vector, doubles, doubles_or_na
from formula_repl.values.factor import Factor
from formula_repl.values.language import Language
from formula_repl.values.record import Part

Reference = Literal["strata", "sample", "zero"]


@dataclass(frozen=True)
class CoxFit(HasLinearPredictor, HasScores, Refits):
    description: ClassVar[str] = "a fit from coxph()"
    wald_df = math.inf

    settings: CoxSettings
    solution: CoxSolution

    @property
    def classes(self) -> tuple[str, ...]:
        return ("coxph",) if self.recipe.names else ("coxph.null", "coxph")

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.frame, self.recipe, self.settings)

    @cached_property
    def hazards(self) -> Hazards:
        return Hazards(self.sample.likelihood(), np.nan_to_num(self.solution.coefficients))

    @cached_property
    def kept(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.solution.coefficients))

    @cached_property
    def covariance(self) -> Floats:
        """The robust one, if the fit asks for it."""
        if not self.settings.is_robust:
            return self.solution.covariance
        influence = self.sample.by_cluster(self.hazards.scores) @ self.solution.covariance
        return influence.T @ influence

    @cached_property
    def estimates(self) -> Estimates:
        values = self.solution.coefficients
        covariance = np.where(np.isnan(values + values[:, None]), np.nan, self.covariance)
        return Estimates(self.recipe.names, values, covariance, self.recipe.column_terms)

    @cached_property
    def nobs(self) -> int:
        """The events, since they and not the rows carry the information."""
        return int(self.sample.follow_up.event[self.counted_rows].sum())

    @property
    def log_likelihood(self) -> LogLikelihood:
        return LogLikelihood(float(self.solution.log_likelihoods[1]), len(self.kept), self.nobs)

    @property
    def likelihood_kind(self) -> str:
        strata = ", ".join(self.settings.roles.strata)
        return "a partial likelihood" + (f" within {strata}" if strata else "")

    def meaning(self, component: str | None) -> Meaning:
        return Meaning("the hazard", "hazard ratio")

    def findings(self) -> list[Finding]:
        findings = [Finding("Events", f"{self.nobs} in {self.frame.nrow} rows")]
        if not len(self.kept) or self.sample.sets.size < 2:
            return findings
        share = "Of the pairs whose order is known, the share that the fit ranks rightly."
        findings.append(Finding("Concordance", f"{self.concordance.value:.3f}", share))
        tests = self.proportionality(transformed_by_km(self.sample))
        worst = tests.names[int(tests.table[:-1, 2].argmin())]
        advice = (
            f"The hazard ratio of {worst} changes most. See plot(cox.zph(fit)), or use strata()."
        )
        return [
            *findings,
            Finding.of_test("Drift over time", "cox.zph", tests.table[-1, 2], advice),
        ]

    def further_measures(self) -> dict[str, float]:
        found = {
            "missings": len(self.frame.omitted),
            "rmse": np.mean(self.hazards.martingale**2) ** 0.5,
        }
        # There is no test without coefficients, or with too few times of events.
        with suppress(RxError, np.linalg.LinAlgError):
            found["zph"] = self.proportionality(transformed_by_km(self.sample)).table[-1, 2]
        return found

    def proportionality(
        self, times: Floats, by_term: bool = True, single_df: bool = False
    ) -> Proportionality:
        owners = self.recipe.column_terms[self.kept] if by_term else self.kept
        labels = self.terms.labels if by_term else self.recipe.names
        groups = {labels[owner]: owners == owner for owner in np.unique(owners)}
        fitted = self.sample, self.hazards, self.solution.coefficients
        return proportionality(*fitted, groups, times, single_df)

    def without(self, terms: Collection[int]) -> Trial:
        columns = np.flatnonzero(~np.isin(self.recipe.column_terms, list(terms)))
        found = solve(self.sample.likelihood(columns), np.zeros(len(columns)))[0]
        return Trial(int(np.isfinite(found.coefficients).sum()), -2 * found.log_likelihoods[1])

    @property
    def scores(self) -> Floats:
        return self.hazards.scores[:, self.kept] * self.sample.weights[:, None]

    @property
    def bread(self) -> Floats:
        return self.solution.covariance[np.ix_(self.kept, self.kept)] * len(self.counted_rows)

    @property
    def link(self) -> Link:
        return LINKS["log"]

    @property
    def scales(self) -> tuple[str, ...]:
        return "lp", "risk", "expected", "survival"

    effect_scale = "survival"
    prediction_label = "Hazard ratio"

    def uncounted(self, scale: str) -> str:
        return "the baseline hazard" if scale in ("expected", "survival") else ""

    def basis_for_means(self, rows: NewRows) -> Basis:
        return self.basis(rows, "zero")

    @cached_property
    def means(self) -> Floats:
        """The reference row: each column's mean, but zero for one that holds only 0, 1 and -1."""
        columns = self.design.block(slice(None)).T
        is_indicator = [np.array_equal(column, np.sign(column)) for column in columns]
        own = self.sample
        # As in R, weights count except with (start, stop] times.
        shift = np.average(own.x, 1, own.weights) if own.follow_up.start is None else 0
        return np.where(is_indicator, 0, own.centre + shift)

    @property
    def mean_offset(self) -> Floats | None:
        offset = self.frame.offset
        return (
            None if offset is None else np.array([np.average(offset, weights=self.sample.weights)])
        )

    def columns_on(self, rows: NewRows) -> Floats:
        return (self.design if rows.data is None else rows.design(self.recipe)).block(slice(None))

    def basis(self, rows: NewRows, reference: Reference = "sample") -> Basis:
        x, own, offset = self.columns_on(rows), self.sample, rows.offset
        if reference == "strata" and own.strata:
            totals = [np.bincount(own.strata.codes, own.weights * column) for column in own.x]
            means: Floats = np.reshape(totals, (-1, len(own.strata.levels)))
            means = (means / np.bincount(own.strata.codes, own.weights)).T + own.centre
            x = x - np.vstack([means, own.centre * np.nan])[self.strata_on(rows)]
        elif reference != "zero":
            x = x - self.means
        return Basis(x, offset)

    def strata_on(self, rows: NewRows) -> Ints:
        """Each row's place among the fitted strata, or -1 where it is missing."""
        names, fitted = self.settings.roles.strata, self.sample.strata
        if fitted is None:
            return np.zeros(rows.nrow, np.int64)
        are_bare = all(self.frame.coded[name].inherits("factor") for name in names)
        columns = [Factor.from_value(column).to_value() for column in rows.columns(names)]
        given = sample.groups_of(names, columns, bare=are_bare).to_value()
        return np.maximum(level_codes("strata", fitted.levels, given), 0) - 1

    def baseline(self, at: Floats | None = None) -> Baseline:
        coefficients = np.nan_to_num(self.solution.coefficients if at is None else at)
        hazards = self.hazards if at is None else Hazards(self.sample.likelihood(), coefficients)
        return Baseline(hazards, coefficients, self.sample.centre, self.covariance)

    def expected_events(self, rows: NewRows, at: Floats | None = None) -> tuple[Floats, Floats]:
        """Over each row's own time at risk, with their standard errors."""
        follow_up = self.sample.follow_up
        if rows.data is not None:
            follow_up = sample.follow_up_in(rows.columns([next(iter(self.frame.columns))])[0])
        strata, x = self.strata_on(rows), self.columns_on(rows)
        return self.baseline(at).between(follow_up, strata, x, rows.offset)

    def predict(self, rows: NewRows, scale: str, at: Floats | None = None) -> Floats:
        if scale in ("expected", "survival"):
            expected = self.expected_events(rows, at)[0]
            return expected if scale == "expected" else np.exp(-expected)
        eta = self.basis(rows, "strata").times(self.estimates.values if at is None else at)
        return eta if scale in ("lp", "link") else np.exp(eta)

    @cached_property
    def linear_predictors(self) -> Floats:
        # Column by column, so that equal rows get exactly equal values and count as ties.
        eta = np.zeros(self.frame.nrow) if self.frame.offset is None else self.frame.offset.copy()
        coefficients = np.nan_to_num(self.solution.coefficients)
        for column, coefficient in zip(self.sample.x, coefficients, strict=True):
            eta += column * coefficient
        return eta + float((self.sample.centre - self.means) @ coefficients)

    @cached_property
    def concordance(self) -> Concordance:
        own = self.sample
        clusters = own.clusters if self.settings.is_robust else None
        return concordance(own.sets, self.linear_predictors, own.weights, clusters)

    @cached_property
    def tests(self) -> dict[str, Floats]:
        """Of all the coefficients at once: each a statistic, its df and its p-value."""
        solution, kept = self.solution, self.kept
        change = (solution.coefficients - solution.start)[kept]
        statistics = {
            "log": 2 * float(np.diff(solution.log_likelihoods)[0]),
            "sc": solution.score_statistic,
            "wald": chi_square(change, self.covariance[np.ix_(kept, kept)]),
        }
        if self.settings.is_robust:
            at_start = Hazards(self.sample.likelihood(), solution.start)
            scores = self.sample.by_cluster(at_start.scores[:, kept])
            statistics["robust"] = chi_square(scores.sum(axis=0), scores.T @ scores)
        return {
            name: np.array([value, len(kept), chi_square_upper(np.array(value), len(kept))])
            for name, value in statistics.items()
        }

    @property
    def r_squared(self) -> Floats:
        """Cox and Snell's, and the most that it could be."""
        null, reached = self.solution.log_likelihoods
        return np.asarray(-np.expm1(2 * np.array([null - reached, null]) / self.frame.nrow))

    def measures(self) -> Measures:
        found: Measures = {"n": self.frame.nrow, "nevent": float(self.nobs)}
        for name in ("log", "sc", "wald", "robust"):
            statistic, _, p_value = self.tests.get(name, np.full(3, np.nan)).tolist()
            found[f"statistic.{name}"] = round(statistic, 2) if name == "wald" else statistic
            found[f"p.value.{name}"] = p_value
        found["r.squared"], found["r.squared.max"] = self.r_squared.tolist()
        found["concordance"] = self.concordance.value
        found["std.error.concordance"] = math.sqrt(self.concordance.variance)
        return {**found, **self.log_likelihood.measures(), "nobs": float(self.nobs)}

    def parts(self) -> dict[str, Part]:
        frame, solution, names = self.frame, self.solution, self.recipe.names
        is_robust = self.settings.is_robust
        return {
            "coefficients": doubles_or_na(solution.coefficients, names) if names else None,
            "var": lambda: self.covariance,
            "loglik": solution.log_likelihoods if names else solution.log_likelihoods[1:],
            "score": solution.score_statistic,
            "iter": solution.steps,
            "linear.predictors": lambda: self.linear_predictors,
            "residuals": lambda: self.by_row(self.hazards.martingale),
            "means": lambda: doubles(self.means, names),
            "method": self.settings.ties,
            "n": frame.nrow,
            "nevent": float(self.nobs),
            "terms": lambda: terms_value(frame.terms, frame),
            "naive.var": solution.covariance if is_robust else None,
            "rscore": (lambda: self.tests["robust"][0]) if is_robust else None,
            "wald.test": lambda: self.tests["wald"][0],
            "concordance": self._concordance_value,
            "na.action": frame.omitted_rows(),
            "y": lambda: sample.surv_value(
                [c.astype(float) for c in self.sample.follow_up if c is not None], frame.row_labels
            ),
            "weights": frame.weights,
            "model": lambda: frame_value(frame),
            "formula": self.formula.to_value(),
            "xlevels": self.recipe.levels or None,
            "contrasts": self.recipe.contrasts or None,
            "call": Language(self.call),
        }

    def _concordance_value(self) -> Vector:
        value, variance, counts = self.concordance
        numbers = [*counts.sum(axis=0), value, math.sqrt(variance)]
        return doubles(numbers, [*COUNT_NAMES, "concordance", "std"])
