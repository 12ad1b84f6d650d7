"""The groups and the places of a pattern's matches."""

from functools import cache

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.matching import first_groups, first_spans
from formula_repl.library.base.text.regex_dialects import Match, Pattern, compile_pattern, suited_to
from formula_repl.library.base.text.text_vectors import text_of
from formula_repl.library.stringr.patterns import compiled_pattern
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Value, Vector, integers, list_of, masked, na_vector, strings
from formula_repl.values.matrix import shaped

_ENDS = ["start", "end"]


def _one_pattern(context: Context, pattern: Vector) -> Pattern:
    if len(pattern) != 1 or pattern.na is not None:
        raise RxError(f"{context.name}() takes one pattern, which is not NA")
    return compiled_pattern(text_items(pattern)[0], pattern)


def _group_matrix(compiled: Pattern, cells: Vector) -> Vector:
    """A row for each match: all of it, and then each group."""
    width = compiled.groups + 1
    titles = {number: name for name, number in compiled.groupindex.items()}
    names = [titles.get(number, "") for number in range(width)] if titles else None
    return shaped(cells, (len(cells) // width, width), None, names)


@builtin("str_match")
def match_groups(context: Context, string: Value, pattern: Vector) -> Vector:
    """A matrix of the first match in each string, and then of each of its groups.

    > str_match("12 kg", "([0-9]+) (.*)")[1, ]
    [1] "12 kg" "12"    "kg"
    """
    compiled = _one_pattern(context, pattern)
    columns = first_groups(compiled, text_of(context, string), range(compiled.groups + 1))
    return _group_matrix(compiled, concatenate(columns))


@builtin("str_match_all")
def all_match_groups(context: Context, string: Value, pattern: Vector) -> Vector:
    """For each string, a matrix of its matches and their groups.

    > str_match_all("a1 b2", "[a-z]([0-9])")[[1]][, 2]
    [1] "1" "2"
    """
    compiled = suited_to(_one_pattern(context, pattern), texts := text_of(context, string))
    found = ([None] if text is None else [*compiled.finditer(text)] for text in texts.items())
    groups = range(compiled.groups + 1)
    cells = (strings([m and m[group] for group in groups for m in own]) for own in found)
    # Matrices of one size share their attributes.
    shape = cache(lambda size: _group_matrix(compiled, na_vector("character", size)).attrs)
    return list_of(own.with_attrs(shape(len(own))) for own in cells)


@builtin("str_locate")
def locate(context: Context, string: Value, pattern: Vector) -> Vector:
    """A matrix of where the first match in each string starts and ends.

    > str_locate("slope", "op")[1, ]
    start   end
        3     4
    """
    starts, lengths = first_spans(_one_pattern(context, pattern), texts := text_of(context, string))
    na = np.tile((starts < 0) | texts.missing(), 2)
    cells = masked("integer", np.concatenate([starts + 1, starts + lengths]), na)
    return shaped(cells, (len(texts), 2), None, _ENDS)


@builtin("str_locate_all")
def locate_all(context: Context, string: Value, pattern: Vector) -> Vector:
    """For each string, a matrix of where its matches start and end.

    > str_locate_all("banana", "an")[[1]][, "start"]
    [1] 2 4
    """
    compiled = suited_to(_one_pattern(context, pattern), texts := text_of(context, string))
    search = compiled.finditer if compiled.pattern else compile_pattern("(?s).", perl=True).finditer
    return list_of(_places([None] if text is None else [*search(text)]) for text in texts.items())


def _places(matches: "list[Match | None]") -> Vector:
    cells = [*(m and m.start() + 1 for m in matches), *(m and m.end() for m in matches)]
    return shaped(integers(cells), (len(matches), 2), None, _ENDS)
