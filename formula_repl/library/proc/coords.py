"""`coords`: the thresholds of a curve, and the measures at each."""

from typing import Literal

from formula_repl.errors import RxError
from formula_repl.library.proc.curves import Roc
from formula_repl.models.diagnostics.roc import Counts
from formula_repl.runtime.builtins.converters import Doubles, Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, doubles_or_na, strings
from formula_repl.values.frame import Frame

_USUAL = ["threshold", "specificity", "sensitivity"]
_NOT_SHARES = "threshold", "tn", "tp", "fn", "fp", "lr_pos", "lr_neg"
_SHORT = {"t": "threshold", "npe": "1-npv", "ppe": "1-ppv", "topleft": "closest.topleft"}


def chosen_points(
    roc: Roc, x: Vector | None, input: str = "threshold", method: str = "youden", weight: float = 1
) -> Counts:
    curve = roc.curve
    if x is not None and x.is_numeric:
        if x.missing().any():
            raise RxError("'x' must have no NA")
        if input == "threshold":
            return curve.at_thresholds(as_floats(x))
        return curve.reaching(as_floats(x) / roc.scale, of_sensitivity=input == "sensitivity")
    word = "all" if x is None else choose("".join(text_items(x)), ("all", "best", "local maximas"))
    if word == "best":
        return curve.best(weight, is_nearest_corner=method != "youden")
    return curve.points if word == "all" else curve.corners


@builtin("coords")
def coords(
    context: Context,
    roc: Roc,
    x: Vector | None = None,
    input: Literal["threshold", "specificity", "sensitivity"] = "threshold",
    ret: Strings | None = None,
    *,
    best_method: Literal["youden", "closest.topleft"] = "youden",
    best_weights: Doubles | None = None,
    transpose: bool = False,
    as_list: bool = False,
    drop: bool = True,
) -> Value:
    """Points of a curve: "all", the "best", the "local maximas", or those at values of `input`.

    `ret` names the measures, such as "accuracy" or "ppv", or is "all". `best.weights` gives the
    relative cost of a missed case, and the prevalence.

    > coords(roc(mtcars$vs, mtcars$mpg, quiet = TRUE), "best")
      threshold specificity sensitivity
    1      21.2   0.9444444   0.7857143
    """
    weights = [1.0, 0.5] if best_weights is None else best_weights.tolist()
    if len(weights) != 2 or not (weights[0] > 0 and 0 < weights[1] < 1):
        raise RxError("'best.weights' must be a positive cost, and a prevalence between 0 and 1")
    weight = (1 - weights[1]) / (weights[0] * weights[1])
    measures = roc.curve.measures(chosen_points(roc, x, input, best_method, weight), weight)
    try:
        asked = [*measures] if ret == ["all"] else ret or _USUAL
        names = [_SHORT.get(name) or choose(name, tuple(measures)) for name in asked]
    except RxError as error:
        raise RxError(f"each of 'ret' {error.message}") from None
    columns = {
        name: doubles_or_na(measures[name] * (1 if name in _NOT_SHARES else roc.scale))
        for name in names
    }
    is_one = len(measures["threshold"]) == 1
    is_labelled = is_one and not set(names) <= set(_USUAL)
    frame = Frame.of(columns, strings(["threshold"]) if is_labelled else None).to_value()
    if as_list:
        return context.call("as.list", frame)
    if not transpose:
        return frame
    return context.call("unlist" if is_one and drop else "t", frame)
