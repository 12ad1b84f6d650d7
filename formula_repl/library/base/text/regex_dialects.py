"""R's regular expressions, compiled for the `regex` package.

R has three dialects: fixed text, Perl's, and by default POSIX extended. In the last,
a dot matches a newline, `\\<` and `\\>` are the edges of a word, a backslash in brackets
stands for itself, and the longest alternative wins.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import pairwise
from operator import itemgetter
from typing import TypeAlias, cast

import regex

from formula_repl.errors import RxError
from formula_repl.values.core import Vector
from formula_repl.values.packed import collapsed

Pattern: TypeAlias = "regex.Pattern[str]"
Match: TypeAlias = "regex.Match[str]"
Replacement: TypeAlias = str | Callable[[Match], str]

_TOKEN = regex.compile(r"(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|[^]])*\]|[*+?}]\?|.")
_QUOTED = regex.compile(r"(?s)\\Q(.*?)(?:\\E|$)|\\.")
_EXTENDED = {r"\<": r"\m", r"\>": r"\M", "$": r"\Z"}
_LOOKAROUND = regex.compile(r"(?<!\\)\(\?<?[=!]")
_REPLACEMENT_PART = regex.compile(r"(?s)\\(.?)|([^\\]+)")
# A pattern can match nothing at all within some text only if it does so in "", or has these.
_CONTEXT = regex.compile(r"\(\?<?[=!]|\\[bBmMGK]")
_WORD_EDGE = regex.compile(r"(?s)\\b|(\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\])")
_PLAIN_TEXT = regex.compile(r"(?:[^][\\^$.|?*+(){}]|\\[^\p{Alnum}])+")
_ASCII_CLASSES = {
    "[:alpha:]": "A-Za-z",
    "[:digit:]": "0-9",
    "[:alnum:]": "0-9A-Za-z",
    "[:upper:]": "A-Z",
    "[:lower:]": "a-z",
    "[:space:]": r"\s",
    "[:blank:]": r" \t",
    "[:punct:]": r"!-/:-@\[-`{-~",
}
_BRACKETS = regex.compile(r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]])*\]")
# What the standard library's engine lacks, or reads in another way.
_BEYOND_RE = regex.compile(r"\\[^\WdDsSwWbAZnrt]|\(\?[^:=!<]|\[:|\[\[|--|&&|\|\||~~|\{\D")
_CASES: dict[str, Callable[[str], str]] = {"U": str.upper, "L": str.lower, "E": str}


@lru_cache(maxsize=256)
def compile_pattern(
    pattern: str, *, ignore_case: bool = False, perl: bool = False, fixed: bool = False
) -> Pattern:
    if fixed:
        return regex.compile(regex.escape(pattern))
    flags = regex.IGNORECASE if ignore_case else 0
    source = _QUOTED.sub(lambda m: m[0] if m[1] is None else regex.escape(m[1]), pattern)
    if not perl:
        if _LOOKAROUND.search(pattern):
            raise RxError(f"invalid regular expression '{pattern}'", hint="It needs perl = TRUE.")
        tokens = _TOKEN.findall(source)
        is_lazy = any(token in ("*?", "+?", "??", "}?") for token in tokens)
        has_rivals = "|" in tokens and not is_lazy and not _starts_differ(source.lower())
        flags |= regex.DOTALL | (regex.POSIX if has_rivals else 0)
        # A repeat with nothing before it, as in "*.csv", repeats nothing.
        source = "".join(_extended_tokens(tokens)).lstrip("*+?")
    try:
        return regex.compile(source, flags)
    except regex.error as error:
        raise RxError(
            f"invalid regular expression '{pattern}': {error}",
            hint="To match the text as it stands, use fixed = TRUE.",
        ) from None


def _starts_differ(source: str) -> bool:
    """Are these plain alternatives, of which only one can match at any place?"""
    choices = source.split("|")
    if not all(_PLAIN_TEXT.fullmatch(choice) and "\\" not in choice for choice in choices):
        return False
    return not any(b.startswith(a) for a, b in pairwise(sorted(choices)))


def suited_to(pattern: Pattern, texts: Vector) -> Pattern:
    """The same pattern, for these strings alone.

    The standard library's engine takes a third of the time over a short string, and on ASCII
    text the two agree.
    """
    if pattern.flags & regex.POSIX or (simpler := for_ascii(pattern)) is None:
        return pattern
    return simpler if collapsed(texts, "").isascii() else pattern


@lru_cache(maxsize=256)
def for_ascii(pattern: Pattern) -> "Pattern | None":
    """The pattern for the standard library's engine, in which the first alternative wins."""
    source = _BRACKETS.sub(_with_ascii_classes, pattern.pattern)
    if not source.isascii() or _BEYOND_RE.search(source):
        return None
    try:
        flags = pattern.flags & (regex.IGNORECASE | regex.DOTALL)
        return cast(Pattern, re.compile(source, flags | re.ASCII))
    except re.error:
        return None


