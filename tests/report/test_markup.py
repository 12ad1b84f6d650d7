"""What an author writes as markup is markup, and data stays text. Expectations are knitr's."""

import re
from html import unescape
from pathlib import Path

import pytest

from formula_repl.cli import main


def chunk(code, options=""):
    return f"```{{r {options}}}\n{code}\n```\n"


def rendered(text, *arguments):
    Path("a.Rmd").write_text(text, encoding="utf-8")
    assert main(["render", "a.Rmd", *arguments]) == 0
    page = Path("a.html").read_text(encoding="utf-8")
    return page[page.index("<main>") : page.index("</main>")]


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('"**big** R^2^"', "<strong>big</strong> R<sup>2</sup>"),
        ('"<b>a</b>"', "&lt;b&gt;a&lt;/b&gt;"),
        ('knitr::asis_output("<b>a</b>")', "<p><b>a</b></p>"),
        ('"d$x:d$y a*b*c I(x^2):I(z^2) $5 or $9"', "d$x:d$y a*b*c I(x^2):I(z^2) $5 or $9"),
        ('"R$^2$"', "R<math"),
        ('"## Part"', "<h2>Part</h2>"),
        ("knitr::kable(1)", "<table"),
        ("pander::pander(1:2)", "<em>1</em> and <em>2</em>"),
        ("knitr::is_html_output()", "TRUE"),
    ],
)
def test_inline_values(code, expected):
    assert expected in rendered(f"`r {code}`\n")


def test_a_value_cannot_leave_its_attribute():
    page = rendered("""<a title='`r "x' onclick='y *a*"`'>z</a>""")
    assert "<a title='x&#x27; onclick=&#x27;y *a*'>" in page


def test_captions_and_labels_hold_maths_and_html_only_when_asked():
    table = 'kable(data.frame(a = "<i>x</i>"), col.names = "$p$", caption = "*Fit*"{})'
    page = rendered(chunk(table.format("") + "; plot(1)", "echo=FALSE, fig.cap='$y$'"))
    assert page.count("<math") == 2
    assert "<caption><em>Fit</em>" in page
    assert "&lt;i&gt;x" in page
    assert "<i>x</i>" in rendered(chunk(table.format(", escape = FALSE"), "echo=FALSE"))


@pytest.mark.parametrize(
    "start",
    [
        "<style>\np { color: navy }\n</style\n<br>",
        "<style>\np { color: navy }",
        "<script>",
        "<!-- to do",
        "Put your <title> here, or in a <textarea>.",
        chunk("cat('<iframe src=\"a\">')", "results='asis', echo=FALSE"),
    ],
)
def test_an_unclosed_tag_keeps_the_page(start):
    page = rendered(f"{start}\n\n## Next\n\n<style>b {{}}</style>\n")
    assert "<h2>Next</h2>" in page
    assert not re.search("<!--|<script|<title|<textarea|<iframe", page)
    assert page.count("<style>") == page.count("</style>")


def test_lines_of_maths():
    assert rendered(r"$$a \\ b \\[2pt] \begin{matrix}1 \\ 2\end{matrix} \\$$").count("<math") == 3


def test_lettered_lists():
    page = rendered("b) one\nc) two\n\n    i. in\n    ii. side\n\nR. A. Fisher\n\n(1) new\n")
    assert re.findall("<ol (.*?)>", page) == [
        'type="a" start="2"',
        'type="i" start="1"',
        'type="1" start="1"',
    ]
    assert words(page) == "one two in side R. A. Fisher new"


def test_a_look_that_makes_no_sense_is_left_at_its_default(capsys):
    assert "[1] 2" in rendered(chunk("1 + 1", "results='show', fig.align='centre', fig.cap=NA"))
    assert "'results' must be one of" in capsys.readouterr().err


def test_hooks():
    setup = """usual <- knit_hooks$get("output")
    knit_hooks$set(
      inline = function(x) format(x, big.mark = ","),
      output = function(x, options) usual(substr(x, 1, options$keep), options),
      box = function(before) if (before) "<aside>" else "</aside>")"""
    text = (
        chunk(setup, "include=FALSE") + "`r 12345`\n" + chunk("'<b>bc'", "keep=11, box=1, echo=F")
    )
    page = rendered(text)
    assert words(page) == '12,345 ## [1] "<b>'
    assert re.search("(?s)<aside>.*<pre.*</aside>", page)


