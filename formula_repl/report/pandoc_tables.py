"""Pandoc's tables that are laid out with spaces or drawn as a grid, and any table's caption."""

import re
from itertools import groupby, pairwise
from typing import NamedTuple

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

_COLUMN_RULE = re.compile(r"\s*-{2,}(?: +-{2,})+\s*")
_FULL_RULE = re.compile(r"\s*-{4,}\s*")
_GRID_RULE = re.compile(r"\s*\+(?:[-=:]+\+)+\s*")
_CAPTION = re.compile(r"(?:[Tt]able)?: +(.*?)\s*(?:\{#(tbl-[\w-]+)[^{}]*\})?", re.S)
_ALIGNMENTS = {(False, True): "right", (True, True): "left", (True, False): "left"}


class _Found(NamedTuple):
    length: int
    header: list[str] | None
    rows: list[list[str]]
    alignments: list[str]


def table_rule(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    def lines(last: int) -> list[str]:
        return state.getLines(start, min(last, end), state.blkIndent, False).split("\n")

    rules = (_COLUMN_RULE, _GRID_RULE)
    if not any(rule.fullmatch(line) for line in lines(start + 4) for rule in rules):
        return False
    if not (found := _grid(lines(end)) or _spaced(lines(end))):
        return False
    state.push("table_open", "table", 1)
    for part, tag, rows in (("thead", "th", [found.header]), ("tbody", "td", found.rows)):
        state.push(f"{part}_open", part, 1)
        for row in filter(None, rows):
            state.push("tr_open", "tr", 1)
            for text, alignment in zip(row, found.alignments, strict=True):
                state.push(f"{tag}_open", tag, 1).attrs = {"style": f"text-align:{alignment}"}
                cell = state.push("inline", "", 0)
                cell.content, cell.children = text, []
                state.push(f"{tag}_close", tag, -1)
            state.push("tr_close", "tr", -1)
        state.push(f"{part}_close", part, -1)
    state.push("table_close", "table", -1)
    state.line = start + found.length
    return True


def _grid(lines: list[str]) -> _Found | None:
    if not _GRID_RULE.fullmatch(lines[0]):
        return None
    lines = lines[
        : next((n for n, line in enumerate([*lines, ""]) if not re.match(r"\s*[+|]", line)))
    ]
    width = lines[0].count("+") - 1
    rows = []
    for is_rule, group in groupby(lines, lambda line: bool(_GRID_RULE.fullmatch(line))):
        if not is_rule:
            cells = [line.strip().strip("|").split("|", width - 1) for line in group]
            rows.append(_joined([[*row, *[""] * width][:width] for row in cells]))
    has_header = any("=" in line and _GRID_RULE.fullmatch(line) for line in lines)
    header = rows.pop(0) if has_header and rows else None
    return _Found(len(lines), header, rows, ["left"] * width)


def _spaced(lines: list[str]) -> _Found | None:
    """Under a full rule, rows may run over lines and have blank lines between them."""
    is_multiline = bool(_FULL_RULE.fullmatch(lines[0]))
    at = next((n for n, line in enumerate(lines[:4]) if _COLUMN_RULE.fullmatch(line)), 4)
    if at > (3 if is_multiline else 1) or not all(map(str.strip, lines[:at])):
        return None
    body = []
    for line in lines[at + 1 :]:
        is_closed = bool(_COLUMN_RULE.fullmatch(line) or _FULL_RULE.fullmatch(line))
        if is_closed or not (line.strip() or is_multiline):
            break
        body.append(line)
    if not body or ((is_multiline or not at) and not is_closed):
        return None
    spans = [dashes.span() for dashes in re.finditer("-+", lines[at])]
    edges = [*pairwise([0, *(first for first, _ in spans[1:]), None])]

    def cells(some: list[str]) -> list[str]:
        return _joined([[line[first:last] for first, last in edges] for line in some])

    runs = ([*run] for is_filled, run in groupby(body, lambda x: bool(x.strip())) if is_filled)
    rows = [cells(run) for run in (runs if is_multiline else ([line] for line in body))]
    model = (lines[at - 1] if at else body[0]).ljust(spans[-1][1])
    flush = ((model[first] != " ", model[last - 1] != " ") for first, last in spans)
    header = cells(lines[is_multiline:at]) if at > is_multiline else None
    length = at + 1 + len(body) + is_closed
    return _Found(length, header, rows, [_ALIGNMENTS.get(ends, "center") for ends in flush])


def _joined(lines: list[list[str]]) -> list[str]:
    return [" ".join(" ".join(column).split()) for column in zip(*lines, strict=True)]


def captions_rule(state: StateCore) -> None:
    """Move a paragraph that starts with "Table:" or ":" into the table beside it."""
    tokens, place = state.tokens, 0
    while place < len(tokens):
        if tokens[place].type == "table_open":
            end = next(n for n in range(place, len(tokens)) if tokens[n].type == "table_close")
            for start in (end + 1, place - 3):
                if caption := _caption_at(tokens, start):
                    del tokens[start : start + 3]
                    place = min(place, start)
                    tokens[place + 1 : place + 1] = caption
                    break
        place += 1


def _caption_at(tokens: list[Token], start: int) -> list[Token]:
    if not 0 <= start < len(tokens) or tokens[start].type != "paragraph_open":
        return []
    if not (found := _CAPTION.fullmatch(tokens[start + 1].content)):
        return []
    number = [Token("numbered", "", 0, info=found[2])] if found[2] else []
    text = Token("inline", "", 0, content=found[1], children=[])
    return [
        Token("caption_open", "caption", 1),
        *number,
        text,
        Token("caption_close", "caption", -1),
    ]
