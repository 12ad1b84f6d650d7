"""Writing workbooks, and openxlsx's way to read one."""

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.io.excel_writer import DAYS_BEFORE_1970, write_workbook
from formula_repl.library.utils.write import flat_frame
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.clock import DAY
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Vector, doubles_or_na
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.times import dates
from formula_repl.working_folder import locate


def _sheets(
    context: Context, x: Vector, names: list[str] | None, stem: str
) -> list[tuple[str, Frame]]:
    """One table, or each of a list of them, with the name of its sheet."""
    is_many = x.kind == "list" and not is_frame(x)
    tables = list(map(as_vector, x.data)) if is_many else [x]
    names = names or (x.names if is_many else None) or [""] * len(tables)
    if len(names) != len(tables):
        raise RxError(f"there are {len(names)} names for {len(tables)} sheets")
    numbered = enumerate(zip(names, tables, strict=True), 1)
    return [(name or f"{stem}{n}", flat_frame(context, table)) for n, (name, table) in numbered]


@builtin("write.xlsx")
def write_xlsx(
    context: Context,
    x: Vector,
    file: str,
    *,
    sheetName: Strings | None = None,
    colNames: bool = True,
    rowNames: bool = False,
    row_names: bool = False,
    overwrite: bool = True,
    asTable: NoEffect[bool] = False,
) -> None:
    """Write a data frame to a workbook, or each of a list of them to its own sheet.

    > write.xlsx(cars, "cars.xlsx"); dim(read_excel("cars.xlsx"))
    [1] 50  2
    """
    if not overwrite and locate(file).exists():
        raise RxError(f"'{file}' already exists, and 'overwrite' is FALSE")
    sheets = _sheets(context, x, sheetName, "Sheet ")
    if rowNames or row_names:
        sheets = [(name, Frame(["", *f.names], [f.row_labels, *f.columns])) for name, f in sheets]
    with whole_file(file) as draft:
        write_workbook(sheets, draft, has_header=colNames)


@builtin("writexl::write_xlsx", snake_case=True)
def write_xlsx_plainly(context: Context, x: Vector, path: str, col_names: bool = True) -> Invisible:
    """Like write.xlsx, with writexl's arguments.

    > write_xlsx(list(speeds = cars), "cars.xlsx"); excel_sheets("cars.xlsx")
    [1] "speeds"
    """
    with whole_file(path) as draft:
        write_workbook(_sheets(context, x, None, "Sheet"), draft, has_header=col_names)
    return Invisible(path)


@builtin("read.xlsx")
def read_xlsx(
    context: Context,
    xlsxFile: str,
    sheet: str | int = 1,
    startRow: int | None = None,
    colNames: bool = True,
    *,
    detectDates: bool = False,
    na_strings: Strings | None = None,
    sep_names: str = ".",
) -> Frame:
    """Read a sheet as a data frame. Dates stay Excel's day numbers unless `detectDates` is TRUE.

    > write.xlsx(cars, "cars.xlsx"); head(read.xlsx("cars.xlsx"), 1)
      speed dist
    1     4    2
    """
    skip, na = startRow and startRow - 1, na_strings or ["NA"]
    table = Frame.from_value(
        context.call(
            "read_excel",
            xlsxFile,
            sheet,
            col_names=colNames,
            skip=skip,
            na=na,
            **{".name_repair": "minimal"},
        )
    )
    names = [name.replace(" ", sep_names) or f"X{n}" for n, name in enumerate(table.names, 1)]
    return Frame(
        names, (_days(c, detectDates) if c.inherits("POSIXct") else c for c in table.columns)
    )


def _days(column: Vector, as_dates: bool) -> Vector:
    days = as_floats(column) / DAY
    return dates(days // 1) if as_dates else doubles_or_na(days + DAYS_BEFORE_1970)
