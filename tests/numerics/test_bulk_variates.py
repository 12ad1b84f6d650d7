"""Drawing many at once follows the same stream as drawing one at a time, which follows R's."""

import pytest

from formula_repl import Session


@pytest.mark.parametrize(
    "draw",
    [
        *["rnorm(N)", "rexp(N, 2)", "rt(N, 1)", "rt(N, 2.2)", "rchisq(N, 1)", "rchisq(N, 30)"],
        *[
            "rgamma(N, 0.2)",
            "rgamma(N, 1)",
            "rgamma(N, 7, 2)",
            "rbeta(N, 2, 5)",
            "rbeta(N, 9, 2)",
        ],
        *["rpois(N, 0.01)", "rpois(N, 9.9)", "rpois(N, 10)", "rpois(N, 5000)"],
        *["rbinom(N, 1, 0.5)", "rbinom(N, 58, 0.5)", "rbinom(N, 1e6, 2e-5)", "rbinom(N, 300, 0.8)"],
        *["rbinom(N, 61, 0.5)", "rbinom(N, 1e8, 0.3)", "rbinom(N, 1, 0.9)", "rweibull(N, 2)"],
        *["rbeta(N, 0.5, 0.5)", "rbeta(N, 3, 0.2)", "rbeta(N, 1, 1)", "rf(N, 1, 9)", "rf(N, 5, 1)"],
        *["rgeom(N, 0.1)", "rnbinom(N, 0.5, 0.2)", "rnbinom(N, 3, mu = 8)", "sample(7, N, TRUE)"],
        *["sample(70000, N, TRUE)", "sample(4, N, TRUE, c(1, 3, 1, 2))"],
    ],
)
def test_many_draws_are_single_ones_in_turn(draw):
    session = Session()
    at_once = session.eval(f"set.seed(4); N <- 3000; c({draw}, runif(1))")
    in_turn = session.eval(f"set.seed(4); N <- 1; c(replicate(3000, {draw}), runif(1))")
    assert list(at_once) == pytest.approx(list(in_turn), rel=1e-13)


@pytest.mark.parametrize(
    "draw",
    [
        *["rpois(N, x)", "rpois(N, 3 * x)", "rpois(N, floor(x))", "rbinom(N, 1, x / 20)"],
        *["rbinom(N, floor(20 * x), 0.7)", "rbinom(N, 150, x / 20)", "rgamma(N, 2, x)"],
        *["rbinom(N, 1, pmin(x, 1))", "rweibull(N, x, floor(x))"],
    ],
)
def test_draws_with_parameters_of_their_own_are_single_ones_in_turn(draw):
    session = Session()
    session.run(
        f"f <- function(x, N = length(x)) {draw}; set.seed(1); x <- pmin(rexp(900, 0.4), 19)"
    )
    at_once = session.eval("set.seed(4); c(f(x), runif(1))")
    in_turn = session.eval("set.seed(4); c(sapply(x, f), runif(1))")
    assert list(at_once) == pytest.approx(list(in_turn), rel=1e-13)
