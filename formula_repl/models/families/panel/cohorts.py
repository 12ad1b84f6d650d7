"""Event studies with staggered treatment, by the method of Sun and Abraham (2021).

Each cohort has an effect for each period relative to its treatment. Those are then averaged
with the cohorts' sizes as weights, so that no cohort serves as a control for another.
"""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.models.families.panel.indicators import Indicator, LevelChoice, named_arguments
from formula_repl.models.inference.wald import Estimates
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Node, Special, call, replace_names
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, doubles

Averaging = Literal["period", "att", "cohort", "none"]

_PARAMETERS = ("cohort", "period", "ref.c", "ref.p", "att", "no_agg")
_CELL = re.compile(r"(.+::(-?[\d.]+)):(cohort::.+)")


def cohort_indicator(node: Call, evaluate: Callable[[Node], Value]) -> Indicator:
    """`sunab(cohort, period)` as an `i()` of the relative periods and the treated cohorts."""
    given = named_arguments(node, _PARAMETERS)
    if not {"cohort", "period"} <= given.keys():
        raise RxError("sunab() needs the cohort and the period", node.span)

    def numbers(code: Node) -> Floats:
        if not (found := as_vector(evaluate(code))).is_numeric:
            raise RxError(f"sunab() needs numbers, which {deparse(code)} is not", code.span)
        return as_floats(found)

    cohorts, periods, relative = numbers(given["cohort"]), numbers(given["period"]), given["period"]
    if len(cohorts) != len(periods):
        raise RxError("the cohort and the period of sunab() differ in length", node.span)
    if not ((periods < 0).any() and (periods == 0).any() and (periods > 0).any()):
        earlier = np.unique(cohorts[(cohorts > 0) & (cohorts < np.nanmin(periods, initial=np.inf))])
        if len(earlier):
            named = listing(f"{cohort:g}" for cohort in earlier)
            advise(f"sunab() takes cohort {named}, from before the first period, as never treated")
        periods = np.where(np.isin(cohorts, periods), periods - cohorts, -np.inf)
        relative = call("-", relative, given["cohort"])
    after, before = np.unique(cohorts[periods >= 0]), np.unique(cohorts[periods < 0])
    after = after[~np.isnan(after)]
    if len(always := np.setdiff1d(after, before)):
        is_always = call("%in%", given["cohort"], call("c", *map(Constant, always.tolist())))
        relative = call("ifelse", is_always, Constant(Special.NA), relative)
    treated = np.setdiff1d(
        np.intersect1d(after, before), numbers(given["ref.c"]) if "ref.c" in given else []
    )
    if not len(treated):
        raise RxError("no cohort is seen both before and after its treatment", node.span)
    seen = periods[np.isin(cohorts, treated)]
    ends = {".F": Constant(float(np.nanmin(seen))), ".L": Constant(float(np.nanmax(seen)))}
    reference = replace_names(
        given.get("ref.p", Constant(-1.0)), lambda name: ends.get(name.name, name)
    )
    choices = LevelChoice(ref=doubles(numbers(reference))), LevelChoice(keep=doubles(treated))
    factors = call("factor", relative), call("factor", given["cohort"])
    return Indicator(
        deparse(given["period"]), factors[0], choices[0], "cohort", factors[1], choices[1]
    )


def averaging_of(node: Call, evaluate: Callable[[Node], Value]) -> Averaging:
    given = named_arguments(node, _PARAMETERS)
    flags = {
        name: as_vector(evaluate(given[name])).data.any()
        for name in given.keys() & {"att", "no_agg"}
    }
    return "none" if flags.get("no_agg") else "att" if flags.get("att") else "period"


def averaged(estimates: Estimates, sizes: Floats, averaging: Averaging) -> Estimates:
    """`sizes` are the weighted counts of each estimate's rows. Other estimates stay as they are."""
    members: dict[str, list[int]] = {}
    for place, name in enumerate(estimates.names):
        cell = None if averaging == "none" else _CELL.fullmatch(name)
        if cell is None or averaging == "period":
            members.setdefault(cell[1] if cell else name, []).append(place)
        elif float(cell[2]) >= 0:
            members.setdefault("ATT" if averaging == "att" else cell[3], []).append(place)
    shares = np.zeros((len(members), len(sizes)))
    for row, places in zip(shares, members.values(), strict=True):
        row[places] = sizes[places] / sizes[places].sum() if len(places) > 1 else 1
    return Estimates(
        list(members), shares @ estimates.values, shares @ estimates.covariance @ shares.T
    )
