"""`predictions`, `comparisons` and `slopes`, and their averages."""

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
from formula_repl.models.protocol import Predicts
from formula_repl.models.regression import Regression
from formula_repl.runtime.builtins.converters import Dots, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import head_of
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, TRUE, Floats, Value, Vector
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
        weights = options.weights(fit, data, is_own=newdata is None)
        predictor = options.predictor(context.value_of("model"), fit)
        self.population = Population(predictor, beside(data), _groups(by), weights)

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
        is_of_all = population.by == []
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
        uncounted = fit.uncounted(population.predictor.scale_name)
        if fit.absorbed_effects and not is_of_all:
            uncounted = "each group's own effect"
        if uncounted and self.options.has_errors and "hypothesis" not in given:
            advise(f"these predictions have no errors, since the fit gives none for {uncounted}")
            unknown = fit.estimates.without_aliased().covariance * np.nan
            predictor = replace(population.predictor, covariance=unknown)
            population = replace(population, predictor=predictor)
        wanted = self.options.get("type", str)
        is_plain = population.by is None and "hypothesis" not in given and wanted is None
        if (
            isinstance(fit, Regression)
            and fit.is_generalised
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
        return self._reported(compare(self.population, changes, kind), ["comparisons"])

    def slopes(self, variables: Vector | None, slope: Slope, eps: float | None) -> Frame:
        if any(said is not NULL for said in self.asked(variables).values()):
            raise RxError("'variables' must be names", hint="comparisons() takes chosen changes.")
        if eps is not None and not eps > 0:
            raise RxError("'eps' must be positive")
        focal = [self.inputs[name] for name in sorted(self.asked(variables))]
        found = marginal.slopes(self.population, focal, slope, eps)
        return self._reported(found, ["slopes", "marginaleffects"])

    def _reported(
        self, effects: Effects, classes: list[str], back: Callable[[Floats], Floats] | None = None
    ) -> Frame:
        population, rows = self.population, None
        if population.by is None:
            rows = rows_of(population.data, effects.labels.column("rowid").data - 1)
            numbers = columns_of(effects.labels, ["rowid"])
            origins = columns_of(rows, [*{"rowidcf"} & {*rows.names}])
            effects = effects._replace(labels=beside(numbers, origins, effects.labels))
        scale = "invlink(link)" if back else population.predictor.scale_name
        shown = self.shown if population.by is None else [*population.by]
        attributes = {"class": [*classes, "data.frame"], "type": scale, "by": shown}
        trailing = self.typed if population.by is None else None
        return reported(
            self.options, self.fit, effects, {**attributes, "trailing": trailing}, rows, back
        )


def _groups(by: Vector | None) -> list[str] | None:
    if by is None or by.items() == [False]:
        return None
    if by.kind != "character" and by.items() != [True]:
        raise RxError(f"'by' must be TRUE or the names of columns, not {describe(by)}")
    names = text_items(by) if by.kind == "character" else []
    return [name for name in names if name not in ("term", "group", "contrast")]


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


@builtin("predictions")
def predictions(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector | None = None,
    dots: Dots,
) -> Frame:
    """Predict each row, with its interval. variables repeats the rows under other values.

    Like its kin it also takes type, vcov, conf_level, df, wts, hypothesis, equivalence,
    transform and re.form.

    > predictions(lm(dist ~ speed, cars), newdata = datagrid(speed = c(10, 20)))$conf.low
    [1] 15.62026 55.39400
    """
    return Request(Options(context, dots), model, newdata, by).predictions(variables)


@builtin("avg_predictions")
def avg_predictions(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector = TRUE,
    dots: Dots,
) -> Frame:
    """Average the predictions: of all rows, within groups, or had every row each of some values.

    > avg_predictions(lm(mpg ~ wt + am, mtcars), variables = "am")$estimate
    [1] 20.10022 20.07660
    """
    return Request(Options(context, dots), model, newdata, by).predictions(variables)


@builtin("comparisons")
def comparisons(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    comparison: str = "difference",
    *,
    by: Vector | None = None,
    cross: bool = False,
    dots: Dots,
) -> Frame:
    """Find how each row's prediction changes with a predictor: by one unit, or between levels.

    variables may say how, as in list(wt = "sd", hp = c(100, 200), cyl = "pairwise").
    comparison is "difference", "ratio", "lnratio", "lnor" or "lift".

    > comparisons(lm(dist ~ speed, cars), "mean", list(speed = 10))$estimate
    [1] 39.32409
    """
    request = Request(Options(context, dots), model, newdata, by)
    return request.comparisons(variables, comparison, cross)


@builtin("avg_comparisons")
def avg_comparisons(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    comparison: str = "difference",
    by: Vector = TRUE,
    cross: bool = False,
    dots: Dots,
) -> Frame:
    """Compare the average predictions before and after a change in a predictor.

    > avg_comparisons(lm(mpg ~ wt * am, mtcars), variables = "am")$estimate
    [1] -2.167728
    """
    request = Request(Options(context, dots), model, newdata, by)
    return request.comparisons(variables, comparison, cross)


@builtin("slopes")
def slopes(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector | None = None,
    slope: Slope = "dydx",
    eps: float | None = None,
    dots: Dots,
) -> Frame:
    """Find the slope of each row's prediction in each predictor. "eyex" gives elasticities.

    > slopes(lm(dist ~ I(speed^2), cars), newdata = datagrid(speed = 10))$estimate
    [1] 2.579373
    """
    return Request(Options(context, dots), model, newdata, by).slopes(variables, slope, eps)


@builtin("avg_slopes")
def avg_slopes(
    context: Context,
    model: Predicts,
    newdata: Promise | None = None,
    variables: Vector | None = None,
    *,
    by: Vector = TRUE,
    slope: Slope = "dydx",
    eps: float | None = None,
    dots: Dots,
) -> Frame:
    """Average the slopes: the average marginal effects.

    > round(avg_slopes(glm(am ~ wt, binomial, mtcars))$estimate, 3)
    [1] -0.37
    """
    return Request(Options(context, dots), model, newdata, by).slopes(variables, slope, eps)
