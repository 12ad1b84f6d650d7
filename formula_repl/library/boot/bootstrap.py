"""The ordinary bootstrap."""

from functools import partial

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import show, style_with
from formula_repl.library.base.vectors.random import sample_positions
from formula_repl.library.stats.tests.htest import numeric_sample, without_missing
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.extract import member
from formula_repl.values.language import Language
from formula_repl.values.matrix import Matrix, matrix, row_count
from formula_repl.values.record import Wrappable, wrap

_OTHER_SCHEMES = {"sim", "stype", "strata", "L", "m", "weights", "ran.gen", "mle", "simple"}


@builtin("boot")
def boot(context: Context, data: Vector, statistic: Function, R: int, *, dots: Dots) -> Value:
    """Resample the cases R times. `statistic` takes the data and the numbers of the cases drawn.

    > set.seed(1); boot(cars$dist, function(x, i) mean(x[i]), R = 2)$t[, 1]
    [1] 43.80 45.08
    """
    if refused := sorted(_OTHER_SCHEMES & dots.named.keys()):
        raise RxError(f"boot() does only ordinary resampling, so '{refused[0]}' is not supported")
    if R < 1 or not (n := row_count(data)):
        raise RxError("boot() needs some data, and 'R' of at least 1")
    draws = np.add(sample_positions(context, n, n * R, replace=True).reshape(n, R).T, 1, order="C")

    computed = partial(context.calling(statistic, dots, 2), data)
    original = computed(np.arange(n) + 1)
    replicates = [numeric_sample(computed(cases), "the statistic") for cases in draws]
    if any(len(replicate) != len(original) for replicate in replicates):
        raise RxError("the statistic must have the same length for every resample")
    parts: dict[str, Wrappable] = {
        "t0": original,
        "t": matrix(np.array(replicates)),
        "R": context.value_of("R"),
        "data": data,
        "indices": draws,
        "statistic": statistic,
        "sim": "ordinary",
        "call": Language(context.matched_call()),
    }
    return wrap(parts).with_class("boot")


@builtin("print.boot")
def print_boot(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show each statistic with its bias and standard error."""
    originals = numeric_sample(member(x, "t0"), "'t0'")
    columns = map(without_missing, Matrix.from_value(member(x, "t")).numbers.T)
    table = [
        (original, replicates.mean() - original, replicates.std(ddof=1))
        for original, replicates in zip(originals, columns, strict=True)
    ]
    labels = [f"t{number + 1}*" for number in range(len(table))]
    is_parametric = text_items(member(x, "sim")) == ["parametric"]
    title = "PARAMETRIC" if is_parametric else "ORDINARY NONPARAMETRIC"
    context.write(f"\n{title} BOOTSTRAP\n\n\nCall:\n")
    context.call("dput", member(x, "call"))
    context.write("\n\nBootstrap Statistics :\n")
    shown = matrix(np.array(table), labels, ["original", " bias  ", " std. error"])
    show(context, shown, style_with(context, digits))
    return Invisible(x)
