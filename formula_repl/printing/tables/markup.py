"""Runs of text in each format.

Names and levels stay text. An author's label may hold a little LaTeX or HTML, which is carried to
the other formats: raised and lowered text, italics and bold.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from html import escape, unescape
from typing import TypeAlias

from formula_repl.printing.tables.grid import Rich, Run, RunKind
from formula_repl.printing.tables.kable import LATEX_ESCAPES

Dialect: TypeAlias = Mapping[RunKind, Callable[[str], str]]

_TAGS: dict[str, RunKind] = {
    **dict.fromkeys(("sup", "\\textsuperscript"), "sup"),
    **dict.fromkeys(("sub", "\\textsubscript"), "sub"),
    **dict.fromkeys(("em", "i", "\\textit", "\\emph"), "em"),
    **dict.fromkeys(("strong", "b", "\\textbf"), "strong"),
}
_MARKED = re.compile(
    r"<(sup|sub|em|i|strong|b)>(.*?)</\1>"
    r"|(\\(?:textit|emph|textbf|textsuperscript|textsubscript))\{([^{}]*)\}"
)
_MATHS = re.compile(r"(?<!\\)(\$(?=\S)[^$]*[^\s$\\]\$(?!\d))")
_LATEX_SIGNS = {
    "<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$", "≤": r"$\leq$", "≥": r"$\geq$",
    "−": "$-$", "σ": r"$\sigma$", "τ": r"$\tau$", "ρ": r"$\rho$", "\n": " ",
}  # fmt: skip
_LATEX_TEXT = LATEX_ESCAPES | str.maketrans(_LATEX_SIGNS)
_MARKDOWN_MARKS = re.compile(
    r"[\\`|$]|<(?=[A-Za-z/!?])|\](?=[(\[{])|&(?=#?\w+;)|(?<=\S)\*|\*(?=\S)|(?<![^\W_])_|_(?![^\W_])"
    r"|([~^])(?=\S*\1)"
)


def written(runs: Rich, dialect: Dialect) -> str:
    return "".join(dialect.get(kind, dialect["text"])(text) for text, kind in runs)


def spelled_out(runs: Rich) -> Iterator[Run]:
    """With each label's markup turned into runs."""
    for run in runs:
        if run.kind != "label":
            yield run
            continue
        start, text = 0, _MATHS.sub(_without_maths, run.text)
        for found in _MARKED.finditer(text):
            tag, *inner = filter(None, found.groups())
            yield Run(_unmarked(text[start : found.start()]))
            yield Run(_unmarked("".join(inner)), _TAGS[tag])
            start = found.end()
        yield Run(_unmarked(text[start:]))


def _without_maths(found: re.Match[str]) -> str:
    text = found[0].replace(r"\times", "×").replace(r"\%", "%")
    for mark, tag in ((r"\^", "sup"), ("_", "sub")):
        text = re.sub(rf"{mark}(\{{[^{{}}]*\}}|\w)", rf"<{tag}>\1</{tag}>", text)
    return re.sub(r"[$\\{}]", "", text)


def _unmarked(text: str) -> str:
    text = re.sub(r"&#?\w+;", lambda entity: unescape(entity[0]), text)
    return re.sub(r"\\([%&_#$])", r"\1", re.sub(r"<br ?/?>|\\\\", " ", text))


def _in_dialect(dialect: Dialect) -> Callable[[str], str]:
    return lambda text: written(tuple(spelled_out((Run(text, "label"),))), dialect)


def with_labels(dialect: Dialect) -> Dialect:
    return {**dialect, "label": _in_dialect(dialect)}


def one_line(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)


def latex_text(text: str) -> str:
    # After the \\ that ends a row, [ and * would be read as its options.
    return re.sub(r"^([\[*])", r"{\1}", text.translate(_LATEX_TEXT))


def latex_label(text: str) -> str:
    """With a backslash, it is the author's LaTeX. Otherwise only $...$ is."""
    if "\\" in text:
        return text
    if _MARKED.search(text):
        return written(tuple(spelled_out((Run(text, "label"),))), LATEX)
    pieces = _MATHS.split(text)
    return "".join(piece if at % 2 else latex_text(piece) for at, piece in enumerate(pieces))


def html_text(text: str) -> str:
    return escape(text, quote=False)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(text))


def _wrapping(pattern: str, inner: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: pattern.replace("@", inner(text)) if text else ""


PLAIN = with_labels({"text": one_line})
MARKDOWN = with_labels(
    {
        "text": _markdown_text,
        "number": str,
        "stars": lambda marks: re.sub(r"[^*+.]+", lambda other: _markdown_text(other[0]), marks),
        "em": _wrapping("*@*", _markdown_text),
        "strong": _wrapping("**@**", _markdown_text),
    }
)
HTML = with_labels(
    {
        "text": html_text,
        "indent": lambda spaces: "&nbsp;" * len(spaces),
        "stars": _wrapping("<sup>@</sup>", html_text),
        **{tag: _wrapping(f"<{tag}>@</{tag}>", html_text) for tag in set(_TAGS.values())},
    }
)
LATEX: Dialect = {
    "text": latex_text,
    "label": latex_label,
    "indent": lambda _: r"\quad ",
    "number": lambda text: re.sub(r"(?<![e\d])-", "$-$", text.replace("<", "$<$")),
    "stars": _wrapping("$^{@}$", lambda marks: re.sub(r"(?<!\\)([#%&$])", r"\\\1", marks)),
    "sup": lambda text: (
        f"$^{{{text}}}$" if text.isalnum() else rf"\textsuperscript{{{latex_text(text)}}}"
    ),
    "sub": _wrapping(r"\textsubscript{@}", latex_text),
    "em": lambda text: rf"\textit{{{latex_text(text)}}}",
    "strong": _wrapping(r"\textbf{@}", latex_text),
}
