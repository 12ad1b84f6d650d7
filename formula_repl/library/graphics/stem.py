"""A histogram made of digits."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.printing.values.stems import stem_lines
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context


@builtin("stem")
def stem(
    context: Context, x: Doubles, scale: float = 1, width: int = 80, atom: float = 1e-8
) -> None:
    """Print a stem-and-leaf display. `scale = 2` makes it about twice as long.

    > capture.output(stem(c(10, 11, 22, 23, 35, 37)))[4:6]
    [1] "  1 | 01" "  2 | 23" "  3 | 57"
    """
    if not len(finite := x[np.isfinite(x)]):
        raise RxError("no finite and non-missing values")
    if not (0 < scale < np.inf and 0 <= atom < np.inf):
        raise RxError("'scale' must be positive, and 'atom' cannot be negative")
    if len(finite) > 1:
        context.write_lines(stem_lines(finite, scale, width, atom))
