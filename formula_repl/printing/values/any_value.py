"""`print` for any value: lists part by part, then whatever attributes are left over."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import array_lines, omission_line
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.literals import backtick
from formula_repl.syntax.nodes import EMPTY, Lambda
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import Closure, Environment

_SHOWN_BY_LAYOUT = {"names", "dim", "dimnames", "comment"}


class Printer(NamedTuple):
    style: Style
    write_lines: Callable[[Iterable[str]], None]
    # Prints a value by its class's own method. False if it has none.
    print_classed: Callable[[Value], bool]

    def print(self, value: Value, path: str = "") -> None:
        """Print a value as if it had no method. `path` is the way to it, such as `$a[[2]]`."""
        if isinstance(value, Vector) and value.kind == "list" and len(value.dim or ()) < 2:
            self._print_list(value, path)
        else:
            self.write_lines(plain_lines(value, self.style))
        for name, attribute in value.attrs.items():
            if name not in _SHOWN_BY_LAYOUT:
                self._print_part(attribute, f'attr(,"{name}")')

    def _print_list(self, items: Vector, path: str) -> None:
        names = items.name_vector
        if not len(items):
            self.write_lines(["list()" if names is None else "named list()"])
        labels = [""] * len(items) if names is None else text_items(names, na="<NA>")
        shown = self.style.entries_shown(len(items))
        for position, name in enumerate(labels[:shown]):
            step = f"${backtick(name)}" if name else f"[[{position + 1}]]"
            self._print_part(items.element(position), path + step.replace("`<NA>`", "<NA>"))
            self.write_lines([""])
        if shown < len(items):
            self.write_lines([omission_line(f"{len(items) - shown} entries")])

    def _print_part(self, part: Value, path: str) -> None:
        self.write_lines([path])
        if "class" not in part.attrs:
            self.print(part, path)
        elif not self.print_classed(part):
            self.print(part)


def plain_lines(value: Value, style: Style) -> Iterable[str]:
    """Anything but a list, without its attributes."""
    if isinstance(value, Vector):
        return array_lines(value, style)
    if isinstance(value, Environment):
        return [environment_text(value)]
    if isinstance(value, Closure):
        return closure_lines(value)
    return deparse_lines(value.to_syntax())


def environment_text(env: Environment) -> str:
    return f"<environment: {env.label if env.label not in ('', 'data') else hex(id(env))}>"


def closure_lines(closure: Closure) -> list[str]:
    """A function as R shows it when it keeps no source: the body starts a line."""
    head = deparse_lines(Lambda(closure.definition.parameters, EMPTY))
    return [
        "function " + head[0].removeprefix("function"),
        *head[1:],
        *deparse_lines(closure.definition.body),
    ]
