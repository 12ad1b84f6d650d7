"""Documents, run and rendered through the `rx` command. Expected layouts are knitr's."""

import re
from base64 import b64decode
from html import unescape
from pathlib import Path
from struct import unpack

import pytest

from formula_repl.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples" / "report.Rmd"


def chunk(code, options=""):
    return f"```{{r {options}}}\n{code}\n```\n"


def write(text, name="a.Rmd"):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def rendered(text, name="a.Rmd"):
    """The page's title block and body."""
    assert main(["render", write(text, name)]) == 0
    page = Path(name).with_suffix(".html").read_text(encoding="utf-8")
    return page[page.index("<header>") : page.index("</main>")]


def words(html):
    return unescape(re.sub(r"<[^>]*>", "", html)).strip()


def blocks(html):
    found = re.findall(r"(?s)<pre.*?</pre>|<figure|<table", html)
    return [words(block) if block.startswith("<pre") else block[1:] for block in found]


def test_running_prints_as_a_script_does(capsys):
    text = "Prose `r x <- 2`\n" + chunk("not R", "eval=FALSE") + chunk("stop('no')\nx", "error=T")
    assert main([write(text)]) == 0
    out, err = capsys.readouterr()
    assert out == "[1] 2\n"
    assert "a.Rmd:6: no" in err


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (chunk("#| echo: false\nnothing"), "a.Rmd:3: object 'nothing' not found"),
        ("\n\nSee `r nothing`.", "a.Rmd:3: object 'nothing' not found"),
        (chunk("1") + chunk("1 +* 2"), "a.Rmd:5: syntax error"),
        (chunk("1") + "```{r}\n2\n" + chunk("3"), "a.Rmd:4: this chunk is never closed"),
        ("```{r}", "a.Rmd:1: this chunk is never closed"),
        ("\n" + chunk("1", "eval='never'"), "a.Rmd:2: the chunk option 'eval' must be"),
        (chunk("", "child='b.Rmd'"), "b.Rmd"),
        ("---\nauthor: me\ntitle: a: b\n---\n", "a.Rmd:3: this is not valid YAML"),
    ],
)
@pytest.mark.parametrize("command", [[], ["render"]])
def test_a_failure_names_its_line_and_keeps_the_old_page(text, complaint, command, capsys):
    write("old", "a.html")
    assert main([*command, write(text)]) == 1
    out, err = capsys.readouterr()
    assert complaint in err
    assert out == ""
    assert Path("a.html").read_text() == "old"


def test_chunks_that_are_switched_off_need_not_parse(capsys):
    text = chunk("knitr::opts_chunk$set(eval = FALSE)") + chunk("not R") + chunk("1", "eval=TRUE")
    assert main([write(text)]) == 0
    assert capsys.readouterr().out == "[1] 1\n"


def test_check_reads_chunks_and_inline_code(capsys):
    assert main(["check", write("`r lacking()`\n" + chunk("absent(1)"))]) == 1
    assert re.findall(r"a.Rmd:\d+: \w+", capsys.readouterr().out) == [
        "a.Rmd:1: lacking",
        "a.Rmd:3: absent",
    ]


def test_the_document_is_never_overwritten():
    assert main(["render", write("Mine"), "-o", "./a.Rmd"]) == 1
    assert Path("a.Rmd").read_text() == "Mine"


def test_code_and_pictures_are_found_beside_the_document(scratch_folder):
    Path("in").mkdir()
    write("x\n41\n", "in/d.csv")
    write("<svg/>", "in/my map.svg")
    text = "`r read.csv('d.csv')$x + 1` ![](my%20map.svg){width=50%} <img src='my map.svg'>\n"
    page = rendered(text + chunk("knitr::include_graphics('my map.svg')", "echo=F"), "in/a.Rmd")
    assert words(page) == "42"
    assert page.count("data:image/svg+xml;base64,PHN2Zy8+") == 3
    assert 'width="50%"' in page
    assert Path.cwd() == scratch_folder


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\r\ntitle: T\r\n---\r\n```{r}\r\n1\r\n```",
        "1. Item\n    ```{r a label, echo = TRUE,}\n    1\n    ```\n",
        "Prose\n    ```{r}\n    1\n    ```\n",
        "> ```{r}\n> 1\n> ```\n",
        "<div>\n````{R}\n1\n````\n</div>",
    ],
)
def test_documents_as_people_save_them(text):
    assert blocks(rendered(text)) == ["1", "## [1] 1"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["1", "## [1] 1", "message('m')", "## m", "warning('w')", "## Warning: w"]),
        ("echo=FALSE, comment=NA", ["[1] 1", "m", "Warning: w"]),
        ("echo=FALSE, results='hide', message=FALSE", ["## Warning: w"]),
        ("echo=2, warning=FALSE", ["## [1] 1", "message('m')", "## m"]),
        ("include=FALSE", []),
        ("eval=FALSE", ["1\nmessage('m')\nwarning('w')"]),
        ("results='hold', message=F, warning=F", ["1\nmessage('m')\nwarning('w')", "## [1] 1"]),
        ("collapse=T, comment='#>', echo=1", ["1\n#> [1] 1\n#> m\n#> Warning: w"]),
    ],
)
def test_chunk_options(options, expected):
    assert blocks(rendered(chunk("1\nmessage('m')\nwarning('w')", options))) == expected


