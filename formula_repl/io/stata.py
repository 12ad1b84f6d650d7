"""Stata files, through pandas."""

import io
from typing import Any

from pandas.io.stata import StataReader

from formula_repl.errors import RxError
from formula_repl.io.pandas.from_python import column_from_pandas
from formula_repl.values.coerce import as_kind
from formula_repl.values.core import doubles, scalar
from formula_repl.values.frame import Frame


def read_stata(raw: bytes, name: str) -> Frame:
    """Numbers are doubles. A column's description and its value labels become attributes."""
    try:
        # The stubs for pandas lack most of the reader's methods.
        reader: Any = StataReader(io.BytesIO(raw), convert_categoricals=False)
        with reader:
            table, descriptions = reader.read(), reader.variable_labels()
            label_sets = reader.value_labels()
            # pandas has no public way to tell which set of labels a column uses.
            set_names = vars(reader)["_lbllist"]
    except Exception as error:  # A damaged file can fail in any way.
        raise RxError(f"cannot read '{name}' as a Stata file: {error}") from None
    columns = {}
    for title, set_name in zip(map(str, table.columns), set_names, strict=True):
        column = column_from_pandas(table[title])
        if column.kind in ("integer", "logical"):
            column = as_kind(column, "double")
        if labels := label_sets.get(set_name):
            column = column.with_attr("labels", doubles(labels.keys(), labels.values()))
        description = descriptions.get(title)
        columns[title] = column.with_attr("label", scalar(description) if description else None)
    return Frame.of(columns)
