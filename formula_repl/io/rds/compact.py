"""The vectors that R stores by a rule (ALTREP), such as 1:n, and not element by element."""

import numpy as np

from formula_repl.io.rds.host import Unusable
from formula_repl.values.coerce import as_text
from formula_repl.values.core import LARGEST_INTEGER, Value, Vector, doubles, integers
from formula_repl.values.limits import require_memory


def expanded(kind: str, state: Value) -> Value:
    if not isinstance(state, Vector):
        return _unknown(kind)
    if kind in ("compact_intseq", "compact_realseq"):
        count, first, step = state.items()
        if abs(step) != 1 or not 0 <= count < 2**52:
            raise ValueError("this is no sequence")
        require_memory(count, "a sequence")
        if kind == "compact_realseq":
            return doubles(first + step * np.arange(int(count)))
        if not max(abs(first), abs(first + step * (count - 1))) <= LARGEST_INTEGER:
            raise ValueError("these are no integers")
        return integers(int(first) + int(step) * np.arange(int(count)))
    if kind == "deferred_string":
        return as_text(state.element(0).with_attrs({}))
    if kind.startswith("wrap_"):
        # A vector, beside a note of whether it is sorted.
        return state.element(0)
    return _unknown(kind)


def _unknown(kind: str) -> Unusable:
    return Unusable(f"a vector in a package's own form, '{kind}'")
