"""What reading and writing need from a session, and what stands for a value it cannot use."""

import struct
from typing import Any, Protocol

from formula_repl.errors import RxError
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Value, strings
from formula_repl.values.environment import Environment, Function, Promise

# How reading fails on bytes that make no sense.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, struct.error)


class Host(Protocol):
    """Files refer to the workspace, builtins and Python's classes by name, and never hold them."""

    # The pandas indexes behind row names, which a pickle keeps beside the bytes. None for a file.
    origins: list[Any] | None

    @property
    def workspace(self) -> Environment: ...
    @property
    def library(self) -> Environment: ...
    def builtin_name(self, function: Function) -> str | None: ...
    def builtin_named(self, name: str) -> Value | None: ...
    def promise(self, code: Node, env: Environment) -> Promise: ...
    def class_name(self, kind: type) -> str | None: ...
    def class_named(self, name: str) -> type | None: ...


def is_package(env: Environment) -> bool:
    return env.label.startswith("package:")


class LaterVersionError(Exception):
    """A stored object has a version, a class or a field that is not known here."""


class UnsavableError(RxError):
    """A value has no stored form. `what` describes it, as in "a progress bar"."""

    def __init__(self, what: str) -> None:
        super().__init__(f"cannot save {what}")
        self.what = what


class Unusable(Value):
    """Holds the place of something in a file that is of no use here, so the rest can load."""

    type_name = "unusable"

    def __init__(self, what: str, hint: str = "", stored: Value | None = None) -> None:
        self.what = what
        self.hint = hint
        # What to write if it is saved again, where the file's contents could be kept.
        self.stored = stored
        # Any function's error names the first class: "must be ..., not a fit made by R".
        noun = what.removeprefix("a ").removeprefix("an ")
        self.attrs = {"class": strings([noun, "unusable_object"])}

    def error(self, subject: str) -> RxError:
        return RxError(f"{subject} {self.what}, which cannot be used here", hint=self.hint)
