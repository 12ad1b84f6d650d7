"""Confidence intervals from a bootstrap."""

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.numerics import bootstrap
from formula_repl.printing.models.bootstrap import interval_lines
from formula_repl.runtime.builtins.converters import Doubles, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Ints, Value, Vector
from formula_repl.values.extract import elements_at, member
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap

# Each `type`, and the part of the result that holds its intervals.
_PARTS = {"norm": "normal", "basic": "basic", "perc": "percent", "bca": "bca"}


@builtin("boot.ci")
def boot_ci(
    context: Context,
    boot_out: Vector,
    conf: Doubles | None = None,
    type: Strings | None = None,
    index: int = 1,
) -> Value:
    """Normal, basic, percentile and BCa intervals for one of a bootstrap's statistics.

    > set.seed(1); means <- boot(cars$dist, function(x, i) mean(x[i]), R = 999)
    > boot.ci(means, type = "perc")$percent[4:5]
    [1] 36.28 50.06
    """
    levels = np.array([0.95]) if conf is None else conf
    kinds = list(_PARTS) if type in (None, ["all"]) else type or []
    if not set(kinds) <= _PARTS.keys() or not (len(levels) and (abs(levels - 0.5) < 0.5).all()):
        raise RxError("'type' must be among norm, basic, perc and bca, and 'conf' between 0 and 1")
    if not boot_out.inherits("boot") or not 1 <= index <= len(member(boot_out, "t0")):
        raise RxError("'boot.out' must come from boot(), and 'index' pick one of its statistics")
    original = elements_at(as_vector(member(boot_out, "t0")), np.array([index - 1]))
    replicates = Matrix.from_value(member(boot_out, "t")).numbers[:, index - 1]
    usable = np.isfinite(replicates)
    if len(np.unique(replicates[usable])) < 2:
        raise RxError("the replicates do not vary, so there is no interval")
    if (indices := boot_out.get("indices")) is not None:
        draws = Matrix.from_value(indices).numbers[usable].astype(np.int64) - 1
    elif type is not None and "bca" in type:
        raise RxError("a parametric bootstrap has no BCa interval")
    else:
        draws, kinds = np.zeros((0, 0), dtype=np.int64), [kind for kind in kinds if kind != "bca"]
    parts: dict[str, Wrappable] = {
        "R": int(usable.sum()),
        "t0": original,
        "call": Language(context.matched_call()),
    }
    for kind in filter(kinds.__contains__, _PARTS):
        rows = [_row(kind, as_floats(original)[0], replicates[usable], draws, p) for p in levels]
        labels = original.name_vector if kind == "norm" and len(rows) == 1 else None
        parts[_PARTS[kind]] = matrix(np.array(rows), labels, ["conf", *[""] * (len(rows[0]) - 1)])
    return wrap(parts).with_class("bootci")


@builtin("print.bootci")
def print_intervals(context: Context, x: Vector) -> Invisible:
    """Show the intervals, and say which rest on too few replicates."""
    tables = {name: Matrix.from_value(t).numbers for name in _PARTS.values() if (t := x.get(name))}
    if not tables:
        raise RxError("there are no intervals to show")
    count, estimate = (as_floats(as_vector(member(x, name)))[0] for name in ("R", "t0"))
    context.write("BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS\n")
    context.write(f"Based on {count:.0f} bootstrap replicates\n\nCALL : \n")
    context.call("dput", member(x, "call"))
    context.write_lines(interval_lines(tables, estimate, int(count)))
    return Invisible(x)


def _row(kind: str, estimate: float, replicates: Floats, draws: Ints, level: float) -> list[float]:
    """The level, then the ranks of the ends if they have any, then the ends."""
    tails = (1 + np.array([-level, level])) / 2
    if kind == "norm":
        return [level, *bootstrap.normal_ends(estimate, replicates, tails)]
    if kind == "basic":
        ends = bootstrap.basic_ends(estimate, replicates, tails)
    elif kind == "perc":
        ends = bootstrap.percentile_ends(replicates, tails)
    elif len(draws) < draws.shape[1] or not replicates.min() < estimate <= replicates.max():
        hint = "BCa needs more replicates than cases, on both sides of the estimate."
        raise RxError("the BCa adjustment cannot be estimated", hint=hint)
    else:
        ends = bootstrap.adjusted_ends(estimate, replicates, draws, tails)
    if ends.ranks.min() <= 1 or ends.ranks.max() >= len(replicates):
        warn("extreme order statistics used as endpoints")
    return [level, *ends.ranks.round(2), *ends.values]
