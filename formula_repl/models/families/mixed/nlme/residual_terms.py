"""nlme's `correlation` and `weights` arguments: as they are given, and as they apply to a frame."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.frame import ModelFrame
from formula_repl.models.families.mixed.design import Groups
from formula_repl.numerics.mixed import correlation, variance
from formula_repl.numerics.mixed.correlation import Correlation, Series
from formula_repl.numerics.mixed.variance import VarianceFunction
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Ints
from formula_repl.values.limits import require_memory
from formula_repl.values.record import Record

# For each of nlme's spatial classes, how its correlation decays.
SPATIAL = {
    "corExp": "exponential",
    "corGaus": "Gaussian",
    "corLin": "linear",
    "corRatio": "rational",
    "corSpher": "spherical",
}


class VarianceKind(NamedTuple):
    function: type[VarianceFunction]
    # Its parameters, with the values that make every variance equal.
    parameters: dict[str, float]


VARIANCES = {
    "varFixed": VarianceKind(variance.Proportional, {}),
    "varIdent": VarianceKind(variance.ByStratum, {"ratio": 1}),
    "varPower": VarianceKind(variance.Power, {"power": 0}),
    "varExp": VarianceKind(variance.Exponential, {"expon": 0}),
    "varConstPower": VarianceKind(variance.ConstantPlusPower, {"const": 0.1, "power": 0}),
}


@dataclass(frozen=True)
class CorrelationTerm:
    """`kind` is nlme's class. `form` is the right side of its formula, as it is shown."""

    description: ClassVar[str] = "a correlation structure, such as corAR1()"

    kind: str
    form: Node
    positions: tuple[Node, ...]
    groups: tuple[Node, ...]
    value: Floats | None = None
    is_fixed: bool = False
    orders: tuple[int, int] = (0, 0)
    has_nugget: bool = False
    metric: str = "euclidean"

    def to_value(self) -> Record:
        return Record(self, {}, [self.kind, "corStruct"])

    def as_named_on(self, frame: ModelFrame) -> "CorrelationTerm":
        """nlme calls an autoregression ARMA(1,0) if its times have gaps."""
        if self.kind != "corAR1" or np.isin(self._series(frame).gaps, (1, np.inf)).all():
            return self
        return replace(self, orders=(1, 0))

    def on(self, frame: ModelFrame) -> Correlation:
        series = self._series(frame)
        if self.kind in ("corAR1", "corCAR1", "corCompSymm"):
            if self.kind == "corCompSymm":
                return correlation.CompoundSymmetry(series)
            is_discrete = self.kind == "corAR1"
            return (
                correlation.Autoregressive(series)
                if is_discrete
                else correlation.ContinuousAutoregressive(series)
            )
        require_memory(int(series.sizes.max()) ** 2 * 4, f"the correlation matrix of {self.kind}()")
        if self.kind == "corSymm":
            if not np.array_equal(
                np.unique(series.positions), np.arange(series.positions.max()) + 1
            ):
                raise RxError(
                    "the times of corSymm() must be the whole numbers from 1, with no gap"
                )
            return correlation.General(series)
        if self.kind == "corARMA":
            return correlation.Arma(series, *self.orders)
        return correlation.Spatial(series, SPATIAL[self.kind], self.metric, self.has_nugget)

    def _series(self, frame: ModelFrame) -> Series:
        groups = Groups.in_frame(frame, self.groups, "/")
        columns = [_numbers(frame, node) for node in self.positions if self.kind != "corCompSymm"]
        series = Series(groups.codes, np.column_stack(columns) if columns else None)
        if series.sizes.max() < 2:
            raise RxError(f"{self.kind}() has nothing to correlate: each of its groups has one row")
        if len(columns) > 1 and self.kind not in SPATIAL:
            raise RxError(f"{self.kind}() takes one time variable, not {len(columns)}")
        if self.kind in ("corAR1", "corARMA", "corSymm") and (series.positions % 1).any():
            hint = "For times that are not whole, use corCAR1()."
            raise RxError(f"the times of {self.kind}() must be whole numbers", hint=hint)
        placed = np.column_stack([groups.codes[series.order], series.positions])
        repeated = _first_repeated(placed)
        if len(repeated) and not self.has_nugget:
            where = f" in group {groups.levels[int(repeated[0])]}" if self.groups else ""
            raise RxError(
                f"covariate must have unique values within groups for {self.kind}()",
                hint=f"Two rows{where} are both at {listing(f'{x:g}' for x in repeated[1:])}.",
            )
        return series

    def parameter_names(self, count: int) -> list[str]:
        if self.kind == "corSymm":
            rows, columns = np.triu_indices(round((1 + (1 + 8 * count) ** 0.5) / 2), 1)
            return [
                f"cor({row + 1},{column + 1})" for row, column in zip(rows, columns, strict=True)
            ]
        if any(self.orders):
            words = zip(("Phi", "Theta"), self.orders, strict=True)
            return [f"{word}{lag + 1}" for word, order in words for lag in range(order)]
        if self.kind in SPATIAL:
            return ["range", "nugget"][:count]
        return ["Rho" if self.kind == "corCompSymm" else "Phi"]

    def working_values(self, structure: Correlation) -> Floats | None:
        if self.value is None:
            if self.is_fixed:
                raise RxError(f"{self.kind}(fixed = TRUE) needs a value")
            return None
        if len(self.value) != (count := len(structure.starts[0])):
            raise RxError(
                f"{self.kind}() needs {count} starting values here, not {len(self.value)}"
            )
        with np.errstate(all="ignore"):
            working = structure.working(self.value)
        if not np.isfinite(working).all():
            raise RxError(f"the value given to {self.kind}() is not a possible one for these rows")
        return working


