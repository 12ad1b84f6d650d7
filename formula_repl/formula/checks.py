"""Faults in a model frame that would make a fit meaningless, each named with its place."""

from unicodedata import normalize

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.frame import OFFSET, WEIGHTS, ModelFrame, names_with_missing
from formula_repl.formula.kept_rows import numbers_at
from formula_repl.formula.terms import OPERATORS, Terms
from formula_repl.formula.text_numbers import (
    are_clock_times,
    are_dates,
    are_words,
    find_quantities,
    find_strays,
)
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Constant, Name, head_of
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Mask, Vector
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.matrix import flagged_rows


def refuse_random_effects(terms: Terms) -> None:
    """R would read the bar of `(1 | g)` as "or"."""
    for node in terms.variables:
        if isinstance(node, Call) and node.head in ("|", "||"):
            left = node.args[0].value
            if isinstance(left, Constant | Name) or head_of(left) in ("+", "-", "*"):
                raise RxError(
                    f"({deparse(node)}) is a mixed-model term, which this model cannot fit",
                    node.span,
                    hint="Use lmer() or glmer() for random effects, feols() for y ~ x | group,"
                    ' or I(a | b) for "a or b".',
                )


def check_frame(frame: ModelFrame) -> None:
    """Refuse a frame that cannot be fitted, and warn of one that is probably not as meant."""
    if not frame.nrow:
        raise RxError(f"the data has no rows to fit: {_why_no_rows(frame)}")
    check_columns(frame)
    if frame.terms.terms and len(frame.terms.terms[-1]) > 1:
        _advise_on_ratios(frame)
    if frame.weights is not None and not frame.weights.any():
        raise RxError("the data has no rows to fit: every weight is zero")


def refuse_survival_times(frame: ModelFrame) -> None:
    """Their two columns would pass for two responses, or for successes and failures."""
    if frame.terms.has_response and frame.variables[0].inherits("Surv"):
        raise RxError(
            "the response is a survival time, which this model cannot fit",
            frame.terms.variables[0].span,
            hint="Use coxph().",
        )


def _advise_on_ratios(frame: ModelFrame) -> None:
    """`a / b` nests b within a, which means something only if a has levels."""
    pending = [frame.terms.formula.right]
    while pending:
        if isinstance(node := pending.pop(), Call) and node.head in OPERATORS:
            pending += node.operands
            sides = [frame.columns.get(label(side)) for side in node.operands if node.head == "/"]
            if sides and all(side is not None and not is_categorical(side) for side in sides):
                text = deparse(node)
                advise(f"in a formula, {text} nests and does not divide; did you mean I({text})?")


def _why_no_rows(frame: ModelFrame) -> str:
    if len(frame.omitted) and (causes := names_with_missing(frame.source.columns)):
        return f"every row has a missing value in {listing(causes)}"
    if len(frame.source.row_names):
        return "'subset', which is the argument after 'data', chooses none"
    return "it is empty"


def check_columns(frame: ModelFrame) -> None:
    """The checks that any block of rows can make on its own."""
    used, offsets = frame.terms.used_variables, frame.terms.offsets
    for place, (name, column) in enumerate(frame.columns.items()):
        is_extra = name in (WEIGHTS, OFFSET) or place in offsets
        if is_extra and (not column.is_numeric or len(column) != frame.nrow):
            raise RxError(f"{name.strip('()')} must be numbers, not {describe(column)}")
        if not place or place in used or is_extra:
            check_column(frame, name)
    if frame.weights is not None and frame.weights.min() < 0:
        raise RxError(f"the weight in {_rows(frame, frame.weights < 0)} is negative")


def check_column(frame: ModelFrame, name: str) -> None:
    column = frame.columns[name]
    if name in frame.doubtful:
        _require_finite(frame, name, column)
    if column.kind == "double":
        return
    # Writing factor(x) in the formula says that categories are meant.
    is_bare_factor = column.inherits("factor") and not isinstance(frame.source.code[name], Call)
    if column.kind == "character" or (is_bare_factor and not column.inherits("ordered")):
        _check_for_numbers(frame, name, is_text=not is_bare_factor)


