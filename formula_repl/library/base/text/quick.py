"""Quick routes for single strings. See `quick` in `builtin`."""

from formula_repl.runtime.evaluator import Evaluator
from formula_repl.runtime.options import Options
from formula_repl.values.core import Scalar
from formula_repl.values.held import Held, is_whole, single_text

# Below this, a whole number is never shorter with an exponent.
_SPELT_IN_FULL = 100_000


def paste(evaluator: Evaluator, *given: Held, sep: Held = None) -> Held | None:
    between = " " if sep is None else single_text(sep)
    texts = [_spelt(evaluator, part) for part in given]
    if between is None or None in texts or not texts:
        return None
    return Scalar("character", between.join(map(str, texts)))


def paste0(evaluator: Evaluator, *given: Held) -> Held | None:
    return paste(evaluator, *given, sep=Scalar("character", ""))


def as_single_text(evaluator: Evaluator, x: Held) -> Held | None:
    return None if (text := _spelt(evaluator, x)) is None else Scalar("character", text)


def character_count(x: Held) -> Held | None:
    return None if (text := single_text(x)) is None else len(text)


def substring(x: Held, start: Held, stop: Held) -> Held | None:
    text = single_text(x)
    if text is None or not (is_whole(start) and is_whole(stop) and start >= 1 and stop >= 0):
        return None
    return Scalar("character", text[int(start) - 1 : int(stop)])


def _spelt(evaluator: Evaluator, x: Held) -> str | None:
    if type(x) is int:
        return str(x) if abs(x) < _SPELT_IN_FULL else None
    if type(x) is not float:
        return single_text(x)
    is_short = x.is_integer() and abs(x) < _SPELT_IN_FULL
    return str(int(x)) if is_short and evaluator.state(Options).whole("scipen") >= 0 else None
