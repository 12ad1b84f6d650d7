"""Parquet or delimited files, read by blocks."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from formula_repl.errors import RxError, advise, closest
from formula_repl.io.arrow.parts import common_schema, find_files, open_parts, reading
from formula_repl.io.arrow.tables import frame_from_arrow
from formula_repl.io.progress import Progress
from formula_repl.numerics.solver.blocks import Summary
from formula_repl.values.core import LARGEST_INTEGER, Vector
from formula_repl.values.dataset import Dataset, merged, summarise_block
from formula_repl.values.frame import Frame
from formula_repl.working_folder import locate

_BLOCK_CELLS = 2**21
_MOST_BLOCK_ROWS = 2**18


class ArrowDataset(Dataset):
    """Local files with the same columns. A folder named like `year=2024` adds a column."""

    def __init__(self, sources: Sequence[str], format: str | None) -> None:
        paths = [locate(source).absolute() for source in sources]
        self._format, files = find_files(paths, format)
        is_text, root = (
            self._format != "parquet",
            paths[0] if paths[0].is_dir() else paths[0].parent,
        )
        self._parts = open_parts(files, self._format, root)
        self._found = common_schema(self._parts, is_text=is_text)
        self._row_count = None if is_text else sum(p.fragment.count_rows() for p in self._parts)
        # A text file's types are guessed from its start, where numbers may happen to be whole.
        self._seem_whole = {
            field.name for field in self._found if is_text and field.type in (pa.int64(), pa.null())
        }
        self._schema = pa.schema(
            field.with_type(pa.float64()) if field.name in self._seem_whole else field
            for field in self._found
        )
        super().__init__(self._schema.names)

    def total(
        self, columns: Sequence[str], summarise: Callable[[Frame], Summary | None], purpose: str
    ) -> Summary | None:
        if gap := self._first_gap(columns):
            raise RxError(gap, hint="Give the files the same names for their columns.")
        total, done = None, 0
        with Progress(purpose, self._row_count) as progress:
            for place, table in self._blocks(list(columns)):
                total = merged(total, summarise_block(summarise, self._frame(table), place))
                done += table.num_rows
                progress.reach(done)
        self._row_count = done
        return total

    def head(self, count: int | None) -> Frame:
        if gap := self._first_gap(self.names):
            advise(f"{gap}, so it is NA in the rows of that file")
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
        count, kind = len(self._parts), "Parquet" if self._format == "parquet" else "csv"
        return [
            f"FileSystemDataset with {count} {kind} file{'s' * (count != 1)}",
            f"{len(self.names)} columns",
            *(f"{field.name}: {field.type}" for field in self._found),
        ]

    def _first_gap(self, columns: Sequence[str]) -> str | None:
        for part in self._parts:
            for name in columns:
                if name not in part.schema.names:
                    twin = closest(name, part.schema.names)
                    aside = f" (it has '{twin}')" if twin else ""
                    return f"'{part.path}' has no column '{name}'{aside}"
        return None

    def _blocks(self, columns: list[str]) -> Iterator[tuple[str, pa.Table]]:
        """One file at a time, with no reading ahead, so that memory stays bounded."""
        height = min(max(_BLOCK_CELLS // max(len(columns), 1), 1), _MOST_BLOCK_ROWS)
        for file in self._parts:
            with reading(file.path):
                batches = file.fragment.to_batches(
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
