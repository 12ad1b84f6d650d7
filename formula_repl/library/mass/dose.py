"""The dose at which a binomial fit reaches a probability."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.inference.inverse_prediction import inverse_prediction
from formula_repl.runtime.builtins.converters import Doubles, Integers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles, strings
from formula_repl.values.matrix import matrix


@builtin("dose.p")
def dose_p(
    context: Context, obj: GlmFit, cf: Integers | None = None, p: Doubles | None = None
) -> Value:
    """The predictor's value at each probability `p`, by default a half, with its standard error.

    `cf` numbers the intercept and the slope among the coefficients.

    > dose.p(glm(am ~ wt, binomial, mtcars))
                 Dose        SE
    p = 0.5: 2.992162 0.1512225
    """
    places, shares = np.array([0, 1]) if cf is None else cf - 1, np.array([0.5]) if p is None else p
    if len(places) != 2 or not all(0 <= place < len(obj.estimates.names) for place in places):
        raise RxError("'cf' must number two of the coefficients")
    doses, errors = inverse_prediction(obj.estimates, places, obj.family.link.apply(shares))
    labels = [f"p = {text}:" for text in text_items(context.call("format", shares))]
    result = doubles(doses, strings(labels)).with_attr("SE", matrix(errors[:, None], labels))
    return result.with_attr("p", doubles(shares)).with_class("glm.dose")


@builtin("print.glm.dose")
def print_doses(context: Context, x: Vector) -> Invisible:
    """Show each dose with its standard error."""
    if "SE" not in x.attrs:
        raise RxError("'x' must come from dose.p()")
    numbers = np.column_stack([as_floats(x), as_floats(as_vector(x.attrs["SE"]))])
    context.call("print", matrix(numbers, x.names, ["Dose", "SE"]))
    return Invisible(x)
