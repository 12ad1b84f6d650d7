"""Rewrite a formula's variables so that any block of rows gives what the whole data would.

Whatever does not depend on the rows becomes a literal, so the code runs anywhere. What
depends on a whole column, such as `mean(x)`, `scale(x)` and `poly(x, 2)`, is measured in
passes of its own and written in. A function that is not known to work row by row is refused.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.new_rows import ROW_BY_ROW
from formula_repl.numerics.descriptive.moments import Moments
from formula_repl.numerics.smoothing.polynomials import OrthogonalPolynomials
from formula_repl.numerics.solver.blocks import Summary
from formula_repl.numerics.sums import total
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import (
    Arg,
    Call,
    Constant,
    Embedded,
    Name,
    Node,
    call,
    function_name,
    variable_names,
    walk,
)
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles

_ELEMENTWISE = ROW_BY_ROW | {
    *"as.numeric as.double as.integer as.logical as.character sign trunc signif expm1".split(),
    *"asin acos atan tanh xor tolower toupper trimws nchar substr".split(),
}
# These would read a factor's codes, which differ from block to block.
_READ_CODES = {"as.numeric", "as.double", "as.integer", "cbind", "ifelse"}
# These find their own levels, which is safe only where the levels are then matched by label.
_FIND_LEVELS = {"factor", "as.factor", "ordered", "as.ordered", "relevel"}
_STATISTICS: dict[str, Callable[[Moments], float]] = {
    "mean": lambda moments: moments.mean,
    "var": lambda moments: moments.variance,
    "sd": lambda moments: math.sqrt(moments.variance),
    "min": lambda moments: moments.least,
    "max": lambda moments: moments.greatest,
}


class Surroundings(Protocol):
    """What the rewriting needs to know of the dataset and the session."""

    @property
    def columns(self) -> list[str]: ...

    def constant(self, node: Node) -> Value:
        """Evaluate code that uses no column."""

    def is_builtin(self, function: str) -> bool: ...

    def measure(self, node: Node, summarise: Callable[[Floats], Summary]) -> Summary:
        """One pass over the numbers that some rewritten code gives."""


class Rewriter:
    def __init__(self, surroundings: Surroundings) -> None:
        self._outside = surroundings
        self._columns = set(surroundings.columns)
        self._moments: dict[str, Moments] = {}

    def variable(self, node: Node) -> Node:
        """Code for one variable of a fit, or for its subset, weights or offset."""
        if self._uses_columns(node):
            return self._by_row(node, may_find_levels=True)
        if self._outside.constant(node) is NULL:
            return _literal(NULL)
        hint = "Every variable must be computed from the dataset's own columns."
        raise RxError(f"{deparse(node)} is not a column of the dataset", node.span, hint=hint)

    def _uses_columns(self, node: Node) -> bool:
        return not self._columns.isdisjoint(variable_names(node))

    def _by_row(self, node: Node, *, may_find_levels: bool = False) -> Node:
        if not self._uses_columns(node):
            if not isinstance(value := self._outside.constant(node), Vector) or len(value) != 1:
                message = f"{deparse(node)} must be a single value, or a column of the dataset"
                raise RxError(message, node.span)
            return _literal(value)
        if not isinstance(node, Call):
            return node
        function = function_name(node)
        if not self._outside.is_builtin(function):
            raise _refusal(node)
        if function in _ELEMENTWISE:
            args = (Arg(name, self._by_row(operand)) for name, operand in node.args)
            return Call(Name(function), tuple(args), node.span)
        (name, first), *others = node.args
        if name not in (None, "x") or any(self._uses_columns(other) for _, other in others):
            raise _refusal(node)
        x = self._by_row(first, may_find_levels=may_find_levels and function in _FIND_LEVELS)
        if function in _STATISTICS:
            return self._statistic(node, x)
        if function == "scale":
            return self._scale(node, x)
        if function == "poly":
            return self._poly(node, x)
        if not self._is_fixed(node, may_find_levels):
            raise _refusal(node)
        settings = (Arg(name, _literal(self._outside.constant(other))) for name, other in others)
        return Call(Name(function), (Arg(None, x), *settings), node.span)

    def _is_fixed(self, node: Call, may_find_levels: bool) -> bool:
        """Do the arguments after the first leave nothing to be learnt from the column?"""
        function, names = function_name(node), [name for name, _ in node.args[1:]]
        if function == "relevel":
            return may_find_levels and self._settings(node, "ref")["ref"].type_name == "character"
        if function in _FIND_LEVELS:
            has_levels = "levels" in names or None in names
            return has_levels or (may_find_levels and set(names) <= {"ordered"})
        if function == "cut":
            breaks = (code for name, code in node.args[1:] if name in ("breaks", None))
            return len(self._outside.constant(next(breaks, _literal(NULL)))) > 1
        if function in ("bs", "ns"):
            return {"knots", "Boundary.knots"} <= set(names)
        return function == "%in%"

    def _settings(self, node: Call, *parameters: str) -> dict[str, Value]:
        """The arguments after the first, by name or in order. One left out is NULL."""
        named = {name: code for name, code in node.args[1:] if name}
        unnamed = [code for name, code in node.args[1:] if not name]
        free = [parameter for parameter in parameters if parameter not in named]
        if named.keys() - parameters or len(unnamed) > len(free):
            raise _refusal(node)
        given = named | dict(zip(free, unnamed, strict=False))
        return {p: self._outside.constant(given[p]) if p in given else NULL for p in parameters}

    def _moments_of(self, x: Node) -> Moments:
        key = repr([getattr(part, "value", None) for part in walk(x)]) + deparse(x)
        if key not in self._moments:
            self._moments[key] = self._outside.measure(x, Moments.of)
        return self._moments[key]

    def _statistic(self, node: Call, x: Node) -> Node:
        if any(name != "na.rm" for name, _ in node.args[1:]):
            raise _refusal(node)
        moments = self._moments_of(x)
        if moments.missing and not _is_true(self._settings(node, "na.rm")["na.rm"]):
            raise RxError(f"{deparse(node)} is NA", node.span, hint="Add na.rm = TRUE.")
        return Constant(_STATISTICS[function_name(node)](moments))

    def _scale(self, node: Call, x: Node) -> Node:
        centre, spread = self._settings(node, "center", "scale").values()
        if centre is NULL or _is_true(centre):
            centre = doubles([self._moments_of(x).mean])
        if spread is NULL or _is_true(spread):
            moments = self._moments_of(x)
            squares = moments.squares_about(float(as_floats(as_vector(centre)).sum()))
            spread = doubles([math.sqrt(squares / max(moments.present - 1, 1))])
        return call("scale", x, center=_literal(centre), scale=_literal(spread))

    def _poly(self, node: Call, x: Node) -> Node:
        degree, raw = self._settings(node, "degree", "raw").values()
        degrees = np.ones(1) if degree is NULL else as_floats(as_vector(degree))
        if len(degrees) != 1 or not 1 <= degrees[0] < math.inf:
            raise RxError("'degree' must be at least 1", node.span)
        order = Constant(float(degrees[0]))
        if _is_true(raw):
            return call("poly", x, degree=order, raw=Constant(True))
        alpha, norm2 = (_literal(doubles(part)) for part in self._basis(x, int(degrees[0])))
        return call("poly", x, degree=order, coefs=call("list", alpha=alpha, norm2=norm2))

    def _basis(self, x: Node, degree: int) -> OrthogonalPolynomials:
        """Stieltjes' recurrence, which takes a pass for each degree."""
        moments = self._moments_of(x)
        if moments.missing:
            raise RxError("missing values are not allowed in 'poly'", x.span)
        if len(self._outside.measure(x, partial(_Distinct.of, degree + 1)).values) <= degree:
            raise RxError("'degree' must be less than number of unique points", x.span)
        alpha, norm2 = [moments.mean], [1.0, float(moments.present)]
        for _ in range(degree):
            unscaled = OrthogonalPolynomials(np.array(alpha), np.array([*norm2, 1]))
            squares, moment = self._outside.measure(x, partial(_PolynomialSums.of, unscaled))
            alpha.append(moments.mean + moment / squares)
            norm2.append(squares)
        return OrthogonalPolynomials(np.array(alpha[:-1]), np.array(norm2))


