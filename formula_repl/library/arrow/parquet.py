"""Parquet files, read and written whole."""

from typing import Literal

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.library.arguments.sources import fetched, selected_columns
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble


@builtin("read_parquet", snake_case=True)
def read_parquet(
    context: Context,
    file: str,
    col_select: Promise | None = None,
    as_data_frame: NoEffect[bool] = True,
) -> Frame:
    """Read a Parquet file as a tibble. For one too large for memory, see open_dataset.

    > tryCatch(read_parquet("absent.parquet"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = fetched(context, file)
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    from formula_repl.io.arrow.tables import frame_from_arrow

    try:
        frame = as_tibble(frame_from_arrow(ParquetFile(pa.BufferReader(raw)).read()))
    except (pa.ArrowException, OSError) as error:
        raise RxError(f"cannot read '{file}' as Parquet: {error}") from None
    return selected_columns(context, frame, col_select)


@builtin("write_parquet", snake_case=True)
def write_parquet(
    x: Frame,
    sink: str,
    *,
    compression: Literal["snappy", "gzip", "zstd", "uncompressed"] = "snappy",
) -> Invisible:
    """Write a data frame as a Parquet file, without its row names.

    > write_parquet(cars, "cars.parquet"); dim(read_parquet("cars.parquet"))
    [1] 50  2
    """
    from pyarrow.parquet import write_table

    from formula_repl.io.arrow.tables import frame_to_arrow

    with whole_file(sink) as draft:
        codec: Literal["snappy", "gzip", "zstd", "none"]
        codec = "none" if compression == "uncompressed" else compression
        write_table(frame_to_arrow(x), draft, compression=codec)
    return Invisible(x)
