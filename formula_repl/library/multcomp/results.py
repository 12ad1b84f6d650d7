"""The tests and intervals of `glht`'s hypotheses."""

import math
from typing import Annotated, get_args

import numpy as np

from formula_repl.errors import MustBeError, RequirementError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.broom.tidy import tibble_of
from formula_repl.library.multcomp.hypotheses import hypotheses_value
from formula_repl.models.inference.effects.linear_hypotheses import LinearHypotheses
from formula_repl.models.inference.effects.simultaneous import Method, f_tail
from formula_repl.numerics.multiplicity import Adjustment
from formula_repl.printing.models import linear_hypotheses as lines
from formula_repl.runtime.builtins.converters import choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, scalar, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Record, Wrappable, wrap

_METHODS: dict[str, Method] = {
    "single-step": "mvt",
    "univariate": "none",
    **{method: method for method in get_args(Adjustment)},
}
_GLOBAL = ("Ftest", "Chisqtest")


def _hypotheses(value: Value, _env: Environment) -> LinearHypotheses:
    if not (isinstance(value, Record) and isinstance(value.payload, LinearHypotheses)):
        raise MustBeError("a result of glht()")
    return value.payload


def _test_kind(value: Value, _env: Environment) -> str:
    if not value.inherits("glht_test"):
        raise RequirementError("must come from adjusted(), univariate(), Ftest() or Chisqtest()")
    return "".join(text_items(value))


Hypotheses = Annotated[LinearHypotheses, _hypotheses]
KindOfTest = Annotated[str, _test_kind]


def _kind(name: str) -> Vector:
    return strings([name]).with_class("glht_test")


@builtin("adjusted", "adjusted_calpha")
def adjusted(type: str = "single-step") -> Vector:
    """Choose the adjustment for summary or confint: by the multivariate t, or as in p.adjust.

    > h <- glht(aov(breaks ~ tension, warpbreaks), mcp(tension = "Tukey"))
    > round(summary(h, test = adjusted("holm"))$test$pvalues[[1]], 4)
    [1] 0.0294
    """
    return _kind(choose(type, tuple(_METHODS)))


@builtin("univariate", "univariate_calpha")
def univariate() -> Vector:
    """Choose no adjustment for summary or confint.

    > summary(glht(lm(dist ~ speed, cars)), test = univariate())$test$type
    [1] "univariate"
    """
    return _kind("univariate")


@builtin("Ftest")
def f_test() -> Vector:
    """Choose one F test of all the hypotheses for summary.

    > summary(glht(lm(dist ~ speed, cars), "speed = 0"), test = Ftest())$test$fstat
    [1] 89.56711
    """
    return _kind("Ftest")


@builtin("Chisqtest")
def chi_square_test() -> Vector:
    """Choose one chi-squared test of all the hypotheses for summary.

    > summary(glht(lm(dist ~ speed, cars), "speed = 0"), test = Chisqtest())$test$SSH
    [1] 89.56711
    """
    return _kind("Chisqtest")


@builtin("summary.glht")
def summary_glht(object: Hypotheses, test: KindOfTest = "single-step") -> Record:
    """Test each hypothesis, adjusted for the others by their joint distribution.

    > h <- glht(aov(breaks ~ tension, warpbreaks), mcp(tension = "Tukey"))
    > round(summary(h)$test$pvalues[[1]], 2)
    [1] 0.04
    """
    found, names = object.quantities, object.names
    parts: dict[str, Wrappable] = {"coefficients": doubles(found.values, names)}
    if test in _GLOBAL:
        tested = found.shifted(-object.targets).independent()[0]
        count, df = len(tested), object.df if test == "Ftest" else math.inf
        parts |= {"SSH": tested.chi_square, "fstat": tested.chi_square / count}
        parts |= {
            "df": doubles([count, df]),
            "pvalue": f_tail(tested.chi_square / count, count, df),
        }
        return hypotheses_value(object, "summary.gtest", "summary.glht", test=parts)
    parts |= {"sigma": doubles(found.errors, names), "tstat": doubles(object.ratios, names)}
    p_values = object.family(_METHODS[test]).p_values(object.ratios)
    parts |= {"pvalues": doubles(p_values, None if test == "single-step" else names), "type": test}
    return hypotheses_value(object, "summary.glht", test=parts)


