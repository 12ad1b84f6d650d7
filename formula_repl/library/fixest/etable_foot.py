"""The rows of `etable` that describe each fit: its sample, its family and its measures."""

import math
import re

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.panels import summands
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.fixest_statistics import Tested, statistics
from formula_repl.models.tables.column import ModelColumn
from formula_repl.printing.tables.layouts.etable import Rounding
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Vector
from formula_repl.values.language import Formula

# The codes of `fitstat` that any fit answers to.
_OF_ANY_FIT = {
    "n": ("Observations", "nobs"),
    "r2": ("R2", "r.squared"),
    "ar2": ("Adj. R2", "adj.r.squared"),
    "wr2": ("Within R2", "within.r.squared"),
    "ll": ("Log-Likelihood", "logLik"),
    "aic": ("AIC", "AIC"),
    "bic": ("BIC", "BIC"),
    "rmse": ("RMSE", "rmse"),
}


def rounding_of(given: Vector | None, usual: int) -> Rounding:
    found = re.fullmatch(r"([rs]?)(\d|1[0-5])", "".join(text_items(given or NULL)) or str(usual))
    if not found:
        raise RxError('digits must be a number up to 15, or like "r3" for three decimals')
    return Rounding(int(found[2]), found[1] == "r")


def own_rows(given: Vector | None, count: int, argument: str) -> list[list[str]]:
    """A vector is one row. In a list each element is a row, unless they are counts of columns."""
    if given is None:
        return []
    parts = [as_vector(given.element(at)) for at in range(len(given))]
    if given.kind != "list" or (argument == "headers" and all(len(part) == 1 for part in parts)):
        parts, titles = [given], [""]
    else:
        titles = given.names or [""] * len(parts)
    rows = []
    for title, part in zip(titles, parts, strict=True):
        each = [as_vector(part.element(at)) for at in range(len(part))]
        texts = ["" if one.missing().all() else "".join(text_items(one)) for one in each]
        if (
            part.names
            and all(text.isdigit() and int(text) <= count for text in texts)
            and argument == "headers"
        ):
            texts = [
                name for name, span in zip(part.names, texts, strict=True) for _ in range(int(span))
            ]
        texts = [{"TRUE": "Yes", "FALSE": "No"}.get(text, text) for text in texts]
        if len(texts) not in (1, count):
            raise RxError(f"a row of '{argument}' has {len(texts)} cells for {count} models")
        rows.append([title.lstrip("^_-"), *texts * (count // len(texts))])
    return rows


def sample_rows(columns: list[ModelColumn]) -> list[list[str]]:
    fits = [FixestFit.behind(c.fit.to_value()) if c.fit else None for c in columns]
    captions = [fit.captions if fit else {} for fit in fits]
    titles = dict.fromkeys(title for own in captions for title in own if title.startswith("Sample"))
    return [[title, *(own.get(title, "") for own in captions)] for title in titles]


def family_name(column: ModelColumn) -> str:
    family, link = column.measures.family
    if not family or column.measures.has("r.squared"):
        return "OLS" if column.measures.has("sigma") else "".join(column.classes[:1])
    return link.title() if family == "binomial" else family.title()


def _codes(columns: list[ModelColumn], given: Formula | Vector | None) -> list[str]:
    usual = ["n", "cor2", "pr2", "bic"]
    if all(column.measures.has("r.squared") for column in columns):
        has_effects = any(column.fit and column.fit.absorbed_effects for column in columns)
        usual = ["n", "r2", "wr2" if has_effects else "ar2"]
    if isinstance(given, Formula):
        codes = [*map(deparse, summands(given.right))]
    else:
        codes = ["."] if given is None else [] if given.kind == "logical" else text_items(given)
    return [each for code in codes for each in (usual if code == "." else [code])]


def measure_rows(
    columns: list[ModelColumn], codes: Formula | Vector | None, rounding: Rounding
) -> list[list[str]]:
    rows: dict[str, list[str]] = {}
    fits = [FixestFit.behind(c.fit.to_value()) if c.fit else None for c in columns]
    for code in _codes(columns, codes):
        if not any(fits) and code not in (*_OF_ANY_FIT, "cor2", "pr2"):
            raise RxError(
                f"'{code}' is for fits from fixest", hint=f"Use {listing(_OF_ANY_FIT, 9)}."
            )
        for place, (column, fit) in enumerate(zip(columns, fits, strict=True)):
            found: list[tuple[str, float | str | Tested]] = []
            if fit:
                found = [*statistics(fit, code).values()]
            elif code in _OF_ANY_FIT:
                found = [(_OF_ANY_FIT[code][0], column.measures[_OF_ANY_FIT[code][1]])]
            for title, value in found:
                value = value.test.statistic if isinstance(value, Tested) else value
                if isinstance(value, str) or not math.isnan(value):
                    style = Rounding(0, True) if code in ("n", "g") else rounding
                    text = value if isinstance(value, str) else style.text(value)
                    rows.setdefault(title, [""] * len(columns))[place] = text
    return [[title, *texts] for title, texts in rows.items()]
