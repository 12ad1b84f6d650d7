"""The tables that describe a Cox fit and a set of curves."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import formula_text
from formula_repl.models.families.survival.cox import CoxFit
from formula_repl.models.families.survival.curves import Curves
from formula_repl.models.inference.anova_table import AnovaTable, drops
from formula_repl.models.inference.single_terms import Trial
from formula_repl.numerics.distributions.tails import chi_square_upper
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Vector, doubles
from formula_repl.values.extract import member
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Record

_TEST_PARTS = {"log": "logtest", "sc": "sctest", "wald": "waldtest", "robust": "robscore"}


@dataclass(frozen=True)
class CoxSummary:
    """The coefficients are for a change of `scale` units. With no `level` there are no limits."""

    description: ClassVar[str] = "the summary of a fit from coxph()"

    fit: CoxFit
    level: float | None = 0.95
    scale: float = 1

    def coefficients(self, last_header: str = "Pr(>|z|)") -> Vector:
        fit, table = self.fit, self.fit.table
        values = table.estimates * self.scale
        columns = {"coef": values, "exp(coef)": np.exp(values)}
        columns["se(coef)"] = np.sqrt(fit.solution.covariance.diagonal()) * self.scale
        if fit.settings.is_robust:
            columns["robust se"] = np.sqrt(fit.covariance.diagonal()) * self.scale
        columns |= {"z": table.statistics, last_header: table.p_values}
        return matrix(np.column_stack([*columns.values()]), table.names, list(columns))

    def hazard_ratios(self) -> Vector | None:
        if self.level is None:
            return None
        table, level = self.fit.table, f"{100 * self.level:.4g}"
        logs = np.column_stack([table.estimates, -table.estimates, *table.limits(self.level)])
        headers = ["exp(coef)", "exp(-coef)", f"lower .{level}", f"upper .{level}"]
        return matrix(np.exp(logs * self.scale), table.names, headers)

    def to_value(self) -> Record:
        fit = self.fit
        parts: dict[str, Part] = {
            "call": Language(fit.call),
            "na.action": fit.frame.omitted_rows() or NULL,
            "n": fit.frame.nrow,
            "loglik": fit.solution.log_likelihoods,
            "nevent": float(fit.nobs),
            "coefficients": self.coefficients(),
            "conf.int": self.hazard_ratios() or NULL,
            "rsq": doubles(fit.r_squared, ["rsq", "maxrsq"]),
            "used.robust": fit.settings.is_robust,
            "concordance": lambda: doubles(
                [fit.concordance.value, math.sqrt(fit.concordance.variance)], ["C", "se(C)"]
            ),
        }
        for name, (statistic, *rest) in fit.tests.items():
            shown = round(statistic, 2) if name == "wald" else statistic
            parts[_TEST_PARTS[name]] = doubles([shown, *rest], ["test", "df", "pvalue"])
        return Record(self, parts, ["summary.coxph"])


def sequential_anova(fit: CoxFit) -> AnovaTable:
    count = len(fit.terms.terms)
    trials = [*(fit.without(range(first, count)) for first in range(count)), fit.as_trial]
    heading = (
        f"Analysis of Deviance Table\n Cox model: response is {fit.response_label}\n"
        "Terms added sequentially (first to last)\n"
    )
    return AnovaTable([heading], ["NULL", *fit.terms.labels], _ratio_tests(trials))


def comparison(fits: list[CoxFit]) -> AnovaTable:
    rights = [formula_text(fit.formula._replace(response=None)) for fit in fits]
    models = "\n".join(f" Model {n}: ~ {text[1:]}" for n, text in enumerate(rights, 1))
    title = f"Analysis of Deviance Table\n Cox model: response is  {fits[0].response_label}"
    return AnovaTable([title, models], None, _ratio_tests([fit.as_trial for fit in fits]))


def have_same_strata(fits: list[CoxFit]) -> bool:
    """If not, their partial likelihoods are of different things."""
    strata = [fit.sample.sets.row_strata for fit in fits]
    return all(
        len(np.unique(one * (other.max() + 1) + other)) == one.max() + 1 == other.max() + 1
        for one, other in pairwise(strata)
    )


def _ratio_tests(trials: list[Trial]) -> dict[str, Floats]:
    ranks, deviances, _ = np.array(trials, dtype=float).T
    statistics, df = np.abs(drops(deviances)), np.abs(drops(ranks))
    p_values = chi_square_upper(statistics, np.where(df > 0, df, np.nan))
    return {"loglik": -deviances / 2, "Chisq": statistics, "Df": df, "Pr(>|Chi|)": p_values}


def curve_table(curves: Curves, ends: Floats | None) -> dict[str, Floats]:
    """Counts, medians and, up to each stratum's one of `ends`, the mean time."""
    names = ["records", "n.max", "n.start", "events"]
    names += ["median"] if ends is None else ["rmean", "se(rmean)", "median"]
    heights = [name for name in ("surv", "lower", "upper") if name in curves.strata[0].estimates]
    if len(heights) > 1:
        level = as_floats(as_vector(curves.others["conf.int"]))[0]
        names += [f"{level:.7g}LCL", f"{level:.7g}UCL"]
    rows = []
    for place, (_, curve, column) in enumerate(curves.each()):
        at_risk = curve.counts["n.risk"]
        row = [curve.records, at_risk.max(), at_risk[0], curve.counts["n.event"].sum()]
        if ends is not None:
            row += curve.restricted_mean(column, curves.start, ends[place % len(ends)])
        rows.append([*row, *(curve.quantile(name, column, 0.5) for name in heights)])
    return dict(zip(names, np.array(rows, dtype=float).T, strict=True))


def log_rank_table(test: Vector) -> tuple[Vector, Floats, Floats, Floats]:
    """From what `survdiff` gives: the groups, their sizes, and the events seen and expected."""
    sizes, observed, expected = (Matrix.from_value(member(test, n)) for n in ("n", "obs", "exp"))
    if sizes.rows is None or not len(sizes.rows) == len(observed.numbers) == len(expected.numbers):
        raise RxError("'x' must be the result of survdiff()")
    return (
        sizes.rows,
        sizes.numbers[:, 0],
        observed.numbers.sum(axis=1),
        expected.numbers.sum(axis=1),
    )
