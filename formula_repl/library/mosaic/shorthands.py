"""mosaic's short names for things that R can already do."""

from formula_repl.errors import RxError
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector
from formula_repl.values.extract import member


@builtin("rsquared")
def rsquared(context: Context, x: LinearFit) -> Value:
    """The share of the variation that a fit accounts for.

    > rsquared(lm(dist ~ speed, cars))
    [1] 0.6510794
    """
    return member(context.call("summary", context.value_of("x")), "r.squared")


@builtin("shuffle", "resample")
def shuffle(context: Context, x: Vector, size: int | None = None) -> Value:
    """A vector in random order or, for resample, drawn with replacement.

    > sort(shuffle(c(3, 1, 2)))
    [1] 1 2 3
    """
    if x.kind == "list" or x.dim:
        raise RxError(f"{context.name}() needs a vector", hint="For rows, use slice_sample().")
    count = len(x) if size is None else size
    return context.call(
        "[", x, context.call("sample.int", len(x), count, context.name == "resample")
    )
