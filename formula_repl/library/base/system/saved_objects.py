"""Data in R's own formats."""

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.io.rds.writer import object_bytes, workspace_bytes
from formula_repl.library.arguments.sources import fetched
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, strings
from formula_repl.values.environment import Environment, LazyDots


@builtin("readRDS", "readr::read_rds")
def read_rds(context: Context, file: str) -> Value:
    """Read the data frame, vector or list in an .rds file.

    > tryCatch(readRDS("absent.rds"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = fetched(context, file)
    from formula_repl.io.rds.reader import read_object

    return read_object(raw, file)


@builtin("load")
def load(
    context: Context, file: str, envir: Environment | None = None, verbose: bool = False
) -> Invisible:
    """Define the objects in an .RData file under their saved names, and return those names.

    > tryCatch(load("absent.RData"), error = function(e) "no such file")
    [1] "no such file"
    """
    raw = fetched(context, file)
    from formula_repl.io.rds.reader import read_workspace

    objects = read_workspace(raw, file)
    for name, value in objects.items():
        (envir or context.env).set(name, value)
    if verbose:
        context.write_lines(["Loading objects:", *(f"  {name}" for name in objects)])
    return Invisible(strings(objects))


@builtin("saveRDS", "readr::write_rds")
def save_rds(object: Value, file: str) -> None:
    """Write a data frame, vector or list to an .rds file, which R can read too.

    > f <- tempfile(); saveRDS(cars, f); dim(readRDS(f))
    [1] 50  2
    """
    with whole_file(file) as draft:
        draft.write_bytes(object_bytes(object))


@builtin("save")
def save(context: Context, dots: LazyDots, *, list: Strings | None = None, file: str) -> None:
    """Write data frames, vectors and lists to an .RData file, under their names.

    > f <- tempfile(); n <- 3; save(n, file = f); print(load(f))
    [1] "n"
    """
    objects = {name: context.call("get", name) for name in list or ()}
    for _, promise in dots:
        if not (name := name_in(promise.node)):
            raise RxError("save() takes the names of variables", promise.node.span)
        objects[name] = context.call("get", name)
    with whole_file(file) as draft:
        draft.write_bytes(workspace_bytes(objects))
