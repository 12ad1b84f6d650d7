"""The `rx` command."""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from formula_repl import __version__
from formula_repl.api.session import Session
from formula_repl.errors import QuitError, RxError, Source, as_rx_error
from formula_repl.io.text import decode, read_text
from formula_repl.plotting.devices.folder import FolderScreen
from formula_repl.runtime.command_line import CommandLine
from formula_repl.runtime.console import Console
from formula_repl.syntax.nodes import Constant, Name, call
from formula_repl.syntax.parser import parse

FAILED, INTERRUPTED = 1, 130
_DOCUMENT_SUFFIXES = (".rmd", ".qmd")
_OTHER_COMMANDS = """\
other commands:
  rx FILE WORD...          run a script, which gets the words from commandArgs()
  rx check FILE            list the functions, arguments and data that rx lacks for FILE
  rx render FILE [-o OUT]  make an HTML page from an .Rmd or .qmd file

example:
  rx -e 'summary(lm(HighTemp ~ LowTemp, data = weather))'"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run `rx`. The status is 0, 1 for an error in the script, or 2 for a wrong call."""
    _prepare_streams()
    try:
        status = _run_command(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants.
        status = 0
    except Exception as error:
        print(f"Error: {as_rx_error(error, 'rx')}", file=sys.stderr)
        status = FAILED
    _drop_unwritable_output()
    return status


def _prepare_streams() -> None:
    """Speak UTF-8 in any locale, and take a closed stream for an empty one."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Python would complain of it again when it flushes at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run_command(argv: list[str]) -> int:
    command = {"check": _check, "render": _render}.get(argv[0] if argv else "")
    try:
        return _run(argv) if command is None else command(argv[1:])
    except QuitError as leaving:
        return leaving.status
    except RxError as error:
        _report(error)
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED


class _Options(NamedTuple):
    script: str | None
    arguments: Sequence[str] = ()
    code: Sequence[str] | None = None
    interactive: bool = False
    data: Sequence[tuple[str, str]] = ()


def _options(argv: list[str]) -> _Options:
    if argv and not any(word.startswith("-") for word in argv):
        # The usual call is spared the making of a parser.
        return _Options(argv[0], argv[1:])
    parser = _run_parser()
    end = next((n for n, word in enumerate(argv) if word in ("--", "--args")), len(argv))
    options, arguments = parser.parse_known_args(argv[:end])
    if arguments and (not options.script or argv.index(arguments[0]) < argv.index(options.script)):
        parser.error(f"unrecognized arguments: {' '.join(arguments)}")
    return _Options(arguments=arguments + argv[end + 1 :], **vars(options))


def _run(argv: list[str]) -> int:
    options = _options(argv)
    script = None if options.script == "-" else options.script
    if options.code:
        sources = [Source("\n".join(options.code), "<command line>")]
    else:
        sources = [_read(script)] if script else []
    stays = options.interactive or not (sources or options.script)
    prompts = stays and sys.stdin.isatty()
    console = Console(_screen(Path(script or "rx").stem, prompts))
    console.interactive = prompts
    if not prompts and (stays or options.script == "-"):
        sources.append(Source(decode(sys.stdin.buffer.read(), "standard input"), "<stdin>"))
    with Session(console) as session:
        command = session.interpreter.state(CommandLine)
        command.script, command.arguments = script or "", list(options.arguments)
        for name, file in options.data:
            session.interpreter.run([call("<-", Name(name), call("read.csv", Constant(file)))])
        try:
            for source in sources:
                _run_source(session, source)
        except RxError as error:
            if not prompts or isinstance(error, QuitError):
                raise
            _report(error)
        if prompts:
            from formula_repl.repl.prompt import run_prompt

            run_prompt(session)
    return 0


def _screen(stem: str, prompts: bool) -> FolderScreen:
    if not prompts:
        return FolderScreen(stem)
    from formula_repl.repl.terminal import TerminalScreen

    return TerminalScreen(stem)


def _run_source(session: Session, source: Source) -> None:
    if _is_document(source):
        from formula_repl.report.running import run_document

        run_document(session, source)
    else:
        session.run(source)


def _check(argv: list[str]) -> int:
    from formula_repl.library.coverage import shortfalls

    description = "List, without running a file, the functions, arguments and data that it lacks."
    parser = argparse.ArgumentParser(prog="rx check", description=description)
    parser.add_argument("files", nargs="+", metavar="FILE", help="a script, .Rmd or .qmd file")
    status = 0
    for source in [_read(name, parser) for name in parser.parse_args(argv).files]:
        if _is_document(source):
            from formula_repl.report.running import document_statements

            found = shortfalls(document_statements(source))
        else:
            found = shortfalls(parse(source))
        for span, message, _ in found:
            print(f"{span.place if span else source.name}: {message}")
        lacking = any(one.stops for one in found)
        if not lacking:
            print(f"{source.name}: every function that it calls is available")
        status = FAILED if lacking else status
    return status


def _render(argv: list[str]) -> int:
    description = "Run an R Markdown or Quarto document, and write one self-contained HTML page."
    parser = argparse.ArgumentParser(prog="rx render", description=description)
    parser.add_argument("file", metavar="FILE", help="an .Rmd or .qmd file")
    parser.add_argument("-o", "--output", help="the page to write (default: beside FILE)")
    parser.add_argument(
        "-P",
        "--param",
        action="append",
        default=[],
        type=_named_value,
        metavar="NAME=VALUE",
        help="change one of the header's params; may be repeated",
    )
    options = parser.parse_args(argv)
    source = _read(options.file, parser)
    if not _is_document(source):
        parser.error(f"'{options.file}' is not an .Rmd or .qmd file")
    from formula_repl.report.rendering import render

    render(source, Path(options.output) if options.output else None, dict(options.param))
    return 0


def _read(name: str, parser: argparse.ArgumentParser | None = None) -> Source:
    try:
        return Source(read_text(name), name)
    except RxError as error:
        (parser or _run_parser()).error(str(error))


def _is_document(source: Source) -> bool:
    return source.name.lower().endswith(_DOCUMENT_SUFFIXES)


def _report(error: RxError) -> None:
    sys.stdout.flush()
    print(f"Error: {error}", file=sys.stderr)


def _run_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rx",
        description="R's regression language, with no R installed. With no code, opens a prompt.",
        allow_abbrev=False,
        epilog=_OTHER_COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    code = parser.add_mutually_exclusive_group()
    code.add_argument("script", nargs="?", help=".rx, .R, .Rmd or .qmd; - is standard input")
    code.add_argument("-e", dest="code", action="append", help="run this code; may be repeated")
    parser.add_argument("-i", dest="interactive", action="store_true", help="then open the prompt")
    parser.add_argument(
        "--data",
        action="append",
        default=[],
        type=_named_file,
        metavar="NAME=FILE",
        help="first read a CSV file into the variable NAME; may be repeated",
    )
    parser.add_argument("--version", action="version", version=f"rx {__version__}")
    return parser


def _named_value(text: str) -> tuple[str, str]:
    # Quarto writes a colon.
    if not (found := re.fullmatch(r"(?s)([^=:]+)[=:](.*)", text)):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, such as year=2020, not '{text}'")
    return found[1], found[2]


def _named_file(text: str) -> tuple[str, str]:
    name, _, file = text.partition("=")
    if not name or not file:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE, such as cars=cars.csv, not '{text}'")
    return name, file
