"""`plot_model`: a fit's coefficients or adjusted curves, as ggplots."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.ggplot2.estimate_plots import EstimatePlot
from formula_repl.models.inference.effects.curves import OUTCOME, Curves, slope_table
from formula_repl.models.inference.effects.grid import Variable
from formula_repl.models.inference.effects.means import Weighting
from formula_repl.models.inference.effects.scales import response_scale
from formula_repl.models.protocol import Model, Predicts
from formula_repl.runtime.builtins.converters import Dots, Strings, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Name, call
from formula_repl.values.coerce import parse_number
from formula_repl.values.core import NULL, Value, Vector, doubles_or_na, list_of, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame

_POINTS = 100
_WEIGHTINGS: dict[str, Weighting] = {"eff": "proportional", "emm": "equal"}
_OF_LOOKS = (
    "axis.labels axis.lim colors dot.size line.size value.offset value.size vline.color width "
    "grid.breaks legend.title wrap.title wrap.labels show.p show.legend show.data jitter digits"
).split()


@builtin("plot_model")
def plot_model(
    context: Context,
    model: Model,
    type: Literal["est", "pred", "eff", "emm", "int"] = "est",
    transform: Value | None = None,
    terms: Strings | None = None,
    *,
    sort_est: bool = False,
    rm_terms: Strings | None = None,
    title: str | None = None,
    axis_title: Strings | None = None,
    ci_lvl: Level = 0.95,
    show_values: bool = False,
    dots: Dots,
) -> Value:
    """Draw the coefficients, or with type "pred" or "int" adjusted curves, as a ggplot.

    Under a log or logit link the coefficients are ratios, unless transform is NULL.
    A term may bring its values, as in terms = c("wt", "hp [100, 200]").

    > p <- plot_model(lm(mpg ~ wt * am, mtcars), type = "pred", terms = c("wt", "am"))
    """
    for name in dots.names or [""] * len(dots):
        if name not in _OF_LOOKS:
            raise RxError(f"plot_model() has no argument named '{name}'")
        advise(f"plot_model() skips '{name}': add ggplot2's layers to change its looks")

    def finished(plot: EstimatePlot) -> Value:
        axes = ["y"] if len(axis_title or ()) == 1 else ["x", "y"]
        titles = dict(zip(axes, axis_title or (), strict=False))
        titles |= {} if title is None else {"title": title}
        return replace(plot, titles={**plot.titles, **titles}).to_ggplot(context)

    if type == "est":
        meaning = model.meaning(next(iter(model.estimates.components or ()), None))
        ratio = meaning.ratio if meaning and not response_scale(model) else None
        if context.code_of("transform") is not None:
            ratio = None if transform in (None, NULL) else _exponential(transform)
        plot = _forest(model, terms, rm_terms or [], ratio, ci_lvl, is_sorted=sort_est)
        values = call("aes", label=call("sprintf", Constant("%.2f"), Name("estimate")))
        labels = [call("geom_text", values, nudge_x=Constant(0.25))] if show_values else []
        return finished(replace(plot, further=[*plot.further, *labels]))
    fit = converter_for(Predicts)(context.value_of("model"), context.env)
    curves = Curves(fit, context.evaluator.evaluate, ci_lvl, _WEIGHTINGS.get(type))
    if terms:
        return finished(_curve(curves, terms))
    each = {own.name: [own.name] for own in curves.predictors}
    if type == "int":
        pairs = [(a.name, b.name) for a in curves.predictors for b in curves.partners(a)]
        each = {f"{a}:{b}": [a, b] for at, (a, b) in enumerate(pairs) if (b, a) not in pairs[:at]}
    if not (plots := [finished(_curve(curves, names)) for names in each.values()]):
        raise RxError("the fit has no interaction to draw")
    return plots[0] if len(plots) == 1 else list_of(plots, each)


def _exponential(transform: Value | None) -> str:
    if not (isinstance(transform, Vector) and transform.items() == ["exp"]):
        raise RxError("'transform' must be \"exp\" or NULL")
    return "ratio"


def _forest(
    fit: Model,
    kept: Sequence[str] | None,
    dropped: Sequence[str],
    ratio: str | None,
    level: float,
    *,
    is_sorted: bool,
) -> EstimatePlot:
    table = slope_table(fit)
    if unknown := {*(kept or ()), *dropped} - {*table.names}:
        raise RxError(
            f"there is no coefficient {listing(unknown)}", hint=f"They are {listing(table.names)}."
        )
    places = [
        p for p, name in enumerate(table.names) if name in (kept or [name]) and name not in dropped
    ]
    places = sorted(places, key=lambda place: -table.estimates[place]) if is_sorted else places
    numbers = np.array([table.estimates, *table.limits(level)])[:, places]
    names = Factor(np.arange(len(places))[::-1], [table.names[place] for place in places[::-1]])
    columns = map(doubles_or_na, np.exp(numbers) if ratio else numbers)
    data = Frame(["term", "estimate", "conf.low", "conf.high"], [names.to_value(), *columns])
    titles = {
        "x": "",
        "y": f"{ratio.title()}s" if ratio else "Estimates",
        "title": fit.response_label,
    }
    plot = EstimatePlot(data, "term", "estimate", ("conf.low", "conf.high"), titles=titles)
    scale = [call("scale_y_log10")] if ratio else []
    return replace(plot, is_flipped=True, reference=1.0 if ratio else 0.0, further=scale)


def _curve(curves: Curves, terms: Sequence[str]) -> EstimatePlot:
    chosen = {}
    for place, term in enumerate(terms):
        name, _, values = term.partition("[")
        variable = curves.inputs[name.strip()]
        chosen[variable.name] = _values(variable, values.strip(" ]"), is_first=not place)
    curve, x = curves.along(chosen), next(iter(chosen))
    data = curve.labels
    if curves.inputs[x].is_categorical:
        data = data.with_column(x, Factor.from_value(data.column(x)).to_value())
    for name, numbers in zip(("predicted", "conf.low", "conf.high"), curve[1:], strict=True):
        data = data.with_column(name, doubles_or_na(numbers))
    others = [*[*chosen][1:], *([OUTCOME] if curves.fit.outcomes else [])]
    titles = {"y": curves.y_label, "title": f"Predicted values of {curves.fit.response_label}"}
    limits, colour = ("conf.low", "conf.high"), next(iter(others), None)
    return EstimatePlot(data, x, "predicted", limits, colour, others[1:], titles)


def _values(variable: Variable, text: str, *, is_first: bool) -> Vector:
    """From what stands in a term's brackets: values, a range such as 1:5, or a word."""
    if variable.is_categorical:
        return (
            variable.given(strings(re.split(r"\s*,\s*", text)))
            if text not in ("", "all")
            else variable.levels
        )
    if text in ("", "all") and (is_first or variable.is_binary):
        return variable.spanned(_POINTS)
    numbers = variable.numbers
    words = {
        "meansd": (numbers.mean() + numbers.std(ddof=1) * np.array([-1, 0, 1])).round(2),
        "minmax": np.array([numbers.min(), numbers.max()]),
        "quart": np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1]),
        "all": np.unique(numbers),
    }
    if (text or "meansd") in words:
        return variable.holding(words[text or "meansd"])
    parts = [parse_number(part.strip()) for part in re.split("[,:]", text)]
    given = [number for number in parts if number is not None]
    if len(given) < len(parts) or (":" in text and (len(given) != 2 or given[0] > given[1])):
        raise RxError(f"the values [{text}] must be numbers, a range, or one of {listing(words)}")
    return variable.holding(np.arange(given[0], given[1] + 1e-9) if ":" in text else given)
