"""`roc`, which makes a curve, and the R value that holds one."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import MustBeError, RxError, warn
from formula_repl.library.arguments.settings import option_names, require_known, settings_of
from formula_repl.models.diagnostics.roc import Curve
from formula_repl.runtime.builtins.converters import Dot, Dots, Doubles, Strings
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Arg, Call, Name
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, strings
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Language
from formula_repl.values.record import Wrappable, wrap


class Roc(NamedTuple):
    curve: Curve
    # 100 for a curve in percent.
    scale: float
    value: Vector

    @classmethod
    def from_value(cls, value: Value) -> "Roc":
        if value.inherits("auc"):
            value = as_vector(value).attrs.get("roc", NULL)
        if not (isinstance(value, Vector) and value.inherits("roc") and value.kind == "list"):
            raise MustBeError("a curve from roc()")
        controls, cases = (as_floats(as_vector(member(value, n))) for n in ("controls", "cases"))
        if not (len(controls) and len(cases)):
            raise MustBeError("a curve from roc()")
        curve = Curve(controls, cases, text_items(member(value, "direction")) == ["<"])
        return cls(curve, 100 if text_items(member(value, "percent")) == ["TRUE"] else 1, value)


@dataclass(frozen=True)
class Options:
    controls: Doubles | None = None
    cases: Doubles | None = None
    levels: Strings | None = None
    percent: bool = False
    na_rm: bool = True
    direction: Literal["auto", "<", ">"] = "auto"
    quiet: bool = False


CURVE_OPTIONS = option_names(Options)
DATA_ARGUMENTS = "response", "predictor", "formula", "data", "subset"


class Scored(NamedTuple):
    """`method` ends the name of the function in the call that is printed."""

    method: str
    arguments: dict[str, Promise]
    response: Vector | None = None
    predictor: Vector | None = None
    names: tuple[str, str] = ("", "")


def others_of(dots: LazyDots) -> Dots:
    return Dots([Dot(name, p.force()) for name, p in dots if name and name not in DATA_ARGUMENTS])


def _scored(context: Context, dots: LazyDots) -> Scored:
    given = {name: promise for name, promise in dots if name in DATA_ARGUMENTS}
    unnamed = [promise for name, promise in dots if not name]
    first = given.get("formula") or (unnamed[0] if unnamed else given.get("data"))
    if first and first.force().inherits("formula"):
        method, order = "formula", ["formula", "data"]
    elif first and is_frame(first.force()):
        method, order = "data.frame", ["data", "response", "predictor"]
    else:
        method, order = "default", ["response", "predictor"]
    if len(unnamed) > len(free := [name for name in order if name not in given]):
        raise RxError(f"the options of {context.name}() need names")
    given |= dict(zip(free, unnamed, strict=False))
    given = {name: given[name] for name in (*order, "subset") if name in given}
    if method == "formula":
        named: dict[str, Wrappable] = {name: p for name, p in given.items() if name != "formula"}
        table = context.call("model.frame", given["formula"], **named, **{"na.action": "na.pass"})
        frame = Frame.from_value(table)
        if len(frame.columns) != 2:
            raise RxError("the formula must be of one response and one predictor")
        response, predictor = frame.columns
        return Scored(method, given, response, predictor, (frame.names[0], frame.names[1]))
    if not {"response", "predictor"} <= given.keys():
        return Scored(method, given)
    pair = given["response"], given["predictor"]
    names = deparse(pair[0].node).strip('"'), deparse(pair[1].node).strip('"')
    if method == "default":
        return Scored(method, given, as_vector(pair[0].force()), as_vector(pair[1].force()), names)
    frame = Frame.from_value(given["data"].force())
    return Scored(method, given, frame.column(names[0]), frame.column(names[1]), names)


def _scores(predictor: Vector) -> Floats:
    if predictor.inherits("ordered") or (predictor.is_numeric and not predictor.inherits("factor")):
        return as_floats(predictor)
    hint = "Predicted classes make no curve: use the predicted probabilities."
    raise RxError("the predictor must be numeric or ordered", hint=hint)


def curve_of(context: Context, dots: LazyDots, known: list[str]) -> Roc:
    """`known` lists the options that the caller reads itself."""
    others = others_of(dots)
    require_known(context, others, [*CURVE_OPTIONS, *known, "algorithm"])
    options, scored = settings_of(context, Options, others), _scored(context, dots)

    def tell(text: str) -> None:
        if not options.quiet:
            context.call("message", text)

    parts: dict[str, Wrappable] = {}
    if scored.response is not None and scored.predictor is not None:
        scores, groups = _scores(scored.predictor), Factor.from_value(scored.response)
        if len(scores) != len(groups.codes):
            raise RxError(
                f"the response has {len(groups.codes)} values, but the predictor has {len(scores)}",
                hint="A fit leaves out rows with NA: use its own response, as in fit$y.",
            )
        is_known = ~(np.isnan(scores) | scored.response.missing())
        if not (options.na_rm or is_known.all()):
            raise RxError("the response or the predictor has NA, and na.rm is FALSE")
        levels = options.levels or groups.levels[:2]
        if len(levels) != 2:
            raise RxError("the response must have two levels: controls, and cases")
        if not options.levels and len(groups.levels) > 2:
            warn("'response' has more than two levels, so only the first two are used")
        if not options.levels:
            tell(f"Setting levels: control = {levels[0]}, case = {levels[1]}")
        labels = np.array(text_items(scored.response), dtype=object)
        sides = [is_known & (labels == level) for level in levels]
        controls, cases, used = (
            scores[sides[0]],
            scores[sides[1]],
            np.flatnonzero(sides[0] | sides[1]),
        )
        parts = {
            "original.predictor": scored.predictor,
            "original.response": scored.response,
            "predictor": scored.predictor.take(used),
            "response": scored.response.take(used),
            "levels": levels,
        }
    elif options.controls is not None and options.cases is not None:
        controls, cases = (x[~np.isnan(x)] for x in (options.controls, options.cases))
    else:
        raise RxError(f"{context.name}() needs a response and a predictor, or controls and cases")
    if not (len(controls) and len(cases)):
        raise RxError(f"there are no {'cases' if len(controls) else 'controls'}")
    if not (np.isfinite(controls).all() and np.isfinite(cases).all()):
        raise RxError("the predictor has infinite values")
    direction: str = options.direction
    if direction == "auto":
        direction = "<" if np.median(controls) <= np.median(cases) else ">"
        tell(f"Setting direction: controls {direction} cases")
    curve, scale = Curve(controls, cases, direction == "<"), 100 if options.percent else 1
    value = wrap(
        {
            "percent": options.percent,
            "sensitivities": scale * curve.points.sensitivities,
            "specificities": scale * curve.points.specificities,
            "thresholds": curve.points.thresholds,
            "direction": direction,
            "cases": doubles(cases),
            "controls": doubles(controls),
            "call": Language(_call(scored, dots)),
            **parts,
        }
    ).with_class("roc")
    return Roc(curve, scale, as_vector(value).with_attr("data.names", strings(scored.names)))


def _call(scored: Scored, dots: LazyDots) -> Call:
    named = {name: promise for name, promise in dots if name and name not in DATA_ARGUMENTS}
    order = [*CURVE_OPTIONS, "auc", "ci", "plot"]
    first = {name: named[name] for name in order if name in named and scored.method == "default"}
    args = (Arg(name, promise.node) for name, promise in (scored.arguments | first | named).items())
    return Call(Name(f"roc.{scored.method}"), tuple(args))
