"""Find TeX in Markdown, and write it as MathML, which browsers show with no script."""

import re
from collections.abc import Iterator
from html import escape, unescape
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from formula_repl.errors import advise

_IN_PARAGRAPH = r"(?:(?!\n[ \t]*\n).)+?"
_DISPLAY = re.compile(
    rf"\$\$(?P<dollars>{_IN_PARAGRAPH})\s*\$\$|\\\[(?P<brackets>{_IN_PARAGRAPH})\s*\\\]"
    r"|(?P<whole>\\begin\{(?P<name>(?:equation|align|aligned|eqnarray|gather|multline)\*?)\}"
    r".+?\\end\{(?P=name)\})",
    re.S,
)
# A dollar sign opens before no space, and closes after none and before no digit: not "$5 or $9".
INLINE_MATHS = re.compile(r"\$(?!\s)((?:\\.|[^$\\])*(?:\\.|[^$\\\s]))\$(?!\d)|\\\((.+?)\\\)", re.S)
# What opens a group, what closes one, and a break between lines.
_STRUCTURE = re.compile(
    r"(\\begin\b|\\left\b|\{)|(\\end\b|\\right\b|\})|(\\\\|\\newline\b)|\\.", re.S
)
_REWRITES = (
    # Browsers draw the short bar no wider than a dot, and let the short hat touch its letter.
    (r"\\bar(?![A-Za-z])", r"\\overline"),
    (r"\\hat(?![A-Za-z])", r"\\widehat"),
    (r"\\\\\s*\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", r"\\\\"),
    (r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    # LaTeX's own numbers are left out, and the converter knows one way to line them up.
    (r"\\(?:begin|end)\{equation\*?\}|\\label\{[^}]*\}|\\no(?:number|tag)\b", ""),
    (r"\\(begin|end)\{(?:align|aligned|eqnarray|split)\*?\}", r"\\\1{align*}"),
    (r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
)


def maths_plugin(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("escape", "maths", _inline_rule)
    parser.block.ruler.before("fence", "maths", _block_rule, {"alt": ["paragraph"]})


def mathml(tex: str, *, display: bool) -> str:
    plain = tex
    for pattern, replacement in _REWRITES:
        plain = re.sub(pattern, replacement, plain)
    # Browsers ignore MathML's own line break, so each line is a formula.
    lines = [_line_mathml(line, display) for line in _lines(plain) if line.strip()]
    return f'<span class="formula">{"".join(lines)}</span>' if display else "<br>".join(lines)


def _lines(tex: str) -> Iterator[str]:
    """Split at each break that is outside any matrix, alignment or braces."""
    depth = start = 0
    for found in _STRUCTURE.finditer(tex):
        if found[1]:
            depth += 1
        elif found[2]:
            depth -= 1
        elif found[3] and not depth:
            yield tex[start : found.start()]
            start = found.end()
    yield tex[start:]


def _line_mathml(tex: str, display: bool) -> str:
    # A backslash before the last space is a spacer.
    trimmed = re.sub(r"(?<!\\)\\$", r"\\;", tex.strip())
    try:
        root = convert_to_element(trimmed, display="block" if display else "inline")
    except Exception:  # The converter's errors have no common base.
        advise(f"cannot typeset this formula, so it is shown as written: {tex.strip()}")
        return f'<code class="tex">{escape(tex)}</code>'
    for row in [*root.iter("mrow")]:
        _space_function_names(row)
    for element in root.iter():
        # The converter holds symbols as entities, and its own writer leaves "<" unescaped.
        element.text = element.text and unescape(element.text)
        # A formula may hold data, which must not link to anything or fetch it.
        element.attrib = {k: v for k, v in element.attrib.items() if k not in ("href", "style")}
        if element.text == "‖" and "fence" not in element.attrib:
            element.set("stretchy", "false")
        if element.text == ":":
            element.tag = "mo"
        if element.tag == "mi" and re.fullmatch(r"\\[A-Za-z]+", element.text or ""):
            advise(f"the TeX command {element.text} is not known, so it is shown as written")
    return tostring(root, encoding="unicode")


def _space_function_names(row: Element) -> None:
    """As TeX parts log from x."""
    for place in reversed(range(1, len(row))):
        name, after = row[place - 1 : place + 1]
        if name.tag == "mi" and re.fullmatch("[a-z]{2,}", name.text or "") and after.tag != "mo":
            row.insert(place, Element("mspace", width="0.17em"))


def _display_tex(found: re.Match[str]) -> str:
    return found["dollars"] or found["brackets"] or found["whole"]


def _inline_rule(state: StateInline, silent: bool) -> bool:
    display = _DISPLAY.match(state.src, state.pos, state.posMax)
    if not (found := display or INLINE_MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("maths", "math", 0)
        token.content = _display_tex(found) if display else found[1] or found[2]
        token.meta["display"] = bool(display)
    state.pos = found.end()
    return True


def _block_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a formula's lines whole, or one that starts with + or - would begin a list."""
    found = _DISPLAY.match(state.src, state.bMarks[start] + state.tShift[start])
    if not found or state.is_code_block(start):
        return False
    after = start + found[0].count("\n") + 1
    if after > end or after == start + 1:
        return False
    if not silent:
        token = state.push("inline", "", 0)
        token.content = state.getLines(start, after, state.blkIndent, False).strip()
        token.children = []
        state.line = after
    return True
