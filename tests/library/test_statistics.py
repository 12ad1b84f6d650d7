"""What the scripts cannot show of the random numbers, distributions and classical tests."""

import re
from itertools import combinations

import numpy as np
import pytest

from formula_repl import RxError, Session
from formula_repl.numerics.descriptive.order_statistics import concordance
from formula_repl.numerics.distributions.null_distributions import rank_sum_chances


def test_sessions_have_separate_streams(capsys):
    with Session() as first, Session() as second:
        first.run("set.seed(1)")
        second.run("set.seed(2); x <- runif(5)")
        first.run("print(runif(1))")
    assert capsys.readouterr().out == "[1] 0.2655087\n"


@pytest.mark.parametrize(
    "draw",
    ["rnorm({})", "rpois({}, 4)", "rbinom({}, 20, 0.7)", "sample(9, {}, TRUE)"],
)
def test_drawing_at_once_equals_drawing_singly(draw, printed):
    code = f"""
        set.seed(5); at_once <- c({draw.format(300)}, runif(1))
        set.seed(5); singly <- c(replicate(300, {draw.format(1)}), runif(1))
        print(max(abs(at_once - singly)) < 1e-15)
    """
    assert printed(code) == "[1] TRUE\n"


def test_concordance_counts_every_pair():
    x, y = np.random.default_rng(1).integers(0, 12, size=(2, 200)).astype(float)
    signs = np.sign(np.subtract.outer(x, x) * np.subtract.outer(y, y))
    assert concordance(x, y) == signs.sum() / 2


def test_rank_sum_chances_agree_with_enumeration():
    counts = np.bincount([sum(ranks) - 6 for ranks in combinations(range(10), 4)])
    assert rank_sum_chances(4, 6) == pytest.approx(counts / 210)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sample(3, 4)", "larger than the population"),
        ("sample(3, 2, prob = c(1, 0, 0))", "too few positive"),
        ('set.seed(1, kind = "Wichmann-Hill")', "Mersenne-Twister"),
        ("rnorm(1e14)", "memory"),
        ("rgamma(1, 2, rate = 2, scale = 3)", "not both"),
        ("quantile(c(1, NA))", "na.rm"),
        ("cor(iris)", "Species"),
        ("cor(1:3, 1:4)", "incompatible dimensions"),
        ("uniroot(exp, c(0, 1))", "opposite sign"),
        ("integrate(function(x) 1 / x, 0, 1)", "subdivisions"),
        ("t.test(c(2, 2, 2))", "essentially constant"),
        ("t.test(mpg ~ cyl, mtcars)", "exactly 2 levels"),
        ("t.test(len ~ supp, ToothGrowth, paired = TRUE)", "'paired'"),
        ("chisq.test(1:3, p = c(0.5, 0.2, 0.2))", "sum to 1"),
    ],
)
def test_bad_input_names_its_cause(code, cause):
    with Session() as session, pytest.raises(RxError, match=re.escape(cause)):
        session.run(code)


@pytest.mark.parametrize("formula", ["x ~ g", "~ x | g"])
def test_favstats_by_group(formula, printed):
    data = 'data.frame(x = c(1, 3, 5, 10, NA), g = c("a", "a", "a", "b", "b"))'
    assert printed(f"print(favstats({formula}, data = {data}))").splitlines() == [
        "  g min Q1 median Q3 max mean sd n missing",
        "1 a   1  2      3  4   5    3  2 3       0",
        "2 b  10 10     10 10  10   10 NA 1       1",
    ]
