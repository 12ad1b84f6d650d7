"""Formulas that scripts paste together, which are mostly sums of plain names.

The grammar takes longer to read one than a small model takes to fit, so those are read directly.
"""

import re

from formula_repl.errors import Source, Span
from formula_repl.syntax.literals import RESERVED
from formula_repl.syntax.nodes import Arg, Call, Name, Node
from formula_repl.syntax.parser import parse

_NAME = r" *[A-Za-z][A-Za-z0-9._]* *"
_PLAIN = re.compile(rf"(?:{_NAME}~)?{_NAME}(?:\+{_NAME})*")
_TOKEN = re.compile(r"[~+]|[^~+ ]+")


def parse_formula(source: Source) -> list[Node]:
    """What `parse` gives."""
    if not _PLAIN.fullmatch(source.text):
        return parse(source)
    tokens = [Name(t[0], Span(source, *t.span())) for t in _TOKEN.finditer(source.text)]
    if any(token.name in RESERVED for token in tokens):
        return parse(source)
    first = 2 if "~" in source.text else 0
    total: Node = tokens[first]
    for plus, term in zip(tokens[first + 1 :: 2], tokens[first + 2 :: 2], strict=True):
        total = _joined(total, plus, term)
    return [_joined(tokens[0], tokens[1], total) if first else total]


def _joined(left: Node, operator: Name, right: Node) -> Call:
    assert left.span is not None
    assert right.span is not None
    span = Span(left.span.source, left.span.start, right.span.end)
    return Call(operator, (Arg(None, left), Arg(None, right)), span)
