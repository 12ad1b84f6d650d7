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
    ],
)
def test_many_draws_are_single_ones_in_turn(draw):
    session = Session()
    at_once = session.eval(f"set.seed(4); N <- 3000; c({draw}, runif(1))")
    in_turn = session.eval(f"set.seed(4); N <- 1; c(replicate(3000, {draw}), runif(1))")
    assert list(at_once) == pytest.approx(list(in_turn), rel=1e-13)
