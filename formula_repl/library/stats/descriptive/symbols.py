"""Numbers shown as symbols."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Doubles, Numbers, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, scalar, strings
from formula_repl.values.matrix import shaped

_CUTPOINTS = (0.3, 0.6, 0.8, 0.9, 0.95)
_SYMBOLS = " .,+*B"
_ROUNDING = 1e-5


@builtin("symnum")
def symnum(
    context: Context,
    x: Numbers,
    cutpoints: Doubles | None = None,
    symbols: Strings | None = None,
    legend: bool | None = None,
    na: str = "?",
    *,
    corr: bool | None = None,
    show_max: Vector | None = None,
    abbr_colnames: int | None = 1,
    lower_triangular: bool | None = None,
    diag_lower_tri: bool = True,
) -> Value:
    """A symbol for the band that each number lies in, by default for correlations.

    > symnum(c(0.001, 0.2), c(0, 0.05, 1), c("*", "-"))
    [1] * -
    """
    if x.kind == "logical":
        if len(pair := symbols or [".", "|"]) != 2:
            raise RxError("logical values need two symbols")
        marked = strings(na if item is None else pair[item] for item in x.items())
        return marked.with_attrs(x.only("names", "dim", "dimnames")).with_class("noquote")
    is_correlation, marks = cutpoints is None if corr is None else corr, symbols or list(_SYMBOLS)
    edges = np.unique(_CUTPOINTS if cutpoints is None else cutpoints)
    numbers = np.abs(as_floats(x)) if is_correlation else as_floats(x)
    edges = np.union1d(edges, [0, 1]) if is_correlation else edges
    if len(edges) != len(marks) + 1:
        raise RxError("there must be one symbol for each band between the cutpoints")
    if ((numbers < edges[0] - _ROUNDING) | (numbers > edges[-1] + _ROUNDING)).any():
        raise RxError(f"'x' must be between {edges[0]:g} and {edges[-1]:g}")
    cells = np.array(marks, dtype=object)[np.searchsorted(edges[1:-1], numbers)]
    cells[np.isnan(numbers)] = na
    top = text_items(show_max or NULL) if context.code_of("show.max") else ["1"] * is_correlation
    if top not in ([], ["FALSE"]):
        cells[numbers >= edges[-1] - _ROUNDING] = f"{edges[-1]:g}" if top == ["TRUE"] else top[0]
    result = strings(cells).with_attrs(x.only("names", "dim", "dimnames"))
    if len(dim := x.dim or ()) == 2:
        if is_correlation if lower_triangular is None else lower_triangular:
            cells[~np.tri(dim[0], dim[1], k=diag_lower_tri - 1, dtype=bool).ravel("F")] = ""
        rows, columns = x.dimnames
        if abbr_colnames is None:
            columns = None
        elif columns is not None and abbr_colnames:
            columns = as_vector(context.call("abbreviate", columns, abbr_colnames))
        result = shaped(strings(cells), dim, rows, columns or [""] * dim[1])
    if len(marks) >= 3 if legend is None else legend:
        first, *limits = text_items(doubles(edges))
        key = first + "".join(f" ‘{m}’ {limit}" for m, limit in zip(marks, limits, strict=True))
        key += f" \t    ## NA: ‘{na}’" * bool(np.isnan(numbers).any())
        result = result.with_attr("legend", scalar(key))
    return result.with_class("noquote")
