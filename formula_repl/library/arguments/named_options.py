"""Options that many functions of a package share, and so take through `...`."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.runtime.builtins.converters import Dots, converter_for
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector

Kind = TypeVar("Kind")


class NamedOptions:
    """One that is not `known` is an error, so none is ignored. NULL counts as not given."""

    def __init__(self, context: Context, dots: Dots, known: Collection[str]) -> None:
        self.context = context
        self.given = {name: value for name, value in dots.named.items() if value is not NULL}
        self.nulls = dots.named.keys() - self.given.keys()
        for name in dots.names or [""] * len(dots):
            if name not in known:
                what = f"argument named '{name}'" if name else "further unnamed arguments"
                hint = suggestion(name, known) or f"It takes {listing(known, 30)}."
                raise RxError(f"{context.generic}() has no {what}", hint=hint)

    def get(self, name: str, kind: Callable[..., Kind] | Any) -> Kind | None:
        """Converted as a parameter with the annotation `kind` would be."""
        return self.converted(name, self.given[name], kind) if name in self.given else None

    def converted(self, name: str, value: Value, kind: Callable[..., Kind] | Any) -> Kind:
        try:
            found: Kind = converter_for(kind)(value, self.context.env)
        except RxError as error:
            raise RxError(f"'{name}' {error.message}", hint=error.hint) from None
        return found

    def word(self, name: str) -> str:
        """The option in lower case if it is one string or flag, and otherwise nothing."""
        value = self.given.get(name)
        if isinstance(value, Vector) and value.kind in ("character", "logical") and len(value) == 1:
            return text_items(value)[0].lower()
        return ""
