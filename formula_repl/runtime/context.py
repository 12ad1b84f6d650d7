"""What a builtin can ask of the session that called it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat

from formula_repl.errors import RxError
from formula_repl.printing.style import Style
from formula_repl.runtime.console import Console
from formula_repl.runtime.evaluator import CallFrame, Dispatch, Evaluator, State
from formula_repl.runtime.matching import Formals, Matched, Plan
from formula_repl.runtime.options import Options
from formula_repl.syntax.nodes import Arg, Call, Constant, Embedded, Name, Node
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import (
    CompiledPromise,
    Environment,
    Function,
    Promise,
    never_run,
)
from formula_repl.values.held import BARE_KINDS, Held, bare, boxed
from formula_repl.values.record import Wrappable, wrap

_NOTHING_MATCHED = Formals.of(()), Plan((), {}, ()), ()
# For `repeater`: an argument whose code is its value, as with `call`.
OWN_VALUE = Name("value")


class Context:
    """One call of a builtin: where it was made from, and the session it runs in."""

    def __init__(
        self,
        evaluator: Evaluator,
        env: Environment,
        node: Call,
        name: str = "",
        match: tuple[Formals, Plan, Sequence[Promise]] = _NOTHING_MATCHED,
        dispatch: Dispatch | None = None,
    ) -> None:
        self.evaluator = evaluator
        self.env = env
        self.node = node
        # Which of the builtin's names it was called by.
        self.name = name
        self._formals, self._plan, self._promises = match
        # In a method, the generic that led here, such as "+" in `Ops.factor`.
        self.generic = dispatch.generic if dispatch else name

    @property
    def frame(self) -> CallFrame:
        """The R function that this call was made from."""
        scope: Environment | None = self.env
        while scope is not None:
            if (frame := self.evaluator.frame_of(scope)) is not None:
                return frame
            scope = scope.parent
        raise RxError(f"{self.name}() can be used only inside a function")

    @property
    def console(self) -> Console:
        return self.evaluator.console

    @property
    def style(self) -> Style:
        """The printing options in force."""
        return self.state(Options).style

    def state(self, kind: type[State]) -> State:
        return self.evaluator.state(kind)

    def option(self, name: str) -> Value:
        return self.state(Options).values.get(name, NULL)

    def write(self, text: str) -> None:
        self.console.write(text)

    def write_lines(self, lines: Iterable[str]) -> None:
        self.write("".join(line + "\n" for line in lines))

    def evaluate(self, node: Node, env: Environment | None = None) -> Value:
        return self.evaluator.evaluate(node, env or self.env)

    def code_of(self, parameter: str) -> Node | None:
        """What the caller wrote for a parameter, by its R name, or None if nothing."""
        place = self._plan.places.get(parameter)
        return None if place is None else self._promises[place].node

    def value_of(self, parameter: str) -> Value:
        """A parameter's argument before it was converted."""
        place = self._plan.places.get(parameter)
        return NULL if place is None else self._promises[place].force()

    def matched_call(self) -> Call:
        """This call as `match.call()` gives it."""
        return Matched(self._plan, self._promises).as_call(self.node.function, self._formals)

    def call_with_dots(self, first: str, last: str) -> Call:
        """The same, where R takes the parameters from `first` to `last` in `...`, unsorted."""
        matched, names = Matched(self._plan, self._promises), self._formals.names
        start, stop = names.index(first), names.index(last) + 1
        given = [name for name in names[start:stop] if name in matched.bound]
        given.sort(key=lambda name: self._promises.index(matched.bound[name]))
        formals = self._formals._replace(names=(*names[:start], *given, *names[stop:]))
        return matched.as_call(self.node.function, formals)

    def call(self, function: Function | str, /, *args: Wrappable, **named: Wrappable) -> Value:
        """Call an R function. A `Promise` is passed on unevaluated.

        A name is the library's, whatever the script has defined. Its S3 methods are the caller's.
        """
        return self.call_with(function, [*zip(repeat(None), args), *named.items()])

    def call_with(
        self, function: Function | str, args: Iterable[tuple[str | None, Wrappable]]
    ) -> Value:
        """Like `call`, for arguments as (name, value) pairs."""
        head = Name(function if isinstance(function, str) else "FUN", self.node.span)
        if isinstance(function, str):
            function = self.evaluator.function_named(function, self.evaluator.library)
        written, promises = [], []
        for name, arg in args:
            if not isinstance(arg, Promise):
                value = wrap(arg)
                arg = CompiledPromise(Embedded(value), self.env, never_run, bare(value))
            written.append(tuple.__new__(Arg, (name, arg.node)))
            promises.append(arg)
        call = Call(head, tuple(written), self.node.span)
        self.evaluator.descend()
        try:
            entry = self.evaluator.entry(function, call.args)
            return boxed(entry.run(self.evaluator, function, promises, call, self.env, None))
        finally:
            self.evaluator.depth -= 1
            self.evaluator.conditions.call = self.node

    def calling(
        self, function: Function, dots: Iterable[tuple[str | None, Value]], count: int = 1
    ) -> Callable[..., Value]:
        """Like `call` with so many arguments and then `dots`, for calls that come in thousands."""
        fixed = [(name, Promise.of(value, self.env)) for name, value in dots]
        run = self.repeater(function, [Arg(None, OWN_VALUE)] * count, fixed)
        return lambda *args: boxed(run(*map(bare, map(wrap, args))))

    def repeater(
        self,
        function: Function,
        varying: Sequence[Arg],
        fixed: Iterable[tuple[str | None, Promise]] = (),
    ) -> Callable[..., Held]:
        """A way to call a function many times, matching its arguments once.

        It takes a `Held` for each of `varying`, which says how that argument is written.
        """
        evaluator, env, given = self.evaluator, self.env, list(fixed)
        args = (*varying, *(Arg(name, promise.node) for name, promise in given))
        call = Call(Name("FUN", self.node.span), args, self.node.span)
        nodes, rest = [node for _, node in varying], [promise for _, promise in given]
        conditions, own_call, entry = evaluator.conditions, self.node, None

        def with_promises(promises: list[Promise]) -> Held:
            nonlocal entry
            # With nothing to call it on, arguments that do not fit are no error.
            if entry is None:
                entry = evaluator.entry(function, args)
            result = entry.run(evaluator, function, promises, call, env, None)
            conditions.call = own_call
            return result

        def with_one(held: Held) -> Held:
            return with_promises([CompiledPromise(nodes[0], env, never_run, held), *rest])

        def with_any(*helds: Held) -> Held:
            promises: list[Promise] = []
            for node, held in zip(nodes, helds, strict=False):
                if node is OWN_VALUE:
                    node = Constant(held) if type(held) in BARE_KINDS else Embedded(held)
                promises.append(CompiledPromise(node, env, never_run, held))
            return with_promises(promises + rest)

        return with_one if len(nodes) == 1 and nodes[0] is not OWN_VALUE else with_any
