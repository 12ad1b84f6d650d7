"""The YAML in a document: its header, and the `#|` lines of a chunk."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import yaml

from formula_repl.errors import RxError, Source, Span, listing
from formula_repl.syntax.nodes import Arg, Call, Constant, Name, Node, Special, call
from formula_repl.syntax.parser import parse

Fields: TypeAlias = Mapping[str, object]

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


class _Code(NamedTuple):
    """R code that YAML marks with `!r` or `!expr`."""

    text: str


class _Loader(yaml.SafeLoader):
    """Leaves dates as they were written, and knows the tags for R code."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
_Loader.add_constructor("!r", lambda _, node: _Code(str(node.value)))
_Loader.add_constructor("!expr", lambda _, node: _Code(str(node.value)))


def read_fields(source: Source) -> Fields:
    try:
        return fields_of(yaml.load(source.text, _Loader))
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        start = min(mark.index if mark else 0, len(source.text.rstrip()))
        message = f"this is not valid YAML: {getattr(error, 'problem', error)}"
        hint = "Put text that holds a colon in quotes, and indent with spaces."
        raise RxError(message, Span(source, start, start + 1), hint=hint) from None


def fields_of(thing: object) -> Fields:
    """A YAML mapping, or no fields for anything else, such as `html_document: default`."""
    return {str(name): item for name, item in thing.items()} if isinstance(thing, dict) else {}


def as_code(thing: object, place: Source) -> Node:
    """R code for a YAML value that stands at `place`."""
    if isinstance(thing, _Code):
        return call("{", *parse(place._replace(text=thing.text)))
    if isinstance(thing, dict):
        args = (Arg(name, as_code(item, place)) for name, item in fields_of(thing).items())
        return Call(Name("list"), tuple(args))
    if isinstance(thing, list):
        is_flat = not any(isinstance(item, list | dict) for item in thing)
        return call("c" if is_flat else "list", *(as_code(item, place) for item in thing))
    if thing is None:
        return Constant(Special.NULL)
    return Constant(thing if isinstance(thing, bool | int | float) else str(thing))


def _like(default: object, text: str, name: str) -> object:
    """A parameter's new value. It is never code, and a text stays text even if it is "007"."""
    if isinstance(default, str):
        return text
    if isinstance(default, list):
        items = text.strip("[]").split(",")
        return [_like(next(iter(default), None), item.strip(), name) for item in items]
    if isinstance(default, bool):
        if text.lower() not in _TRUTHS:
            raise RxError(f"the parameter '{name}' must be TRUE or FALSE, not '{text}'")
        return _TRUTHS[text.lower()]
    with suppress(ValueError):
        return int(text) if text.isdecimal() and not isinstance(default, float) else float(text)
    if isinstance(default, int | float):
        raise RxError(f"the parameter '{name}' must be a number, not '{text}'")
    return _TRUTHS.get(text.lower(), text)


def option_name(name: str) -> str:
    """One spelling for `fig.cap`, Quarto's `fig-cap` and the header's `fig_cap`."""
    return name.replace("-", ".").replace("_", ".")


class Header:
    """What the top of a document says, whether in R Markdown's words or Quarto's."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fields = fields = read_fields(source)
        formats = {**fields_of(fields.get("output")), **fields_of(fields.get("format"))}
        named = (fields.get(key) for key in ("output", "format"))
        self.formats = [*formats, *(name for name in named if isinstance(name, str))]
        for_pages = next((value for name, value in formats.items() if "html" in name), None)
        settings = {**fields, **fields_of(for_pages)}
        self.settings = {option_name(name): value for name, value in settings.items()}

    def params(self, given: Mapping[str, str]) -> Node | None:
        """`given` has the texts from the command line, which take their defaults' types."""
        declared = fields_of(self.fields.get("params"))
        values = {name: fields_of(item).get("value", item) for name, item in declared.items()}
        for name, text in given.items():
            if name not in values:
                hint = f"It has {listing(values)}." if values else "List it there under 'params:'."
                raise RxError(f"the header has no parameter '{name}'", hint=hint)
            values[name] = _like(values[name], text, name)
        return as_code(values, self.source) if values else None

    def chunk_defaults(self) -> dict[str, Node]:
        shared = ("fig.width", "fig.height", "fig.align", "code.fold", "code.summary", "df.print")
        defaults = {name: self.settings[name] for name in shared if name in self.settings}
        if (folding := self.settings.get("code.folding")) in ("hide", "show"):
            defaults["code.fold"] = folding
        defaults |= fields_of(self.fields.get("execute"))
        defaults |= fields_of(fields_of(self.fields.get("knitr")).get("opts_chunk"))
        return {option_name(name): as_code(item, self.source) for name, item in defaults.items()}

    def texts(self, name: str) -> list[str]:
        """A field of the title block, which may list several people or things."""
        field = self.fields.get(name)
        items = field if isinstance(field, list) else [field]
        names = (fields_of(item).get("name") if isinstance(item, dict) else item for item in items)
        return [str(text) for text in names if text not in (None, "")]
