"""Keep data, functions and fits in R's own files. docs/saving.md describes what is stored."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.io.rds.files import object_bytes, read_object, read_workspace, workspace_bytes
from formula_repl.io.rds.host import UnsavableError, Unusable
from formula_repl.library.arguments.sources import connection_of, fetched
from formula_repl.library.storing import SavedValues, SessionHost
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import EMPTY
from formula_repl.values.coerce import text_items
from formula_repl.values.core import TRUE, Scalar, Value, Vector, strings
from formula_repl.values.environment import Environment, LazyDots
from formula_repl.values.record import Record


@builtin("readRDS", "readr::read_rds")
def read_rds(context: Context, file: str) -> Value:
    """Read the object in an .rds file.

    > f <- tempfile(); saveRDS(y ~ x, f); readRDS(f)
    y ~ x
    """
    value = read_object(fetched(context, file), file, SessionHost(context.evaluator))
    if isinstance(value, Unusable):
        raise value.error(f"'{file}' holds")
    _mention_unusable({"it": value}, file)
    context.state(SavedValues).add({"": value})
    return value


@builtin("load")
def load(
    context: Context, file: str, envir: Environment | None = None, verbose: bool = False
) -> Invisible:
    """Define the objects in an .RData file under their saved names, and return those names.

    > f <- tempfile(); n <- 3; save(n, file = f); print(load(f))
    [1] "n"
    """
    variables = read_workspace(fetched(context, file), file, SessionHost(context.evaluator))
    _mention_unusable(variables, file)
    for name, value in variables.items():
        (envir or context.env).set(name, value)
    context.state(SavedValues).add(variables)
    if verbose:
        context.write_lines(["Loading objects:", *(f"  {name}" for name in variables)])
    return Invisible(strings(variables))


@builtin("saveRDS")
def save_rds(
    context: Context,
    object: Value,
    file: str,
    ascii: bool = False,
    version: NoEffect[int | None] = None,
    compress: Vector = TRUE,
) -> None:
    """Write data, a formula, a function or a fit to an .rds file. R can read all but a fit.

    > f <- tempfile(); saveRDS(cars, f); dim(readRDS(f))
    [1] 50  2
    """
    raw = object_bytes(object, SessionHost(context.evaluator), compress=_is_on(compress, ascii))
    _write(context, raw, file)
    context.state(SavedValues).add({name_in(context.code_of("object") or EMPTY) or "": object})


@builtin("readr::write_rds")
def write_rds(
    context: Context,
    x: Value,
    file: str,
    compress: Vector = TRUE,
    version: NoEffect[int | None] = None,
) -> Invisible:
    """Write an .rds file as `saveRDS` does, and pass the object on.

    > nrow(write_rds(cars, tempfile()))
    [1] 50
    """
    save_rds(context, x, file, compress=compress)
    return Invisible(x)


@builtin("save")
def save(
    context: Context,
    dots: LazyDots,
    *,
    list: Strings | None = None,
    file: str,
    ascii: bool = False,
    version: NoEffect[int | None] = None,
    envir: Environment | None = None,
    compress: Vector = TRUE,
    compression_level: NoEffect[int | None] = None,
) -> None:
    """Write variables to an .RData file, under their names.

    If one cannot be saved, the others are, and an error names it.

    > f <- tempfile(); a <- 1; b <- 2; save(a, b, file = f); print(load(f))
    [1] "a" "b"
    """
    names = [*(list or ())]
    for _, promise in dots:
        if not (name := name_in(promise.node)):
            raise RxError("save() takes the names of variables", promise.node.span)
        names.append(name)
    if not names:
        warn("nothing specified to be save()d")
    scope = envir or context.env
    variables = {name: context.call("get", name, envir=scope) for name in names}
    if refused := save_variables(context, variables, file, _is_on(compress, ascii)):
        raise RxError(refusal(refused, file))


@builtin("save.image")
def save_image(
    context: Context,
    file: str = ".RData",
    version: NoEffect[int | None] = None,
    ascii: bool = False,
    compress: Vector = TRUE,
    safe: NoEffect[bool] = True,
) -> None:
    """Write the whole workspace to an .RData file. A warning names what cannot be saved.

    > f <- tempfile(); k <- 3; save.image(f); rm(k); load(f); k
    [1] 3
    """
    variables = workspace_variables(context)
    if refused := save_variables(context, variables, file, _is_on(compress, ascii)):
        warn(refusal(refused, file))


def workspace_variables(context: Context) -> dict[str, Value]:
    workspace = context.evaluator.workspace
    return {name: value for name in sorted(workspace.names()) if (value := workspace.get(name))}


def save_variables(
    context: Context, variables: dict[str, Value], file: str, compress: bool = True
) -> dict[str, UnsavableError]:
    """Write those that can be saved, and say why each of the others cannot."""
    raw, refused = workspace_bytes(variables, SessionHost(context.evaluator), compress=compress)
    if refused and len(refused) == len(variables):
        raise RxError(f"cannot save {_reasons(refused)}")
    _write(context, raw, file)
    context.state(SavedValues).add({k: v for k, v in variables.items() if k not in refused})
    return refused


def refusal(refused: dict[str, UnsavableError], file: str) -> str:
    return f"cannot save {_reasons(refused)}; everything else is in '{file}'"


@builtin("print.unusable_object")
def print_unusable(context: Context, x: Unusable, dots: NoEffect[LazyDots]) -> Invisible:
    """Say what a file held in this place, which could not be loaded."""
    context.write_lines([f"<{x.what}, which cannot be used here>"])
    return Invisible(x)


@builtin(
    "$.unusable_object",
    "[[.unusable_object",
    "[.unusable_object",
    "summary.unusable_object",
    "predict.unusable_object",
    "plot.unusable_object",
)
def use_unusable(x: Unusable, dots: LazyDots) -> NoReturn:
    """Refuse to work on what could not be loaded, and say why."""
    raise x.error("this is")


def _reasons(refused: dict[str, UnsavableError]) -> str:
    return ", nor ".join(f"'{name}', {error.what}" for name, error in refused.items())


def _is_on(compress: Vector, ascii: bool) -> bool:
    """Whichever compression is named, it is gzip: no reader needs to be told."""
    if ascii:
        raise RxError("ascii = TRUE is not supported", hint="dput() writes a value as text.")
    return text_items(compress) not in (["FALSE"], ["none"])


def _write(context: Context, raw: bytes, file: str) -> None:
    """A file holds one object, so an open connection takes one write, which is its first."""
    connection = connection_of(context, context.value_of("file"))
    if connection and connection.mode:
        if not connection.mode.startswith("w"):
            hint = "Save a list of the objects, or each in a file of its own."
            raise RxError(f"cannot add an object to what '{file}' holds", hint=hint)
        connection.close()
        connection.mode = "r"
    with whole_file(file) as draft:
        draft.write_bytes(raw)


def _mention_unusable(variables: dict[str, Value], file: str) -> None:
    if found := [f"{path} ({part.what})" for path, part in _unusable_parts(variables.items())]:
        advise(f"all of '{file}' was read but {listing(found)}")


def _unusable_parts(named: Iterable[tuple[str, Value]]) -> Iterator[tuple[str, Unusable]]:
    """Each with the variable that holds it, and the last name on the way to it."""
    for variable, whole in named:
        pending = [("", whole)]
        while pending:
            name, value = pending.pop()
            if isinstance(value, Unusable):
                yield (variable if value is whole else f"{name or 'a part'} in {variable}"), value
            elif isinstance(value, Vector) and value.kind == "list" and type(value) is not Record:
                parts = value.data.tolist()
                if any(type(part) not in (Scalar, Vector) or part.kind == "list" for part in parts):
                    pending += zip(value.names or [name] * len(parts), parts, strict=True)
