"""`help.search`, which knows the words of a course as well as the functions' own.

Each line of `assets/topics.txt` has a topic's title, the phrases for it, and its functions.
"""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from formula_repl.library.catalogue import builtins, entry_for, load
from formula_repl.library.origins import origin
from formula_repl.library.utils.help.fits import ASSETS, glossary
from formula_repl.runtime.builtins.declaration import Builtin, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.collation import text_key

_FILLERS = frozenset("a an and check do for how i in is my of test the to what with".split())
_SHORTEST_STEM = 5
_MISSPELT_LIKENESS = 0.86


class Topic(NamedTuple):
    title: str
    phrases: list[str]
    functions: list[str]


def topics() -> list[Topic]:
    lines = (ASSETS / "topics.txt").read_text(encoding="utf-8").splitlines()
    fields = (line.split(" | ") for line in lines)
    return [Topic(title, words.split(", "), names.split()) for title, words, names in fields]


@builtin("help.search")
def help_search(context: Context, pattern: str) -> None:
    """List the topics and functions that some words bring up. `??word` is short for it.

    > if (FALSE) help.search("constant variance")
    """
    lines = [*topic_lines(pattern, context.style.width)]
    listed = {name for topic in _topics_about(pattern) for name in topic.functions}
    wanted = _words(pattern)
    others = {
        name: _gist(function)
        for name, function in sorted(builtins().items(), key=lambda item: text_key(item[0]))
        if name not in listed
        and not _repeats_its_generic(function)
        and function.documentation.example
        and (pattern.lower() in name.lower() or _mentions(function.documentation.text, wanted))
    }
    if others:
        lines += ["Also:" if lines else "Functions:", *glossary(others, context.style.width)]
    context.write_lines(lines or [f"Nothing mentions '{pattern}'. {origin(pattern)}".strip()])


def topic_lines(pattern: str, width: int) -> Iterator[str]:
    for topic in _topics_about(pattern):
        found = {name: load(entry) for name in topic.functions if (entry := entry_for(name))}
        gists = {name: _gist(value) for name, value in found.items() if isinstance(value, Builtin)}
        yield from [f"{topic.title}:", *glossary(gists, width), ""]


def _topics_about(pattern: str) -> list[Topic]:
    """Those with a phrase that holds the words; or else those with the longest phrase in them."""
    wanted = _words(pattern)
    known = [(topic, [*map(_words, [topic.title, *topic.phrases])]) for topic in topics()]
    if whole := [topic for topic, phrases in known if any(_holds(p, wanted) for p in phrases)]:
        return whole
    lengths = [
        max((len(p) for p in phrases if _holds(wanted, p)), default=0) for _, phrases in known
    ]
    return [topic for (topic, _), n in zip(known, lengths, strict=True) if n == max(lengths) > 0]


def _words(text: str) -> list[str]:
    words = re.findall(r"[a-z0-9]+", text.lower().replace("'", ""))
    return [word for word in words if word not in _FILLERS] or words


def _holds(words: Iterable[str], wanted: list[str]) -> bool:
    return bool(wanted) and all(any(_is_alike(one, word) for word in words) for one in wanted)


def _is_alike(one: str, other: str) -> bool:
    short, long = sorted((one.removesuffix("s"), other.removesuffix("s")), key=len)
    if len(short) < _SHORTEST_STEM:
        return short == long
    return long.startswith(short) or (
        short[0] == long[0] and SequenceMatcher(None, short, long).ratio() >= _MISSPELT_LIKENESS
    )


def _mentions(text: str, wanted: list[str]) -> bool:
    starts = (re.search(rf"\b{word.removesuffix('s') or word}", text, re.I) for word in wanted)
    return bool(wanted) and all(starts)


def _repeats_its_generic(function: Builtin) -> bool:
    return function.name.startswith(f"{function.declaration.names[0]}.")


def _gist(function: Builtin) -> str:
    return function.documentation.text.partition("\n")[0]
