"""Survival curves as R holds them, in a list, and what is read from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from formula_repl.errors import MustBeError, RxError
from formula_repl.numerics.arrays import EPSILON
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Ints, Value, Vector, doubles, doubles_or_na, integers
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix
from formula_repl.values.record import wrap

Scale = Literal["log", "log-log", "plain", "none", "logit", "arcsin"]

COUNTS = "time", "n.risk", "n.event", "n.censor"
# Each estimate, with its value before the first time.
ESTIMATES = {"surv": 1, "cumhaz": 0, "std.err": 0, "std.chaz": 0, "lower": 1, "upper": 1}
_SAME_HEIGHT = EPSILON**0.5


@dataclass(frozen=True)
class Curve:
    """One stratum. Each estimate has a column for each row that a Cox fit was asked about."""

    label: str
    records: int
    counts: dict[str, Floats]
    estimates: dict[str, Floats]

    @property
    def time(self) -> Floats:
        return self.counts["time"]

    def columns(self, chosen: Ints) -> "Curve":
        return replace(self, estimates={n: own[:, chosen] for n, own in self.estimates.items()})

    def at(self, times: Floats) -> "Curve":
        """Events and censorings are counted since the time before."""
        passed = np.searchsorted(self.time, times, "right")
        counts = {"time": times}
        counts["n.risk"] = np.append(self.counts["n.risk"], 0)[np.searchsorted(self.time, times)]
        for name in ("n.event", "n.censor"):
            counts[name] = np.diff(np.append(0, np.cumsum(self.counts[name]))[passed], prepend=0)
        estimates = {
            name: np.pad(own, ((1, 0), (0, 0)), constant_values=ESTIMATES[name])[passed]
            for name, own in self.estimates.items()
        }
        return replace(self, counts=counts, estimates=estimates)

    def at_events(self) -> "Curve":
        return self.at(self.time[self.counts["n.event"] > 0])

    def with_plain_errors(self) -> "Curve":
        """The standard errors of the curve itself, and not of its logarithm."""
        if "std.err" not in self.estimates:
            return self
        errors = self.estimates["std.err"] * self.estimates["surv"]
        return replace(self, estimates=self.estimates | {"std.err": errors})

    def quantile(self, name: str, column: int, share: float, *, to_the_end: bool = False) -> float:
        """When the curve falls to 1 - share. If it stays just there, the middle of that stretch."""
        heights = self.estimates[name][:, column] - (1 - share)
        reached, passed = (self.time[heights < edge] for edge in (_SAME_HEIGHT, -_SAME_HEIGHT))
        if not len(reached):
            return np.nan
        end = passed[0] if len(passed) else self.time[-1] if to_the_end else reached[0]
        return float(reached[0] + end) / 2

    def restricted_mean(self, column: int, start: float, end: float) -> tuple[float, float]:
        """The area under the curve up to `end`, and its standard error."""
        within = self.time <= end
        heights = np.append(1, self.estimates["surv"][within, column])
        areas = heights * np.diff(self.time[within], prepend=start, append=end)
        at_risk, events = self.counts["n.risk"][within], self.counts["n.event"][within]
        shares = events / np.where(at_risk > events, at_risk * (at_risk - events), np.inf)
        return float(areas.sum()), float(np.sqrt(np.cumsum(areas[::-1])[-2::-1] ** 2 @ shares))


@dataclass(frozen=True)
class Curves:
    """`others` are the parts of R's list that describe all the curves, such as the call."""

    strata: list[Curve]
    column_names: list[str] | None
    others: dict[str, Value]

    @classmethod
    def from_value(cls, value: Value) -> "Curves":
        whole = as_vector(value)
        parts = dict(zip(whole.names or (), whole.data, strict=False))
        if not value.inherits("survfit") or not parts.keys() >= {"n", "surv", *COUNTS}:
            raise MustBeError("survival curves, from survfit()")
        total, surv = len(parts["time"]), parts["surv"]
        sizes = parts.pop("strata", None) or integers([total], [""])
        numbers = {
            name: as_floats(parts.pop(name)) for name in (*COUNTS, *ESTIMATES) if name in parts
        }
        records, ends = as_floats(parts.pop("n")), np.cumsum(sizes.data).astype(np.int64)
        if ends[-1] != total or any(len(own) % max(total, 1) for own in numbers.values()):
            raise MustBeError("survival curves whose parts have not been changed in length")
        strata = []
        for label, count, end, size in zip(
            sizes.names or (), records, ends, sizes.data, strict=False
        ):
            rows = slice(end - int(size), end)
            estimates = {
                n: numbers[n].reshape(-1, total).T[rows] for n in ESTIMATES if n in numbers
            }
            strata.append(
                Curve(label, int(count), {n: numbers[n][rows] for n in COUNTS}, estimates)
            )
        names = None
        if surv.dim:
            given = surv.dimnames[1]
            names = given.items() if given else [str(n + 1) for n in range(surv.dim[1])]
        return cls(strata, names, parts)

    @property
    def has_strata(self) -> bool:
        return bool(self.strata[0].label)

    @property
    def start(self) -> float:
        return min(0.0, *(float(curve.time.min(initial=0)) for curve in self.strata))

    def each(self) -> Iterator[tuple[str, Curve, int]]:
        """Every curve, with its label and its column."""
        for column, name in enumerate(self.column_names or [""]):
            for curve in self.strata:
                yield ", ".join(filter(None, (curve.label, name))), curve, column

    def in_units(self, unit: float) -> "Curves":
        if unit <= 0:
            raise RxError("'scale' must be positive")
        strata = [replace(c, counts=c.counts | {"time": c.time / unit}) for c in self.strata]
        return replace(self, strata=strata)

    def stratum_of_each_time(self) -> Factor:
        codes = np.repeat(np.arange(len(self.strata)), [len(curve.time) for curve in self.strata])
        return Factor(codes, [curve.label for curve in self.strata])

    def to_frame(self) -> Frame:
        """A row for each time of each curve."""
        count = len(self.column_names or [""])
        columns = {name: part.bare() for name, part in self.stacked().items() if name != "n"}
        rows = np.tile(np.arange(len(columns["time"])), count)
        columns |= {name: columns[name].take(rows) for name in COUNTS}
        if self.has_strata:
            strata = self.stratum_of_each_time()
            columns["strata"] = strata._replace(codes=strata.codes[rows]).to_value()
        if self.column_names:
            columns["data"] = integers(np.repeat(np.arange(count) + 1, len(rows) // count))
        return Frame.of(columns)

    def stacked(self) -> dict[str, Vector]:
        first = self.strata[0]
        parts = {"n": integers(curve.records for curve in self.strata)}
        for name in first.counts:
            parts[name] = doubles(np.concatenate([curve.counts[name] for curve in self.strata]))
        for name in first.estimates:
            numbers, is_na = np.vstack([c.estimates[name] for c in self.strata]), name != "std.err"
            if self.column_names:
                parts[name] = matrix(numbers, None, self.column_names, nan_is_na=is_na)
            else:
                parts[name] = (doubles_or_na if is_na else doubles)(numbers[:, 0])
        return parts

    def to_value(self) -> Vector:
        parts: dict[str, Value] = {**self.stacked()}
        if self.has_strata:
            labels = [curve.label for curve in self.strata]
            parts["strata"] = integers((len(curve.time) for curve in self.strata), labels)
        classes = ["survfit"] if "type" in self.others else ["survfitcox", "survfit"]
        return as_vector(wrap({**parts, **self.others})).with_class(*classes)


def limits(surv: Floats, log_errors: Floats, scale: Scale, level: float) -> dict[str, Floats]:
    """Pointwise limits, symmetric on `scale`, from the standard errors of log(surv)."""
    if scale == "none":
        return {}
    reach = np.multiply.outer([-1, 1], t_multiplier(level, np.inf) * log_errors)
    inside = np.where((surv > 0) & (surv < 1), surv, np.nan)
    if scale == "plain":
        both = surv * (1 + reach)
    elif scale == "log":
        both = np.where(surv > 0, surv * np.exp(reach), np.nan)
    elif scale == "log-log":
        both = inside ** np.exp(reach / np.log(inside))
    elif scale == "logit":
        both = 1 / (1 + (1 - inside) / inside * np.exp(-reach / (1 - inside)))
    else:
        angles = np.arcsin(np.sqrt(inside)) + reach / 2 * np.sqrt(inside / (1 - inside))
        both = np.sin(np.clip(angles, 0, np.pi / 2)) ** 2
    lower, upper = np.where((surv == 1) & (log_errors == 0), 1, np.clip(both, 0, 1))
    return {"lower": lower, "upper": upper}