def _require_finite(frame: ModelFrame, name: str, column: Vector) -> None:
    span = frame.source.code[name].span
    if column.kind == "double" and not np.isfinite(numbers_at(column, slice(None))).all():
        wrong = flagged_rows(~np.isfinite(column.data), frame.nrow)
        what = "infinite" if np.isinf(column.data).any() else "missing"
        raise RxError(f"{name} is {what} in {_rows(frame, wrong)}", span)
    if column.na is not None:
        raise RxError(f"{name} is missing in {_rows(frame, column.na[: frame.nrow])}", span)


def _check_for_numbers(frame: ModelFrame, name: str, *, is_text: bool) -> None:
    """Numbers that were read as text would each be fitted as a category."""
    factor, code = Factor.from_value(frame.coded[name]), frame.source.code[name]
    if are_words(factor.levels):
        return
    labels, counts = factor.levels, np.bincount(factor.codes, minlength=len(factor.levels))
    text = name if is_text else f"as.character({name})"
    categories = f"or factor({name}) in the formula for categories."
    is_response = frame.terms.has_response and name == next(iter(frame.columns))

    def cells(words: list[str]) -> str:
        rows = _rows(frame, np.isin(labels, words)[factor.codes])
        return f"""{listing((f'"{word}"' for word in words), 3)} in {rows}"""

    is_varied = len(labels) > max(2, frame.nrow / 2)
    if is_text and is_varied and not isinstance(code, Call) and are_clock_times(labels):
        raise RxError(
            f"'{name}' holds times as text, such as {cells(labels[-1:])}, which are not numbers",
            code.span,
            hint=f"Use period_to_seconds(hms({name})) for seconds, with hm() or ms() in place of"
            f" hms() for times of two parts, {categories}",
        )
    amounts = None if are_dates(labels) else find_quantities(labels, counts)
    if (strays := find_strays(labels, counts)) and not (amounts and amounts.has_commas):
        fault = f"'{name}' is a column of numbers but for {cells(strays.labels)}"
        cure = f"Use as.numeric({text}) for numbers, {categories}"
        if strays.among_measurements or (is_text and strays.are_rare):
            hint = f"{cure} as.numeric() makes the other cells NA."
            raise RxError(f"{fault}, so it would be fitted as categories", code.span, hint=hint)
        advise(f"{fault}, so it is fitted as categories. {cure}")
    elif amounts and (is_text or amounts.has_commas) and head_of(code) != "as.character":
        fault = f"'{name}' holds numbers as text, such as {cells((amounts.dressed or labels)[:3])}"
        cure = f"Use {'parse_number' if amounts.dressed else 'as.numeric'}({text}) for numbers"
        if amounts.has_commas:
            cure += ' (with locale = locale(decimal_mark = ",") if the comma is a decimal mark)'
        if is_response:
            raise RxError(f"the response {fault}", code.span, hint=f"{cure}.")
        if amounts.are_measurements:
            message = f"{fault}, so each value would be fitted as a category"
            raise RxError(message, code.span, hint=f"{cure}, {categories}")
        advise(f"{fault}, so each value is fitted as a category. {cure}, {categories}")
    elif is_text and are_dates(labels):
        fault, cure = (
            f"'{name}' holds text such as \"{labels[0]}\"",
            f"Use as.Date({name}) for numbers",
        )
        if is_response:
            raise RxError(f"the response {fault}", code.span, hint=f"{cure}.")
        advise(f"{fault}, so each value is fitted as a category. {cure}, {categories}")


def advise_on_levels(name: str, levels: list[str]) -> None:
    """Labels that differ only in case, outer spaces or a full stop are usually one, mistyped."""
    if "" in levels:
        advise(f"'{name}' has empty cells, which are fitted as a level; set them to NA if missing")
    first_spelling: dict[str, str] = {}
    for level in levels:
        plain = normalize("NFKC", level).strip().rstrip(".").casefold()
        twin = first_spelling.setdefault(plain, level)
        # Short codes, such as the genotypes AA, Aa and aa, differ in case on purpose.
        is_code = len(level) == 2 or (len(level) == 1 and len(levels) == 2)
        if twin != level and (not is_code or twin.strip() == level.strip()):
            advise(
                f'\'{name}\' has both "{twin}" and "{level}", which are fitted as different'
                " levels; recode one if they mean the same"
            )
            return


def _rows(frame: ModelFrame, wrong: Mask) -> str:
    count = int(wrong.sum())
    names = text_items(frame.row_names.take(np.flatnonzero(wrong)[:5]))
    more = f" and {count - len(names)} more" if count > len(names) else ""
    return f"row{'s' * (count > 1)} {', '.join(names)}{more}"
