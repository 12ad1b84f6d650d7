"""Each layout of the table of models, on each family."""

import re
import zipfile
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from docx import Document
from markdown_it import MarkdownIt

from formula_repl import RxError, Session
from formula_repl.models.protocol import Model

HERE = Path(__file__).parent
FAMILIES = sorted(path.stem for path in HERE.glob("families/*.rx"))
LAYOUTS = {
    "stargazer text": 'stargazer(fit, larger, type = "text", digits = 4, digit.separator = "")',
    "stargazer latex": 'stargazer(fit, larger, digits = 4, digit.separator = "")',
    "stargazer html": 'stargazer(fit, larger, type = "html", digits = 4, digit.separator = "")',
    "modelsummary": "modelsummary(list(fit, larger), fmt = 4, stars = TRUE)",
    "modelsummary latex": 'modelsummary(list(fit, larger), "latex", fmt = 4)',
    "screenreg": "screenreg(list(fit, larger), digits = 4, include.ci = FALSE)",
    "texreg": "texreg(list(fit, larger), digits = 4, include.ci = FALSE)",
    "htmlreg": "htmlreg(list(fit, larger), digits = 4, include.ci = FALSE)",
    "xtable": "xtable(larger)",
    "tab_model": "tab_model(larger, digits = 4, show.se = TRUE, show.ci = FALSE, transform = NULL)",
    "etable": 'etable(fit, larger, digits = "r4")',
    "etable latex": 'etable(fit, larger, digits = "r4", tex = TRUE)',
}


@cache
def session_of(family):
    session = Session()
    session.run((HERE / "families" / f"{family}.rx").read_text())
    return session


def printed(code, session=None):
    return "\n".join(np.ravel((session or Session()).eval(f"capture.output({code})")))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("family", FAMILIES)
def test_a_layout_shows_each_estimate_and_its_error(family, layout):
    text = printed(LAYOUTS[layout], session_of(family)).replace("$-$", "-")
    shown = [float(n.replace(",", "")) for n in re.findall(r"-?\d[\d,]*\.\d{4,}", text)]
    larger = Model.behind(session_of(family).interpreter.workspace.get("larger"))
    kinds = larger.estimates.components or [""] * len(larger.table.names)
    for kind, *numbers in zip(kinds, *larger.table[1:3], strict=True):
        for number in () if kind in ("smooth", "threshold") or np.isnan(numbers[0]) else numbers:
            assert np.isclose(shown, number, rtol=0, atol=5.1e-5).any(), (number, text)


AWKWARD = ["<script>x</script>", "a_b & 5% #1", "$x$ {y} \\z", "*a* | [b](c)"]
AWKWARD_FIT = (
    f"d <- data.frame(y = 1:20, g = factor(rep(1:5, 4), labels = c('0', {str(AWKWARD)[1:-1]})))"
    "; fit <- lm(y ~ g, d)"
)


def awkward_session():
    session = Session()
    session.run(AWKWARD_FIT)
    return session


def text_of(html):
    pieces, parser = [], HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(html)
    return "".join(pieces)


@pytest.mark.parametrize(
    "code",
    [
        'stargazer(fit, type = "html")',
        'stargazer(d, type = "html", summary = FALSE)',
        'modelsummary(fit, "html")',
        "htmlreg(fit)",
        'print(xtable(fit), type = "html")',
        "cat(tab_model(fit)$knitr)",
    ],
)
def test_levels_stay_text_in_html(code):
    text = text_of(printed(code, awkward_session()))
    assert all(level in text for level in AWKWARD)


@pytest.mark.parametrize(
    "code",
    ["stargazer(fit)", 'modelsummary(fit, "latex")', "texreg(fit)", "xtable(d)", "esttex(fit)"],
)
def test_levels_stay_text_in_latex(code):
    text = printed(code, awkward_session())
    assert r"a\_b \& 5\% \#1" in text
    assert r"\$x\$ \{y\} \textbackslash{}z" in text


def test_levels_stay_text_in_markdown_and_word(tmp_path):
    awkward_session().run(
        f'for (end in c("md", "docx")) modelsummary(fit, paste0("{tmp_path}/t.", end), title = "T")'
    )
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "t.md").read_text())
    assert zipfile.ZipFile(tmp_path / "t.docx").testzip() is None
    [table] = Document(tmp_path / "t.docx").tables
    for level in AWKWARD:
        assert level in text_of(page)
        assert f"g{level}" in [box.text for box in table.columns[0].cells]


LOGIT = "glm(am ~ wt, binomial, mtcars)"


@pytest.mark.parametrize(
    "ratios",
    ["apply.coef = exp", f"coef = list(exp(coef({LOGIT})))", "apply.coef = exp, apply.ci = exp"],
)
def test_odds_ratios_keep_the_tests_and_intervals_of_their_logs(ratios):
    """R gives -4.024 with p = 0.005, and Wald's limits -6.839 and -1.209."""
    text = printed(f'stargazer({LOGIT}, type = "text", ci = TRUE, single.row = TRUE, {ratios})')
    assert "0.018*** (0.001, 0.299)" in text


def test_stars_follow_errors_that_replace_texregs():
    """A t of -5.344 / 2.5 on 30 degrees of freedom has p = 0.041."""
    text = printed("screenreg(lm(mpg ~ wt, mtcars), override.se = c(1, 2.5))")
    assert re.search(r"-5\.34 \* ", text)


def test_stargazer_gives_the_log_likelihood_that_loglik_does():
    assert "-80.015" in printed('stargazer(glm(mpg ~ wt, data = mtcars), type = "text")')


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("stargazer(fit, se = list(1:3))", "'se' has 3 numbers for a fit with 2 coefficients"),
        ("stargazer(fit, covariate.label = 'a')", "no argument 'covariate.label'"),
        ("stargazer(summary(fit))", "needs fitted models"),
        ("modelsummary(list(fit, fit, fit), vcov = list('HC1', 'HC2'))", "2 elements for 3 models"),
        ("modelsummary(fit, coef_rename = c('a', 'a'))", "both named 'a'"),
        ("modelsummary(fit, 't.png')", "cannot be written to 't.png'"),
        ("xtable(cars, digits = 1:2)", "'digits' must have 3 elements"),
    ],
)
def test_a_mistake_is_named(code, message):
    with pytest.raises(RxError, match=message):
        Session().run(f"fit <- lm(dist ~ speed, cars); {code}")


def test_a_mixed_logit_is_shown_as_odds_ratios():
    fit = "glmer(case ~ spontaneous + (1 | stratum), infert, binomial)"
    assert "Odds Ratios" in printed(f"tab_model({fit})")


def test_a_smooth_is_one_row_with_its_test():
    """mgcv gives 3.43 effective degrees of freedom, and p < 0.001."""
    text = printed('stargazer(gam(mpg ~ wt + s(hp), data = mtcars), type = "text", digits = 2)')
    assert re.findall(r"s\(hp\).*?(\S+) *$", text, re.MULTILINE) == ["3.43***"]


def test_kableextra_can_restyle_a_modelsummary():
    code = 'modelsummary(lm(dist ~ speed, cars), "kableExtra", stars = TRUE) |> kable_styling()'
    assert "3.932***" in printed(code)
