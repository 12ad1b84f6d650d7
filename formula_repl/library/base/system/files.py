"""Copying, moving and asking about files."""

import glob
import os
import shutil
import stat
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, listing, warn
from formula_repl.io.archives import opened_zip, require_room
from formula_repl.io.text import read_bytes
from formula_repl.library.base.system.paths import file_names
from formula_repl.runtime.builtins.converters import Dots, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.values.collation import text_key
from formula_repl.values.combine import make_unique
from formula_repl.values.core import Value, Vector, doubles, logicals, strings
from formula_repl.values.frame import Frame
from formula_repl.values.times import times
from formula_repl.working_folder import current_folder, locate


def _attempted(action: Callable[[], object], failure: str) -> bool:
    """Did it work? R warns of a file that it cannot handle, and goes on."""
    try:
        return action() is not False
    except (OSError, ValueError, RxError) as error:
        warn(f"{failure}, reason '{getattr(error, 'strerror', None) or error}'")
        return False


def _pairs(first: list[str], second: list[str]) -> list[tuple[str, str]]:
    if len(first) != len(second) and len(first) != 1:
        raise RxError("'from' and 'to' are of different lengths")
    return list(zip(first * len(second) if len(first) == 1 else first, second, strict=True))


@builtin("file.copy")
def file_copy(
    from_: Strings, to: Strings, overwrite: bool | None = None, recursive: bool = False
) -> Vector:
    """Copy files, to new names or into a folder. One that exists stays unless `overwrite`.

    > writeLines("a", "a.txt"); file.copy("a.txt", "b.txt")
    [1] TRUE
    """
    if len(to) == 1 and os.path.isdir(locate(to[0])):
        to = [f"{to[0]}/{Path(name).name}" for name in from_]
    replaces = recursive if overwrite is None else overwrite
    return logicals(
        _attempted(
            partial(_copy, locate(old), locate(new), replaces, recursive),
            f"cannot copy '{old}' to '{new}'",
        )
        for old, new in _pairs(from_, to)
    )


def _copy(source: Path, target: Path, replaces: bool, recursive: bool) -> bool:
    if source.is_dir() and recursive:
        if target.resolve().is_relative_to(source.resolve()):
            raise RxError("a folder cannot be copied into itself")
        target.mkdir(exist_ok=True)
        outcomes = [_copy(inner, target / inner.name, replaces, True) for inner in source.iterdir()]
        return all(outcomes)
    if not source.is_file() or (target.exists() and not replaces):
        return False
    with whole_file(target) as draft:
        draft.touch(0o600)
        shutil.copy(source, draft)
    return True


@builtin("file.rename")
def file_rename(from_: Strings, to: Strings) -> Vector:
    """Give files new names, in place of any that have them.

    > writeLines("a", "a.tmp"); file.rename("a.tmp", "a.txt")
    [1] TRUE
    """
    return logicals(
        _attempted(
            partial(os.replace, locate(old), locate(new)), f"cannot rename file '{old}' to '{new}'"
        )
        for old, new in _pairs(from_, to)
    )


@builtin("file.create")
def file_create(dots: Dots, showWarnings: NoEffect[bool] = True) -> Vector:
    """Make empty files, or empty those that exist.

    > file.create("done.txt")
    [1] TRUE
    """
    names = file_names(dots)
    return logicals(_attempted(partial(_empty, n), f"cannot create file '{n}'") for n in names)


def _empty(name: str) -> None:
    with whole_file(name) as draft:
        draft.write_bytes(b"")


def _status(name: str) -> os.stat_result | None:
    try:
        return locate(name).stat() if name else None
    except (OSError, ValueError):
        return None


@builtin("file.info")
def file_info(dots: Dots, extra_cols: NoEffect[bool] = True) -> Frame:
    """The size, kind, permissions and times of each file, or NA where there is none.

    > writeLines("abc", "a.txt"); file.info("a.txt")$size
    [1] 4
    """
    names = file_names(dots)
    found = list(map(_status, names))
    columns = {
        "size": doubles(one and one.st_size for one in found),
        "isdir": logicals(one and stat.S_ISDIR(one.st_mode) for one in found),
        "mode": strings(one and f"{stat.S_IMODE(one.st_mode):o}" for one in found),
    }
    for clock in ("mtime", "ctime", "atime"):
        columns[clock] = times(
            np.array([one and getattr(one, f"st_{clock}") for one in found], float)
        )
    return Frame.of(columns, strings(make_unique(names)))


@builtin("file.size")
def file_size(dots: Dots) -> Vector:
    """The size of each file in bytes.

    > file.size("no-such-file")
    [1] NA
    """
    return file_info(dots).column("size")


@builtin("file.mtime")
def file_mtime(dots: Dots) -> Vector:
    """When each file was last changed.

    > writeLines("a", "a.txt"); file.mtime("a.txt") <= Sys.time() + 1
    [1] TRUE
    """
    return file_info(dots).column("mtime")


@builtin("Sys.glob")
def sys_glob(paths: Strings) -> list[str]:
    """The paths that match patterns with * and ?.

    > writeLines("a", "part1.csv"); Sys.glob("part*.csv")
    [1] "part1.csv"
    """
    found = (glob.glob(os.path.expanduser(path), root_dir=current_folder()) for path in paths)
    return [name for names in found for name in sorted(names, key=text_key)]


@builtin("list.dirs")
def list_dirs(path: str = ".", full_names: bool = True, recursive: bool = True) -> list[str]:
    """The folders in a folder. If `recursive`, those at any depth, and itself.

    > dir.create("out/plots", recursive = TRUE); list.dirs("out")
    [1] "out"       "out/plots"
    """
    pattern = "**/" if recursive else "*/"
    found = glob.glob(pattern, root_dir=locate(path), recursive=recursive, include_hidden=True)
    names = [Path(name).as_posix() for name in found]
    if recursive and os.path.isdir(locate(path)):
        names.append("")
    shown = os.path.expanduser(path)
    return sorted(
        ((f"{shown}/{n}" if n else shown) if full_names else n for n in names), key=text_key
    )


@builtin("utils::unzip")
def unzip(
    zipfile: str, files: Strings | None = None, *, list_: bool = False, exdir: str = "."
) -> Value | Invisible:
    """Unpack a zip archive into `exdir`, or with `list` say what it holds.

    > tryCatch(unzip("absent.zip"), error = function(e) "no such file")
    [1] "no such file"
    """
    with opened_zip(read_bytes(zipfile), zipfile) as archive:
        entries = [e for e in archive.infolist() if files is None or e.filename in files]
        if list_:
            sizes = doubles(entry.file_size for entry in entries)
            return Frame.of(
                {"Name": strings(e.filename for e in entries), "Length": sizes}
            ).to_value()
        if absent := set(files or ()).difference(archive.namelist()):
            warn(f"'{zipfile}' has no {listing(sorted(absent))}")
        require_room(sum(entry.file_size for entry in entries), zipfile)
        # zipfile keeps each member inside the folder, whatever its name says.
        archive.extractall(locate(exdir), entries)
    return Invisible([f"{exdir}/{entry.filename}" for entry in entries if not entry.is_dir()])
