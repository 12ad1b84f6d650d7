"""Whatever a quick route answers is what the vector route would."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formula_repl import Session
from formula_repl.errors import RxError
from formula_repl.library.catalogue import builtins
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.builtins.quick_routes import QuickEntry
from formula_repl.runtime.console import Console
from formula_repl.syntax.nodes import Name
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Vector, scalar
from formula_repl.values.environment import OPERATORS

ARITHMETIC = ["+", "-", "*", "/", "^", "%%", "%/%", "==", "!=", "<", ">", "<=", ">=", "&", "|"]
SAMPLES = [
    *["0", "1", "2", "-3", "2.5", "0.3", "40", "1e5", "1e300", "Inf", "NaN", "NA"],
    *["1L", "-2L", "2147483647L", "TRUE", "NULL", "'ab'", "c(a = 2)", "1:3", "numeric()"],
    *["c(0.1, 7, -2)", "c(1, NaN, 2)", "c(1, NA, 2)", "c(TRUE, FALSE)", "matrix(1:4 / 3, 2)"],
    *["c(a = 1, b = 5, c = 2)", "factor('a')", "list(1, 2)", "c(3.5, -0.25, 7)", "c('u', 'ab')"],
    *["c(2L, NA, 5L)", "c(2147483647L, 1L, 0L)", "c(Inf, -Inf, 1)", "0.125", "c(0.7, 2)", "sum"],
    *["matrix(2)", "array(1:2 / 2, 2, list(c('a', 'b')))", "table(c(1, 1, 2))", "c(TRUE, NA)"],
    *["matrix(1:4 / 7, 2, dimnames = list(c('a', 'b'), NULL))", "structure(c(1, 2), a = 1)"],
]
QUICK = {name: builtin for name, builtin in builtins().items() if builtin.declaration.quick}
DRAWS = {name for name in QUICK if "random" in QUICK[name].function.__module__}


class Silent(Console):
    def write_warning(self, text):
        self.warnings.append(text)


class Pair:
    """One session as usual, and one in which every operator and builtin takes its vector route."""

    def __init__(self):
        self.quick, self.slow = Session(Silent()), Session(Silent())
        self.slow.interpreter.rebound.update(OPERATORS)
        for name, builtin in QUICK.items():
            plain = Builtin(name, builtin.function, builtin.declaration._replace(quick=None))
            self.slow.interpreter.workspace.set(name, plain)

    def assert_agreement(self, code, **variables):
        statements = parse(code) if isinstance(code, str) else code
        quick, slow = (outcome(s, statements, variables) for s in (self.quick, self.slow))
        assert quick == slow, (code, variables)


def outcome(session, statements, variables):
    interpreter = session.interpreter
    interpreter.console.warnings = []
    interpreter.conditions._advised.clear()
    for name, value in variables.items():
        interpreter.workspace.set(name, value)
    try:
        result = contents(interpreter.run(statements, echo=False)), interpreter.visible
    except RxError as error:
        result = error.message
    return result, interpreter.console.warnings


def contents(value):
    if not isinstance(value, Vector):
        return value.type_name
    items = map(contents if value.kind == "list" else repr, value.items())
    return value.kind, list(items), {name: contents(part) for name, part in value.attrs.items()}


@pytest.fixture(scope="module")
def pair():
    return Pair()


@pytest.fixture(scope="module")
def samples():
    interpreter = Session().interpreter
    return [interpreter.run(parse(code), echo=False) for code in SAMPLES]


numbers = st.one_of(
    st.floats(),
    st.integers(-(2**31) + 1, 2**31 - 1),
    st.sampled_from([0, 1, -1, 2, 0.0, -0.0, 0.5, 2.0, math.inf, -math.inf, True, False]),
).map(scalar)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(ARITHMETIC), numbers, numbers)
def test_operators_on_numbers(pair, operator, x, y):
    pair.assert_agreement(f"list(x {operator} y, x {operator} 2, x {operator} 0, -x, !y)", x=x, y=y)


@pytest.mark.parametrize("operator", ARITHMETIC)
def test_operators_on_samples(pair, samples, operator):
    code = parse(f"x {operator} y")
    for x, y in itertools.product(samples, samples):
        pair.assert_agreement(code, x=x, y=y)


@pytest.mark.parametrize("name", sorted(QUICK.keys() - DRAWS))
def test_builtins(pair, samples, name):
    one, two, three = (parse(f"`{name}`({args})") for args in ("x", "x, y", "y, x, z"))
    random = np.random.default_rng(1)
    modest = [x for x in samples if not (name in MAKERS and contents(x) in HUGE)]
    for x in modest:
        pair.assert_agreement(one, x=x)
        for y, z in random.integers(len(modest), size=(2, 2)):
            pair.assert_agreement(three, x=x, y=modest[y], z=modest[z])
    if takes_two(name):
        for x, y in itertools.product(modest, modest):
            pair.assert_agreement(two, x=x, y=y)


def takes_two(name):
    entry = QUICK[name].entry([(None, Name("x")), (None, Name("y"))])
    return isinstance(entry, QuickEntry)


@pytest.mark.parametrize(
    "code",
    [
        *["dnorm(x, y, 2, log = TRUE)", "paste(x, 1, sep = y)", "t(x) %*% cbind(a = y)"],
        *["sum(x, na.rm = y)", "mean(x, na.rm = y)", "range(x, na.rm = y)", "c(a = x, y)"],
        *["list(x, b = y)", "rep(x, 2, each = pmin(y, 3))", "round(digits = y, x = x)"],
        *["sprintf('%3d|%-6s', x, y)", "sprintf('%+.2f %e', x, y)", "paste0(x, collapse = y)"],
        *["gsub('(b)', x, y)", "grepl('B', x, y)", "strsplit(x, 'b', y)", "setdiff(x, y)"],
        *["c(a = x, use.names = y)", "c(x, recursive = y)"],
        *["median(x, na.rm = y)", "sd(x, na.rm = y)"],
        "switch(x, 1, ab = , u = y, 4)",
    ],
)
def test_calls_with_two_samples(pair, samples, code):
    statements = parse(code)
    for x, y in itertools.product(samples[1::2], samples):
        pair.assert_agreement(statements, x=x, y=y)


MAKERS = (":", "seq_len", "numeric", "diag", "rep", "rep.int")
HUGE = [contents(scalar(number)) for number in (1e5, 2**31 - 1)]


@pytest.mark.parametrize("name", sorted(DRAWS))
def test_draws(pair, name):
    for arguments in ["1", "3", "1, 0", "1, 0.4", "1, 25L", "1, 2, 5", "1, 200, 0.6", "1, NA, 1"]:
        pair.assert_agreement(f"set.seed(3); list({name}({arguments}), runif(1))")


CONTAINERS = [
    "c(1.5, NA, 3)",
    "1:3",
    "5",
    "c('x', 'y')",
    "list(1, 2)",
    "c(a = 1, b = 2)",
    "c(a = 'x', b = 'y')",
    "matrix(1:6 / 2, 2)",
    "matrix(c(1, NA, 3, 4), 2, dimnames = list(NULL, c('a', 'b')))",
    "c(a = NA, b = 2)",
    "matrix(1:4, 2, dimnames = list(c('a', 'b'), NULL))",
    "list(a = c(1, 2), b = list(a = 1:2))",
    "data.frame(a = c(1, 2), b = c('u', 'v'))",
    "structure(list(a = 1:3), class = 'thing')",
    "factor(c('a', 'b'))",
    "NULL",
]
places = st.sampled_from(
    [
        "c(2, 1)",
        "c(TRUE, FALSE, TRUE)",
        "3",
        "1",
        "2L",
        "2.7",
        "4",
        "0",
        "-1",
        "NA",
        "TRUE",
        "'a'",
        "'z'",
        "1:2",
        "",
    ]
)
steps = st.one_of(
    places.map("[{}]".format),
    places.map("[[{}]]".format),
    st.tuples(places, places).map(lambda both: "[{}, {}]".format(*both)),
    st.sampled_from(["$a", "$b", "$z"]),
)
paths = st.lists(steps, min_size=1, max_size=2).map("".join)
NEWS = ["7", "8L", "TRUE", "NA", "'s'", "c(5, 6)", "NULL", "x"]
news = st.sampled_from(NEWS)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(CONTAINERS), st.lists(st.tuples(paths, news, paths), min_size=1, max_size=3))
def test_reading_and_writing_elements(pair, container, changes):
    """What was read along the way must not change when `x` is written to later."""
    lines = [f"x <- {container}; kept <- list()"]
    for target, new, part in changes:
        lines += [f"try(x{target} <- {new}, TRUE)"] * 2
        lines += [f"kept <- c(kept, list(tryCatch(x{part}, error = conditionMessage)))"]
    pair.assert_agreement("\n".join([*lines, "list(x, kept)"]))


ROWS = ["", "1", "3", "4", "-1", "2:3", "c(3, 1)", "c(TRUE, FALSE, TRUE)", "c(NA, 1)", "'1'"]
COLUMNS = ["1", "'b'", "'f'", "'z'", "1:2"]


@pytest.mark.parametrize("new", [*NEWS, "3:1", "c(p = 1, q = 2, r = 3)", "list(1, 2, 3)"])
def test_reading_and_writing_a_frame(pair, new):
    steps = [f"[{i}, {j}]" for i in ROWS for j in COLUMNS] + ["$a", "$z", "[['b']]", "['a']"]
    for step in steps:
        pair.assert_agreement(
            f"""x <- data.frame(a = c(1, 2, 3), b = c('u', NA, 'w'), f = factor(1:3))
            x$a[1] <- 0; kept <- list(tryCatch(x{step}, error = conditionMessage))
            for (turn in 1:2) try(x{step} <- {new}, TRUE)
            x$a[2] <- 9; list(x, kept)"""
        )
