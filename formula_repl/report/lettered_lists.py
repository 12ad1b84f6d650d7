"""Pandoc's lists that CommonMark lacks: a) b) c), (a), a., (1), i. and #."""

import re

from markdown_it.rules_block import StateBlock

# As in Pandoc, a capital and a full stop need two spaces, so that "R. A. Fisher" is no list.
_MARK = re.compile(
    r"(?:\((?P<enclosed>\d{1,3}|[A-Za-z]|[ivx]+|[IVX]+)\)"
    r"|(?P<bare>[A-Za-z#]|[ivx]+|[IVX]+)(?:\)|(?<![A-Z])\.|\.(?=  |\t)))(?:[ \t]+|$)"
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()
_DEEPEST_INDENT = 4


def lettered_list_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    mark = _mark_at(state, start)
    if mark is None or state.is_code_block(start):
        return False
    if silent:
        # Only inside a list does an item cut a paragraph short.
        return state.listIndent >= 0
    style, first = _numbering(mark["enclosed"] or mark["bare"])
    state.push("ordered_list_open", "ol", 1).attrs = {"type": style, "start": first}
    line = start
    while True:
        _item(state, line, end, len(mark[0]))
        line = state.skipEmptyLines(state.line)
        if line >= end or state.sCount[line] < state.blkIndent or state.is_code_block(line):
            break
        mark = _mark_at(state, line)
        if mark is None or not _continues(mark["enclosed"] or mark["bare"], style):
            break
    state.push("ordered_list_close", "ol", -1)
    return True


def _mark_at(state: StateBlock, line: int) -> re.Match[str] | None:
    return _MARK.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])


def _numbering(label: str) -> tuple[str, int]:
    """The `type` and `start` of an HTML list."""
    if label == "#" or label.isdigit():
        return "1", int(label.replace("#", "1"))
    if label.lower() in _ROMAN and label.lower() not in ("v", "x"):
        return "i" if label.islower() else "I", _ROMAN.index(label.lower()) + 1
    return "a" if label.islower() else "A", ord(label[0].lower()) - ord("a") + 1


def _continues(label: str, style: str) -> bool:
    if style == "1" or not label.isalpha() or label.islower() != style.islower():
        return _numbering(label)[0] == style
    return label.lower() in _ROMAN if style in "iI" else len(label) == 1


def _item(state: StateBlock, line: int, end: int, width: int) -> None:
    """Parse what follows the mark as blocks, indented as far as the mark is wide."""
    before = state.blkIndent, state.listIndent, state.tShift[line], state.sCount[line]
    state.push("list_item_open", "li", 1)
    state.listIndent = state.blkIndent
    state.blkIndent = state.sCount[line] = state.sCount[line] + min(width, _DEEPEST_INDENT)
    state.tShift[line] += width
    state.md.block.tokenize(state, line, end)
    state.line = max(state.line, line + 1)
    state.blkIndent, state.listIndent, state.tShift[line], state.sCount[line] = before
    state.push("list_item_close", "li", -1)
