"""Find, without running a script, what it needs and we lack: functions, arguments and data sets.

Only its `library` and `data` calls are run, in a workspace of their own. Where a script could be
right in a way that its text does not show, nothing is reported.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from formula_repl.errors import RxError, Source, Span
from formula_repl.io.text import read_text
from formula_repl.library.catalogue import Library, entries, load
from formula_repl.library.origins import homes_of
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import UnknownChoiceError
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.compiler.rules import SYNTAX
from formula_repl.runtime.console import SilentConsole
from formula_repl.runtime.hints import DATA_TABLE_HINT, function_hint, variable_hint
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.runtime.matching import plan_for
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Constant,
    Lambda,
    Name,
    Node,
    function_name,
    head_of,
    walk,
)
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Value, scalar

_ASSIGNMENTS = ("<-", "=", "<<-")
_PIPES = ("%>%", "%<>%", "%T>%")
# What stands inside these is not run, or is in a language of its own, as a plot's label is.
_QUOTING = {
    "quote",
    "expression",
    "bquote",
    "substitute",
    "alist",
    "?",
    "help",
    "quo",
    "expr",
    "join_by",
}
# What stands inside these may be meant to fail.
_CATCHING = {"try", "tryCatch"}
# Inside these, a name may be a column or an element.
_MASKING = {"with", "within", "evalq", "eval", "%$%"}
# These make variables whose names the script does not show.
_DEFINING_UNSEEN = {"load", "list2env", "source", "sys.source", "assign", "eval"}
# The families' own words, which are functions only in a formula.
_FORMULA_WORDS = set("s te i sw sw0 csw csw0 sunab l f d strata cluster Error".split())
_TAKE_DATA_FIRST = {
    "$",
    "[",
    "[[",
    "attach",
    "head",
    "str",
    "summary",
    "ggplot",
    "glimpse",
    *_PIPES,
}


class Shortfall(NamedTuple):
    span: Span | None
    message: str
    # False for a function that lets the script go on, but only stands in for R's.
    stops: bool = True


class _Place(NamedTuple):
    """What surrounds a piece of code."""

    may_fail: bool = False
    in_formula: bool = False
    is_masked: bool = False
    # Inside the arguments of a function, which might read a name as a column.
    in_call: bool = False


def shortfalls(statements: Sequence[Node]) -> list[Shortfall]:
    """The first place of each thing that is lacking."""
    checker, found = _Checker(statements), dict[str, Shortfall]()
    for statement in statements:
        for shortfall in checker.check(statement, _Place()):
            found.setdefault(shortfall.message, shortfall)
    return sorted(found.values(), key=lambda one: one.span.line if one.span else 0)


class _Checker:
    def __init__(self, statements: Sequence[Node]) -> None:
        self.interpreter = Interpreter(Library(), SilentConsole())
        self.workspace = self.interpreter.workspace
        self.functions = {*SYNTAX, *_defined_names(statements, set())}
        calls = [node for one in statements for node in walk(one) if isinstance(node, Call)]
        # Any argument's name might be that of a new column.
        self.variables = self.functions | {name for one in calls for name, _ in one.args if name}
        self.variables |= {name_in(one.operands[0]) or "" for one in calls if _assigns(one)}
        self.variables.add("params")
        called = set(map(function_name, calls))
        self.hides_variables = not called.isdisjoint(_DEFINING_UNSEEN)
        self.attaches = "attach" in called

    def check(self, node: Node, place: _Place) -> Iterator[Shortfall]:
        if isinstance(node, Lambda):
            for inner in (*(default for _, default in node.parameters), node.body):
                yield from self.check(inner, place)
        if not isinstance(node, Call) or node.head in _QUOTING:
            return
        name, operands = function_name(node), list(node.operands)
        if node.head in ("::", ":::"):
            yield from self._function(node, place)
            return
        if node.head == "if" and deparse(operands[0]) in ("FALSE", "F"):
            del operands[1]
        elif _assigns(node) and isinstance(target := operands[0], Call):
            if target.head:
                yield from self._function(Name(f"{target.head}<-", target.span), place)
            operands[:1] = target.operands
        elif node.head in _PIPES and len(operands) == 2:
            operands[1] = _piped(operands[1])
        if isinstance(node.function, Name) and node.head != ":=":
            yield from self._function(node.function, place)
        if name in ("library", "require", "p_load", "data") and name not in self.functions:
            yield from self._loading(node, place)
        if node.head == "[" and not place.may_fail and _is_for_data_table(node):
            yield Shortfall(node.span, DATA_TABLE_HINT)
        if not place.may_fail:
            yield from self._arguments(node, place)
            yield from self._data_sets(node, place)
        inside = _Place(
            place.may_fail or name in _CATCHING,
            place.in_formula or name == "~",
            place.is_masked or name in _MASKING,
            place.in_call or not (node.head in (*SYNTAX, *_PIPES, "$") or name in _TAKE_DATA_FIRST),
        )
        yield from self.check(node.function, place)
        for position, operand in enumerate(operands):
            is_column = position > 0 and name in _TAKE_DATA_FIRST
            yield from self.check(operand, inside._replace(in_call=True) if is_column else inside)

    def _value(self, function: Node) -> Value | None:
        if isinstance(function, Name):
            is_own = function.name in self.functions
            return None if is_own else self.workspace.find_function(function.name)
        if head_of(function) in ("::", ":::"):
            with suppress(RxError):
                return self.interpreter.run([function], echo=False)
        return None

    def _function(self, use: Node, place: _Place) -> Iterator[Shortfall]:
        name = use.name if isinstance(use, Name) else deparse(use).replace(":::", "::")
        if name in self.functions:
            return
        found = self._value(use)
        if isinstance(found, Builtin) and (instead := found.declaration.stands_in):
            yield Shortfall(use.span, f"{name} only stands in: it {instead}", stops=False)
        if found is not None or (place.in_formula and name in _FORMULA_WORDS):
            return
        package, _, bare = name.rpartition("::")
        homes = homes_of(bare)
        if not place.may_fail or (package in homes if package else homes):
            hint = "" if package else function_hint(name, self.workspace)
            hint = hint.replace(", and is not provided by formula-repl", "")
            yield Shortfall(use.span, f"{name} is not available{'. ' if hint else ''}{hint}")

    def _loading(self, node: Call, place: _Place) -> Iterator[Shortfall]:
        if not node.args or not all(map(_is_literal, node.args)):
            self.hides_variables = True
            return
        try:
            self.interpreter.run([node], echo=False)
        except RxError as error:
            self.variables.update(name_in(operand) or "" for operand in node.operands)
            if not place.may_fail:
                yield Shortfall(node.span, f"{error.message}. {error.hint}".strip())

    def _data_sets(self, node: Call, place: _Place) -> Iterator[Shortfall]:
        if self.hides_variables or place.is_masked:
            return
        uses = [value for name, value in node.args if name in ("data", "newdata")]
        may_be_column = (place.in_call or self.attaches) and node.head not in ("$", "attach")
        if not may_be_column and function_name(node) in _TAKE_DATA_FIRST:
            uses += node.operands[:1]
        elif not may_be_column and _assigns(node):
            uses += node.operands[1:]
        for use in uses:
            if not isinstance(use, Name) or use is EMPTY or use.name.startswith("."):
                continue
            if use.name not in self.variables and self.workspace.peek(use.name) is None:
                hint = variable_hint(use.name, self.workspace)
                message = f"{use.name} is neither defined nor a data set that is loaded. {hint}"
                yield Shortfall(use.span, message.strip())

    def _arguments(self, node: Call, place: _Place) -> Iterator[Shortfall]:
        function = self._value(node.function)
        if not isinstance(function, Builtin) or place.in_formula:
            return
        named = [Arg(name, value) for name, value in node.args if name]
        if not named:
            return
        candidates = [function]
        if function.is_generic:
            prefix = f"{function.declaration.names[0]}."
            if any(name.startswith(prefix) for name in self.functions):
                return
            methods = (load(entry) for entry in entries() if entry.name.startswith(prefix))
            candidates += (method for method in methods if isinstance(method, Builtin))
        faults = [self._fault(candidate, named) for candidate in candidates]
        if all(faults):
            yield Shortfall(node.span, f"{function_name(node)}(): {faults[0]}")

    def _fault(self, function: Builtin, named: list[Arg]) -> str:
        """Why the function would refuse these arguments, or ""."""
        if function.declaration.prepare:
            return ""
        try:
            plan = plan_for(function.signature.formals, named)
        except RxError as error:
            return f"{error.message}. {error.hint}".strip()
        for name, position in plan.places.items():
            convert, code = function.signature.parameters[name].convert, named[position].value
            if convert and isinstance(code, Constant) and isinstance(code.value, str):
                try:
                    convert(scalar(code.value), self.workspace)
                except RxError as error:
                    # Of several alternatives, the first is the cause.
                    if isinstance(error.__cause__ or error, UnknownChoiceError):
                        return f"'{name}' {error.message}, not {deparse(code)}"
        return ""


def _assigns(node: Call) -> bool:
    return node.head in _ASSIGNMENTS and len(node.args) == 2


def _is_for_data_table(subscript: Call) -> bool:
    return any(name in ("by", "keyby") or head_of(code) == ":=" for name, code in subscript.args)


def _is_literal(arg: Arg) -> bool:
    if arg.name in ("character.only", "list", "envir"):
        return False
    is_word = arg.name is None or deparse(arg.value) in ("T", "F")
    return isinstance(arg.value, Constant) or (isinstance(arg.value, Name) and is_word)


def _piped(stage: Node) -> Node:
    """After a pipe, a bare name is a call."""
    return Call(stage, (), stage.span) if isinstance(stage, Name) else stage


def _defined_names(statements: Sequence[Node], sourced: set[str]) -> Iterator[str]:
    for node in (node for statement in statements for node in walk(statement)):
        if isinstance(node, Lambda):
            yield from (name or "" for name, _ in node.parameters)
        elif isinstance(node, Call) and node.args and (name := name_in(node.args[0].value)):
            value = node.args[-1].value
            # `tree <- tree(...)` stores a result, and defines no function.
            is_result = isinstance(value, Constant) or head_of(value) == name
            if node.head == "for" or (node.head in (*_ASSIGNMENTS, "assign") and not is_result):
                yield name
            elif node.head == "source" and name not in sourced:
                sourced.add(name)
                with suppress(RxError):
                    yield from _defined_names(parse(Source(read_text(name), name)), sourced)
