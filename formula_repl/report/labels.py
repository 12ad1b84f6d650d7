"""Markdown and maths in short texts: inline values, captions, and the cells of a table.

These often come from data. So HTML in them stays text unless the author allows it, and so does
what is R's own notation, such as `d$x:d$y`, `a*b*c` or `I(x^2):I(z^2)`.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from formula_repl.report.dialect import output_parser
from formula_repl.report.maths import INLINE_MATHS, mathml

_MAY_HOLD_MARKUP = re.compile(r"[*_$`\[\\^~&<]")
_R_NOTATION = re.compile(
    r"(?P<sign>(?<=[\w)\]])\$(?=[A-Za-z.`])|(?<=[\w)])\*(?=[\w(])|\^(?=[^\s^(]*\)))"
    rf"|\$\$.+?\$\$|{INLINE_MATHS.pattern}|`[^`]*`|\*[^\s*]\*|\\.",
    re.S,
)


def label_html(text: str, allows_html: bool = False) -> str:
    if not _MAY_HOLD_MARKUP.search(text):
        return escape(text)
    protected = _R_NOTATION.sub(lambda found: "\\" + found[0] if found["sign"] else found[0], text)
    return str(_parser(allows_html).renderInline(protected))


@cache
def _parser(allows_html: bool) -> MarkdownIt:
    # Data must not fetch a picture or bring a file into the page, nor have its quotes changed.
    parser = output_parser().disable(["image", "smartquotes"])
    parser.options["html"] = allows_html
    parser.add_render_rule("maths", _maths_html)
    return parser


def _maths_html(_renderer: object, tokens: Sequence[Token], place: int, *_: object) -> str:
    return mathml(tokens[place].content, display=tokens[place].meta["display"])
