"""Parse R text with the Lark grammar, and word its syntax errors."""

import pkgutil
from functools import cache

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from formula_repl.errors import IncompleteInputError, RxError, Source, Span
from formula_repl.syntax.builder import build_statements
from formula_repl.syntax.newlines import MAX_NESTING, Newlines, TooDeepError
from formula_repl.syntax.nodes import Node
from formula_repl.user_cache import cache_file

_CLOSER_OF = {"(": ")", "{": "}", "[": "]", "[[": "]]"}
_HINTS = {
    **dict.fromkeys("“”‘’", "Curly quotes come from word processors: retype them as \" or '."),
    **dict.fromkeys("−–—", "This dash is not a minus sign: retype it as -."),
    "else": "At top level, 'else' must be on the same line as the end of its 'if'.",
    "=": "To compare, write ==.",
    ">": "If this was pasted, leave out the '>' that starts each line: it is R's prompt.",
}


def parse(source: Source | str) -> list[Node]:
    """The statements of some R code."""
    if isinstance(source, str):
        source = Source(source)
    try:
        return build_statements(_lark().parse(source.text), source)
    except TooDeepError as error:
        message = f"brackets are nested deeper than the limit of {MAX_NESTING}"
        raise RxError(message, _span(source, error.token)) from None
    except UnexpectedCharacters as error:
        start = error.pos_in_stream or 0
        span = Span(source, start, start + 1)
        if error.char in "\"'`" and not source.text.startswith("``", start):
            raise IncompleteInputError(f"this {error.char} is never closed", span) from None
        raise _unexpected(error.char, span) from None
    except UnexpectedToken as error:
        if error.token.type == "$END":
            raise _unfinished(source) from None
        failure = _unexpected(error.token, _span(source, error.token))
        if error.token.type == "NAME":
            failure.hint = "Is a comma or an operator missing? A name with spaces needs backticks."
        raise failure from None


def is_complete(text: str) -> bool:
    """Is there nothing left to wait for? Code with a syntax error counts as complete."""
    try:
        parse(text)
    except RxError as error:
        return not isinstance(error, IncompleteInputError)
    return True


def _unexpected(text: str, span: Span) -> RxError:
    shown = "end of line" if text == "\n" else f"'{text[:30]}'"
    return RxError(f"syntax error: unexpected {shown}", span, hint=_HINTS.get(text, ""))


def _unfinished(source: Source) -> IncompleteInputError:
    tokens = list(_lark().lex(source.text))
    unclosed: list[Token] = []
    for token in tokens:
        if token.type.startswith("OPEN"):
            unclosed += [token] * len(token)
        elif token.type.startswith("CLOSE"):
            unclosed.pop()
    if unclosed:
        message = f"syntax error: this '{unclosed[-1]}' has no closing '{_CLOSER_OF[unclosed[-1]]}'"
        return IncompleteInputError(message, _span(source, unclosed[-1]))
    message = f"syntax error: the code ends after '{tokens[-1]}'"
    return IncompleteInputError(message, _span(source, tokens[-1]))


def _span(source: Source, token: Token) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


@cache
def _lark() -> Lark:
    text = (pkgutil.get_data("formula_repl.grammar", "r.lark") or b"").decode()
    kept = str(cache_file("grammar") or "")
    return Lark(text, parser="lalr", lexer="basic", postlex=Newlines(), cache=kept)
