"""Choosing columns by code such as c(mpg, hp:wt, -starts_with("d"))."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.rlang.quoting import Code, as_function, code_of
from formula_repl.runtime.builtins.converters import Integers, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.nodes import Call, Name, Node, call, head_of
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.combine import match_positions
from formula_repl.values.core import NULL, Null, Value, Vector, integers, strings
from formula_repl.values.environment import Environment, Function, Promise
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import Frame

# The chosen columns in order, by position from 0, each with the name that it is to have.
Chosen: TypeAlias = dict[int, str]


class _Selecting(SessionState):
    """The frames that selections are being made from, for the helpers to look at."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []


def choose_columns(context: Context, frame: Frame, codes: Iterable[Code]) -> Chosen:
    frames = context.state(_Selecting).frames
    frames.append(frame)
    try:
        return _Selector(context, frame).combined(codes)
    finally:
        frames.pop()


def chosen_names(context: Context, frame: Frame, selection: Promise | None) -> list[str]:
    """The present names of the columns that one argument chooses."""
    codes = [] if selection is None else [code_of(context, selection)]
    return [frame.names[place] for place in choose_columns(context, frame, codes)]


class _Selector:
    def __init__(self, context: Context, frame: Frame) -> None:
        self.context = context
        self.frame = frame

    def combined(self, codes: Iterable[Code]) -> Chosen:
        """Each adds its columns, or with a minus, takes them away."""
        chosen: Chosen = {}
        for turn, (name, node, env) in enumerate(codes):
            found = self.of(node, env)
            if turn and isinstance(node, Call) and node.head == "-" and len(node.args) == 1:
                chosen = {place: title for place, title in chosen.items() if place in found}
            elif name:
                numbers = [""] if len(found) == 1 else range(1, len(found) + 1)
                chosen |= {at: f"{name}{n}" for at, n in zip(found, numbers, strict=True)}
            else:
                chosen |= {at: new for at, new in found.items() if at not in chosen}
        return chosen

    def of(self, node: Node, env: Environment) -> Chosen:
        if isinstance(node, Name) and self._means_a_column(node.name, env):
            return self._named([node.name])
        if isinstance(node, Call) and node.head in ("c", "(", "vars"):
            arguments = self.context.evaluator.arguments(node.args, env)
            return self.combined(Code(name, p.node, p.env) for name, p in arguments)
        if isinstance(node, Call) and (node.head, len(node.args)) in _OPERATORS:
            return self._operation(node, env)
        return self._of_value(self.context.evaluate(node, env))

    def _means_a_column(self, name: str, env: Environment) -> bool:
        """A name is a column's, unless there is none and a variable holds names or positions."""
        return name in self.frame.places or not isinstance(env.find(name), Vector | Null)

    def _passes(self, test: Function, column: Vector) -> bool:
        answer = self.context.call(test, column)
        if not isinstance(answer, Vector) or answer.kind != "logical" or len(answer) != 1:
            raise RxError(f"a test of a column must give TRUE or FALSE, not {describe(answer)}")
        return bool(answer.data[0])

    def _operation(self, node: Call, env: Environment) -> Chosen:
        if node.head == ":" and all(head_of(end) == "-" for end in node.operands):
            ends = [end.operands[0] for end in node.operands if isinstance(end, Call)]
            return self._all_but(self.of(call(":", *ends), env))
        first, *rest = (self.of(operand, env) for operand in node.operands)
        if not rest:
            return self._all_but(first)
        if node.head == "|":
            return first | rest[0]
        if node.head == "&":
            return {place: name for place, name in first.items() if place in rest[0]}
        if len(first) != 1 or len(rest[0]) != 1:
            raise RxError("each end of a range must be one column", node.span)
        (start,), (end,) = first, rest[0]
        return self._at(range(start, end + 1) if start <= end else range(start, end - 1, -1))

    def _of_value(self, value: Value) -> Chosen:
        if isinstance(value, Function):
            return self._at(i for i, c in enumerate(self.frame.columns) if self._passes(value, c))
        if value is NULL:
            return {}
        if (
            not isinstance(value, Vector)
            or value.kind in ("list", "logical")
            or value.na is not None
        ):
            raise RxError(f"columns are chosen by name or position, not by {describe(value)}")
        if not value.is_numeric:
            found = self._named(text_items(value))
            renames = zip(found.items(), value.names or (), strict=False)
            return found | {place: new or old for (place, old), new in renames}
        numbers = [number for number in as_floats(value).tolist() if number]
        if not all(abs(number) <= len(self.frame.names) for number in numbers):
            raise RxError(f"there are only {len(self.frame.names)} columns to choose from")
        found = self._at(int(abs(number)) - 1 for number in numbers)
        return self._all_but(found) if numbers and max(numbers) < 0 else found

    def _named(self, names: list[str]) -> Chosen:
        for name in names:
            self.frame.column(name)
        return self._at(map(self.frame.places.__getitem__, names))

    def _at(self, places: Iterable[int]) -> Chosen:
        return {place: self.frame.names[place] for place in places}

    def _all_but(self, unwanted: Chosen) -> Chosen:
        return self._at(place for place in range(len(self.frame.names)) if place not in unwanted)


