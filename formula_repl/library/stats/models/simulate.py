"""New responses drawn from a fit."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.vectors.random import stream_of
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.random.random_stream import Stream
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import doubles_or_na
from formula_repl.values.frame import Frame
from formula_repl.values.limits import require_memory


@builtin("simulate", generic=True)
def simulate(context: Context, object: LinearFit, nsim: int = 1, seed: int | None = None) -> Frame:
    """Columns of responses from a linear model. A `seed` leaves the session's stream as it was.

    > round(simulate(lm(dist ~ speed, cars), seed = 1)$sim_1[1:2], 1)
    [1] -11.5   1.0
    """
    fit, weights = context.value_of("object"), object.prior_weights
    means = as_vector(context.call("fitted", fit))
    if nsim < 1 or means.missing().any():
        raise RxError("'nsim' must be at least 1, and the fit must not use na.exclude")
    require_memory(nsim * len(means), "a data frame")
    spread = as_floats(as_vector(context.call("sigma", fit)))
    spread = spread if weights is None else spread / np.sqrt(weights)
    stream = stream_of(context) if seed is None else _seeded(seed)
    noise = stream.normals(nsim * len(means)).reshape(nsim, -1)
    columns = map(doubles_or_na, as_floats(means) + spread * noise)
    return Frame((f"sim_{turn + 1}" for turn in range(nsim)), columns, means.name_vector)


def _seeded(seed: int) -> Stream:
    stream = Stream()
    stream.seed(seed)
    return stream
