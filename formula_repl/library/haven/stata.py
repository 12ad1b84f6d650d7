"""Stata files, and their labelled values."""

import numpy as np

from formula_repl.library.arguments.sources import fetched
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Floats, Vector, doubles
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.tibble import as_tibble


@builtin("read_dta", "read_stata", snake_case=True)
def read_dta(context: Context, file: str) -> Frame:
    """Read a Stata file as a tibble. Labelled values stay numbers until as_factor is used.

    > tryCatch(read_dta("absent.dta"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = fetched(context, file)
    from formula_repl.io.stata import read_stata

    return as_tibble(read_stata(raw, file))


@builtin("as_factor", snake_case=True)
def as_factor(x: Vector) -> Vector:
    """A factor of x's value labels; in a data frame, of each column that has them.

    Text with no labels takes its levels in the order that they appear.

    > as_factor(structure(c(2, 1), labels = c(no = 1, yes = 2)))
    [1] yes no
    Levels: no yes
    """
    if is_frame(x):
        frame = Frame.from_value(x)
        columns = (as_factor(c) if "labels" in c.attrs else c for c in frame.columns)
        return frame.with_columns(frame.names, columns).to_value()
    if (labels := x.attr("labels")) is not None and x.is_numeric and labels.is_numeric:
        return _labelled(as_floats(x), labels).to_value()
    factor = Factor.from_value(x)
    if x.kind == "character":
        factor = factor.with_levels([text for text in dict.fromkeys(x.items()) if text is not None])
    return factor.to_value()


def _labelled(numbers: Floats, labels: Vector) -> Factor:
    """A value with no label stands for itself."""
    names = dict(zip(as_floats(labels).tolist(), labels.names or (), strict=False))
    values = np.union1d(numbers, as_floats(labels))
    values = values[~np.isnan(values)]
    spelt = zip(values.tolist(), text_items(doubles(values)), strict=True)
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(values, numbers))
    return Factor(codes, [names.get(value, text) for value, text in spelt]).merge_equal_levels()
