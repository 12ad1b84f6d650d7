"""Doing one thing to every variable of an environment."""

from formula_repl.library.base.language.environments import Place, ls, mget
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment, Function, LazyDots


@builtin("eapply")
def eapply(
    context: Context,
    env: Environment,
    FUN: Function,
    *,
    dots: LazyDots,
    all_names: bool = False,
    USE_NAMES: bool = True,
) -> Value:
    """Call a function on each variable of an environment, in the order of their names.

    > eapply(list2env(list(a = 1:3)), mean)$a
    [1] 2
    """
    variables = mget(context, text_items(ls(context, env, all_names=all_names)), env)
    named = variables if USE_NAMES else variables.bare()
    return context.call_with("lapply", [(None, named), (None, FUN), *dots])


@builtin("utils::ls.str")
def list_structures(
    context: Context,
    pos: Place | None = None,
    *,
    envir: Place | None = None,
    all_names: bool = False,
) -> None:
    """Show the structure of each variable.

    > a <- 1:2; ls.str()
    a :  int [1:2] 1 2
    """
    scope = pos or envir or context.env
    for name in text_items(ls(context, scope, all_names=all_names)):
        context.write(f"{name} : ")
        context.call_with("str", [(None, scope.get(name)), ("max.level", 1), ("give.attr", False)])
