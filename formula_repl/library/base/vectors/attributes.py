"""Names, classes and other attributes."""

from math import prod

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import KIND_RANK, as_kind, as_text, as_vector, class_of, text_items
from formula_repl.values.collation import text_key
from formula_repl.values.core import NULL, Value, Vector, integers, list_of, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import RowNumbers
from formula_repl.values.held import Held, bare, boxed
from formula_repl.values.language import Language
from formula_repl.values.record import Wrappable
from formula_repl.values.replace import lengthen

_OLD_SPELLINGS = {".Names": "names", ".Dim": "dim", ".Dimnames": "dimnames", ".Label": "levels"}


def set_attribute(x: Value, name: str, value: Value) -> Value:
    """Set an attribute, checking those that the rest of the system relies on."""
    if value is NULL or (name == "class" and not len(value)):
        return x.without(name, "dimnames") if name == "dim" else x.without(name)
    if x is NULL:
        raise RxError("attempt to set an attribute on NULL")
    if name == "names":
        return _with_names(x, as_text(value))
    if name == "dim":
        return _with_dim(x, as_kind(as_vector(value), "integer"))
    if name == "dimnames":
        return _with_dimnames(x, as_vector(value))
    if name == "row.names":
        return x.with_attr(name, _row_names(as_vector(value)))
    if name == "class" and "factor" in text_items(value) and x.type_name != "integer":
        x = as_kind(as_vector(x), "integer")
    return x.with_attr(name, as_text(value) if name == "class" else value)


def _quick_names(x: Held) -> Held | None:
    return x.attrs.get("names") if type(x) is Vector and "class" not in x.attrs else None


@builtin("names", generic=True, quick=_quick_names)
def names(x: Value) -> Wrappable:
    """The names of the elements, or of a data frame's columns.

    > names(cars)
    [1] "speed" "dist"
    """
    if isinstance(x, Environment):
        return sorted(x.names(), key=text_key)
    x = x.parts() if isinstance(x, Language) else x
    return (x.name_vector if isinstance(x, Vector) else None) or NULL


@builtin("names<-", generic=True)
def set_names(x: Value, value: Value) -> Value:
    """Name the elements.

    > x <- 1:2; names(x) <- c("a", "b"); x
    a b
    1 2
    """
    return set_attribute(x, "names", value)


@builtin("stats::setNames", runs_first=("nm",))
def with_names(context: Context, object: Value | None = None, nm: Value = NULL) -> Value:
    """The value with these names. Given only names, they name themselves.

    > setNames(1:2, c("a", "b"))
    a b
    1 2
    """
    subject = object or nm
    if "class" in subject.attrs:
        return context.call("names<-", subject, value=nm)
    return set_names(subject, nm)


def _quick_unname(obj: Held) -> Held:
    return bare(unname(boxed(obj)))


@builtin("unname", quick=_quick_unname)
def unname(obj: Value) -> Value:
    """Remove names and dimnames.

    > unname(c(a = 1))
    [1] 1
    """
    return obj.without("names", "dimnames")


@builtin("dim<-")
def set_dim(x: Value, value: Value) -> Value:
    """Shape a vector as a matrix or array.

    > x <- 1:4; dim(x) <- c(2, 2); x[2, 2]
    [1] 4
    """
    return set_attribute(x.without("names", "dimnames") if value is not NULL else x, "dim", value)


@builtin("class")
def class_(x: Value) -> list[str]:
    """The class, which decides how generic functions treat a value.

    > class(lm(dist ~ speed, cars))
    [1] "lm"
    """
    return class_of(x)


@builtin("class<-")
def set_class(x: Value, value: Strings) -> Value:
    """Set the class. The name of a basic type converts to it instead.

    > x <- 1; class(x) <- "score"; inherits(x, "score")
    [1] TRUE
    """
    if value == class_of(x.without("class")) or (value == ["numeric"] and x.type_name == "integer"):
        return x.without("class")
    for kind in KIND_RANK:
        if value == ["numeric" if kind == "double" else kind]:
            return as_kind(as_vector(x), kind).without("class")
    return set_attribute(x, "class", strings(value))


@builtin("unclass")
def unclass(x: Value) -> Value:
    """The value without its class.

    > unclass(structure(1, class = "score"))
    [1] 1
    """
    return x.without("class")