class _Distinct(NamedTuple):
    """The different values of x, as far as `enough` of them."""

    enough: int
    values: Floats

    @classmethod
    def of(cls, enough: int, x: Floats) -> "_Distinct":
        return cls(enough, np.unique(x)[:enough].copy())

    def merge(self, other: "_Distinct") -> "_Distinct":
        return self.of(self.enough, np.append(self.values, other.values))


class _PolynomialSums(NamedTuple):
    """The squares of a basis' last polynomial, and their moment about the mean of x."""

    squares: float
    moment: float

    @classmethod
    def of(cls, basis: OrthogonalPolynomials, x: Floats) -> "_PolynomialSums":
        squares = basis.at(x)[:, -1] ** 2
        return cls(total(squares), total(squares * (x - basis.alpha[0])))

    def merge(self, other: "_PolynomialSums") -> "_PolynomialSums":
        return _PolynomialSums(self.squares + other.squares, self.moment + other.moment)


def for_any_block(node: Node) -> Node:
    """A block may lack the level that `relevel` names, and needs only the labels."""
    if isinstance(node, Call) and node.head in _FIND_LEVELS:
        first = for_any_block(node.operands[0])
        args = (Arg(None, first), *node.args[1:])
        return first if node.head == "relevel" else Call(node.function, args, node.span)
    return node


def read_as_codes(node: Node) -> set[str]:
    """The columns whose codes this would read, if they were factors."""
    calls = (part for part in walk(node) if isinstance(part, Call) and part.head in _READ_CODES)
    operands = (_unwrapped(operand) for part in calls for operand in part.operands)
    return {operand.name for operand in operands if isinstance(operand, Name)}


def _unwrapped(node: Node) -> Node:
    while isinstance(node, Call) and node.head in ("(", "I"):
        node = node.operands[0]
    return node


def _is_true(value: Value) -> bool:
    return isinstance(value, Vector) and value.kind == "logical" and value.items() == [True]


def _literal(value: Value) -> Node:
    return _spelt_out(value.to_syntax())


def _spelt_out(node: Node) -> Node:
    if isinstance(node, Embedded):
        return _spelt_out(node.value.to_syntax())
    if isinstance(node, Call):
        return Call(node.function, tuple(Arg(name, _spelt_out(part)) for name, part in node.args))
    return node


def _refusal(node: Call) -> RxError:
    return RxError(
        f"{deparse(node)} may depend on the other rows, so it cannot be computed by blocks",
        node.span,
        hint="Store it as a column of the dataset, and fit that column.",
    )
