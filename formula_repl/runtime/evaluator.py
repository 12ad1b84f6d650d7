"""A session's workspace and call stack, and the ways to run code and call functions in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar, cast

from formula_repl.errors import ENDLESS_RECURSION, RxError
from formula_repl.runtime.conditions import Conditions, Jump
from formula_repl.runtime.console import Console
from formula_repl.runtime.hints import function_hint
from formula_repl.runtime.matching import DOTS, Formals, Matched, Plan, Written, plan_for
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Lambda, Name, Node
from formula_repl.values.core import Value
from formula_repl.values.environment import (
    Argument,
    Closure,
    Code,
    Environment,
    Function,
    HostFunction,
    LazyDots,
    Promise,
    paired,
)
from formula_repl.values.held import Held, bare, boxed

# For builtins that run code or call one another, with no call of an R function to count.
_MAX_EVALUATION_DEPTH = 4_000

# A builtin's answer to an ordinary case, or None. See `builtin`.
QuickRoute = Callable[..., Held | None]


class SessionState:
    """Something a library topic keeps for the length of a session, such as the random stream."""

    # Whether others may still need it as they close.
    closes_last = False

    def after_run(self) -> None:
        """A script, a chunk or an entry at the prompt has ended, perhaps with an error."""

    def close(self) -> None:
        """The session is ending."""


State = TypeVar("State", bound=SessionState)


class Dispatch(NamedTuple):
    """How a method was reached, for `NextMethod`."""

    generic: str
    remaining_classes: Sequence[str]


class Entry:
    """A way into a function, made ready for arguments of one shape."""

    # May the first argument be lent, rather than shared?
    only_measures = False
    # Could a method for the first argument's class leave the others unevaluated?
    has_lazy_methods = False

    def __init__(self, args: Written) -> None:
        self.labels = tuple([name for name, _ in args])

    def run(
        self,
        evaluator: "Evaluator",
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        arguments = paired(self.labels, promises)
        return bare(cast(Primitive, function).invoke(evaluator, arguments, call, env, dispatch))


class HostEntry(Entry):
    def __init__(self, function: HostFunction, args: Written) -> None:
        super().__init__(args)
        self.compute = function.compute
        self.places = plan_for(Formals.of(function.parameters), args).places
        if lacking := [name for name in function.parameters if name not in self.places]:
            raise RxError(f'argument "{lacking[0]}" is missing, with no default')

    def run(
        self,
        evaluator: "Evaluator",
        function: Function,
        promises: Sequence[Promise],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Held:
        result = self.compute(*[promises[place].force() for place in self.places.values()])
        evaluator.visible = True
        return bare(result)


class Primitive(Function):
    """A function written in Python. It defines `invoke`, or else has entries of its own."""

    type_name = "builtin"

    def entry(self, args: Written) -> Entry:
        return Entry(args)

    def invoke(
        self,
        evaluator: "Evaluator",
        arguments: list[Argument],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None,
    ) -> Value:
        return evaluator.apply(self, arguments, call, env, dispatch)


ENDED = Environment(None)


class CallFrame(Environment):
    """A call of a closure, which is also the environment of its variables. See `closures.py`."""

    function: Closure
    call: Call
    plan: Plan
    promises: Sequence[Promise]
    # `ENDED` once the call has, so that a frame that lives on keeps no other alive.
    caller: Environment
    dispatch: Dispatch | None
    on_exit: Sequence[Node]

    @property
    def env(self) -> Environment:
        return self

    @property
    def matched(self) -> Matched:
        return Matched(self.plan, self.promises)

    @property
    def arguments(self) -> list[Argument]:
        return paired(self.plan.labels, self.promises)


class Return(Jump):
    def __init__(self, env: Environment, result: Held) -> None:
        self.env = env
        self.result = result


def formals_of(closure: Closure) -> Formals:
    return _formals_of(closure.definition)


@lru_cache(maxsize=512)
def _formals_of(definition: Lambda) -> Formals:
    return Formals.of([name or "" for name, _ in definition.parameters])


class Evaluator(ABC):
    """`Interpreter` completes this with the compiler, which is built on it."""

    def __init__(self, library: Environment, console: Console) -> None:
        self.library = library
        self.workspace = Environment(library)
        self.workspace.label = "R_GlobalEnv"
        library.set(".GlobalEnv", self.workspace)
        # The operators and generics that this session may have given a meaning of its own.
        self.rebound: set[str] = set()
        self.console = console
        self.conditions = Conditions(console)
        self.frames: list[CallFrame] = []
        self.depth = 0
        # Should the top level print the value that was just computed?
        self.visible = True
        self.states: dict[type[SessionState], SessionState] = {}

    def state(self, kind: type[State]) -> State:
        """This session's one instance of `kind`, made on first use."""
        if (state := self.states.get(kind)) is None:
            state = self.states[kind] = kind()
        return state  # type: ignore[return-value]

    @abstractmethod
    def compile(self, node: Node, ending: str = "") -> Code:
        """`ending` is "return" or "next" where the function or the loop's turn ends anyway."""

    @abstractmethod
    def entry(self, function: Function, args: Written) -> Entry: ...

    def evaluate(self, node: Node, env: Environment) -> Value:
        self.descend()
        try:
            return boxed(self._code_for(node)(env))
        finally:
            self.depth -= 1

    def descend(self) -> None:
        """Count one more level of `depth`, which the caller takes off again."""
        if self.depth >= _MAX_EVALUATION_DEPTH:
            raise RxError("evaluation nested too deeply", hint=ENDLESS_RECURSION)
        self.depth += 1

    def _code_for(self, node: Node) -> Code:
        if type(node) is Lambda:
            return self.compile(node)
        owner, code = node.compiled or (None, None)
        if owner is not self or code is None:
            code = self.compile(node)
            # Most code runs once. Kept on its node, it would hold data until the next collection.
            node.compiled = (self, code) if node.compiled else (None, None)
        return cast(Code, code)

    def function_named(self, name: str, env: Environment, place: Node = EMPTY) -> Function:
        if (function := env.find_function(name)) is not None:
            return function
        hint = function_hint(name, env)
        raise RxError(f'could not find function "{name}"', place.span, hint=hint)

    def arguments(self, args: Sequence[Arg], env: Environment) -> list[Argument]:
        """Promises for a call's arguments, with any `...` spread out."""
        arguments = []
        for name, node in args:
            if type(node) is Name and node.name == DOTS:
                arguments += self.dots(env).arguments
            else:
                arguments.append(Argument(name, Promise(node, env, self.evaluate)))
        return arguments

    def dots(self, env: Environment) -> LazyDots:
        if not isinstance(dots := env.held(DOTS), LazyDots):
            raise RxError("'...' used outside a function that has it")
        return dots

    def apply(
        self,
        function: Function,
        arguments: Iterable[tuple[str | None, Promise]],
        call: Call,
        env: Environment,
        dispatch: Dispatch | None = None,
    ) -> Value:
        args, promises = [], []
        for name, promise in arguments:
            args.append((name, promise.node))
            promises.append(promise)
        return boxed(self.entry(function, args).run(self, function, promises, call, env, dispatch))

    def frame_of(self, env: Environment) -> CallFrame | None:
        """The running call whose local environment this is."""
        return env if isinstance(env, CallFrame) and env.caller is not ENDED else None