_OPERATORS = {("-", 1), ("!", 1), (":", 2), ("&", 2), ("|", 2)}
_NAME_TESTS: dict[str, Callable[[str, str], bool]] = {
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "contains": str.__contains__,
}


def _names_on_offer(context: Context) -> list[str]:
    if not (frames := context.state(_Selecting).frames):
        raise RxError(f"{context.name}() works only where columns are chosen, as in select()")
    return frames[-1].names


@builtin("starts_with", "ends_with", "contains", "matches")
def by_pattern(context: Context, match: Strings, ignore_case: bool = True) -> Vector:
    """Choose the columns whose names have some text, or for `matches`, a regular expression.

    > names(select(iris, starts_with("petal")))
    [1] "Petal.Length" "Petal.Width"
    """
    names, found = _names_on_offer(context), list[int]()
    fold = str.lower if ignore_case else str
    for text in match:
        if context.name == "matches":
            fits = as_vector(
                context.call("grepl", text, strings(names), **{"ignore.case": ignore_case})
            ).items()
        else:
            fits = [_NAME_TESTS[context.name](fold(name), fold(text)) for name in names]
        found += [place for place, is_match in enumerate(fits, 1) if is_match]
    return integers(found)


@builtin("everything")
def everything(context: Context) -> Vector:
    """Choose every column.

    > names(select(cars, dist, everything()))
    [1] "dist"  "speed"
    """
    return integers(range(1, len(_names_on_offer(context)) + 1))


@builtin("last_col")
def last_column(context: Context, offset: int = 0) -> int:
    """Choose the last column, or one so many before it.

    > names(select(cars, last_col()))
    [1] "dist"
    """
    count = len(_names_on_offer(context))
    if not 0 <= offset < count:
        raise RxError(f"`offset` must be less than the number of columns, {count}")
    return count - offset


@builtin("all_of", "any_of", "one_of")
def listed(context: Context, x: Vector) -> Vector:
    """Choose the columns named in a vector. `any_of` passes over those that are absent.

    > names(select(cars, any_of(c("dist", "weight"))))
    [1] "dist"
    """
    if context.name == "all_of" or x.kind != "character":
        return x
    return elements_at(
        x, np.flatnonzero(match_positions(x, strings(_names_on_offer(context))) >= 0)
    )


@builtin("num_range")
def numbered(context: Context, prefix: str, range: Integers) -> Vector:
    """Choose columns such as x1, x2 and x3.

    > names(select(anscombe, num_range("x", 2:3)))
    [1] "x2" "x3"
    """
    return listed(context, strings(f"{prefix}{number}" for number in range))


@builtin("where")
def where(context: Context, fn: Value) -> Function:
    """Choose the columns for which a function gives TRUE.

    > names(select(iris, where(is.factor)))
    [1] "Species"
    """
    return as_function(context, fn)
