"""The session's random stream: seeding it, and sampling from it."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics.random import sampling
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.numerics.rounding import round_to
from formula_repl.numerics.sums import total
from formula_repl.runtime.builtins.converters import Doubles, NoEffect, Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.arithmetic import arithmetic
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import LARGEST_INTEGER, Floats, Ints, Value, Vector, doubles
from formula_repl.values.extract import elements_at
from formula_repl.values.limits import require_memory

UniformKind = Literal["Mersenne-Twister", "default"]
NormalKind = Literal["Inversion", "default"]
SampleKind = Literal["Rejection", "Rounding", "default"]

# Past this population, R draws a sample of up to half of it by discarding repeats.
_HUGE_POPULATION = 10**7
_LARGEST_POPULATION = 4.5e15


class Randomness(SessionState):
    def __init__(self) -> None:
        self.stream = Stream()
        self.rounding = False

    @property
    def kinds(self) -> list[str]:
        return ["Mersenne-Twister", "Inversion", "Rounding" if self.rounding else "Rejection"]

    def choose_sampler(self, kind: SampleKind | None) -> None:
        if kind is not None:
            self.rounding = kind == "Rounding"
        if kind == "Rounding":
            warn("non-uniform 'Rounding' sampler used")


def stream_of(context: Context) -> Stream:
    return context.state(Randomness).stream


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
    state = context.state(Randomness)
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


@builtin("sample")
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


@builtin("sample.int")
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
    state = context.state(Randomness)
    if prob is not None:
        if len(prob) != n:
            raise RxError("incorrect number of probabilities")
        shares = as_shares(prob, 1 if replace else size)
        if replace:
            return sampling.weighted_with_replacement(
                state.stream, shares, size, rounding=state.rounding
            )
        return sampling.weighted_without_replacement(state.stream, shares, size)
    if replace:
        draw = sampling.with_replacement
    elif n > _HUGE_POPULATION and size <= n / 2:
        draw = sampling.without_repeats
    else:
        draw = sampling.without_replacement
    return draw(state.stream, n, size, rounding=state.rounding)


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
