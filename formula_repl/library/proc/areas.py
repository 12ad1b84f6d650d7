"""`roc`, the area under its curve, and that area's interval and test."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError, warn
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.settings import option_names, require_known, settings_of
from formula_repl.library.proc.curves import Roc, curve_of, others_of
from formula_repl.library.proc.plots import PLOT_OPTIONS, draw_curve
from formula_repl.models.classical.htest import Alternative, Question, htest
from formula_repl.models.diagnostics.roc import Curve, Difference
from formula_repl.numerics.distributions.tails import normal_two_sided, t_multiplier, t_two_sided
from formula_repl.numerics.sums import quantiles
from formula_repl.runtime.builtins.converters import Dot, Dots, Doubles, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, doubles_or_na, list_of, scalar
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import member

_MOST_RESAMPLES = 1_000_000


@dataclass(frozen=True)
class Area:
    partial_auc: Doubles | None = None
    partial_auc_focus: Literal["specificity", "sensitivity"] = "specificity"
    partial_auc_correct: bool = False
    conf_level: Level = 0.95
    method: Literal["delong", "bootstrap"] | None = None
    boot_n: int = 2000
    progress: str = ""

    @property
    def is_partial(self) -> bool:
        return self.partial_auc is not None and self.partial_auc.tolist() != [0]

    def under(self, curve: Curve, scale: float) -> float:
        if self.partial_auc is None or not self.is_partial:
            return scale * curve.area
        ends = np.sort(self.partial_auc) / scale
        if len(ends) != 2 or not 0 <= ends[0] < ends[1] <= 1:
            raise RxError(f"'partial.auc' must be two different numbers from 0 to {scale:g}")
        low, high = ends.tolist()
        area = curve.partial_area(low, high, of_sensitivity=self.partial_auc_focus == "sensitivity")
        if self.partial_auc_correct:
            # McClish's scale, on which chance has a half.
            chance = (high - low) * (1 - (low + high) / 2)
            area = (1 + (area - chance) / (high - low - chance)) / 2
        return scale * area


@dataclass(frozen=True)
class Extras:
    auc: bool = True
    ci: bool = False
    plot: bool = False


_AREA = option_names(Area)


@builtin("roc")
def roc(context: Context, dots: LazyDots) -> Vector:
    """The ROC curve of a predictor: `roc(response, predictor)`, or a formula and its data.

    The response's first level is the controls', unless `levels` says otherwise. `direction` is
    "<" if cases score higher; by default the medians decide. `ci = TRUE` adds the area's interval,
    and `plot = TRUE` draws the curve.

    > roc(mtcars$vs, mtcars$mpg, quiet = TRUE)$auc
    Area under the curve: 0.9107
    """
    found = curve_of(context, dots, [*_AREA, *option_names(Extras), *PLOT_OPTIONS])
    others = others_of(dots)
    area, extras = settings_of(context, Area, others), settings_of(context, Extras, others)
    added = {"auc": _area_value(found, area)} if extras.auc else {}
    added |= {"ci": _interval(context, found, area)} if extras.ci else {}
    parts = dict(zip(found.value.names or (), found.value.data, strict=True)) | added
    value = list_of(parts.values(), parts).with_class("roc")
    value = value.with_attr("data.names", found.value.attrs["data.names"])
    if extras.plot:
        drawn = Dots([dot for dot in others if dot.name in PLOT_OPTIONS])
        draw_curve(context, found._replace(value=value), drawn)
    return value


def _given_curve(context: Context, dots: LazyDots) -> tuple[Roc, Area]:
    """From a curve or an area, or else from what `roc` takes."""
    others = Dots([dot for dot in others_of(dots) if dot.name != "roc"])
    first = next((promise.force() for name, promise in dots if name in (None, "roc")), NULL)
    if not (first.inherits("roc") or first.inherits("auc")):
        return curve_of(context, dots, _AREA), settings_of(context, Area, others)
    require_known(context, others, _AREA)
    own = as_vector(first if first.inherits("auc") else member(first, "auc"))
    kept = Dots([*(Dot(*pair) for pair in own.attrs.items()), *others])
    return Roc.from_value(first), settings_of(context, Area, kept)


def _area_value(found: Roc, area: Area) -> Vector:
    attrs: dict[str, Value] = {"partial.auc": scalar(False)}
    if area.partial_auc is not None and area.is_partial:
        attrs = {
            "partial.auc": doubles(np.sort(area.partial_auc)[::-1]),
            "partial.auc.focus": scalar(area.partial_auc_focus),
            "partial.auc.correct": scalar(area.partial_auc_correct),
        }
    attrs |= {"percent": scalar(found.scale == 100), "roc": found.value}
    return (
        doubles([area.under(found.curve, found.scale)])
        .with_attrs(attrs)
        .with_class("auc", "numeric")
    )


@builtin("auc")
def auc(context: Context, dots: LazyDots) -> Vector:
    """The area under a curve from `roc`, or under that of a response and a predictor.

    `partial.auc` gives the range of specificity, or of `partial.auc.focus`, to cover.

    > auc(mtcars$vs, mtcars$mpg, quiet = TRUE)
    Area under the curve: 0.9107
    """
    return _area_value(*_given_curve(context, dots))


@builtin("Ops.auc", "Math.auc", "Ops.ci.auc", "Math.ci.auc")
def on_plain_numbers(context: Context, dots: Dots) -> Value:
    """Arithmetic on an area or its interval gives plain numbers."""
    plain = [(n, as_vector(v).bare() if {"auc", "ci.auc"} & {*v.classes} else v) for n, v in dots]
    return context.call_with(context.generic, plain)


def _interval(context: Context, found: Roc, area: Area) -> Vector:
    curve, tail = found.curve, (1 - area.conf_level) / 2
    if area.method == "delong" and area.is_partial:
        raise RxError("DeLong's interval is for the whole area", hint='Use method = "bootstrap".')
    if is_resampled := area.method == "bootstrap" or area.is_partial:
        if not 1 <= area.boot_n <= _MOST_RESAMPLES:
            raise RxError(f"'boot.n' must be from 1 to {_MOST_RESAMPLES}")
        areas = [area.under(_resampled(context, curve), found.scale) for _ in range(area.boot_n)]
        limits = quantiles(np.array(areas), [tail, 0.5, 1 - tail])
    else:
        reach = t_multiplier(area.conf_level, math.inf) * math.sqrt(curve.variance)
        limits = found.scale * np.clip([curve.area - reach, curve.area, curve.area + reach], 0, 1)
    if curve.area == 1:
        warn("the interval of an area of 1 is always 1-1, and can mislead")
    attrs: dict[str, Value] = {
        "conf.level": scalar(area.conf_level),
        "method": scalar("bootstrap" if is_resampled else "delong"),
        "boot.n": scalar(area.boot_n),
        "auc": _area_value(found, area),
    }
    return doubles_or_na(limits).with_attrs(attrs).with_class("ci.auc", "ci", "numeric")


def _resampled(context: Context, curve: Curve) -> Curve:
    """With as many controls and cases as it had."""
    controls, cases = (
        scores[as_vector(context.call("sample.int", len(scores), replace=True)).data - 1]
        for scores in (curve.controls, curve.cases)
    )
    return Curve(controls, cases, curve.is_rising)


@builtin("ci.auc", "ci")
def ci_auc(context: Context, dots: LazyDots) -> Vector:
    """An interval for the area under a curve: DeLong's, or with `method = "bootstrap"` resampled.

    > ci.auc(mtcars$vs, mtcars$mpg, quiet = TRUE)
    95% CI: 0.8116-1 (DeLong)
    """
    return _interval(context, *_given_curve(context, dots))


def _figure(number: float, digits: int, area: Value) -> str:
    is_percent = text_items(as_vector(area).attrs.get("percent", NULL)) == ["TRUE"]
    text = "NA" if math.isnan(number) else format_number(number, min(max(digits, 1), 22))
    return text + "%" * is_percent


@builtin("print.auc")
def print_auc(context: Context, x: Vector, digits: int = 4) -> Invisible:
    """Show the area under a curve."""
    title, ends = "Area under the curve", as_floats(as_vector(x.attrs.get("partial.auc", NULL)))
    if len(ends) == 2:
        focus, is_corrected = (
            "".join(text_items(x.attrs.get(f"partial.auc.{n}", NULL))) for n in ("focus", "correct")
        )
        span = "-".join(_figure(end, 7, x) for end in ends.tolist())
        kind = "Corrected partial" if is_corrected == "TRUE" else "Partial"
        title = f"{kind} area under the curve ({focus} {span})"
    context.write_lines(f"{title}: {_figure(area, digits, x)}" for area in as_floats(x).tolist())
    return Invisible(x)


@builtin("print.ci.auc")
def print_interval(context: Context, x: Vector, digits: int = 4) -> Invisible:
    """Show the interval of an area."""
    if len(x) != 3 or not x.attrs.keys() >= {"conf.level", "method", "boot.n", "auc"}:
        raise RxError("'x' must be the result of ci.auc()")
    level, count = (as_floats(as_vector(x.attrs[name]))[0] for name in ("conf.level", "boot.n"))
    is_delong = text_items(x.attrs["method"]) == ["delong"]
    method = "DeLong" if is_delong else f"{count:.0f} stratified bootstrap replicates"
    low, _, high = (_figure(limit, digits, x.attrs["auc"]) for limit in as_floats(x).tolist())
    context.write_lines([f"{100 * level:g}% CI: {low}-{high} ({method})"])
    return Invisible(x)


@builtin("print.roc")
def print_roc(context: Context, x: Roc, digits: int = 4, call: bool = True) -> Invisible:
    """Show a curve's data, and the area under it."""
    if call:
        code = text_items(context.call("deparse", member(x.value, "call")))
        context.write_lines(["", "Call:", "".join(code), ""])
    groups = [f"{len(x.curve.controls)} controls", f"{len(x.curve.cases)} cases"]
    names, levels = (
        text_items(x.value.attrs.get("data.names", NULL)),
        text_items(member(x.value, "levels")),
    )
    if len(levels) == len(names) == 2:
        groups = [
            f"{group} ({names[0]} {level})" for group, level in zip(groups, levels, strict=True)
        ]
        groups[0] = f"{names[1]} in {groups[0]}"
    context.write_lines([f"Data: {groups[0]} {'<' if x.curve.is_rising else '>'} {groups[1]}."])
    for name in ("auc", "ci"):
        if name in (x.value.names or ()):
            context.call("print", member(x.value, name), digits=digits)
    return Invisible(x.value)


