"""`newdata`, and predictors given by name in its place: `predict(m, LowTemp = 12)`."""

from typing import Annotated

from formula_repl.digits import format_number
from formula_repl.errors import MustBeError, RxError, advise, listing, suggestion
from formula_repl.formula.new_rows import row_inputs
from formula_repl.models.extrapolation import far_outside
from formula_repl.models.protocol import Model, Predicts
from formula_repl.printing.values.calendar import readable_texts
from formula_repl.runtime.matching import Formals
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, is_list
from formula_repl.values.environment import Argument, Environment, Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.frame_build import build_frame
from formula_repl.values.matrix import row_count


def _new_data(value: Value, _env: Environment) -> Frame:
    if is_frame(value):
        return Frame.from_value(value)
    if not is_list(value):
        raise MustBeError("a data frame, such as data.frame(x = 12)")
    parts = as_vector(value)
    return _as_columns(list(zip(parts.names or (), parts.data, strict=False)))


NewData = Annotated[Frame, _new_data]


def predictors_as_newdata(arguments: list[Argument], formals: Formals) -> list[Argument]:
    """Gather arguments named after the fit's variables into `newdata`, and look that over."""
    names = [name for name, _ in arguments]
    subject = formals.names[0] if formals.names[0] in names else None
    model = arguments[names.index(subject)].promise.force() if subject in names else None
    if not (fit := Model.behind(model)):
        return arguments
    arguments = _gathered(fit, arguments, formals, subject) if any(names) else arguments
    named = [promise for name, promise in arguments if name and "newdata".startswith(name)]
    unnamed = [promise for name, promise in arguments if not name][subject is None :]
    if (given := named or unnamed) and isinstance(fit, Predicts) and not given[0].is_empty:
        newdata = given[0].force()
        if fit.keeps_rows and is_list(newdata):
            _advise_of(far_outside(fit, as_vector(newdata)))
    return arguments


def _advise_of(far: dict[str, Vector]) -> None:
    reasons = []
    for name, numbers in far.items():
        plain = (format_number(number, 6) for number in numbers.items())
        value, low, high = readable_texts(numbers) if numbers.classes else plain
        reasons.append(f"{name} = {value} is far outside the fitted {low} to {high}")
    if reasons:
        advise(f"this prediction extrapolates: {'; '.join(reasons)}")


def _gathered(
    fit: Model, arguments: list[Argument], formals: Formals, subject: str | None
) -> list[Argument]:
    """An argument's exact name wins, then a variable's exact name, then an abbreviation."""
    names = [name for name, _ in arguments]
    variables = row_inputs(fit.frame)
    given = {name: p for name, p in arguments if name in variables and name not in formals.names}
    others = [argument for argument in arguments if argument.name not in given]
    has_newdata = names.count(None) > (subject is None) or any(
        name and "newdata".startswith(name) for name, _ in others
    )
    for name, promise in others:
        _check_name(name, promise, variables, formals, has_newdata)
    if not given:
        return arguments
    if has_newdata:
        raise RxError(f"give {listing(given)} inside 'newdata', or by name without it, not both")
    frame = _as_columns([(name or "", promise.force()) for name, promise in given.items()])
    return [*others, Argument("newdata", Promise.of(frame.to_value(), arguments[0].promise.env))]


def _check_name(
    name: str | None, promise: Promise, variables: list[str], formals: Formals, has_newdata: bool
) -> None:
    if name in variables and name != formals.names[0] and not has_newdata:
        hint = f"For the variable, write newdata = data.frame({name} = ...)."
        message = f"'{name}' is both a variable of the fit and an argument of this function"
        raise RxError(message, promise.node.span, hint=hint)
    if name and not any(formal.startswith(name) for formal in formals.names):
        meant = {"data": "newdata", "conf.level": "level"}.get(name)
        hint = (
            f"Did you mean '{meant}'?" if meant else suggestion(name, [*variables, *formals.names])
        )
        hint = "predictions() gives confidence intervals." if name == "interval" else hint
        message = f"'{name}' is neither an argument of this function nor a variable of the fit"
        raise RxError(message, promise.node.span, hint=hint or f"It uses {listing(variables)}.")


def _as_columns(parts: list[tuple[str, Value]]) -> Frame:
    """Like `data.frame`, but a matrix stays one variable, and only single values repeat."""
    heights = {row_count(value) for _, value in parts} - {1}
    if len(heights) > 1:
        sizes = listing(f"{name} has {row_count(value)}" for name, value in parts)
        raise RxError(f"each variable needs the same number of values, or just one: {sizes}")
    return build_frame(
        (name, name, value.with_class("AsIs") if len(value.dim or ()) == 2 else value)
        for name, value in parts
    )
