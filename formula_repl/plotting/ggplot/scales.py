"""Scales: those that R code asks for, and ggplot2's defaults for the rest."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd
import plotnine
from mizani.bounds import rescale_mid
from plotnine.mapping.aes import aes_to_scale
from plotnine.scales.scale import scale
from plotnine.scales.scales import Scales, scale_type

from formula_repl.errors import MustBeError, RxError, advise
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import LOOKS, Arguments, Options, Setting
from formula_repl.plotting.ggplot.dates import date_options
from formula_repl.plotting.ggplot.limits_and_breaks import (
    completed,
    continuous_options,
    discrete_options,
    handle_out_of_bounds,
    second_axis,
)
from formula_repl.plotting.ggplot.palettes import gradient
from formula_repl.plotting.ggplot.spec import Component
from formula_repl.plotting.ggplot.steps import X_AESTHETICS
from formula_repl.plotting.ggplot.themes import make_guide
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, strings

AnyScale: TypeAlias = "scale[Any, Any, Any, Any]"

_DISCRETE = ("discrete", "ordinal", "manual", "hue", "grey", "brewer", "viridis_d")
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
    # For each scale that is given dates or times, which.
    dated: Mapping[str, str]

    def add_defaults(self, data: pd.DataFrame, aesthetics: Any) -> None:
        for name in aesthetics or ():
            family = "x" if name in X_AESTHETICS else aes_to_scale(name)
            if family in ("x", "y", *LOOKS) and not self.get_scales(family):
                self._add(family, self.dated.get(family) or scale_type(data[name]))

    def add_missing(self, aesthetics: Any) -> None:
        for name in aesthetics:
            if not self.get_scales(name):
                self._add(name, self.dated.get(name, "continuous"))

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
        options |= discrete_options(given, setting)
    elif variant in ("date", "datetime"):
        options |= date_options(given, setting, variant)
    else:
        options |= continuous_options(given, setting, variant)
    is_numeric, second = variant not in (*_DISCRETE, "date", "datetime"), {}
    out_of_bounds = given.value("oob") if is_numeric else None
    if variant not in _DISCRETE and (limits := options.get("limits")):
        options["limits"] = completed(limits) if callable(limits) or None in limits else limits
    if aesthetic in ("x", "y"):
        options |= given.looks({"expand": _expansion})
        if is_numeric:
            second = given.looks({"sec_axis": partial(second_axis, setting=setting)})
    else:
        options |= given.looks({"guide": partial(make_guide, setting=setting)})
        options |= {"na_value": "blank"} if aesthetic == "linetype" else {}
        options |= given.looks({"na_value": read.single(LOOKS[aesthetic])})
    given.finish()
    if aesthetic == "x":
        options["aesthetics"] = [*X_AESTHETICS, "xintercept"]
    made = getattr(plotnine, f"scale_{aesthetic}_{name}")(**options)
    if variant not in _DISCRETE:
        handle_out_of_bounds(made, out_of_bounds, setting.host, is_place=aesthetic in ("x", "y"))
    if second:
        made.second_axis = second["sec_axis"]
    return cast(AnyScale, made)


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
    if variant in ("date", "datetime"):
        return "continuous", reach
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


def _expansion(value: Value) -> tuple[float, ...]:
    if len(value) not in (2, 4):
        raise MustBeError("two or four numbers")
    return tuple(np.resize(read.numbers(value), 4).tolist())
