"""What the functions that draw at random share: arguments, and the ways to make many draws."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeAlias

import numpy as np

from formula_repl.errors import MustBeError, warn
from formula_repl.library.base.vectors.random import stream_of
from formula_repl.numerics.arrays import greatest, least
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_kind
from formula_repl.values.core import LARGEST_INTEGER, Floats, Mask, Value, Vector, doubles_or_na
from formula_repl.values.environment import Environment
from formula_repl.values.limits import require_memory


def _count(value: Value, _env: Environment) -> int:
    if not isinstance(value, Vector):
        raise MustBeError("a number of draws")
    if len(value) != 1:
        return len(value)
    if not (value.is_numeric and 0 <= (count := as_floats(value)[0]) < 2**52):
        raise MustBeError("a number of draws")
    require_memory(count)
    return int(count)


# A number of draws, or a vector as long as the result is to be.
Count = Annotated[int, _count]
# An argument arrives as an array, but its default is written as a plain number.
if TYPE_CHECKING:
    Parameter: TypeAlias = Floats | float
else:
    Parameter = Doubles


def for_each_draw(parameter: Floats | float, n: int) -> Floats:
    """A parameter for each of n draws, or a single one for them all."""
    numbers = parameter if isinstance(parameter, np.ndarray) else np.array([parameter], float)
    if len(numbers) in (1, n):
        return numbers
    return np.resize(numbers, n) if len(numbers) else np.full(1, np.nan)


def located(
    standard: Callable[[int], Floats], n: int, centre: Parameter, scale: Parameter
) -> Floats:
    """Standard draws, moved and stretched. Where nothing is left to chance, none is used."""
    centre, scale = for_each_draw(centre, n), for_each_draw(scale, n)
    if np.count_nonzero(varies := (scale > 0) & np.isfinite(centre + scale)) == len(varies):
        draws = standard(n)
        draws *= scale
        draws += centre
        return draws
    valid = ~np.isnan(centre) & is_size(scale)
    if n and not valid.all():
        warn("NAs produced")
    varies, draws = np.broadcast_to(varies, n), np.zeros(n)
    draws[varies] = standard(int(varies.sum()))
    return np.where(valid, centre + scale * draws, np.nan)


def drawn(
    context: Context, n: int, variates: Callable[..., Floats], valid: Mask, *parameters: Floats
) -> Floats:
    """Draws by a function of `variates.py`. An invalid set of parameters gives NaN."""
    stream = stream_of(context)
    if n and np.count_nonzero(valid) == len(valid):
        return variates(stream, n, *map(_shared_if_equal, parameters))
    result, valid = np.full(n, np.nan), np.broadcast_to(valid, n)
    if count := int(np.count_nonzero(valid)):
        kept = (np.broadcast_to(parameter, n)[valid] for parameter in parameters)
        result[valid] = variates(stream, count, *map(_shared_if_equal, kept))
    if n:
        warn("NAs produced")
    return result


def _shared_if_equal(parameter: Floats) -> Floats | float:
    return low if (low := least(parameter)) == greatest(parameter) else parameter


def spread(n: int, *parameters: Parameter) -> list[Floats]:
    return [for_each_draw(parameter, n) for parameter in parameters]


def is_size(x: Floats) -> Mask:
    return (x >= 0) & (x < np.inf)


def as_counts(draws: Floats) -> Vector:
    if len(draws) and greatest(draws) <= LARGEST_INTEGER:
        return Vector("integer", draws.astype(np.int64))
    numbers = doubles_or_na(draws)
    return numbers if (draws > LARGEST_INTEGER).any() else as_kind(numbers, "integer")
