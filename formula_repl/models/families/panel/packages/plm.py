"""The fit of `plm`: within, pooled, between, on first differences, or with random effects."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.as_values import frame_value
from formula_repl.formula.recipe import ContrastChoice
from formula_repl.lazy import cached_property
from formula_repl.models.families.linear.fit import numeric_response
from formula_repl.models.families.panel.absorbed import Absorbed, crossed, exact_count
from formula_repl.models.families.panel.error_components import (
    Components,
    Method,
    estimate_components,
    group_means,
)
from formula_repl.models.families.panel.estimation import Problem, Sample, Solved
from formula_repl.models.families.panel.fit import INTERCEPT, PanelFit, ratio
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.protocol import Measures
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.values.core import Floats, Ints, Vector, doubles, logicals
from formula_repl.values.grouping import Groups
from formula_repl.values.language import Language
from formula_repl.values.record import Part, Record

Kind = Literal["within", "random", "between", "pooling", "fd"]
Direction = Literal["individual", "time", "twoways"]


class Shape(NamedTuple):
    """Each row's unit and period."""

    units: Effect
    periods: Effect

    @property
    def is_balanced(self) -> bool:
        return len(self.units.codes) == self.units.size * self.periods.size

    def require_distinct(self, purpose: str) -> None:
        if crossed(*self).size < len(self.units.codes):
            raise RxError(f"{purpose} needs one row for each unit and time, and some have more")

    def along(self, direction: Direction) -> list[Effect]:
        return {"individual": [self.units], "time": [self.periods]}.get(direction, list(self))

    @property
    def later_rows(self) -> Ints:
        """The rows that follow another of their unit."""
        return np.flatnonzero(np.diff(self.units.codes) == 0) + 1


class Setting(NamedTuple):
    kind: Kind
    direction: Direction
    method: Method
    identifiers: tuple[Absorbed, Absorbed]


@dataclass(frozen=True)
class PlmFit(PanelFit):
    description: ClassVar[str] = "a fit from plm()"
    classes = ("plm", "panelmodel")
    lists_aliased = False

    setting: Setting
    shape: Shape
    components: Components | None

    @property
    def uses_z(self) -> bool:
        return self.setting.kind == "random" or self.instruments is not None

    def degrees_of_freedom(self, contrasts: Floats) -> Floats:
        return np.full(len(contrasts), math.inf if self.uses_z else float(self.df_residual))

    @cached_property
    def nobs(self) -> int:
        return self.stage.nrow

    @cached_property
    def counted_rows(self) -> Ints:
        """The row of the frame that stands for each row of the regression."""
        if self.setting.kind == "between":
            groups = self.shape.along(self.setting.direction)[0]
            return Groups(groups.codes, groups.size).first_rows()
        return self.shape.later_rows if self.setting.kind == "fd" else np.arange(self.frame.nrow)

    @property
    def scores(self) -> Floats:
        scores = np.zeros((self.frame.nrow, self.stage.rank))
        scores[self.counted_rows] = super().scores
        return scores

    @property
    def stage_shape(self) -> Shape:
        """The unit and period of each row of the regression itself."""
        if self.setting.kind == "between":
            raise RxError("a between model has one row for each group, so this does not apply")
        if self.setting.kind == "fd":
            return Shape(*(effect.at(self.shape.later_rows) for effect in self.shape))
        return self.shape

    @property
    def thetas(self) -> dict[str, Floats]:
        """For each row: the share of its unit's mean that it gives up, and of its period's."""
        if (components := self.components) is None:
            return {}
        effects = self.shape.along(self.setting.direction)
        counts = [effect.counts[effect.codes] for effect in effects]
        thetas = [components.theta(place, count) for place, count in enumerate(counts)]
        if len(thetas) == 1:
            return {"time" if self.setting.direction == "time" else "id": thetas[0]}
        both = 1 + np.dot(components.effects, counts) / components.idiosyncratic
        total = (thetas[0] + thetas[1] + both**-0.5 - 1) * all(components.effects)
        return {"id": thetas[0], "time": thetas[1], "total": total}

    @property
    def variances(self) -> dict[str, float]:
        """Of the errors and of each random effect."""
        if (components := self.components) is None:
            return {}
        effects = dict(zip(self.thetas, components.effects, strict=False))
        return {"idios": components.idiosyncratic, **effects}

    def further_measures(self) -> dict[str, float]:
        deviations = {f"s_{name}": variance**0.5 for name, variance in self.variances.items()}
        return super().further_measures() | deviations

    def components_value(self) -> Record | None:
        if self.components is None:
            return None
        thetas = {n: t[:1] if self.shape.is_balanced else t for n, t in self.thetas.items()}
        parts: dict[str, Part] = {
            "sigma2": doubles(self.variances.values(), self.variances),
            "theta": thetas if len(thetas) > 1 else next(iter(thetas.values())),
        }
        return Record(self, parts, ["ercomp"])

    @property
    def transformed_response(self) -> Floats:
        return np.asarray(self.stage.columns[self.stage.response])

    @property
    def transformed_ss(self) -> float:
        y, weights = self.transformed_response, self.stage.weights
        squares = (y - np.average(y, weights=weights)) ** 2
        return float(squares.sum() if weights is None else squares @ weights)

    @cached_property
    def r_squared(self) -> float:
        """The squared correlation of the transformed response with its fitted values."""
        y = self.transformed_response
        products = np.cov(y, y - self.residuals, aweights=self.stage.weights)
        return ratio(float(products[0, 1] ** 2), float(products[0, 0] * products[1, 1]))

    def adjusted(self, r_squared: float) -> float:
        return 1 - (1 - r_squared) * ratio(self.nobs - 1, self.df_residual)

    @property
    def residual_value(self) -> Vector:
        if self.setting.kind == "between":
            groups = self.shape.along(self.setting.direction)[0]
            absorbed = self.setting.identifiers[self.setting.direction == "time"]
            return doubles(self.residuals, absorbed.level_names(self.frame, groups))
        return doubles(self.residuals, self.frame.row_labels.take(self.counted_rows))

    def measures(self) -> Measures:
        test = self.slopes_test(math.inf if self.uses_z else self.df_residual)
        return {
            "r.squared": self.r_squared,
            "adj.r.squared": self.adjusted(self.r_squared),
            "statistic": test.statistic * (test.df_model if self.uses_z else 1),
            "p.value": test.p_value,
            "deviance": self.stage.residual_ss,
            "df.residual": self.df_residual,
            "nobs": self.nobs,
        }

    def parts(self) -> dict[str, Part]:
        aliased = [name in self.collinear for name in self.column_names]
        return {
            "coefficients": self.coefficients,
            "vcov": lambda: self.estimates.covariance_value(),
            "residuals": lambda: self.residual_value,
            "fitted.values": lambda: self.transformed_response - self.residuals,
            "weights": self.prior_weights,
            "df.residual": self.df_residual,
            "formula": self.formula,
            "model": lambda: frame_value(self.frame),
            "ercomp": self.components_value(),
            "args": {"model": self.setting.kind, "effect": self.setting.direction},
            "aliased": logicals(aliased, self.column_names),
            "call": Language(self.call),
        }


