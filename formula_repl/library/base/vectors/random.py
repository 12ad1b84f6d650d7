"""The session's random stream: seeding it, and sampling from it."""

import math
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.arrays import least
from formula_repl.numerics.random import sampling, weighted_sampling
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.numerics.rounding import round_to
from formula_repl.numerics.sums import total
from formula_repl.runtime.builtins.converters import Doubles, NoEffect, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import Evaluator, SessionState
from formula_repl.syntax.nodes import Name
from formula_repl.values.arithmetic import arithmetic
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import (
    LARGEST_INTEGER,
    NULL,
    Floats,
    Ints,
    Value,
    Vector,
    doubles,
    integers,
)
from formula_repl.values.environment import Environment, Promise
from formula_repl.values.extract import elements_at
from formula_repl.values.held import Held, bare, plain_numbers
from formula_repl.values.limits import require_memory

UniformKind = Literal["Mersenne-Twister", "default"]
NormalKind = Literal["Inversion", "default"]
SampleKind = Literal["Rejection", "Rounding", "default"]

# Past this population, R draws a sample of up to half of it by discarding repeats.
_HUGE_POPULATION = 10**7
_LARGEST_POPULATION = 4.5e15
_MOST_QUICK = 10_000
_FEW_WEIGHTS = 30
_SEED = ".Random.seed"
# It holds a code for the generators, the twister's place, and the twister's words.
_SEED_LENGTH, _ROUNDING_CODE, _REJECTION_CODE = 626, 403, 10403


class _Live(Promise):
    """A variable that is worked out afresh whenever it is read."""

    held = property(lambda _: None, lambda *_: None)


class Randomness(SessionState):
    def __init__(self) -> None:
        self.stream = Stream()
        self.rounding = False
        self._live: _Live | None = None

    def bind(self, workspace: Environment) -> None:
        """Make `.Random.seed` show the stream."""
        self._live = self._live or _Live(Name(_SEED), workspace, lambda *_: self._saved())
        workspace.variables[_SEED] = self._live

    def follow(self, workspace: Environment) -> None:
        """Take up what a script has assigned to `.Random.seed`, or start anew if it is removed."""
        if (saved := workspace.get(_SEED)) is not None:
            self._restore(saved)
        elif self._live is not None:
            self.stream = Stream()
        self.bind(workspace)

    def _saved(self) -> Vector:
        words, place = self.stream.state()
        code = _ROUNDING_CODE if self.rounding else _REJECTION_CODE
        return integers(np.array([code, place, *words], np.uint32).view(np.int32))

    def _restore(self, saved: Value) -> None:
        is_whole = isinstance(saved, Vector) and saved.kind == "integer"
        if not (isinstance(saved, Vector) and is_whole and len(saved) == _SEED_LENGTH):
            raise RxError(f"'{_SEED}' is not a saved state", hint="Use set.seed().")
        code, place, *words = saved.data.astype(np.uint32).tolist()
        if code not in (_ROUNDING_CODE, _REJECTION_CODE) or place > len(words):
            raise RxError(f"'{_SEED}' is not of R's default generator", hint="Use set.seed().")
        self.rounding = code == _ROUNDING_CODE
        self.stream.restore(words, place)

    @property
    def kinds(self) -> list[str]:
        return ["Mersenne-Twister", "Inversion", "Rounding" if self.rounding else "Rejection"]

    def choose_sampler(self, kind: SampleKind | None) -> None:
        if kind is not None:
            self.rounding = kind == "Rounding"
        if kind == "Rounding":
            warn("non-uniform 'Rounding' sampler used")

    def positions(self, n: int, size: int, replace: bool, shares: Floats | None) -> Ints:
        stream, rounding = self.stream, self.rounding
        if shares is not None:
            if replace:
                return weighted_sampling.with_replacement(stream, shares, size, rounding=rounding)
            return weighted_sampling.without_replacement(stream, shares, size)
        if replace:
            return sampling.with_replacement(stream, n, size, rounding=rounding)
        if n > _HUGE_POPULATION and size <= n / 2:
            return sampling.without_repeats(stream, n, size, rounding=rounding)
        return sampling.without_replacement(stream, n, size, rounding=rounding)


