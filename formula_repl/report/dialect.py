"""The Markdown that reports are written in: CommonMark, with Pandoc's usual additions."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.html_block import HTML_SEQUENCES
from markdown_it.rules_core import StateCore
from mdit_py_plugins.attrs import attrs_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.subscript import sub_plugin
from mdit_py_plugins.superscript import superscript_plugin

from formula_repl.report.document import MARKER
from formula_repl.report.latex import command_rule
from formula_repl.report.lettered_lists import lettered_list_rule
from formula_repl.report.maths import INLINE_MATHS, maths_plugin
from formula_repl.report.pandoc_tables import captions_rule, table_rule
from formula_repl.report.references import reference_rule
from formula_repl.report.unclosed import unclosed_block_rule

_DIV_FENCE = re.compile(r":{3,}\s*(\{.*\}|[\w-]*)\s*:*")
_PAGE_BREAK = re.compile(r"\\(?:newpage|pagebreak|clearpage)")
_TABLE_ROW = re.compile(r"^\|.*\|[ \t]*$", re.M)
_QUARTO_EQUATION = re.compile(r"\$\$[ \t]*\{#(eq-[\w-]+)\}")
_IMAGE_PERCENTAGE = re.compile(r"(!\[.*\]\(.*\)\{[^}\n]*=)([\d.]+%)")
# The starts of HTML blocks other than scripts, styles, comments and preformatted text.
_TAG_LINES = [start for start, _, _ in HTML_SEQUENCES[5:]]


def author_parser(chunk_markers: frozenset[str]) -> MarkdownIt:
    """For the document's own prose and what its code writes "asis", which may hold HTML."""

    def chunk_rule(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
        line = _line(state, start)
        is_chunk = bool(MARKER.fullmatch(line)) and line in chunk_markers
        return is_chunk and _take_line(state, start, silent, "chunk", line)

    parser = output_parser().use(attrs_plugin, spans=True)
    parser.options["html"] = True
    parser.core.ruler.before("block", "pandoc_spellings", _respell)
    parser.block.ruler.before("table", "chunk", chunk_rule, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.before("html_block", "tag_lines", _tag_lines_rule)
    parser.block.ruler.before("html_block", "unclosed", unclosed_block_rule)
    parser.inline.ruler.before("escape", "reference", reference_rule)
    parser.inline.ruler.before("escape", "latex", command_rule)
    return parser.use(footnote_plugin)


def output_parser() -> MarkdownIt:
    """For Markdown that code wrote, in which anything like HTML stays text."""
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    parser.enable(["table", "strikethrough", "smartquotes"])
    for plugin in (deflist_plugin, sub_plugin, superscript_plugin, maths_plugin):
        parser.use(plugin)
    parser.block.ruler.before("fence", "div", _div_rule, {"alt": ["paragraph", "blockquote"]})
    parser.block.ruler.after("list", "lettered", lettered_list_rule, {"alt": ["paragraph"]})
    parser.block.ruler.after("table", "pandoc_table", table_rule)
    parser.core.ruler.after("block", "captions", captions_rule)
    return parser


def _respell(state: StateCore) -> None:
    """Pandoc needs no escape for a bar in a table's formula, and no quotes round `width=50%`."""

    def escape_bars(row: re.Match[str]) -> str:
        return INLINE_MATHS.sub(lambda formula: formula[0].replace("|", r"\|"), row[0])

    state.src = _QUARTO_EQUATION.sub(r"(\\#\1)$$", state.src)
    state.src = _IMAGE_PERCENTAGE.sub(r'\1"\2"', _TABLE_ROW.sub(escape_bars, state.src))


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _take_line(state: StateBlock, number: int, silent: bool, kind: str, info: str) -> bool:
    if not silent:
        state.push(kind, "", 0).info = info
        state.line = number + 1
    return True


def _div_rule(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """A fence of colons, which `sections.py` pairs up; or a page break, which a page lacks."""
    line = _line(state, start)
    if _PAGE_BREAK.fullmatch(line):
        return _take_line(state, start, silent, "text", "")
    fence = _DIV_FENCE.fullmatch(line)
    return fence is not None and _take_line(state, start, silent, "div", fence[1])


def _tag_lines_rule(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """As in Pandoc, Markdown goes on inside and straight after tags such as <div> and <br>."""
    line = _line(state, start)
    if not any(tag.search(line) for tag in _TAG_LINES) or HTML_SEQUENCES[0][0].search(line):
        return False
    after = start + 1
    while after < end and not state.isEmpty(after) and _continues_html(state, after):
        after += 1
    token = state.push("inline", "", 0)
    token.content = state.getLines(start, after, state.blkIndent, True)
    token.children = []
    state.line = after
    return True


def _continues_html(state: StateBlock, number: int) -> bool:
    line, before = _line(state, number), _line(state, number - 1)
    if MARKER.fullmatch(line) or any(start.search(line) for start, _, _ in HTML_SEQUENCES[:2]):
        return False
    return line.startswith("<") or state.is_code_block(number) or not before.endswith(">")
