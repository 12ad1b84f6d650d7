"""Tab completion and the signature in the toolbar. They never run the user's code."""

import os
import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from formula_repl.datasets.shipped import shipped_names
from formula_repl.errors import RxError
from formula_repl.formula.new_rows import row_inputs
from formula_repl.library.catalogue import Library
from formula_repl.models.protocol import Model
from formula_repl.repl.cursor import Cursor, OpenCall, names_in
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.console import SilentConsole
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.runtime.matching import DOTS
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.literals import backtick, is_syntactic
from formula_repl.syntax.nodes import EMPTY, variable_names
from formula_repl.values.coerce import dispatch_classes
from formula_repl.values.collation import text_key
from formula_repl.values.core import Value, Vector, is_list
from formula_repl.values.environment import Closure, Environment, Promise
from formula_repl.values.frame import is_frame
from formula_repl.values.record import Record
from formula_repl.working_folder import WorkingFolder

_NAME = r"(?:`[^`]+`|[\w.]+)"
_CALL = rf"(?P<function>[\w.]+)\(\s*(?P<subject>(?:{_NAME}\$)*{_NAME})\s*\)\$"
_TYPED = re.compile(rf"(?:{_CALL})?(?P<path>(?:{_NAME}[$@])*)(?P<word>`[^`]*|[\w.]*)$")
# Quick to work out from a fit, and with no effects, so their parts can be offered.
_DESCRIBE_A_FIT = {"summary", "anova", "tidy", "glance", "family", "model.frame", "ranef", "coef"}
_TAKE_PREDICTORS = {"predict", "residuals", "resid", "mse", "rmse"}


class WorkspaceCompleter(Completer):
    def __init__(self, workspace: Environment, folder: WorkingFolder | None = None) -> None:
        self.workspace = workspace
        self.folder = folder or WorkingFolder()

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        cursor = Cursor.after(document.text_before_cursor)
        if cursor.string is not None:
            typed_path = os.path.join(self.folder.path, os.path.expanduser(cursor.string))
            yield from PathCompleter().get_completions(Document(typed_path), event)
            return
        typed = _TYPED.search(document.current_line_before_cursor[-200:])
        if cursor.in_comment or typed is None:
            return
        word, offered = typed["word"], set[str]()
        path = names_in(typed["path"])
        if typed["function"]:
            subject = self._reach(names_in(typed["subject"]))
            candidates = _members(_part(_described(typed["function"], subject), path))
        elif path:
            candidates = _members(self._reach(path))
        else:
            candidates = self._candidates(cursor, document.text, word)
        for name, suffix, kind in candidates:
            if name.startswith(word.lstrip("`")) and name + suffix not in offered:
                offered.add(name + suffix)
                yield Completion(backtick(name) + suffix, -len(word), display_meta=kind)

    def signature(self, text_before_cursor: str) -> str:
        """The call that the cursor is in, with its parameters; or ""."""
        call = Cursor.after(text_before_cursor).call
        if call is None or (parameters := self._parameters(call)) is None:
            return ""
        return f"{call.function}({', '.join(parameters.values())})"

    def _candidates(self, cursor: Cursor, entry: str, word: str) -> Iterator[tuple[str, str, str]]:
        """The likeliest first: each a name, what to type after it, and what it is."""
        call = cursor.calls[-1] if cursor.calls else None
        if call is not None and len(call.arguments[-1]) <= bool(word):
            for name in self._predictors(call):
                yield from [(name, " = ", "predictor")] * (name not in call.named)
            for name in [*(self._parameters(call) or ())][bool(call.subject) :]:
                yield from [(name, " = ", "argument")] * (name not in {*call.named, DOTS})
        if call is not None:
            for frame in self._frames(entry, cursor.in_formula):
                yield from ((name, "", "column") for name in frame.names or ())
        for scope in self.workspace.chain():
            if word or (scope is self.workspace and not cursor.in_formula):
                fitting = (name for name in scope.names() if name.startswith(word.lstrip("`")))
                # Shortest first puts a function before its methods and variants.
                names = sorted(fitting, key=lambda name: (len(name), text_key(name)))
                shown = names if scope is self.workspace else filter(is_syntactic, names)
                yield from ((name, "", "") for name in shown)

    def _reach(self, path: list[str]) -> Value | None:
        return _part(self._look_up(path[0]), path[1:])

    def _frames(self, entry: str, in_formula: bool) -> list[Vector]:
        """The data frames that the entry names; in a formula with none yet, those it could mean."""
        names = names_in(entry)
        if (named := self._frames_among(names)) or not in_formula:
            return named
        known = self._frames_among([*self.workspace.names(), *shipped_names()])
        fitting = [frame for frame in known if set(frame.names or ()) & set(names[:-1] or names)]
        return fitting or self._frames_among(self.workspace.names())

    def _frames_among(self, names: Iterable[str]) -> list[Vector]:
        values = map(self._look_up, names)
        return [value for value in values if isinstance(value, Vector) and is_frame(value)]

    def _predictors(self, call: OpenCall) -> list[str]:
        subject = self._look_up(call.subject) if call.function in _TAKE_PREDICTORS else None
        if not (fit := Model.behind(subject)):
            return []
        response = set(variable_names(fit.terms.variables[0]))
        response -= set(variable_names(fit.terms.formula.right))
        unwanted = response if call.function == "predict" else set()
        return [name for name in row_inputs(fit.frame) if name not in unwanted]

    def _parameters(self, call: OpenCall) -> dict[str, str] | None:
        """Each parameter with its default, for the method that the first argument would choose."""
        function: Value | None = self.workspace.find_function(call.function)
        if (
            isinstance(function, Builtin)
            and function.is_generic
            and (x := self._look_up(call.subject))
        ):
            method = find_method(function.declaration.names[0], dispatch_classes(x), self.workspace)
            function = function if method is None else method[0]
        if isinstance(function, Builtin):
            return dict(
                zip(function.signature.formals.names, function.signature.describe(), strict=True)
            )
        if not isinstance(function, Closure):
            return None
        return {
            name: name if default is EMPTY else f"{name} = {deparse(default)}"
            for name, default in function.definition.parameters
            if name
        }

    def _look_up(self, name: str) -> Value | None:
        binding = self.workspace.peek(name)
        return binding.value if isinstance(binding, Promise) else binding


def _part(value: Value | None, path: list[str]) -> Value | None:
    for name in path:
        value = value.get(name) if isinstance(value, Vector) and is_list(value) else None
    return value


def _members(value: Value | None) -> Iterator[tuple[str, str, str]]:
    if isinstance(value, Vector) and is_list(value):
        yield from ((name, "", "") for name in value.names or () if name)


def _described(function: str, fit: Value | None) -> Value | None:
    """Worked out in a session of its own, so that the user's sees no warning and no change."""
    if function not in _DESCRIBE_A_FIT or not isinstance(fit, Record):
        return None
    try:
        with Interpreter(Library(), SilentConsole()).running() as context:
            return context.call(function, fit)
    except RxError:
        return None
