"""The summary of a multinomial fit, as data."""

from dataclasses import dataclass
from typing import ClassVar

from formula_repl.models.families.multinomial.fit import MultinomialFit
from formula_repl.values.record import Part, Record, present


@dataclass(frozen=True)
class MultinomialSummary:
    description: ClassVar[str] = "the summary of a fit from multinom()"

    fit: MultinomialFit
    digits: int
    has_correlation: bool
    has_ratios: bool

    def to_value(self) -> Record:
        fit, table = self.fit, self.fit.table
        parts: dict[str, Part] = {
            **fit.parts(),
            "is.binomial": fit.is_binary,
            "digits": self.digits,
            "coefficients": fit.by_category(table.estimates),
            "standard.errors": fit.by_category(table.standard_errors),
            "Wald.ratios": fit.by_category(table.statistics) if self.has_ratios else None,
            "correlation": fit.estimates.correlation_value() if self.has_correlation else None,
        }
        return Record(self, present(parts), ["summary.multinom"])
