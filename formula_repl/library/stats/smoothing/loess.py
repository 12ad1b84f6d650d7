"""`loess`: a surface made of local polynomials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from formula_repl.errors import RxError, listing, warn
from formula_repl.formula.as_values import terms_value
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.stats.models.model_setup import frame_of, row_options, terms_of
from formula_repl.numerics.smoothing.loess.fit import LocalFit, fit_loess
from formula_repl.numerics.smoothing.loess.options import LoessOptions
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import (
    NULL,
    Floats,
    Mask,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    list_of,
    strings,
)
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Language
from formula_repl.values.record import Record, Wrappable, wrap


@dataclass(frozen=True)
class Loess:
    description: ClassVar[str] = "a loess fit"
    frame: ModelFrame
    fit: LocalFit
    call: Call

    def to_value(self) -> Record:
        fit, options, rows = self.fit, self.fit.options, self.frame.row_labels
        names = column_names(self.frame)
        settings: dict[str, Wrappable] = {
            "span": options.span,
            "degree": options.degree,
            "normalize": options.normalize,
            "parametric": flags_for(options.parametric, names),
            "drop.square": flags_for(options.drop_square, names),
            "surface": options.surface,
            "cell": options.cell,
            "family": options.family,
            "trace.hat": options.trace_hat,
            "iterations": options.iterations if options.family == "symmetric" else 1,
        }
        parts: dict[str, Wrappable] = {
            "n": len(fit.y),
            "fitted": fit.fitted,
            "residuals": doubles(fit.y - fit.fitted, rows),
            "enp": fit.equivalent_parameters,
            "s": fit.scale,
            "one.delta": fit.freedom.one_delta,
            "two.delta": fit.freedom.two_delta,
            "trace.hat": fit.freedom.trace,
            "divisor": fit.divisors,
            "robust": fit.robustness,
            "pars": settings,
            "call": Language(self.call),
            "terms": terms_value(self.frame.terms, self.frame),
            "xnames": strings(names, names),
            "x": wrap(fit.x).with_attr("dimnames", list_of([rows, strings(names)])),
            "y": doubles(fit.y, rows),
            "weights": fit.weights,
            "na.action": self.frame.omitted_rows(),
        }
        return Record(self, {k: v for k, v in parts.items() if v is not None}, ["loess"])


@builtin("loess.control")
def loess_control(
    surface: Literal["interpolate", "direct"] = "interpolate",
    statistics: Literal["approximate", "exact", "none"] = "approximate",
    trace_hat: Literal["exact", "approximate"] = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> Wrappable:
    """Settings for `loess`. A direct surface is exact, and can reach beyond the data.

    > loess.control(surface = "direct")$surface
    [1] "direct"
    """
    return {
        "surface": surface,
        "statistics": statistics,
        "trace.hat": trace_hat,
        "cell": cell,
        "iterations": iterations,
    }


@builtin("loess")
def loess(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    model: NoEffect[bool] = False,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Vector | None = None,
    drop_square: Vector | None = None,
    normalize: bool = True,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    method: Literal["loess"] = "loess",
    control: Vector | None = None,
    *,
    dots: Dots,
) -> Loess:
    """Fit a smooth surface in one to four predictors, each part from the nearest rows.

    span is their share of all rows, and is 0.75 unless enp.target asks for a number of parameters.
    The arguments of loess.control can be given directly.

    > predict(loess(dist ~ speed, cars), data.frame(speed = 10))
           1
    21.86532
    """
    terms = terms_of(context, formula, data)
    if terms.formula.response is None or terms.offsets:
        raise RxError("loess needs a response, and takes no offset")
    frame = frame_of(context, terms, data, row_options(context, subset, weights, None, na_action))
    y, x, names = _numeric(frame.variables[:1]), _numeric(frame.variables[1:]), column_names(frame)
    if y.shape[1] > 1:
        raise RxError("loess takes one response")
    options = LoessOptions(
        0.75 if span is None else span,
        degree,
        family,
        normalize=normalize,
        parametric=_chosen("parametric", parametric, names),
        drop_square=_chosen("drop.square", drop_square, names),
        **_settings(context, control, dots),
    )
    if enp_target is not None and span is not None:
        warn("both 'span' and 'enp.target' specified: 'span' will be used")
    elif enp_target is not None:
        options = options.aiming_at(enp_target, len(names))
    return Loess(frame, fit_loess(x, y[:, 0], frame.weights, options), context.matched_call())


@builtin("predict.loess")
def predict_loess(
    context: Context, object: Loess, newdata: Vector | None = None, se: bool = False
) -> Wrappable:
    """The surface at the fitted rows or at new ones. It is NA outside the range of the data."""
    fit, frame = object.fit, object.frame
    if newdata is None and not se:
        return fitted_loess(object)
    x, names = (
        (fit.x, frame.row_labels) if newdata is None else _new_points(context, object, newdata)
    )
    values, errors = (doubles_or_na(part, names) for part in fit.predict(x, with_errors=se))
    if newdata is None:
        values, errors = frame.pad(values), frame.pad(errors)
    elif (grid := newdata.attrs.get("out.attrs")) is not None and len(fit.divisors) > 1:
        # The rows of expand.grid() go back into their grid, ready for contour() and persp().
        shape = {name: as_vector(grid).get(name) or NULL for name in ("dim", "dimnames")}
        if as_floats(as_vector(shape["dim"])).prod() == len(x):
            values, errors = values.with_attrs(shape), errors.with_attrs(shape)
    if not se:
        return values
    return {
        "fit": values,
        "se.fit": errors,
        "residual.scale": fit.scale,
        "df": fit.freedom.residual,
    }


@builtin("fitted.loess")
def fitted_loess(object: Loess) -> Vector:
    """The surface at each row, padded as `na.exclude` asks."""
    return object.frame.pad(doubles(object.fit.fitted))


@builtin("residuals.loess")
def residuals_loess(object: Loess) -> Vector:
    """Each row's response less the surface, padded as `na.exclude` asks."""
    return object.frame.pad(doubles(object.fit.y - object.fit.fitted, object.frame.row_labels))


