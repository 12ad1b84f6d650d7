"""Fits side by side, with their rows lined up by coefficient."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from formula_repl.models.tables.column import Entry, ModelColumn


class Star(NamedTuple):
    mark: str
    below: float


def stars_at(cutoffs: Iterable[float], mark: str = "*") -> list[Star]:
    """One more mark for each smaller cutoff."""
    ordered = sorted(cutoffs, reverse=True)
    return [Star(mark * count, cutoff) for count, cutoff in enumerate(ordered, 1)]


@dataclass(frozen=True)
class ModelTable:
    columns: list[ModelColumn]
    # The coefficients that are shown, from the top.
    terms: list[str]
    stars: Sequence[Star] = ()
    # What the author calls a coefficient, where that is not its name.
    labels: Mapping[str, str] = field(default_factory=dict)
    # Rows of the author's own: a label, and a text for each column.
    extra_rows: Sequence[Sequence[str]] = ()

    @classmethod
    def of(cls, columns: Sequence[ModelColumn], stars: Sequence[Star] = ()) -> Self:
        """With the coefficients in the order that they first appear."""
        terms = dict.fromkeys(name for column in columns for name in column.names)
        return cls(list(columns), list(terms), stars)

    def interleaved(self) -> Self:
        """With a later fit's own coefficients just above the next one that it shares."""
        terms: list[str] = []
        for column in self.columns:
            waiting, known = list[str](), set(terms)
            for name in column.names:
                if name not in known:
                    waiting.append(name)
                elif waiting:
                    terms[(place := terms.index(name)) : place] = waiting
                    waiting = []
            terms += waiting
        return replace(self, terms=terms)

    def keeping(self, is_kept: Callable[[str], bool]) -> Self:
        return replace(self, terms=[*filter(is_kept, self.terms)])

    def with_first(self, names: Iterable[str]) -> Self:
        shown = set(self.terms)
        first = (name for name in names if name in shown)
        return replace(self, terms=[*dict.fromkeys([*first, *self.terms])])

    def renamed(self, labels: Mapping[str, str]) -> Self:
        """Coefficients of different fits that get one label share a row."""

        def rename(name: str) -> str:
            return labels.get(name, name)

        shown = set(self.terms)
        columns = [
            column.at([at for at, name in enumerate(column.names) if name in shown]).renamed(rename)
            for column in self.columns
        ]
        terms = [*dict.fromkeys(map(rename, self.terms))]
        written = {label: label for name, label in labels.items() if label != name}
        return replace(self, columns=columns, terms=terms, labels=written)

    def row(self, term: str) -> list[Entry | None]:
        return [column.entries.get(term) for column in self.columns]

    def without_aliased(self) -> Self:
        return self.keeping(lambda term: any(self.row(term)))

    def stars_for(self, p_value: float) -> str:
        earned = [star for star in self.stars if p_value < star.below]
        return min(earned, key=lambda star: star.below).mark if earned else ""
