"""sjPlot's layout: a few columns for each fit, with its random effects and measures below."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.models.diagnostics.explained import explained
from formula_repl.models.tables.column import Entry, ModelColumn
from formula_repl.models.tables.table import ModelTable
from formula_repl.printing.tables.grid import (
    Cell,
    Grid,
    Rich,
    Row,
    Run,
    cell,
    decimals,
    label,
    squared,
)


@dataclass(frozen=True)
class TabLook:
    """Named as the arguments of `tab_model` are."""

    title: str = ""
    show_est: bool = True
    show_se: bool = False
    show_stat: bool = False
    show_p: bool = True
    show_df: bool = False
    show_r2: bool = True
    show_icc: bool = True
    show_re_var: bool = True
    show_ngroups: bool = True
    show_obs: bool = True
    show_aic: bool = False
    show_aicc: bool = False
    show_dev: bool = False
    show_loglik: bool = False
    collapse_ci: bool = False
    collapse_se: bool = False
    emph_p: bool = True
    p_style: Literal["numeric", "stars", "numeric_stars", "scientific", "scientific_stars"] = (
        "numeric"
    )
    string_pred: str = "Predictors"
    string_est: str | None = None
    string_se: str = "std. Error"
    string_ci: str = "CI"
    string_p: str = "p"
    string_df: str = "df"
    string_stat: str = "Statistic"
    ci_hyphen: str = " – "


@dataclass(frozen=True)
class Digits:
    estimates: int = 2
    p_values: int = 3
    r_squared: int = 3
    random: int = 2


def scale_titles(column: ModelColumn) -> tuple[str, str] | None:
    """What the coefficients are called, and their exponentials, if those mean something."""
    link = column.measures.family[1]
    if "coxph" in column.classes:
        return "Log-Hazard", "Hazard Ratios"
    if (
        link == "logit"
        or "multinom" in column.classes
        or column.measures.text("method") == "logistic"
    ):
        return "Log-Odds", "Odds Ratios"
    if link != "log":
        return None
    family = column.measures.family[0].lower()
    if family.endswith("poisson") or family.startswith("negative"):
        return "Log-Mean", "Incidence Rate Ratios"
    return ("Log-Risk", "Risk Ratios") if family.endswith("binomial") else ("Estimates",) * 2


def _number(value: float, digits: int) -> Run:
    return Run(decimals(value, digits), "number")


def _p_cell(p_value: float, look: TabLook, digits: Digits) -> Cell:
    least = 10.0**-digits.p_values
    text = (
        f"<{least:.{digits.p_values}f}" if p_value < least else decimals(p_value, digits.p_values)
    )
    text = f"{p_value:.{digits.p_values}e}" if text and "scientific" in look.p_style else text
    return cell(Run(text, "strong" if look.emph_p and p_value < 0.05 else "number"))


def _entry_cells(
    entry: Entry, table: ModelTable, look: TabLook, digits: Digits, shows_limits: bool
) -> dict[str, Cell]:
    estimate, error, statistic, _, df, low, high = (decimals(x, digits.estimates) for x in entry)
    interval = f"{low}{look.ci_hyphen}{high}" if low else ""
    marks = table.stars_for(entry.p_value) if "stars" in look.p_style else ""
    beside = [error] * look.collapse_se + [interval] * (look.collapse_ci and shows_limits)
    brackets = Run("".join(f" ({text})" for text in beside if text), "number")
    return {
        "est": cell(Run(estimate, "number"), " " * bool(marks), Run(marks, "stars"), brackets),
        "se": cell(Run(error, "number")),
        "ci": cell(Run(interval, "number")),
        "stat": cell(Run(statistic, "number")),
        "p": _p_cell(entry.p_value, look, digits),
        "df": cell(Run(df, "number")),
    }


def _random_rows(column: ModelColumn, look: TabLook, digits: Digits) -> Iterator[tuple[Rich, Cell]]:
    if not (random := column.fit and column.fit.random_effects):
        return
    if look.show_re_var:
        variance = column.measures["distribution.variance"]
        yield squared("σ^2"), cell(_number(variance, digits.random))
        for group, first, second, covariance, value in random.components:
            if first is not None:
                is_intercept = first == "(Intercept)" and not second
                symbol, index = ("ρ", "01") if second else ("τ", "00" if is_intercept else "11")
                name = ".".join(
                    part for part in (group, first, second) if part and part != "(Intercept)"
                )
                shown = _number(value if second else covariance, digits.random)
                yield (Run(symbol), Run(f"{index} {name}", "sub")), cell(shown)
    if look.show_icc:
        yield (Run("ICC"),), cell(_number(column.measures["icc"], digits.random))
    for name, count in random.level_counts.items() if look.show_ngroups else ():
        yield (Run("N "), Run(name, "sub")), cell(str(count))


def _shares_explained(column: ModelColumn) -> dict[str, float]:
    try:
        return explained(column.fit).values if column.fit else {}
    except RxError:
        return {}


def _measure_rows(
    column: ModelColumn, look: TabLook, digits: Digits
) -> Iterator[tuple[Rich, Cell]]:
    measures = column.measures
    if look.show_obs:
        yield (Run("Observations"),), cell(_number(measures["nobs"], 0))
    if look.show_r2 and (shares := _shares_explained(column)):
        names = sorted(shares, key=lambda name: name == "R2_conditional")
        titles = [_R_SQUARED.get(name, name) for name in names]
        title = (
            *squared(titles[0]),
            *(run for more in titles[1:] for run in squared(f" / {more}")),
        )
        yield title, cell(" / ".join(decimals(shares[name], digits.r_squared) for name in names))
    others = [
        ("Deviance", "deviance", look.show_dev),
        ("AIC", "AIC", look.show_aic),
        ("AICc", "AICc", look.show_aicc),
        ("log-Likelihood", "logLik", look.show_loglik),
    ]
    yield from (
        ((Run(title),), cell(_number(measures[name], 3))) for title, name, is_on in others if is_on
    )


_R_SQUARED = {
    "R2": "R^2",
    "R2_adjusted": "R^2 adjusted",
    "R2_marginal": "Marginal R^2",
    "R2_conditional": "Conditional R^2",
    "R2_Tjur": "R^2 Tjur",
    "R2_Nagelkerke": "R^2 Nagelkerke",
}


def _lined_up(each: Sequence[Mapping[Rich, Cell]], span: int) -> list[Row]:
    titles = dict.fromkeys(title for own in each for title, shown in own.items() if shown.runs)
    return [
        [Cell(title), *(Cell(own.get(title, Cell()).runs, span) for own in each)]
        for title in titles
    ]


def tab_grid(
    table: ModelTable, scales: Sequence[str], look: TabLook, digits: Digits, *, shows_limits: bool
) -> Grid:
    """`scales` says what each column's estimates are."""
    parts = {
        "est": (look.show_est, ""),
        "se": (look.show_se and not look.collapse_se, look.string_se),
        "ci": (shows_limits and not look.collapse_ci, look.string_ci),
        "stat": (look.show_stat, look.string_stat),
        "p": (look.show_p and look.p_style != "stars", look.string_p),
        "df": (look.show_df, look.string_df),
    }
    shown = {part: title for part, (is_on, title) in parts.items() if is_on} or {"est": ""}
    span = len(shown)
    titles = (
        Run(c.title, "label") if c.title else Run(c.response, "strong") for c in table.columns
    )
    headers = (title or look.string_est or scale for scale in scales for title in shown.values())
    head = [
        [Cell(), *(cell(title, span=span) for title in titles)],
        [cell(Run(title, "em")) for title in (look.string_pred, *headers)],
    ]
    terms = []
    for term in table.terms:
        row = [cell(label(table.labels[term]) if term in table.labels else term)]
        for entry in table.row(term):
            cells = _entry_cells(entry, table, look, digits, shows_limits) if entry else {}
            row += [cells.get(part, Cell()) for part in shown]
        terms.append(row)
    random = _lined_up([dict(_random_rows(c, look, digits)) for c in table.columns], span)
    if random:
        random.sort(key=lambda row: "στρIN".index(row[0].runs[0].text[0]))
        random.insert(0, [cell(Run("Random Effects", "strong"), span=len(head[1]))])
    measures = _lined_up([dict(_measure_rows(c, look, digits)) for c in table.columns], span)
    note = [
        run
        for mark, below in table.stars
        for run in (Run("   "), Run(mark, "stars"), Run(f" p<{below:g}"))
    ]
    notes = [tuple(note[1:])] if "stars" in look.p_style else []
    return Grid(head, [terms, random, measures], notes, cell(label(look.title)).runs)
