"""Read, evaluate and print until the user leaves. No error or Ctrl-C loses the workspace."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style
from pygments.lexers.r import SLexer

from formula_repl.api.session import Session
from formula_repl.errors import QuitError, RxError, Source
from formula_repl.repl.completion import WorkspaceCompleter
from formula_repl.repl.keys import key_bindings

GREETING = """\
rx: R's regression language. Tab completes, help() helps, q() quits.
Try: m <- lm(HighTemp ~ LowTemp, data = weather); explain(m)"""

# Words that other prompts take as commands.
_TO_LEAVE = "To leave, type q() or press Ctrl-D."
_BARE_WORDS = {
    "exit": _TO_LEAVE,
    "exit()": _TO_LEAVE,
    "quit": _TO_LEAVE,
    "q": _TO_LEAVE,
    "help": "Type help() for an overview, or ?lm for one function.",
}

# The terminal's own sixteen colours suit both light and dark backgrounds.
_COLOURS = {
    "prompt": "ansiblue bold",
    "prompt-continuation": "ansiblue",
    "error": "ansired",
    "bottom-toolbar": "noreverse ansibrightblack",
    "pygments.comment": "ansibrightblack noitalic",
    "pygments.keyword": "ansimagenta",
    "pygments.literal.number": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.name.function": "ansiblue",
    "pygments.operator": "ansiyellow",
}


def run_prompt(session: Session) -> None:
    """Prompt until Ctrl-D. `q()` leaves by raising `QuitError`."""
    is_plain = bool(os.environ.get("NO_COLOR")) or not sys.stdout.isatty()
    style = Style.from_dict({"bottom-toolbar": "noreverse"} if is_plain else _COLOURS)
    completer = WorkspaceCompleter(session.interpreter.workspace, session.interpreter.folder)

    def toolbar() -> str:
        return completer.signature(prompt.default_buffer.document.text_before_cursor)

    prompt: PromptSession[str] = PromptSession(
        "> ",
        multiline=True,
        prompt_continuation="+ ",
        key_bindings=key_bindings(),
        history=_history(),
        enable_history_search=True,
        completer=completer,
        complete_while_typing=False,
        bottom_toolbar=toolbar,
        lexer=None if is_plain else PygmentsLexer(SLexer),
        input_processors=[TabsProcessor(char1=" ", char2=" ")],
        style=style,
        include_default_pygments_style=False,
        enable_suspend=True,
    )
    print(GREETING, file=sys.stderr)
    while True:
        try:
            _run_entry(session, prompt.prompt(), style)
        except KeyboardInterrupt:
            continue
        except EOFError:
            if _may_leave(session):
                return
        except QuitError:
            if _may_leave(session):
                raise


def _may_leave(session: Session) -> bool:
    # Imported late, to keep the start quick.
    from formula_repl.repl.leaving import may_leave

    return may_leave(session)


def _run_entry(session: Session, code: str, style: Style) -> None:
    if (word := code.strip()) in _BARE_WORDS and word.removesuffix("()") not in session:
        print(_BARE_WORDS[word], file=sys.stderr)
        return
    try:
        session.run(Source(code, ""))
    except QuitError:
        raise
    except RxError as error:
        sys.stdout.flush()
        if code.lstrip().startswith(">"):
            error.hint = "Leave out the > at the start: it is the prompt, and not part of the code."
        text = FormattedText([("class:error", "Error: "), ("", str(error))])
        print_formatted_text(text, style=style, file=sys.stderr)
    except KeyboardInterrupt:
        print("\nInterrupted. Your variables are kept.", file=sys.stderr)
    sys.stdout.flush()


def _history() -> History:
    with suppress(OSError, RuntimeError):
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        file = state / "formula-repl" / "history"
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        return FileHistory(file)
    return InMemoryHistory()
