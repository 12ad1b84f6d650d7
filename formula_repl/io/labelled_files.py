"""Stata, SPSS and SAS files. pandas reads Stata's, as it is quicker, and pyreadstat the rest."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formula_repl.errors import RxError
from formula_repl.io.pandas.from_python import column_from_pandas
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_floats, as_kind, text_items
from formula_repl.values.core import Vector, doubles_or_na, scalar, strings, vector_of
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.labelled import labels_by_key, tagged_gaps, tags_of, with_labels
from formula_repl.values.times import clock_seconds, dates, times

# In a set of value labels, the code of Stata's plain gap. Those of .a to .z follow it.
_STATA_GAP = 2147483621


class Program(NamedTuple):
    """How one program counts time, and which display formats mark a date or a time."""

    name: str
    days_before_1970: int
    date_format: str
    time_format: str
    dates_per_day: int = 1
    times_per_second: int = 1


STATA = Program("Stata", 3653, r"%-?t?d", r"%-?t[cC]", times_per_second=1000)
SPSS = Program("SPSS", 141428, r"[AEJS]?DATE\d*$", r"DATETIME|YMDHMS", dates_per_day=DAY)
SAS = Program(
    "SAS",
    3653,
    r"(DATE|WEEKDATE|(YYMMDD|DDMMYY|MMDDYY)[A-Z]?|(IS|E|B)8601DA)[\d.]*$",
    r"DATETIME|(IS|E|B)8601DT",
)


class Variable(NamedTuple):
    """A column as it is stored."""

    name: str
    values: Vector
    format: str = ""
    description: str = ""
    labels: Vector | None = None
    # Is it stored as whole numbers?
    is_whole: bool = False

    def moments(self, program: Program) -> Vector | None:
        """Dates or times, if the format says that the numbers are."""
        if not self.values.is_numeric:
            return None
        numbers, shift = as_floats(self.values), program.days_before_1970
        if re.match(program.time_format, self.format):
            return times(numbers / program.times_per_second - shift * DAY, "UTC")
        is_date = re.match(program.date_format, self.format)
        return dates(numbers / program.dates_per_day - shift) if is_date else None

    def as_labelled(self, program: Program) -> Vector:
        """As haven gives it: numbers are doubles, and all else that is known is an attribute."""
        moments = self.moments(program)
        column = moments or self.values
        column = as_kind(column, "double") if column.kind in ("integer", "logical") else column
        column = column.with_attr("label", scalar(self.description) if self.description else None)
        if self.format:
            column = column.with_attr(f"format.{program.name.lower()}", scalar(self.format))
        return with_labels(column, self.labels) if self.labels and not moments else column


def read_stata(raw: bytes, name: str) -> list[Variable]:
    try:
        table, reader = _stata_table(raw)
        # pandas has no public way to give a column's format, storage or set of labels.
        formats, set_names = vars(reader)["_fmtlist"], vars(reader)["_lbllist"]
        descriptions, label_sets = reader.variable_labels(), reader.value_labels()
        variables = []
        stored = zip(table.columns, formats, set_names, vars(reader)["_typlist"], strict=True)
        for title, format, set_name, storage in stored:
            is_whole = storage in ("b", "h", "l")
            values, labels = column_from_pandas(table[title]), label_sets.get(set_name)
            if labels and max(labels) > _STATA_GAP and values.na is not None:
                values = _with_stata_tags(values, raw, title)
            if is_whole and values.kind == "double" and not tags_of(values):
                values = as_kind(values, "integer")
            codes = _stata_labels(labels) if labels else None
            variables.append(
                Variable(title, values, format, descriptions.get(title, ""), codes, is_whole)
            )
    except Exception as error:  # A damaged file can fail in any way.
        raise RxError(f"cannot read '{name}' as a Stata file: {error}") from None
    return variables


def _stata_table(raw: bytes, **options: Any) -> tuple[pd.DataFrame, Any]:
    from pandas.io.stata import StataReader

    # The stubs for pandas lack most of the reader's methods.
    reader: Any = StataReader(io.BytesIO(raw), False, convert_categoricals=False, **options)
    with reader:
        table = reader.read()
        reader.value_labels()
    return table, reader


def _with_stata_tags(values: Vector, raw: bytes, title: str) -> Vector:
    cells = _stata_table(raw, columns=[title], convert_missing=True)[0][title].to_numpy()
    numbers, gaps = as_floats(values).copy(), values.missing()
    numbers[gaps] = tagged_gaps([str(cell)[1:] or "\0" for cell in cells[gaps]])
    return doubles_or_na(numbers)


def _stata_labels(labels: Mapping[int, str]) -> Vector:
    codes = np.array(list(labels), dtype=np.float64)
    gaps = codes > _STATA_GAP
    codes[gaps] = tagged_gaps([chr(ord("a") + int(code) - _STATA_GAP - 1) for code in codes[gaps]])
    return doubles_or_na(codes, labels.values())


def read_with_readstat(
    reader: str, raw: bytes, name: str, program: Program, **options: Any
) -> list[Variable]:
    """`reader` is the name of pyreadstat's function."""
    import pyreadstat

    try:
        table, known = getattr(pyreadstat, reader)(
            io.BytesIO(raw), disable_datetime_conversion=True, **options
        )
    except Exception as error:  # A damaged file can fail in any way.
        raise RxError(f"cannot read '{name}' as a file of {program.name}: {error}") from None
    variables = []
    for title in table.columns:
        is_text = known.readstat_variable_types[title] == "string"
        cells = table[title]
        values = strings(cells.fillna("")) if is_text else doubles_or_na(cells.to_numpy(float))
        labels = known.variable_value_labels.get(title) or {}
        codes = _label_vector(labels, values)
        format = known.original_variable_types.get(title) or ""
        description = known.column_names_to_labels.get(title) or ""
        variables.append(Variable(title, values, format.replace("NULL", ""), description, codes))
    return variables


