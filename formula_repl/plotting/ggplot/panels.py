"""Facets: a panel for each level."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine

from formula_repl.errors import RxError
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments, Options, Reader, Setting
from formula_repl.plotting.ggplot.columns import Column, checked, stretched
from formula_repl.plotting.ggplot.spec import (
    Aesthetics,
    Component,
    Expression,
    component_in,
    standard_name,
)
from formula_repl.syntax.nodes import Call, Name, Node, variable_names
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, list_of, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.record import Record

# The last level, for rows that have none. No R string can hold this character.
_MISSING = "\0NA"
_FREEDOM = read.one_of("fixed free free_x free_y")
_SHARED: Mapping[str, Reader] = {"scales": _FREEDOM, "as_table": read.flag, "drop": read.flag}
_WRAP: Mapping[str, Reader] = {"nrow": read.count, "ncol": read.count, "dir": read.one_of("h v")}


class Facets:
    """A plot's facets. plotnine sees each variable as a column with a name of our own."""

    def __init__(self, component: Component | None, setting: Setting) -> None:
        self.setting, self.given = setting, Arguments(component or Component("facet_null", {}))
        self.rows, self.columns = self._sides(self.given.value("facets", "rows"))
        self.columns += [code for side in self._sides(self.given.value("cols")) for code in side]
        self.code = {f"facet{place}": code for place, code in enumerate(self.rows + self.columns)}
        self.labeller = self.given.value("labeller")

    def split(self, tables: Sequence[Frame]) -> list[dict[str, Column]]:
        """The facet columns of each layer. One that lacks a variable is drawn in every panel."""
        found: list[dict[str, Column]] = [{} for _ in tables]
        for name, code in self.code.items():
            factors = self._factors(code, tables)
            levels = list(dict.fromkeys(level for f in factors.values() for level in f.levels))
            has_missing = any((factor.codes < 0).any() for factor in factors.values())
            named = [*levels, _MISSING] if has_missing else levels
            for place, factor in factors.items():
                codes = np.where(factor.codes < 0, len(levels), factor.with_levels(levels).codes)
                labels = pd.Categorical.from_codes(codes, pd.Index(named))
                found[place][name] = stretched(pd.Series(labels), tables[place].nrow)
        return found

    def make(self) -> Any:
        given, names = self.given, list(self.code)
        if not names:
            return plotnine.facet_null()
        strips: Options = {
            name: lambda level, code=code: self._strip(code.title, level)
            for name, code in self.code.items()
        }
        options: Options = given.looks(_SHARED) | {"labeller": plotnine.labeller(**strips)}
        if given.owner == "facet_wrap":
            made: Any = plotnine.facet_wrap(names, **options, **given.looks(_WRAP))
        else:
            options |= given.looks({"space": _FREEDOM}) | given.options({"margins": read.flag})
            made = plotnine.facet_grid(names[: len(self.rows)], names[len(self.rows) :], **options)
        given.finish()
        return made

    def _sides(self, value: Value | None) -> tuple[list[Expression], list[Expression]]:
        host = self.setting.host
        if value is None:
            return [], []
        if isinstance(value, Record) and isinstance(value.payload, Aesthetics):
            return list(value.payload.code.values()), []
        if value.type_name == "character" and "~" not in "".join(text_items(value)):
            return [host.expression(Name(name)) for name in text_items(value)], []
        if value.type_name != "character" and not is_formula(value):
            raise RxError(f"{self.given.owner}() needs a formula such as ~ group, or vars(group)")
        left, right, env = Formula.from_value(host.call("as.formula", value))
        return [Expression(n, env) for n in _terms(left)], [
            Expression(n, env) for n in _terms(right)
        ]

    def _factors(self, code: Expression, tables: Sequence[Frame]) -> dict[int, Factor]:
        needed = set(variable_names(code.node))
        places = [i for i, t in enumerate(tables) if needed & {".data", *t.names} and t.columns]
        if not places:
            raise RxError(f"no layer's data has the facet variable '{code.title}'")
        evaluate = self.setting.host.evaluate_among
        return {
            i: Factor.from_value(
                checked(code.title, evaluate(code, tables[i].to_value()), tables[i].nrow)
            )
            for i in places
        }

    def _strip(self, variable: str, level: str) -> str:
        host, labeller = self.setting.host, self.labeller
        text: Value = strings(["NA" if level == _MISSING else level])
        if (by_variable := component_in(labeller)) is not None:
            labeller = by_variable.arguments.get(standard_name(variable))
        if labeller is None:
            return self.setting.title(text)
        if labeller.type_name == "character" and (renamed := as_vector(labeller)).names:
            return self.setting.title(renamed.get(level) or text)
        function = host.function_from(labeller)
        takes_frame = by_variable is None or str(getattr(function, "name", "")).startswith("label_")
        result = host.call(function, list_of([text], [variable]) if takes_frame else text)
        return self.setting.title(as_vector(result).element(0) if len(result) else NULL)


def _terms(side: Node | None) -> list[Node]:
    if isinstance(side, Call) and side.head in ("+", "*", "("):
        return [term for operand in side.operands for term in _terms(operand)]
    return [] if side is None or (isinstance(side, Name) and side.name == ".") else [side]
