"""A formula that is read directly has the tree that the grammar gives it."""

from itertools import product

from formula_repl.errors import RxError, Source
from formula_repl.formula.from_text import parse_formula
from formula_repl.syntax.nodes import walk
from formula_repl.syntax.parser import parse


def reading(parser, text):
    try:
        trees = parser(Source(text))
    except RxError as error:
        return error.message
    return [(type(n), getattr(n, "name", None), n.span) for tree in trees for n in walk(tree)]


def test_it_agrees_with_the_grammar():
    words, joints = ["y", " x_1.b ", "TRUE", "if", "."], ["+", " ~ ", " ", "+\n"]
    for parts in product(words, joints, words, joints, words):
        for text in ("".join(parts[:count]) for count in (1, 3, 5)):
            assert reading(parse_formula, text) == reading(parse, text), text
