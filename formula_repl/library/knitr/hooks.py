"""`knit_hooks`: functions of the author's that write a report's values and surround its chunks."""

import re

from formula_repl.errors import advise
from formula_repl.library.knitr.chunk_defaults import CurrentOptions, KnitSettings, accessors
from formula_repl.library.knitr.inline import InlineValue, inline_value
from formula_repl.runtime.builtins.converters import NoEffect, Strings
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, constant
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.environment import Closure, Function
from formula_repl.values.record import Wrappable

_TEXT_HOOKS = ("source", "output", "message", "warning", "error")
# These rewrite knitr's Markdown file or its pictures' files, and a page is made with neither.
_UNUSED_HOOKS = ("plot", "chunk", "text", "document", "evaluate")


def _usual_inline_hook(context: Context, x: Value) -> str:
    return inline_value(context, x).markdown


def _usual_text_hook(name: str) -> Builtin:
    def fenced(x: Strings, options: NoEffect[Value | None] = None) -> str:
        text = "\n".join(x).rstrip("\n")
        # Longer than any run of backticks inside, so that output cannot end its own block.
        fence = "```" + max(re.findall("`+", text), key=len, default="")
        return f"\n\n{fence}{'r' if name == 'source' else name}\n{text}\n{fence}\n\n"

    return Builtin(name, fenced, Declaration((name,)))


_USUAL = {name: _usual_text_hook(name) for name in _TEXT_HOOKS}
_USUAL["inline"] = Builtin("inline", _usual_inline_hook, Declaration(("inline",)))


class Hooks(KnitSettings):
    def __init__(self) -> None:
        self.values = dict(_USUAL)

    def own(self, name: str) -> Function | None:
        hook = self.values.get(name)
        return hook if isinstance(hook, Function) and hook is not _USUAL.get(name) else None


@constant("knit_hooks")
def knit_hooks() -> dict[str, Value]:
    """`knit_hooks$set(inline = f)` has a function write inline values; `$get` reads the usual one.

    So do `source`, `output`, `message`, `warning` and `error` for a chunk's text. A hook of any
    other name is called before and after each chunk that has an option of that name.
    """
    return accessors("knit_hooks", Hooks)


def hooked_inline_value(context: Context, value: Value) -> InlineValue:
    hook = context.state(Hooks).own("inline")
    if hook is None or (isinstance(value, Vector) and not len(value)):
        return inline_value(context, value)
    texts = context.call("as.character", context.call(hook, value))
    return InlineValue.plain("".join(text_items(texts)))


def hooked_text(context: Context, name: str, text: str) -> str | None:
    """The markup that the author's hook writes for a chunk's code or output, if there is one."""
    if (hook := context.state(Hooks).own(name)) is None:
        return None
    given = context.call(hook, text, dict(context.state(CurrentOptions).values))
    return "".join(text_items(given))


def chunk_hook_texts(context: Context, *, before: bool) -> list[str]:
    """Call the hooks that the chunk's options name. Any text that they return is markup."""
    hooks, options = context.state(Hooks), context.state(CurrentOptions).values
    for name in _UNUSED_HOOKS:
        if hooks.values.pop(name, NULL) is not NULL:
            advise(f"knitr's '{name}' hook is skipped: the page keeps its usual form")
    texts = []
    for name in options if before else reversed(options):
        hook = hooks.own(name)
        if name in _USUAL or options[name] is NULL or not isinstance(hook, Closure):
            continue
        offered: dict[str, Wrappable] = {
            "before": before,
            "options": dict(options),
            "envir": context.evaluator.workspace,
            "name": name,
        }
        wanted = {parameter for parameter, _ in hook.definition.parameters}
        result = context.call(hook, **{key: offered[key] for key in offered if key in wanted})
        if result.type_name == "character":
            texts.append("".join(text_items(result)) + "\n")
    return texts
