"""Parquet files, read whole."""

from formula_repl.errors import RxError
from formula_repl.library.arguments.sources import fetched
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble


@builtin("read_parquet", snake_case=True)
def read_parquet(context: Context, file: str) -> Frame:
    """Read a Parquet file as a tibble. For one too large for memory, see open_dataset.

    > tryCatch(read_parquet("absent.parquet"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = fetched(context, file)
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    from formula_repl.io.arrow.tables import frame_from_arrow

    try:
        return as_tibble(frame_from_arrow(ParquetFile(pa.BufferReader(raw)).read()))
    except (pa.ArrowException, OSError) as error:
        raise RxError(f"cannot read '{file}' as Parquet: {error}") from None
