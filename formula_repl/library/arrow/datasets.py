"""Parquet and CSV files that are too large to read at once."""

from typing import Literal

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import LARGEST_INTEGER, Vector, doubles, integers, strings
from formula_repl.values.dataset import Dataset
from formula_repl.values.frame import Frame
from formula_repl.values.limits import require_memory


@builtin("open_dataset", snake_case=True)
def open_dataset(
    sources: Strings, *, format: Literal["parquet", "csv", "tsv"] | None = None
) -> Dataset:
    """Name a folder or some files, for `lm` to read by blocks. Nothing is loaded.

    The format is taken from the files' endings unless it is given.

    > cat("x,y\\n1,2\\n2,4.5\\n3,7\\n", file = "rows.csv")
    > coef(lm(y ~ x, data = open_dataset("rows.csv")))
    (Intercept)           x
           -0.5         2.5
    """
    # Imported here because a Dask frame uses the methods below, and needs no file reader.
    from formula_repl.io.arrow.dataset import ArrowDataset

    return ArrowDataset(sources, format)


@builtin("print.Dataset")
def print_dataset(context: Context, x: Dataset) -> Invisible:
    """Show where a dataset's rows are, and the type of each column."""
    context.write_lines(x.outline())
    return Invisible(x)


@builtin("names.Dataset")
def names_dataset(x: Dataset) -> Vector:
    """The names of a dataset's columns."""
    return strings(x.names)


@builtin("dim.Dataset")
def dim_dataset(x: Dataset) -> Vector:
    """The numbers of rows and columns. Counting the rows of text files reads them."""
    size = x.dim
    return integers(size) if size[0] <= LARGEST_INTEGER else doubles(size)


@builtin("head.Dataset")
def head_dataset(x: Dataset, n: int = 6) -> Frame:
    """A dataset's first rows, as a data frame."""
    if n < 0:
        raise RxError("'n' cannot be negative for a dataset")
    return x.head(n)


@builtin("as.data.frame.Dataset")
def dataset_as_frame(x: Dataset) -> Frame:
    """Read all of a dataset into memory."""
    require_memory(x.count_rows() * len(x.names), "a data frame")
    return x.head(None)
