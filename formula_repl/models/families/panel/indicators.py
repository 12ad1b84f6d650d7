"""fixest's `i(f, x, ref)`: a column for each chosen level of a factor, times another variable."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.formula.contrasts import Contrasts
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Name, Node, call, function_name, head_of, variable_names
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value, Vector

_PARAMETERS = ("factor_var", "var", "ref", "keep", "bin", "ref2", "keep2", "bin2")


class LevelChoice(NamedTuple):
    """The levels to leave out, the only ones to keep, and those to merge."""

    ref: Vector | None = None
    keep: Vector | None = None
    bin: Vector | None = None

    def coding(
        self, name: str, levels: list[str], drops_first: bool
    ) -> tuple[Contrasts, list[str]]:
        """The columns, labelled by level, and also the references in their places among them."""
        merged = self._merged(name, levels)
        distinct = list(dict.fromkeys(merged))
        if self.ref is None:
            references = distinct[: drops_first and self.keep is None]
        elif self.ref.kind == "logical" and not {"TRUE", "FALSE"} & set(distinct):
            references = distinct[: bool(self.ref.data.any())]
        else:
            references = _matched(name, "ref", self.ref, distinct)
        wanted = distinct if self.keep is None else _matched(name, "keep", self.keep, distinct)
        kept = [level for level in wanted if level not in references]
        if not kept:
            raise RxError(f"i() leaves no level of '{name}' to estimate")
        columns = np.equal.outer(np.array(merged), np.array(kept)).astype(np.float64)
        return Contrasts(columns, kept), [d for d in distinct if d in kept or d in references]

    def _merged(self, name: str, levels: list[str]) -> list[str]:
        if self.bin is None:
            return levels
        is_list = self.bin.kind == "list"
        groups = [as_vector(group) for group in self.bin.data] if is_list else [self.bin]
        names = (is_list and self.bin.names) or [""] * len(groups)
        new: dict[str, str] = {}
        for group, title in zip(groups, names, strict=True):
            if step := re.fullmatch(r"bin::(\d+)", "".join(text_items(group))):
                return _in_steps(name, levels, int(step[1]))
            members = _matched(name, "bin", group, levels)
            new |= dict.fromkeys(members, title or members[0])
        return [new.get(level, level) for level in levels]


class Indicator(NamedTuple):
    """`factor` and `by` are variables of the model frame. The names start the columns' names."""

    name: str
    factor: Node
    choice: LevelChoice
    by_name: str
    by: Node | None
    by_choice: LevelChoice

    @classmethod
    def from_call(cls, node: Call, evaluate: Callable[[Node], Value]) -> "Indicator":
        given = named_arguments(node, _PARAMETERS)
        if "factor_var" not in given:
            raise RxError("i() needs a variable, as in i(year)", node.span)
        # In i(year, 2000), what comes second is the reference.
        if "var" in given and "ref" not in given and not variable_names(given["var"]):
            given["ref"] = given.pop("var")

        def choice(*names: str) -> LevelChoice:
            found = (as_vector(evaluate(_as_list(given[n]))) if n in given else None for n in names)
            return LevelChoice(*(value if value and len(value) else None for value in found))

        factor, by = _bare(given["factor_var"]), given.get("var")
        by_name = "" if by is None else deparse(_bare(by))
        by = by if by is None or _bare(by) is by else call("factor", _bare(by))
        first, second = choice("ref", "keep", "bin"), choice("ref2", "keep2", "bin2")
        return cls(deparse(factor), call("factor", factor), first, by_name, by, second)

    @property
    def variables(self) -> list[Node]:
        return [self.factor] if self.by is None else [self.factor, self.by]


def named_arguments(node: Call, parameters: tuple[str, ...]) -> dict[str, Node]:
    given = {name: code for name, code in node.args if name}
    free, unnamed = [p for p in parameters if p not in given], [c for n, c in node.args if not n]
    if unknown := given.keys() - set(parameters):
        raise RxError(f"{function_name(node)}() takes no argument {listing(unknown)}", node.span)
    if len(unnamed) > len(free):
        raise RxError(f"{function_name(node)}() has too many arguments", node.span)
    return given | dict(zip(free, unnamed, strict=False))


def _bare(node: Node) -> Node:
    """Without the prefix of `i.x`, which asks for x as a factor."""
    is_marked = isinstance(node, Name) and node.name.startswith("i.")
    return Name(node.name[2:], node.span) if isinstance(node, Name) and is_marked else node


def _as_list(node: Node) -> Node:
    """`.()` is short for `list()`."""
    return (
        Call(Name("list"), node.args) if isinstance(node, Call) and head_of(node) == "." else node
    )


def _matched(name: str, argument: str, wanted: Vector, levels: list[str]) -> list[str]:
    """The levels that values name: in full, by their start, or after "@" by a pattern."""
    found = set()
    for text in text_items(wanted):
        fits = [level for level in levels if level == text or _is_same_number(level, text)]
        if not fits and wanted.kind == "character":
            pattern = text[1:] if text.startswith("@") else "^" + re.escape(text)
            try:
                fits = [level for level in levels if re.search(pattern, level)]
            except re.error as error:
                raise RxError(f"'{argument}' of i() is not a valid pattern: {error}") from None
        # A range to keep or merge may have gaps, but a misspelt reference would change the fit.
        if not fits and (argument == "ref" or wanted.kind == "character"):
            hint = f"It has {listing(levels)}. {suggestion(text, levels)}".strip()
            raise RxError(f"'{argument}' of i() names {text}, which '{name}' lacks", hint=hint)
        found.update(fits)
    if not found:
        raise RxError(f"'{argument}' of i() names no level of '{name}'")
    return [level for level in levels if level in found]


def _is_same_number(first: str, second: str) -> bool:
    try:
        return float(first) == float(second)
    except ValueError:
        return False


def _in_steps(name: str, levels: list[str], step: int) -> list[str]:
    """Each level takes the name of the first in its band of that width."""
    try:
        bands = [float(level) // step for level in levels]
    except (ValueError, ZeroDivisionError):
        raise RxError(f"'{name}' cannot be binned in steps of {step}") from None
    return [levels[bands.index(band)] for band in bands]
