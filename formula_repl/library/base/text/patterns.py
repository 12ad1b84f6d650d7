"""Finding, replacing and splitting text by regular expression."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from operator import call

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.library.base.text import bulk_matching
from formula_repl.library.base.text.matching import holding
from formula_repl.library.base.text.regex_dialects import (
    Pattern,
    can_be_empty,
    compile_pattern,
    replacer,
    replacing_all,
    splitter,
    suited_to,
)
from formula_repl.library.base.text.text_vectors import map_text, shaped_text, text_of
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text, describe
from formula_repl.values.core import Scalar, Value, Vector, integers, logicals, object_array, scalar
from formula_repl.values.held import Held, single_text
from formula_repl.values.ragged import Ragged


def _first(argument: Vector, name: str) -> str | None:
    if not len(argument):
        raise RxError(f"invalid '{name}' argument: it is empty")
    if len(argument) > 1:
        warn(f"argument '{name}' has length > 1 and only the first element will be used")
    text: str | None = as_text(argument).items()[0]
    return text


def one_pattern(pattern: Vector, ignore_case: bool, perl: bool, fixed: bool) -> Pattern:
    if (source := _first(pattern, "pattern")) is None:
        raise RxError("the pattern is NA", hint="To find missing values, use is.na().")
    if fixed and ignore_case:
        warn("argument 'ignore.case = TRUE' will be ignored")
    return compile_pattern(source, ignore_case=ignore_case, perl=perl, fixed=fixed)


def _quick_pattern(pattern: Held, *options: Held) -> "Pattern | None":
    if (source := single_text(pattern)) is None or not all(type(o) is bool for o in options):
        return None
    ignore_case, perl, fixed = options
    if fixed and ignore_case:
        return None
    try:
        return compile_pattern(source, ignore_case=ignore_case, perl=perl, fixed=fixed)
    except RxError:
        return None


def _quick_grepl(
    pattern: Held, x: Held, ignore_case: Held = False, perl: Held = False, fixed: Held = False
) -> Held | None:
    text, compiled = single_text(x), _quick_pattern(pattern, ignore_case, perl, fixed)
    return None if text is None or compiled is None else bool(compiled.search(text))


@builtin("grepl", quick=_quick_grepl)
def grepl(
    context: Context,
    pattern: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Does each string hold a match for the pattern?

    > grepl("^s", names(cars))
    [1]  TRUE FALSE
    """
    compiled = one_pattern(pattern, ignore_case, perl, fixed)
    return logicals(holding(compiled, text_of(context, x)).data)


@builtin("grep")
def grep(
    context: Context,
    pattern: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    value: bool = False,
    fixed: bool = False,
    *,
    invert: bool = False,
) -> Vector:
    """The positions of the strings that match, or with `value` the strings.

    > grep("Width", names(iris), value = TRUE)
    [1] "Sepal.Width" "Petal.Width"
    """
    texts = text_of(context, x)
    found = grepl(context, pattern, texts, ignore_case, perl, fixed).data != invert
    if not value:
        return integers(np.flatnonzero(found) + 1)
    names = x.attr("names")
    return texts.take(found).with_names(names and names.take(found))


def _quick_substitute(most: int) -> Callable[..., Held | None]:
    def route(
        pattern: Held,
        replacement: Held,
        x: Held,
        ignore_case: Held = False,
        perl: Held = False,
        fixed: Held = False,
    ) -> Held | None:
        text, template = single_text(x), single_text(replacement)
        if text is None or template is None:
            return None
        compiled = _quick_pattern(pattern, ignore_case, perl, fixed)
        if compiled is None or can_be_empty(compiled):
            return None
        new = replacer(template, perl=perl, fixed=fixed)
        return Scalar("character", compiled.sub(new, text, most))

    return route


@builtin("sub", "gsub", quick={"sub": _quick_substitute(1), "gsub": _quick_substitute(0)})
def substitute_matches(
    context: Context,
    pattern: Vector,
    replacement: Vector,
    x: Value,
    ignore_case: bool = False,
    perl: bool = False,
    fixed: bool = False,
) -> Vector:
    """Replace the first match in each string, or with gsub every match.

    > gsub("[$,]", "", c("$1,200", "$35"))
    [1] "1200" "35"
    """
    compiled, texts = one_pattern(pattern, ignore_case, perl, fixed), shaped_text(context, x)
    if (template := _first(replacement, "replacement")) is None:
        return map_text(lambda text: None if compiled.search(text) else text, texts)
    if not (fixed and "\\" in template) and (
        found := bulk_matching.replaced(compiled, texts, template, context.name == "sub")
    ):
        return found
    replace = replacer(template, perl=perl, fixed=fixed)
    compiled = suited_to(compiled, texts)
    if context.name == "sub":
        return map_text(partial(compiled.sub, replace), texts, scalar(1))
    return map_text(replacing_all(compiled, replace), texts)


def _quick_strsplit(x: Held, split: Held, fixed: Held = False) -> Held | None:
    text, compiled = single_text(x), _quick_pattern(split, False, False, fixed)
    if text is None or compiled is None:
        return None
    pieces = splitter(compiled)(text) if single_text(split) else text
    return Vector("list", object_array([Vector("character", object_array(pieces))]))


@builtin("strsplit", quick=_quick_strsplit)
def strsplit(x: Vector, split_: Vector, fixed: bool = False, perl: bool = False) -> Vector:
    """Cut each string at the matches of `split`, giving a list. "" gives single characters.

    > strsplit("2024-03-15", "-")[[1]]
    [1] "2024" "03"   "15"
    """
    if x.kind != "character":
        raise RxError(
            "non-character argument", hint=f"It is {describe(x)}: use as.character() first."
        )

    def compiled(separator: str) -> Pattern:
        return compile_pattern(separator, perl=perl, fixed=fixed)

    def cutter(separator: str | None) -> Callable[[str], list[str]]:
        if not separator:
            return list if separator == "" else lambda text: [text]
        return splitter(suited_to(compiled(separator), x))

    separators, pieces = as_text(split_).items() or [""], None
    if len(separators) == 1 and separators[0]:
        pieces = bulk_matching.pieces(compiled(separators[0]), x, keeps_empty_end=False)
    pieces = pieces or Ragged.of_texts(
        map(call, cycle(map(cutter, separators)), x.data.tolist()), x.na
    )
    return pieces.with_names(x.attr("names"))
