"""Control flow, and the other syntax that decides for itself what to evaluate."""

from collections.abc import Callable, Iterable, Sequence

from formula_repl.errors import RxError
from formula_repl.runtime.compiler.calls import place
from formula_repl.runtime.compiler.leaves import compile_constant, compile_operand
from formula_repl.runtime.conditions import Jump
from formula_repl.runtime.evaluator import Evaluator, Return
from formula_repl.syntax.nodes import Call, Constant, Name, Node, call, head_of
from formula_repl.values.coerce import as_kind, as_text, as_vector, describe
from formula_repl.values.core import NULL, Vector, na_vector
from formula_repl.values.environment import Code, Environment, notice_bindings
from formula_repl.values.held import BARE_KINDS, Held, boxed, each_held, unnamed
from formula_repl.values.language import formula_value

Rule = Callable[[Evaluator, Call, str], Code]


class Break(Jump):
    pass


class Next(Jump):
    pass


def failing(node: Call, message: str, where: Node | None = None, hint: str = "") -> Code:
    """The code for a mistake, which matters only if it is reached."""

    def fail(_env: Environment) -> Held:
        error = RxError(message, where.span if where else None, hint=hint)
        place(error, node)
        raise error

    return fail


def taking(rule: Rule, *counts: int) -> Rule:
    """Only code such as `` `if`() `` can get the number of operands wrong."""

    def checked(evaluator: Evaluator, node: Call, ending: str) -> Code:
        if len(node.args) not in counts:
            return failing(node, f"'{node.head}' cannot take {len(node.args)} arguments")
        return rule(evaluator, node, ending)

    return checked


def _truth(held: Held, what: str) -> bool | None:
    """A single truth value, or None for NA."""
    if type(held := unnamed(held)) in BARE_KINDS:
        return bool(held) if held == held else None
    if not len(held):
        raise RxError("argument is of length zero" if what == "if" else f"{what} has no value")
    if not isinstance(held, Vector) or held.kind == "list":
        raise RxError(f"argument is not interpretable as logical: it is {describe(held)}")
    if len(held) > 1:
        hint = "For every element use ifelse(), & or |; for one answer, any() or all()."
        raise RxError(f"{'the condition' if what == 'if' else what} has length > 1", hint=hint)
    truth: bool | None = as_kind(held, "logical").items()[0]
    if truth is None and held.kind == "character" and held.na is None:
        raise RxError("argument is not interpretable as logical")
    return truth


def _holds(condition: Held, node: Call) -> bool:
    try:
        if (truth := _truth(condition, "if")) is None:
            raise RxError("missing value where TRUE/FALSE needed")
    except RxError as error:
        error.span = node.operands[0].span
        place(error, node)
        raise
    return truth


def _if(evaluator: Evaluator, node: Call, ending: str, otherwise: Code | None = None) -> Code:
    test, yes = evaluator.compile(node.operands[0]), evaluator.compile(node.operands[1], ending)
    no = evaluator.compile(node.operands[2], ending) if len(node.operands) == 3 else otherwise

    def choose(env: Environment) -> Held:
        condition = test(env)
        if condition is True or (condition is not False and _holds(condition, node)):
            return yes(env)
        if no is not None:
            return no(env)
        evaluator.visible = False
        return NULL

    return choose