def randomness_of(evaluator: Evaluator) -> Randomness:
    state = evaluator.state(Randomness)
    if type(evaluator.workspace.variables.get(_SEED)) is not _Live:
        state.follow(evaluator.workspace)
    return state


def stream_of(context: Context) -> Stream:
    return randomness_of(context.evaluator).stream


@builtin("set.seed")
def set_seed(
    context: Context,
    seed: int | None,
    kind: NoEffect[UniformKind | None] = None,
    normal_kind: NoEffect[NormalKind | None] = None,
    sample_kind: SampleKind | None = None,
) -> None:
    """Start the random numbers from a known point. A seed gives the same numbers as in R.

    sample.kind = "Rounding" makes sample() behave as it did before R 3.6.

    > set.seed(1); runif(2)
    [1] 0.2655087 0.3721239
    """
    state = context.state(Randomness)
    if seed is not None and abs(seed) > LARGEST_INTEGER:
        raise RxError("supplied seed is not a valid integer")
    state.bind(context.evaluator.workspace)
    state.choose_sampler(sample_kind)
    if seed is None:
        state.stream = Stream()
    else:
        state.stream.seed(seed)


@builtin("RNGkind")
def rng_kind(
    context: Context,
    kind: UniformKind | None = None,
    normal_kind: NormalKind | None = None,
    sample_kind: SampleKind | None = None,
) -> list[str] | Invisible:
    """Report the generators in use, or choose the sampler. Only R's default generator is here.

    > RNGkind()
    [1] "Mersenne-Twister" "Inversion"        "Rejection"
    """
    state = randomness_of(context.evaluator)
    before = state.kinds
    state.choose_sampler(sample_kind)
    if kind is not None:
        # Naming a generator seeds it afresh from the old one.
        state.stream.seed(int(state.stream.uniform() * (2**32 - 1)))
    return Invisible(before) if kind or normal_kind or sample_kind else before


@builtin("RNGversion")
def rng_version(context: Context, vstr: str) -> list[str] | Invisible:
    """Sample as a given version of R did, back to 1.7.

    > RNGversion("4.0.0"); RNGkind()[3]
    [1] "Rejection"
    """
    version = [int(part) for part in vstr.split(".") if part.isdecimal()]
    if len(version) < 2 or version < [1, 7]:
        raise RxError('the version must be "1.7.0" or later')
    sampler: SampleKind = "Rounding" if version < [3, 6] else "Rejection"
    return rng_kind(context, "default", "default", sampler)


def _quick_sample(
    evaluator: Evaluator, x: Held, size: Held = NULL, replace: Held = False, prob: Held = NULL
) -> Held | None:
    if type(x) is not Vector:
        return _quick_sample_int(evaluator, x, size, replace, prob)
    if len(x.data) < 2 or x.attrs or x.kind == "list":
        return None
    if (positions := _quick_positions(evaluator, len(x.data), size, replace, prob)) is None:
        return None
    return bare(x.element(positions)) if isinstance(positions, int) else x.take(positions)


def _quick_sample_int(
    evaluator: Evaluator, n: Held, size: Held = NULL, replace: Held = False, prob: Held = NULL
) -> Held | None:
    if type(n) not in (int, float) or not 1 <= n <= _HUGE_POPULATION or n % 1:
        return None
    if (positions := _quick_positions(evaluator, int(n), size, replace, prob)) is None:
        return None
    return positions + 1 if isinstance(positions, int) else Vector("integer", positions + 1)


def _quick_positions(
    evaluator: Evaluator, n: int, size: Held, replace: Held, prob: Held
) -> Ints | int | None:
    size = n if size is NULL else size
    if type(size) not in (int, float) or type(replace) is not bool:
        return None
    if not 1 <= size <= (_MOST_QUICK if replace else min(n, _MOST_QUICK)):
        return None
    state, size, shares = randomness_of(evaluator), int(size), None
    if prob is not NULL:
        weights = plain_numbers(prob) if type(prob) is Vector else None
        if weights is None or len(weights) != n or not least(weights) >= 0:
            return None
        if not 0 < (mass := total(weights)) < math.inf:
            return None
        if not replace and np.count_nonzero(weights) < size:
            return None
        shares = weights / mass
        if size == 1 and n <= _FEW_WEIGHTS:
            return weighted_sampling.one(state.stream, shares.tolist())
    elif size == 1 and not state.rounding:
        return sampling.one_below(state.stream, n)
    positions = state.positions(n, size, replace, shares)
    return int(positions[0]) if size == 1 else positions


