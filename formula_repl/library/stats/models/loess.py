"""`loess`: a curve made of local polynomials."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import Carrier
from formula_repl.library.stats.models.model_setup import frame_of, row_options, terms_of
from formula_repl.numerics.smoothing.loess import LocalFit, LoessOptions, fit_loess
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.record import Record, Wrappable


@dataclass(frozen=True)
class Loess:
    description: ClassVar[str] = "a loess fit"
    frame: ModelFrame
    fit: LocalFit
    call: Call

    def to_value(self) -> Record:
        outputs, y = self.fit.engine.outputs, as_floats(self.frame.variables[0])
        parts: dict[str, Wrappable] = {
            "n": len(y),
            "fitted": self.fit.fitted,
            "residuals": doubles(y - self.fit.fitted, self.frame.row_labels),
            "enp": outputs.enp,
            "s": self.fit.scale,
            "one.delta": outputs.one_delta,
            "two.delta": outputs.two_delta,
            "trace.hat": outputs.trace_hat,
            "pars": self.fit.options._asdict(),
            "call": Language(self.call),
            "x": self.fit.x[:, None],
            "y": y,
            "na.action": self.frame.omitted_rows(),
        }
        return Record(self, {k: v for k, v in parts.items() if v is not None}, ["loess"])


@dataclass(frozen=True)
class Control:
    description: ClassVar[str] = "made by loess.control()"
    surface: Literal["interpolate", "direct"]

    def to_value(self) -> Record:
        return Record(self, {"surface": self.surface}, ["list"])


@builtin("loess.control")
def loess_control(surface: Literal["interpolate", "direct"] = "interpolate") -> Control:
    """Settings for `loess`. A direct surface is exact, and can reach beyond the data.

    > loess.control(surface = "direct")$surface
    [1] "direct"
    """
    return Control(surface)


@builtin("loess")
def loess(
    context: Context,
    formula: Value,
    data: Value | None = None,
    weights: Promise | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    *,
    span: float = 0.75,
    degree: int = 2,
    family: Literal["gaussian", "symmetric"] = "gaussian",
    surface: Literal["interpolate", "direct"] = "interpolate",
    control: Control | None = None,
) -> Loess:
    """Fit a smooth curve in one predictor. Each part uses the nearest rows, a share span of all.

    > predict(loess(dist ~ speed, cars), data.frame(speed = 10))
           1
    21.86532
    """
    if degree not in (0, 1, 2):
        raise RxError("'degree' must be 0, 1 or 2")
    terms = terms_of(context, formula, data)
    if terms.formula.response is None or terms.offsets:
        raise RxError("loess needs a response, and takes no offset")
    frame = frame_of(context, terms, data, row_options(context, subset, weights, None, na_action))
    if len(frame.variables) != 2:
        raise RxError("loess is supported for exactly one predictor")
    y, x = map(_numeric, frame.variables)
    options = LoessOptions(span, degree, family, control.surface if control else surface)
    fit = fit_loess(x, y, frame.weights, options)
    return Loess(frame, fit, context.matched_call())


@builtin("predict.loess")
def predict_loess(
    context: Context, object: Loess, newdata: Frame | Doubles | None = None, se: bool = False
) -> Wrappable:
    """The curve at the fitted rows or at new ones. It is NA outside the range of the data."""
    fit, frame, names = object.fit, object.frame, None
    if newdata is None and not se:
        return frame.pad(doubles(fit.fitted))
    if isinstance(newdata, Frame):
        carrier = Carrier(frame, newdata, context.evaluator.evaluate)
        predictor = list(frame.columns)[1]
        carrier.require([predictor])
        x = _numeric(carrier.column(predictor))
        names = newdata.row_labels
    else:
        x = fit.x if newdata is None else newdata
    values, errors = (doubles_or_na(part, names) for part in fit.predict(x, with_errors=se))
    scale = fit.scale
    return (
        {"fit": values, "se.fit": errors, "residual.scale": scale, "df": fit.df} if se else values
    )


@builtin("print.loess")
def print_loess(context: Context, x: Loess) -> Invisible:
    """Show the call, and how flexible and how close the curve is."""
    outputs, digits = x.fit.engine.outputs, max(3, context.style.digits - 3)
    spread = "Standard Error" if x.fit.options.family == "gaussian" else "Scale Estimate"
    context.write_lines(
        [
            "Call:",
            *deparse_lines(x.call),
            "",
            f"Number of Observations: {x.frame.nrow} ",
            f"Equivalent Number of Parameters: {format_number(round(outputs.enp, 2), 7)} ",
            f"Residual {spread}: {format_number(x.fit.scale, digits)} ",
        ]
    )
    return Invisible(context.value_of("x"))


@builtin("summary.loess")
def summary_loess(context: Context, object: Loess) -> Value:
    """The fit, which then prints with its settings."""
    return context.value_of("object").with_class("summary.loess")


@builtin("print.summary.loess")
def print_summary_loess(context: Context, x: Loess) -> Invisible:
    """Show the fit and its settings."""
    span, degree, family, surface = x.fit.options
    trace = format_number(round(x.fit.engine.outputs.trace_hat, 2), 7)
    result = print_loess(context, x)
    context.write_lines(
        [
            f"Trace of smoother matrix: {trace}  (exact)",
            "",
            "Control settings:",
            f"  span     :  {format_number(span, 7)} ",
            f"  degree   :  {degree} ",
            f"  family   :  {family}" + "\t    iterations = 4" * (family == "symmetric"),
            f"  surface  :  {surface}" + "\t  cell = 0.2" * (surface == "interpolate"),
            "  normalize:  TRUE",
            " parametric:  FALSE",
            "drop.square:  FALSE ",
        ]
    )
    return result


def _numeric(variable: Vector) -> Floats:
    if not variable.is_numeric or variable.dim:
        raise RxError("each variable of a loess must be a numeric vector")
    return as_floats(variable)
