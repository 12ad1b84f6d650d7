"""`felm`, whose formula is `y ~ x | effects | (endogenous ~ instruments) | clusters`."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.parts import split_parts
from formula_repl.formula.terms import sum_of
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.arguments.panels import (
    column_names,
    crossed_factors,
    solved_as_usual,
    summands,
)
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.library.stats.models.model_setup import formula_of, frame_of, row_options
from formula_repl.models.families.panel.absorbed import Absorbed, connected_count, exact_count
from formula_repl.models.families.panel.instruments import CLASSICAL
from formula_repl.models.families.panel.packages.felm import ROBUST, FelmFit, clustered_errors
from formula_repl.models.families.panel.packages.references import by_commonest_levels
from formula_repl.models.families.panel.specification import Sides, Specification
from formula_repl.printing.models.instrumental import felm_lines
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Node, call
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, doubles, integers, strings
from formula_repl.values.environment import Environment, Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record, wrap


@builtin("felm")
def felm(
    context: Context,
    formula: Value,
    data: Value | None = None,
    exactDOF: bool | int | str = False,
    subset: Promise | None = None,
    na_action: Value | None = None,
    contrasts: Vector | None = None,
    weights: Promise | None = None,
    *,
    cmethod: Literal["cgm", "cgm2", "reghdfe"] = "cgm",
    keepX: NoEffect[bool] = False,
    keepCX: NoEffect[bool] = False,
    keepModel: NoEffect[bool] = False,
) -> FelmFit:
    """Fit `y ~ x | effects | (endogenous ~ instruments) | clusters`. A part that is not used is 0.

    > coef(felm(mpg ~ wt | cyl + am, mtcars))
           wt
    -3.149598
    """
    whole = formula_of(formula, context.env)
    parts = split_parts(whole.right)
    if len(parts) > 4 or (whole.response and len(split_parts(whole.response)) > 1):
        raise RxError("the formula can have one response, and up to four parts on its right")
    effects, iv, clusters = (
        [
            term
            for part in parts[place : place + 1]
            for term in summands(part)
            if not isinstance(term, Constant)
        ]
        for place in (1, 2, 3)
    )
    scope = data_mask(data, whole.env)
    absorbed = tuple(_absorbed(context, term, scope) for term in effects)
    sides = Sides(whole, whole.response, parts[0], None, absorbed)
    if iv:
        if not (
            len(iv) == 1 and isinstance(iv[0], Call) and iv[0].head == "~" and len(iv[0].args) == 2
        ):
            raise RxError("the third part must be 0, or like (x | w ~ z1 + z2)", parts[2].span)
        endogenous, instruments = iv[0].operands
        regressors = sum_of([parts[0], *split_parts(endogenous)])
        sides = sides._replace(regressors=regressors, instruments=call("+", parts[0], instruments))
    groups = [crossed_factors(term) for term in clusters]
    specification = Specification(
        sides, [n for each in groups for n in each.factors], column_names(data)
    )
    frame = frame_of(
        context, specification.terms, data, row_options(context, subset, weights, None, na_action)
    )
    given = as_vector(context.value_of("exactDOF"))
    if given.kind in ("double", "integer") and len(given):
        raise RxError("'exactDOF' must be TRUE or FALSE")
    count = exact_count if exactDOF else connected_count
    solved = solved_as_usual(
        context, specification, frame, count, contrasts, lambda _, is_shared: not is_shared
    )
    found = {each.name: each.effect(solved.frame.coded) for each in groups}
    errors = clustered_errors(solved.stage, found, cmethod != "cgm") if found else CLASSICAL
    return FelmFit(context.matched_call(), *solved, errors)


def _absorbed(context: Context, term: Node, scope: Environment) -> Absorbed:
    """In `g:x`, a variable that is numeric gives each level of the other a slope."""
    effect = crossed_factors(term)
    if len(effect.factors) == 1:
        return effect
    slopes = tuple(
        node for node in effect.factors if as_vector(context.evaluate(node, scope)).is_numeric
    )
    factors = tuple(node for node in effect.factors if node not in slopes)
    if not factors or len(slopes) > 1:
        raise RxError(
            f"{deparse(term)} needs a factor, and at most one number",
            term.span,
            hint="Use factor().",
        )
    return Absorbed(":".join(map(deparse, factors)), factors, slopes, not slopes)


@builtin("print.felm")
def print_felm(context: Context, x: FelmFit, digits: int | None = None) -> Invisible:
    """Show the coefficients."""
    context.write_lines(
        vector_lines(x.coefficients, style_with(context, digits, for_statistics=True))
    )
    return Invisible(context.value_of("x"))


@builtin("coef.felm")
def coef_felm(object: FelmFit) -> Vector:
    """The coefficients, as a vector."""
    return object.coefficients


@builtin("weights.felm")
def weights_felm(object: FelmFit) -> Value:
    """The weights that the fit was given, or NULL."""
    return wrap(object.prior_weights)


@builtin("df.residual.felm")
def df_residual_felm(object: FelmFit) -> float:
    """The degrees of freedom of the t tests."""
    return object.wald_df


@builtin("summary.felm")
def summary_felm(
    context: Context, object: Value, *, robust: bool | None = None, lhs: str | None = None
) -> Record:
    """Test the coefficients: by their clustered errors if they have them, or White's if `robust`.

    > summary(felm(mpg ~ wt | cyl, mtcars), robust = TRUE)$coefficients[, "Robust s.e"]
    [1] 0.6575919
    """
    if FelmFit.behind(object) is None and isinstance(object, Vector) and object.names:
        if lhs not in object.names:
            raise RxError(f"'lhs' must name one of the first stages: {listing(object.names)}")
        context.write_lines([f"Summary for outcome {lhs} "])
        object = member(object, lhs)
    fit = fit_from(context, object, FelmFit)
    return (fit if robust is None else fit.robust(robust)).summary()


@builtin("print.summary.felm")
def print_summary_felm(
    context: Context, x: FelmFit, digits: int | None = None, *, signif_stars: bool | None = None
) -> Invisible:
    """Show the summary of a fit from `felm`."""
    table = as_vector(member(context.value_of("x"), "coefficients"))
    context.write_lines(felm_lines(x, table, statistics_style(context, digits, signif_stars)))
    return Invisible(context.value_of("x"))


@builtin("tidy.felm")
def tidy_felm(
    context: Context,
    x: FelmFit,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    *,
    se_type: Literal["default", "iid", "robust", "cluster"] = "default",
) -> Value:
    """The coefficients as a tibble, under the standard errors that `se.type` names."""
    fit = (
        x.robust(False) if se_type == "iid" else x.with_errors(ROBUST) if se_type == "robust" else x
    )
    return context.call_with(
        "tidy.default", [(None, fit), ("conf.int", conf_int), ("conf.level", conf_level)]
    )


@builtin("getfe")
def getfe(obj: FelmFit) -> Frame:
    """The estimates of the effects. In each connected group, the commonest level is set to zero.

    > as.vector(getfe(felm(mpg ~ wt | am, mtcars))$effect)
    [1] 37.32155 37.29794
    """
    if not obj.absorbed:
        raise RxError("the fit has no fixed effects")
    found = by_commonest_levels(obj)
    titles = [":".join([each.name, *map(deparse, each.slopes)]) for each in obj.absorbed]
    owners = [title for title, levels in zip(titles, obj.level_names, strict=True) for _ in levels]
    levels = [level for own in obj.level_names for level in own]
    columns = {
        "effect": doubles(np.concatenate([values[0] for values in found.values])),
        "obs": integers(
            np.concatenate([np.bincount(effect.codes) for effect in obj.stage.effects])
        ),
        "comp": Factor.from_value(integers(np.concatenate(found.groups) + 1)).to_value(),
        "fe": Factor.from_value(strings(owners)).with_levels(titles).to_value(),
        "idx": Factor.from_value(strings(levels)).with_levels([*dict.fromkeys(levels)]).to_value(),
    }
    return Frame.of(
        columns, strings(f"{owner}.{level}" for owner, level in zip(owners, levels, strict=True))
    )
