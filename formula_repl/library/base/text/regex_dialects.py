"""R's regular expressions, compiled for the `regex` package.

R has three dialects: fixed text, Perl's, and by default POSIX extended. In the last,
a dot matches a newline, `\\<` and `\\>` are the edges of a word, a backslash in brackets
stands for itself, and the longest alternative wins.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeAlias

import regex

from formula_repl.errors import RxError

Pattern: TypeAlias = "regex.Pattern[str]"
Match: TypeAlias = "regex.Match[str]"

_TOKEN = regex.compile(r"(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\w+:\]|[^]])*\]|[*+?}]\?|.")
_QUOTED = regex.compile(r"(?s)\\Q(.*?)(?:\\E|$)|\\.")
_EXTENDED = {r"\<": r"\m", r"\>": r"\M", "$": r"\Z"}
_LOOKAROUND = regex.compile(r"(?<!\\)\(\?<?[=!]")
_REPLACEMENT_PART = regex.compile(r"(?s)\\(.?)|([^\\]+)")
# Without these, a pattern's matches are all empty or never so.
_CHOICE_OF_LENGTH = frozenset("*?{|")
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
        flags |= regex.DOTALL | (regex.POSIX if "|" in tokens and not is_lazy else 0)
        # A repeat with nothing before it, as in "*.csv", repeats nothing.
        source = "".join(_extended_tokens(tokens)).lstrip("*+?")
    try:
        return regex.compile(source, flags)
    except regex.error as error:
        raise RxError(
            f"invalid regular expression '{pattern}': {error}",
            hint="To match the text as it stands, use fixed = TRUE.",
        ) from None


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


def replacer(template: str, *, perl: bool = False, fixed: bool = False) -> Callable[[Match], str]:
    """What to put for a match: `\\1` is a group, and Perl's `\\U` and `\\L` change its case."""
    if fixed or "\\" not in template:
        return lambda _match: template
    parts = _REPLACEMENT_PART.findall(template)

    def expand(match: Match) -> str:
        pieces, recase = [], _CASES["E"]
        for escaped, plain in parts:
            if escaped and escaped in "123456789":
                group = int(escaped)
                pieces.append(recase(match[group] or "") if group <= match.re.groups else "")
            elif perl and escaped in _CASES:
                recase = _CASES[escaped]
            else:
                pieces.append(escaped or plain)
        return "".join(pieces)

    return expand


def replace_all(pattern: Pattern, replace: Callable[[Match], str], text: str) -> str:
    if _CHOICE_OF_LENGTH.isdisjoint(pattern.pattern):
        return pattern.sub(replace, text)
    pieces, done = [], 0
    for match in all_matches(pattern, text):
        pieces += [text[done : match.start()], replace(match)]
        done = match.end()
    return "".join(pieces) + text[done:]


def split(pattern: Pattern, text: str) -> list[str]:
    """The pieces between matches. An empty match splits off one character."""
    pieces = []
    while text and (match := pattern.search(text)):
        pieces.append(text[: match.start() if match.end() else 1])
        text = text[match.end() or 1 :]
    return [*pieces, text] if text else pieces
