"""S3 methods written in R code."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.evaluator import CallFrame, Dispatch, Return
from formula_repl.runtime.matching import DOTS, written
from formula_repl.syntax.nodes import Call, Name, Node
from formula_repl.values.arithmetic import ARITHMETIC, COMPARISONS
from formula_repl.values.coerce import class_of, dispatch_classes
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import Argument, Function, LazyDots, Promise
from formula_repl.values.held import boxed


@builtin("UseMethod", keeps_visibility=True)
def use_method(context: Context, generic: str, object: Value | None = None) -> Value:
    """Hand the current call to the method for its first argument's class.

    > area <- function(shape) UseMethod("area")
    > area.square <- function(shape) shape$side^2
    > area(structure(list(side = 3), class = "square"))
    [1] 9
    """
    frame, evaluator = context.frame, context.evaluator
    classes = dispatch_classes(_first_argument(frame) if object is None else object)
    tried = [*classes, "default"]
    found = find_method(generic, tried, frame.caller) or find_method(generic, tried, frame)
    if found is None:
        shown = classes[0] if len(classes) == 1 else "c('" + "', '".join(classes) + "')"
        raise RxError(
            f"no applicable method for '{generic}' applied to an object of class \"{shown}\""
        )
    method, dispatch = found
    entry = evaluator.entry(method, written(frame.plan.labels, frame.promises))
    result = entry.run(evaluator, method, frame.promises, frame.call, frame.caller, dispatch)
    if not _ends_with(frame.function.definition.body, context.node):
        raise Return(frame, result)
    return boxed(result)


@builtin("NextMethod", keeps_visibility=True)
def next_method(
    context: Context, generic: str | None = None, object: Value | None = None, *, dots: LazyDots
) -> Value:
    """Run the method for the object's next class, or the default one.

    > length.padded <- function(x) NextMethod() - 1L
    > length(structure(1:4, class = "padded"))
    [1] 3
    """
    frame = context.frame
    generic, classes = frame.dispatch or _dispatch_from_name(frame, generic, object)
    found = find_method(generic, [*classes, "default"], frame.env, _group_of(generic))
    method, dispatch = found or (context.evaluator.library.get(generic), Dispatch(generic, ()))
    if not isinstance(method, Function):
        raise RxError(f"there is no further method for '{generic}'")
    overridden = {name for name, _ in dots if name}
    arguments = [a for a in _as_they_now_stand(context, frame) if a.name not in overridden]
    return context.evaluator.apply(method, [*arguments, *dots], frame.call, frame.caller, dispatch)


def _ends_with(body: Node, call: Call) -> bool:
    """If it does, there is nothing to jump over."""
    if isinstance(body, Call) and body.head == "{" and body.operands:
        return body.operands[-1] is call
    return body is call


def _as_they_now_stand(context: Context, frame: CallFrame) -> list[Argument]:
    """The call's arguments, with whatever the method has since assigned to its parameters."""
    arguments = frame.arguments
    for name, place in frame.plan.places.items():
        label, given = arguments[place]
        if frame.variables.get(name, given) is not given:
            arguments[place] = Argument(label, Promise(Name(name), frame, context.evaluate))
    return arguments


def _first_argument(frame: CallFrame) -> Value:
    parameters = frame.function.definition.parameters
    if parameters and (first := parameters[0].name or DOTS) != DOTS:
        return frame.get(first) or NULL
    return frame.matched.dots[0].promise.force() if frame.matched.dots else NULL


def _dispatch_from_name(frame: CallFrame, generic: str | None, subject: Value | None) -> Dispatch:
    """Where a method that was called by its full name stands among its object's classes."""
    classes = class_of(subject or _first_argument(frame))
    for place, name in enumerate(classes):
        if frame.call.head.endswith(f".{name}"):
            return Dispatch(frame.call.head.removesuffix(f".{name}"), classes[place + 1 :])
    return Dispatch(generic or frame.call.head.partition(".")[0], ())


def _group_of(generic: str) -> str:
    return "Ops" if generic in (*ARITHMETIC, *COMPARISONS, "&", "|", "!") else ""
