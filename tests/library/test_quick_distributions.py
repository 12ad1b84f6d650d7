"""The quick routes of the distributions and of `sample` give what their builtins give."""

import itertools

import pytest

from formula_repl.syntax.parser import parse
from tests.runtime.test_quick_routes import Pair

VALUES = ["0", "0.3", "4L", "40", "Inf", "c(a = 0.5)", "c(0.2, 0.9, 0.6)"]
VALUES += ["c(a = 3, b = 0, c = 20)", "1:2", "c(1, NaN, 2)"]
ONE = [
    "exp(x, y",
    "t(x, y",
    "chisq(x, df = y",
    "pois(x, lambda = y",
    "geom(x, y",
    "unif(x, max = y",
]
TWO = ["norm(x, 1, y", "norm(x, y", "lnorm(x, y, 2", "logis(x, scale = y", "cauchy(x, y"]
TWO += ["weibull(x, y, 2", "gamma(x, y, 2", "gamma(x, 30, scale = y", "beta(x, y, 3", "f(x, 3, y"]
TWO += ["binom(x, y, 0.3", "binom(x, 40, y", "nbinom(x, y, 0.4", "nbinom(x, 2, mu = y"]


@pytest.fixture(scope="module")
def pair():
    return Pair()


@pytest.fixture(scope="module")
def values(pair):
    return [pair.quick.interpreter.run(parse(code), echo=False) for code in VALUES]


@pytest.mark.parametrize("call", ONE + TWO)
def test_densities_tails_and_quantiles(pair, values, call):
    tails = f"p{call}), p{call}, lower.tail = FALSE, log.p = TRUE)"
    code = parse(f"list(d{call}), d{call}, log = TRUE), {tails}, q{call}, lower.tail = FALSE))")
    for x, y in itertools.product(values, values):
        pair.assert_agreement(code, x=x, y=y)


@pytest.mark.parametrize("call", ONE + TWO)
def test_draws(pair, values, call):
    code = parse(f"set.seed(1); list(r{call}), runif(1))".replace("(x,", "(n,"))
    for n, y in itertools.product(["1", "3"], values):
        pair.assert_agreement(parse(f"n <- {n}") + code, y=y)


@pytest.mark.parametrize(
    "population", ["3", "c(5, 6, 7)", "c('a', NA, 'c')", "2.5", "list(1, 2, 3)"]
)
def test_sampling(pair, population):
    weights = ["NULL", "1:3", "c(1, 1, 2)", "c(0, 0, 1)", "c(1, -1, 1)", "c(1, Inf, 1)", "1:2"]
    for size, replace, prob in itertools.product(["NULL", 0, 1, 2, 9], ["TRUE", "FALSE"], weights):
        draw = f"replicate(5, sample({population}, {size}, {replace}, {prob}), FALSE)"
        pair.assert_agreement(f"set.seed(2); list({draw}, runif(1))")
