"""Parquet or delimited files, read by blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.fs

from formula_repl.errors import RxError, listing
from formula_repl.io.arrow.tables import frame_from_arrow
from formula_repl.io.progress import Progress
from formula_repl.numerics.solver.blocks import Summary
from formula_repl.values.core import LARGEST_INTEGER, Vector
from formula_repl.values.dataset import Dataset, merged, summarise_block
from formula_repl.values.frame import Frame
from formula_repl.working_folder import locate

_BLOCK_CELLS = 2**21
_MOST_BLOCK_ROWS = 2**18
_FORMATS = {
    ".parquet": "parquet",
    ".parq": "parquet",
    ".pq": "parquet",
    ".csv": "csv",
    ".tsv": "tsv",
}


class ArrowDataset(Dataset):
    """Local files with the same columns. A folder named like `year=2024` adds a column."""

    def __init__(self, sources: Sequence[str], format: str | None) -> None:
        paths = [locate(source).absolute() for source in sources]
        self._format, files = _files(paths, format)
        with _reading("the dataset"):
            self._files = ds.dataset(
                list(map(str, files)),
                format=_file_format(self._format),
                filesystem=pyarrow.fs.LocalFileSystem(),
                partitioning="hive",
                partition_base_dir=str(paths[0] if paths[0].is_dir() else paths[0].parent),
            )
            self._row_count = self._files.count_rows() if self._format == "parquet" else None
        # A text file's types are guessed from its start, where numbers may happen to be whole.
        self._seem_whole = {
            field.name
            for field in self._files.schema
            if self._format != "parquet" and field.type in (pa.int64(), pa.null())
        }
        self._schema = pa.schema(
            field.with_type(pa.float64()) if field.name in self._seem_whole else field
            for field in self._files.schema
        )
        super().__init__(self._schema.names)

    def total(
        self, columns: Sequence[str], summarise: Callable[[Frame], Summary | None], purpose: str
    ) -> Summary | None:
        total, done = None, 0
        with Progress(purpose, self._row_count) as progress:
            for place, table in self._blocks(list(columns)):
                total = merged(total, summarise_block(summarise, self._frame(table), place))
                done += table.num_rows
                progress.reach(done)
        self._row_count = done
        return total

    def head(self, count: int | None) -> Frame:
        tables, rows = [self._schema.empty_table()], 0
        for _, table in self._blocks(self.names):
            tables.append(table)
            if count is not None and (rows := rows + table.num_rows) >= count:
                break
        return self._frame(pa.concat_tables(tables).slice(0, count))

    def count_rows(self) -> int:
        if self._row_count is None:
            self._row_count = sum(table.num_rows for _, table in self._blocks(self.names[:1]))
        return self._row_count

    def outline(self) -> list[str]:
        count, kind = len(self._files.files), "Parquet" if self._format == "parquet" else "csv"
        return [
            f"FileSystemDataset with {count} {kind} file{'s' * (count != 1)}",
            f"{len(self.names)} columns",
            *(f"{field.name}: {field.type}" for field in self._files.schema),
        ]

    def _blocks(self, columns: list[str]) -> Iterator[tuple[str, pa.Table]]:
        """One file at a time, with no reading ahead, so that memory stays bounded."""
        height = min(max(_BLOCK_CELLS // max(len(columns), 1), 1), _MOST_BLOCK_ROWS)
        for file in self._files.get_fragments():
            with _reading(f"'{file.path}'"):
                batches = file.to_batches(
                    schema=self._schema, columns=columns, batch_size=height, batch_readahead=0
                )
                start = 0
                for table in _gathered(batches, height):
                    after = f", counting after row {start:,}" if start else ""
                    yield f"in '{file.path}'{after}", table
                    start += table.num_rows

    def _frame(self, table: pa.Table) -> Frame:
        frame = frame_from_arrow(table)
        columns = (_whole(c) if name in self._seem_whole else c for name, c in frame.items())
        return frame.with_columns(frame.names, columns)


def _files(paths: list[Path], format: str | None) -> tuple[str, list[Path]]:
    files = []
    for path in paths:
        if not path.exists():
            raise RxError(f"cannot open '{path}': there is no such file or folder")
        files += [path] if path.is_file() else sorted(_data_files(path))
    if format is None:
        formats = {_FORMATS[f.suffix.lower()] for f in files if f.suffix.lower() in _FORMATS}
        if len(formats) > 1:
            message = f"the dataset mixes {listing(sorted(formats))} files"
            raise RxError(message, hint='Choose one kind, as with format = "csv".')
        format = formats.pop() if formats else None
    # Files with another ending, such as notes, are passed over unless they are all there is.
    matching = [f for f in files if f in paths or _FORMATS.get(f.suffix.lower()) == format]
    if format is None or not files:
        hint = 'For files with other endings, give the format, as with format = "csv".'
        raise RxError(f"there are no Parquet or CSV files in {listing(paths) or 'that'}", hint=hint)
    return format, matching or files


def _data_files(folder: Path) -> Iterator[Path]:
    """Names that start with a dot or an underscore hold metadata, by convention."""
    for path in folder.iterdir():
        if not path.name.startswith((".", "_")):
            yield from _data_files(path) if path.is_dir() else [path]


def _file_format(format: str) -> ds.FileFormat:
    if format == "parquet":
        buffered = ds.ParquetFragmentScanOptions(use_buffered_stream=True, pre_buffer=False)
        return ds.ParquetFileFormat(default_fragment_scan_options=buffered)
    return ds.CsvFileFormat(
        pyarrow.csv.ParseOptions(
            delimiter="\t" if format == "tsv" else ",", newlines_in_values=True
        ),
        convert_options=pyarrow.csv.ConvertOptions(
            null_values=["", "NA"], strings_can_be_null=True
        ),
    )


def _gathered(batches: Iterator[pa.RecordBatch], height: int) -> Iterator[pa.Table]:
    """Join small batches, since each block has a fixed cost."""
    waiting, rows = [], 0
    for batch in batches:
        waiting.append(batch)
        if (rows := rows + batch.num_rows) >= height // 2:
            yield pa.Table.from_batches(waiting)
            waiting, rows = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _whole(column: Vector) -> Vector:
    """As integers, if they all are."""
    numbers = column.data if column.na is None else np.where(column.na, 0, column.data)
    if not ((np.abs(numbers) <= LARGEST_INTEGER) & (numbers == np.floor(numbers))).all():
        return column
    return Vector("integer", numbers.astype(np.int64), column.na)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise RxError(f"cannot read {what}: {error}") from None
