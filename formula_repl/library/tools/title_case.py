"""Capitals for a title."""

import re

from formula_repl.errors import RxError
from formula_repl.library.base.text.text_vectors import map_text
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Vector

# Found by putting 9,000 English words, one at a time, in the middle of a title in R.
# These came back in lower case however they were typed.
_SMALL_WORDS = frozenset(
    "a an and are as at be but by en for from if in into is nor not of on or per so than that"
    " the to v v. via vs vs. with".split()
)
# These came back as they were typed, as did single letters.
_LEFT_ALONE = frozenset(
    "above after aka all along also among any both can et few it less log many may more over some"
    " their then this under until using when where which will without xls xlsx yet you your".split()
)
_WORD = re.compile(r'[^\s/()"-]+')


@builtin("toTitleCase")
def to_title_case(text: Vector) -> Vector:
    """Start each word with a capital, except the small words of English.

    > tools::toTitleCase("miles per gallon")
    [1] "Miles per Gallon"
    """
    if text.kind != "character":
        raise RxError("'text' must be a character vector")
    return map_text(lambda title: _WORD.sub(_recased, title), text.bare())


def _recased(match: re.Match[str]) -> str:
    word, start = match[0], match.start()
    opens_title = match.string[:start] in ("", '"') or match.string.endswith(": ", 0, start)
    if word.lower() in _SMALL_WORDS and not opens_title:
        return word.lower()
    if len(word) == 1 or word in _LEFT_ALONE or word != word.lower():
        return word
    initial = 2 if word.startswith("'") else 1
    return word[:initial].upper() + word[initial:]
