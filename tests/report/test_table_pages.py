"""What pander, kable and datatable hand to a console that can show HTML, and what they refuse."""

from xml.etree import ElementTree

import pytest

from formula_repl import RxError, Session
from formula_repl.runtime.console import Console

MARKUP = "<b>1 & 2</b>"
MARKED_UP = f'setNames(data.frame("{MARKUP}", row.names = "{MARKUP}"), "{MARKUP}")'


class Page(Console):
    def __init__(self):
        super().__init__()
        self.tables, self.prose = [], []

    def write_table(self, text, html):
        self.tables.append(ElementTree.fromstring(html))

    def write_markdown(self, text):
        self.prose.append(text)


def page_of(code):
    page = Page()
    Session(page).run(code)
    return page


def texts(element, tag):
    return ["".join(found.itertext()) for found in element.iter(tag)]


@pytest.mark.parametrize(
    "call",
    [
        "pander(d, caption = s)",
        "kable(d, 'html', caption = s)",
        "datatable(d, caption = s)",
    ],
)
def test_values_names_and_captions_stay_text(call):
    (table,) = page_of(f'd <- {MARKED_UP}; s <- "{MARKUP}"; {call}').tables
    assert texts(table, "caption") == texts(table, "td") == [MARKUP]
    assert texts(table, "th")[1:] == [MARKUP, MARKUP]
    assert table.find(".//b") is None


def test_a_list_keeps_its_items_as_text():
    (bullets,) = page_of(f'pander(list(`{MARKUP}` = "{MARKUP}", n = 1:2))').tables
    assert texts(bullets, "li") == [f"{MARKUP}: {MARKUP}", "n: 1 and 2"]


def test_a_summary_is_two_tables():
    coefficients, measures = page_of("pander(summary(lm(dist ~ speed, cars)))").tables
    assert texts(coefficients, "strong") == ["(Intercept)", "speed"]
    assert texts(measures, "th")[2:] == ["$R^2$", "Adjusted $R^2$"]
    assert texts(measures, "caption") == ["Fitting linear model: dist ~ speed"]


def test_a_wide_table_is_whole_on_a_page():
    (table,) = page_of("pander(head(mtcars, 1))").tables
    assert len(texts(table, "td")) == 11


def test_a_sentence_is_prose():
    page = page_of('pander("SSE: **3**")')
    assert (page.prose, page.tables) == (["SSE: **3**"], [])


def test_a_styled_kable_keeps_its_alignment():
    (table,) = page_of("kable_styling(kbl(cars[1, ], align = 'cl'))").tables
    assert [cell.get("style") for cell in table.iter("td")] == [
        "text-align:center;",
        "text-align:left;",
    ]


def test_a_datatable_says_when_it_is_cut_short():
    (table,) = page_of("options(max.print = 4); datatable(cars, rownames = FALSE)").tables
    assert table.get("class") == "rx-table rx-datatable"
    assert texts(table, "td") == ["4", "2", "4", "10"]
    assert texts(table, "caption") == ["(the first 2 of 50 rows)"]


def test_a_factor_shows_its_labels(printed):
    assert printed('pander(factor(c("b", "a")))') == "_b_ and _a_"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("pander(cars, justify = 'lrr')", "needs 2"),
        ("pander(cars, style = 'fancy')", "must be one of"),
        ("pander(cars, digits = NA)", "one or more numbers"),
        ("pander(cars, emphasize.strong.rows = 51)", "outside the table"),
        ("pander(array(1:8, c(2, 2, 2)))", "more than two dimensions"),
        ("panderOptions('digit', 3)", "no option 'digit'"),
        ("kable(cars, col.names = 'a')", "there are 2 columns"),
        ("kable(lm(dist ~ speed, cars))", "not a list"),
        ("augment(lm(Ozone ~ Wind, airquality), data = airquality)", "153 rows"),
    ],
)
def test_refusals_name_their_cause(code, message):
    with pytest.raises(RxError, match=message):
        Session().run(code)


def test_a_negative_null_value_is_kept(printed):
    code = 'tidy(linearHypothesis(lm(dist ~ speed, cars), "speed = -2"))$null.value'
    assert printed(code) == "[1] -2\n"
