"""Shortening names while keeping them apart."""

from collections import Counter
from collections.abc import Callable

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import as_text
from formula_repl.values.core import Vector, strings

# What is given up, in order. Each test sees a character and whether it ends its word.
_DISPENSABLE: tuple[Callable[[str, bool], bool], ...] = (
    lambda char, is_last: char in "aeiou" and is_last,
    lambda char, _is_last: char in "aeiou",
    lambda char, is_last: char.islower() and is_last,
    lambda char, _is_last: char.islower(),
    lambda _char, _is_last: True,
)


@builtin("abbreviate")
def abbreviate(
    names_arg: Vector,
    minlength: int = 4,
    *,
    dot: bool = False,
    strict: bool = False,
    named: bool = True,
) -> Vector:
    """Shorten names to `minlength` characters, or to more where two would be alike.

    > abbreviate(c("Assault", "UrbanPop"), named = FALSE)
    [1] "Assl" "UrbP"
    """
    texts = as_text(names_arg)
    short = {text.strip(): "" for text in texts.items() if text is not None}
    clashing, length = list(short), max(minlength, 0)
    while clashing:
        short.update({text: _shortened(text, length) for text in clashing})
        counts, length = Counter(short.values()), length + 1
        clashing = [t for t, s in short.items() if counts[s] > 1 and s != t and not strict]
    short = {text: brief + "." * (dot and brief != text) for text, brief in short.items()}
    results = (None if text is None else short[text.strip()] for text in texts.items())
    return strings(results, texts if named else None)


def _shortened(text: str, length: int) -> str:
    """Characters go from the right, and each word keeps its first."""
    if len(text) <= length:
        return text
    words = [list(word) for word in text.split()]
    excess = sum(map(len, words)) - length
    for is_dispensable in _DISPENSABLE:
        for word in reversed(words):
            for place in range(len(word) - 1, 0, -1):
                if excess > 0 and is_dispensable(word[place], place == len(word) - 1):
                    del word[place]
                    excess -= 1
    return "".join(map("".join, words))
