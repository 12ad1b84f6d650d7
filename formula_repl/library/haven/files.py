"""Reading and writing the files of Stata, SPSS and SAS."""

from collections.abc import Sequence
from math import inf

import numpy as np

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.io.labelled_files import (
    SAS,
    SPSS,
    STATA,
    Program,
    Variable,
    read_stata,
    read_with_readstat,
    with_catalogue,
    write_labelled,
)
from formula_repl.io.sources import unpacked
from formula_repl.library.arguments.sources import fetched, selected_columns
from formula_repl.library.readr.read import row_limit
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble


def file_bytes(context: Context, file: str) -> bytes:
    return unpacked(fetched(context, file), file)


def _tibble(variables: Sequence[Variable], program: Program, skip: int, n_max: float) -> Frame:
    height = len(variables[0].values) if variables else 0
    rows = np.arange(height)[max(skip, 0) :][: row_limit(n_max)]
    if len(rows) < height:
        variables = [one._replace(values=one.values.take(rows)) for one in variables]
    return as_tibble(Frame.of({one.name: one.as_labelled(program) for one in variables}))


@builtin("read_dta", "read_stata", snake_case=True)
def read_dta(
    context: Context,
    file: str,
    *,
    col_select: Promise | None = None,
    skip: int = 0,
    n_max: float = inf,
) -> Frame:
    """Read a Stata file as a tibble. Labelled values stay numbers until as_factor is used.

    > write_dta(data.frame(arm = factor(c("low", "high"))), "trial.dta"); read_dta("trial.dta")
    # A tibble: 2 × 1
      arm
      <dbl+lbl>
    1 2 [low]
    2 1 [high]
    """
    variables = read_stata(file_bytes(context, file), file)
    return selected_columns(context, _tibble(variables, STATA, skip, n_max), col_select)


@builtin("read_sav", "read_spss", snake_case=True)
def read_sav(
    context: Context,
    file: str,
    *,
    encoding: str | None = None,
    user_na: bool = False,
    col_select: Promise | None = None,
    skip: int = 0,
    n_max: float = inf,
) -> Frame:
    """Read an SPSS file as a tibble. The codes that it declares missing become NA.

    > write_sav(cars, "cars.sav"); dim(read_sav("cars.sav"))
    [1] 50  2
    """
    if user_na:
        raise RxError("'user_na = TRUE' is not supported: codes declared missing are always NA")
    reader = "read_por" if file.lower().endswith(".por") else "read_sav"
    options = {"encoding": encoding} if encoding else {}
    variables = read_with_readstat(reader, file_bytes(context, file), file, SPSS, **options)
    return selected_columns(context, _tibble(variables, SPSS, skip, n_max), col_select)


@builtin("read_sas", snake_case=True)
def read_sas(
    context: Context,
    data_file: str,
    catalog_file: str | None = None,
    *,
    encoding: str | None = None,
    col_select: Promise | None = None,
    skip: int = 0,
    n_max: float = inf,
) -> Frame:
    """Read a sas7bdat file as a tibble, with value labels from a catalogue if one is given.

    > tryCatch(read_sas("absent.sas7bdat"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = file_bytes(context, data_file)
    variables = read_with_readstat("read_sas7bdat", raw, data_file, SAS, encoding=encoding)
    if catalog_file is not None:
        variables = with_catalogue(variables, file_bytes(context, catalog_file), catalog_file)
    return selected_columns(context, _tibble(variables, SAS, skip, n_max), col_select)


@builtin("read_xpt", snake_case=True)
def read_xpt(
    context: Context,
    file: str,
    *,
    col_select: Promise | None = None,
    skip: int = 0,
    n_max: float = inf,
) -> Frame:
    """Read a SAS transport file as a tibble.

    > tryCatch(read_xpt("absent.xpt"), error = function(e) "no such file")
    [1] "no such file"
    """
    variables = read_with_readstat("read_xport", file_bytes(context, file), file, SAS)
    return selected_columns(context, _tibble(variables, SAS, skip, n_max), col_select)


@builtin("write_dta", snake_case=True)
def write_dta(data: Frame, path: str, version: int = 14, label: str = "") -> Invisible:
    """Write a Stata file, with the labels of its columns and values.

    > write_dta(cars, "cars.dta"); dim(read_dta("cars.dta"))
    [1] 50  2
    """
    with whole_file(path) as draft:
        write_labelled(data, draft, STATA, version=version, file_label=label)
    return Invisible(data)


@builtin("write_sav", snake_case=True)
def write_sav(data: Frame, path: str) -> Invisible:
    """Write an SPSS file, with the labels of its columns and values.

    > write_sav(cars, "cars.sav"); file.exists("cars.sav")
    [1] TRUE
    """
    with whole_file(path) as draft:
        write_labelled(data, draft, SPSS)
    return Invisible(data)