def _short_circuit(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    decisive, what = node.head == "||", f"an operand of {node.head}"
    left, right = (compile_operand(evaluator, operand) for operand in node.operands)

    def combine(env: Environment) -> Held:
        try:
            if type(first := left(env)) is not bool:
                first = _truth(first, what)
            second = first
            if first is not decisive and type(second := right(env)) is not bool:
                second = _truth(second, what)
        except RxError as error:
            place(error, node)
            raise
        evaluator.visible = True
        if second is decisive or (first is not None and second is not None):
            return second
        return na_vector("logical")

    return combine


def _elements(held: Held) -> Iterable[Held]:
    if type(held) is Vector and not held.attrs:
        return each_held(held)
    sequence = boxed(held)
    return each_held(as_text(sequence) if sequence.inherits("factor") else as_vector(sequence))


def _for(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    if not isinstance(variable := node.operands[0], Name):
        return failing(node, "the variable of a for loop must be a name")
    name, sequence = variable.name, compile_operand(evaluator, node.operands[1])
    body = evaluator.compile(node.operands[2], "next")
    notice_bindings((name,))

    def loop(env: Environment) -> Held:
        variables = env.variables
        try:
            elements = _elements(sequence(env))
        except RxError as error:
            place(error, node)
            raise
        for variables[name] in elements:
            try:
                body(env)
            except Break:
                break
            except Next:
                pass
        evaluator.visible = False
        return NULL

    return loop


def _while(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    """`repeat` too, which has only the body."""
    test = evaluator.compile(node.operands[0] if len(node.operands) == 2 else Constant(True))
    body = evaluator.compile(node.operands[-1], "next")

    def loop(env: Environment) -> Held:
        while (condition := test(env)) is True or _holds(condition, node):
            try:
                body(env)
            except Break:
                break
            except Next:
                pass
        evaluator.visible = False
        return NULL

    return loop


def _break(_evaluator: Evaluator, _node: Call, _ending: str) -> Code:
    def leave(_env: Environment) -> Held:
        raise Break

    return leave


def _next(evaluator: Evaluator, _node: Call, ending: str) -> Code:
    def skip(_env: Environment) -> Held:
        raise Next

    return compile_constant(evaluator, NULL) if ending == "next" else skip


def _return(evaluator: Evaluator, node: Call, ending: str) -> Code:
    given = node.operands
    code = evaluator.compile(given[0]) if given else compile_constant(evaluator, NULL)

    def leave(env: Environment) -> Held:
        result = code(env)
        # Inside with() or a pipe, the function to leave is the nearest enclosing one.
        scope: Environment | None = env
        while scope is not None:
            if evaluator.frame_of(scope):
                raise Return(scope, result)
            scope = scope.parent
        return failing(node, "return() is used outside a function")(env)

    return code if ending == "return" else leave


def _block(evaluator: Evaluator, node: Call, ending: str) -> Code:
    if not node.operands:
        return compile_constant(evaluator, NULL)
    *leading, final = node.operands
    last, before = evaluator.compile(final, ending), list[Code]()
    for statement in reversed(leading):
        if ending and isinstance(statement, Call) and _is_early_exit(statement, ending):
            # `if (a) return(b); rest` is `if (a) b else rest`, which needs no exception.
            last, before = _if(evaluator, statement, ending, _in_turn(before[::-1], last)), []
        else:
            before.append(evaluator.compile(statement))
    return _in_turn(before[::-1], last)


def _is_early_exit(statement: Call, ending: str) -> bool:
    if statement.head != "if" or len(statement.operands) != 2:
        return False
    final = statement.operands[1]
    while isinstance(final, Call) and final.head == "{" and final.operands:
        final = final.operands[-1]
    return head_of(final) == ending


def _in_turn(leading: Sequence[Code], last: Code) -> Code:
    def block(env: Environment) -> Held:
        for code in leading:
            code(env)
        return last(env)

    return block if leading else last


def _brackets(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    inside = evaluator.compile(node.operands[0])

    def visibly(env: Environment) -> Held:
        result = inside(env)
        evaluator.visible = True
        return result

    return visibly


def _formula(evaluator: Evaluator, node: Call, _ending: str) -> Code:
    if len(node.args) not in (1, 2):
        return failing(node, "a formula needs a ~, as in y ~ x")
    sides = call("~", *node.operands)

    def formula(env: Environment) -> Held:
        evaluator.visible = True
        return formula_value(sides, env)

    return formula


RULES: dict[str, Rule] = {
    "if": taking(_if, 2, 3),
    "for": taking(_for, 3),
    "while": taking(_while, 2),
    "repeat": taking(_while, 1),
    "break": _break,
    "next": _next,
    "return": taking(_return, 0, 1),
    "&&": taking(_short_circuit, 2),
    "||": taking(_short_circuit, 2),
    "{": _block,
    "(": taking(_brackets, 1),
    "~": _formula,
}
