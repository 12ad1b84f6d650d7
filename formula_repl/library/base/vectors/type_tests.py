"""Asking what kind of thing a value is."""

from collections.abc import Callable

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.coerce import KIND_RANK, as_kind, dispatch_classes
from formula_repl.values.core import Kind, Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.held import BARE_KINDS, Held, boxed
from formula_repl.values.likeness import mode_of

_NOT_NUMBERS = ("factor", "Date", "POSIXt", "difftime")
_TYPES = "logical integer double character list environment symbol complex".split()


def _is_of_type(name: str) -> Callable[[Value], bool]:
    return lambda x: x.type_name == name and not x.inherits("factor")


_TESTS: dict[str, Callable[[Value], bool]] = {
    **{f"is.{name}": _is_of_type(name) for name in _TYPES},
    "is.atomic": lambda x: isinstance(x, Vector) and x.kind != "list",
    "is.matrix": lambda x: len(x.dim or ()) == 2,
    "is.array": lambda x: x.dim is not None,
    "is.function": lambda x: isinstance(x, Function),
    "is.recursive": lambda x: (
        x.type_name in ("list", "language", "environment") or isinstance(x, Function)
    ),
    "is.object": lambda x: bool(x.classes),
    "is.name": lambda x: x.type_name == "symbol",
    "is.call": lambda x: x.type_name == "language",
    "is.language": lambda x: mode_of(x) in ("name", "call", "expression"),
    "is.expression": lambda x: x.inherits("expression"),
}


def _quick(test: Callable[[Value], bool]) -> QuickRoute:
    return lambda x: test(boxed(x))


_QUICK = {name: _quick(test) for name, test in _TESTS.items()}


def kind_named(name: str) -> Kind:
    """The kind that a mode such as "numeric" stands for."""
    for kind in KIND_RANK:
        if kind == ("double" if name == "numeric" else name):
            return kind
    raise RxError(f"there is no type of vector called '{name}'")


def _quick_is_numeric(x: Held) -> Held | None:
    if type(x) is Vector and "class" not in x.attrs:
        return x.kind in ("double", "integer")
    return type(x) is not bool if type(x) in BARE_KINDS else None


@builtin("is.numeric", generic=True, quick=_quick_is_numeric)
def is_numeric(x: Value) -> bool:
    """Are these numbers? Factors, dates and logical values are not.

    > sapply(list(1L, TRUE, factor(2)), is.numeric)
    [1]  TRUE FALSE FALSE
    """
    return mode(x) == "numeric" and not any(map(x.inherits, _NOT_NUMBERS))


@builtin(
    "is.logical", "is.integer", "is.double", "is.character", "is.list", "is.environment",
    "is.symbol", "is.complex", quick=_QUICK,
)  # fmt: skip
def is_of_type(context: Context, x: Value) -> bool:
    """Is the value stored as this type?

    > is.integer(1)
    [1] FALSE
    """
    return _TESTS[context.name](x)


@builtin(
    "is.atomic", "is.matrix", "is.array", "is.function", "is.object", "is.name", "is.call",
    "is.language", "is.expression", "is.recursive", quick=_QUICK,
)  # fmt: skip
def is_of_form(context: Context, x: Value) -> bool:
    """Does the value have this form?

    > is.matrix(cars)
    [1] FALSE
    """
    return _TESTS[context.name](x)


@builtin("is.vector")
def is_vector(x: Value, mode: str = "any") -> bool:
    """Is this a vector or list with no attributes but names?

    > is.vector(diag(2))
    [1] FALSE
    """
    is_plain = isinstance(x, Vector) and x.attrs.keys() <= {"names"}
    return is_plain and mode in ("any", x.type_name, mode_of(x))


@builtin("methods::is")
def is_(object: Value, class2: str) -> bool:
    """Does the value belong to this class?

    > is(1L, "numeric")
    [1] TRUE
    """
    return class2 in dispatch_classes(object)


@builtin("mode")
def mode(x: Value) -> str:
    """The broad type of a value. This is not the commonest value.

    > mode(1L)
    [1] "numeric"
    """
    return mode_of(x)


@builtin("storage.mode")
def storage_mode(x: Value) -> str:
    """The type in which a value is stored.

    > storage.mode(1)
    [1] "double"
    """
    return "function" if isinstance(x, Function) else x.type_name


@builtin("mode<-", "storage.mode<-")
def set_mode(x: Vector, value: str) -> Vector:
    """Convert to another type, keeping names and dimensions.

    > x <- c(a = "1"); mode(x) <- "numeric"; x
    a
    1
    """
    if x.inherits("factor"):
        raise RxError("invalid to change the storage mode of a factor")
    return x if value == mode(x) else as_kind(x, kind_named(value))
