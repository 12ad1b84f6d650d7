"""Fit a model from Python in one call."""

from typing import Any

from formula_repl.api.results import Fit
from formula_repl.api.session import Session
from formula_repl.errors import RxError, Source
from formula_repl.syntax.nodes import Name, Node, call, head_of
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Value


def lm(
    formula: str,
    data: Any = None,
    *,
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    tol: float | None = None,
) -> Fit:
    """Fit a linear model, as R's `lm` does.

    `subset`, `weights` and `offset` each take a value for every row, or R code to run
    inside the data, such as "1 / x". The values of `subset` are True or False. `na_action`
    is "na.omit" or "na.exclude".
    """
    by_row = {"subset": subset, "weights": weights, "offset": offset}
    return _fit("lm", formula, data, by_row, {"na.action": na_action, "tol": tol})


def glm(
    formula: str,
    data: Any = None,
    *,
    family: str = "gaussian",
    subset: Any = None,
    weights: Any = None,
    offset: Any = None,
    na_action: str | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> Fit:
    """Fit a generalized linear model, as R's `glm` does.

    `family` is written as in R: "poisson", or "binomial(link = probit)". `epsilon` and
    `maxit` say when the iteration stops. The other arguments are those of `lm`.
    """
    by_row = {"weights": weights, "subset": subset, "offset": offset}
    settings = {"na.action": na_action, "epsilon": epsilon, "maxit": maxit}
    return _fit("glm", formula, data, by_row, settings, family=_expression(family, "family"))


def _fit(
    function: str,
    formula: str,
    data: Any,
    by_row: dict[str, Any],
    settings: dict[str, Any],
    **code: Node,
) -> Fit:
    session = Session()
    arguments = {"formula": _expression(formula, "formula"), **code}
    if head_of(arguments["formula"]) != "~":
        raise RxError("a formula needs a ~, as in y ~ x", arguments["formula"].span)
    for name, thing in {"data": data, **by_row, **settings}.items():
        if name in by_row and isinstance(thing, str):
            arguments[name] = _expression(thing, name)
        elif thing is not None:
            # The dot keeps a column called "weights" from hiding the argument.
            variable = f".{name}" if name in by_row else name
            session[variable] = _aligned(thing, data, name) if name in by_row else thing
            arguments[name] = Name(variable)
    interpreter = session.interpreter
    _require_mask(interpreter.workspace.get(".subset"))
    return Fit(interpreter, interpreter.run([call(function, **arguments)], echo=False))


def _expression(code: str, what: str) -> Node:
    if not isinstance(code, str):
        raise RxError(f"the {what} must be a string of R code, not {type(code).__name__}")
    statements = parse(Source(code, f"<{what}>"))
    if len(statements) != 1:
        raise RxError(f"the {what} must be one expression, and this is {len(statements)}")
    return statements[0]


def _require_mask(subset: Value | None) -> None:
    """R would read numbers as positions from 1, where Python means labels or positions from 0."""
    if subset is not None and subset.type_name != "logical":
        hint = "For labels, give data.index.isin(labels); or choose the rows with .loc or .iloc."
        raise RxError("'subset' must be True or False for each row", hint=hint)


def _aligned(values: Any, data: Any, what: str) -> Any:
    """R pairs values with rows by position, but a pandas user expects them paired by label."""
    import pandas as pd

    if not (isinstance(values, pd.Series) and isinstance(data, pd.DataFrame)):
        return values
    if values.index.equals(data.index):
        return values
    if not (values.index.is_unique and data.index.isin(values.index).all()):
        raise RxError(f"the index of '{what}' does not match the data's; pass an array instead")
    return values.reindex(data.index)