def test_nearer_options_win():
    text = (
        "---\nexecute:\n  echo: false\n---\n"
        + chunk("1; knitr::opts_chunk$set(comment = '>')")
        + chunk("#| echo: !expr 1 < 2\n2", "echo=FALSE")
        + chunk("#| error = TRUE\nstop('no')")
    )
    assert blocks(rendered(text, "a.qmd")) == ["[1] 1", "2", "> [1] 2", "> Error: no"]


def test_a_plot_appears_once_when_it_is_finished_and_at_its_size():
    page = rendered(chunk("plot(1:3)\n1\nabline(h = 2)\n2", "fig.width=4, fig.height=3"))
    assert blocks(page) == ["plot(1:3)\n1", "## [1] 1", "abline(h = 2)", "figure", "2", "## [1] 2"]
    png = b64decode(re.search(r'base64,([^"]+)', page)[1])
    assert unpack(">II", png[16:24]) == (4 * 192, 3 * 192)


def test_a_loop_can_write_sections_with_plots():
    code = r"for (i in 1:2) { cat('\n\n## Part', i, '\n\n'); plot(i) }"
    page = rendered(chunk(code, "echo=FALSE, results='asis', fig.cap=c('A', 'B')"))
    assert words(page).split() == ["Part", "1", "A", "Part", "2", "B"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pi", "3.1415927"),
        ("9999.123456789", "9999.1234568"),
        ("123456.789", "1.2345679 × 10<sup>5</sup>"),
        ("-1e-10", "-10<sup>-10</sup>"),
        ("0.0005", "5 × 10<sup>-4</sup>"),
        ("100000L", "100000"),
        ("c(1.5, 2, NA)", "1.5, 2, NA"),
        ("as.Date('2020-01-02')", "2020-01-02"),
        ("factor(c('a', 'b'))", "a, b"),
    ],
)
def test_inline_values(code, expected):
    assert f"<p>{expected}</p>" in rendered(f"`r {code}`")


def test_data_stays_text():
    code = "x; message(x); knitr::kable(data.frame(x), caption = x); pander(x); plot(1)"
    page = rendered(
        "---\ntitle: \"`r x <- '<script>*a*</script>'; x`\"\n---\n"
        "<b>Mine</b> `r x` $\\text{`r x`}$ [link](`r 'javascript:a'`)\n"
        + chunk(code, "fig.cap=x")
        + chunk("pander('![](https://example.invalid/a.png)'); kable('![](a.png)')")
    )
    assert "<b>Mine</b> &lt;script&gt;<em>a</em>&lt;/script&gt;" in page
    assert not re.search(r'<script|href="j|src="http', page)


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("$5 and $10, or $`r 1`-$`r 2`", []),
        (r"$a_1$, \(b\) and \[c\]", ["a1", "b", "c"]),
        ("$$\na\n+ `r 2`\n$$", ["a+2"]),
        ("\\begin{equation}\na < b \\label{x}\n\\end{equation}", ["a<b"]),
        ("| a |\n|---|\n| $|t|$ |", ["|t|"]),
    ],
)
def test_maths(text, formulas):
    assert [words(found) for found in re.findall("<math.*?</math>", rendered(text))] == formulas


def test_tabs_nest_and_stay_out_of_the_contents():
    page = rendered(
        "---\noutput:\n  html_document:\n    toc: true\n    number_sections: true\n---\n"
        "# One {.tabset}\n## A\n<div>\n### Deep {.unlisted}\n</div>\n\n## B\n"
        "# Two {#b -}\n::: panel-tabset\n## C\n:::\n# Three\n"
    )
    contents, body = page.split("<main>")
    assert words(contents).splitlines() == ["1 One", "Two", "2 Three"]
    outline = re.findall(r'<section [^>]*id="(\w+)|</(section|div)>', body)
    assert " ".join(opened or f"/{closed}" for opened, closed in outline) == (
        "one a deep /section /div /section b /section /section"
        " b c /section /div /section three /section"
    )


def test_other_languages_are_shown_and_not_run():
    page = rendered("```{python}\nprint(1)\n```")
    assert blocks(page) == ["print(1)"]
    assert "was not run" in page


def test_the_example_needs_no_other_file():
    assert main(["render", str(EXAMPLE), "-o", "out.html"]) == 0
    page = Path("out.html").read_text(encoding="utf-8")
    assert page.count("* plotly.js v") == 1
    markup = re.sub(r"(?s)<script>.*?</script>", "", page)
    assert not re.search(r'(src|href)="(?!data:|#)', markup)
    assert "mpg at 3000 lb" in markup
    assert markup.count('<details class="fold" open>') == 1
    assert "rx-datatable" in markup.partition("<main>")[2]


def test_only_html_is_rendered(capsys):
    name = write("---\noutput: pdf_document\n---\nText\n")
    assert main(["render", name, "-o", "a.pdf"]) == 1
    assert not Path("a.pdf").exists()
    assert main(["render", name]) == 0
    assert "asks for pdf_document" in capsys.readouterr().err
