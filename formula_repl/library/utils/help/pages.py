"""Help pages, made from the builtins' signatures and docstrings."""

from textwrap import fill

from formula_repl.datasets.about import data_page
from formula_repl.datasets.shipped import shipped_names
from formula_repl.errors import advise
from formula_repl.library.catalogue import entries, load
from formula_repl.library.origins import origin
from formula_repl.library.utils.help.fits import ASSETS, fit_lines
from formula_repl.library.utils.help.search import topic_lines
from formula_repl.runtime.assignment import name_in
from formula_repl.runtime.builtins.declaration import Builtin, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.hints import slip_hint
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.literals import backtick
from formula_repl.syntax.nodes import Call
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame, is_frame

_OVERVIEW = """\
m <- lm(HighTemp ~ LowTemp, data = weather)   fit a model
summary(m); explain(m); plot(m, "fit")        look at it
predict(m, LowTemp = 12)                      use it
d <- read.csv("file.csv"); data()             read your data, or list the shipped sets
?lm; ?formula; ??outlier; q()                 read a page, search the pages, or leave"""


def usage(function: Builtin, width: int = 80) -> str:
    """A function's name with its arguments and their defaults."""
    # Non-breaking spaces keep each argument on one line.
    arguments = (text.replace(" ", "\xa0") for text in function.signature.describe())
    line = f"{backtick(function.name)}({', '.join(arguments)})"
    wrapped = fill(
        line, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return wrapped.replace("\xa0", " ")


@builtin("help", "?")
def help_(context: Context, topic: Promise | None = None, package: Promise | None = None) -> None:
    """Show a function's arguments, what it does and an example. `?lm` is short for `help(lm)`.

    > if (FALSE) help(lm)
    """
    if topic is None:
        context.write_lines([_OVERVIEW])
        return
    node = topic.node
    if isinstance(node, Call) and node.head == "?" and node.args:
        context.call("help.search", name_in(node.operands[0]) or deparse(node.operands[0]))
        return
    if isinstance(node, Call) and node.head != "::":
        node = node.function
    name, library = name_in(node) or deparse(node), context.evaluator.library
    if package is not None:
        name = f"{name_in(package.node) or deparse(package.node)}::{name}"
    bare = name.rpartition("::")[2] or name
    found = context.env.find(bare)
    if name != bare or not isinstance(found, Builtin):
        found = library.get(name) or library.get(bare) or found
    name = bare
    if name in ("formula", "~"):
        lesson = (ASSETS / "formula.txt").read_text(encoding="utf-8")
        context.write(lesson + "\n" * isinstance(found, Builtin))
        context.write_lines(_page(context, found) if isinstance(found, Builtin) else [])
    elif isinstance(found, Builtin):
        context.write_lines(_page(context, found))
    elif name in shipped_names():
        context.write_lines(data_page(name, context.style.width))
    elif found is not None and is_frame(found):
        frame = Frame.from_value(found)
        context.write_lines([f"{name}: a data frame of {frame.nrow} rows.", ""])
        context.call("str", frame)
    elif not origin(name) and (lines := [*topic_lines(name, context.style.width)]):
        context.write_lines(lines)
    else:
        hint = origin(name) or slip_hint(name, library.names())
        advise(f"there is no help for '{name}'. {hint}".strip())


def _page(context: Context, function: Builtin) -> list[str]:
    text, example = function.documentation
    lines = [usage(function, context.style.width), "", text]
    lines += fit_lines(function.name, function.signature.formals.names, context.style.width)
    if example:
        lines += ["", example]
    if function.is_generic:
        prefix = function.declaration.names[0] + "."
        methods = [load(entry) for entry in entries() if entry.name.startswith(prefix)]
        own = [m for m in methods if isinstance(m, Builtin) and m.function is not function.function]
        if own:
            lines += [
                "",
                "See also:",
                *sorted(usage(method, context.style.width) for method in own),
            ]
    return lines