def _label_vector(labels: Mapping[Any, str], values: Vector) -> Vector | None:
    is_text = values.kind == "character"
    labels = {code: text for code, text in labels.items() if isinstance(code, str) == is_text}
    return vector_of(values.kind, labels, labels.values()) if labels else None


def with_catalogue(variables: list[Variable], raw: bytes, name: str) -> list[Variable]:
    """SAS keeps value labels in a file of their own, under the names of formats."""
    import pyreadstat

    try:
        label_sets = pyreadstat.read_sas7bcat(io.BytesIO(raw))[1].value_labels
    except Exception as error:  # A damaged file can fail in any way.
        raise RxError(f"cannot read '{name}' as a SAS catalogue: {error}") from None
    return [
        one._replace(
            labels=_label_vector(label_sets.get(one.format.rstrip("0123456789."), {}), one.values)
        )
        for one in variables
    ]


def write_labelled(frame: Frame, path: Path, program: Program, **options: Any) -> None:
    """A factor is written as its codes, with its levels as their labels."""
    import pyreadstat

    if len(set(frame.names)) < len(frame.names):
        raise RxError(f"a file of {program.name} cannot have two columns of one name")
    cells, labels, formats, tags = {}, {}, {}, {}
    for name, column in frame.items():
        if column.kind == "list" or column.dim:
            raise RxError(f"the column '{name}' is a list or a matrix, which cannot be written")
        cells[name], formats[name] = _stored(column, program)
        labels[name] = _stored_labels(column, name, program)
        if program is STATA and (found := tags_of(column)):
            cells[name] = cells[name].astype(object)
            cells[name][list(found)], tags[name] = list(found.values()), sorted({*found.values()})
    descriptions = ["".join(text_items(c.attr("label") or strings(()))) for c in frame.columns]
    write: Any = pyreadstat.write_dta if program is STATA else pyreadstat.write_sav
    try:
        write(
            pd.DataFrame(cells),
            str(path),
            column_labels=descriptions,
            variable_value_labels={name: known for name, known in labels.items() if known},
            variable_format={name: format for name, format in formats.items() if format},
            **options,
            **({"missing_user_values": tags} if tags else {}),
        )
    except Exception as error:  # Such as a name that the program does not allow.
        raise RxError(f"cannot write a file of {program.name}: {error}") from None


def _stored(column: Vector, program: Program) -> tuple[Any, str]:
    """The cells, and the format that makes them dates or times."""
    if column.kind == "character":
        return np.array(text_items(column, na=""), dtype=object), ""
    if column.inherits("Date"):
        days = as_floats(column) + program.days_before_1970
        return days * program.dates_per_day, "%td" if program is STATA else "DATE11"
    if column.inherits("POSIXct"):
        seconds = clock_seconds(column) + program.days_before_1970 * DAY
        return seconds * program.times_per_second, "%tc" if program is STATA else "DATETIME20"
    if column.kind != "double" and column.na is None:
        return column.data.astype(np.int32), ""
    return as_floats(column.bare()), ""


def _stored_labels(column: Vector, name: str, program: Program) -> dict[Any, str]:
    if column.inherits("factor"):
        return dict(enumerate(Factor.from_value(column).levels, 1))
    labels: dict[Any, str] = labels_by_key(column)
    if program is not STATA:
        return {key: text for key, text in labels.items() if not isinstance(key, tuple | None)}
    if not all(
        isinstance(key, tuple) or (isinstance(key, float | int) and key % 1 == 0) for key in labels
    ):
        raise RxError(f"Stata can label only whole numbers, unlike those of '{name}'")
    return {key[1] if isinstance(key, tuple) else int(key): text for key, text in labels.items()}
