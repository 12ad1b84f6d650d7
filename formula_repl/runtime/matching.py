"""Match a call's arguments to parameters: by exact name, by abbreviation, then by position."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

from formula_repl.errors import RxError, advise, closest, listing, suggestion
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, Arg, Call, Node
from formula_repl.values.core import Scalar
from formula_repl.values.environment import Argument, Promise

DOTS = "..."
_MOST_ARGUMENTS_KEPT = 32
_MOST_SHAPES_KEPT = 256
_NODE = attrgetter("node")

# A call's arguments: the name, if any, and the code of each.
Written = Sequence[tuple[str | None, Node]]
# All that matching depends on: the names, each in a tuple of its own if its argument is a gap.
Shape = tuple[str | tuple[str | None] | None, ...]
Kept = TypeVar("Kept")


class Formals(NamedTuple):
    """Parameter names in order, `...` included, and which can be reached each way."""

    names: tuple[str, ...]
    abbreviable: tuple[str, ...]
    positional: tuple[str, ...]

    @classmethod
    def of(cls, names: Sequence[str], positional: int | None = None) -> "Formals":
        before_dots = tuple(names[: names.index(DOTS)] if DOTS in names else names)
        return cls(tuple(names), before_dots, before_dots[:positional])


class Plan(NamedTuple):
    """Where the arguments go, by their places in the call. It holds for any call of that shape."""

    labels: tuple[str | None, ...]
    places: dict[str, int]
    dots: tuple[int, ...]


class Matched:
    """The argument for each parameter that has one, and those left over for `...`."""

    def __init__(self, plan: Plan, promises: Sequence[Promise]) -> None:
        self.plan = plan
        self.promises = promises

    @property
    def bound(self) -> dict[str, Promise]:
        return {name: self.promises[place] for name, place in self.plan.places.items()}

    @property
    def dots(self) -> list[Argument]:
        return dots_of(self.plan, self.promises)

    def as_call(self, function: Node, formals: Formals) -> Call:
        """The call with every argument named in full, in the order of the parameters."""
        args, bound = [], self.bound
        for name in formals.names:
            if name == DOTS:
                args += [Arg(label, promise.node) for label, promise in self.dots]
            elif name in bound:
                args.append(Arg(name, bound[name].node))
        return Call(function, tuple(args))


def dots_of(plan: Plan, promises: Sequence[Promise]) -> list[Argument]:
    arguments, labels = [], plan.labels
    for place in plan.dots:
        arguments.append(tuple.__new__(Argument, (labels[place], promises[place])))
    return arguments


def written(labels: Iterable[str | None], promises: Iterable[Promise]) -> Written:
    return list(zip(labels, map(_NODE, promises), strict=False))


def shape_of(args: Written) -> Shape:
    shape = []
    for name, node in args:
        shape.append((name,) if node is EMPTY else name)
    return tuple(shape)


def remember(known: dict[Shape, Kept], shape: Shape, thing: Kept) -> Kept:
    """Keep what was worked out for a shape, unless the shapes are made by the data."""
    if len(shape) <= _MOST_ARGUMENTS_KEPT and len(known) < _MOST_SHAPES_KEPT:
        known[shape] = thing
    return thing


def match_arguments(formals: Formals, arguments: list[Argument]) -> Matched:
    plan = plan_for(formals, [(name, promise.node) for name, promise in arguments])
    return Matched(plan, [promise for _, promise in arguments])


def plan_for(formals: Formals, args: Written) -> Plan:
    places: dict[str, int] = {}
    rest = []
    for place, (name, _) in enumerate(args):
        if name is not None and name in formals.names:
            _bind(places, name, place, args)
        else:
            rest.append(place)
    rest = _bind_abbreviations(formals, places, rest, args)
    free = (name for name in formals.positional if name not in places)
    dots = []
    for place in rest:
        if args[place][0] is None and (name := next(free, None)) is not None:
            places[name] = place
        else:
            dots.append(place)
    if DOTS not in formals.names:
        for name, node in (args[place] for place in dots):
            if node is not EMPTY:
                raise unused_argument(name, node, formals.names)
        dots = []
    given = (name for name in formals.names if name in places)
    places = {name: places[name] for name in given if args[places[name]][1] is not EMPTY}
    return Plan(tuple(name for name, _ in args), places, tuple(dots))


def unused_argument(name: str | None, node: Node, accepted: Sequence[str]) -> RxError:
    shown = deparse(node)[:60]
    known = [parameter for parameter in accepted if parameter != DOTS]
    hint = (name and (suggestion(name, known) or _other_intent(name, known))) or (
        f"The arguments here are {listing(known, 20)}." if known else "It takes no arguments."
    )
    message = f"unused argument ({name} = {shown})" if name else f"unused argument ({shown})"
    return RxError(message, node.span, hint=hint)


def _other_intent(name: str, known: Sequence[str]) -> str:
    if name == "random" and "REML" in known:
        return "Put random effects in the formula, as in y ~ x + (1 | g), or use lme()."
    if name in ("cluster", "clusters") and "singular.ok" in known:
        return "For clustered errors, use feols(), or coeftest(fit, vcovCL, cluster = ~g)."
    if name == "family" and "formula" in known:
        return f"To choose a family, use {'glmer' if 'REML' in known else 'glm'}()."
    return f"To compare, write {name} == ..." if known[:2] == ["x", "subset"] else ""


def check_for_misspelt_options(formals: Formals, dots: list[Argument]) -> None:
    """Where `...` holds the data, as in `paste(x, colapse = "")`, a misspelt option joins it."""
    for name, promise in dots:
        if name and type(promise.value) is Scalar and (meant := option_like(name, formals.names)):
            if meant == "na.rm":
                raise unused_argument(name, promise.node, formals.names)
            advise(f"'{name}' is no option here, so it counts as data; did you mean '{meant}'?")


@lru_cache(maxsize=512)
def option_like(name: str, options: tuple[str, ...]) -> str | None:
    # Only names of about one length can be so alike.
    near = [each for each in options if each != DOTS and 2 / 3 <= len(name) / len(each) <= 3 / 2]
    return closest(name, near, likeness=0.8) if near and len(name) > 3 else None


def _bind(places: dict[str, int], name: str, place: int, args: Written) -> None:
    if name in places:
        message = f'formal argument "{name}" matched by multiple actual arguments'
        raise RxError(message, args[place][1].span)
    places[name] = place


def _bind_abbreviations(
    formals: Formals, places: dict[str, int], unbound: list[int], args: Written
) -> list[int]:
    open_names = [name for name in formals.abbreviable if name not in places]
    rest = []
    for place in unbound:
        label, node = args[place]
        fits = [name for name in open_names if name.startswith(label)] if label else []
        if len(fits) > 1:
            message = f"argument '{label}' could be short for any of {listing(fits)}"
            raise RxError(message, node.span)
        if fits:
            _bind(places, fits[0], place, args)
        else:
            rest.append(place)
    return rest
