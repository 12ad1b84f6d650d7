"""From `s(x, ...)` in a formula to columns and their penalties."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, warn
from formula_repl.formula.design import level_codes
from formula_repl.formula.frame import ModelFrame
from formula_repl.numerics.additive import bases
from formula_repl.numerics.additive.bases import CubicSplines, Penalised, ThinPlates
from formula_repl.numerics.additive.tensors import TensorProducts, tensor_product
from formula_repl.values.coerce import as_floats, describe
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.limits import require_memory

KINDS = "tp", "ts", "cr", "cs", "cc", "re"
# The penalty on a straight line, as a share of that on the gentlest bend. For "cs", mgcv gives a
# tenth to one line and a hundredth to another, which rounding error picks.
_SHRINKAGE = {"ts": 0.1, "cs": 0.05}

# Gives the frame's columns of these names, on the fitted rows or on new ones.
Columns = Callable[[Sequence[str]], list[Vector]]


class SmoothTerm(NamedTuple):
    """What a formula asks for. Variables go by their names in the frame."""

    variables: tuple[str, ...]
    kind: str = "tp"
    size: int | None = None
    by: str | None = None
    is_unpenalised: bool = False
    smoothing: float | None = None
    # "te" or "ti" for a tensor product, which has the kind and the size of each of its `margins`.
    word: str = "s"
    margins: tuple[tuple[str, int], ...] = ()

    @property
    def label(self) -> str:
        return f"{self.word}({','.join(self.variables)})"


@dataclass(frozen=True)
class RandomEffects:
    """A column for each combination of levels, times any numeric variables."""

    levels: dict[str, list[str]]

    def on(self, names: Sequence[str], columns: list[Vector], nrow: int) -> Floats:
        cells, values, width = np.zeros(nrow, np.int64), np.ones(nrow), 1
        for name, column in zip(names, columns, strict=True):
            if (levels := self.levels.get(name)) is None:
                values *= _numbers(name, column)
                continue
            codes = np.maximum(level_codes(name, levels, column), 0)
            cells += width * np.maximum(codes - 1, 0)
            values[codes == 0], width = np.nan, width * len(levels)
        require_memory(nrow * width, "a design matrix")
        design = np.zeros((nrow, width))
        design[np.arange(nrow), cells] = values
        return design


@dataclass(frozen=True)
class Smooth:
    """With a factor as `by` there is one for each level. Its columns start at `first`.

    Each of `penalties` is a diagonal, in the coordinates that the columns of `axes` give.
    """

    term: SmoothTerm
    functions: CubicSplines | ThinPlates | TensorProducts | RandomEffects
    axes: Floats
    penalties: Floats
    by_levels: list[str] | None = None
    level: str | None = None
    first: int = 0

    @property
    def label(self) -> str:
        by = "" if self.term.by is None else f":{self.term.by}{self.level or ''}"
        return self.term.label + by

    @property
    def places(self) -> slice:
        return slice(self.first, self.first + len(self.axes))

    @property
    def names(self) -> list[str]:
        return [f"{self.label}.{number + 1}" for number in range(len(self.axes))]

    @property
    def can_vanish(self) -> bool:
        """Does enough smoothing take all of it to zero?"""
        return bool(self.penalties.sum(axis=0).all())

    def curve_on(self, columns: Columns, nrow: int) -> Floats:
        """Its columns before `by` multiplies them."""
        names = self.term.variables
        if isinstance(self.functions, RandomEffects):
            return self.functions.on(names, columns(names), nrow)
        return self.functions.at(_points(names, columns(names)))

    def multipliers(self, columns: Columns) -> Floats | None:
        if (name := self.term.by) is None:
            return None
        if self.by_levels is None or self.level is None:
            return _numbers(name, columns([name])[0])
        codes = level_codes(name, self.by_levels, columns([name])[0])
        return np.where(codes > 0, codes == self.by_levels.index(self.level) + 1, np.nan)


def fill_columns(x: Floats, smooths: Sequence[Smooth], columns: Columns) -> None:
    """Write each smooth's columns into its places. The levels of a `by` share one evaluation."""
    functions, curve = None, x[:, :0]
    for smooth in smooths:
        if smooth.functions is not functions:
            functions, curve = smooth.functions, smooth.curve_on(columns, len(x))
        multipliers = smooth.multipliers(columns)
        x[:, smooth.places] = curve if multipliers is None else curve * multipliers[:, None]


