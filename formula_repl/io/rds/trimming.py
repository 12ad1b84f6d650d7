"""In place of the environments that a fit's code was written in, only what that code names.

Otherwise a fit would carry every local of the function that made it, and would lack the
workspace's functions, without which it cannot predict.
"""

from collections.abc import Iterable, Iterator

from formula_repl.io.rds.host import Host, is_package
from formula_repl.syntax.nodes import Call, Lambda, Name, Node, head_of
from formula_repl.values.core import Value
from formula_repl.values.environment import Closure, Environment, Function, Promise
from formula_repl.values.language import Language


class TrimmedScope(Environment):
    """A copy of some variables, in front of the workspace."""


class Trimmer:
    def __init__(self, host: Host) -> None:
        self._host = host
        # Each is trimmed once, so that a function that calls itself is copied once.
        self._trimmed: dict[int, tuple[Value, Value]] = {}

    def trimmed(self, value: Value) -> Value:
        """A function or a formula with a trimmed scope, and anything else as it is."""
        if id(value) in self._trimmed:
            return self._trimmed[id(value)][1]
        scope = TrimmedScope(self._host.workspace)
        result: Value
        if isinstance(value, Closure):
            self.fill(scope, value.env, free_names(value.definition), with_workspace_data=True)
            result = Closure(value.definition, scope).with_attrs(value.attrs)
        elif isinstance(value, Language) and isinstance(
            env := value.attrs.get(".Environment"), Environment
        ):
            self.fill(scope, env, free_names(value.node))
            result = value.with_attr(".Environment", scope)
        else:
            return value
        self._trimmed[id(value)] = value, result
        return result

    def fill(
        self,
        scope: TrimmedScope,
        env: Environment,
        names: Iterable[str],
        *,
        with_workspace_data: bool = False,
    ) -> None:
        """Copy what these names mean in `env`.

        A fit has its own copy of the data that its formula read. Another copy of the
        workspace's would hide later changes from `update`.
        """
        if self._host.workspace not in env.chain():
            scope.parent = self._host.library
        shared = set(self._host.workspace.chain())
        sources = [s for s in env.chain() if s is not self._host.library and not is_package(s)]
        for name in dict.fromkeys(names):
            for source in sources:
                if (value := source.binding(name)) is None:
                    continue
                if isinstance(value, Promise) and value.value is not None:
                    value = value.force()
                if with_workspace_data or source not in shared or isinstance(value, Function):
                    scope.set(name, value)
                break


def free_names(node: Node, bound: frozenset[str] = frozenset()) -> Iterator[str]:
    """The functions and variables that code may look for outside itself."""
    pending = [(node, bound)]
    while pending:
        node, bound = pending.pop()
        if isinstance(node, Name) and node.name not in bound:
            yield node.name
        elif isinstance(node, Call) and node.head not in ("::", ":::"):
            operands = node.operands[:1] if node.head in ("$", "@") else node.operands
            pending += [(operand, bound) for operand in operands]
            # A variable that is no function does not hide one.
            pending.append((node.function, frozenset() if node.head else bound))
        elif isinstance(node, Lambda):
            bound |= {name or "" for name, _ in node.parameters}
            pending += [(default, bound) for _, default in node.parameters]
            pending += _statements(node.body, bound)


def _statements(body: Node, bound: frozenset[str]) -> Iterator[tuple[Node, frozenset[str]]]:
    """Each statement of a function, with the names that are sure to be its own by then."""
    for statement in body.operands if isinstance(body, Call) and body.head == "{" else [body]:
        match statement.operands if isinstance(statement, Call) else []:
            case [Name(name=name), value] if head_of(statement) in ("<-", "="):
                yield value, bound
                bound |= {name}
            case _:
                yield statement, bound