@builtin("sample", quick=_quick_sample)
def sample(
    context: Context,
    x: Vector,
    size: int | None = None,
    replace: bool = False,
    prob: Doubles | None = None,
) -> Value:
    """Draw elements of x at random, by default all of them. A single number n means 1:n.

    > set.seed(1); sample(10, 3)
    [1] 9 4 7
    """
    if len(x) == 1 and x.kind != "logical" and x.is_numeric and 1 <= x.data[0] < np.inf:
        return sample_int(context, int(x.data[0]), size, replace, prob)
    positions = sample_positions(context, len(x), len(x) if size is None else size, replace, prob)
    return context.call("[", x, positions + 1) if x.classes else elements_at(x, positions)


@builtin("sample.int", quick=_quick_sample_int)
def sample_int(
    context: Context,
    n: int,
    size: int | None = None,
    replace: bool = False,
    prob: Doubles | None = None,
) -> Vector:
    """Draw whole numbers from 1 to n at random.

    > set.seed(1); sample.int(6, 4, replace = TRUE)
    [1] 1 4 1 2
    """
    numbers = sample_positions(context, n, n if size is None else size, replace, prob) + 1
    return doubles(numbers) if n > LARGEST_INTEGER else Vector("integer", numbers)


def sample_positions(
    context: Context, n: int, size: int, replace: bool = False, prob: Floats | None = None
) -> Ints:
    """What `sample.int` draws, counted from 0."""
    if size < 0:
        raise RxError("invalid 'size' argument", hint="It cannot be negative.")
    if not (size > 0) <= n <= _LARGEST_POPULATION:
        raise RxError("invalid first argument", hint="There is nothing to sample from.")
    if size > n and not replace:
        raise RxError("cannot take a sample larger than the population when 'replace = FALSE'")
    require_memory(size)
    if prob is not None and len(prob) != n:
        raise RxError("incorrect number of probabilities")
    shares = None if prob is None else as_shares(prob, 1 if replace else size)
    return randomness_of(context.evaluator).positions(n, size, replace, shares)


def as_shares(weights: Floats, fewest_positive: int = 1) -> Floats:
    """Weights scaled to add up to 1."""
    if np.count_nonzero(np.isfinite(weights)) < len(weights):
        raise RxError("NA in probability vector")
    if np.count_nonzero(weights < 0):
        raise RxError("negative probability")
    if np.count_nonzero(weights) < max(fewest_positive, 1):
        raise RxError("too few positive probabilities")
    return weights / total(weights)


@builtin("jitter")
def jitter(context: Context, x: Numbers, factor: float = 1, amount: float | None = None) -> Vector:
    """Add uniform noise: up to `amount`, or else a fifth of the smallest gap times `factor`.

    > set.seed(1); jitter(1:3)
    [1] 0.9062035 1.9488496 3.0291413
    """
    if not len(x):
        return x
    finite = as_floats(x)[np.isfinite(as_floats(x))]
    if not len(finite):
        raise RxError("'x' has no finite values to jitter")
    extent = float(np.ptp(finite) or abs(finite[0]) or 1)
    if amount is None:
        distinct = np.unique(round_to(finite, 3 - np.floor(np.log10(extent))))
        gap = np.diff(distinct).min() if len(distinct) > 1 else (distinct[0] or extent) / 10
        amount = factor / 5 * abs(gap)
    elif amount == 0:
        amount = factor * (extent / 50)
    noise = -amount + 2 * amount * stream_of(context).uniforms(len(x) if amount else 0)
    return arithmetic("+", x, doubles(noise if amount else [0]))
