"""Scales: those that R code asks for, and ggplot2's defaults for the rest."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
import plotnine
from mizani.bounds import rescale_mid
from mizani.breaks import breaks_extended
from plotnine.mapping.aes import aes_to_scale
from plotnine.scales.scale import scale
from plotnine.scales.scales import Scales, scale_type

from formula_repl.errors import RxError, advise
from formula_repl.plotting.base.scales import date_labels
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import LOOKS, Arguments, Options, Reader, Setting
from formula_repl.plotting.ggplot.columns import to_column
from formula_repl.plotting.ggplot.palettes import gradient
from formula_repl.plotting.ggplot.spec import Component
from formula_repl.plotting.ggplot.steps import X_AESTHETICS
from formula_repl.plotting.ggplot.themes import make_guide
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, doubles, strings
from formula_repl.values.environment import Function
from formula_repl.values.language import is_formula

AnyScale: TypeAlias = "scale[Any, Any, Any, Any]"

_DISCRETE = ("discrete", "ordinal", "manual", "hue", "grey", "brewer", "viridis_d")
_TRANSFORMS = "identity log log10 log2 log1p sqrt reverse logit probit reciprocal exp atanh asn"
_USUAL_VALUES: Mapping[str, Sequence[float | str]] = {
    "shape": (16, 17, 15, 3, 7, 8, 0, 1, 2, 4, 5, 6, 9, 10, 11, 12, 13, 14, 18),
    "linetype": "solid 22 42 44 13 1343 73 2262 12223242 F282 F4448444 224282F2 F1".split(),
}
_GRADIENT_ENDS = {"low": "#132B43", "high": "#56B1F7"}
_DIVERGING_ENDS = {"low": "#832424", "mid": "#FFFFFF", "high": "#3A3A98"}
_BREWER = {
    "qual": "Accent Dark2 Paired Pastel1 Pastel2 Set1 Set2 Set3".split(),
    "div": "BrBG PiYG PRGn PuOr RdBu RdGy RdYlBu RdYlGn Spectral".split(),
    "seq": (
        "Blues BuGn BuPu GnBu Greens Greys Oranges OrRd PuBu PuBuGn PuRd Purples RdPu Reds"
        " YlGn YlGnBu YlOrBr YlOrRd"
    ).split(),
}
_VIRIDIS = {"A": "magma", "B": "inferno", "C": "plasma", "D": "viridis", "E": "cividis"}


class UsualScales(Scales):
    """A plot's scales. An aesthetic that has none gets ggplot2's default."""

    setting: Setting

    def add_defaults(self, data: pd.DataFrame, aesthetics: Any) -> None:
        for name in aesthetics or ():
            family = "x" if name in X_AESTHETICS else aes_to_scale(name)
            if family in ("x", "y", *LOOKS) and not self.get_scales(family):
                self._add(family, scale_type(data[name]))

    def add_missing(self, aesthetics: Any) -> None:
        for name in aesthetics:
            if not self.get_scales(name):
                self._add(name, "continuous")

    def _add(self, aesthetic: str, kind: str) -> None:
        if aesthetic in _USUAL_VALUES and kind == "continuous":
            hint = "Make it a factor first, with factor()."
            raise RxError(f"a continuous variable cannot be mapped to {aesthetic}", hint=hint)
        self.append(make_scale(Component(f"scale_{aesthetic}_{kind}", {}), self.setting))


def make_scale(component: Component, setting: Setting) -> AnyScale:
    aesthetic, _, variant = component.variant.replace("linewidth", "size").partition("_")
    if aesthetic == "radius":
        aesthetic, variant = "size", "radius"
    variant = variant or ("discrete" if aesthetic in _USUAL_VALUES else "continuous")
    given = Arguments(component)
    given.value("name")  # It is among the plot's titles.
    if variant == "identity":
        given.finish()
        return _identity(aesthetic)
    name, options = _palette(aesthetic, variant, given)
    if variant in _DISCRETE:
        options |= _discrete(given, setting)
    elif variant in ("date", "datetime"):
        options |= _dated(given)
    else:
        options |= _continuous(given, setting, variant)
    if aesthetic in ("x", "y"):
        options |= given.looks({"expand": _expansion})
    else:
        options |= given.looks({"guide": partial(make_guide, setting=setting)})
        options |= given.looks({"na_value": read.single(LOOKS[aesthetic])})
    given.finish()
    if aesthetic == "x":
        options["aesthetics"] = [*X_AESTHETICS, "xintercept"]
    made: AnyScale = getattr(plotnine, f"scale_{aesthetic}_{name}")(**options)
    return made


def _identity(aesthetic: str) -> AnyScale:
    made: Any = getattr(plotnine, f"scale_{aesthetic}_identity")()
    if aesthetic in ("color", "fill"):
        made.map = lambda x, limits=None: read.colours(strings(map(str, x)))
    return cast(AnyScale, made)


def _palette(aesthetic: str, variant: str, given: Arguments) -> tuple[str, Options]:
    """The last word of the plotnine scale's name, and the options that choose its values."""
    if variant == "manual":
        return variant, {"values": _manual_values(aesthetic, given)}
    if aesthetic in _USUAL_VALUES:
        return "manual", {"values": list(_USUAL_VALUES[aesthetic])}
    if aesthetic in ("color", "fill"):
        return _colour_palette(variant, given)
    if aesthetic in ("x", "y"):
        known = {"ordinal": "discrete", "date": "datetime"}.get(variant, variant)
        return known if known in ("discrete", "datetime") else "continuous", {}
    reach = given.looks({"max_size": read.positive} if variant == "area" else {"range": read.pair})
    return "ordinal" if variant == "discrete" else variant, reach


