"""What code can ask about the report that it is in, and how it writes markup of its own."""

from pathlib import Path

from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, scalar, strings

_HTML_FORMATS = ("html", "html4", "html5", "markdown", "gfm", "epub", "revealjs", "slidy")


class Knitting(SessionState):
    def __init__(self) -> None:
        self.makes_a_page = False
        self.has_ended = False
        self.labels: list[str] = []
        # The document, and then any children that are running.
        self.open_files: list[str] = []


@builtin("is_html_output")
def is_html_output(
    context: Context, fmt: str | None = None, excludes: Strings | None = None
) -> bool:
    """Is `rx render` making a page? It makes HTML whatever the header asks for.

    > knitr::is_html_output()
    [1] FALSE
    """
    if fmt is None and context.state(Knitting).makes_a_page:
        fmt = "html"
    return fmt in _HTML_FORMATS and fmt not in (excludes or ())


@builtin("is_latex_output")
def is_latex_output() -> bool:
    """Is a report being made as LaTeX? It never is.

    > knitr::is_latex_output()
    [1] FALSE
    """
    return False


@builtin("pandoc_to")
def pandoc_to(context: Context, fmt: Strings | None = None) -> Value:
    """The format of the report being made, or whether it is one of `fmt`.

    > knitr::pandoc_to("docx")
    [1] FALSE
    """
    makes_a_page = context.state(Knitting).makes_a_page
    if fmt is not None:
        return scalar(makes_a_page and "html" in fmt)
    return scalar("html") if makes_a_page else NULL


@builtin("current_input")
def current_input(context: Context, dir: bool = False) -> Value:
    """The name of the document that is running, with its folder if `dir` is true.

    > knitr::current_input()
    NULL
    """
    files = context.state(Knitting).open_files
    return scalar(files[-1] if dir else Path(files[-1]).name) if files else NULL


@builtin("all_labels")
def all_labels(context: Context) -> Value:
    """The labels of a document's chunks. As `ref.label`, they make an appendix of all its code.

    > length(knitr::all_labels())
    [1] 0
    """
    return strings(dict.fromkeys(context.state(Knitting).labels))


@builtin("knit_exit")
def knit_exit(context: Context, *, fully: NoEffect[bool] = True) -> None:
    """End a document after this chunk.

    > knitr::knit_exit()
    """
    knitting = context.state(Knitting)
    knitting.has_ended = bool(knitting.open_files)


@builtin("asis_output", "raw_html", "htmltools::HTML")
def asis_output(x: Strings) -> Value:
    """Mark text as Markdown or HTML, which a report then shows as a part of itself.

    > knitr::asis_output("<b>Note</b>\\n")
    <b>Note</b>
    """
    return strings(x).with_class("knit_asis")


@builtin("print.knit_asis")
def print_asis(context: Context, x: Value) -> Invisible:
    """Write markup from `asis_output`."""
    context.console.write_markup("".join(text_items(x)))
    return Invisible(x)


@builtin("combine_words", snake_case=True)
def combine_words(
    context: Context,
    words: Value,
    sep: str = ", ",
    and_: str = " and ",
    before: str = "",
    after: str | None = None,
    oxford_comma: bool = True,
) -> Value:
    """Join words as a sentence lists them.

    > knitr::combine_words(c("a", "b", "c"))
    [1] "a, b, and c"
    """
    closing = before if after is None else after
    items = [before + word + closing for word in text_items(context.call("as.character", words))]
    if len(items) < 2:
        return strings(items)
    last_joint = sep + and_.lstrip() if oxford_comma and len(items) > 2 else and_ or sep
    return scalar(sep.join(items[:-1]) + last_joint + items[-1])
