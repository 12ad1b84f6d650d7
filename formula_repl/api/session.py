"""The Python API to a workspace. Every way in runs its code through a `Session`."""

from typing import Any, Self

from formula_repl.errors import ObjectNotFoundError, Source
from formula_repl.library.catalogue import Library
from formula_repl.runtime.console import Console
from formula_repl.runtime.host import with_room
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.syntax.nodes import Node
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Value


class Session:
    """An R workspace. Two sessions share nothing.

    Keyword arguments become variables: `Session(weather=df)`. A `console` takes the
    output, which otherwise goes to `sys.stdout` and `sys.stderr`.
    """

    def __init__(self, console: Console | None = None, /, **variables: Any) -> None:
        self.interpreter = Interpreter(Library(), console or Console())
        for name, thing in variables.items():
            self[name] = thing

    def run(self, code: str | Source) -> None:
        """Run R code, printing what R would. Code with a syntax error runs nothing."""
        self.interpreter.run(self._parse(code))

    def eval(self, code: str | Source) -> Any:
        """Run R code and return its last value, converted for Python."""
        value = self.interpreter.run(self._parse(code), echo=False)
        with self.interpreter.running():
            return self._export(value)

    def close(self) -> None:
        """Finish any plot or file that the code left open."""
        self.interpreter.close()

    def _parse(self, code: str | Source) -> list[Node]:
        with self.interpreter.running():
            return with_room(lambda: parse(code))

    def _export(self, value: Value) -> Any:
        from formula_repl.api.results import export

        return export(self.interpreter, value)

    def __getitem__(self, name: str) -> Any:
        with self.interpreter.running():
            if (value := self.interpreter.workspace.find(name)) is None:
                raise UnknownVariableError(name)
            return self._export(value)

    def __setitem__(self, name: str, thing: Any) -> None:
        from formula_repl.io.pandas.from_python import from_python

        if callable(thing):
            from formula_repl.api.functions import PythonFunction

            thing = PythonFunction(name, thing, self._export)
        value = from_python(thing)
        with self.interpreter.running():
            self.interpreter.workspace.set(name, value)

    def __contains__(self, name: str) -> bool:
        return name in self.interpreter.workspace.variables

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


class UnknownVariableError(ObjectNotFoundError, KeyError):
    """Both what R code raises and what a Python mapping does."""
