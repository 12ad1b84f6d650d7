"""Calling a function that is written in R."""

from collections.abc import Sequence

from formula_repl.errors import ENDLESS_RECURSION, RxError
from formula_repl.runtime.evaluator import ENDED, CallFrame, Dispatch, Entry, Evaluator, Return
from formula_repl.runtime.matching import (
    DOTS,
    Formals,
    Shape,
    Written,
    dots_of,
    plan_for,
    remember,
    shape_of,
)
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Lambda, Node
from formula_repl.values.core import Scalar
from formula_repl.values.environment import (
    Closure,
    Code,
    CompiledPromise,
    Environment,
    LazyDots,
    Promise,
    never_run,
    notice_bindings,
)
from formula_repl.values.held import Held, bare
from formula_repl.values.language import constant_value

MAX_CALL_DEPTH = 2_000


def closure_entry(evaluator: Evaluator, definition: Lambda, args: Written) -> Entry:
    procedure: _Procedure | None = definition.compiled
    if procedure is None or procedure.evaluator is not evaluator:
        procedure = definition.compiled = _Procedure(evaluator, definition)
    entries, shape = procedure.entries, shape_of(args)
    return entries.get(shape) or remember(entries, shape, _ClosureEntry(procedure, args))


class _Procedure:
    """A definition compiled, once for all the closures that it makes."""

    def __init__(self, evaluator: Evaluator, definition: Lambda) -> None:
        self.evaluator = evaluator
        self.formals = Formals.of([name or "" for name, _ in definition.parameters])
        notice_bindings(self.formals.names)
        self.body = evaluator.compile(definition.body, "return")
        self.entries: dict[Shape, Entry] = {}
        # What stands for an absent argument: a promise that all calls share, or else code.
        self.stand_ins: dict[str, Promise] = {}
        self.defaults: dict[str, tuple[Node, Code]] = {}
        for name, default in definition.parameters:
            if name is None or name == DOTS:
                continue
            if default is EMPTY:
                self.stand_ins[name] = CompiledPromise(EMPTY, evaluator.library, _complaint(name))
            elif isinstance(default, Constant):
                held = bare(constant_value(default))
                self.stand_ins[name] = CompiledPromise(default, evaluator.library, never_run, held)
                self.stand_ins[name].is_default = True
            else:
                self.defaults[name] = default, _not_circular(default, evaluator.compile(default))


class _ClosureEntry(Entry):
    def __init__(self, procedure: _Procedure, args: Written) -> None:
        super().__init__(args)
        self.body = procedure.body
        self.plan = plan_for(procedure.formals, args)
        given = self.plan.places
        self.places = list(given.items())
        self.stand_ins = {name: p for name, p in procedure.stand_ins.items() if name not in given}
        self.defaults = [(name, *d) for name, d in procedure.defaults.items() if name not in given]
        self.has_dots = DOTS in procedure.formals.names

    def run(  # type: ignore[override]
        self,
        evaluator: Evaluator,
        function: Closure,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        frames = evaluator.frames
        if len(frames) >= MAX_CALL_DEPTH:
            raise RxError(
                f"evaluation nested too deeply: over the limit of {MAX_CALL_DEPTH:,} calls",
                hint=ENDLESS_RECURSION,
            )
        variables: dict[str, Held] = self.stand_ins.copy()
        for name, place in self.places:
            variables[name] = promises[place]
        # Filled in here, since a call of `__init__` would slow every call in R.
        frame = object.__new__(CallFrame)
        frame.parent = function.env
        frame.variables = variables
        frame.function = function
        frame.call = call
        frame.plan = self.plan
        frame.promises = promises
        frame.caller = env
        frame.dispatch = dispatch
        frame.on_exit = ()
        for name, node, code in self.defaults:
            default = variables[name] = CompiledPromise(node, frame, code)
            default.is_default = True
        if self.has_dots:
            variables[DOTS] = LazyDots(dots_of(self.plan, promises))
        if dispatch is not None:
            variables[".Generic"] = Scalar("character", dispatch.generic)
        frames.append(frame)
        try:
            return self.body(frame)
        except Return as jump:
            if jump.env is not frame:
                raise
            return jump.result
        except RxError as error:
            error.callers.append(call)
            raise
        finally:
            try:
                if frame.on_exit and (result := _run_on_exit(evaluator, frame)) is not None:
                    return result  # noqa: B012
            finally:
                frames.pop()
                frame.caller = ENDED


def _run_on_exit(evaluator: Evaluator, frame: CallFrame) -> Held | None:
    """What `return` gives there takes the place of the result, and even of an error."""
    visible, result = evaluator.visible, None
    for node in frame.on_exit:
        try:
            evaluator.evaluate(node, frame)
        except Return as jump:
            if jump.env is not frame:
                raise
            visible, result = evaluator.visible, jump.result
    evaluator.visible = visible
    return result


def _complaint(name: str) -> Code:
    def complain(_env: Environment) -> Held:
        raise RxError(f'argument "{name}" is missing, with no default')

    return complain


def _not_circular(default: Node, code: Code) -> Code:
    running: set[Environment] = set()

    def guarded(env: Environment) -> Held:
        if env in running:
            raise RxError("this argument's default refers to itself", default.span)
        running.add(env)
        try:
            return code(env)
        finally:
            running.remove(env)

    return guarded
