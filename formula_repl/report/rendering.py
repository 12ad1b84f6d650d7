"""`rx render`: one page that holds everything it needs."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path

from markupsafe import Markup

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, Source, advise, note
from formula_repl.io.text import read_text
from formula_repl.report.document import Document
from formula_repl.report.knitting import Results, knit
from formula_repl.report.prose import Prose
from formula_repl.report.templates import filled

_TITLE_FIELDS = ("title", "subtitle", "author", "date", "abstract")
_USUAL_CONTENTS_DEPTH = 3
_OTHER_FORMATS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pptx", ".tex", ".md", ".epub")


def render(source: Source, output: Path | None, params: Mapping[str, str]) -> None:
    """Run a document and write its page, by default beside it. A failure writes nothing."""
    page = _destination(Path(source.name).expanduser(), output)
    document = Document(source)
    html = _page(document, knit(document, params))
    with whole_file(page) as draft:
        draft.write_text(html, encoding="utf-8")
    if (formats := document.header.formats) and not any("html" in name for name in formats):
        note(f"Note: the header asks for {formats[0]}, but only HTML is rendered.")
    note(f"Page: {page}")


def _destination(document: Path, output: Path | None) -> Path:
    """Settled first, so that a mistake costs no waiting."""
    beside = document.with_suffix(".html")
    page = beside if output is None else output.expanduser()
    if page.is_dir():
        page /= beside.name
    if page.exists() and document.exists() and page.samefile(document):
        raise RxError(f"the page would overwrite the document '{document}'")
    if page.suffix.lower() in _OTHER_FORMATS:
        hint = "Name it .html. For a PDF, print that page from a browser."
        raise RxError(f"cannot write '{page}': only HTML is rendered", hint=hint)
    if not page.parent.is_dir():
        raise RxError(f"cannot write '{page}': there is no folder '{page.parent}'")
    return page


def _page(document: Document, results: Results) -> str:
    header, prose = document.header, Prose(document, results)
    fields = {name: header.texts(name) for name in _TITLE_FIELDS}
    if fields["date"] in (["today"], ["now"]):
        fields["date"] = [date.today().isoformat()]
    body, headings = prose.body(is_numbered=header.settings.get("number.sections") is True)
    depth = header.settings.get("toc.depth")
    depth = depth if isinstance(depth, int) else _USUAL_CONTENTS_DEPTH
    return filled(
        "page.html",
        **{name: [*map(prose.line, texts)] for name, texts in fields.items()},
        name=Path(document.source.name).stem,
        language=header.settings.get("lang", "en"),
        contents=[h for h in headings if h.level <= depth] if header.settings.get("toc") else [],
        body=body,
        styles=[*_style_sheets(document)],
        libraries=[Markup(re.sub(r"(?i)</(?=script)", r"<\\/", js)) for js in results.libraries],
    )


def _style_sheets(document: Document) -> Iterator[Markup]:
    """The files that the header lists as `css`."""
    listed = document.header.settings.get("css") or []
    for name in listed if isinstance(listed, list) else [listed]:
        try:
            yield Markup(read_text(str(document.folder / str(name))).replace("</", r"<\/"))
        except RxError as error:
            advise(f"a style sheet is left out: {error.message}")
