"""S3 methods written in R code."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.evaluator import CallFrame, Dispatch, Return, formals_of
from formula_repl.runtime.matching import DOTS
from formula_repl.syntax.nodes import Name
from formula_repl.values.arithmetic import ARITHMETIC, COMPARISONS
from formula_repl.values.coerce import class_of, dispatch_classes
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import Argument, Function, LazyDots, Promise
from formula_repl.values.held import bare


@builtin("UseMethod")
def use_method(context: Context, generic: str, object: Value | None = None) -> None:
    """Hand the current call to the method for its first argument's class.

    > area <- function(shape) UseMethod("area")
    > area.square <- function(shape) shape$side^2
    > area(structure(list(side = 3), class = "square"))
    [1] 9
    """
    frame = context.frame
    subject = object or _first_argument(frame)
    found = find_method(generic, [*dispatch_classes(subject), "default"], frame.caller)
    found = found or find_method(generic, [*dispatch_classes(subject), "default"], frame.env)
    if found is None:
        classes = dispatch_classes(subject)
        shown = classes[0] if len(classes) == 1 else "c('" + "', '".join(classes) + "')"
        raise RxError(
            f"no applicable method for '{generic}' applied to an object of class \"{shown}\""
        )
    method, dispatch = found
    value = context.evaluator.apply(method, frame.arguments, frame.call, frame.caller, dispatch)
    raise Return(frame.env, bare(value))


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


def _as_they_now_stand(context: Context, frame: CallFrame) -> list[Argument]:
    """The call's arguments, with whatever the method has since assigned to its parameters."""
    arguments = frame.arguments
    for name, place in frame.plan.places.items():
        label, given = arguments[place]
        if frame.variables.get(name, given) is not given:
            arguments[place] = Argument(label, Promise(Name(name), frame, context.evaluate))
    return arguments


def _first_argument(frame: CallFrame) -> Value:
    first = next(iter(formals_of(frame.function).names), DOTS)
    if first != DOTS:
        return frame.env.get(first) or NULL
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