@builtin("confint.glht")
def confint_glht(
    context: Context, object: Hypotheses, *, level: Level = 0.95, calpha: Value | None = None
) -> Record:
    """Give intervals that all hold at once. calpha may be univariate_calpha(), or a multiplier.

    > h <- glht(aov(breaks ~ tension, warpbreaks), mcp(tension = "Tukey"))
    > round(confint(h)$confint[, "upr"], 1)
    M - L H - L H - M
     -0.4  -5.2   4.8
    """
    found = object.quantities
    if calpha is not None and as_vector(calpha).is_numeric and len(as_vector(calpha)) == 1:
        kind, multiplier = "given", float(as_floats(as_vector(calpha))[0])
    else:
        kind = "single-step" if calpha is None else _test_kind(calpha, context.env)
        multiplier = float(object.family(_METHODS.get(kind, "mvt")).multipliers(level)[0])
    below, above = (np.inf if object.side == way else multiplier * found.errors for way in (-1, 1))
    numbers = np.column_stack([found.values, found.values - below, found.values + above])
    table = matrix(numbers, object.names, ["Estimate", "lwr", "upr"])
    table = table.with_attr("conf.level", scalar(level)).with_attr("calpha", scalar(multiplier))
    is_joint = kind not in ("univariate", "none", "given")
    return hypotheses_value(object, "confint.glht", confint=table, familywise=is_joint)


def part(value: Value, *path: str) -> Vector:
    for name in path:
        value = as_vector(value).get(name) or NULL
    return as_vector(value)


def p_values_of(value: Value, own: LinearHypotheses) -> Floats:
    """A summary's own, or else the single-step ones."""
    found = as_floats(part(value, "test", "pvalues"))
    return found if len(found) else own.family("mvt").p_values(own.ratios)


@builtin("print.glht")
def print_glht(context: Context, x: Hypotheses, digits: int | None = None) -> Invisible:
    """Print hypotheses, or their tests, or their intervals.

    > capture.output(print(glht(lm(dist ~ speed, cars), "speed = 4")))[6]
    [1] "speed == 4    3.932"
    """
    value, style = context.value_of("x"), context.style.for_statistics(digits)
    if len(limits := part(value, "confint")):
        table = Matrix.from_value(limits)
        level, multiplier = (
            as_floats(as_vector(limits.attrs[n]))[0] for n in ("conf.level", "calpha")
        )
        scope = f"{100 * level:g}%{' family-wise' if part(value, 'familywise').data[0] else ''}"
        columns = dict(zip(text_items(table.columns or NULL), table.numbers.T, strict=True))
        context.write_lines(lines.interval_lines(x, columns, multiplier, scope, style))
    elif len(kind := part(value, "test", "type")):
        context.write_lines(lines.tested_lines(x, p_values_of(value, x), kind.data[0], style))
    else:
        context.write_lines(lines.estimate_lines(x, style))
    if value.inherits("summary.gtest"):
        context.write_lines(["Global Test:"])
        context.call("print", _global_test(part(value, "test")), digits=style.digits)
    return Invisible(value)


def _global_test(test: Vector) -> Frame:
    count, df = part(test, "df").items()
    row: dict[str, Wrappable] = {
        "Chisq": part(test, "SSH"),
        "DF": count,
        "Pr(>Chisq)": part(test, "pvalue"),
    }
    if math.isfinite(df):
        row = {"F": part(test, "fstat"), "DF1": count, "DF2": df, "Pr(>F)": part(test, "pvalue")}
    return Frame(row, [as_vector(wrap(cell)) for cell in row.values()])


@builtin("coef.glht")
def coef_glht(object: Hypotheses) -> Vector:
    """The estimate of each linear function.

    > coef(glht(lm(dist ~ speed, cars), "2 * speed = 0"))
    2 * speed
     7.864818
    """
    return doubles(object.quantities.values, object.names)


@builtin("vcov.glht")
def vcov_glht(object: Hypotheses) -> Vector:
    """The covariances of the linear functions.

    > vcov(glht(lm(dist ~ speed, cars), "speed = 0"))
              speed
    speed 0.1726509
    """
    return matrix(object.quantities.covariance, object.names, object.names)


@builtin("tidy.glht")
def tidy_glht(
    context: Context, x: Hypotheses, conf_int: bool = False, conf_level: Level = 0.95
) -> Frame:
    """A row for each hypothesis, with its test or its interval.

    > names(tidy(glht(lm(dist ~ speed, cars))))[1:3]
    [1] "contrast"   "null.value" "estimate"
    """
    value = context.value_of("x")
    columns: dict[str, Wrappable] = {"term": x.factors} if x.factors else {}
    pairs = zip(x.names, x.factors or x.names, strict=True)
    columns["contrast"] = [name.removeprefix(f"{factor}: ") for name, factor in pairs]
    if len(limits := part(value, "confint")):
        names = "estimate", "conf.low", "conf.high"
        return tibble_of(
            columns | dict(zip(names, Matrix.from_value(limits).numbers.T, strict=True))
        )
    columns |= {"null.value": x.targets, "estimate": x.quantities.values}
    columns["std.error"] = x.quantities.errors
    if conf_int:
        columns["conf.low"], columns["conf.high"] = x.family("mvt").limits(conf_level)
    is_plain = part(value, "test", "type").items() in (["none"], ["univariate"])
    columns["statistic"] = x.ratios
    return tibble_of(columns | {"p.value" if is_plain else "adj.p.value": p_values_of(value, x)})