@builtin("loess.smooth")
def loess_smooth(
    x: Doubles,
    y: Doubles,
    span: float = 2 / 3,
    degree: int = 1,
    family: Literal["symmetric", "gaussian"] = "symmetric",
    evaluation: int = 50,
) -> Wrappable:
    """A robust loess curve at evenly spaced places, ready for `lines`.

    > round(loess.smooth(cars$speed, cars$dist, evaluation = 2)$y, 2)
    [1]  4.96 84.37
    """
    if len(x) != len(y) or not 0 <= evaluation <= 10**7:
        raise RxError("'x' and 'y' must be of one length, and 'evaluation' a count")
    known = ~(np.isnan(x) | np.isnan(y))
    fit = fit_loess(x[known], y[known], None, LoessOptions(span, degree, family, statistics="none"))
    at = np.linspace(x[known].min(), x[known].max(), evaluation)
    return {"x": at, "y": fit.predict(at, with_errors=False).values}


def _settings(context: Context, control: Vector | None, dots: Dots) -> dict[str, Any]:
    given = [*zip(control.names or (), control.items(), strict=True)] if control else []
    checked = as_vector(context.call_with("loess.control", [*given, *dots]))
    named = zip(checked.names or (), checked.items(), strict=True)
    return {str(name).replace(".", "_"): value.items()[0] for name, value in named}


def _chosen(argument: str, choice: Vector | None, names: list[str]) -> tuple[int, ...]:
    """The places of predictors that are given by name, by number or by a flag for each."""
    items = [] if choice is None else choice.items()
    if choice is not None and choice.type_name == "logical" and len(items) in (1, len(names)):
        return tuple(place for place in range(len(names)) if items[place % len(items)])
    places = {key: place for place, name in enumerate(names) for key in (name, place + 1)}
    if any(isinstance(item, bool) or item not in places for item in items):
        raise RxError(f"'{argument}' must choose among the predictors: {listing(names)}")
    return tuple(sorted({places[item] for item in items}))


def flags_for(chosen: tuple[int, ...], names: list[str]) -> Mask:
    return np.isin(np.arange(len(names)), chosen)


def _predictors(frame: ModelFrame) -> list[str]:
    return list(frame.columns)[1 : len(frame.variables)]


def column_names(frame: ModelFrame) -> list[str]:
    names = []
    for name in _predictors(frame):
        width = (frame.columns[name].dim or (0, 1))[-1]
        names += [name] if width == 1 else [f"{name}{n + 1}" for n in range(width)]
    return names


def _new_points(context: Context, model: Loess, newdata: Vector) -> tuple[Floats, Vector | None]:
    names: Vector | None
    if is_frame(newdata):
        rows, wanted = Frame.from_value(newdata), _predictors(model.frame)
        columns = NewRows(model.frame, rows, context.evaluator.evaluate).columns(wanted)
        x, names = _numeric(columns), rows.row_labels
        if names.items() == ["1", "2"]:
            # R names the predictions for any other number of numbered rows.
            names = None
    else:
        x, names = _numeric([newdata]), strings(newdata.names) if newdata.names else None
    if x.shape[1] != len(model.fit.divisors):
        raise RxError(
            f"'newdata' must have a column for each of {listing(_predictors(model.frame))}"
        )
    return x, names


def _numeric(variables: Sequence[Vector]) -> Floats:
    """Side by side, in a matrix."""
    if not variables:
        raise RxError("loess needs a predictor")
    if any(
        v.kind not in ("double", "integer", "logical") or v.inherits("factor") for v in variables
    ):
        raise RxError("each variable of a loess must be numeric")
    return np.column_stack([as_floats(v).reshape(v.dim or (-1,), order="F") for v in variables])
