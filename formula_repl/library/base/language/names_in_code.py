"""The names that some code mentions."""

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.syntax.nodes import (
    EMPTY,
    Arg,
    Call,
    Name,
    Node,
    variable_names,
)
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value
from formula_repl.values.language import as_node


@builtin("all.vars")
def all_vars(expr: Value) -> list[str]:
    """The variables that a formula or other code mentions.

    > all.vars(log(y) ~ x + I(x^2))
    [1] "y" "x"
    """
    nodes = (
        map(as_node, as_vector(expr).data) if expr.inherits("expression") else [expr.to_syntax()]
    )
    return variable_names(
        Call(Name("list"), tuple(Arg(None, node) for node in nodes)), members=True
    )


@builtin("all.names")
def all_names(expr: Value, functions: bool = True, *, unique: bool = False) -> list[str]:
    """The names in some code, those of functions included.

    > all.names(quote(sin(x + x)))
    [1] "sin" "+"   "x"   "x"
    """

    def names_in(node: Node) -> list[str]:
        if not isinstance(node, Call):
            return [node.name] if isinstance(node, Name) and node is not EMPTY else []
        parts = [node.function, *node.operands] if functions else node.operands
        return [name for part in parts for name in names_in(part)]

    pieces = as_vector(expr).data if expr.inherits("expression") else [expr]
    found = [name for piece in pieces for name in names_in(piece.to_syntax())]
    return list(dict.fromkeys(found)) if unique else found
