"""The fits of estimatr's `lm_robust` and `iv_robust`."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.families.panel import instruments
from formula_repl.models.families.panel.fit import PanelFit
from formula_repl.models.families.panel.packages.ivreg import Diagnostics, diagnostics_of
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import (
    BiasReduced,
    Classical,
    Clustered,
    Errors,
    Given,
    Robust,
    SmallSample,
    nested_places,
)
from formula_repl.models.protocol import Measures
from formula_repl.models.statistic import FTest
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats, Vector, doubles, doubles_or_na
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record, present

ErrorType = Literal["HC0", "HC1", "HC2", "HC3", "classical", "stata", "CR0", "CR2", "none"]

_HEADERS = ["Estimate", "Std. Error", "t value", "Pr(>|t|)", "CI Lower", "CI Upper", "DF"]


def errors_of(kind: ErrorType | None, stage: Stage, clusters: Effect | None) -> Errors:
    adjusted, plain = SmallSample(effects="full"), SmallSample(False, "full", adjusts_for_g=False)
    kinds: dict[str, Errors]
    if clusters is None:
        kinds = {
            "HC2": Robust("HC2", adjusted, 1),
            "HC0": Robust("HC0", plain),
            **dict.fromkeys(["HC1", "stata"], Robust("HC1", adjusted)),
            "HC3": Robust("HC3", adjusted, 2),
            "classical": Classical("classical", adjusted),
        }
    else:
        nested = nested_places(stage, (clusters,)) if kind in (None, "CR2") else ()
        kinds = {
            "CR2": BiasReduced("CR2", adjusted, (clusters,), nested),
            "CR0": Clustered("CR0", plain, (clusters,), ()),
            "stata": Clustered("stata", adjusted, (clusters,), ()),
        }
    kinds["none"] = Given("none", adjusted, np.full((stage.rank, stage.rank), np.nan))
    if kind is not None and kind not in kinds:
        with_what = "without" if clusters is None else "with"
        raise RxError(f"{with_what} clusters, 'se_type' must be one of {', '.join(kinds)}")
    return kinds[kind or ("HC2" if clusters is None else "CR2")]


@dataclass(frozen=True)
class EstimatrFit(PanelFit):
    description: ClassVar[str] = "a fit from lm_robust() or iv_robust()"

    alpha: float
    has_intervals: bool
    has_diagnostics: bool

    @property
    def classes(self) -> tuple[str, ...]:
        return ("lm_robust" if self.instruments is None else "iv_robust",)

    @property
    def clustered_by(self) -> str | None:
        given = (deparse(arg.value) for arg in self.call.args if arg.name == "clusters")
        return next(given, None) if isinstance(self.errors, Clustered) else None

    def further_measures(self) -> dict[str, float]:
        return super().further_measures() | {"sigma": self.sigma}

    @cached_property
    def columns(self) -> dict[str, Floats]:
        """Those of the table of coefficients, by their names in `tidy`."""
        table = self.table
        tests = [table.statistics, table.p_values, *table.limits(1 - self.alpha), table.df]
        is_shown = self.has_intervals & (self.errors.label != "none") & ~np.isnan(table.estimates)
        numbers = [table.estimates, table.standard_errors, *np.where(is_shown, tests, np.nan)]
        names = "estimate std.error statistic p.value conf.low conf.high df".split()
        return dict(zip(names, numbers, strict=True))

    @property
    def wide_table(self) -> Vector:
        return matrix(np.column_stack([*self.columns.values()]), self.estimates.names, _HEADERS)

    @property
    def f_test(self) -> FTest:
        return self.slopes_test(self.covariance.df)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        if not self.has_diagnostics or not self.stage.endogenous or self.errors.label == "none":
            return {}
        tests = diagnostics_of(self, self.errors.matrix_of)
        if isinstance(self.errors, Clustered):
            df = self.errors.fewest - 1
            tests = {title: FTest(test.statistic, test[1], df) for title, test in tests.items()}
        is_classical = isinstance(self.errors, Classical)
        spare = (instruments.sargan if is_classical else instruments.robust_score_test)(self.stage)
        spare = spare if self.stage.weights is None else spare._replace(statistic=math.nan)
        return {**tests, "Overidentifying": spare}

    def measures(self) -> Measures:
        test = FTest(math.nan, 0, 0) if self.absorbed else self.f_test
        shares: Measures = {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted(self.r_squared),
        }
        tests: Measures = {"statistic": test.statistic, "p.value": test.p_value}
        df: float = self.df_residual
        if self.instruments is None and len(self.table.df):
            df = float(self.table.df[0])
        counts: Measures = {"df.residual": df, "nobs": self.nobs, "se_type": self.errors.label}
        if self.instruments is None:
            return shares | tests | counts
        found = list(self.diagnostics.values())
        found = found if len(found) == 3 else [FTest(math.nan, 0, 0)] * 3
        for name, each in zip(("weakinst", "endogeneity", "overid"), found, strict=True):
            tests |= {f"statistic.{name}": each.statistic, f"p.value.{name}": each.p_value}
        return shares | counts | tests

    def parts(self) -> dict[str, Part]:
        def column(name: str) -> Part:
            return lambda: doubles_or_na(self.columns[name], self.estimates.names)

        clusters = self.errors.fewest if isinstance(self.errors, Clustered) else None
        tests = ("std.error", "df", "statistic", "p.value", "conf.low", "conf.high")
        return {
            "coefficients": self.coefficients,
            **{name: column(name) for name in tests},
            "fitted.values": lambda: self.by_row(self.fitted),
            "residuals": lambda: self.by_row(self.residuals),
            "fixed_effects": self._fixed_effects if len(self.absorbed) == 1 else None,
            "term": self.estimates.names,
            "alpha": self.alpha,
            "clustered": clusters is not None,
            "nclusters": clusters,
            **self._shared_parts(),
            "vcov": lambda: self.estimates.without_aliased().covariance_value(),
            "weights": self.prior_weights,
            "outcome": self.response_label,
            "call": Language(self.call),
        }

    def _fixed_effects(self) -> Vector:
        names = [self.absorbed[0].name + level for level in self.level_names[0]]
        return doubles(self.effect_values[0][0], names)

    def summary(self) -> Record:
        parts = {
            "call": Language(self.call),
            **self._shared_parts(),
            "coefficients": self.wide_table,
        }
        return Record(self, present(parts), [f"summary.{self.classes[0]}"])

    def _shared_parts(self) -> dict[str, Part]:
        parts: dict[str, Part] = {
            "se_type": self.errors.label,
            "weighted": self.prior_weights is not None,
            "fes": bool(self.absorbed),
            "df.residual": self.df_residual,
            "nobs": self.nobs,
            "k": len(self.column_names),
            "rank": self.stage.rank,
            "res_var": self.sigma**2,
            "r.squared": lambda: self.r_squared,
            "adj.r.squared": lambda: self.adjusted(self.r_squared),
        }
        if self.absorbed:
            parts["proj_r.squared"] = self.within_r_squared
            parts["proj_adj.r.squared"] = self.adjusted(self.within_r_squared)
        name = "proj_fstatistic" if self.absorbed else "fstatistic"
        parts[name] = lambda: doubles(self.f_test, ["value", "numdf", "dendf"])
        if self.diagnostics:
            *strengths, needed, spare = (
                [*test, test.p_value] for test in self.diagnostics.values()
            )
            fields = ["value", "nomdf", "dendf", "p.value"]
            owners = [f"{name}:" for name in self.endogenous_names] if len(strengths) > 1 else [""]
            names = [owner + field for owner in owners for field in fields]
            parts["diagnostic_first_stage_fstatistic"] = doubles(np.ravel(strengths), names)
            parts["diagnostic_endogeneity_test"] = doubles(needed, ["value", "numdf", *fields[2:]])
            parts["diagnostic_overid_test"] = doubles_or_na(
                np.array(spare), ["value", "df", "p.value"]
            )
        return parts
