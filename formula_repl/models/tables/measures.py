"""The numbers at the foot of a table, under broom's names. Each is worked out when it is read."""

import math
from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.diagnostics.explained import variance_shares
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import HasLikelihood, Model
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.record import wrap


class TableMeasures:
    """Those of `glance`, then those that any fit gives, then the single numbers among its parts."""

    def __init__(self, fit: Model | None = None, estimates: Estimates | None = None) -> None:
        self.fit = fit
        # With the covariance that the table shows.
        self.estimates = estimates

    def __getitem__(self, name: str) -> float:
        """NaN for a measure that the fit does not have."""
        if self.fit is None:
            return math.nan
        if name in self.listed:
            return self.listed[name]
        if name not in _DERIVED:
            return self.further[name] if name in self.further else _number(self.part(name))
        try:
            return _DERIVED[name](self.fit, self)
        except RxError:
            # As for an F test with too few clusters, or a fit that did not keep its rows.
            return math.nan

    def has(self, name: str) -> bool:
        return not math.isnan(self[name])

    @cached_property
    def listed(self) -> dict[str, float]:
        given = self.fit.measures() if self.fit else {}
        numbers = {name: _number(wrap(measure)) for name, measure in given.items()}
        if "n" in numbers:
            # Of survival times, "nobs" counts only the events.
            numbers["nobs"] = numbers["n"]
        return {name: number for name, number in numbers.items() if not math.isnan(number)}

    @cached_property
    def further(self) -> dict[str, float]:
        return self.fit.further_measures() | variance_shares(self.fit) if self.fit else {}

    def part(self, name: str) -> Value:
        part = self.fit.parts().get(name) if self.fit else None
        return wrap(part() if callable(part) else part)

    def text(self, name: str) -> str:
        """A part that is a word, such as "method"."""
        return "".join(text_items(self.part(name)))

    @property
    def family(self) -> tuple[str, str]:
        """The names of the response's distribution and of the link, or "" if it has none."""
        family = self.fit.response_family if self.fit else None
        return (family.name, family.link.name) if family else ("", "")

    @cached_property
    def slopes(self) -> Estimates:
        if self.estimates is None:
            raise RxError("the coefficients' covariances are not known")
        known = self.estimates.without_aliased()
        return known.at([at for at, name in enumerate(known.names) if name != "(Intercept)"])


def _number(value: Value) -> float:
    is_number = isinstance(value, Vector) and value.is_numeric and len(value) == 1
    return float(as_floats(value)[0]) if isinstance(value, Vector) and is_number else math.nan


def _from_likelihood(field: str) -> Callable[[Model, TableMeasures], float]:
    def measure(fit: Model, _: TableMeasures) -> float:
        return getattr(fit.log_likelihood, field) if isinstance(fit, HasLikelihood) else math.nan

    return measure


def _root_mean_square(fit: Model, measures: TableMeasures) -> float:
    if (errors := fit.response_residuals if fit.keeps_rows else None) is None:
        return measures.further.get("rmse", math.nan)
    return float(np.sqrt(np.mean(errors[fit.counted_rows] ** 2)))


def _wald_f(_: Model, measures: TableMeasures) -> float:
    slopes = measures.slopes
    return slopes.chi_square / len(slopes.names) if slopes.names else math.nan


_DERIVED: dict[str, Callable[[Model, TableMeasures], float]] = {
    "nobs": lambda fit, _: fit.nobs,
    "df.residual": lambda fit, _: fit.df_residual,
    "logLik": _from_likelihood("value"),
    **{name: _from_likelihood(name.lower()) for name in ("AIC", "AICc", "BIC")},
    "rmse": _root_mean_square,
    "F": _wald_f,
}
