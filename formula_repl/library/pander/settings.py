"""pander's options for a session, and the arguments that override them for one call."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from formula_repl.errors import RxError, advise, suggestion
from formula_repl.printing.tables.pandoc import PandocLayout, PandocStyle
from formula_repl.runtime.builtins.converters import Dots, Doubles, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.core import NULL, Value, na_vector
from formula_repl.values.record import Wrappable, wrap

_DEFAULTS: Mapping[str, Wrappable] = {
    "digits": 4.0,
    "decimal.mark": ".",
    "formula.caption.prefix": "Formula: ",
    "big.mark": "",
    "round": math.inf,
    "keep.trailing.zeros": False,
    "keep.line.breaks": False,
    "missing": na_vector("logical"),
    "date": "%Y/%m/%d %X",
    "table.style": "multiline",
    "table.emphasize.rownames": True,
    "table.split.table": 80.0,
    "table.split.cells": 30.0,
    "table.caption.prefix": "Table: ",
    "table.continues": "Table continues below",
    "table.continues.affix": "(continued below)",
    "table.alignment.default": "centre",
    "table.alignment.rownames": "centre",
    "p.wrap": "_",
    "p.sep": ", ",
    "p.copula": " and ",
    "plain.ascii": False,
    "knitr.auto.asis": True,
}
_SKIPPED_OPTIONS = ("graph.", "header.style", "list.style", "use.hyphening", "evals.messages")
# The option that each argument overrides.
_OVERRIDES = {
    "style": "table.style",
    "emphasize.rownames": "table.emphasize.rownames",
    "split.tables": "table.split.table",
    "split.cells": "table.split.cells",
}
_ARGUMENTS = (
    *_OVERRIDES,
    *"digits round decimal.mark big.mark missing keep.trailing.zeros keep.line.breaks".split(),
    *"plain.ascii justify row.names col.names".split(),
    *"add.significance.stars covariate.labels omit summary".split(),
    *(
        f"emphasize.{kind}{part}"
        for kind in ("", "italics.", "strong.", "verbatim.")
        for part in ("rows", "cols", "cells")
    ),
)


class PanderState(SessionState):
    def __init__(self) -> None:
        self.options = {name: wrap(value) for name, value in _DEFAULTS.items()}
        self.next_caption: str | None = None


class Settings(NamedTuple):
    """What one call was told. An argument that has an option goes by the option's name."""

    context: Context
    arguments: Mapping[str, Value]
    caption: str | None = None

    @classmethod
    def of(cls, context: Context, caption: str | None, dots: Dots) -> "Settings":
        if dots.unnamed:
            raise RxError(f"the arguments of {context.name}() after the caption need names")
        arguments = {}
        for given, value in dots.named.items():
            fits = [name for name in _ARGUMENTS if name.startswith(given)]
            if len(fits) == 1:
                arguments[_OVERRIDES.get(fits[0], fits[0])] = value
            else:
                advise(f"{context.name}() skips '{given}'. {suggestion(given, _ARGUMENTS)}".strip())
        state = context.state(PanderState)
        caption, state.next_caption = state.next_caption if caption is None else caption, None
        return cls(context, arguments, caption)

    def options_only(self) -> "Settings":
        return Settings(self.context, {})

    def with_default_caption(self, caption: str) -> "Settings":
        return self._replace(caption=caption) if self.caption is None else self

    def value(self, name: str) -> Value:
        return self.arguments.get(name) or self.context.state(PanderState).options.get(name, NULL)

    def read(self, name: str, annotation: Any) -> Any:
        """A setting, converted as a builtin's argument with this annotation would be."""
        try:
            return converter_for(annotation)(self.value(name), self.context.env)
        except RxError as error:
            raise RxError(f"pander's '{name}' {error.message}") from None

    def text(self, name: str) -> str:
        return str(self.read(name, str))

    def flag(self, name: str) -> bool:
        return bool(self.read(name, bool | None))

    def numbers(self, name: str) -> list[float]:
        numbers: list[float] = self.read(name, Doubles).tolist()
        if not numbers or any(map(math.isnan, numbers)):
            raise RxError(f"pander's '{name}' must be one or more numbers")
        return numbers

    @property
    def layout(self) -> PandocLayout:
        return PandocLayout(
            style=self.read("table.style", PandocStyle),
            table_width=self.read("table.split.table", float),
            cell_widths=self.numbers("table.split.cells"),
            keeps_line_breaks=self.flag("keep.line.breaks"),
            is_plain=self.flag("plain.ascii"),
            caption_prefix=self.text("table.caption.prefix"),
            continues=self.text("table.continues"),
            continues_affix=self.text("table.continues.affix"),
        )


@builtin("panderOptions")
def pander_options(context: Context, o: str | None = None, value: Value | None = None) -> Wrappable:
    """Read or set one of pander's defaults, such as "digits", "round" or "table.split.table".

    > panderOptions("digits", 2)
    > pander(pi); cat("\\n")
    _3.1_
    """
    options = context.state(PanderState).options
    if o is None:
        return options
    if o.startswith(_SKIPPED_OPTIONS) and value is not None:
        advise(f"pander's option '{o}' is skipped")
    elif o not in options:
        raise RxError(f"pander has no option '{o}'", hint=suggestion(o, options))
    if value is None:
        return options[o]
    options[o] = value
    return None


@builtin("set.caption")
def set_caption(context: Context, x: str) -> None:
    """Give a caption to the next table that pander writes.

    > set.caption("Speeds")
    > pander(head(cars, 1), style = "rmarkdown")
    | speed | dist |
    |:-----:|:----:|
    |   4   |  2   |

    Table: Speeds
    """
    context.state(PanderState).next_caption = x
