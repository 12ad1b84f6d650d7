"""The cells of texreg's table."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from formula_repl.digits import format_number
from formula_repl.models.tables.column import Entry, ModelColumn
from formula_repl.models.tables.table import ModelTable
from formula_repl.printing.layout import pad_all
from formula_repl.printing.tables.grid import Cell, Row, Run, cell, decimals, label, squared


@dataclass(frozen=True)
class TexregLook:
    """Named as texreg's arguments are."""

    single_row: bool = False
    leading_zero: bool = True
    custom_note: str = "%stars"
    ci_test: float = 0
    caption: str = "Statistical models"
    caption_above: bool = False
    label: str = "table:coefficients"
    booktabs: bool = False
    dcolumn: bool = False
    use_packages: bool = True
    table: bool = True
    center: bool = True
    sideways: bool = False
    float_pos: str = ""
    fontsize: str = ""
    scalebox: float | None = None
    doctype: bool = False
    column_spacing: int = 2
    outer_rule: str = "="
    inner_rule: str = "-"


class Measure(NamedTuple):
    """`switch` is the end of the `include.` argument that shows or hides it."""

    switch: str
    title: str
    name: str
    is_count: bool = False


_MEASURES = {
    "rsquared": Measure("rsquared", "R^2", "r.squared"),
    "adjrs": Measure("adjrs", "Adj. R^2", "adj.r.squared"),
    "nobs": Measure("nobs", "Num. obs.", "nobs", True),
    "fstatistic": Measure("fstatistic", "F statistic", "statistic"),
    "rmse": Measure("rmse", "RMSE", "sigma"),
    "aic": Measure("aic", "AIC", "AIC"),
    "bic": Measure("bic", "BIC", "BIC"),
    "loglik": Measure("loglik", "Log Likelihood", "logLik"),
    "deviance": Measure("deviance", "Deviance", "deviance"),
    "maxrs": Measure("maxrs", "Max. R^2", "r.squared.max"),
    "events": Measure("events", "Num. events", "nevent", True),
    "gcv": Measure("gcv", "GCV score", "gcv.ubre"),
    "gamrs": Measure("rsquared", "R^2", "adj.r.squared"),
    "pseudors": Measure("pseudors", "Pseudo R^2", "pseudo.adj.r.squared"),
    "missings": Measure("missings", "Missings", "missings", True),
    "zph": Measure("zph", "PH test", "zph"),
    "dev.expl": Measure("dev.expl", "Deviance explained", "dev.expl"),
    "dispersion": Measure("dispersion", "Dispersion", "dispersion"),
    "nsmooth": Measure("nsmooth", "Num. smooth terms", "nsmooth", True),
    "nclusts": Measure("nclusts", "N Clusters", "nclusters", True),
    "categories": Measure("groups", "K", "categories", True),
    **{name: Measure("variance", name, name) for name in ("s_idios", "s_id", "s_time")},
    "full": Measure("rsquared", "R^2 (full model)", "r.squared"),
    "proj": Measure("rsquared", "R^2 (proj model)", "within.r.squared"),
    "adjfull": Measure("adjrs", "Adj. R^2 (full model)", "adj.r.squared"),
    "adjproj": Measure("adjrs", "Adj. R^2 (proj model)", "adj.within.r.squared"),
    "adjlfe": Measure("adjrs", "Adj. R^2 (proj model)", "adj.projected.r.squared"),
}
_NO_NUMBER = Cell((Run("", "number"),))
SWITCHES = *_MEASURES, "groups", "variance", "thresholds", "intercept", "ci", "proj.stats"
_LINEAR, _LIKELIHOOD = "rsquared adjrs nobs", "aic bic loglik deviance nobs"
# One with a question mark is shown only if it is asked for.
_BY_CLASS = {
    "lm": f"{_LINEAR} fstatistic? rmse?",
    "glm": _LIKELIHOOD,
    "rlm": "nobs",
    "gam": "aic bic loglik deviance dev.expl dispersion gamrs gcv nobs nsmooth",
    "coxph": "aic rsquared maxrs events nobs missings zph",
    "multinom": f"{_LIKELIHOOD} categories",
    **dict.fromkeys(["lm_robust", "iv_robust"], f"{_LINEAR} fstatistic? rmse nclusts"),
    "felm": "nobs full proj adjfull adjlfe groups",
    "fixest": "nobs groups full proj adjfull adjproj",
    "plm": f"s_idios s_id s_time {_LINEAR} rmse?",
    "ivreg": f"{_LINEAR} rmse?",
    **dict.fromkeys(
        ["lmerMod", "lmerModLmerTest", "glmerMod"], "aic bic loglik nobs groups variance"
    ),
    **dict.fromkeys(["lme", "gls"], "aic bic loglik nobs groups variance?"),
}


