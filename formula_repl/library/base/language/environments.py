"""Variables by name, and the environments that hold them."""

from typing import Annotated

from formula_repl.errors import (
    MustBeError,
    ObjectNotFoundError,
    RxError,
    suggestion,
    warn,
)
from formula_repl.library.base.language.packages import STANDARD_PACKAGES, attached_packages
from formula_repl.library.catalogue import entry_for
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Builtin, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.values.collation import text_key
from formula_repl.values.core import NULL, Value, Vector, list_of, strings
from formula_repl.values.environment import Closure, Environment, Function, LazyDots, Promise
from formula_repl.values.likeness import mode_of


def _place(value: Value, env: Environment) -> Environment:
    """An environment, a list or data frame seen as one, or a position or name in `search()`."""
    if isinstance(value, Vector) and value.kind != "list" and len(value) == 1:
        if value.items() == [-1]:
            return env
        for position, scope in enumerate(list(_workspace_of(env).chain())[:-1], 1):
            if value.items()[0] in (position, ".GlobalEnv" if position == 1 else scope.label):
                return scope
    if not isinstance(value, Environment) and value.type_name != "list":
        raise MustBeError("an environment")
    return data_mask(value, Environment(None))


Place = Annotated[Environment, _place]


@builtin("ls", "objects")
def ls(
    context: Context,
    name: Place | None = None,
    *,
    envir: Place | None = None,
    all_names: bool = False,
    pattern: str | None = None,
) -> Value:
    """The names of the variables, in order.

    > b <- 1; a <- 2; ls()
    [1] "a" "b"
    """
    names = (name or envir or context.env).names()
    found = strings(sorted((n for n in names if all_names or n[:1] != "."), key=text_key))
    return found if pattern is None else context.call("grep", pattern, found, value=True)


@builtin("rm", "remove")
def rm(
    context: Context, dots: LazyDots, list: Strings | None = None, envir: Place | None = None
) -> None:
    """Forget variables. `rm(list = ls())` forgets them all.

    > a <- 1; rm(a); exists("a")
    [1] FALSE
    """
    names = [name_in(promise.node) for _, promise in dots]
    if None in names:
        raise RxError("... must contain names or character strings", hint="Try rm(list = ...).")
    variables = _writable(context, envir or context.env).variables
    for name in (*names, *(list or ())):
        if variables.pop(name or "", None) is None:
            warn(f"object '{name}' not found")


@builtin("exists")
def exists(
    context: Context,
    x: str,
    where: Place | None = None,
    envir: Place | None = None,
    *,
    mode: str = "any",
    inherits: bool = True,
) -> bool:
    """Is there a variable or function of this name?

    > exists("lm")
    [1] TRUE
    """
    found = _look_up(x, where or envir or context.env, mode, inherits)
    return found is not None and (mode == "function" or not _is_unloaded(context, x, found))


@builtin("get")
def get(
    context: Context,
    x: str,
    pos: Place | None = None,
    envir: Place | None = None,
    mode: str = "any",
    inherits: bool = True,
) -> Value:
    """The value of the variable with this name.

    > get("pi")
    [1] 3.141593
    """
    scope = pos or envir or context.env
    if (found := _look_up(x, scope, mode, inherits)) is None:
        hint = suggestion(x, scope.names())
        if mode == "any":
            raise ObjectNotFoundError(x, hint=hint)
        raise RxError(f"object '{x}' of mode '{mode}' was not found", hint=hint)
    return found


@builtin("get0")
def get0(
    context: Context,
    x: str,
    envir: Place | None = None,
    mode: str = "any",
    inherits: bool = True,
    ifnotfound: Value = NULL,
) -> Value:
    """The value of the variable with this name, or a stand-in if there is none.

    > get0("nothing", ifnotfound = 0)
    [1] 0
    """
    found = _look_up(x, envir or context.env, mode, inherits)
    return ifnotfound if found is None or _is_unloaded(context, x, found) else found


@builtin("mget")
def mget(
    context: Context,
    x: Strings,
    envir: Place | None = None,
    *,
    ifnotfound: Vector | None = None,
    inherits: bool = False,
) -> Vector:
    """Several variables, as a named list.

    > a <- 1; names(mget("a"))
    [1] "a"
    """
    if ifnotfound is None or not len(ifnotfound):
        return list_of((get(context, name, envir, inherits=inherits) for name in x), x)
    spares = (ifnotfound.element(place % len(ifnotfound)) for place in range(len(x)))
    pairs = zip(x, spares, strict=True)
    return list_of((get0(context, name, envir, "any", inherits, spare) for name, spare in pairs), x)


@builtin("assign")
def assign(
    context: Context, x: str, value: Value, pos: Place | None = None, envir: Place | None = None
) -> Invisible:
    """Set the variable with this name.

    > assign(paste0("fit", 1), 5); fit1
    [1] 5
    """
    _writable(context, pos or envir or context.env).set(x, value)
    return Invisible(value)


