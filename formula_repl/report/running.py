"""Run a document's code, in order and in the document's own folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from formula_repl.api.session import Session
from formula_repl.errors import QuitError, RxError, Source
from formula_repl.io.text import read_text
from formula_repl.library.knitr.chunk_defaults import ChunkDefaults, KnitSettings
from formula_repl.library.knitr.knitting import Knitting
from formula_repl.plotting.devices.folder import FolderScreen
from formula_repl.report.document import Chunk, Document, Inline
from formula_repl.report.options import ChunkOptions, options_of
from formula_repl.runtime.console import captured_output
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Name, Node, call, walk
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL
from formula_repl.working_folder import locate

# Chunks that are a part of the page, and how each is wrapped.
PAGE_LANGUAGES = {"asis": "{}", "css": "<style>\n{}\n</style>", "js": "<script>\n{}\n</script>"}


def run_document(session: Session, source: Source) -> None:
    """Run the chunks as one script. Inline code runs too, for its effects, and prints nothing."""
    document, interpreter = Document(source), session.interpreter
    screen = interpreter.console.screen
    if isinstance(screen, FolderScreen) and document.folder != interpreter.folder.path.absolute():
        screen.folder = interpreter.folder.path.absolute() / screen.folder
    prepare(document, interpreter, {})
    _run_parts(document, interpreter)


def _run_parts(document: Document, interpreter: Interpreter) -> None:
    for part in parts_to_run(document, interpreter):
        with working_folder(document, interpreter):
            if isinstance(part, Inline):
                with captured_output(interpreter):
                    interpreter.run(parse(part.code), echo=False)
                continue
            options = options_of(part, interpreter)
            for child in children(part, options, interpreter):
                _run_parts(child, interpreter)
            _run_chunk(with_its_code(part, options, document, interpreter), options, interpreter)


def parts_to_run(document: Document, interpreter: Interpreter) -> Iterator[Chunk | Inline]:
    return takewhile(lambda _: not interpreter.state(Knitting).has_ended, document.parts)


def with_its_code(
    chunk: Chunk, options: ChunkOptions, document: Document, interpreter: Interpreter
) -> Chunk:
    """The options `code`, `file` and `ref.label` take the place of what a chunk holds."""
    if options.file:
        text = "\n".join(_read(name, chunk, interpreter).text.rstrip() for name in options.file)
        return chunk._replace(code=Source(text, options.file[0]))
    if options.code or options.ref_label:
        text = "\n".join(options.code or [document.code_labelled(options.ref_label or ())])
        return chunk._replace(code=chunk.code._replace(text=text))
    return chunk._replace(code=document.code_of(chunk))


def children(chunk: Chunk, options: ChunkOptions, interpreter: Interpreter) -> Iterator[Document]:
    """The documents that a chunk's `child` brings in."""
    inside = interpreter.state(Knitting).open_files
    for number, name in enumerate(filter(None, options.child or ()) if options.eval else ()):
        source = _read(name, chunk, interpreter)
        if source.name in inside:
            raise RxError(f"the document '{name}' is a child of itself", chunk.opening)
        inside.append(source.name)
        yield Document(source, f"{chunk.marker}{number}")
        inside.pop()


def _read(name: str, chunk: Chunk, interpreter: Interpreter) -> Source:
    with interpreter.running(Name(name, chunk.opening)):
        return Source(read_text(name), str(locate(name).resolve()))


def document_statements(source: Source) -> list[Node]:
    """The R code that a document may run. That of a chunk with `error = TRUE` is inside `try`."""
    return list(_statements(Document(source)))


def prepare(document: Document, interpreter: Interpreter, given: Mapping[str, str]) -> None:
    """Check the syntax of all that will run, and then apply the header."""
    list(_statements(document))
    knitting = interpreter.state(Knitting)
    knitting.open_files = [str(document.folder / Path(document.source.name).name)]
    knitting.labels = [chunk.label for chunk in document.chunks]
    with working_folder(document, interpreter):
        if params := document.header.params(given):
            interpreter.workspace.set("params", interpreter.run([params], echo=False))
        for name, code in document.header.chunk_defaults().items():
            interpreter.state(ChunkDefaults).values[name] = interpreter.run([code], echo=False)


@contextmanager
def working_folder(document: Document, interpreter: Interpreter) -> Iterator[None]:
    """Each chunk starts in the same folder, as in knitr."""
    root = text_items(interpreter.state(KnitSettings).values.get("root.dir", NULL))
    folder = document.folder / Path(*root).expanduser()
    if not folder.is_dir():
        raise RxError(f"cannot run the code in '{folder}': there is no such folder")
    outside, interpreter.folder.path = interpreter.folder.path, folder.resolve()
    try:
        yield
        if interpreter.folder.path != folder.resolve():
            interpreter.console.write_warning(
                "Warning: setwd() lasts only to the end of its chunk. For all later chunks,"
                " call knitr::opts_knit$set(root.dir = ...)\n"
            )
    finally:
        interpreter.folder.path = outside


@contextmanager
def showing_errors(options: ChunkOptions, show: Callable[[RxError], None]) -> Iterator[None]:
    """With `error = TRUE`, an error is only part of a chunk's output."""
    try:
        yield
    except RxError as error:
        if not options.error or isinstance(error, QuitError):
            raise
        show(error)


def not_run_note(chunk: Chunk) -> str:
    return f"This {chunk.language} chunk was not run: only R chunks are."


def _run_chunk(chunk: Chunk, options: ChunkOptions, interpreter: Interpreter) -> None:
    if not options.eval:
        return
    write = interpreter.console.write_message
    if chunk.language != "r":
        if chunk.language not in PAGE_LANGUAGES:
            write(f"{chunk.opening.place}: {not_run_note(chunk)}\n")
        return
    statements = [s for n, s in enumerate(parse(chunk.code), 1) if options.eval.has(n)]
    # Each run shows the plot as it stands, so run them together where an error ends them all.
    for batch in [[statement] for statement in statements] if options.error else [statements]:
        with showing_errors(options, lambda error: write(f"Error: {error}\n")):
            interpreter.run(batch)


def _statements(document: Document) -> Iterator[Node]:
    usual_eval = document.header.chunk_defaults().get("eval")
    for part in document.parts:
        if isinstance(part, Chunk) and part.language != "r":
            continue
        condition = part.options.get("eval", usual_eval) if isinstance(part, Chunk) else None
        try:
            statements = parse(document.code_of(part) if isinstance(part, Chunk) else part.code)
        except RxError:
            if condition is None or deparse(condition) in ("TRUE", "T"):
                raise
            continue
        if condition is not None and deparse(condition) in ("FALSE", "F"):
            continue
        options = part.options if isinstance(part, Chunk) else {}
        if options.keys() & {"child", "code", "file"}:
            # Code from elsewhere, which may define anything.
            yield call("source", Constant(""))
        may_fail = "error" in options and deparse(options["error"]) in ("TRUE", "T")
        yield from (call("try", one) if may_fail else one for one in statements)
        usual_eval = _eval_set_by(statements) or usual_eval


def _eval_set_by(statements: list[Node]) -> Node | None:
    """What the last `opts_chunk$set(eval = )` among some statements gives."""
    settings = [
        value
        for statement in statements
        for node in walk(statement)
        if isinstance(node, Call)
        for name, value in node.args
        if name == "eval" and deparse(node.function).endswith("opts_chunk$set")
    ]
    return settings[-1] if settings else None
