"""Running a verb's arguments with each group's columns as variables, for all at once if it can."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.frames.at_once import AtOnce, Lazy, declined
from formula_repl.library.base.frames.group_calls import library_builtin
from formula_repl.library.base.frames.group_parts import (
    DeclinedError,
    Part,
    PerGroup,
    PerRow,
    as_rows,
    for_each_group,
    is_plain,
    stretched,
)
from formula_repl.library.rlang.quoting import Code
from formula_repl.library.tidyselect.selection import choose_columns, chosen_names
from formula_repl.numerics.keys import inverse
from formula_repl.numerics.segments import Segments, Whole
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name, Node, head_of
from formula_repl.values.core import NULL, Ints, Value, Vector, integers, is_list
from formula_repl.values.environment import CompiledPromise, Environment, Promise
from formula_repl.values.frame import Frame, is_frame, rows_at
from formula_repl.values.held import Held
from formula_repl.values.pieces import column_pieces
from formula_repl.values.stacking import stack_alike
from formula_repl.values.tibble import Grouping, group_names, has_class, sized

# Before a name, this reaches the column even if code has assigned to that name.
_AS_COLUMN = "\0"
Made = TypeVar("Made")


class _Running(SessionState):
    """The verbs in progress, innermost last, for `n` and `across` to look at."""

    def __init__(self) -> None:
        self.masks: list[GroupMask] = []


class Expansion(Value):
    """The calls that `across` stands for, by the names of the columns that they make."""

    def __init__(self, calls: Mapping[str, Node]) -> None:
        self.calls = calls


class _Scope(Environment):
    """Columns as variables. Each is bound when first sought, so a wide table costs no more."""

    label = "data"

    def __init__(
        self, parent: Environment, columns: Collection[str], read: Callable[[str], Value]
    ) -> None:
        self.parent, self._columns = parent, columns
        self.variables = _Bindings(parent, columns, read)

    def __len__(self) -> int:
        return len(self.names())

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._columns, *self.variables]))


class _Bindings(dict[str, Held]):
    def __init__(
        self, env: Environment, columns: Collection[str], read: Callable[[str], Value]
    ) -> None:
        self._env, self._columns, self._read = env, columns, read

    def get(self, name: str, default: Held = None) -> Held:
        if name in self:
            return self[name]
        if name not in self._columns:
            return default
        read = self._read
        promise = self[name] = CompiledPromise(Name(name), self._env, lambda _env: read(name))
        return promise


class GroupMask:
    """A frame's columns, and those that a verb has made so far, seen one group at a time."""

    def __init__(self, context: Context, frame: Frame, grouping: Grouping) -> None:
        self.context = context
        self.grouping = grouping
        self.is_rowwise = has_class(frame, "rowwise_df")
        # With no groups, code still runs once, on no rows, to settle the result's columns.
        self.count = max(grouping.groups.size, 1)
        self.group = 0
        self.across_column: str | None = None
        self.columns = dict(frame.items())
        # The columns that code has looked at.
        self.read: set[str] = set()
        # The call to `across` that is to give its calls rather than their results.
        self.expanding: Node | None = None
        # Columns that do not line up with the rows: a value, or else a piece, for each group.
        self._summaries: set[str] = set()
        self._pieces: dict[str, Sequence[Vector]] = {}
        self._cut: dict[str, Sequence[Vector]] = {}
        self._in_order: dict[str, PerRow] = {}
        self._selections: dict[Node, dict[str, str]] = {}

    @classmethod
    def of(cls, context: Context, frame: Frame, by: Promise | None = None) -> "GroupMask":
        """The mask for a frame's own groups, or for those that `.by` chooses."""
        if not (names := chosen_names(context, frame, by)):
            return cls(context, frame, Grouping.of(frame))
        if group_names(frame):
            raise RxError("`.by` cannot be used on a grouped data frame", hint="ungroup() first.")
        return cls(context, frame, Grouping.by_appearance(frame, names))

    @classmethod
    def current(cls, context: Context) -> "GroupMask":
        if not (masks := context.state(_Running).masks):
            raise RxError(f"{context.name}() works only inside a verb such as mutate()")
        return masks[-1]

    @cached_property
    def order(self) -> Ints:
        """The rows, one group after another."""
        return self.grouping.groups.order()

    @cached_property
    def segments(self) -> Segments:
        groups = self.grouping.groups
        return Whole(len(groups.codes)) if self.count == 1 else groups.segments()

    @property
    def size(self) -> int:
        """The number of rows in the current group."""
        return int(self.segments.counts[self.group])

    @property
    def sizes(self) -> list[int]:
        return list(self.segments.counts.tolist())

    def column(self, name: str, group: int) -> Value:
        """One group's part of a column."""
        self.read.add(name)
        if name in self._pieces:
            piece = self._pieces[name][group]
        elif self.count == 1:
            piece = self.columns[name]
        elif name in self._summaries:
            piece = rows_at(self.columns[name], np.array([group]))
        else:
            if name not in self._cut:
                column, slices = self.columns[name], self.segments.slices()
                self._cut[name] = column_pieces(column, self.order, slices, keeps_notes=True)
            piece = self._cut[name][group]
        is_boxed = self.is_rowwise and is_list(piece) and not is_frame(piece) and len(piece) == 1
        return piece.element(0) if is_boxed else piece

    def evaluate(self, code: Code) -> list[Value]:
        """The value of some code in each group. Only the columns that it reads are cut up."""
        names, results = self.columns.copy(), []
        with self._running():
            for group in range(self.count):
                self.group = group
                results.append(self.context.evaluate(code.node, self._scope(code.env, names)))
        return results

    def results(self, code: Code) -> Iterator[tuple[str, list[Value]]]:
        """The columns that some code makes, in pieces. An unnamed data frame makes several."""
        pieces = self.evaluate(code)
        if code.name or not all(map(is_frame, pieces)):
            yield code.title, pieces
            return
        frames = [Frame.from_value(piece) for piece in pieces]
        for name in frames[0].names:
            yield name, [frame.column(name) for frame in frames]

    def new_columns(self, code: Code) -> Mapping[str, Vector | None]:
        """The columns that some code makes, with a value for each row. NULL gives None."""
        if isinstance(code.node, Name) and is_plain(self.columns.get(code.node.name, NULL)):
            self.read.add(code.node.name)
            return {code.title: self.columns[code.node.name]}
        if found := self._at_once(code, self._for_each_row):
            return found
        return {
            name: None if all(p is NULL for p in pieces) else self.whole_column(name, pieces)
            for name, pieces in self.results(code)
        }

    def one_column(self, code: Code, name: str) -> Vector:
        """The value of some code for each row. A data frame stays one."""
        return sized(self.new_columns(code._replace(name=name))[name] or NULL, self._nrow, name)

    def summaries(self, code: Code) -> dict[str, Vector] | None:
        """Columns with a value for each group, if they can be had in one pass."""
        return self._at_once(code, lambda part: for_each_group(part, self.count))

    def stretches(self, code: Code, hidden: Collection[str]) -> dict[str, PerRow] | None:
        """Columns with any number of values for each group, if one pass can make them.

        Code that may read one of the `hidden` names is not taken on.
        """
        if hidden and head_of(code.node) == "across":
            return None

        def as_stretches(part: Part) -> PerRow | None:
            with suppress(DeclinedError):
                return as_rows(part, self.count)
            return None

        return self._at_once(code, as_stretches, hidden)

    def whole_column(self, name: str, pieces: Sequence[Value]) -> Vector:
        """A value for each row, from a piece for each group."""
        joined = stack_alike([sized(p, n, name) for p, n in zip(pieces, self.sizes, strict=True)])
        return joined if self.count == 1 else rows_at(joined, self._places)

    def define(self, name: str, column: Vector) -> None:
        self.columns[name] = column
        self._in_order.pop(name, None)
        self._cut.pop(name, None)

    def define_summary(self, name: str, column: Vector, pieces: Sequence[Vector] = ()) -> None:
        """Add a column with a value for each group, or else made of these pieces."""
        self.define(name, column)
        self._summaries.add(name)
        if pieces:
            self._pieces[name] = pieces

    def choose(self, place: Node, selection: Sequence[Code]) -> dict[str, str]:
        """The columns that a call chooses for every group, keys aside, and their new names."""
        if self.group == 0 or place not in self._selections:
            keys = self.grouping.keys.names
            offered = Frame.of({n: column for n, column in self.columns.items() if n not in keys})
            chosen = choose_columns(self.context, offered, selection)
            self._selections[place] = {offered.names[at]: new for at, new in chosen.items()}
        return self._selections[place]

    @property
    def _nrow(self) -> int:
        return len(self.grouping.groups.codes)

    @cached_property
    def _places(self) -> Ints:
        """Where each row lies when the groups are put end to end."""
        return inverse(self.order)

    @contextmanager
    def _running(self) -> Iterator[None]:
        masks = self.context.state(_Running).masks
        masks.append(self)
        try:
            yield
        finally:
            masks.pop()

    def _scope(self, env: Environment, names: Collection[str]) -> Environment:
        """The current group's columns, in front of the variables of `env`."""
        # A fit keeps its scope, and may read a column when the verb has moved on.
        pronouns, group = Environment(env), self.group
        scope = _Scope(pronouns, names, lambda name: self.column(name, group))
        pronouns.variables.update({".env": env, ".data": scope})
        return scope

    def _at_once(
        self, code: Code, as_column: Callable[[Part], Made | None], hidden: Collection[str] = ()
    ) -> dict[str, Made] | None:
        if self.count == 1:
            return None
        self.group = 0
        scope = self._scope(code.env, self.columns.copy())
        facts: dict[str, Lazy] = {
            "n": lambda: PerGroup(integers(self.segments.counts)),
            "cur_group_id": lambda: PerGroup(integers(np.arange(self.count) + 1)),
            "row_number": lambda: PerRow(integers(self.segments.places + 1), self.segments),
        }
        variables: dict[str, Lazy] = {name: partial(self._part, name) for name in self.columns}
        variables |= dict.fromkeys(hidden, declined)
        variables |= {_AS_COLUMN + name: lazy for name, lazy in variables.items()}
        at_once, columns = AtOnce(self.context, {scope: variables}, facts, self._rewritten), {}
        for name, node in self._calls(code, scope).items():
            part = at_once.attempt(node, scope)
            if part is None or (column := as_column(part)) is None:
                return None
            columns[name] = column
        return columns

    def _calls(self, code: Code, scope: Environment) -> Mapping[str, Node]:
        """The code for each new column: `across` stands for a call for each."""
        if code.name or head_of(code.node) != "across":
            return {code.title: code.node}
        if not isinstance(code.env.find_function("across"), Builtin):
            return {}
        return self._expanded(code.node, scope)

    def _rewritten(self, function: Builtin, node: Call, env: Environment) -> Node | None:
        """Over plain numbers, `c_across` is `c` of the columns that it chooses."""
        if function.name != "c_across" or env.label != "data":
            return None
        names = [own.name for own in self._expanded(node, env).values() if isinstance(own, Name)]
        if not names or any(self.columns[n].attrs or not self.columns[n].is_numeric for n in names):
            return None
        join = library_builtin(self.context, "c")
        return Call(Embedded(join), tuple(Arg(None, Name(_AS_COLUMN + name)) for name in names))

    def _expanded(self, node: Node, scope: Environment) -> Mapping[str, Node]:
        self.expanding = node
        try:
            with self._running():
                found = self.context.evaluate(node, scope)
        finally:
            self.expanding = None
        return found.calls if isinstance(found, Expansion) else {}

    def _part(self, name: str) -> Part:
        self.read.add(name)
        if name in self._pieces or not is_plain(column := self.columns[name]):
            raise DeclinedError
        if name in self._summaries:
            return PerGroup(column)
        if name not in self._in_order:
            # This leaves the label behind, as joining the groups' results would.
            self._in_order[name] = PerRow(rows_at(column, self.order), self.segments)
        return self._in_order[name]

    def _for_each_row(self, part: Part) -> Vector | None:
        if isinstance(part, PerRow):
            rows = stretched(part, self.segments)
            return rows and rows_at(rows.without("names"), self._places)
        each = for_each_group(part, self.count)
        return each and rows_at(each, self.grouping.groups.codes)
