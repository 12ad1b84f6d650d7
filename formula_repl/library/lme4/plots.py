"""Pictures of mixed models: residuals, and the groups' effects with their intervals."""

import numpy as np

from formula_repl.errors import RxError, Source
from formula_repl.formula.new_rows import fitted_data
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.lme4.effects import effects_frame
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.numerics.descriptive.plotting_positions import by_rank
from formula_repl.numerics.distributions.normal_quantile import normal_quantile
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, as_text, as_vector, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, is_list
from formula_repl.values.environment import Environment, LazyDots
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula
from formula_repl.values.record import Wrappable, wrap

_RESIDUALS = 'resid(., type = "pearson") ~ fitted(.)'
_WITH_LINE = """function(x, y, ...) {
  lattice::panel.xyplot(x, y, ...)
  base::do.call(lattice::panel.abline, line)
}"""
_MOST_LABELS = 60


def _about(context: Context, form: Formula) -> Formula:
    """The formula, with a dot that stands for the fit."""
    return form._replace(env=Environment(form.env, {".": context.value_of("x")}))


@builtin("plot.merMod", "plot.lme", "plot.gls")
def plot_fit(context: Context, x: MixedFit, form: Formula | None = None, *, dots: Dots) -> Value:
    """Draw Pearson residuals against fitted values, or any formula in which a dot is the fit.

    > plot(lmer(weight ~ Time + (1 | Chick), ChickWeight), resid(.) ~ Time)
    """
    settings: dict[str, Wrappable] = {"type": ["p", "g"]}
    line = dots.named.get("abline")
    if form is None:
        form, line = (
            Formula.from_call(parse(Source(_RESIDUALS))[0], context.env),
            line or doubles([0]),
        )
        settings |= {"xlab": "Fitted values", "ylab": "Pearson residuals"}
    data = {name: x.frame.pad(column) for name, column in fitted_data(x.frame).items()}
    if line is not None:
        way = "v" if data.get(label(form.response or form.right), NULL).inherits("factor") else "h"
        arguments = line if is_list(line) else wrap({way if len(line) == 1 else "coef": line})
        scope = Environment(context.env, {"line": arguments})
        settings["panel"] = context.evaluate(parse(Source(_WITH_LINE))[0], scope)
    settings |= {name: value for name, value in dots.named.items() if name != "abline"}
    return context.call("xyplot", _about(context, form), data, **settings)


@builtin("qqnorm.lme", "qqnorm.gls", "qqmath.merMod")
def quantile_plot(
    context: Context, x: MixedFit, form: Formula | None = None, *, dots: Dots
) -> None:
    """Draw the standardised residuals, or what a formula such as `~ ranef(.)` gives, against
    normal quantiles."""
    if form is None:
        values = context.call("residuals", context.value_of("x"), type="pearson")
    else:
        values = context.evaluate(form.right, _about(context, form).env)
    each = (
        dict(Frame.from_value(values).items())
        if is_frame(values)
        else {"Standardized residuals": values}
    )
    for name, column in each.items():
        settings = {"ylab": name} | {
            key: value for key, value in dots.named.items() if key != "abline"
        }
        context.call("qqnorm", as_vector(column).bare(), **settings)
        context.call("qqline", as_vector(column).bare(), col="grey50")


@builtin("lattice::dotplot", generic=True)
def dotplot(x: Value, dots: LazyDots) -> None:
    """Draw the result of `ranef`: each group's effects with their 95% intervals.

    > dotplot(ranef(lmer(uptake ~ conc + (1 | Plant), CO2)))
    """
    raise RxError(f"dotplot() draws ranef(), not {describe(x)}", hint="Try dotchart() or xyplot().")


@builtin("lattice::qqmath", generic=True)
def qqmath(x: Value, dots: LazyDots) -> None:
    """Draw a mixed model's residuals, or the result of `ranef`, against normal quantiles.

    > qqmath(lmer(uptake ~ conc + (1 | Plant), CO2))
    """
    raise RxError(
        f"qqmath() draws a mixed model or ranef(), not {describe(x)}", hint="Try qqnorm()."
    )


@builtin("dotplot.ranef.mer", "plot.ranef.mer")
def caterpillars(context: Context, x: Vector, *, level: Level = 0.95, dots: Dots) -> None:
    """A page for each grouping, with its levels in the order of their first effect."""
    _draw_effects(context, x, level, dots, by_quantile=False)


@builtin("qqmath.ranef.mer")
def effect_quantiles(context: Context, x: Vector, *, level: Level = 0.95, dots: Dots) -> None:
    """A page for each grouping, with each effect against normal quantiles."""
    _draw_effects(context, x, level, dots, by_quantile=True)


def _draw_effects(
    context: Context, x: Vector, level: float, dots: Dots, *, by_quantile: bool
) -> None:
    rows = effects_frame(x)
    groups, terms, labels = (
        np.array(text_items(as_text(rows.column(name)))) for name in ("grpvar", "term", "grp")
    )
    values = as_floats(rows.column("condval"))
    errors = as_floats(rows.column("condsd")) if "condsd" in rows.names else np.zeros(rows.nrow)
    reach = errors * t_multiplier(level, np.inf)
    for group in dict.fromkeys(groups.tolist()):
        own = [
            np.flatnonzero((groups == group) & (terms == term))
            for term in dict.fromkeys(terms[groups == group])
        ]
        order = np.argsort(values[own[0]], kind="stable")
        before = context.call("par", mfrow=np.array([1, len(own)])) if len(own) > 1 else None
        for places in own:
            places = places[np.argsort(values[places]) if by_quantile else order]
            heights = (
                normal_quantile(by_rank(values[places]))
                if by_quantile
                else np.arange(len(places)) + 1.0
            )
            low, high = values[places] - reach[places], values[places] + reach[places]
            is_labelled = not by_quantile and len(places) <= _MOST_LABELS
            look: dict[str, Wrappable] = {
                "xlim": np.array([low.min(), high.max()]),
                "xlab": str(terms[places[0]]),
                "ylab": "Standard normal quantiles" if by_quantile else "",
                "yaxt": "s" if by_quantile else "n",
                "main": group,
                "pch": 16,
                "col": "#0072B2",
            }
            context.call(
                "plot",
                values[places],
                heights,
                **look | {k: v for k, v in dots.named.items() if k != "scales"},
            )
            context.call("abline", v=0.0, col="grey70")
            context.call("segments", low, heights, high, heights)
            if is_labelled:
                context.call(
                    "axis",
                    2,
                    at=heights,
                    labels=labels[places].tolist(),
                    las=1,
                    **{"cex.axis": 0.7},
                )
        if before is not None:
            context.call("par", before)
