"""Which columns of a design are combinations of the others."""

from fractions import Fraction

import numpy as np

from formula_repl.models.regression import Regression
from formula_repl.numerics.rounding import zap_small
from formula_repl.printing.layout import pad_all
from formula_repl.printing.values.vectors import array_lines
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Value, Vector, list_of, strings
from formula_repl.values.matrix import matrix

_LARGEST_DENOMINATOR = 10**6


@builtin("alias", generic=True)
def alias(object: Regression) -> Vector:
    """For each coefficient that is NA, the combination of other columns that its column equals.

    > alias(lm(mpg ~ wt + I(2 * wt), mtcars))$Complete
              (Intercept) wt
    I(2 * wt) 0           2
    """
    parts: dict[str, Value] = {"Model": object.terms.formula.to_value()}
    if object.aliased.any():
        lost = [name for name, is_lost in zip(object.names, object.aliased, strict=True) if is_lost]
        table = matrix(zap_small(object.aliases.T, 7), lost, object.estimated_names)
        parts["Complete"] = table.with_class("mtable")
    return list_of(parts.values(), parts).with_class("listof")


@builtin("base::print.listof")
def print_listof(context: Context, x: Vector) -> Invisible:
    """Show each part of a list under its name."""
    for place, name in enumerate(x.names or [f"Component {i + 1}" for i in range(len(x))]):
        context.write(f"{name} :\n")
        context.call("print", x.element(place))
        context.write("\n")
    return Invisible(x)


@builtin("print.mtable")
def print_mtable(context: Context, x: Numbers) -> Invisible:
    """Show a matrix of multipliers as fractions."""
    numbers = np.nan_to_num(as_floats(x)).tolist()
    texts = [str(Fraction(number).limit_denominator(_LARGEST_DENOMINATOR)) for number in numbers]
    cells = strings(pad_all(texts)).with_attrs(x.only("dim", "dimnames"))
    context.write_lines(array_lines(cells, context.style._replace(quote=False)))
    return Invisible(x)