def _manual_values(aesthetic: str, given: Arguments) -> object:
    if (values := given.value("values")) is None:
        raise RxError(f"{given.owner}() needs 'values'")
    items, names = LOOKS[aesthetic](values), as_vector(values).names
    return dict(zip(names, items, strict=True)) if names else items


def _colour_palette(variant: str, given: Arguments) -> tuple[str, Options]:
    if variant in ("discrete", "hue"):
        return "hue", given.looks(dict.fromkeys(("c", "l", "direction"), read.number))
    if variant == "grey":
        return variant, given.looks({"start": read.number, "end": read.number})
    if variant in ("brewer", "distiller"):
        return variant, _brewer(given, -1 if variant == "distiller" else 1)
    if variant in ("ordinal", "viridis_c", "viridis_d"):
        option = given.take("option", read.text, "D")
        name = option if option in _VIRIDIS.values() else _VIRIDIS.get(option.upper(), "viridis")
        name += "_r" if given.take("direction", read.number, 1) < 0 else ""
        return "cmap" if variant == "viridis_c" else "cmap_d", {"cmap_name": name}
    if variant == "datetime":
        return variant, {}
    if variant == "gradientn":
        stops = given.take("colors", read.colours) or list(_GRADIENT_ENDS.values())
        return variant, {"colors": gradient(stops, given.take("values", read.numbers))}
    ends = _DIVERGING_ENDS if variant == "gradient2" else _GRADIENT_ENDS
    ends = ends | given.looks(dict.fromkeys(ends, read.single(read.colours)))
    options: Options = {"colors": gradient(list(ends.values()))}
    if variant == "gradient2":
        options["rescaler"] = partial(rescale_mid, mid=given.take("midpoint", read.number, 0))
    return "gradientn", options


def _brewer(given: Arguments, direction: int) -> Options:
    palette = given.take("palette", read.element, 1)
    numbered = dict(enumerate(_BREWER[given.take("type", read.one_of("seq div qual"), "seq")], 1))
    kinds = {name: kind for kind, names in _BREWER.items() for name in names}
    if (name := numbered.get(palette, palette)) not in kinds:
        advise(f"'{palette}' is not a Brewer palette, so Greens is used")
        name = "Greens"
    direction = int(given.take("direction", read.number, direction))
    return {"type": kinds[name], "palette": name, "direction": direction}


def _discrete(given: Arguments, setting: Setting) -> Options:
    options = given.options({"limits": text_items, "drop": read.flag, "na_translate": read.flag})
    options |= _breaks(given, setting, text_items, lambda x: strings(map(str, x)))
    labels = given.left.get("labels")
    if labels is None or labels is NULL or _is_function(labels):
        return options | _labels(given, setting, lambda x: strings(map(_level, x)), "identity")
    texts, names = setting.letter(given.left.pop("labels")), as_vector(labels).names
    renamed = dict(zip(names or options.get("breaks") or (), texts, strict=False))

    def label(levels: Sequence[object]) -> list[str]:
        own = setting.letter(strings(map(_level, levels)))
        if not renamed:
            return [*texts, *own[len(texts) :]][: len(own)]
        return [renamed.get(str(level), text) for level, text in zip(levels, own, strict=True)]

    return options | {"labels": label}


def _level(level: object) -> str:
    return level if isinstance(level, str) else "NA"


def _continuous(given: Arguments, setting: Setting, variant: str) -> Options:
    options = given.options({"limits": read.pair}) | given.looks({"minor_breaks": read.numbers})
    given.refuse("oob", "rescaler")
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


def _dated(given: Arguments) -> Options:
    def moments(value: Value) -> list[object]:
        return [None if pd.isna(moment) else moment for moment in to_column(as_vector(value))]

    def label(breaks: Sequence[datetime]) -> list[str]:
        return date_labels(pd.DatetimeIndex(list(breaks)).tz_localize(None).to_numpy())

    readers: Mapping[str, Reader] = {"date_breaks": read.text, "date_labels": read.text}
    options = given.options({"limits": moments}) | given.looks({**readers, "breaks": moments})
    return options if "date_labels" in options else options | {"labels": label}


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


def _expansion(value: Value) -> tuple[float, ...]:
    if len(value) not in (2, 4):
        raise RxError("must be two or four numbers")
    return tuple(np.resize(read.numbers(value), 4).tolist())
