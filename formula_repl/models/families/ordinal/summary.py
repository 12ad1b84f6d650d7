"""The summary of an ordinal fit, as data."""

from dataclasses import dataclass
from typing import ClassVar

from formula_repl.models.families.ordinal.fit import OrdinalFit
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True)
class OrdinalSummary:
    description: ClassVar[str] = "the summary of a fit from polr()"

    fit: OrdinalFit
    digits: int
    has_correlation: bool

    def to_value(self) -> Record:
        fit = self.fit
        parts: dict[str, Part] = {
            **fit.parts(),
            "coefficients": fit.table.without_p_values(),
            "pc": len(fit.slope_columns),
            "digits": self.digits,
            "correlation": fit.estimates.correlation_value() if self.has_correlation else None,
        }
        return Record(self, present(parts), ["summary.polr"])
