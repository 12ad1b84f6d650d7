"""`cld`: letters that show which levels were not found to differ."""

import string
from itertools import combinations

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.broom.tidy import tibble_of
from formula_repl.library.emmeans.settings import SomeMeans
from formula_repl.library.emmeans.summaries import as_asked, summarised, summary_frame
from formula_repl.library.multcomp.results import Hypotheses, p_values_of, part
from formula_repl.models.inference.effects.contrasts import contrasted, pairwise
from formula_repl.models.inference.effects.letters import letter_sets, lettered
from formula_repl.models.inference.effects.means_summary import MeansSummary
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, integers, strings
from formula_repl.values.frame import Frame
from formula_repl.values.record import wrap

_CAUTION = (
    "NOTE: If two or more means share the same grouping symbol,\n"
    "      then we cannot show them to be different.\n"
    "      But we also did not show them to be the same."
)


def _sets(count: int, p_values: Floats, alpha: float) -> list[frozenset[int]]:
    pairs = zip(combinations(range(count), 2), p_values, strict=True)
    return letter_sets(count, (pair for pair, p_value in pairs if p_value < alpha))


@builtin("cld", "cld.glht", generic=True)
def cld(
    context: Context, object: Hypotheses, level: Level = 0.05, decreasing: bool = False
) -> Value:
    """Give each level letters: two that share none differ at this level of significance.

    > cld(glht(aov(breaks ~ tension, warpbreaks), mcp(tension = "Tukey")))
      L   M   H
    "a" "b" "b"
    """
    if not (levels := object.levels):
        raise RxError("cld() needs every pair of one factor's levels", hint='Use mcp(g = "Tukey").')
    value = context.value_of("object")
    p_values = p_values_of(value, object)
    if len(limits := part(value, "confint")):
        lower, upper = np.reshape(limits.data, (3, -1))[1:]
        p_values = np.where((lower > 0) | (upper < 0), 0.0, 1.0)
    sets = _sets(len(levels), p_values, level)
    spaced = lettered(len(levels), sets[::-1] if decreasing else sets, string.ascii_letters)
    letters = {
        "Letters": strings([text.replace(" ", "") for text in spaced], levels),
        "monospacedLetters": strings(spaced, levels),
    }
    return wrap({"xname": object.factors[0], "mcletters": letters}).with_class("cld")


@builtin("print.cld")
def print_cld(context: Context, x: Vector) -> Invisible:
    """Print each level's letters.

    > print(cld(glht(aov(breaks ~ wool, warpbreaks), mcp(wool = "Tukey"))))
      A   B
    "a" "a"
    """
    context.call("print", part(x, "mcletters", "Letters"))
    return Invisible(x)


@builtin("tidy.cld")
def tidy_cld(x: Vector) -> Frame:
    """A row for each level, with its letters.

    > tidy(cld(glht(aov(breaks ~ wool, warpbreaks), mcp(wool = "Tukey"))))$letters
    [1] "a" "a"
    """
    letters, name = part(x, "mcletters", "Letters"), "".join(text_items(part(x, "xname")))
    return tibble_of({name: letters.names or [], "letters": letters.without("names")})


@builtin("cld.emmGrid", "cld.emm_list")
def cld_of_means(
    context: Context,
    object: SomeMeans,
    *,
    sort: bool = True,
    alpha: Level = 0.05,
    Letters: Strings | None = None,
    reversed: bool | None = None,
    decreasing: bool = False,
    dots: Dots,
) -> Frame:
    """Sort marginal means, and give the same symbol to those that were not shown to differ.

    > cld(emmeans(lm(breaks ~ tension, warpbreaks), "tension"), Letters = letters)$.group
    [1] " a " " a " "  b"
    """
    means, is_reversed = (
        as_asked(context, object, dots),
        decreasing if reversed is None else reversed,
    )
    estimates = MeansSummary(means).columns[MeansSummary(means).estimate_name]()
    keys = np.where(np.isnan(estimates), np.inf, -estimates if is_reversed else estimates)
    order = np.lexsort([keys if sort else np.isnan(estimates), means.cells(means.by).codes])
    means = means.at(order)
    known = means.at(np.flatnonzero(means.quantities.is_estimable))
    method = means.inference.method if "adjust" in dots.named else "tukey"
    pairs = contrasted(known, pairwise).with_inference(method=method)
    tests, symbols = (
        MeansSummary(pairs),
        Letters or [*"1234567890", *string.ascii_letters.swapcase()],
    )
    marks: list[str] = []
    start = 0
    for rows in known.cells(known.by).rows():
        end = start + len(rows) * (len(rows) - 1) // 2
        sets = _sets(len(rows), tests.p_values[start:end], alpha)
        marks += [f" {text}" for text in lettered(len(rows), sets, symbols)]
        start = end
    each = iter(marks)
    groups = [next(each) if is_known else "" for is_known in means.quantities.is_estimable]
    table = summarised(context, means)
    notes = [*text_items(table.attrs.get("mesg", NULL)), *tests.test_notes()]
    notes += [f"significance level used: alpha = {format_number(alpha)}", _CAUTION]
    table = table.with_column(".group", strings(groups))
    result = summary_frame(
        table, MeansSummary(means).estimate_name, means.by, [*dict.fromkeys(notes)]
    )
    return Frame(result.names, result.columns, integers(order + 1), result.attrs)
