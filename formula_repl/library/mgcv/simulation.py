"""Data to try an additive model on."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import doubles
from formula_repl.values.frame import Frame


@builtin("gamSim")
def gam_sim(
    context: Context,
    eg: int = 1,
    n: int = 400,
    dist: Literal["normal", "poisson", "binary"] = "normal",
    scale: float = 2,
    verbose: bool = True,
) -> Frame:
    """Draw from the test functions of Gu and Wahba (1991): three smooth effects, and x3 with none.

    > names(gamSim(1, 10, verbose = FALSE))[1:5]
    [1] "y"  "x0" "x1" "x2" "x3"
    """
    if eg != 1 or n < 1:
        raise RxError("gamSim() provides only example 1, with 'n' at least 1")
    if verbose:
        context.write("Gu & Wahba 4 term additive model\n")
    x = as_floats(as_vector(context.call("runif", 4 * n))).reshape(4, n)
    bumps = 0.2 * x[2] ** 11 * (10 * (1 - x[2])) ** 6 + 10 * (10 * x[2]) ** 3 * (1 - x[2]) ** 10
    effects = np.array([2 * np.sin(np.pi * x[0]), np.exp(2 * x[1]), bumps, np.zeros(n)])
    total = effects.sum(axis=0)
    if dist == "normal":
        y = context.call("rnorm", n, total, scale)
    elif dist == "poisson":
        y = context.call("rpois", n, np.exp(total := total * scale))
    else:
        y = context.call("rbinom", n, 1, context.call("plogis", total := (total - 5) * scale))
    columns = {"y": as_vector(y)} | {f"x{place}": doubles(own) for place, own in enumerate(x)}
    columns["f"] = doubles(total)
    return Frame.of(columns | {f"f{place}": doubles(own) for place, own in enumerate(effects)})
