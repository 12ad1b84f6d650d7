"""The names of a fit's variables, where `d$x` in a formula counts as the variable x."""

from dataclasses import replace

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.terms import Terms
from formula_repl.syntax.nodes import Arg, Call, Name, Node, variable_names
from formula_repl.values.core import NULL, Vector
from formula_repl.values.frame import is_frame


def names_in(node: Node) -> list[str]:
    return variable_names(node, members=True)


def names_by_term(terms: Terms) -> list[set[str]]:
    return [{n for place in term for n in names_in(terms.variables[place])} for term in terms.terms]


def with_plain_names(frame: ModelFrame) -> ModelFrame:
    """With x read in place of `d$x`, so that it can be varied, unless that name is taken."""
    source = frame.source
    inputs = dict(source.inputs)

    def plain(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        match node.head, node.operands:
            case "$", [Name(name=owner), Name(name=name)] if is_frame(
                data := inputs.get(owner, NULL)
            ):
                column = data.get(name) if isinstance(data, Vector) else None
                if column is not None and inputs.setdefault(name, column) is column:
                    return Name(name, node.span)
        return Call(node.function, tuple(Arg(n, plain(value)) for n, value in node.args), node.span)

    if not any(map(is_frame, inputs.values())):
        return frame
    code = {label: plain(node) for label, node in source.code.items()}
    return replace(frame, source=source._replace(code=code, inputs=inputs))
