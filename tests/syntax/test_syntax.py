import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formula_repl import RxError
from formula_repl.errors import Source
from formula_repl.syntax.deparse import deparse, deparse_lines
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Constant, Lambda, Name, Special, call
from formula_repl.syntax.parser import is_complete, parse

BINARY = "+ - * / ^ : %in% %% == < & && | || ~ <- <<-".split()
LEAVES = [
    *map(Name, ["x", "a.b", "odd name", "é", "if"]),
    *map(Constant, [1.0, 0.25, 1e-20, 3, True, 'say "hi"\n\\', Special.NA, Special.NULL]),
]


def random_tree(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)

    def child():
        return random_tree(rng, rng.randrange(depth))

    return rng.choice(
        [
            lambda: call(rng.choice(BINARY), child(), child()),
            lambda: call(rng.choice(BINARY), child(), child()),
            lambda: call(rng.choice("-+!~"), child()),
            lambda: call("f", child(), named=child()),
            lambda: call("[", child(), EMPTY, child()),
            lambda: call("[[", child(), child()),
            lambda: call("$", child(), Name("part")),
            lambda: call("if", child(), child()),
            lambda: call("if", child(), child(), child()),
            lambda: call("for", Name("i"), child(), child()),
            lambda: call("{", child(), child()),
            lambda: Lambda((Arg("a", EMPTY), Arg("b", child())), child()),
        ]
    )()


def shape(node):
    """A tree as nested tuples, without the brackets that only fix precedence."""
    if isinstance(node, Call) and node.head == "(":
        return shape(node.args[0].value)
    if isinstance(node, Call):
        return shape(node.function), *((name, shape(value)) for name, value in node.args)
    if isinstance(node, Lambda):
        return "function", *((n, shape(v)) for n, v in node.parameters), shape(node.body)
    return node.name if isinstance(node, Name) else (type(node.value), node.value)


@pytest.mark.parametrize("seed", range(8))
def test_deparsed_code_parses_to_the_same_tree(seed):
    rng = random.Random(seed)
    for _ in range(150):
        tree = random_tree(rng, 5)
        for text in (deparse(tree), "\n".join(deparse_lines(tree, 20))):
            assert [shape(node) for node in parse(text)] == [shape(tree)], text


@pytest.mark.parametrize(
    ("code", "bracketed"),
    [
        ("-2^2", "-(2^2)"),
        ("2^-1 * 3", "(2^(-1)) * 3"),
        ("-1:3", "(-1):3"),
        ("!a == b & c", "(!(a == b)) & c"),
        ("a + !b + c", "a + (!(b + c))"),
        ("y ~ a | b", "y ~ (a | b)"),
        ("a -> b -> c", "c <- (b <- a)"),
        ("x <- if (a) b else c + 1", "x <- (if (a) b else (c + 1))"),
        ("a |> f(b) |> g(data = _)", "g(data = f(a, b))"),
        ("a |> _$b[1]", "a$b[1]"),
        ("x[[a[1]]]", "`[[`(x, `[`(a, 1))"),
        ("a %o% b:c * d", "(a %o% (b:c)) * d"),
    ],
)
def test_precedence(code, bracketed):
    assert shape(*parse(code)) == shape(*parse(bracketed))


@pytest.mark.parametrize("code", ["f(1,", "x <-", "'open", "if (a)", "function(x)", "{ a", "1 +\n"])
def test_unfinished_code_asks_for_more(code):
    assert not is_complete(code)


@pytest.mark.parametrize("code", ["", "# note", "f(1)", "1 +)", "if (a) b", "a b"])
def test_finished_or_wrong_code_does_not(code):
    assert is_complete(code)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x <- 1\ny <- (2 +\n3", "f.rx:2: syntax error: this '(' has no closing ')'"),
        ("x <- “a”", "Curly quotes"),
        ('read.csv("C:\\Users\\me.csv")', "use / in a file path"),
        ("if (a) b\nelse c", "same line"),
        ("(" * 300 + "1" + ")" * 300, "limit of 200"),
        ("+".join(["1"] * 13_000), "limit of 12,000"),
    ],
    ids=range(6),
)
def test_syntax_errors_name_the_cause(code, words):
    with pytest.raises(RxError) as caught:
        parse(Source(code, "f.rx"))
    assert words in str(caught.value)


PIECES = [
    *BINARY,
    *'( ) { } [ [[ ] , ; = -> |> $ @ :: ? ! _ \\ \' " ` x f 1 1L 0x 1e 2i ... ..1 # r"('.split(),
    *"if else for in while repeat function break NULL NA".split(),
    "\n",
    " ",
]


@settings(derandomize=True, database=None, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(PIECES)).map("".join)))
def test_any_text_parses_or_raises_an_r_error(text):
    try:
        statements = parse(text)
    except RxError as error:
        assert error.span is not None
        assert "^" in str(error)
    else:
        assert all(isinstance(deparse(statement), str) for statement in statements)
