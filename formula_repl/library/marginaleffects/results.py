"""The data frame that an effect is returned as, and what is done with one."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError, advise, listing, suggestion
from formula_repl.library.marginaleffects.options import OF_TESTS, Options
from formula_repl.models.inference.effects.grid import beside, columns_of
from formula_repl.models.inference.effects.marginal import Effects
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.questions import (
    PATTERNS,
    compared_in_pattern,
    function_of,
    names_of,
)
from formula_repl.models.inference.effects.simultaneous import Simultaneous, f_tail
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Model
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.printing.models.effects import effect_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles, NoEffect, choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Node, call, variable_names
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, scalar, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.subscripts import select_within
from formula_repl.values.tibble import as_tibble

_STANDARD = {"term", "group", "contrast", "rowid", "rowidcf", "hypothesis"}


def reported(
    options: Options,
    fit: Model | None,
    effects: Effects,
    attributes: Mapping[str, Wrappable],
    trailing: Frame | None = None,
    back: Callable[[Floats], Floats] | None = None,
) -> Frame:
    """Tested, with the columns of `trailing` after. `back` takes it to another scale at the end."""
    asked, null = _asked(options, effects)
    if asked is not effects:
        effects, trailing = asked, None
        attributes = {**attributes, "by": None, "trailing": None}
    found, steps = effects.quantities, [step for step in (back, options.transform) if step]
    if (np.isnan(found.estimates) & ~np.isnan(found.values)).any():
        advise("some of these cannot be estimated, since the fit has aliased columns: they are NA")
    columns = {"estimate": found.estimates}
    df = options.df(fit, found)
    if options.has_errors:
        tests, ratios = Simultaneous(found, df), (found.estimates - null) / found.errors
        ratios[found.errors == 0] = np.nan
        p_values = tests.p_values(ratios)
        if not steps:
            columns |= {"std.error": found.errors, "statistic": ratios}
        columns |= {"p.value": p_values, "s.value": 0 - np.log2(p_values)}
        limits = tests.limits(options.level)
        for step in steps:
            limits = step(limits[0]), step(limits[1])
        columns |= {"conf.low": np.minimum(*limits), "conf.high": np.maximum(*limits)}
        columns |= _equivalence(tests, options.get("equivalence", Doubles))
    for step in steps:
        columns["estimate"] = step(columns["estimate"])
    numbers = Frame.of({name: doubles_or_na(column) for name, column in columns.items()})
    table = beside(effects.labels, numbers, *([trailing] if trailing else []))
    if np.isfinite(df).any() or attributes["class"] == ["predictions", "data.frame"]:
        table = beside(table, Frame.of({"df": doubles_or_na(df)}))
    kept = {"conf_level": options.level, **attributes}
    kept["by"] = kept.get("by") or [name for name in effects.labels.names if name not in _STANDARD]
    if options.has_errors and not steps:
        kept |= {"jacobian": found.gradients, "vcov": found.coefficients.covariance}
        kept["estimates"] = found.estimates
        kept["df.residual"] = fit.df_residual if fit else None
    attrs = {name: wrap(value) for name, value in kept.items() if value is not None}
    return Frame(table.names, table.columns, None, attrs)


def _equivalence(tests: Simultaneous, bounds: Floats | None) -> dict[str, Floats]:
    """Two one-sided tests."""
    if bounds is None:
        return {}
    if len(bounds) != 2 or not bounds[0] <= bounds[1]:
        raise RxError("'equivalence' must be a lower and an upper bound")
    above, below = ((tests.quantities.estimates - b) / tests.quantities.errors for b in bounds)
    p_above, p_below = (
        replace(tests, side=1).p_values(above),
        replace(tests, side=-1).p_values(below),
    )
    columns = {"statistic.noninf": above, "statistic.nonsup": below}
    columns |= {"p.value.noninf": p_above, "p.value.nonsup": p_below}
    return columns | {"p.value.equiv": np.maximum(p_above, p_below)}


def _asked(options: Options, effects: Effects) -> tuple[Effects, float]:
    """The effects that `hypothesis` is about, and what they are tested against."""
    given = options.given.get("hypothesis")
    if given is None:
        return effects, 0
    if is_formula(given):
        formula = Formula.from_value(given)
        pattern, within = formula.right, []
        if isinstance(pattern, Call) and pattern.head == "|":
            within = variable_names(pattern.operands[1])
            pattern = pattern.operands[0]
        kind = deparse(formula.response) if formula.response else "difference"
        as_ratios = choose(kind, ("difference", "ratio")) == "ratio"
        name = choose(deparse(pattern), PATTERNS)
        return compared_in_pattern(effects, name, within, as_ratios=as_ratios), float(as_ratios)
    if isinstance(given, Vector) and given.kind == "character" and len(given):
        texts = text_items(given)
        if texts[0] in PATTERNS:
            return compared_in_pattern(effects, texts[0], [], as_ratios=False), 0
        parts = [_equation(options.context, effects, text) for text in texts]
        labels = strings(given.names or ["".join(text.split()) for text in texts])
        return Effects(Frame.of({"hypothesis": labels}), Quantities.stacked(parts)), 0
    if not (isinstance(given, Vector) and given.is_numeric):
        wanted = "a number, an equation, a formula such as ~pairwise, or multipliers"
        raise RxError(f"'hypothesis' must be {wanted}, not {describe(given)}")
    if len(given) == 1:
        return effects, float(as_floats(given)[0])
    table = Matrix.from_value(given) if given.dim else Matrix(as_floats(given)[:, None])
    if len(table.numbers) != len(effects.quantities):
        raise RxError(
            f"'hypothesis' needs a multiplier for each of {effects.labels.nrow} estimates"
        )
    terms = table.columns or strings(["custom"] * table.numbers.shape[1])
    return Effects(Frame.of({"term": terms}), effects.quantities.combined(table.numbers.T)), 0


def _equation(context: Context, effects: Effects, text: str) -> Quantities:
    """Its left side less its right. An estimate is b1, b2 and so on, or is named by its label."""
    node = _one_expression(text)
    if isinstance(node, Call) and node.head in ("=", "=="):
        node = call("-", *node.operands)
    places = {f"b{place + 1}": place for place in range(effects.labels.nrow)}
    places |= {name: place for place, name in enumerate(names_of(effects.labels))}
    if not (used := [name for name in variable_names(node) if name in places]):
        raise RxError(
            f'the hypothesis "{text}" names no estimate', hint=f"They are {listing(places)}."
        )
    for name in variable_names(node):
        if name not in places and context.env.find(name) is None:
            raise RxError(f"no estimate is called '{name}'", hint=suggestion(name, places))

    def value_at(values: Floats) -> Floats:
        scope = Environment(context.env, dict(zip(used, map(scalar, values.tolist()), strict=True)))
        if len(found := as_floats(as_vector(context.evaluate(node, scope)))) != 1:
            raise RxError(f'the hypothesis "{text}" must give one number')
        return found

    return function_of(effects.quantities.at([places[name] for name in used]), value_at)


def _one_expression(text: str) -> Node:
    nodes = parse(text)
    if len(nodes) != 1 or (isinstance(nodes[0], Call) and nodes[0].head in ("<", ">", "<=", ">=")):
        raise RxError(f'the hypothesis "{text}" must be one equation, such as "b1 = b2"')
    return nodes[0]


def _effects_in(table: Frame) -> Effects:
    own = table.attrs.get("estimates")
    values = as_floats(table.column("estimate"))
    if own is None or not np.array_equal(as_floats(as_vector(own)), values, equal_nan=True):
        hint = "Give 'hypothesis' to the call that makes them."
        raise RxError("these estimates have lost their covariances, or were transformed", hint=hint)
    covariance = Matrix.from_value(table.attrs["vcov"]).numbers
    coefficients = Estimates([], np.zeros(len(covariance)), covariance)
    found = Quantities(values, Matrix.from_value(table.attrs["jacobian"]).numbers, coefficients)
    return Effects(columns_of(table, table.names[: table.names.index("estimate")]), found)


@builtin("hypotheses", snake_case=True)
def hypotheses(
    context: Context,
    model: Value,
    hypothesis: Value | None = None,
    *,
    joint: Vector | None = None,
    dots: Dots,
) -> Frame:
    """Test any function of a fit's coefficients, or of effects already found.

    joint tests several at once: TRUE, their places or names, or a pattern that the names match.

    > hypotheses(lm(mpg ~ wt + hp, mtcars), "wt / hp = 100")$estimate
    [1] 22.04819
    """
    options, fit = Options(context, dots, OF_TESTS), Model.behind(model)
    options.given |= {} if hypothesis is None else {"hypothesis": hypothesis}
    if fit is not None:
        own, covariance = fit.estimates.without_aliased(), options.covariance(model, fit)
        own = own if covariance is None else own._replace(covariance=covariance)
        effects = Effects(Frame.of({"term": strings(own.names)}), Quantities.of(own))
    elif is_frame(model) and "vcov" not in options.given:
        effects = _effects_in(Frame.from_value(model))
    else:
        raise RxError(
            f"'model' must be a fit, or effects with no new 'vcov', not {describe(model)}"
        )
    if joint is not None and joint.items() != [False]:
        own_df = as_floats(model.attr("df.residual") or scalar(np.inf))[0]
        return _joint_test(options, fit.df_residual if fit else own_df, effects, joint)
    return reported(options, fit, effects, {"class": ["hypotheses", "data.frame"]})


def _joint_test(options: Options, residual_df: float, effects: Effects, joint: Vector) -> Frame:
    names = names_of(effects.labels)
    if joint.kind == "character" and len(joint) == 1:
        joint = as_vector(options.context.call("grep", joint, names))
    if not len(places := select_within(joint, len(names), strings(names))):
        raise RxError("'joint' picks no estimate", hint=f"They are {listing(names)}.")
    null = options.get("hypothesis", float) or 0
    tested = effects.quantities.at(places).shifted(-null)
    df = options.get("df", float) or residual_df
    ratio = tested.chi_square / len(places)
    row = {
        "statistic": ratio,
        "p.value": f_tail(ratio, len(places), df),
        "df1": len(places),
        "df2": df,
    }
    tested_text = strings(f" {names[place]} = {null:g}" for place in places)
    attrs = {"class": strings(["hypotheses", "data.frame"]), "joint": tested_text}
    return Frame(row, map(scalar, row.values()), None, attrs)


@builtin(
    "print.predictions", "print.comparisons", "print.slopes", "print.hypotheses", snake_case=True
)
def print_effects(
    context: Context,
    x: Frame,
    digits: int = 3,
    p_eps: float = 0.001,
    topn: int = 5,
    nrows: float = 30,
    style: str = "summary",
) -> Invisible:
    """Print predictions, comparisons or slopes. style = "data.frame" shows every column.

    > print(avg_slopes(lm(dist ~ speed, cars))[c("term", "estimate")], style = "data.frame")
       term estimate
    1 speed 3.932409
    """
    own = context.style.with_digits(digits)
    if "joint" in x.attrs and x.names == ["statistic", "p.value", "df1", "df2"]:
        cells = [own.numbers(column.items()) for column in x.columns]
        cells[1] = p_value_texts(x.columns[1].items(), own, p_eps)
        columns = list(map(Column, ("F", "Pr(>|F|)", "Df 1", "Df 2"), cells))
        heading = ["", "", "Joint hypothesis test:", *text_items(x.attrs["joint"]), " "]
        context.write_lines([*heading, *grid_lines([""], columns, own.width), "", ""])
    elif choose(style, ("summary", "data.frame")) == "data.frame" or "estimate" not in x.names:
        context.call("print", beside(x))
    else:
        most = int(min(nrows, x.nrow))
        context.write_lines(effect_lines(x, own, most=most, ends=max(topn, 1), p_eps=p_eps))
    return Invisible(x)


@builtin("tidy.predictions", "tidy.comparisons", "tidy.slopes", "tidy.hypotheses")
def tidy_effects(x: Frame, conf_int: NoEffect[bool] = True) -> Frame:
    """The same columns, as a tibble.

    > names(tidy(avg_slopes(lm(dist ~ speed, cars))))[1:3]
    [1] "term"     "contrast" "estimate"
    """
    return as_tibble(beside(x))


@builtin("coef.predictions", "coef.comparisons", "coef.slopes", "coef.hypotheses")
def coef_effects(object: Frame) -> Vector:
    """The estimates.

    > coef(avg_slopes(lm(dist ~ speed, cars)))
          b1
    3.932409
    """
    return object.column("estimate").with_names(f"b{place + 1}" for place in range(object.nrow))


@builtin("vcov.predictions", "vcov.comparisons", "vcov.slopes", "vcov.hypotheses")
def vcov_effects(object: Frame) -> Vector:
    """The covariances of the estimates.

    > vcov(avg_slopes(lm(dist ~ speed, cars)))
              [,1]
    [1,] 0.1726509
    """
    return matrix(_effects_in(object).quantities.covariance)