def plm_fit(
    specification: Specification, sample: Sample, choice: ContrastChoice, setting: Setting
) -> tuple[Solved, Shape, Components | None]:
    """The rows must be in order of unit, and then of time."""
    frame, (kind, direction, method, index) = sample.frame, setting
    shape = Shape(*(each.effect(frame.coded) for each in index))
    problem, response = Problem.of(specification, frame, choice), numeric_response(frame)
    _require_provided(setting, frame.weights is not None, problem.instruments is not None)
    given = [*problem.given, response if frame.offset is None else response - frame.offset]
    components, effects = None, shape.along(direction)
    has_intercept = problem.regressors.names[:1] == [INTERCEPT]
    if kind == "between":
        given = list(group_means(np.array(given), effects[0]))
    elif kind == "fd":
        later = shape.later_rows
        shape.require_distinct("a model of first differences")
        if not len(later):
            raise RxError("no unit has two rows, so there are no differences")
        given = [column[later] - column[later - 1] for column in given]
        given[0] = np.ones(len(later)) if has_intercept else given[0]
    elif kind == "random":
        if direction == "twoways":
            shape.require_distinct("a model with two random effects")
        components = estimate_components(
            np.array(given), effects, method, shape.is_balanced, has_intercept
        )
        given = list(components.whitened(np.array(given), effects))
    stage = problem._replace(given=given[:-1]).solved(
        given[-1], frame.weights, sample.effects, exact_count(sample.effects)
    )
    if not stage.rank:
        raise RxError("empty model: no regressor is left once the data is transformed")
    return Solved.of(frame, problem, response, stage), shape, components


def _require_provided(setting: Setting, has_weights: bool, has_instruments: bool) -> None:
    kind, direction = setting.kind, setting.direction
    if kind == "fd" and direction != "individual":
        raise RxError('first differences need effect = "individual"')
    if kind == "between" and direction == "twoways":
        raise RxError('a between model needs effect = "individual" or "time"')
    if has_weights and kind not in ("within", "pooling"):
        raise RxError("weights are provided for within and pooling models alone")
    if has_instruments and kind == "random":
        raise RxError("random effects with instruments are not provided")
