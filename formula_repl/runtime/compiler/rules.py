"""Which rule compiles which node."""

from formula_repl.runtime.compiler import control, indexing, operators, storing
from formula_repl.runtime.compiler.calls import compile_call, has_only_operands
from formula_repl.runtime.compiler.choosing import compile_switch
from formula_repl.runtime.compiler.leaves import (
    compile_constant,
    compile_function,
    compile_variable,
)
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.syntax.nodes import Call, Lambda, Name, Node
from formula_repl.values.environment import Code
from formula_repl.values.language import quoted

# These are no functions, and cannot be redefined.
SYNTAX = {**control.RULES, **storing.RULES}
# These are builtins too, which take over when the call or its operands are out of the ordinary.
_OPERATORS = {**operators.RULES, **indexing.RULES}


def compile_node(evaluator: Evaluator, node: Node, ending: str) -> Code:
    if isinstance(node, Call):
        if form := SYNTAX.get(node.head):
            return form(evaluator, node, ending)
        if (rule := _OPERATORS.get(node.head)) and has_only_operands(node):
            return rule(evaluator, node)
        if node.head == "switch":
            return compile_switch(evaluator, node, ending)
        return compile_call(evaluator, node)
    if isinstance(node, Name):
        return compile_variable(evaluator, node)
    if isinstance(node, Lambda):
        return compile_function(evaluator, node)
    return compile_constant(evaluator, quoted(node))
