"""`explain` and `compare`. Each number follows by hand from the cells of a small table."""

from fnmatch import fnmatchcase

import pytest

from formula_repl import Session

# Cell means are 1, 3, 2 and 8. In group a the odds of hit are 1 to 3, and in b 3 to 1.
DATA = """d <- data.frame(g = rep(c("a", "b"), each = 4), x = rep(c(0, 0, 1, 1), 2),
  y = c(0.5, 1.5, 2.5, 3.5, 1.5, 2.5, 7.5, 8.5), hit = c(1, 0, 0, 0, 1, 1, 1, 0),
  n = c(1, 3, 2, 2, 5, 7, 6, 6), years = rep(1:2, each = 4), size = 2^(1:8))
"""


def explained(code):
    return " ".join(Session().eval(DATA + code).explain().split())


@pytest.mark.parametrize(
    ("code", "patterns"),
    [
        (
            "lm(y ~ x * g, d)",
            [
                'the mean y is 1 (*) where x is 0 and g is "a".',
                'one more unit of x goes with a change of 2 (*) in the mean y where g is "a".',
                'g "b" rather than "a" goes with a change of 1 (*) in the mean y where x is 0.',
                "the change in the mean y for one more unit of x differs by 4 (*).",
                "they do not show cause",
            ],
        ),
        ("lm(y ~ 0 + g + g:x, d)", ['a change of 6 (*) in the mean y where g is "b".']),
        (
            'lm(y ~ g, d, contrasts = list(g = "contr.sum"))',
            ['"a" rather than the average of its levels goes with a change of -1.5 (*)'],
        ),
        (
            "glm(hit ~ g, binomial, d)",
            [
                "a probability of 0.25.",
                "odds that hit is 1 multiplied by 9 (*). This is the odds ratio",
            ],
        ),
        (
            "glm(n ~ g + offset(log(years)), poisson, d)",
            ["the rate of n multiplied by 1.5 (*). This is the rate ratio"],
        ),
        # 1.1 squared.
        ("lm(log2(size^2) ~ log(size), d)", ["10% more size goes with * multiplied by 1.21 "]),
        ("lm(y ~ size + I(size^2), d)", ["size: several coefficients together"]),
        ("lm(y ~ x + I(x + 0 * y), d)", ["cannot be estimated"]),
        ("lm(y ~ size, d)", ["No row has such a value of size."]),
        ("lm(d$y ~ d$x + d$g)", ["one more unit of d$x goes with a change of 4 (*)"]),
    ],
)
def test_each_coefficient_is_read_in_the_datas_units(code, patterns):
    text = explained(code)
    for pattern in patterns:
        assert fnmatchcase(text, f"*{pattern}*"), text


def test_a_bend_among_factors_is_not_cured_by_poly():
    text = explained("lm(y ~ g + factor(x), d)")
    assert "try an interaction between the factors" in text
    assert "poly" not in text


def test_compare_leaves_out_criteria_of_different_kinds(capsys):
    table = Session().eval(DATA + "compare(lm(n ~ g, d), glm(n ~ g, poisson, d))")
    assert table.rmse.tolist() == pytest.approx([0.5**0.5] * 2)
    assert "aic" not in table
    assert "AIC is left out" in capsys.readouterr().err
