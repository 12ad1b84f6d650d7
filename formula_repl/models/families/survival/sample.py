"""A survival formula's response, strata and clusters, all from one model frame."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.parts import split_specials
from formula_repl.formula.terms import Terms, expand_formula
from formula_repl.numerics.survival.risk_sets import FollowUp
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Call, Node, call, function_name
from formula_repl.values.coerce import describe
from formula_repl.values.core import Floats, Ints, Mask, Vector, scalar
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix

_NOT_PROVIDED = {
    "frailty": "For rows that come in groups, use cluster(g) or strata(g).",
    "pspline": "For a curve, use splines::ns(x, df = 4).",
    "ridge": "",
    "tt": "Split the rows with survSplit(), and work the covariate out for each interval.",
}


class Roles(NamedTuple):
    """The names of the frame's columns that form the strata and the clusters."""

    strata: list[str]
    cluster: str | None


def survival_terms(
    formula: Formula, columns: Sequence[str] | None, cluster: Node | None
) -> tuple[Terms, Node | None, Roles]:
    """The terms, and the code for the clusters. `strata(g)` stays a term, read as a factor."""
    if formula.response is None:
        raise RxError("the formula needs a response, such as Surv(time, status) ~ group")
    right, marked = split_specials(formula.right, ["cluster"])
    clusters = [*(node for word in marked for node in word.operands), *filter(None, [cluster])]
    if len(clusters) > 1:
        raise RxError("a fit can have only one variable of clusters")
    terms = expand_formula(formula._replace(right=right), columns)
    code, strata = [], []
    for place, node in enumerate(terms.variables):
        word = function_name(node).partition(".")[0] if isinstance(node, Call) else ""
        if word in _NOT_PROVIDED:
            raise RxError(f"{word}() terms are not provided", node.span, hint=_NOT_PROVIDED[word])
        if isinstance(node, Call) and is_strata(node):
            if not node.args or any(name for name, _ in node.args):
                raise RxError("strata() takes one or more variables, with no names", node.span)
            if len(node.args) > 1 and any(place in t and len(t) > 1 for t in terms.terms):
                raise RxError("strata() in an interaction must have one variable", node.span)
            strata += node.operands
            node = call("factor", node.operands[0])
        code.append(node)
    known = set(terms.variable_labels)
    extra = {deparse(node): node for node in (*strata, *clusters) if deparse(node) not in known}
    variables = (*terms.variables, *extra.values())
    terms = replace(terms, variables=variables, predvars=(*code, *extra.values()))
    cluster = clusters[0] if clusters else None
    roles = Roles([label(node) for node in strata], label(cluster) if cluster else None)
    return terms, cluster, roles


def is_strata(node: Node) -> bool:
    return isinstance(node, Call) and function_name(node) == "strata"


def plain_terms(terms: Terms) -> list[int]:
    """The places of the terms that are not made of strata alone."""
    return [
        place
        for place, term in enumerate(terms.terms)
        if not all(is_strata(terms.variables[variable]) for variable in term)
    ]


def follow_up_in(response: Vector) -> FollowUp:
    *start, stop, status = Matrix.from_value(response).numbers.T
    return FollowUp(start[0] if start else None, stop, status == 1)


def follow_up_of(frame: ModelFrame, join_near_ties: bool = True) -> FollowUp:
    name, whole = next(iter(frame.source.columns.items()))
    if not whole.inherits("Surv"):
        message = f"the response '{name}' must be a survival time, not {describe(whole)}"
        raise RxError(message, frame.source.code[name].span, hint="Write Surv(time, status).")
    follow_up = follow_up_in(frame.variables[0])
    follow_up = follow_up.with_near_ties_joined() if join_near_ties else follow_up
    if follow_up.start is not None and (follow_up.start >= follow_up.stop).any():
        raise RxError(f"{name} has an interval whose length is only rounding error")
    return follow_up


def surv_value(columns: Sequence[Floats], rows: Vector | None = None) -> Vector:
    """What `Surv` gives, from a time, or a start and a stop, and then a status."""
    is_counting = len(columns) == 3
    names = ["start", "stop", "status"] if is_counting else ["time", "status"]
    times = matrix(np.column_stack(columns), rows, names)
    return times.with_attr("type", scalar("counting" if is_counting else "right")).with_class(
        "Surv"
    )


def groups_of(names: Sequence[str], columns: Sequence[Vector], *, bare: bool = False) -> Factor:
    """The combinations that occur, as "sex=1, arm=b". With `bare`, categories need no names."""
    bare = bare and all(c.inherits("factor") or c.kind == "character" for c in columns)
    groups: Factor | None = None
    for name, column in zip(names, columns, strict=True):
        if len(column.dim or ()) > 1:
            raise RxError(f"'{name}' is a matrix, which cannot form groups")
        codes, levels, _ = Factor.from_value(column).drop_unused()
        levels = levels if bare else [f"{name}={level}" for level in levels]
        if groups is not None:
            is_known = (codes >= 0) & (groups.codes >= 0)
            cells = groups.codes * len(levels) + codes
            found = np.unique(cells[is_known])
            pairs = (divmod(cell, len(levels)) for cell in found.tolist())
            levels = [f"{groups.levels[first]}, {levels[second]}" for first, second in pairs]
            codes = np.where(is_known, np.searchsorted(found, cells), -1)
        groups = Factor(codes, levels)
    assert groups is not None
    return groups


def strata_of(frame: ModelFrame, roles: Roles) -> Factor | None:
    columns = [frame.coded[name] for name in roles.strata]
    return groups_of(roles.strata, columns, bare=True) if columns else None


def clusters_of(frame: ModelFrame, roles: Roles) -> Ints | None:
    return None if roles.cluster is None else Factor.from_value(frame.coded[roles.cluster]).codes


def wants_robust_errors(frame: ModelFrame, roles: Roles, event: Mask, is_id: bool) -> bool:
    """Sampling weights and clusters call for them, and so do subjects with several events."""
    if frame.weights is not None and (frame.weights % 1).any():
        return True
    clusters = clusters_of(frame, roles)
    return clusters is not None and (not is_id or np.bincount(clusters, event).max() > 1)


def require_events(follow_up: FollowUp, frame: ModelFrame) -> None:
    if not frame.weights_or_ones[follow_up.event].any():
        raise RxError(
            f"there are no events: all {frame.nrow} rows are censored",
            hint="The status must be 1 or TRUE for an event, and 0 or FALSE for a censored time.",
        )
