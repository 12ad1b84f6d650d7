"""Whatever a file holds, only RxError escapes, and its size does not change how it reads."""

import os
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from formula_repl import RxError, Session
from formula_repl.errors import InternalError
from formula_repl.io.delimited import reader as delimited

FUZZ = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "80")),
    suppress_health_check=list(HealthCheck),
)
CELLS = [
    *"1 -2 007 3.5 1e400 1,234 1.234,5 3000000000 NA n/a NaN Inf T a é ２ Total 03/04/2025".split(),
    *["", " ", " a", "2024-02-30", "2024-01-02", '"1,5"', '"a\nb"', '""', '5"', '"a""b"', '"NA"'],
]
MARKS = [*",;\t|\n\r\"'#\\ \0\ufeff", "\n", "sep=;\n"]
CALLS = [
    *(f"{name}(f)" for name in "read.csv read.csv2 read.table read_csv read_table fread".split()),
    *(
        f"read.csv(f, {arguments})"
        for arguments in [
            "header = FALSE",
            "row.names = 1, skip = 1",
            "nrows = 1, fill = FALSE",
            'colClasses = c("integer", "Date", "NULL")',
            'colClasses = "numeric", dec = ","',
            'sep = "", quote = "", flush = TRUE',
            'sep = "\\\\", quote = "^]", comment.char = "-"',
            "blank.lines.skip = FALSE, strip.white = FALSE, stringsAsFactors = TRUE",
        ]
    ),
    'read_csv(f, col_types = "iDn", col_names = FALSE)',
    "scan(f)",
    'scan(f, list("", 0), sep = ",")',
]


def tables(width):
    rows = st.lists(st.sampled_from(CELLS), min_size=width, max_size=width)
    return st.lists(rows, max_size=6)


def joined(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows).encode()


TABLES = st.builds(joined, st.integers(1, 3).flatmap(tables), st.sampled_from(",,;\t"))
JUMBLES = st.lists(st.sampled_from(CELLS + MARKS * 2), max_size=25).map("".join).map(str.encode)


def attempt(session, code):
    """The message of the error, or None."""
    try:
        session.run(code)
    except InternalError:
        raise
    except RxError as error:
        return error.message
    return None


@FUZZ
@given(TABLES | JUMBLES | st.binary(max_size=40))
def test_only_r_errors_escape(content):
    Path("f.csv").write_bytes(content)
    with Session() as session:
        for call in CALLS:
            attempt(session, f'f <- "f.csv"; d <- {call}')


@FUZZ
@given(TABLES | JUMBLES, st.sampled_from(["read.csv", "read.csv2", "read_csv", "read.table"]))
def test_large_files_read_as_small_ones_do(content, reader):
    Path("f.csv").write_bytes(content)
    with Session() as session:
        problem = attempt(session, f'small <- {reader}("f.csv")')
        with patch.object(delimited, "SMALL_BYTES", 0):
            assert attempt(session, f'large <- {reader}("f.csv")') == problem
        assert problem or attempt(session, "stopifnot(identical(small, large))") is None
