"""`explain` for any fit: each coefficient in the data's units, then the family's own findings."""

import math
from collections.abc import Iterable, Iterator
from textwrap import wrap

import numpy as np

from formula_repl.errors import listing
from formula_repl.models.inference.readings import Reader, Reading
from formula_repl.models.inference.wald import INTERCEPT
from formula_repl.models.meaning import Meaning
from formula_repl.models.protocol import Model
from formula_repl.printing.style import Style

_MOST_READ = 12
_INDENT = "    "


def reading_lines(fit: Model, style: Style) -> Iterator[str]:
    sentences = list(dict.fromkeys(_Sentences(fit, style).all()))
    for sentence in sentences[:_MOST_READ]:
        yield from wrap(sentence, style.width, subsequent_indent=_INDENT, break_on_hyphens=False)
    if len(sentences) > _MOST_READ:
        yield f"The other {len(sentences) - _MOST_READ} are read in the same way."
    if fit.terms.terms:
        alike = " of rows that are alike in the other terms" if len(fit.terms.terms) > 1 else ""
        closing = f"These are comparisons{alike}. On their own they do not show cause."
        yield from wrap(closing, style.width)


def finding_lines(fit: Model, style: Style) -> Iterator[str]:
    return paired_lines(((f"{f.title}: {f.verdict}", f.advice) for f in fit.findings()), style)


def paired_lines(pairs: Iterable[tuple[str, str]], style: Style) -> Iterator[str]:
    """Each statement, with its comment set in beneath it."""
    for statement, comment in pairs:
        yield from wrap(statement, style.width, subsequent_indent=_INDENT * 2)
        yield from wrap(comment, style.width, initial_indent=_INDENT, subsequent_indent=_INDENT)


class _Sentences:
    def __init__(self, fit: Model, style: Style) -> None:
        self.fit, self.estimates = fit, fit.estimates
        self.number = style._replace(scipen=max(style.scipen, 4)).number
        self.limits = np.column_stack(fit.table.limits(0.95))
        self.reader = None if fit.fixed_recipe is None else Reader(fit.frame, fit.fixed_recipe)

    def all(self) -> Iterator[str]:
        names, _, _, terms, components = self.estimates
        for place, name in enumerate(names):
            component = components[place] if components else None
            if (meaning := self.fit.meaning(component)) is None:
                continue
            if math.isnan(self.estimates.values[place]):
                yield f"{name}: it follows from the other columns, so it cannot be estimated."
            elif self.reader is None or terms is None or terms[place] < INTERCEPT:
                yield f"{name}: estimated as {self._value(place, 1, Meaning(''))}."
            else:
                yield self._sentence(place, self._reading(self.reader, place), meaning)

    def _reading(self, reader: Reader, place: int) -> Reading:
        terms = self.estimates.terms
        assert terms is not None
        if terms[place] == INTERCEPT:
            return reader.baseline()
        # A fit may leave out aliased columns, or put each component's name before them.
        name, own = self.estimates.names[place], reader.column_names(int(terms[place]))
        column = own.index(max(filter(name.endswith, own), key=len, default=own[0]))
        return reader.of_column(int(terms[place]), column)

    def _sentence(self, place: int, reading: Reading, meaning: Meaning) -> str:
        if reading.curve:
            return (
                f"{listing(reading.curve)}: several coefficients together relate it to"
                f' {meaning.subject}, so none can be read alone. See plot(m, "effects").'
            )
        where = f" where {_all_of(reading.conditions)}" if reading.conditions else ""
        size = math.prod(step.size for step in reading.steps)
        value, subject = self._value(place, size, meaning), meaning.subject
        if not reading.steps:
            verb = "are" if subject.startswith("the odds") else "is"
            text = f"as a baseline, {subject} {verb} {value}{where}"
            if meaning.ratio == "odds ratio" and meaning.covers_all_outcomes:
                probability = 1 / (1 + np.exp(-self.estimates.values[place]))
                text += f", a probability of {self.number(float(probability))}"
        elif len(reading.steps) == 1:
            how = f"a change of {value} in {subject}"
            if meaning.ratio:
                how = f"{subject} multiplied by {value}"
            text = f"{reading.steps[0].words} goes with {how}{where}"
            if meaning.ratio not in ("", "ratio"):
                text += f". This is the {meaning.ratio}"
        else:
            first, *rest = (step.words for step in reading.steps)
            what = f"the {meaning.ratio} for {first} is multiplied by"
            if not meaning.ratio:
                what = f"the change in {subject} for {first} differs by"
            text = f"with {_all_of(rest)}, {what} {value}{where}"
        if reading.extrapolated:
            text += f". No row has such a value of {listing(reading.extrapolated, 3)}"
        return f"{self.estimates.names[place]}: {text}."

    def _value(self, place: int, size: float, meaning: Meaning) -> str:
        numbers = size * np.array([self.estimates.values[place], *self.limits[place]])
        numbers = meaning.base**numbers if meaning.ratio else numbers
        value, low, high = map(self.number, numbers.tolist())
        return value if np.isnan(numbers).any() else f"{value} (95% interval {low} to {high})"


def _all_of(items: list[str]) -> str:
    if len(items) > 4:
        return f"{', '.join(items[:3])} and so on"
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
