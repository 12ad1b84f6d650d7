"""Stepwise selection of terms by AIC."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.scopes import addable, droppable, scope_terms, term_node
from formula_repl.formula.terms import Terms, formula_text
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.models.model_setup import formula_of
from formula_repl.library.stats.models.single_terms import (
    TestName,
    additions_from,
    deletions,
    test_named,
)
from formula_repl.library.stats.models.update import call_of, refit, with_formula
from formula_repl.models.inference.anova_table import AnovaTable, drops
from formula_repl.models.inference.single_terms import Changes
from formula_repl.models.likelihood import Criterion
from formula_repl.models.protocol import Refits
from formula_repl.numerics.rounding import round_to
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name, Node, call
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Floats, Value, doubles_or_na, is_list, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.record import Record

Direction = Literal["both", "backward", "forward"]

# A step must lower the criterion by more than its rounding.
_ROUNDING = 1e-7


class Move(NamedTuple):
    label: str
    # What the right side of the formula becomes, such as `. - x`.
    change: Node


class Stage(NamedTuple):
    """One model on the path, and the move that led to it."""

    label: str
    df_residual: float
    deviance: float
    criterion: float


class Search:
    """Makes the best single change to a model until none is an improvement."""

    def __init__(
        self,
        context: Context,
        first: Value,
        scope: Value | None,
        direction: Direction | None,
        criterion: Criterion,
        test: TestName = "none",
    ) -> None:
        self._context, self._criterion = context, criterion
        model, self.fit = self._fitted(first)
        self._test = test_named(test)
        self._call = with_formula(call_of(model), self.fit.formula)
        self.model = model.with_part("call", Language(self._call))
        self._lower, self._upper = self._bounds(scope)
        direction = direction or ("backward" if scope is None else "both")
        self._drops, self._adds = direction != "forward", direction != "backward"
        self.path = [self._stage("")]
        if not math.isfinite(start := self.path[0].criterion):
            state = "not defined" if math.isnan(start) else "infinite"
            raise RxError(f"AIC is {state} for this model, so '{context.name}' cannot proceed")

    def run(self, steps: int, *, is_traced: bool) -> None:
        if is_traced:
            self._announce("Start:")
        for _ in range(steps):
            if (move := self._best_move(is_traced)) is None:
                return
            self._make(move)
            if is_traced:
                self._announce("\nStep:")
            if (stage := self._stage(move.label)).criterion >= self.path[-1].criterion + _ROUNDING:
                return
            self.path.append(stage)

    def path_table(self, *, signed_df: bool) -> Frame:
        """With `signed_df`, a term that is added has negative degrees of freedom."""
        df, deviances, criteria = np.array([stage[1:] for stage in self.path]).T
        numbers = {
            "Df": 0 - drops(df) if signed_df else np.abs(drops(df)),
            "Deviance": np.where(drops(df) == 0, 0, np.abs(drops(deviances))),
            "Resid. Df": df,
            "Resid. Dev": deviances,
            "Cp" if self._criterion.scale else "AIC": criteria,
        }
        labels = strings(stage.label for stage in self.path).with_class("AsIs")
        return Frame.of({"Step": labels} | {n: doubles_or_na(c) for n, c in numbers.items()})

    def _bounds(self, scope: Value | None) -> tuple[Terms | None, Terms | None]:
        if scope is None:
            return None, self.fit.terms
        if not is_list(scope) or scope.classes:
            return None, self._terms_in(scope)
        if set(as_vector(scope).names or [""]) - {"lower", "upper"}:
            raise RxError("a list for 'scope' must name its parts: list(lower = ~ 1, upper = ~ x)")
        return self._terms_in(member(scope, "lower")), self._terms_in(member(scope, "upper"))

    def _terms_in(self, bound: Value) -> Terms | None:
        if bound is NULL:
            return None
        return scope_terms(self.fit.terms, formula_of(bound, self._context.env))

    def _best_move(self, is_traced: bool) -> Move | None:
        moves: list[Move | None] = []
        columns: dict[str, Floats] = {}
        for options, changes in self._candidates():
            table = changes.columns(self._criterion, self._test)
            if not changes.are_additions and len(aliased := np.flatnonzero(table["Df"] == 0)):
                return options[int(aliased[-1]) - 1]
            # Both tables start with the model as it is.
            first = 1 if moves else 0
            moves += [None, *options][first:]
            columns = {n: np.append(columns.get(n, []), c[first:]) for n, c in table.items()}
        if not moves:
            return None
        ranking = np.argsort(columns["Cp" if "Cp" in columns else "AIC"], kind="stable")
        order: list[int] = ranking[columns["Df"][ranking] != 0].tolist()
        if is_traced:
            labels = [move.label if (move := moves[i]) else "<none>" for i in order]
            shown = AnovaTable((), labels, {n: column[order] for n, column in columns.items()})
            self._context.call("print", shown)
        return moves[order[0]]

    def _candidates(self) -> Iterator[tuple[list[Move], Changes]]:
        """The deletions that are allowed, then the additions."""
        fit, upper = self.fit, self._upper
        to_drop = droppable(fit.terms, self._lower)
        to_add = addable(fit.terms, upper) if upper else []
        if self._drops and to_drop:
            yield _moves("-", fit.terms, to_drop), self.deletions(to_drop)
        if self._adds and upper and to_add:
            yield _moves("+", upper, to_add), self.additions(upper, to_add)

    def deletions(self, places: list[int]) -> Changes:
        return deletions(self.fit, places, scores=self._test == "Rao")

    def additions(self, upper: Terms, places: list[int]) -> Changes:
        return additions_from(self._context, self.fit, upper, places, scores=self._test == "Rao")

    def _make(self, move: Move) -> None:
        formula = self.fit.formula_after(
            self.fit.formula._replace(response=None, right=move.change)
        )
        model, fit = self._fitted(
            refit(self._context, self.model, with_formula(self._call, formula))
        )
        if fit.nobs != self.fit.nobs:
            hint = f"'{move.label}' takes it from {self.fit.nobs} to {fit.nobs}."
            hint += " Fit it to na.omit() of the columns in the scope."
            raise RxError("number of rows in use has changed: remove missing values?", hint=hint)
        self.model, self.fit = model, fit

    def _fitted(self, model: Value) -> tuple[Record, Refits]:
        return cast(Record, model), fit_from(self._context, model, Refits)

    def _stage(self, label: str) -> Stage:
        fit = self.fit
        return Stage(
            label, fit.df_residual, fit.as_trial.deviance, fit.criterion(self._criterion)[1]
        )

    def _announce(self, title: str) -> None:
        rounded = float(round_to(np.array(self.fit.criterion(self._criterion)[1]), 2))
        value = self._context.style.number(rounded)
        self._context.write(f"{title}  AIC={value}\n{formula_text(self.fit.formula)}\n\n")


def _moves(sign: str, terms: Terms, places: list[int]) -> list[Move]:
    return [
        Move(f"{sign} {terms.labels[place]}", call(sign, Name("."), term_node(terms, place)))
        for place in places
    ]


@builtin("step", generic=True)
def step(
    context: Context,
    object: Refits,
    scope: Value | None = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: float = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: TestName = "none",
) -> Record:
    """Drop or add one term at a time for as long as AIC falls. `k = log(n)` makes it BIC.

    `scope` is the largest model, or `list(lower =, upper =)`. The path is in `$anova`.

    > formula(step(lm(mpg ~ wt + drat + hp, mtcars), trace = 0))
    mpg ~ wt + hp
    """
    search = Search(
        context, context.value_of("object"), scope, direction, Criterion(k, scale), test
    )
    search.run(steps, is_traced=trace > 0)
    return search.model.with_part("anova", search.path_table(signed_df=True).to_value())
