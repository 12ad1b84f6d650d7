"""Numbered figures, tables and equations, and references to them, as Quarto and bookdown have.

Each leaves a placeholder, which gets its number once the whole page is in order.
"""

import re
from collections import Counter
from collections.abc import Sequence
from html import escape

from markdown_it.rules_inline import StateInline

from formula_repl.errors import advise
from formula_repl.report.sections import Heading

_WORDS = {"fig": "Figure", "tbl": "Table", "tab": "Table", "eq": "Equation", "sec": "Section"}
_REFERENCE = re.compile(r"\\@ref\(([\w:.-]+)\)|(?<!\w)@((?:fig|tbl|eq|sec)-[\w-]*\w)")
_PLACE = re.compile(r'<span class="numbered" id="((fig|tbl|tab|eq)[^"]*)"></span>')
_LINK = re.compile(r'<a class="(worded|bare)" href="#([^"]*)"></a>')
# In a formula, as bookdown writes it.
EQUATION_LABEL = re.compile(r"\(\\#(eq[:-][\w-]+)\)")


def numbered(label: str) -> str:
    return f'<span class="numbered" id="{escape(label)}"></span>'


def reference_rule(state: StateInline, silent: bool) -> bool:
    if not (found := _REFERENCE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        form, label = ("bare", found[1]) if found[1] else ("worded", found[2])
        state.push("html_inline", "", 0).content = f'<a class="{form}" href="#{label}"></a>'
    state.pos = found.end()
    return True


def with_numbers(html: str, headings: Sequence[Heading]) -> str:
    counts, numbers = Counter[str](), dict[str, str]()

    def place(found: re.Match[str]) -> str:
        word = _WORDS[found[2]]
        counts[word] += 1
        numbers.setdefault(found[1], number := str(counts[word]))
        text = f"({number})" if word == "Equation" else f"{word} {number}: "
        return f'<span class="numbered" id="{found[1]}">{text}</span>'

    def link(found: re.Match[str]) -> str:
        form, label = found.groups()
        heading = next((heading for heading in headings if heading.id == label), None)
        text = heading.number if heading else numbers.get(label, "")
        if text and form == "worded":
            text = f"{_WORDS[label.partition('-')[0]]} {text}"
        elif text and label.startswith("eq:"):
            text = f"({text})"
        elif not text and heading:
            text = heading.html
        elif not text:
            advise(f"nothing with a caption has the label '{label}', so its reference is ??")
        return f'<a href="#{label}">{text or "??"}</a>'

    return _LINK.sub(link, _PLACE.sub(place, html))
