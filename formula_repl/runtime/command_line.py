"""How the session was started."""

from formula_repl.runtime.evaluator import SessionState


class CommandLine(SessionState):
    """The script that `rx` was given, and the words that were meant for it."""

    def __init__(self) -> None:
        self.script = ""
        self.arguments: list[str] = []