def build_smooths(
    term: SmoothTerm, frame: ModelFrame, knots: dict[str, Floats], can_select: bool
) -> tuple[list[Smooth], Floats]:
    """The term's smooths, and their columns on the fitted rows before `by` multiplies them."""
    columns = [frame.coded[name] for name in term.variables]
    by = None if term.by is None else frame.coded[term.by]
    functions: CubicSplines | ThinPlates | TensorProducts | RandomEffects
    # A curve that multiplies a number is not confounded with the intercept.
    is_centred = by is None or is_categorical(by) or not np.ptp(as_floats(by))
    if term.kind == "re":
        if by is None and not any(map(is_categorical, columns)):
            advise(
                f"'{term.variables[0]}' is a number, so its random effect is one slope; if it"
                " labels groups, make it a factor"
            )
        pairs = zip(term.variables, columns, strict=True)
        functions = RandomEffects(
            {n: Factor.from_value(c).levels for n, c in pairs if is_categorical(c)}
        )
        x = functions.on(term.variables, columns, frame.nrow)
        axes, penalties = np.eye(x.shape[1]), np.full((1, x.shape[1]), np.abs(x).max() ** 2)
    elif term.margins:
        points = _points(term.variables, columns)
        margins = [
            _curves(
                SmoothTerm((name,), *own, word=term.word),
                points[:, [place]],
                knots,
                term.word == "ti",
            )[0]
            for place, (name, own) in enumerate(zip(term.variables, term.margins, strict=True))
        ]
        functions, axes, penalties = tensor_product(
            margins, points, is_centred and term.word == "te"
        )
        x = functions.at(points)
    else:
        (functions, penalty, free), x = _curves(
            term, _points(term.variables, columns), knots, is_centred
        )
        sizes, axes = np.linalg.eigh(penalty)
        sizes[:free] = 0
        penalties = sizes[None]
    if term.is_unpenalised:
        penalties = penalties[:0]
    elif can_select and (is_free := ~penalties.any(axis=0)).any():
        penalties = np.vstack([penalties, is_free])
    smooth = Smooth(term, functions, axes, penalties)
    if by is None or not is_categorical(by):
        return [smooth], x
    _, levels, is_ordered = Factor.from_value(by)
    # An ordered factor's first level is the reference, from which the others differ.
    return [replace(smooth, by_levels=levels, level=own) for own in levels[is_ordered:]], x


def _curves(
    term: SmoothTerm, points: Floats, knots: dict[str, Floats], is_centred: bool
) -> tuple[Penalised, Floats]:
    """Scaled and centred as in mgcv, so that a smoothing parameter means the same here."""
    functions, penalty, free = _basis(term, points, knots)
    x = functions.at(points)
    mixtures = np.eye(x.shape[1])
    if term.kind in ("tp", "ts"):
        sizes = np.sqrt(np.einsum("ij,ij->j", x, x) / len(x))
        mixtures, penalty = mixtures / sizes, penalty / sizes / sizes[:, None]
    if term.kind in _SHRINKAGE:
        sizes, axes = np.linalg.eigh(penalty)
        sizes[:free], free = sizes[free] * _SHRINKAGE[term.kind], 0
        penalty = axes * sizes @ axes.T
    widest = (np.abs(x) @ mixtures.diagonal()).max()
    penalty = penalty * widest**2 / np.abs(penalty).sum(axis=0).max()
    if is_centred:
        totals = np.ones(len(x)) @ x @ mixtures
        centring = np.linalg.qr(totals[:, None], "complete")[0][:, 1:]
        mixtures, penalty = mixtures @ centring, centring.T @ penalty @ centring
        free = max(free - 1, 0)
    return Penalised(functions.combined(mixtures), penalty, free), x @ mixtures


def _basis(term: SmoothTerm, points: Floats, knots: dict[str, Floats]) -> Penalised:
    count, is_plate = points.shape[1], term.kind in ("tp", "ts")
    if count > (2 if is_plate else 1):
        most = "one or two variables" if is_plate else "one variable"
        raise RxError(f'{term.label}: a smooth with bs = "{term.kind}" takes {most}')
    size, least = term.size or (10 if count == 1 else 30), count + 2 + (term.kind == "cc")
    if size < least:
        warn("basis dimension, k, increased to minimum possible")
        size = least
    given = [knots[name] for name in term.variables if name in knots]
    if len({len(own) for own in given}) > 1 or 0 < len(given) < count:
        raise RxError(f"{term.label}: its variables need knots in equal numbers")
    sites = np.column_stack(given) if given else points
    if term.kind == "cc" and len(sites) == 2:
        sites, given = np.vstack([sites, points]), []
    distinct = np.unique(sites)[:, None] if count == 1 else np.unique(sites, axis=0)
    if len(distinct) < size or (given and not is_plate and len(distinct) > size):
        raise RxError(
            f"{term.label} has {len(distinct)} different {'knots' if given else 'values'},"
            f" but k is {size}",
            hint=f"Set k = {len(distinct)}." if len(distinct) >= least else "Use a plain term.",
        )
    if is_plate:
        if (
            count > 1
            and np.linalg.matrix_rank(
                (distinct - distinct[0]) / (np.ptp(distinct, axis=0) + math.ulp(0))
            )
            < count
        ):
            raise RxError(f"{term.label}: its points lie on one line, so they fix no surface")
        return bases.thin_plate(points, distinct, size)
    placed = np.quantile(distinct, np.linspace(0, 1, size))
    return bases.cyclic_cubic(placed) if term.kind == "cc" else bases.cubic_regression(placed)


def _points(names: Sequence[str], columns: list[Vector]) -> Floats:
    return np.column_stack([_numbers(*pair) for pair in zip(names, columns, strict=True)])


def _numbers(name: str, column: Vector) -> Floats:
    if (is_categorical(column) and not column.missing().all()) or (column.dim or ())[1:] > (1,):
        hint = f'For random effects of a factor, write s({name}, bs = "re").'
        raise RxError(f"a smooth needs '{name}' as numbers, not {describe(column)}", hint=hint)
    return as_floats(column)
