"""Calling a builtin: find its method, match and convert its arguments, and wrap its result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from formula_repl.errors import MustBeError, RequirementError, RxError, as_rx_error
from formula_repl.runtime.builtins.converters import NUMERIC, Converter, Dots, UnknownChoiceError
from formula_repl.runtime.builtins.signature import Signature
from formula_repl.runtime.builtins.traits import Declaration, Invisible
from formula_repl.runtime.conditions import Jump
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import Method, find_method, find_operator_method
from formula_repl.runtime.evaluator import Dispatch, Entry, Evaluator
from formula_repl.runtime.matching import (
    DOTS,
    Formals,
    Plan,
    Written,
    check_for_misspelt_options,
    dots_of,
    option_like,
    plan_for,
    written,
)
from formula_repl.syntax.literals import backtick
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Name, Node
from formula_repl.values.coerce import describe, dispatch_classes
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import (
    Closure,
    Environment,
    Function,
    LazyDots,
    Promise,
    paired,
    share,
)
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed
from formula_repl.values.record import wrap

_FOR_OBJECTS_ONLY = frozenset(
    ("[", "[[", "$", "[<-", "[[<-", "$<-", "c", "length", "dim", "names", "rep", "is.na",
     "is.numeric", "as.numeric", "as.integer", "as.character")
)  # fmt: skip

# An argument's place in the call, its R and Python names, its converter, and if it is optional.
_Slot = tuple[int, str, str, Converter | None, bool]


class DirectEntry(Entry):
    """Runs the Python function itself."""

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        declaration: Declaration,
        signature: Signature,
        args: Written,
    ) -> None:
        super().__init__(args)
        self.name = name
        self.function = function
        self.declaration = declaration
        self.signature = signature
        self.only_measures = declaration.only_measures and self.labels == (None,)
        names = signature.formals.names
        self.may_be_misspelt = names[:1] == (DOTS,) and any(
            label and label not in names and option_like(label, names) for label in self.labels
        )
        # Matching waits for the first run, since arguments that are meant for a method may not fit.
        self.plan: Plan | None = None
        self.slots: list[_Slot] = []

    def run(
        self,
        evaluator: Evaluator,
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        plan, signature = self.plan or self._match(promises), self.signature
        keywords: dict[str, Any] = {}
        try:
            for place, name, python_name, convert, is_optional in self.slots:
                promise = promises[place]
                if (value := promise.held) is None and is_optional and promise.is_empty:
                    continue
                if convert is None:
                    keywords[python_name] = promise
                    continue
                if value is None:
                    value = promise.held = promise.code(promise.env)
                if type(value) in BARE_KINDS:
                    value = boxed(value)
                try:
                    keywords[python_name] = convert(value, env)
                except RxError as error:
                    raise self._rejection(error, name, value, promise.node) from None
            if signature.dots_name:
                collect = _lazy_dots if signature.dots_are_lazy else _forced_dots
                keywords[signature.dots_name] = collect(plan, promises)
            if signature.context_name:
                match = signature.formals, plan, promises
                context = Context(evaluator, env, call, self.name, match, dispatch)
                keywords[signature.context_name] = context
            evaluator.conditions.call = call
            result = self.function(**keywords)
            if self.may_be_misspelt:
                check_for_misspelt_options(signature.formals, dots_of(plan, promises))
        except UnknownChoiceError as error:
            message = f'{self.name}() has no option "{error.text}" here: it {error.message}'
            raise RxError(message, error.span) from None
        except (RxError, Jump, BrokenPipeError):
            raise
        except Exception as error:
            raise as_rx_error(error, f"{backtick(self.name)}()") from error
        if result is None or type(result) is Invisible:
            evaluator.visible = False
            return NULL if result is None else bare(wrap(result.value))
        if not self.declaration.keeps_visibility:
            evaluator.visible = True
        if isinstance(result, Value):
            return bare(result)
        return result if type(result) in BARE_KINDS else bare(wrap(result))

    def _match(self, promises: Sequence[Promise]) -> Plan:
        signature = self.signature
        plan = plan_for(signature.formals, written(self.labels, promises))
        for name in signature.required:
            if name not in plan.places:
                raise RxError(f'argument "{name}" is missing, with no default')
        self.slots = [
            (place, name, *signature.parameters[name][:2], name not in signature.required)
            for name, place in plan.places.items()
        ]
        self.plan = plan
        return plan

    def _rejection(self, error: RxError, parameter: str, value: Value, node: Node) -> RxError:
        message = error.message
        if isinstance(error, MustBeError):
            message += f", not {describe(value)}"
        if isinstance(error, RequirementError):
            message = f"'{parameter}' of {self.name.removesuffix('.default')}() {message}"
        hint = error.hint
        needs_numbers = isinstance(error, MustBeError) and error.expected == NUMERIC
        if self.declaration.group == "Math" and needs_numbers:
            # R's words, since scripts catch this error and print it.
            message, hint = "non-numeric argument to mathematical function", f"{message}. {hint}"
        return RxError(message, error.span or node.span, hint=hint.strip())


class PreparingEntry(DirectEntry):
    """Lets the builtin rewrite its arguments before they are matched."""

    def run(
        self,
        evaluator: Evaluator,
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        arguments = given = paired(self.labels, promises)
        if self.declaration.prepare:
            arguments = self.declaration.prepare(list(given), self.signature.formals)
        if arguments == given:
            return super().run(evaluator, function, promises, call, env, dispatch)
        args = [(name, promise.node) for name, promise in arguments]
        entry = DirectEntry(self.name, self.function, self.declaration, self.signature, args)
        return entry.run(evaluator, function, [p for _, p in arguments], call, env, dispatch)


class ReorderingEntry(Entry):
    """Runs some arguments ahead of the rest."""

    def __init__(
        self, behind: Entry, first: Sequence[str], formals: Formals, args: Written
    ) -> None:
        super().__init__(args)
        self.behind, self.places = behind, list[int]()
        # Arguments that do not fit are for `behind` to report.
        with suppress(RxError):
            plan = plan_for(formals, args)
            places = {DOTS: plan.dots} | {name: [place] for name, place in plan.places.items()}
            self.places = [place for name in first for place in places.get(name, ())]

    def run(
        self,
        evaluator: Evaluator,
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        for place in self.places:
            if type(promises[place].node) is Call:
                promises[place].force()
        return self.behind.run(evaluator, function, promises, call, env, dispatch)


class DispatchingEntry(Entry):
    """Runs a generic's method for the class of its subject, or else the default."""

    def __init__(self, default: DirectEntry, args: Written) -> None:
        super().__init__(args)
        self.default = default
        self.only_measures = default.only_measures
        self.group = default.declaration.group
        self.generic = default.declaration.generic_of(default.name)
        # As in R, these never dispatch on a value that has no class attribute.
        self.is_for_objects = bool(self.group) or self.generic in _FOR_OBJECTS_ONLY
        self.has_lazy_methods = not self.is_for_objects
        self.subject = _subject(default.signature.formals.names[0], args)
        # The sorts of plain value that the library is known to have no method for.
        self._defaulted: set[object] = set()

    def run(
        self,
        evaluator: Evaluator,
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        if dispatch is not None or (found := self._method(evaluator, promises, env)) is None:
            return self.default.run(evaluator, function, promises, call, env, dispatch)
        method, dispatch = found
        if self.only_measures and isinstance(method, Closure):
            share(promises[0].force())
        if self.generic in ("$", "$<-"):
            promises = _with_member_as_text(promises, env)
        entry = evaluator.entry(method, written(self.labels, promises))
        return entry.run(evaluator, method, promises, call, env, dispatch)

    def _method(
        self, evaluator: Evaluator, promises: Sequence[Promise], env: Environment
    ) -> Method | None:
        if self.group == "Ops":
            return find_operator_method(self.generic, [p.force() for p in promises], env)
        if self.subject is None:
            return None
        subject = promises[self.subject]
        if (held := subject.held) is None:
            held = subject.held = subject.code(subject.env)
        sort: object = None
        if type(held) in BARE_KINDS or "class" not in held.attrs:
            if self.is_for_objects:
                return None
            sort = _sort_of(held)
            if sort in self._defaulted and self.generic not in evaluator.rebound:
                return None
        found = self._search(boxed(held), promises, env)
        if found is None and sort is not None and not self.default.declaration.ahead:
            self._defaulted.add(sort)
        return found

    def _search(self, value: Value, promises: Sequence[Promise], env: Environment) -> Method | None:
        classes = dispatch_classes(value)
        if ahead := self.default.declaration.ahead:
            classes = [*ahead(paired(self.labels, promises)), *classes]
        # R knows as.numeric by its other name, so that is how scripts name their methods.
        other = "as.double" if self.generic == "as.numeric" else self.group
        return find_method(self.generic, classes, env, other)


def _sort_of(plain: Held) -> object:
    """What decides the classes that S3 tries for a value with none, if it is a vector."""
    if not isinstance(plain, Vector):
        return BARE_KINDS.get(type(plain))
    return (plain.kind, len(plain.attrs["dim"])) if "dim" in plain.attrs else plain.kind


def _subject(first: str, args: Written) -> int | None:
    """The argument to dispatch on: that for the first parameter, or else the first given."""
    labels = [name for name, _ in args]
    if not labels:
        return None
    wanted = first if first in labels and first != DOTS else None
    place = labels.index(wanted) if wanted in labels else 0
    return None if args[place][1] is EMPTY else place


def _lazy_dots(plan: Plan, promises: Sequence[Promise]) -> LazyDots:
    return LazyDots(dots_of(plan, promises))


def _forced_dots(plan: Plan, promises: Sequence[Promise]) -> Dots:
    labels, values = [], []
    for place in plan.dots:
        if (promise := promises[place]).node is not EMPTY:
            labels.append(plan.labels[place])
            values.append(promise.force())
    return Dots.of(labels, values)


def _with_member_as_text(promises: Sequence[Promise], env: Environment) -> Sequence[Promise]:
    """A method for `$` is given the name after it as a string."""
    if len(promises) < 2 or not isinstance(member := promises[1].node, Name):
        return promises
    text = Promise.of(wrap(member.name), env, Constant(member.name))
    return [promises[0], text, *promises[2:]]
