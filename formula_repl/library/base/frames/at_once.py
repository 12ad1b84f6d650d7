"""Running code for all groups in one pass, with their rows end to end.

In `y - mean(y)`, `y` has a value for each row and `mean(y)` one for each group, which is spread
over its rows. Names are looked up as always, and the ordinary builtins do the work, so a
script's own `mean` is obeyed: its body is run in the same way.

Only code that has no effects is taken on. On anything else, and on any error or warning, this
declines, and the caller runs the code once for each group. That alone warns or fails.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial

from formula_repl.errors import RxError
from formula_repl.library.base.frames import group_times
from formula_repl.library.base.frames.group_calls import library_builtin
from formula_repl.library.base.frames.group_parts import (
    Case,
    DeclinedError,
    Elapsed,
    Operands,
    Part,
    PerGroup,
    PerRow,
    among,
    count_of,
    for_each_group,
    is_plain,
    is_promoted,
    merged,
    value_of,
)
from formula_repl.library.base.frames.group_sequences import replaced
from formula_repl.library.base.frames.group_values import applied
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.matching import DOTS, Formals, match_arguments
from formula_repl.syntax.nodes import EMPTY, Call, Constant, Embedded, Lambda, Name, Node, walk
from formula_repl.values.coerce import as_kind, as_vector, text_items
from formula_repl.values.core import Mask, Value, Vector, na_vector, scalar
from formula_repl.values.environment import Argument, Closure, Environment, Function, Promise
from formula_repl.values.frame import is_frame

Lazy = Callable[[], Part]

_IFELSE = Formals.of(["test", "yes", "no"])
# These take promises, but evaluate every one where it stands.
_LAZY_IN_NAME_ONLY = frozenset(["[", "[["])


class AtOnce:
    """`scopes` holds the variables that differ by group.

    `facts` answers calls such as n(). `rewritten` may put simpler code in a call's place.
    """

    def __init__(
        self,
        context: Context,
        scopes: Mapping[Environment, dict[str, Lazy]],
        facts: Mapping[str, Lazy] | None = None,
        rewritten: Callable[[Builtin, Call, Environment], Node | None] | None = None,
    ) -> None:
        self.context = context
        self.scopes = dict(scopes)
        self.facts = facts or {}
        self.rewritten = rewritten
        # The closures and callers' promises that are running, and what `...` holds in each closure.
        self._running: list[Lambda | Promise] = []
        self._dots: dict[Environment, list[Argument]] = {}
        # A default is worked out once for all groups, so what it reads must not be assigned.
        self._read_by_defaults: dict[Environment, set[str]] = {}
        self._forced: list[Promise] = []

    def attempt(self, node: Node, env: Environment) -> Part | None:
        self._forced = []
        try:
            found = self._run([node], env)
            if not isinstance(found, Value) and not is_plain(found.vector.without("names")):
                raise DeclinedError
            return found
        except (DeclinedError, RxError):
            # Code with effects may yet change what these read, before a group needs them.
            for promise in self._forced:
                promise.held = None
            return None

    def _evaluate(self, node: Node, env: Environment) -> Part:
        if isinstance(found := self._value(node, env), Elapsed):
            raise DeclinedError
        return found

    def _value(self, node: Node, env: Environment) -> Part | Elapsed:
        if isinstance(node, Name):
            return self._variable(node, env)
        if isinstance(node, Constant | Embedded | Lambda):
            return self.context.evaluate(node, env)
        if not isinstance(node, Call):
            raise DeclinedError
        if node.head in ("(", "{", "::", "if", "&&", "||"):
            return self._syntax(node, env)
        function = self._function(node.function, env)
        if isinstance(function, Closure):
            return self._run_closure(function, self._arguments(node, env))
        if not isinstance(function, Builtin):
            raise DeclinedError
        if function.name == "$" and len(node.args) == 2 and (name := name_in(node.operands[1])):
            return self._member(self._evaluate(node.operands[0], env), name, env)
        if not node.args and function.name in self.facts:
            return self.facts[function.name]()
        if self.rewritten and (simpler := self.rewritten(function, node, env)):
            return self._evaluate(simpler, env)
        return self._applied(function, self._arguments(node, env), env)

    def _applied(
        self, function: Builtin, arguments: list[Argument], env: Environment
    ) -> Part | Elapsed:
        if function.name == "ifelse":
            return applied(self.context, function, self._ifelse_operands(arguments), env)
        if function.signature.is_lazy and function.name not in _LAZY_IN_NAME_ONLY:
            raise DeclinedError
        given = [(label, self._operand(p.node, p.env)) for label, p in arguments]
        operands = [(label, part) for label, part in given if not isinstance(part, Elapsed)]
        if len(operands) < len(given):
            label, first = given[0]
            is_number = function.name in ("as.numeric", "as.double") and label is None
            if not (is_number and isinstance(first, Elapsed) and len(operands) == len(given) - 1):
                raise DeclinedError
            return group_times.as_number(first, operands)
        if group_times.chooses_units(function.name, operands):
            difftime = library_builtin(self.context, "difftime")
            return group_times.difference(
                operands, partial(applied, self.context, difftime, env=env)
            )
        if function.name == "[[" and len(operands) == 2:
            (_, holder), (_, key) = operands
            if isinstance(holder, Environment) and isinstance(key, Vector) and len(key) == 1:
                return self._member(holder, text_items(key)[0], env)
        return applied(self.context, function, operands, env)

    def _ifelse_operands(self, arguments: list[Argument]) -> Operands:
        """A branch that no element takes is not evaluated, since it may be a caller's promise."""
        bound = match_arguments(_IFELSE, arguments).bound
        if len(bound) < len(_IFELSE.names):
            raise DeclinedError
        test = self._evaluate(bound["test"].node, bound["test"].env)
        flags = as_kind(as_vector(value_of(test)), "logical")
        branches = [
            self._evaluate(branch.node, branch.env) if is_taken.any() else na_vector("logical")
            for branch, is_taken in [
                (bound["yes"], flags.data),
                (bound["no"], ~flags.data & ~flags.missing()),
            ]
        ]
        return [(None, part) for part in (test, *branches)]

    def _operand(self, node: Node, env: Environment) -> Part | Case | Elapsed:
        if isinstance(node, Call) and node.head == "~" and len(node.args) == 2:
            return Case(*(self._evaluate(side, env) for side in node.operands))
        return self._value(node, env)

    def _syntax(self, node: Call, env: Environment) -> Part:
        head, operands = node.head, node.operands
        if head in ("(", "{") and len(operands) == 1:
            return self._evaluate(operands[0], env)
        if head == "if" and len(operands) == 3:
            test, yes, no = operands
            return self._branch(
                test, env, lambda own, holds: own._evaluate(yes if holds else no, env)
            )
        if head in ("&&", "||") and len(operands) == 2:

            def side(own: AtOnce, holds: bool) -> Part:
                return own._truth(operands[1], env) if holds == (head == "&&") else scalar(holds)

            return self._branch(operands[0], env, side)
        if head == "::":
            return self.context.evaluate(node, env)
        raise DeclinedError

    def _truth(self, node: Node, env: Environment) -> Vector | PerGroup:
        """A condition that is TRUE or FALSE in each group."""
        found = self._evaluate(node, env)
        flags = for_each_group(found, 1 if isinstance(found, Value) else count_of(found))
        if flags is None or flags.kind != "logical" or flags.na is not None:
            raise DeclinedError
        return flags if isinstance(found, Value) else PerGroup(flags)

    def _branch(self, test: Node, env: Environment, run: Callable[["AtOnce", bool], Part]) -> Part:
        """Each branch is run for only the groups that take it."""
        truth = self._truth(test, env)
        flags = (truth if isinstance(truth, Vector) else truth.vector).data
        if flags.all() or not flags.any():
            return run(self, bool(flags[0]))
        return merged(flags, run(self._among(flags), True), run(self._among(~flags), False))

    def _among(self, kept: Mask) -> "AtOnce":
        def narrowed(variables: Mapping[str, Lazy]) -> dict[str, Lazy]:
            return {name: cache(partial(_among, lazy, kept)) for name, lazy in variables.items()}

        scopes = {env: narrowed(variables) for env, variables in self.scopes.items()}
        own = AtOnce(self.context, scopes, narrowed(self.facts), self.rewritten)
        own._running, own._dots = [*self._running], {**self._dots}
        own._read_by_defaults, own._forced = self._read_by_defaults, self._forced
        return own

    def _member(self, holder: Part, name: str, env: Environment) -> Part:
        """A column by way of `.data`, or a part of a list or table that all groups share."""
        if isinstance(holder, Environment) and name in self.scopes.get(holder, ()):
            return self.scopes[holder][name]()
        if not isinstance(holder, Vector) or holder.kind != "list":
            raise DeclinedError
        if holder.classes and not is_frame(holder):
            raise DeclinedError
        method = find_method("$", holder.classes, env)
        if (method and not isinstance(method[0], Builtin)) or not (found := holder.get(name)):
            raise DeclinedError
        return found

    def _variable(self, node: Name, env: Environment) -> Part:
        if node is EMPTY:
            raise DeclinedError
        for scope in env.chain():
            if node.name in self.scopes.get(scope, ()):
                return self.scopes[scope][node.name]()
            if (binding := scope.binding(node.name)) is not None:
                self._force(binding)
                return self.context.evaluate(node, scope)
        raise DeclinedError

    def _force(self, binding: Value) -> Value:
        """A caller's lazy argument is run only once its code has proved to have no effects."""
        if not isinstance(binding, Promise):
            return binding
        if binding.held is None:
            with self._entered(binding):
                if not isinstance(self._evaluate(binding.node, binding.env), Value):
                    raise DeclinedError
            self._forced.append(binding)
        return binding.force()

    @contextmanager
    def _entered(self, code: Lambda | Promise) -> Iterator[None]:
        if code in self._running:
            raise DeclinedError
        self._running.append(code)
        try:
            yield
        finally:
            self._running.pop()

    def _function(self, node: Node, env: Environment) -> Part | None:
        if not isinstance(node, Name):
            return self._evaluate(node, env)
        for scope in env.chain():
            if scope in self._dots and node.name in self.scopes[scope]:
                found = self.scopes[scope][node.name]()
            elif scope not in self.scopes and (binding := scope.binding(node.name)) is not None:
                found = self._force(binding)
            else:
                continue
            if isinstance(found, Function):
                return found
        return None

    def _arguments(self, node: Call, env: Environment) -> list[Argument]:
        arguments = []
        for label, code in node.args:
            is_dots = isinstance(code, Name) and code.name == DOTS
            if code is EMPTY or (is_dots and env not in self._dots):
                raise DeclinedError
            if is_dots:
                arguments += self._dots[env]
            else:
                arguments.append(Argument(label, Promise(code, env, self.context.evaluate)))
        return arguments

    def _run_closure(self, function: Closure, arguments: list[Argument]) -> Part:
        definition, env = function.definition, Environment(function.env)
        formals = Formals.of([p.name or "" for p in definition.parameters])
        matched = match_arguments(formals, arguments)
        sources = {name: (default, env) for name, default in definition.parameters if name}
        sources |= {name: (promise.node, promise.env) for name, promise in matched.bound.items()}
        sources |= {f"..{i}": (p.node, p.env) for i, (_, p) in enumerate(matched.dots, 1)}
        self.scopes[env] = {name: self._lazy(*source) for name, source in sources.items()}
        defaults = [part for node, home in sources.values() if home is env for part in walk(node)]
        self._read_by_defaults[env] = {part.name for part in defaults if isinstance(part, Name)}
        self._dots[env] = matched.dots
        with self._entered(definition):
            found = self._run([definition.body], env)
        # A closure would carry this call's lazy arguments past later assignments.
        if isinstance(found, Closure):
            raise DeclinedError
        return found

    def _lazy(self, node: Node, env: Environment) -> Lazy:
        found: list[Part | None] = []

        def force() -> Part:
            if not found:
                # Until it is known, a default that refers to itself finds None.
                found.append(None)
                found[0] = self._evaluate(node, env)
            if found[0] is None:
                raise DeclinedError
            return found[0]

        return force

    def _run(self, steps: Sequence[Node], env: Environment) -> Part:
        """Assignments to local variables, and choices, up to the result."""
        step, *rest = steps
        head, operands = (step.head, [*step.operands]) if isinstance(step, Call) else (None, [])
        if head == "{" and operands:
            return self._run([*operands, *rest], env)
        if head == "return" and len(operands) == 1 and env in self._dots:
            return self._evaluate(operands[0], env)
        if head == "if" and (rest or len(operands) == 3):
            test, yes, *no = operands
            return self._branch(
                test, env, lambda own, holds: own._run([*([yes] if holds else no), *rest], env)
            )
        if not rest:
            return self._evaluate(step, env)
        if head not in ("<-", "=") or len(operands) != 2:
            raise DeclinedError
        self._assign(operands[0], operands[1], env)
        return self._run(rest, env)

    def _assign(self, target: Node, source: Node, env: Environment) -> None:
        value = self._evaluate(source, env)
        if isinstance(target, Call) and target.head == "[" and len(target.args) == 2:
            target, condition = target.operands
            whole = self._evaluate(target, env)
            if not isinstance(whole, PerRow) or is_promoted(whole) or is_promoted(value):
                raise DeclinedError
            value = replaced(whole, self._evaluate(condition, env), value)
        if not isinstance(target, Name) or env not in self.scopes:
            raise DeclinedError
        if target.name in self._read_by_defaults.get(env, ()):
            raise DeclinedError
        # Among a table's columns, no function is looked for.
        if isinstance(value, Function) and env not in self._dots:
            raise DeclinedError
        self.scopes[env][target.name] = lambda: value


def declined() -> Part:
    raise DeclinedError


def _among(lazy: Lazy, kept: Mask) -> Part:
    return among(lazy(), kept)