def test_code_from_elsewhere():
    Path("b.Rmd").write_text("Child `r x`\n" + chunk("x <- x + 1", "echo=FALSE"))
    Path("c.R").write_text("x * 10\n")
    text = chunk("x <- 1", "one, echo=FALSE") + chunk("", "child=c('b.Rmd', 'b.Rmd')")
    text += chunk("", "file='c.R', echo=FALSE") + chunk("<<one>>\nx", "echo=FALSE")
    text += chunk("", "ref.label='one', eval=FALSE") + "`r knitr::knit_exit()`\n\nNever `r stop()`"
    assert words(rendered(text)) == "Child 1 Child 2 ## [1] 30 ## [1] 1 x <- 1"


def test_parameters_take_the_types_of_their_defaults(capsys):
    text = "---\nparams:\n  id: a\n  n: 2\n  all: false\n  at: [1, 2]\n---\n"
    text += "`r deparse(unname(params))`"
    page = rendered(text, "-P", "id=007", "-P", "n=2.5", "--param", "all=TRUE", "-P", "at:0.5,3.5")
    assert words(page) == 'list("007", 2.5, TRUE, c(0.5, 3.5))'
    for given, complaint in [("m=1", "no parameter 'm'"), ("n=two", "must be a number")]:
        assert main(["render", "a.Rmd", "-P", given]) == 1
        assert complaint in capsys.readouterr().err


def test_kable_extra_adds_headers_groups_and_notes():
    code = """kbl(head(cars, 3)) |> add_header_above(c(" ", Stop = 1)) |>
      pack_rows(index = c(Slow = 2, Fast = 1)) |> collapse_rows(1) |>
      footnote(general = "<Feet>", number = "Old")"""
    expected = "Stop speed dist Slow 4 2 10 Fast 7 4 Note: <Feet> 1 Old"
    assert words(rendered(chunk(code, "echo=FALSE"))) == expected


def test_an_authors_macros_and_latex_in_prose():
    header = "---\nheader-includes: \\newcommand{\\E}{E}\n---\n"
    page = rendered(header + r"\newcommand{\sq}[1]{#1^2} \noindent \textbf{So *it* is} $\E\sq{y}$")
    assert "<strong>So <em>it</em> is</strong>" in page
    assert words(page) == "So it is E y 2"


@pytest.mark.parametrize(
    "table",
    [
        "a b    c\n---  ---\n1     22\n3      4",
        "--------\na    c\nb\n---  ---\n1    22\n\n3    4\n--------",
        "+-----+----+\n| a b | c  |\n+=====+====+\n| 1 | 22 |\n+-+-+\n| 3 | 4 |\n+-+-+",
        "|a b|c|\n|-|-|\n|1|22|\n|3|4|",
    ],
)
def test_pandocs_tables(table):
    page = rendered(f"{table}\n\nTable: Mine\n\nAfter\n")
    assert "<caption>Mine</caption>" in page
    assert re.findall("<t[hd](?: [^>]*)?>(.*?)<", page) == ["a b", "c", "1", "22", "3", "4"]
    assert "<p>After</p>" in page


def test_references():
    text = "@fig-b, @tbl-c, @eq-d, me@fig-b.org\n\n$$x$$ {#eq-d}\n"
    for label in ("fig-a", "fig-b"):
        text += chunk("plot(1)", f"{label}, fig.cap='P', echo=FALSE")
    text += chunk("#| label: tbl-c\n#| tbl-cap: T\nkable(1)", "echo=FALSE")
    assert words(rendered(text)) == (
        "Figure 2 , Table 1 , Equation 1 , me@fig-b.org x (1)"
        " Figure 1: P Figure 2: P Table 1: T x 1"
    )
    text = "---\noutput: bookdown::html_document2\n---\n\\@ref(tab:a)\n"
    text += chunk("kable(1, caption = 'T')", "a, echo=FALSE")
    assert words(rendered(text)) == "1 Table 1: T x 1"


def test_style_sheets_go_inside_the_page():
    Path("a.css").write_text("p > b { color: navy }")
    rendered("---\noutput:\n  html_document:\n    css: a.css\n---\n")
    assert "<style>p > b { color: navy }" in Path("a.html").read_text(encoding="utf-8")
