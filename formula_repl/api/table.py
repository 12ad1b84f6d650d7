"""Several fits side by side, as `modelsummary` sets them."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any, cast

import pandas as pd

from formula_repl.api.arguments import as_cluster
from formula_repl.api.results import Fit, Result
from formula_repl.errors import RxError
from formula_repl.io.pandas.from_python import from_python
from formula_repl.library.modelsummary.modelsummary import ShownTable
from formula_repl.printing.tables import formats
from formula_repl.printing.tables.grid import Grid
from formula_repl.values.record import Record


class Table:
    """It prints as text, and shows as HTML in a notebook."""

    def __init__(self, fits: Result, options: Mapping[str, Any]) -> None:
        self._fits, self._options = fits, options
        shown = cast(Record, fits._run("modelsummary", **options))
        self._grid: Grid = cast(ShownTable, shown.payload).grid

    def __repr__(self) -> str:
        return "\n".join(formats.boxed_text(self._grid))

    def _repr_html_(self) -> str:
        return "\n".join(formats.html(self._grid))

    def to_frame(self) -> pd.DataFrame:
        """The cells, as text."""
        return self._fits._frame("modelsummary", **self._options, output="data.frame")

    def save(self, path: str | PathLike[str]) -> None:
        """Write .docx, .tex, .html, .md or .txt, as the name ends."""
        if "." not in fspath(path):
            raise RxError(f"'{path}' must end in .docx, .tex, .html, .md or .txt")
        self._fits._run("modelsummary", **self._options, output=fspath(path))


def table(*fits: Fit | Mapping[str, Fit], cluster: Any = None, **options: Any) -> Table:
    """A column for each fit. Give a dict to title the columns. The options are `modelsummary`'s."""
    titled = fits[0] if len(fits) == 1 and isinstance(fits[0], Mapping) else None
    columns = [*(fits if titled is None else titled.values())]
    first = columns[0] if columns else None
    if not (isinstance(first, Fit) and all(isinstance(fit, Fit) for fit in columns)):
        raise RxError("table() takes one or more fits, or one dict of them")
    if "output" in options:
        raise RxError("table() has no 'output'", hint="Call save() or to_frame() on its result.")
    if cluster is not None:
        if "vcov" in options:
            raise RxError("give 'vcov' or 'cluster', not both")
        options["vcov"] = as_cluster(cluster)
    return Table(Result(first._interpreter, from_python(titled or columns)), options)
