"""One call for predictions, comparisons or slopes, from its arguments to its table."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise, listing, suggestion
from formula_repl.library.marginaleffects.grids import (
    CHOSEN,
    every_row_under,
    few_values,
    rows_asked_for,
    values_from,
)
from formula_repl.library.marginaleffects.options import Options
from formula_repl.library.marginaleffects.results import reported
from formula_repl.models.inference.effects import marginal
from formula_repl.models.inference.effects.changes import (
    Change,
    between,
    named_changes,
    step,
    usual_changes,
)
from formula_repl.models.inference.effects.grid import Inputs, Variable, beside, columns_of, rows_of
from formula_repl.models.inference.effects.marginal import COMPARISONS, Effects, Population, Slope
from formula_repl.models.inference.effects.scales import response_scale, scale_of
from formula_repl.models.protocol import HasLinearPredictor, Predicts
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import choose
from formula_repl.syntax.nodes import head_of
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame


class Request:
    """One call: its fit, its rows, and the groups to average within."""

    def __init__(
        self, options: Options, fit: Predicts, newdata: Promise | Frame | None, by: Vector | None
    ) -> None:
        context = options.context
        self.options, self.fit, self.inputs = options, fit, Inputs(fit)
        data = (
            newdata if isinstance(newdata, Frame) else rows_asked_for(context, self.inputs, newdata)
        )
        self.shown = text_items(data.attrs.get(CHOSEN, NULL))
        is_typed = isinstance(newdata, Promise) and head_of(newdata.node) == "data.frame"
        self.typed = data.names if is_typed else None
        self.is_own = newdata is None
        weights = options.weights(fit, data, is_own=self.is_own)
        predictor = options.predictor(context.value_of("model"), fit)
        self.population = Population(predictor, beside(data), _groups(by, data), weights)

    def asked(self, variables: Vector | None) -> dict[str, Value]:
        """The variables by name, each with what was said of it."""
        if variables is None:
            return dict.fromkeys(sorted(self.inputs.predictors), NULL)
        if variables.kind == "character" and not variables.names:
            said: Mapping[str, Value] = dict.fromkeys(text_items(variables), NULL)
        elif variables.names and all(variables.names):
            said = {name: variables.element(place) for place, name in enumerate(variables.names)}
        else:
            raise RxError(f"'variables' must be names or a named list, not {describe(variables)}")
        for name in said:
            if name not in (known := [*self.inputs.predictors, *self.inputs.exposures]):
                hint = suggestion(name, known) or f"They are {listing(known)}."
                raise RxError(f"'{name}' is not a predictor of the fit", hint=hint)
        return dict(said)

    def predictions(self, variables: Vector | None) -> Frame:
        population, context = self.population, self.options.context
        is_of_all = population.by == [] and self.is_own
        if variables is not None and (asked := self.asked(variables)):
            chosen = {
                name: few_values(self.inputs[name])
                if said is NULL
                else values_from(context, self.inputs[name], said)
                for name, said in asked.items()
            }
            data, weights = every_row_under(population.data, chosen), population.weights
            by = population.by if population.by != [] else [*chosen]
            weights = None if weights is None else np.resize(weights, data.nrow)
            self.population = population = Population(population.predictor, data, by, weights)
            self.shown += chosen
        fit, given = self.fit, self.options.given
        uncounted = "" if is_of_all else self._uncounted_effects(is_level=True)
        if "hypothesis" not in given:
            uncounted = uncounted or fit.uncounted(population.predictor.scale_name)
        population = self._without_errors_for(uncounted)
        wanted = self.options.get("type", str)
        is_plain = population.by is None and "hypothesis" not in given and wanted is None
        is_glm = isinstance(fit, Regression) and fit.is_generalised
        is_glm |= "fixest" in fit.classes and fit.response_family is not None
        if (
            is_glm
            and isinstance(fit, HasLinearPredictor)
            and (is_plain or wanted == "invlink(link)")
        ):
            # Limits found on the link's scale stay within the response's bounds.
            linked = replace(population, predictor=replace(population.predictor, scale="link"))
            return self._reported(marginal.predictions(linked), ["predictions"], fit.link.inverse)
        return self._reported(marginal.predictions(population), ["predictions"])

    def comparisons(self, variables: Vector | None, comparison: str, cross: bool) -> Frame:
        kind = choose(comparison.removesuffix("avg"), tuple(COMPARISONS))
        if comparison.endswith("avg") and self.population.by is None:
            self.population = replace(self.population, by=[])
        said = sorted(self.asked(variables).items())
        changes = {name: _changes(self.inputs[name], value) for name, value in said}
        compare = marginal.crossed_comparisons if cross else marginal.comparisons
        population = self._without_errors_for(
            self._uncounted_effects(is_level=kind != "difference")
        )
        return self._reported(compare(population, changes, kind), ["comparisons"])

    def slopes(self, variables: Vector | None, slope: Slope, eps: float | None) -> Frame:
        if any(said is not NULL for said in self.asked(variables).values()):
            raise RxError("'variables' must be names", hint="comparisons() takes chosen changes.")
        if eps is not None and not eps > 0:
            raise RxError("'eps' must be positive")
        focal = [self.inputs[name] for name in sorted(self.asked(variables))]
        population = self._without_errors_for(self._uncounted_effects(is_level=slope[0] == "e"))
        found = marginal.slopes(population, focal, slope, eps)
        return self._reported(found, ["slopes", "marginaleffects"])

    def _uncounted_effects(self, *, is_level: bool) -> str:
        """Absorbed effects have no errors. They cancel in a difference, and their mean has one."""
        fit, population = self.fit, self.population
        is_straight = population.predictor.scale_name == "link" or scale_of(fit) == response_scale(
            fit
        )
        is_of_all = population.by == [] and self.is_own
        is_known = not fit.absorbed_effects or is_of_all or (is_straight and not is_level)
        return "" if is_known else "each group's absorbed effect"

    def _without_errors_for(self, uncounted: str) -> Population:
        if not (uncounted and self.options.has_errors):
            return self.population
        advise(f"the standard errors are NA, since the fit has none for {uncounted}")
        unknown = self.fit.estimates.without_aliased().covariance * np.nan
        predictor = replace(self.population.predictor, covariance=unknown)
        return replace(self.population, predictor=predictor)

    def _reported(
        self, effects: Effects, classes: list[str], back: Callable[[Floats], Floats] | None = None
    ) -> Frame:
        population, rows = self.population, None
        if population.by is None:
            rows = rows_of(population.data, effects.labels.column("rowid").data - 1)
            # The data's own df would be read as the degrees of freedom.
            rows = columns_of(rows, [name for name in rows.names if name != "df"])
            numbers = columns_of(effects.labels, ["rowid"])
            origins = columns_of(rows, [*{"rowidcf"} & {*rows.names}])
            effects = effects._replace(labels=beside(numbers, origins, effects.labels))
        scale = "invlink(link)" if back else population.predictor.scale_name
        shown = self.shown if population.by is None else [*population.by]
        _refuse_clashes(shown, self.fit, has_terms=classes != ["predictions"])
        attributes = {"class": [*classes, "data.frame"], "type": scale, "by": shown}
        trailing = self.typed if population.by is None else None
        return reported(
            self.options, self.fit, effects, {**attributes, "trailing": trailing}, rows, back
        )


def _refuse_clashes(shown: list[str], fit: Predicts, *, has_terms: bool) -> None:
    """A variable would be mistaken for the result's own column of that name."""
    own = {"estimate", "statistic", "df", "hypothesis"}
    own |= {"term", "contrast"} if has_terms else set()
    own |= {"group"} if fit.outcomes else set()
    if clashes := [name for name in shown if name in own]:
        raise RxError(
            f"the variable '{clashes[0]}' has the name of a column of the result",
            hint="Rename it in the data, and fit again.",
        )


def _groups(by: Vector | None, data: Frame) -> list[str] | None:
    if by is None or by.items() == [False]:
        return None
    if by.kind != "character" and by.items() != [True]:
        raise RxError(f"'by' must be TRUE or the names of columns, not {describe(by)}")
    names = text_items(by) if by.kind == "character" else []
    # Results are always apart by their own columns, but the data may have one of the same name.
    implied = {"term", "group", "contrast"} - {*data.names}
    return [name for name in names if name not in implied]


def _changes(variable: Variable, said: Value) -> list[Change]:
    if said is NULL:
        return usual_changes(variable)
    given = as_vector(said)
    if len(given) == 2 and given.kind != "list":
        return [between(variable, variable.given(given))]
    if len(given) == 1 and given.kind == "character":
        return named_changes(variable, text_items(given)[0])
    if len(given) == 1 and given.is_numeric and not variable.is_categorical:
        return [step(variable, float(as_floats(given)[0]))]
    wanted = 'a step, two values, or a word such as "sd" or "pairwise"'
    raise RxError(f"the change in '{variable.name}' must be {wanted}, not {describe(said)}")
