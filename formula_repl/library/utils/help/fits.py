"""The arguments and parts of a fitting function, from `assets/fits.toml`."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from textwrap import wrap
from typing import Any

ASSETS = Path(__file__).with_name("assets")
_SHARED = ("arguments", "parts", "summary")


def fit_lines(name: str, parameters: Iterable[str], width: int) -> Iterator[str]:
    """Nothing, unless the function fits a model."""
    if (own := described_fits().get(name)) is None:
        return
    shared = _tables()
    arguments = shared["arguments"] | own.get("arguments", {})
    meanings = shared["parts"] | own.get("meanings", {})
    sections = {
        "Arguments:": ([name for name in parameters if name in arguments], arguments),
        "Parts of the fit, read as m$name:": (own["parts"].split(), meanings),
        "Parts of its summary, read as summary(m)$name:": (
            own.get("summary", "").split(),
            meanings | shared["summary"],
        ),
    }
    for title, (names, texts) in sections.items():
        if names:
            yield from ["", title, *glossary({name: texts[name] for name in names}, width)]
    yield from ["", f"Then try: {', '.join(own['next'].split())}. names(m) lists every part."]


def glossary(texts: Mapping[str, str], width: int) -> Iterator[str]:
    room = max(map(len, texts)) + 4
    for name, text in texts.items():
        start = f"  {name}".ljust(room)
        yield from wrap(
            text, max(width, room + 20), initial_indent=start, subsequent_indent=" " * room
        ) or [start]


def described_fits() -> dict[str, Any]:
    own = {name: table for name, table in _tables().items() if name not in _SHARED}
    return own | {other: table for table in own.values() for other in table.get("also", "").split()}


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads((ASSETS / "fits.toml").read_text(encoding="utf-8"))
