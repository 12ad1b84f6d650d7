"""The files of a dataset: which they are, how each is written, and the types that suit them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.fs

from formula_repl.errors import RxError, listing, note
from formula_repl.io.cells import Report
from formula_repl.io.delimited.layout import Layout
from formula_repl.io.delimited.reader import DelimitedFile
from formula_repl.io.delimited.records import Dialect

_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    ".csv": "csv",
    ".tsv": "tsv",
}
_STREAMED = (".gz", ".bz2", ".zst", ".lz4")
_NOT_STREAMED = (".xz", ".zip")
_SAMPLE_BYTES = 1 << 16


class Part(NamedTuple):
    """One file. Its schema includes the columns that its folders' names add."""

    path: Path
    fragment: Any
    schema: pa.Schema


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise RxError(f"cannot read '{path}': {error}") from None


def find_files(paths: list[Path], format: str | None) -> tuple[str, list[Path]]:
    files = []
    for path in paths:
        if not path.exists():
            raise RxError(f"cannot open '{path}': there is no such file or folder")
        files += [path] if path.is_file() else sorted(_data_files(path))
    if format is None:
        formats = sorted(set(filter(None, map(_format_of, files))))
        if "parquet" in formats and len(formats) > 1:
            message = f"the dataset mixes {listing(formats)} files"
            raise RxError(message, hint='Choose one kind, as with format = "csv".')
        format = formats[0] if formats else None
    if format is None or not files:
        hint = 'For files with other endings, give the format, as with format = "csv".'
        raise RxError(f"there are no Parquet or CSV files in {listing(paths) or 'that'}", hint=hint)
    # Files with another ending, such as notes, are passed over unless they are all there is.
    kinds = ("parquet",) if format == "parquet" else ("csv", "tsv")
    others = {file for file in files if file not in paths and _format_of(file) not in kinds}
    if not others or len(others) == len(files):
        return format, files
    note(f"The dataset leaves out {listing(sorted(f.name for f in others), 5)}: not {format}.")
    return format, [file for file in files if file not in others]


def _format_of(file: Path) -> str | None:
    name = Path(file.name.lower())
    is_packed = name.suffix in _STREAMED + _NOT_STREAMED
    return _FORMATS.get(Path(name.stem).suffix if is_packed else name.suffix)


def _data_files(folder: Path) -> Iterator[Path]:
    """Names that start with a dot or an underscore hold metadata, by convention."""
    for path in folder.iterdir():
        if not path.name.startswith((".", "_")):
            yield from _data_files(path) if path.is_dir() else [path]


def open_parts(files: Sequence[Path], format: str, root: Path) -> list[Part]:
    parts, reports = [], list[Report]()
    for path in files:
        with reading(path):
            if format == "parquet":
                scan = ds.ParquetFragmentScanOptions(use_buffered_stream=True, pre_buffer=False)
                written: ds.FileFormat = ds.ParquetFileFormat(default_fragment_scan_options=scan)
            else:
                reports.append(Report(path.name))
                written = _text_format(path, _format_of(path) or format, reports[-1])
            single = ds.dataset(
                [str(path)],
                format=written,
                filesystem=pyarrow.fs.LocalFileSystem(),
                partitioning="hive",
                partition_base_dir=str(root),
            )
            parts.append(Part(path, next(iter(single.get_fragments())), single.schema))
    # Files that were all written alike need only one note.
    for report in {tuple(report.assumptions): report for report in reports[::-1]}.values():
        report.publish()
    return parts


def _text_format(path: Path, format: str, report: Report) -> ds.FileFormat:
    """Each file's start says what parts its cells, and where its header is."""
    if path.suffix.lower() in _NOT_STREAMED:
        hint = "Unpack it, or compress it with gzip."
        raise RxError(f"'{path}' is compressed in a way that cannot be read by blocks", hint=hint)
    with pa.input_stream(str(path)) as stream:
        start = stream.read(_SAMPLE_BYTES)
        while start.count(b"\n") < 100 and (more := stream.read(len(start))):
            start += more
    start = start if len(start) < _SAMPLE_BYTES else start[: start.rfind(b"\n") + 1] or start
    table = DelimitedFile(start, Layout(Dialect("\t" if format == "tsv" else ",")), report)
    mark, codes = table.decimal_mark(), table.places_of_ids()
    names = table.header or []
    return ds.CsvFileFormat(
        pyarrow.csv.ParseOptions(delimiter=table.dialect.separator, newlines_in_values=True),
        read_options=pyarrow.csv.ReadOptions(skip_rows=table.header_lines, column_names=names),
        convert_options=pyarrow.csv.ConvertOptions(
            null_values=["", "NA"],
            strings_can_be_null=True,
            decimal_point=mark,
            column_types={name: pa.string() for n, name in enumerate(names) if n in codes},
        ),
    )


def common_schema(parts: Sequence[Part], *, is_text: bool) -> pa.Schema:
    """Every column of any file, each in a type that holds the values of all."""
    types: dict[str, pa.DataType] = {}
    for part in parts:
        for field in part.schema:
            known = types.get(field.name, field.type)
            if (wider := _wider(known, field.type) or (pa.string() if is_text else None)) is None:
                raise RxError(
                    f"the column '{field.name}' is {field.type} in '{part.path}',"
                    f" but {known} in the files before it"
                )
            types[field.name] = wider
    return pa.schema(types.items())


def _wider(first: pa.DataType, second: pa.DataType) -> pa.DataType | None:
    if first == second:
        return first
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in (first, second)]
    if any(map(pa.types.is_floating, kinds)) and any(map(pa.types.is_integer, kinds)):
        return pa.float64()
    if any(map(pa.types.is_date, kinds)) and any(map(pa.types.is_timestamp, kinds)):
        return next(filter(pa.types.is_timestamp, kinds))
    for pair in ((first, second), kinds):
        try:
            schemas = [pa.schema([("column", kind)]) for kind in pair]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            continue
    return None
