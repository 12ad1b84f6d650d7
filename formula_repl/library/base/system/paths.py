"""Files and folders by name, and the working directory."""

import glob
import os
import secrets
import shutil
import tempfile
from functools import cached_property
from itertools import compress
from pathlib import Path

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.collation import text_key
from formula_repl.values.core import Value, Vector, logicals, strings
from formula_repl.working_folder import current_folder, locate, working_folder


class Scratch(SessionState):
    """The session's temporary folder, made on first use and removed at the end."""

    closes_last = True

    @cached_property
    def folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="rx-")

    def close(self) -> None:
        self.folder.cleanup()


@builtin("getwd")
def getwd() -> str:
    """The folder in which relative paths start.

    > dir.exists(getwd())
    [1] TRUE
    """
    return current_folder().as_posix()


@builtin("setwd")
def setwd(dir: str) -> Invisible:
    """Change this session's working directory. The result is the old one.

    > setwd(".")
    """
    before = getwd()
    if not dir or not os.path.isdir(target := locate(dir)):
        hint = f"There is no folder '{dir}'. The working directory is {before}."
        raise RxError("cannot change working directory", hint=hint)
    working_folder.get().path = target.resolve()
    return Invisible(before)


@builtin("file.exists", "dir.exists")
def file_exists(context: Context, dots: Dots) -> Vector:
    """Is there such a file, or such a folder?

    > file.exists("no-such-file.csv")
    [1] FALSE
    """
    test = os.path.exists if context.name == "file.exists" else os.path.isdir
    return logicals(path != "" and test(locate(path)) for path in file_names(dots))


@builtin("file.path")
def file_path(context: Context, dots: Dots, fsep: str = "/") -> Value:
    """Join the parts of a path.

    > file.path("data", "cars.csv")
    [1] "data/cars.csv"
    """
    is_empty = not all(map(len, dots.values))
    return strings(()) if is_empty else context.call("paste", *dots.values, sep=fsep)


@builtin("basename")
def basename(path: Strings) -> list[str]:
    """The last part of each path.

    > basename("data/cars.csv")
    [1] "cars.csv"
    """
    return [os.path.basename(name.rstrip("/")) for name in path]


@builtin("dirname")
def dirname(path: Strings) -> list[str]:
    """Each path without its last part.

    > dirname("data/cars.csv")
    [1] "data"
    """
    trimmed = (os.path.expanduser(name).rstrip("/") or name for name in path)
    return [name and (os.path.dirname(name) or ".") for name in trimmed]


@builtin("path.expand")
def path_expand(path: Strings) -> list[str]:
    """Each path with a leading ~ spelt out.

    > path.expand("cars.csv")
    [1] "cars.csv"
    """
    return [os.path.expanduser(name) for name in path]


@builtin("normalizePath")
def normalize_path(path: Strings) -> list[str]:
    """The absolute form of each path that exists.

    > normalizePath(".") == getwd()
    [1] TRUE
    """
    return [
        os.path.realpath(locate(name)) if name and os.path.exists(locate(name)) else name
        for name in path_expand(path)
    ]


@builtin("list.files", "dir")
def list_files(
    context: Context,
    path: str = ".",
    pattern: str | None = None,
    all_files: bool = False,
    full_names: bool = False,
    recursive: bool = False,
    ignore_case: bool = False,
) -> list[str]:
    """The files in a folder, or those whose names match a regular expression.

    > list.files(pattern = "no-such-file")
    character(0)
    """
    folder, shown = locate(path), os.path.expanduser(path)
    wildcard = "**" if recursive else "*"
    names = glob.glob(wildcard, root_dir=folder, recursive=recursive, include_hidden=all_files)
    if recursive:
        names = [name for name in names if not os.path.isdir(os.path.join(folder, name))]
    elif all_files and os.path.isdir(folder):
        names += [".", ".."]
    if pattern is not None:
        fits = context.call("grepl", pattern, basename(names), **{"ignore.case": ignore_case})
        names = list(compress(names, as_vector(fits).data))
    return sorted((f"{shown}/{name}" if full_names else name for name in names), key=text_key)


@builtin("dir.create")
def dir_create(path: str, showWarnings: bool = True, recursive: bool = False) -> Invisible:
    """Make a folder. The result says whether that worked.

    > dir.create(tempfile())
    """
    try:
        locate(path).mkdir(parents=recursive)
    except OSError as error:
        if showWarnings:
            warn(f"cannot create dir '{path}', reason '{error.strerror}'")
        return Invisible(False)
    return Invisible(True)


@builtin("tempdir")
def tempdir(context: Context) -> str:
    """A folder for temporary files, which is removed when the session ends.

    > dir.exists(tempdir())
    [1] TRUE
    """
    return context.state(Scratch).folder.name


@builtin("tempfile")
def tempfile_(
    context: Context, pattern: str = "file", tmpdir: str | None = None, fileext: str = ""
) -> str:
    """A fresh name for a temporary file.

    > file.exists(tempfile(fileext = ".csv"))
    [1] FALSE
    """
    return f"{tmpdir or tempdir(context)}/{pattern}{secrets.token_hex(6)}{fileext}"


@builtin("unlink")
def unlink(x: Strings, recursive: bool = False) -> Invisible:
    """Delete files, with * as a wildcard, and folders if `recursive`. The result is 0 or 1.

    > unlink(tempfile())
    """
    patterns = (name.replace("[", "[[]") for name in path_expand(x))
    paths = [path for pattern in patterns for path in glob.glob(pattern, root_dir=current_folder())]
    failures = [path for path in paths if not _deleted(path, recursive)]
    return Invisible(int(bool(failures)))


@builtin("file.remove")
def file_remove(dots: Dots) -> Vector:
    """Delete files, and say of each whether that worked.

    > name <- tempfile(); writeLines("a", name); file.remove(name)
    [1] TRUE
    """
    outcomes = [(path, _deleted(path, recursive=False)) for path in path_expand(file_names(dots))]
    for path, is_gone in outcomes:
        if not is_gone:
            warn(f"cannot remove file '{path}'")
    return logicals(is_gone for _, is_gone in outcomes)


def file_names(dots: Dots) -> list[str]:
    if any(value.type_name != "character" for value in dots.values):
        raise RxError("the name of a file must be text")
    return [path for value in dots.values for path in text_items(value)]


def _deleted(name: str, recursive: bool) -> bool:
    path, kept = locate(name), (current_folder(), Path.cwd(), Path.home())
    is_folder = recursive and os.path.isdir(path) and not os.path.islink(path)
    if is_folder and any(p.is_relative_to(path.resolve()) for p in kept):
        raise RxError(f"'{name}' holds the working or the home directory, so it is not deleted")
    try:
        if is_folder:
            shutil.rmtree(path)
        else:
            os.remove(path)
    except OSError:
        return False
    return True
