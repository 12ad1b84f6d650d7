"""Refitting a model with changes, and rebuilding its frame from its call."""

from formula_repl.errors import RxError, advise
from formula_repl.formula.frame import ModelFrame, RowOptions
from formula_repl.formula.scopes import updated_formula
from formula_repl.formula.terms import Terms
from formula_repl.library.stats.models.model_setup import formula_of, frame_of
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import (
    Arg,
    Call,
    Constant,
    Embedded,
    Name,
    Node,
    Special,
    variable_names,
)
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, is_list
from formula_repl.values.environment import Environment, Function, LazyDots
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, Language
from formula_repl.values.likeness import are_identical


def call_of(fit: Value) -> Call:
    found = member(fit, "call") if is_list(fit) else NULL
    if found is NULL and (model := Model.behind(fit)):
        return model.call
    if not (isinstance(found, Language) and isinstance(found.node, Call)):
        raise RxError(f"need an object with call component, not {describe(fit)}")
    return found.node


def with_arguments(call: Call, changes: dict[str, Node]) -> Call:
    """Each change replaces the argument of its name, or else comes last. NULL removes one."""
    args = [Arg(name, changes.get(name or "", node)) for name, node in call.args]
    given = {name for name, _ in call.args}
    args += [Arg(name, node) for name, node in changes.items() if name not in given]
    kept = (arg for arg in args if not (arg.name in changes and _is_null(arg.value)))
    return Call(call.function, tuple(kept))


def with_formula(call: Call, formula: Formula) -> Call:
    """The formula goes in as a value, so that it keeps its environment."""
    given = [name for name, _ in call.args]
    # A fitting function that calls it something else, such as `fml`, takes it first.
    name = "formula" if "formula" in given or not given else given[0] or "formula"
    return with_arguments(call, {name: Embedded(formula.to_value())})


def refitted(context: Context, fit: Model, formula: Formula) -> Value:
    """The fit of another formula to the same rows, even if a variable with gaps has gone."""
    call = with_formula(fit.call, formula)
    if fit.keeps_rows and len(fit.frame.omitted):
        call = with_arguments(call, {"subset": Embedded(fit.frame.row_labels)})
    return context.evaluate(call, home_of(context, fit))


def frame_like(context: Context, fit: Model, terms: Terms, data: Value | None) -> ModelFrame:
    """A frame for other terms or other data, with the rest of the fit's own arguments."""
    data = data_of(context, fit) if data is None else data
    return frame_of(context, terms, data, row_options_of(fit))


def row_options_of(fit: Model) -> RowOptions:
    subset, weights, offset = map(dict(fit.call.args).get, ("subset", "weights", "offset"))
    return RowOptions(subset, weights, offset, fit.frame.na_action)


def data_of(context: Context, fit: Model) -> Value | None:
    """What the fit's `data` argument stands for now."""
    code = dict(fit.call.args).get("data")
    return None if code is None else context.evaluate(code, home_of(context, fit))


def home_of(context: Context, fit: Model) -> Environment:
    """Where the formula was written, unless the data is known only where this call was made."""
    home, data = fit.terms.formula.env, dict(fit.call.args).get("data")
    is_known = data is None or all(home.peek(name) is not None for name in variable_names(data))
    return home if is_known else context.env


def refit(context: Context, model: Value, call: Call) -> Value:
    """Run a changed copy of a model's call where the user is, as R does.

    A fit from another session brings along the variables that its unchanged arguments name.
    """
    fit = Model.behind(model)
    if fit is None or _library_of(home := fit.terms.formula.env) is _library_of(context.env):
        return context.evaluate(call)
    own = dict(fit.call.args)
    scope = Environment(context.env)
    for argument, node in call.args:
        for name in variable_names(node) if node is own.get(argument) else ():
            if (value := home.find(name)) is not None and not isinstance(value, Function):
                scope.set(name, value)
    return context.evaluate(call, scope)


def _advise_if_replaced(context: Context, fit: Model) -> None:
    """As after a loop, when the name of a fit's data has passed to the last turn's."""
    code = dict(fit.call.args).get("data")
    if not (fit.keeps_rows and isinstance(code, Name)):
        return
    if (data := context.env.find(code.name)) is None or not is_frame(data):
        return
    now, then = dict(Frame.from_value(data).items()), fit.frame.source.inputs
    if not all(are_identical(now[name], then[name]) for name in now.keys() & then.keys()):
        advise(
            f"'{code.name}' has changed since the model was fitted, and the update uses it as it is"
            " now; say data = to choose"
        )


def _library_of(env: Environment) -> Environment:
    """Each session has its own."""
    *_, outermost = env.chain()
    return outermost


def _is_null(node: Node) -> bool:
    return isinstance(node, Constant) and node.value is Special.NULL


@builtin("update", "update.default", generic=True)
def update(
    context: Context,
    object: Value,
    formula__: Value | None = None,
    *,
    dots: LazyDots,
    evaluate: bool = True,
) -> Value:
    """Fit a model again with changed arguments. In the formula, a dot stands for what was there.

    > formula(update(lm(mpg ~ wt, mtcars), . ~ . + hp))
    mpg ~ wt + hp
    """
    call = call_of(object)
    given = dict(dots)
    # A fitting function may have its own name for the formula, such as `fixed`.
    if formula__ is None and Model.behind(object) and call.args and call.args[0].name in given:
        formula__ = given.pop(call.args[0].name).force()
    if formula__ is not None:
        old, new = (formula_of(each, context.env) for each in (object, formula__))
        fit = Model.behind(object)
        call = with_formula(call, fit.formula_after(new) if fit else updated_formula(old, new))
    changes = {name: promise.node for name, promise in given.items() if name}
    if len(changes) < len(given):
        raise RxError("each change needs its own name, as in update(fit, data = d)")
    call = with_arguments(call, changes)
    if (
        evaluate
        and formula__ is not None
        and "data" not in changes
        and (fit := Model.behind(object))
    ):
        _advise_if_replaced(context, fit)
    return refit(context, object, call) if evaluate else Language(call)


@builtin("update.formula")
def update_formula(context: Context, old: Value, new: Value) -> Formula:
    """Change a formula. A dot stands for the same side of the old one.

    > update(y ~ a * b, log(.) ~ . - a:b)
    log(y) ~ a + b
    """
    return updated_formula(formula_of(old, context.env), formula_of(new, context.env))


@builtin("getCall", generic=True)
def get_call(x: Value) -> Language:
    """The call that made a fit.

    > getCall(lm(dist ~ speed, cars))
    lm(formula = dist ~ speed, data = cars)
    """
    return Language(call_of(x))
