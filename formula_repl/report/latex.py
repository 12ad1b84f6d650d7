"""The LaTeX that authors write for a PDF: their own macros, and the common commands of prose."""

import re
from typing import NamedTuple

from markdown_it.rules_inline import StateInline

_DEFINITION = re.compile(
    r"\\(?P<how>(?:re)?newcommand|providecommand|DeclareMathOperator|def)\*?\s*"
    r"\{?\\(?P<name>[A-Za-z]+)\}?\s*(?:\[(?P<count>\d)\]|(?P<marks>(?:#\d)*))\s*(?=\{)"
)
_COMMAND = re.compile(r"\\([A-Za-z]+)|\\.", re.S)
_ARGUMENT = re.compile(r"\s*(\\[A-Za-z]+|\S)")
# A macro may use others, or itself.
_MOST_EXPANSIONS = 500
_STYLES = {
    "textbf": "strong",
    "textit": "em",
    "emph": "em",
    "underline": "u",
    "texttt": "code",
    "textsuperscript": "sup",
    "textsubscript": "sub",
    "textrm": "span",
    "mbox": "span",
    **dict.fromkeys(("section", "subsection", "subsubsection", "paragraph"), "strong"),
}
_STYLE = re.compile(rf"\\({'|'.join(_STYLES)})\*?(?=\{{)")
_MARKS = {
    r"\begin{itemize}": "<ul>",
    r"\end{itemize}": "</ul>",
    r"\begin{enumerate}": "<ol>",
    r"\end{enumerate}": "</ol>",
    r"\item": "<li>",
    r"\newline": "<br>",
    r"\linebreak": "<br>",
}
# Those that are not in `_MARKS` only lay out paper.
_MARK = re.compile(
    r"\\(?:begin|end)\{(?:itemize|enumerate|center|flushleft|flushright)\}"
    r"|\\(?:[vh]space\*?|usepackage|pagenumbering|(?:this)?pagestyle)\{[^{}]*\}"
    r"|\\(?:item|newline|linebreak|noindent|(?:big|med|small)skip|centering|[vh]fill|newpage"
    r"|pagebreak|tableofcontents|small|footnotesize|scriptsize|tiny|normalsize|[lL]arge)\b"
)


class Macro(NamedTuple):
    arguments: int
    body: str


def macros_in(text: str) -> dict[str, Macro]:
    macros = {}
    for found in _DEFINITION.finditer(text):
        if end := _group_end(text, found.end()):
            body = text[found.end() + 1 : end - 1]
            if found["how"] == "DeclareMathOperator":
                body = rf"\operatorname{{{body}}}"
            macros[found["name"]] = Macro(int(found["count"] or found["marks"].count("#")), body)
    return macros


def expanded(tex: str, macros: dict[str, Macro]) -> str:
    while (found := _DEFINITION.search(tex)) and (end := _group_end(tex, found.end())):
        tex = tex[: found.start()] + tex[end:]
    for _ in range(_MOST_EXPANSIONS):
        use = next((found for found in _COMMAND.finditer(tex) if found[1] in macros), None)
        if use is None:
            break
        (count, body), end = macros[use[1]], use.end()
        for number in range(1, count + 1):
            if argument := _ARGUMENT.match(tex, end):
                end = _group_end(tex, argument.start(1)) or argument.end()
                given = tex[argument.start(1) : end]
                body = body.replace(f"#{number}", given[1:-1] if argument[1] == "{" else given)
        tex = f"{tex[: use.start()]} {body} {tex[end:]}"
    return tex


def command_rule(state: StateInline, silent: bool) -> bool:
    """Pandoc leaves these out of a page, words and all. Here they do what they do on paper."""
    text, start, limit = state.src[: state.posMax], state.pos, state.posMax
    if mark := _MARK.match(text, start):
        end = mark.end()
        if not silent:
            state.push("html_inline", "", 0).content = _MARKS.get(mark[0], "")
    else:
        found = _DEFINITION.match(text, start) or _STYLE.match(text, start)
        if not found or not (end := _group_end(text, found.end())):
            return False
        if not silent and found.re is _STYLE:
            state.push("style_open", _STYLES[found[1]], 1)
            state.pos, state.posMax = found.end() + 1, end - 1
            state.md.inline.tokenize(state)
            state.push("style_close", _STYLES[found[1]], -1)
    state.pos, state.posMax = end, limit
    return True


def _group_end(text: str, start: int) -> int:
    """Just past the brace that closes the one at `start`; or 0."""
    depth = 0
    for found in re.finditer(r"\\.|[{}]", text[start:]) if text.startswith("{", start) else ():
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return start + found.end()
    return 0
