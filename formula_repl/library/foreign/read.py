"""The older readers of Stata, SPSS and SAS files, which make factors of value labels at once."""

from math import inf
from typing import Literal

import numpy as np

from formula_repl.errors import listing, warn
from formula_repl.io.labelled_files import (
    SAS,
    SPSS,
    STATA,
    Variable,
    read_stata,
    read_with_readstat,
)
from formula_repl.library.haven.files import file_bytes
from formula_repl.library.haven.labels import labelled_factor
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Value, Vector, list_of, strings, vector_of
from formula_repl.values.extract import elements_at
from formula_repl.values.frame import Frame
from formula_repl.values.labelled import code_texts, labels_by_key


def _codes(variable: Variable) -> Vector:
    """The values, with only those labels that are not of gaps."""
    labels = variable.labels
    if labels is not None and labels.na is not None:
        labels = elements_at(labels, np.flatnonzero(~labels.na))
    return variable.values.with_attr("labels", labels if labels and len(labels) else None)


def _unlabelled(codes: Vector) -> list[object]:
    """The values that have no label."""
    return sorted(set(codes.items()) - {None} - labels_by_key(codes).keys())


def _stata_frame(variables: list[Variable], columns: list[Vector]) -> Frame:
    frame = Frame((one.name for one in variables), columns)
    frame.attrs = {**frame.attrs, "var.labels": strings(one.description for one in variables)}
    return frame


@builtin("read.dta")
def read_dta(
    context: Context,
    file: str,
    convert_dates: bool = True,
    convert_factors: bool = True,
    *,
    convert_underscore: bool = False,
    warn_missing_labels: NoEffect[bool] = True,
) -> Frame:
    """Read a Stata file as a data frame. A column becomes a factor if every value has a label.

    > haven::write_dta(data.frame(arm = factor("low")), "trial.dta"); read.dta("trial.dta")$arm
    [1] low
    Levels: low
    """
    variables, columns = read_stata(file_bytes(context, file), file), []
    for one in variables:
        codes = _codes(one)
        if convert_factors and "labels" in codes.attrs and not _unlabelled(codes):
            columns.append(labelled_factor(codes).to_value())
        else:
            columns.append((one.moments(STATA) if convert_dates else None) or one.values)
    if convert_underscore:
        variables = [one._replace(name=one.name.replace("_", ".")) for one in variables]
    return _stata_frame(variables, columns)


@builtin("readstata13::read.dta13")
def read_dta13(
    context: Context,
    file: str,
    convert_factors: bool = True,
    generate_factors: bool = False,
    *,
    convert_dates: bool = True,
    nonint_factors: bool = False,
    select_cols: Strings | None = None,
) -> Frame:
    """Like read.dta. `generate.factors` also makes a factor where some values have no label.

    Columns stored as decimals stay numbers unless `nonint.factors` is TRUE.

    > haven::write_dta(cars, "cars.dta"); dim(read.dta13("cars.dta"))
    [1] 50  2
    """
    variables, columns = read_stata(file_bytes(context, file), file), []
    variables = [one for one in variables if select_cols is None or one.name in select_cols]
    for one in variables:
        codes = _codes(one)
        column = (one.moments(STATA) if convert_dates else None) or one.values
        if convert_factors and "labels" in codes.attrs:
            if not (one.is_whole or nonint_factors):
                warn(f"'{one.name}' is stored as decimals, and is no factor: see 'nonint.factors'")
            elif _unlabelled(codes) and not generate_factors:
                warn(f"'{one.name}' lacks labels, and is no factor: see 'generate.factors'")
            else:
                column = labelled_factor(codes).to_value()
        columns.append(column)
    return _stata_frame(variables, columns)


@builtin("read.spss")
def read_spss(
    context: Context,
    file: str,
    use_value_labels: bool = True,
    to_data_frame: bool = False,
    max_value_labels: float = inf,
    *,
    use_missings: bool | None = None,
    add_undeclared_levels: Literal["sort", "no"] = "sort",
    trim_factor_names: NoEffect[bool] = False,
    reencode: NoEffect[Value] = NULL,
) -> Value:
    """Read an SPSS file as a list of columns, or a data frame. Dates stay SPSS's seconds.

    > haven::write_sav(cars, "cars.sav"); dim(read.spss("cars.sav", to.data.frame = TRUE))
    [1] 50  2
    """
    keeps_codes = not (to_data_frame if use_missings is None else use_missings)
    raw = file_bytes(context, file)
    variables = read_with_readstat("read_sav", raw, file, SPSS, user_missing=keeps_codes)
    columns = []
    for one in variables:
        codes = _codes(one)
        is_factor = use_value_labels and "labels" in codes.attrs
        is_factor = is_factor and len(set(codes.items()) - {None}) <= max_value_labels
        if is_factor and (others := _unlabelled(codes)):
            is_factor = add_undeclared_levels == "sort"
            if is_factor:
                added = listing(code_texts(vector_of(codes.kind, others)))
                warn(f"Undeclared level(s) {added} added in variable: {one.name}")
        plain = one.values.with_attr("value.labels", one.labels)
        columns.append(labelled_factor(codes).to_value() if is_factor else plain)
    names = [one.name for one in variables]
    table = Frame(names, columns).to_value() if to_data_frame else list_of(columns, names)
    return table.with_attr("variable.labels", strings((v.description for v in variables), names))


@builtin("read.xport")
def read_xport(context: Context, file: str) -> Frame:
    """Read a SAS transport file as a data frame.

    > tryCatch(read.xport("absent.xpt"), error = function(e) "no such file")
    [1] "no such file"
    """
    variables = read_with_readstat("read_xport", file_bytes(context, file), file, SAS)
    return Frame.of({one.name: one.values for one in variables})


@builtin("write.dta")
def write_dta(context: Context, dataframe: Frame, file: str) -> None:
    """Write a Stata file. A point in a column's name becomes an underscore.

    > write.dta(iris, "iris.dta"); names(read.dta("iris.dta"))[1]
    [1] "Sepal_Length"
    """
    names = (name.replace(".", "_") for name in dataframe.names)
    context.call("write_dta", dataframe.with_columns(names, dataframe.columns), file, version=12)