def _measures(
    column: ModelColumn, switches: Mapping[str, bool]
) -> Iterator[tuple[str, float, bool]]:
    if (fit := column.fit) is None:
        return
    codes = column.choice_by_class(_BY_CLASS, _LIKELIHOOD)
    if column.measures.has("pseudo.r.squared"):
        codes = "nobs groups deviance loglik pseudors"
    random = fit.random_effects
    for word in codes.split():
        measure = _MEASURES.get(code := word.removesuffix("?"))
        if not switches.get(measure.switch if measure else code, code == word):
            continue
        if measure:
            yield measure.title, column.measures[measure.name], measure.is_count
        elif code == "groups":
            counts = random.level_counts if random else fit.absorbed_effects
            yield from ((f"Num. groups: {name}", count, True) for name, count in counts.items())
        else:
            for group, first, second, covariance, _ in random.components if random else ():
                names = " ".join(filter(None, (group, first, second)))
                yield f"{'Cov' if second else 'Var'}: {names}", covariance, False


def measure_rows(
    table: ModelTable, switches: Mapping[str, bool], digits: int, look: TexregLook
) -> list[Row]:
    """In the order that they first appear."""
    rows: dict[str, Row] = {}
    for place, column in enumerate(table.columns, 1):
        for title, value, is_count in _measures(column, switches):
            heading = Cell(squared(title)) if "R^2" in title and ":" not in title else cell(title)
            row = rows.setdefault(title, [heading, *[_NO_NUMBER] * len(table.columns)])
            row[place] = Cell((Run(number(value, 0 if is_count else digits, look), "number"),))
    return [
        row
        for title, row in rows.items()
        if title in ("AIC", "BIC", "Log Likelihood") or set(row[1:]) != {_NO_NUMBER}
    ]


def number(value: float, digits: int, look: TexregLook) -> str:
    text = decimals(value, digits)
    return text if look.leading_zero else re.sub(r"^(-?)0\.", r"\1.", text)


def _interval_texts(entries: list[Entry | None], digits: int, look: TexregLook) -> list[str]:
    limits = [(entry.low, entry.high) if entry else (math.nan,) * 2 for entry in entries]
    lows, highs = (pad_all([number(pair[end], digits, look) for pair in limits]) for end in (0, 1))
    return [
        f"[{low}; {high}]" if low.strip() else "" for low, high in zip(lows, highs, strict=True)
    ]


def _column_cells(
    table: ModelTable, column: ModelColumn, has_limits: bool, digits: int, look: TexregLook
) -> Iterator[Cell]:
    entries = [column.entries.get(term) for term in table.terms]
    intervals = _interval_texts(entries, digits, look) if has_limits else [""] * len(entries)
    for entry, interval in zip(entries, intervals, strict=True):
        if entry is None:
            yield from [Cell()] * (1 if look.single_row else 2)
            continue
        is_outside = entry.low > look.ci_test or entry.high < look.ci_test
        marks = (
            "*" * (is_outside and bool(table.stars))
            if has_limits
            else table.stars_for(entry.p_value)
        )
        error = "" if math.isnan(entry.error) else f"({number(entry.error, digits, look)})"
        estimate, spread = number(entry.estimate, digits, look), interval if has_limits else error
        if look.single_row:
            yield cell(Run(f"{estimate} {spread}".strip(), "number"), Run(marks, "stars"))
        else:
            yield cell(Run(estimate, "number"), Run(marks, "stars"))
            yield cell(Run(spread, "number"))


def term_rows(
    table: ModelTable, intervals: Sequence[bool], digits: int, look: TexregLook
) -> list[Row]:
    titles = []
    for term in table.terms:
        name = re.sub(r"(?<![^:])I\((.*?)\)(?![^:])", r"\1", term).replace("`", "")
        title = label(table.labels[term]) if term in table.labels else Run(name, "name")
        titles += [cell(title), *[Cell()] * (not look.single_row)]
    each = zip(table.columns, intervals, strict=True)
    columns = (_column_cells(table, column, is_on, digits, look) for column, is_on in each)
    return [*map(list, zip(titles, *columns, strict=True))]


def grouped(rows: list[Row], groups: Mapping[str, Collection[int]], look: TexregLook) -> list[Row]:
    """With a heading over each group of coefficients, which are counted from 1."""
    step, result = 1 if look.single_row else 2, []
    for start in range(0, len(rows), step):
        (title, *cells), place = rows[start], start // step + 1
        for name, members in groups.items():
            if place == min(members):
                result += [
                    [cell(label(name)), *[Cell()] * len(cells)],
                    *[[Cell()] * len(rows[0])] * (step - 1),
                ]
            if place in members:
                title = cell(Run("    ", "indent"), *title.runs)
        result += [[title, *cells], *rows[start + 1 : start + step]]
    return result


def note(table: ModelTable, intervals: Sequence[bool], look: TexregLook) -> tuple[Run, ...]:
    runs: list[Run] = []
    for mark, below in sorted(table.stars, key=lambda star: star.below):
        runs += [
            Run("; "),
            Run(mark, "stars"),
            Run(f"p < {format_number(below, scipen=9)}", "number"),
        ]
    null = format_number(look.ci_test) if len(intervals) == 1 else "Null hypothesis value"
    outside = f"{null} outside the confidence interval"
    if runs and all(intervals):
        runs = [Run(""), Run("*", "stars"), Run(f" {outside}.")]
    elif runs and any(intervals):
        runs.append(Run(f" (or {outside})."))
    before, mark, after = look.custom_note.partition("%stars")
    return cell(label(before), *(runs[1:] if mark else ()), label(after)).runs