@lru_cache(maxsize=256)
def literal_of(pattern: Pattern) -> str:
    """The one text that a pattern matches, or "" if it can match others."""
    if pattern.flags & regex.IGNORECASE or not _PLAIN_TEXT.fullmatch(pattern.pattern):
        return ""
    return regex.sub(r"(?s)\\(.)", r"\1", pattern.pattern)


def _with_ascii_classes(brackets: Match) -> str:
    return regex.sub(r"\[:\w+:\]", lambda name: _ASCII_CLASSES.get(name[0], name[0]), brackets[0])


def _extended_tokens(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        if token == ")" and not depth:
            yield r"\)"
            continue
        depth += (token == "(") - (token == ")")
        yield token.replace("\\", "\\\\") if token[0] == "[" else _EXTENDED.get(token, token)


def all_matches(pattern: Pattern, text: str) -> Iterator[Match]:
    """Each match in turn. As in R, an empty one never touches the match before it."""
    last_end = -1
    for match in pattern.finditer(text):
        if match.end() > last_end:
            yield match
            last_end = match.end()


@lru_cache(maxsize=256)
def replacer(template: str, *, perl: bool = False, fixed: bool = False) -> Replacement:
    """What to put for a match: `\\1` is a group, and Perl's `\\U` and `\\L` change its case."""
    if fixed or "\\" not in template:
        return template if "\\" not in template else lambda _match: template
    layout, groups, cases, case = "", list[int](), list[str](), "E"
    for escaped, plain in _REPLACEMENT_PART.findall(template):
        if escaped and escaped in "123456789":
            layout, groups, cases = layout + "%s", [*groups, int(escaped) - 1], [*cases, case]
        elif perl and escaped in _CASES:
            case = escaped
        else:
            layout += (escaped or plain).replace("%", "%%")
    if not groups:
        return lambda _match: layout % ()
    # A group that the pattern lacks is empty.
    chosen, padding = itemgetter(*groups), ("",) * 9
    if set(cases) == {"E"}:
        return lambda match: layout % chosen(match.groups("") + padding)

    steps = [(_CASES[case], group) for case, group in zip(cases, groups, strict=True)]

    def recased(match: Match) -> str:
        found = match.groups("") + padding
        return layout % tuple([change(found[group]) for change, group in steps])

    return recased


def stringr_replacer(template: str) -> Replacement:
    """As `replacer`, but `\\0` is the whole match."""
    starts = [m.start() for m in _REPLACEMENT_PART.finditer(template) if m[0] == "\\0"]
    if not starts:
        return replacer(template)
    before, after = replacer(template[: starts[0]]), stringr_replacer(template[starts[0] + 2 :])
    return lambda match: match[0].join(
        p if isinstance(p, str) else p(match) for p in (before, after)
    )


@lru_cache(maxsize=256)
def can_be_empty(pattern: Pattern) -> bool:
    # The edge of a word takes up no text, so the rest of the pattern settles it.
    rest = _WORD_EDGE.sub(lambda token: token[1] or "(?:)", pattern.pattern)
    return bool(_CONTEXT.search(rest) or regex.match(rest, "", pattern.flags))


def replacing_all(pattern: Pattern, replace: Replacement) -> Callable[[str], str]:
    """The function that replaces every match in a string."""
    if not can_be_empty(pattern):
        return partial(pattern.sub, replace)

    def replaced(text: str) -> str:
        pieces, done = [], 0
        for match in all_matches(pattern, text):
            new = replace if isinstance(replace, str) else replace(match)
            pieces += [text[done : match.start()], new]
            done = match.end()
        return "".join(pieces) + text[done:]

    return replaced


@lru_cache(maxsize=256)
def splitter(pattern: Pattern) -> Callable[[str], list[str]]:
    """The function that gives the pieces between matches, less an empty one at the end."""
    source = pattern.pattern
    minds_context = can_be_empty(pattern) or _CONTEXT.search(source)
    if minds_context or regex.search(r"(?<!\[)\^|\\\[\^|\\A", source):
        return partial(_split_from_the_left, pattern)
    literal = literal_of(pattern)

    def pieces(text: str) -> list[str]:
        found = text.split(literal) if literal else pattern.split(text)[:: pattern.groups + 1]
        return found if found[-1] else found[:-1]

    return pieces


def _split_from_the_left(pattern: Pattern, text: str) -> list[str]:
    """Each search sees only what is left. An empty match splits off one character."""
    pieces = []
    while text and (match := pattern.search(text)):
        pieces.append(text[: match.start() if match.end() else 1])
        text = text[match.end() or 1 :]
    return [*pieces, text] if text else pieces
