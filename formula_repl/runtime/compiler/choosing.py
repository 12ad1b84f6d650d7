"""`switch`, which would otherwise make a promise for every choice."""

from formula_repl.errors import RxError, advise
from formula_repl.runtime.compiler.calls import compile_call, is_dots, place
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.runtime.matching import Written
from formula_repl.syntax.nodes import EMPTY, Call
from formula_repl.values.core import NULL, Scalar, Value, Vector
from formula_repl.values.environment import Code, Environment
from formula_repl.values.held import Held, boxed


class Choices:
    """The arguments of `switch` after its first."""

    def __init__(self, args: Written) -> None:
        self.count = len(args)
        # For each name, and None for the default, the choice that it falls through to.
        self.targets: dict[str | None, int | None] = {}
        target = None
        for position, (name, node) in reversed(list(enumerate(args))):
            target = self.targets[name] = target if node is EMPTY else position

    def position_for(self, subject: Value) -> int | None:
        if type(subject) is Scalar:
            kind, key = subject.kind, subject.item
        elif not isinstance(subject, Vector) or len(subject) != 1 or subject.kind == "list":
            raise RxError("EXPR must be a length 1 vector")
        else:
            kind, key = subject.kind, subject.items()[0]
            if subject.inherits("factor"):
                advise("switch() chooses by a factor's code, not its label; use as.character()")
        if kind == "character":
            name = "NA" if key is None else key
            return self.targets.get(name if name in self.targets else None)
        return int(key) - 1 if key is not None and 1 <= key < self.count + 1 else None


def compile_switch(evaluator: Evaluator, node: Call, ending: str) -> Code:
    by_function, rebound = compile_call(evaluator, node), evaluator.rebound
    labels = [name for name, _ in node.args]
    may_be_subject = any(label and "EXPR".startswith(label) for label in labels)
    if not labels or labels[0] or may_be_subject or any(map(is_dots, node.operands)):
        return by_function
    subject, choices = evaluator.compile(node.operands[0]), Choices(node.args[1:])
    codes = [evaluator.compile(choice, ending) for choice in node.operands[1:]]

    def switch(env: Environment) -> Held:
        if rebound and "switch" in rebound:
            return by_function(env)
        try:
            value = boxed(subject(env))
            evaluator.conditions.call = node
            if (position := choices.position_for(value)) is not None:
                return codes[position](env)
        except RxError as error:
            place(error, node)
            raise
        evaluator.visible = False
        return NULL

    return switch
