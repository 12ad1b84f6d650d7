"""The usual mistakes with each kind of model get a message that names the cause or the cure."""

import re
from pathlib import Path

import pytest

from formula_repl import RxError, Session

SETUP = "d <- mtcars; m <- lm(mpg ~ wt, d); g <- glm(am ~ wt, binomial, d)"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("feols(mpg ~ wt + (1 | cyl), d)", "is a mixed-model term"),
        ("felm(mpg ~ wt + (1 | cyl), d)", "is a mixed-model term"),
        ("lm_robust(mpg ~ wt + (1 | cyl), d)", "is a mixed-model term"),
        ("lm_robust(mpg ~ wt, d, clusters = ~cyl)", "Leave out the ~"),
        ("lm(Surv(mpg, am) ~ wt, d)", "Use coxph()"),
        ("glm(Surv(hp, am) ~ wt, binomial, d)", "Use coxph()"),
        ("lm(mpg ~ s(wt), d)", "only in the formula of gam()"),
        ("feols(mpg ~ l(wt), d)", "given panel.id"),
        ("lm(mpg ~ wt, d, cluster = ~cyl)", "For clustered errors"),
        ("lmer(mpg ~ wt, d, random = ~ 1 | cyl)", "Put random effects in the formula"),
        ("glm(carb ~ wt, nb, d)", "Use glm.nb()"),
        ("anova(m, lmer(mpg ~ wt + (1 | cyl), d))", "Put the mixed model first"),
        ('predict(g, interval = "confidence")', "predictions() gives"),
        ('emmeans(g, ~wt, type = "prob")', 'emmeans() has no option "prob"'),
        ('modelsummary(emmeans(m, "wt"))', "not marginal means"),
        ('d$SE <- factor(d$am); print(emmeans(lm(mpg ~ SE, d), "SE"))', "Rename it"),
        ("multinom(Surv(hp, am) ~ wt, d)", "Use coxph()"),
        ("margins(g)", "Try avg_slopes()"),
        ('write.csv(summary(m), "m.csv")', "use tidy(fit)"),
        ('stargazer(m, out = "m.docx")', "cannot be written to a .docx file"),
        ('screenreg(m, file = "m.docx")', "cannot be written to a .docx file"),
        ('print(xtable(m), file = "m.pdf")', "cannot be written to a .pdf file"),
    ],
)
def test_an_error(code, message):
    with Session() as session, pytest.raises(RxError, match=re.escape(message)):
        session.run(f"{SETUP}; {code}")
    assert not list(Path().glob("m.*"))


@pytest.mark.parametrize(
    ("code", "message", "is_warned"),
    [
        ("lmer(mpg ~ wt + 1 | cyl, d)", "no brackets", True),
        ("lmer(mpg ~ 1 | cyl, d)", "no brackets", False),
        ('gam(mpg ~ s(cyl, bs = "re"), data = d)', "is one slope", True),
        ('d$k <- factor(d$cyl); gam(mpg ~ s(wt, k, bs = "re"), data = d)', "is one slope", False),
    ],
)
def test_a_warning(code, message, is_warned, capsys):
    with Session() as session:
        session.run(f"{SETUP}; {code}")
    assert (message in capsys.readouterr().err) == is_warned


def test_explain_tells_of_few_clusters_and_weak_instruments(printed):
    text = printed("explain(feols(mpg ~ 1 | cyl | wt ~ qsec, mtcars, cluster = ~gear))")
    assert "Fixed effects: cyl (3 levels)" in text
    assert "With only 3 clusters" in text
    # In R, anova(lm(wt ~ factor(cyl) + qsec, mtcars)) gives this F for qsec.
    assert "first-stage F = 13.7," in text
    assert "they are weak" in printed("explain(ivreg(mpg ~ wt | qsec, data = mtcars))")
