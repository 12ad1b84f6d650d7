"""Put the author's numbers in place of a fit's, and keep the stars true to them."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.library.arguments.tables import lined_up
from formula_repl.library.stargazer.options import Numbers
from formula_repl.models.tables.column import ModelColumn
from formula_repl.numerics.distributions.tails import normal_two_sided, t_multiplier
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value
from formula_repl.values.environment import Function
from formula_repl.values.matrix import Matrix, matrix


def with_given_numbers(
    context: Context, column: ModelColumn, place: int, options: Numbers
) -> ModelColumn:
    """As in stargazer, intervals and tests of given numbers come from the normal distribution."""
    own = column

    def element(values: list[Value]) -> Value:
        return values[place] if place < len(values) else NULL

    def given(values: list[Value], argument: str) -> Floats | None:
        return None if (value := element(values)) is NULL else lined_up(own, value, argument)

    def applying(function: Function) -> Callable[[Floats], Floats]:
        return lambda numbers: np.array([_applied(context, function, x) for x in numbers.tolist()])

    estimates, errors = given(options.coef, "coef"), given(options.se, "se")
    # Ratios are tested on the scale that they were fitted on, however they are supplied.
    ratios = np.exp(own.tests.estimates)
    are_ratios = estimates is not None and _are_equal(estimates, ratios)
    if estimates is not None and not are_ratios:
        column = column.with_numbers(estimates=estimates)
    if errors is not None:
        is_scaled = (are_ratios or options.apply_coef) and _are_scaled(errors, own, ratios)
        column = column if is_scaled else column.with_numbers(standard_errors=errors)
    if options.apply_se and not (options.apply_coef or are_ratios):
        column = column.with_numbers(standard_errors=applying(options.apply_se)(_errors(column)))
    statistics = given(options.t, "t")
    if statistics is None and column is not own and options.t_auto:
        statistics = column.tests.estimates / _errors(column)
    if statistics is not None:
        column = column.with_numbers(statistics=statistics)
        if options.p_auto:
            column = column.with_numbers(p_values=np.array([*map(normal_two_sided, statistics)]))
    if (p_values := given(options.p, "p")) is not None:
        column = column.with_numbers(p_values=p_values)

    reach = t_multiplier(options.ci_level, math.inf) * _errors(column)
    limits = column.tests.estimates - reach, column.tests.estimates + reach
    column = replace(column, given_limits=limits)
    if are_ratios:
        column = column.transformed(np.exp)
    if options.apply_coef:
        column = column.transformed(applying(options.apply_coef))
    if errors is not None and (are_ratios or options.apply_coef):
        column = column.with_numbers(standard_errors=errors)
    if options.apply_se and (are_ratios or options.apply_coef):
        column = column.with_numbers(standard_errors=applying(options.apply_se)(_errors(column)))
    if (custom := element(options.ci_custom)) is not NULL:
        column = replace(column, given_limits=(limits := _limits(own, custom)))
    if options.apply_ci:
        low, high = map(applying(options.apply_ci), limits)
        column = replace(column, given_limits=(low, high))
    if options.apply_t:
        column = column.with_numbers(statistics=applying(options.apply_t)(column.tests.statistics))
    if options.apply_p:
        column = column.with_numbers(p_values=applying(options.apply_p)(column.tests.p_values))
    if (are_ratios or options.apply_coef) and options.t_auto and options.p_auto and not place:
        advise("the stars and intervals are those of the coefficients as they were fitted")
    return column


def _errors(column: ModelColumn) -> Floats:
    return column.tests.standard_errors


def _are_equal(given: Floats, expected: Floats) -> bool:
    known = ~np.isnan(given)
    return bool(known.any()) and np.allclose(given[known], expected[known], rtol=1e-8, atol=0)


def _are_scaled(errors: Floats, own: ModelColumn, ratios: Floats) -> bool:
    """Are these the ratios' errors by the delta method, or the errors' own exponentials?"""
    return _are_equal(errors, ratios * _errors(own)) or _are_equal(errors, np.exp(_errors(own)))


def _applied(context: Context, function: Function, number: float) -> float:
    if math.isnan(number):
        return number
    result = as_vector(context.call(function, number))
    if not result.is_numeric or len(result) != 1:
        raise RxError("a function that stargazer() applies must turn one number into one number")
    return float(as_floats(result)[0])


def _limits(column: ModelColumn, given: Value) -> tuple[Floats, Floats]:
    numbers, names, _ = Matrix.from_value(given)
    if numbers.shape[1] != 2:
        raise RxError("'ci.custom' needs a matrix of two columns for each model")
    low, high = (lined_up(column, matrix(numbers[:, [at]], names), "ci.custom") for at in (0, 1))
    return low, high