@builtin("delayedAssign")
def delayed_assign(
    context: Context,
    x: str,
    value: Promise,
    eval_env: Environment | None = None,
    assign_env: Environment | None = None,
) -> None:
    """Set a variable to code that runs when it is first read.

    > delayedAssign("b", a + 1); a <- 2; b
    [1] 3
    """
    delayed = Promise(value.node, eval_env or context.env, context.evaluator.evaluate)
    _writable(context, assign_env or context.env).set(x, delayed)


@builtin("new.env")
def new_env(
    context: Context,
    hash: NoEffect[bool] = True,
    parent: Environment | None = None,
    size: NoEffect[int] = 29,
) -> Environment:
    """An empty environment. Unlike other values, it is shared and never copied.

    > e <- new.env(); e$n <- 1; ls(e)
    [1] "n"
    """
    return Environment(parent or context.env)


@builtin("globalenv", "baseenv", "emptyenv")
def standard_environment(context: Context) -> Environment:
    """The workspace; the home of every builtin; or an environment with nothing in or above it.

    > globalenv()
    <environment: R_GlobalEnv>
    """
    if context.name == "emptyenv":
        return _labelled(Environment(None), "R_EmptyEnv")
    evaluator = context.evaluator
    return evaluator.workspace if context.name == "globalenv" else evaluator.library


@builtin("environment")
def environment(context: Context, fun: Value = NULL) -> Value:
    """Where a function or formula was made; with no argument, the current environment.

    > environment(y ~ x)
    <environment: R_GlobalEnv>
    """
    if isinstance(fun, Function):
        return fun.env if isinstance(fun, Closure) else context.evaluator.library
    return context.env if fun is NULL else fun.attrs.get(".Environment", NULL)


@builtin("environment<-")
def set_environment(fun: Value, value: Environment) -> Value:
    """Change where a function or formula looks for its variables.

    > f <- function() n; environment(f) <- list2env(list(n = 2)); f()
    [1] 2
    """
    if isinstance(fun, Closure):
        return Closure(fun.definition, value).with_attrs(fun.attrs)
    return fun.with_attr(".Environment", value)


@builtin("environmentName")
def environment_name(env: Environment) -> str:
    """The name of a standard environment, or "".

    > environmentName(globalenv())
    [1] "R_GlobalEnv"
    """
    return "" if env.label == "data" else env.label


@builtin("parent.frame")
def parent_frame(context: Context, n: int = 1) -> Environment:
    """The environment that the current function was called from.

    > (function() parent.frame())()
    <environment: R_GlobalEnv>
    """
    if n < 1:
        raise RxError("invalid 'n' value")
    env = context.env
    for _ in range(min(n, len(context.evaluator.frames) + 1)):
        frame = context.evaluator.frame_of(env)
        env = context.evaluator.workspace if frame is None else frame.caller
    return env


@builtin("parent.env")
def parent_env(env: Environment) -> Environment:
    """The environment that this one asks for the variables it lacks.

    > parent.env(new.env())
    <environment: R_GlobalEnv>
    """
    if env.parent is None:
        raise RxError("this environment has no parent")
    return env.parent


@builtin("list2env")
def list2env(
    context: Context, x: Vector, envir: Environment | None = None, parent: Environment | None = None
) -> Environment:
    """Make a variable of each part of a list, in a new environment or a given one.

    > list2env(list(n = 2))$n
    [1] 2
    """
    if x.kind != "list" or (len(x) and not all(x.names or [""])):
        raise RxError("'x' must be a list with a name for each part")
    target = _writable(context, envir or Environment(parent or context.env))
    for name, part in zip(x.names or (), x.data, strict=False):
        target.set(name, part)
    return target


@builtin("as.environment")
def as_environment(x: Place) -> Environment:
    """A list as an environment with no parent.

    > ls(as.environment(list(n = 2)))
    [1] "n"
    """
    return x


def _workspace_of(env: Environment) -> Environment:
    return next((scope for scope in env.chain() if scope.label == "R_GlobalEnv"), env)


def _labelled(env: Environment, name: str) -> Environment:
    env.label = name
    return env


def _writable(context: Context, env: Environment) -> Environment:
    if env is context.evaluator.library:
        raise RxError("the base environment cannot be changed")
    return env


def _is_unloaded(context: Context, name: str, found: Value) -> bool:
    """dplyr's `n` is always callable, but must not answer a script's `exists("n")`."""
    if not isinstance(found, Builtin) or found is not context.evaluator.library.get(name):
        return False
    loaded = ("base", *STANDARD_PACKAGES, *attached_packages(context))
    return not any(entry_for(f"{package}::{name}") for package in loaded)


def _look_up(name: str, env: Environment, mode: str, inherits: bool) -> Value | None:
    for scope in env.chain() if inherits else [env]:
        if (found := scope.get(name)) is not None and mode in ("any", mode_of(found)):
            return found
    return None
