"""What a reader's arguments say of a delimited file's shape."""

from dataclasses import dataclass

from formula_repl.io.delimited.records import Dialect


@dataclass(frozen=True)
class Layout:
    """What the caller says of a file. None, or `finds_separator`, leaves a matter to us."""

    dialect: Dialect
    finds_separator: bool = True
    finds_spaces: bool = False
    # None means a header only if the first row is one cell short.
    header: bool | None = True
    # How the caller could say that there is no header, if the matter was left to its default.
    no_header: str = ""
    skip: int | None = None
    row_limit: int | None = None
    width: int = 0
    fills: bool = True
    flushes: bool = False
    skips_blank_rows: bool | None = None
    # May a header one cell short mean that each row starts with its name?
    allows_row_names: bool = True
    notes_padding: bool = True
    encoding: str = ""
