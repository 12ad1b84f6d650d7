"""The limits, breaks and labels that R code gives a scale."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from mizani.bounds import censor
from mizani.breaks import breaks_extended

from formula_repl.errors import MustBeError
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments, Options, Reader, Setting
from formula_repl.plotting.ggplot.second_axes import SecondAxis
from formula_repl.plotting.ggplot.spec import Component, Host, component_in
from formula_repl.plotting.ggplot.statistics import floats_in
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, doubles, scalar, strings
from formula_repl.values.environment import Function
from formula_repl.values.language import is_formula

_TRANSFORMS = "identity log log10 log2 log1p sqrt reverse logit probit reciprocal exp atanh asn"


def discrete_options(given: Arguments, setting: Setting) -> Options:
    limits = partial(_limits, setting=setting, items=_categories, vector=_levels_or_na)
    options = given.options({"limits": limits, "drop": read.flag, "na_translate": read.flag})
    if not options.get("na_translate", True):
        # plotnine heeds this for colours, but not for places.
        asked = options.get("limits", list)
        options["limits"] = lambda own: [
            level for level in (asked(own) if callable(asked) else asked) if not pd.isna(level)
        ]
    options |= _breaks(given, setting, text_items, lambda x: strings(map(str, x)))
    labels = given.left.get("labels")
    if labels is None or labels is NULL or _is_function(labels):
        return options | _labels(given, setting, _levels, "identity")
    texts, names = setting.letter(given.left.pop("labels")), as_vector(labels).names
    renamed = dict(zip(names or options.get("breaks") or (), texts, strict=False))

    def label(levels: Sequence[object]) -> list[str]:
        own = setting.letter(_levels(levels))
        if not renamed:
            return [*texts, *own[len(texts) :]][: len(own)]
        return [renamed.get(str(level), text) for level, text in zip(levels, own, strict=True)]

    return options | {"labels": label}


def _categories(value: Value) -> list[object]:
    """plotnine's missing category is NaN."""
    texts = zip(text_items(value), as_vector(value).missing(), strict=True)
    return [np.nan if is_missing else text for text, is_missing in texts]


def _levels_or_na(levels: Sequence[object]) -> Value:
    return strings(level if isinstance(level, str) else None for level in levels)


def _levels(levels: Sequence[object]) -> Value:
    return strings(map(_level, levels))


def _level(level: object) -> str:
    return level if isinstance(level, str) else "NA"


def continuous_options(given: Arguments, setting: Setting, variant: str) -> Options:
    limits = partial(_limits, setting=setting, items=read.pair, vector=doubles)
    options = given.options({"limits": limits}) | given.looks({"minor_breaks": read.numbers})
    given.refuse("rescaler")
    asked = given.value("transform", "trans")
    if asked or variant in ("log10", "sqrt", "reverse"):
        options["trans"] = read.one_of(_TRANSFORMS)(asked) if asked else variant
    if about := given.take("n_breaks", read.count):
        options["breaks"] = breaks_extended(about)
    options |= _breaks(given, setting, read.numbers, doubles)
    if {"trans", "breaks"} <= options.keys():
        # plotnine cannot place minor breaks on such a scale unless two major ones show.
        options.setdefault("minor_breaks", [])
    return options | _labels(given, setting, doubles, "format")


def _limits(value: Value, setting: Setting, items: Reader, vector: Callable[[Any], Value]) -> Any:
    """Given outright, or by a function of the data's own."""
    if not _is_function(value):
        return items(value)
    function = setting.host.function_from(value)
    return lambda own: items(setting.host.call(function, vector(own)))


def completed(limits: Any) -> Callable[[Sequence[float]], tuple[float, ...]]:
    """An NA is the data's own end. plotnine would transform that end a second time."""

    def complete(own: Sequence[float]) -> tuple[float, ...]:
        asked = zip(limits(own) if callable(limits) else limits, own, strict=True)
        return tuple(usual if end is None else end for end, usual in asked)

    return complete


def handle_out_of_bounds(made: Any, asked: Value | None, host: Host, *, is_place: bool) -> None:
    """Values are judged against the limits, and not after a gradient has rescaled them."""

    def bounded(x: Any, limits: Any) -> Any:
        if asked is None:
            return censor(np.asarray(x, float), limits)
        numbers = np.asarray(x, float), np.asarray(limits, float)
        return floats_in(host.call(host.function_from(asked), *numbers)).copy()

    def within_limits(x: Any, limits: Any = None) -> Any:
        inside = bounded(x, limits or made.final_limits)
        known, looks = ~np.isnan(inside), np.full(len(inside), made.na_value, dtype=object)
        if known.any():
            looks[known] = usual_map(inside[known], limits)
        return looks.tolist()

    if not is_place:
        usual_map, made.map = made.map, within_limits
    elif asked is not None:
        made.oob = bounded


def second_axis(value: Value, setting: Setting) -> SecondAxis:
    if is_formula(value):
        value = Component("sec_axis", {"transform": value}).to_value()
    if (component := component_in(value)) is None or component.name not in ("sec_axis", "dup_axis"):
        raise MustBeError("made by sec_axis() or dup_axis()")
    given, host = Arguments(component), setting.host
    function = host.function_from(given.value("transform", "trans") or scalar("identity"))
    title = None if component.name == "dup_axis" else ""
    if "name" in given:
        title = setting.title(given.left.pop("name"))
    breaks = _breaks(given, setting, read.numbers, doubles).get("breaks")
    labels = _labels(given, setting, doubles, "format")["labels"]
    given.finish()
    return SecondAxis(lambda x: floats_in(host.call(function, x)), title, breaks, labels)


def _breaks(
    given: Arguments, setting: Setting, items: Reader, vector: Callable[[Any], Value]
) -> Options:
    breaks, host = given.left.get("breaks"), setting.host
    if breaks is NULL:
        return {"breaks": []}
    if breaks is None or not _is_function(breaks):
        return given.looks({"breaks": items})
    function = host.function_from(given.left.pop("breaks"))
    return {"breaks": lambda limits: items(host.call(function, vector(limits)))}


def _labels(
    given: Arguments, setting: Setting, vector: Callable[[Any], Value], usual: str
) -> Options:
    labels, host = given.left.pop("labels", None), setting.host
    if labels is NULL:
        return {"labels": lambda breaks: [""] * len(breaks)}
    if labels is not None and not _is_function(labels):
        return {"labels": setting.letter(labels)}
    function = usual if labels is None else host.function_from(labels)

    def label(breaks: Sequence[object]) -> list[str]:
        texts = setting.letter(host.call(function, vector(breaks))) if len(breaks) else []
        return [text.strip() for text in texts]

    return {"labels": label}


def _is_function(value: Value) -> bool:
    return isinstance(value, Function) or is_formula(value)