@builtin("roc.test")
def roc_test(
    context: Context,
    roc1: Roc,
    roc2: Roc,
    method: NoEffect[Literal["delong"]] = "delong",
    *,
    alternative: Alternative = "two.sided",
    paired: bool | None = None,
    conf_level: Level = 0.95,
) -> Vector:
    """DeLong's test that the areas under two curves are equal. Curves of one response are paired.

    > a <- roc(mtcars$vs, mtcars$mpg, quiet = TRUE); b <- roc(mtcars$vs, mtcars$qsec, quiet = TRUE)
    > round(roc.test(a, b)$p.value, 4)
    [1] 0.4793
    """
    pair = roc1, roc2
    if any(
        len(as_vector(as_vector(member(r.value, "auc")).attrs.get("partial.auc", NULL))) > 1
        for r in pair
    ):
        raise RxError("DeLong's test is for whole areas")
    first, second = (text_items(member(r.value, "original.response")) for r in pair)
    can_pair = bool(first) and first == second
    can_pair &= text_items(member(roc1.value, "levels")) == text_items(member(roc2.value, "levels"))
    if paired and not can_pair:
        raise RxError("the curves cannot be paired, since their responses differ")
    curves = (
        _on_shared_rows(roc1, roc2)
        if (is_paired := can_pair and paired is not False)
        else [r.curve for r in pair]
    )
    estimate, error, df = Difference.of(*curves, is_paired=is_paired)
    statistic = (
        estimate / error if error else 0.0 if not estimate else math.copysign(math.inf, estimate)
    )
    tail = (normal_two_sided(statistic) if is_paired else t_two_sided(statistic, df)) / 2
    tails = (tail, 1 - tail) if statistic < 0 else (1 - tail, tail)
    reach = t_multiplier(conf_level, math.inf) * error
    limits = doubles([estimate - reach, estimate + reach]).with_attr(
        "conf.level", scalar(conf_level)
    )
    return htest(
        statistic={"Z" if is_paired else "D": statistic},
        **{"conf_int": limits} if is_paired else {"parameter": {"df": df}},
        p_value=Question("", alternative).p_value(*tails),
        estimate={
            f"AUC of roc{n}": r.scale * c.area for n, r, c in zip((1, 2), pair, curves, strict=True)
        },
        null_value={"difference in AUC": 0.0},
        alternative=alternative,
        method=f"DeLong's test for two {'correlated ' * is_paired}ROC curves",
        data_name=" and ".join(deparse(context.code_of(n) or Name(n)) for n in ("roc1", "roc2")),
    )


def _on_shared_rows(*pair: Roc) -> list[Curve]:
    """Each predictor may have had NA in rows of its own."""
    scores = np.array([as_floats(as_vector(member(r.value, "original.predictor"))) for r in pair])
    labels = np.array(text_items(member(pair[0].value, "original.response")), dtype=object)
    is_known = ~np.isnan(scores).any(axis=0)
    controls, cases = (
        is_known & (labels == level) for level in text_items(member(pair[0].value, "levels"))
    )
    if not (controls.any() and cases.any()):
        raise RxError("the curves share no controls, or no cases")
    return [
        Curve(own[controls], own[cases], r.curve.is_rising)
        for own, r in zip(scores, pair, strict=True)
    ]