@builtin("inherits")
def inherits(x: Value, what: Strings, which: bool = False) -> Wrappable:
    """Is any of these among x's classes?

    > inherits(cars, "data.frame")
    [1] TRUE
    """
    classes = class_of(x)
    if not which:
        return not set(classes).isdisjoint(what)
    return integers(classes.index(name) + 1 if name in classes else 0 for name in what)


@builtin("typeof")
def typeof(x: Value) -> str:
    """How a value is stored.

    > typeof(1L)
    [1] "integer"
    """
    return "expression" if x.inherits("expression") else x.type_name


@builtin("attr")
def attr(x: Value, which: str, exact: bool = False) -> Value:
    """One attribute. Its name may be abbreviated.

    > attr(factor("a"), "levels")
    [1] "a"
    """
    if exact or which in x.attrs:
        return x.attrs.get(which, NULL)
    longer = [name for name in x.attrs if name.startswith(which)]
    return x.attrs.get(longer[0] if len(longer) == 1 else which, NULL)


@builtin("attr<-")
def set_attr(x: Value, which: str, value: Value) -> Value:
    """Set one attribute.

    > x <- 5; attr(x, "units") <- "cm"; attr(x, "units")
    [1] "cm"
    """
    return set_attribute(x, which, value)


@builtin("attributes")
def attributes(x: Value) -> Wrappable:
    """Every attribute, as a list.

    > names(attributes(cars))
    [1] "names"     "class"     "row.names"
    """
    return {**x.only("names"), **x.attrs} or NULL


@builtin("attributes<-")
def set_attributes(x: Value, value: Vector) -> Value:
    """Replace all the attributes.

    > x <- c(a = 1); attributes(x) <- NULL; x
    [1] 1
    """
    given = dict(zip(value.names or (), as_kind(value, "list").data, strict=False))
    return _with_all(x.with_attrs({}), given)


@builtin("structure")
def structure(_Data: Value, dots: Dots) -> Value:
    """A value with attributes added.

    > structure(1:2, names = c("a", "b"))
    a b
    1 2
    """
    if dots.unnamed:
        raise RxError("attributes must be named")
    return _with_all(_Data, {_OLD_SPELLINGS.get(n, n): value for n, value in dots.named.items()})


def _with_all(x: Value, attrs: dict[str, Value]) -> Value:
    for name in sorted(attrs, key=lambda name: name != "dim"):
        x = set_attribute(x, name, attrs[name])
    return x


def _with_names(x: Value, labels: Vector) -> Value:
    if len(labels) > len(x) or not isinstance(x, (Vector, Language)):
        raise RxError(
            f"'names' attribute [{len(labels)}] must be the same length as the vector [{len(x)}]"
        )
    labels = lengthen(labels, len(x))
    if isinstance(x, Language):
        return x.with_parts(x.parts().with_names(labels))
    if len(x.dim or ()) == 1:
        titles = (x.attr("dimnames") or strings(())).name_vector
        return x.with_attr("dimnames", list_of([labels], titles))
    return x.with_names(labels)


def _with_dim(x: Value, extents: Vector) -> Value:
    if not len(extents) or extents.na is not None or extents.data.min() < 0:
        raise RxError("dimensions must be counts, with no NA")
    if (cells := prod(extents.items())) != len(x) or not isinstance(x, Vector):
        raise RxError(f"dims [product {cells}] do not match the length of object [{len(x)}]")
    return x.with_attr("dim", extents.bare())


def _with_dimnames(x: Value, given: Vector) -> Value:
    extents = x.dim or ()
    if not extents or given.kind != "list" or len(given) > len(extents):
        raise RxError("'dimnames' must be a list with one entry for each dimension of an array")
    given = lengthen(given, len(extents))
    labels = [as_text(names) if len(names) else NULL for names in given.data]
    for axis, (names, extent) in enumerate(zip(labels, extents, strict=True), 1):
        if len(names) not in (0, extent):
            raise RxError(f"length of 'dimnames' [{axis}] not equal to array extent")
    is_empty = all(names is NULL for names in labels) and given.name_vector is None
    return x.with_attr("dimnames", None if is_empty else list_of(labels, given.name_vector))


def _row_names(given: Vector) -> Vector:
    """`dput` writes automatic row names as c(NA, -n)."""
    if given.is_numeric and len(given) == 2 and given.items()[0] is None:
        return RowNumbers(abs(int(given.data[1])))
    return as_kind(given, "integer") if given.is_numeric else as_text(given)
