"""Errors that point at source, and the way any layer warns without knowing who listens."""

import sys
from collections.abc import Iterable
from contextvars import ContextVar
from importlib import import_module
from itertools import groupby
from types import ModuleType
from typing import NamedTuple, Protocol

ENDLESS_RECURSION = "Is there a recursion that never stops?"

_EXCERPT_WIDTH = 100
_CALL_WIDTH = 60
_MOST_CALLERS = 10


class Source(NamedTuple):
    """R code and where it came from. A chunk of a document starts past line 1."""

    text: str
    name: str = "<input>"
    first_line: int = 1


class Span(NamedTuple):
    """A stretch of source text, by character offsets."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.first_line + self.source.text.count("\n", 0, self.start)

    @property
    def place(self) -> str:
        return f"{self.source.name}:{self.line}"

    def opening(self) -> str:
        """The text, or as much of it as suits one line."""
        shown = self.source.text[self.start : min(self.end, self.start + _CALL_WIDTH)]
        shown = shown.partition("\n")[0]
        return shown if len(shown) == self.end - self.start else f"{shown.rstrip()} ..."

    def excerpt(self) -> str:
        """The source line, with carets under this span."""
        text = self.source.text
        line_start = text.rfind("\n", 0, self.start) + 1
        left = max(line_start, self.start - _EXCERPT_WIDTH * 2 // 3)
        shown = text[left : left + _EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ")
        column = self.start - left
        carets = "^" * max(1, min(self.end - self.start, len(shown) - column))
        return f"    {shown.rstrip()}\n    {' ' * column}{carets}"


class Located(Protocol):
    """A piece of a syntax tree."""

    span: Span | None


class RxError(Exception):
    """Any failure of R code. `message` is the cause; `str()` adds the place."""

    def __init__(self, message: str, span: Span | None = None, *, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        # Kept apart from the message, which R code can print and compare.
        self.hint = hint
        self.call: object = None
        self.condition: object = None
        # The calls of R functions that the error has ended, innermost first.
        self.callers: list[Located] = []

    def __str__(self) -> str:
        lines = [self.message]
        if self.span is not None:
            # What is typed at the prompt has no name, and needs no line number.
            place = f"{self.span.place}: " if self.span.source.name else ""
            lines = [place + self.message, self.span.excerpt()]
        if self.hint:
            lines.append(self.hint)
        return "\n".join([*lines, *self._caller_lines()])

    def calls(self) -> list[object]:
        """The call that failed, and then its callers."""
        is_listed = self.call is None or self.call in self.callers[:1]
        return [*self.callers] if is_listed else [self.call, *self.callers]

    def _caller_lines(self) -> list[str]:
        spans = [call.span for call in self.callers if call.span and call.span != self.span]
        lines = []
        for span, repeats in groupby(spans):
            place = f" at {span.place}" if span.source.name else ""
            times = f", {count:,} times" if (count := len(list(repeats))) > 1 else ""
            lines.append(f"  in {span.opening()}{place}{times}")
        if (hidden := len(lines) - _MOST_CALLERS) > 1:
            half = _MOST_CALLERS // 2
            lines[half:-half] = [f"  ... and {hidden:,} more"]
        return lines


class RxWarning(UserWarning):
    """A warning from a fitting function or from a `Fit`, as Python code gets it."""


class IncompleteInputError(RxError):
    """The code stops in mid-expression, so a prompt should ask for more."""


class RequirementError(RxError):
    """Says "must ...", with no subject. Whoever knows the argument's name supplies that."""


class MustBeError(RequirementError):
    """A value is not what was `expected`, such as "a data frame". It may fit an alternative."""

    def __init__(self, expected: str, *, hint: str = "") -> None:
        super().__init__(f"must be {expected}", hint=hint)
        self.expected = expected


class ObjectNotFoundError(RxError):
    """No variable has this name."""

    def __init__(self, name: str, span: Span | None = None, *, hint: str = "") -> None:
        super().__init__(f"object '{name}' not found", span, hint=hint)
        self.name = name


class MissingValuesError(RxError):
    """`na.fail` met incomplete rows."""


class QuitError(RxError):
    """The code called `q()`. Each way in decides what leaving means."""

    def __init__(self, status: int) -> None:
        super().__init__(f"the code called q(), with status {status}")
        self.status = status


class InternalError(RxError):
    """A Python exception that nothing expected: a bug here, not in the user's code."""


def as_rx_error(error: Exception, culprit: str) -> RxError:
    """A Python exception in words for the user. `culprit` is what was running: "lm()"."""
    if isinstance(error, MemoryError):
        hint = "Work on fewer rows or columns, or free some room with rm()."
        return RxError(f"{culprit} ran out of memory", hint=hint)
    if isinstance(error, RecursionError):
        return RxError("evaluation nested too deeply", hint=ENDLESS_RECURSION)
    if isinstance(error, OSError):
        action = f"use the file '{error.filename}'" if error.filename else "read or write"
        return RxError(f"{culprit} cannot {action}: {error.strerror or error}")
    return InternalError(
        f"{culprit} failed unexpectedly ({type(error).__name__}: {error})",
        hint="This is a bug in formula-repl. Please report it, with the code that caused it.",
    )


def closest(name: str, candidates: Iterable[str], likeness: float = 0.7) -> str | None:
    """The candidate that `name` most likely misspells, if any is alike enough."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    close = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=likeness)
    return by_lower_case[close[0]] if close else None


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """A hint naming the candidate that `name` most likely misspells, or ""."""
    return f"Did you mean '{meant}'?" if (meant := closest(name, candidates)) else ""


def listing(items: Iterable[object], limit: int = 12) -> str:
    """Items for a message, cut short when there are many."""
    words = [str(item) for item in items]
    more = f" and {len(words) - limit} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + more


def install_hint(package: str) -> str:
    return f"Install it with: {sys.executable} -m pip install {package}"


def optional_import(module: str, purpose: str, package: str) -> ModuleType:
    """Import what an extra provides, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        message = f"{purpose} needs {package}, which is not installed"
        raise RxError(message, hint=install_hint(package)) from None


class Listener(Protocol):
    def warn(self, message: str) -> None: ...
    def advise(self, message: str) -> None: ...
    def note(self, message: str) -> None: ...


class _StandardError:
    def note(self, message: str) -> None:
        print(message, file=sys.stderr)

    warn = advise = note


# The interpreter that is running sets this for the length of its run.
listener: ContextVar[Listener] = ContextVar("listener", default=_StandardError())  # noqa: B039


def warn(message: str) -> None:
    """Give a warning that R gives too. R code can catch it."""
    listener.get().warn(message)


def advise(message: str) -> None:
    """Warn where R is silent, once for each place. `tryCatch` cannot see it, as in R."""
    listener.get().advise(message)


def note(message: str) -> None:
    """Say what was assumed or written, on standard error."""
    listener.get().note(message)