@dataclass(frozen=True)
class VarianceTerm:
    """With no `covariate`, a function that needs one uses the fitted values. `given` and `fixed`
    hold values by parameter, and then by stratum or under "" for all."""

    description: ClassVar[str] = "a variance function, such as varIdent()"

    kind: str
    form: Node
    covariate: Node | None
    strata: tuple[Node, ...]
    given: dict[str, dict[str, float]] = field(default_factory=dict)
    fixed: dict[str, dict[str, float]] = field(default_factory=dict)

    def to_value(self) -> Record:
        return Record(self, {}, [self.kind, "varFunc"])

    @property
    def uses_fitted(self) -> bool:
        return self.covariate is None and self.kind != "varIdent"

    def strata_in(self, frame: ModelFrame, order: Ints) -> Groups:
        """In the order in which they are met when the rows are read in `order`."""
        codes, levels = Groups.in_frame(frame, self.strata, "*")
        met = np.argsort(np.unique(codes[order], return_index=True)[1]).tolist()
        if self.kind == "varIdent":
            # The stratum with no stated ratio is the one that the others are relative to.
            stated = {**self.given.get("ratio", {}), **self.fixed.get("ratio", {})}
            met.sort(key=lambda code: levels[code] in stated)
        return Groups(np.argsort(met)[codes], [levels[code] for code in met])

    def on(self, frame: ModelFrame, strata: Groups, fitted: Floats) -> VarianceFunction:
        function, neutral = VARIANCES[self.kind]
        values = np.array([*neutral.values()], dtype=float)[:, None] * np.ones(len(strata.levels))
        is_free = np.ones(values.shape, dtype=bool)
        for stated in self.given, self.fixed:
            for row, parameter in enumerate(neutral):
                for stratum, value in stated.get(parameter, {}).items():
                    if stratum and stratum not in strata.levels:
                        hint = f"They are {listing(strata.levels)}."
                        raise RxError(f"'{stratum}' is not a stratum of {self.kind}()", hint=hint)
                    place = strata.levels.index(stratum) if stratum else slice(None)
                    values[row, place], is_free[row, place] = value, stated is self.given
        if self.kind == "varIdent":
            values[0, 0], is_free[0, 0] = 1, False
        covariate = fitted if self.covariate is None else _numbers(frame, self.covariate)
        if self.kind in ("varFixed", "varPower") and not covariate.all():
            raise RxError(f"{self.kind}(~{deparse(self.form)}) gives some row a variance of zero")
        return function(covariate, strata.codes, values, is_free)


def _numbers(frame: ModelFrame, node: Node) -> Floats:
    column = frame.columns[label(node)]
    if column.kind == "character" or column.inherits("factor") or len(column) != frame.nrow:
        hint = f"To number the levels of a factor, write as.integer({deparse(node)})."
        raise RxError(f"'{label(node)}' must be a number for each row", node.span, hint=hint)
    if not np.isfinite(numbers := as_floats(column)).all():
        raise RxError(f"'{label(node)}' must be finite", node.span)
    return numbers


def _first_repeated(rows: Floats) -> Floats:
    ordered = rows[np.lexsort(rows.T[::-1])]
    repeats = ordered[1:][(ordered[1:] == ordered[:-1]).all(axis=1)]
    return repeats[0] if len(repeats) else np.zeros(0)
