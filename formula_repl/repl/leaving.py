"""On leaving the prompt, offer to save the variables that are in no file."""

import sys
from itertools import count

from prompt_toolkit import prompt

from formula_repl.api.session import Session
from formula_repl.errors import RxError, listing
from formula_repl.library.base.system.saved_objects import (
    refusal,
    save_variables,
    workspace_variables,
)
from formula_repl.library.storing import SavedValues
from formula_repl.working_folder import locate


def may_leave(session: Session) -> bool:
    """Ask, if there is anything to lose. False if the user stays, or saving fails."""
    try:
        with session.interpreter.running() as context:
            saved = context.state(SavedValues)
            if saved.is_settled or not (unsaved := saved.unsaved(context.env)):
                return True
            file = _unused_name()
            print(f"Not saved: {listing(unsaved)}.", file=sys.stderr)
            if (answer := _answer(f"Save the workspace to {file}? [y/n/c] ")) != "y":
                return answer == "n"
            if refused := save_variables(context, workspace_variables(context), file):
                raise RxError(refusal(refused, file))
    except RxError as error:
        print(f'Error: {error}\nTo leave anyway, type q("no").', file=sys.stderr)
        return False
    except KeyboardInterrupt:
        return False
    print(f'Saved. To carry on from here: load("{file}")', file=sys.stderr)
    return True


def _answer(question: str) -> str:
    """y, n or c, for cancel. A second Ctrl-D is no."""
    while True:
        try:
            answer = prompt(question).strip().lower()
        except EOFError:
            return "n"
        if answer in ("y", "yes", "n", "no", "c", "cancel"):
            return answer[0]


def _unused_name() -> str:
    """An earlier workspace may hold what this one lacks, so it is never replaced."""
    names = (f"workspace-{n}.RData" if n > 1 else "workspace.RData" for n in count(1))
    return next(name for name in names if not locate(name).exists())
