"""Fitting with lme and gls."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Literal, NamedTuple

from formula_repl.errors import MissingValuesError, RxError, advise, listing, warn
from formula_repl.formula.checks import check_frame, refuse_random_effects
from formula_repl.formula.early_rows import EarlyRows
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.parts import shared_terms, split_parts
from formula_repl.formula.recipe import build_recipe
from formula_repl.formula.terms import expand_formula
from formula_repl.library.lme4.fitting import showing_progress
from formula_repl.library.nlme.structures import Sides, variance_terms
from formula_repl.library.stats.models.model_setup import (
    columns_of,
    contrast_choice,
    formula_of,
    frame_of,
    na_action_name,
)
from formula_repl.models.families.mixed import diagnosis
from formula_repl.models.families.mixed.bars import RandomBar
from formula_repl.models.families.mixed.design import MixedDesign, RandomPart
from formula_repl.models.families.mixed.nlme.fit import Level, ResidualTerms, not_yet_optimised
from formula_repl.models.families.mixed.nlme.gls import GlsFit
from formula_repl.models.families.mixed.nlme.lme import LmeFit
from formula_repl.models.families.mixed.nlme.residual_terms import CorrelationTerm
from formula_repl.models.protocol import Model
from formula_repl.numerics.mixed.covariance import Shape
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Name, Node, call
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.extract import member
from formula_repl.values.language import Formula, is_formula

_SHAPES: dict[str, Shape] = {
    "pdDiag": "diagonal",
    "pdIdent": "identity",
    "pdCompSymm": "exchangeable",
}


class _Nested(NamedTuple):
    group: Node
    effects: Node
    pd_class: str


@builtin("lme")
def lme(
    context: Context,
    fixed: Value,
    data: Value | None = None,
    random: Value | None = None,
    correlation: CorrelationTerm | None = None,
    weights: Value | None = None,
    subset: Promise | None = None,
    method: Literal["REML", "ML"] = "REML",
    na_action: Value | None = None,
    control: Vector | None = None,
    contrasts: Vector | None = None,
    keep_data: NoEffect[bool] = True,
) -> LmeFit:
    """Fit a linear mixed model with nested groups, as in `random = ~ x | school/class`.

    > fixef(lme(weight ~ Time, ChickWeight, random = ~ 1 | Chick))
    (Intercept)        Time
      27.845104    8.726062
    """
    _check_control(control)
    formula = formula_of(fixed, context.env)
    refuse_random_effects(expand_formula(formula, columns_of(data)))
    nested = list(_nesting(formula, random, data))
    groups = tuple(level.group for level in nested)
    bars = [
        RandomBar(level.effects, groups[: depth + 1], _SHAPES.get(level.pd_class, "unstructured"))
        for depth, level in enumerate(nested)
    ]
    residuals = ResidualTerms(correlation and _within(correlation, groups), variance_terms(weights))
    design = _design(context, formula, data, bars, residuals, subset, na_action, contrasts)
    diagnosis.check_groups(
        design, has_scale=False, ignored=["check.nlev.gtr.1"] if len(bars) > 1 else []
    )
    diagnosis.advise_on_groups(design)
    levels = [
        Level(
            label(own.group),
            " %in% ".join(map(label, groups[depth::-1])),
            own.effects,
            own.pd_class,
        )
        for depth, own in enumerate(nested)
    ]
    start = context.matched_call(), design.frame, design.recipe, design, not_yet_optimised()
    with showing_progress("Fitting:"):
        fit = LmeFit(*start, method == "REML", residuals, levels).optimised()
    for message in fit.singular_terms:
        advise(f"singular fit. {message}")
    return fit


@builtin("gls")
def gls(
    context: Context,
    model: Value,
    data: Value | None = None,
    correlation: CorrelationTerm | None = None,
    weights: Value | None = None,
    subset: Promise | None = None,
    method: Literal["REML", "ML"] = "REML",
    na_action: Value | None = None,
    control: Vector | None = None,
    verbose: NoEffect[bool] = False,
) -> GlsFit:
    """Fit a linear model whose residuals are correlated, or have unequal variances.

    > round(coef(gls(dist ~ speed, cars, weights = varPower())), 1)
    (Intercept)       speed
          -10.1         3.4
    """
    _check_control(control)
    formula, residuals = (
        formula_of(model, context.env),
        ResidualTerms(correlation, variance_terms(weights)),
    )
    design = _design(context, formula, data, [], residuals, subset, na_action, None)
    start = context.matched_call(), design.frame, design.recipe, design, not_yet_optimised()
    with showing_progress("Fitting:"):
        return GlsFit(*start, method == "REML", residuals, []).optimised()


@builtin("lmeControl", "glsControl")
def control(dots: Dots) -> Vector:
    """Settings for R's optimiser, which have no effect here. A fixed `sigma` is refused.

    > lmeControl(opt = "optim")$opt
    [1] "optim"
    """
    return list_of(dots.values, dots.names)


def _check_control(control: Vector | None) -> None:
    if (
        control is not None
        and is_list(control)
        and as_floats(as_vector(control.get("sigma") or NULL)).any()
    ):
        raise RxError("a fixed residual standard deviation, 'sigma' in 'control', is not provided")


def _design(
    context: Context,
    formula: Formula,
    data: Value | None,
    bars: list[RandomBar],
    residuals: ResidualTerms,
    subset: Promise | None,
    na_action: Value | None,
    contrasts: Vector | None,
) -> MixedDesign:
    if formula.response is None:
        raise RxError("the formula needs a response, as in y ~ x")
    others = [*(node for bar in bars for node in (bar.left, *bar.group)), *residuals.variables]
    terms = shared_terms(formula, formula.right, others, columns_of(data))
    refuse_random_effects(terms)
    action = "na.fail" if na_action is None else na_action_name(na_action)
    chosen = subset.node if subset else None
    early = EarlyRows(chosen, must_be_complete=action in ("na.omit", "na.exclude"))
    try:
        frame = frame_of(context, terms, data, RowOptions(chosen, na_action=action, early=early))
    except MissingValuesError as error:
        error.hint = "To leave out those rows, add na.action = na.omit."
        raise
    check_frame(frame)
    serial = residuals.correlation
    if serial and serial.kind != "corCompSymm" and not serial.positions and len(frame.omitted):
        advise(
            f"{serial.kind}() takes the rows that are left as consecutive, though some were left"
            " out; name their times, as in form = ~ time | group"
        )
    choice = contrast_choice(context, frame, contrasts)
    parts = [RandomPart.of(bar, frame, choice, "/") for bar in bars]
    design = MixedDesign.of(frame, build_recipe(frame, choice), parts)
    if len(design.dropped):
        hint = f"The other columns determine {listing(design.dropped_names)}."
        raise RxError("the fixed terms are singular", hint=hint)
    return design


def _nesting(fixed: Formula, random: Value | None, data: Value | None) -> Iterator[_Nested]:
    """Each level of `random`, from the outermost."""
    if random is not None and is_list(random) and not random.inherits("pdMat"):
        entries = as_vector(random)
        for name, entry in zip(entries.names or [""] * len(entries), entries.data, strict=True):
            formula, pd_class = _effects_of(entry)
            if name:
                yield _Nested(Name(name), Sides.of(formula).left, pd_class)
            else:
                yield from _nesting(fixed, entry, data)
        if not len(entries):
            raise RxError("'random' is an empty list")
        return
    formula, pd_class = (
        (fixed._replace(response=None), "pdSymm") if random is None else _effects_of(random)
    )
    effects, groups = Sides.of(formula)
    if not groups:
        if data is None or not is_formula(stated := data.attrs.get("formula", NULL)):
            hint = "Say what groups the rows, as in random = ~ 1 | subject."
            raise RxError("invalid formula for groups", hint=hint)
        groups = Sides.of(Formula.from_value(stated)._replace(response=None)).groups
    yield from (_Nested(group, effects, pd_class) for group in groups)


def _effects_of(given: Value) -> tuple[Formula, str]:
    if is_formula(given):
        return Formula.from_value(given), "pdLogChol"
    if is_list(given) and given.inherits("pdMat"):
        return Formula.from_value(member(given, "formula")), given.classes[0]
    raise RxError("'random' must be a formula such as ~ 1 | group, or a named list of formulas")


def _within(correlation: CorrelationTerm, groups: tuple[Node, ...]) -> CorrelationTerm:
    """Residuals can be correlated only within the innermost groups of the random effects."""
    own, random = [*map(deparse, correlation.groups)], [*map(deparse, groups)]
    if own[: len(random)] != random[: len(own)]:
        raise RxError("incompatible formulas for groups in 'random' and 'correlation'")
    if len(own) >= len(random):
        return correlation
    if own:
        warn(
            "cannot use smaller level of grouping for 'correlation' than for 'random'."
            " Replacing the former with the latter."
        )
    nesting = reduce(lambda outer, inner: call("/", outer, inner), groups)
    return replace(
        correlation, form=call("|", split_parts(correlation.form)[0], nesting), groups=groups
    )


@builtin("update.lme", "update.gls")
def update_fit(context: Context, object: Model, dots: LazyDots) -> Value:
    """Fit again with changes. An argument may be abbreviated, as in corr = corAR1()."""
    given = [name for name, _ in object.call.args if name]

    def in_full(name: str | None) -> str | None:
        fitting = [whole for whole in given if name and whole.startswith(name)]
        return fitting[0] if len(fitting) == 1 else name

    changes = [(in_full(name), promise) for name, promise in dots]
    return context.call_with("update.default", [(None, context.value_of("object")), *changes])
