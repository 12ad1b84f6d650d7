"""Quick routes for single strings. See `quick` in `builtin`."""

from collections.abc import Callable

from formula_repl.digits import format_number
from formula_repl.runtime.evaluator import Evaluator
from formula_repl.runtime.options import Options
from formula_repl.values.core import Scalar
from formula_repl.values.held import Held, is_plain, is_whole, single_text

# Below this, a whole number is never shorter with an exponent.
_SPELT_IN_FULL = 100_000


def paste(
    evaluator: Evaluator, *given: Held, sep: Held = None, collapse: Held = None
) -> Held | None:
    between = " " if sep is None else single_text(sep)
    if collapse is not None:
        joint = single_text(collapse)
        is_text = len(given) == 1 and is_plain(given[0]) and given[0].kind == "character"
        if between is None or joint is None or not is_text:
            return None
        return Scalar("character", joint.join(given[0].data.tolist()))
    texts = [spelt(evaluator, part) for part in given]
    if between is None or None in texts or not texts:
        return None
    return Scalar("character", between.join(map(str, texts)))


def paste0(evaluator: Evaluator, *given: Held, collapse: Held = None) -> Held | None:
    return paste(evaluator, *given, sep=Scalar("character", ""), collapse=collapse)


def as_single_text(evaluator: Evaluator, x: Held) -> Held | None:
    return None if (text := spelt(evaluator, x)) is None else Scalar("character", text)


def character_count(x: Held) -> Held | None:
    return None if (text := single_text(x)) is None else len(text)


def substring(x: Held, start: Held, stop: Held) -> Held | None:
    text = single_text(x)
    if text is None or not (is_whole(start) and is_whole(stop) and start >= 1 and stop >= 0):
        return None
    return Scalar("character", text[int(start) - 1 : int(stop)])


def spelt(evaluator: Evaluator, x: Held) -> str | None:
    """One number or string as `as.character` gives it."""
    if type(x) is int:
        return str(x) if abs(x) < _SPELT_IN_FULL else None
    if type(x) is not float:
        return single_text(x)
    scipen = evaluator.state(Options).whole("scipen")
    is_short = x.is_integer() and abs(x) < _SPELT_IN_FULL and scipen >= 0
    return str(int(x)) if is_short else format_number(x, 15, scipen)


def of_one_text(change: Callable[[str], str]) -> Callable[[Held], Held | None]:
    def route(x: Held) -> Held | None:
        return None if (text := single_text(x)) is None else Scalar("character", change(text))

    return route


def starts_with(x: Held, prefix: Held) -> Held | None:
    text, start = single_text(x), single_text(prefix)
    return None if text is None or start is None else text.startswith(start)


def ends_with(x: Held, suffix: Held) -> Held | None:
    text, end = single_text(x), single_text(suffix)
    return None if text is None or end is None else text.endswith(end)
