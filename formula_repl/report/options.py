"""A chunk's options, evaluated when its turn comes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Literal, NamedTuple

from formula_repl.errors import MustBeError, RxError
from formula_repl.library.knitr.chunk_defaults import ChunkDefaults, CurrentOptions
from formula_repl.report.document import Chunk
from formula_repl.report.metadata import option_name
from formula_repl.runtime.builtins.converters import Doubles, Integers, Strings, converter_for
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import NULL, Value, scalar
from formula_repl.values.environment import Environment

# These decide what runs, so a value that makes no sense is an error. The rest decide the looks.
_DECISIVE = ("eval", "child", "code", "file", "ref.label")
_LARGEST_INCHES = 50


class Selection(NamedTuple):
    """Which of a chunk's statements: all, none, those listed, or all but those negated."""

    others: bool
    exceptions: frozenset[int] = frozenset()

    def __bool__(self) -> bool:
        return self.others or bool(self.exceptions)

    def has(self, number: int) -> bool:
        return self.others != (number in self.exceptions)


def _selection(value: Value, env: Environment) -> Selection:
    if value.type_name not in ("double", "integer"):
        return Selection(converter_for(bool)(value, env))
    numbers = converter_for(Integers)(value, env)
    return Selection(bool((numbers < 0).any()), frozenset(abs(numbers[numbers != 0]).tolist()))


def _inches(value: Value, env: Environment) -> float:
    inches: float = converter_for(float)(value, env)
    if not 0.1 <= inches <= _LARGEST_INCHES:
        raise MustBeError(f"a size in inches, from 0.1 to {_LARGEST_INCHES}")
    return inches


def _text(value: Value, _env: Environment) -> str:
    return " ".join(text_items(value, na=""))


def _shown(value: Value, _env: Environment) -> bool:
    """As in knitr, NA or a word such as "hide" keeps messages or warnings out of the page."""
    return not {"TRUE", "T", "true", "1"}.isdisjoint(text_items(value))


def _texts(value: Value, _env: Environment) -> list[str]:
    return text_items(value, na="")


_Text = Annotated[str, _text]
_ALL = Selection(True)


@dataclass(frozen=True)
class ChunkOptions:
    """Each annotation converts the option of that name, as a builtin's does its argument."""

    eval: Annotated[Selection, _selection] = _ALL
    echo: Annotated[Selection, _selection] = _ALL
    include: bool = True
    error: bool = False
    message: Annotated[bool, _shown] = True
    warning: Annotated[bool, _shown] = True
    results: Literal["markup", "asis", "hold", "hide"] | bool = "markup"
    output: Literal["asis"] | bool = True
    comment: _Text = ""
    collapse: bool = False
    prompt: bool = False
    df_print: _Text = "default"
    code_fold: Literal["hide", "show", "none"] | bool = False
    code_summary: _Text = "Code"
    class_source: _Text = ""
    fig_width: Annotated[float, _inches] = 7
    fig_height: Annotated[float, _inches] = 5
    fig_asp: float | None = None
    fig_dim: Doubles | None = None
    fig_keep: _Text = "high"
    fig_cap: Annotated[list[str] | None, _texts] = None
    tbl_cap: _Text = ""
    fig_alt: Strings | None = None
    fig_align: Literal["default", "left", "center", "right"] = "default"
    fig_show: Literal["asis", "hold", "hide"] = "asis"
    out_width: _Text = ""
    child: Strings | None = None
    code: Strings | None = None
    file: Strings | None = None
    ref_label: Strings | None = None

    @property
    def is_asis(self) -> bool:
        return "asis" in (self.results, self.output)

    @property
    def figure_size(self) -> tuple[float, float]:
        width = self.fig_width
        height = width * self.fig_asp if self.fig_asp else self.fig_height
        if self.fig_dim is not None and len(self.fig_dim) == 2 and (self.fig_dim > 0).all():
            width, height = self.fig_dim.tolist()
        return min(max(width, 0.1), _LARGEST_INCHES), min(max(height, 0.1), _LARGEST_INCHES)

    @property
    def folding(self) -> str:
        """Whether code starts as "hide" or "show", or is "none" to fold."""
        chosen = [way for way in ("hide", "show", "none") if f"fold-{way}" in self.class_source]
        if chosen or isinstance(self.code_fold, str):
            return chosen[0] if chosen else str(self.code_fold)
        return "hide" if self.code_fold else "none"


def options_of(chunk: Chunk, interpreter: Interpreter) -> ChunkOptions:
    """They are also left in `opts_current`, with those that only a hook could use."""
    defaults = interpreter.state(ChunkDefaults).values
    values = {option_name(name): value for name, value in defaults.items()}
    known = {option_name(field.name) for field in fields(ChunkOptions)}
    for name, code in chunk.options.items():
        try:
            values[name] = interpreter.run([code], echo=False)
        except RxError:
            if name in known:
                raise
    interpreter.state(CurrentOptions).values = values | {"label": scalar(chunk.label)}
    return _converted(values, chunk, interpreter)


def _converted(values: Mapping[str, Value], chunk: Chunk, interpreter: Interpreter) -> ChunkOptions:
    converted = {}
    for field in fields(ChunkOptions):
        name = option_name(field.name)
        if (value := values.get(name, NULL)) is NULL:
            continue
        try:
            converted[field.name] = converter_for(field.type)(value, interpreter.workspace)
        except RxError as error:
            message = f"the chunk option '{name}' {error.message}, not {describe(value)}"
            if name in _DECISIVE:
                raise RxError(message, chunk.opening) from None
            interpreter.console.write_warning(
                f"Warning: {chunk.opening.place}: {message}, so it is left at its default\n"
            )
    return ChunkOptions(**converted)
