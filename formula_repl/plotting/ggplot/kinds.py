"""What each layer function means: a geom, a stat and a position, and the options they take."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import plotnine
from plotnine.positions.position import position

from formula_repl.errors import MustBeError, RxError
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments, Options, Reader
from formula_repl.plotting.ggplot.spec import Component, Host, component_in
from formula_repl.plotting.ggplot.stacking import Filled, Stacked
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import LARGEST_INTEGER, Value, scalar


class Kind(NamedTuple):
    geom: str
    stat: str = "identity"
    position: str = "identity"
    # ggplot2's default looks, where plotnine has others.
    looks: Mapping[str, Any] = MappingProxyType({})
    is_horizontal: bool = False


_BLUE = {"color": "#3366FF"}
_PLAIN_GEOMS = (
    "abline blank crossbar errorbar hline label line linerange path point pointrange polygon"
    " raster rect ribbon rug segment spoke step text tile vline"
).split()
_GEOMS = {name: Kind(name) for name in _PLAIN_GEOMS} | {
    "area": Kind("area", position="stack"),
    "bar": Kind("bar", "count", "stack"),
    "bin_2d": Kind("rect", "bin_2d"),
    "boxplot": Kind("boxplot", "boxplot", "dodge2"),
    "col": Kind("bar", position="stack"),
    "count": Kind("point", "sum"),
    "density": Kind("density", "density"),
    "density_2d": Kind("path", "density_2d", looks=_BLUE),
    "dotplot": Kind("dotplot", "bindot"),
    "errorbarh": Kind("errorbar", is_horizontal=True),
    "freqpoly": Kind("path", "bin"),
    "function": Kind("path", "function"),
    "histogram": Kind("bar", "bin", "stack"),
    "jitter": Kind("point", position="jitter"),
    "qq": Kind("point", "qq"),
    "qq_line": Kind("path", "qq_line"),
    "quantile": Kind("path", "quantile", looks=_BLUE),
    "smooth": Kind("smooth", "smooth", looks=_BLUE),
    "violin": Kind("violin", "ydensity", "dodge"),
}
_STATS = {kind.stat: kind for kind in _GEOMS.values()} | {
    "density": Kind("area", "density", "stack"),
    "ecdf": Kind("step", "ecdf"),
    "ellipse": Kind("path", "ellipse"),
    "identity": Kind("point"),
    "summary": Kind("pointrange", "summary"),
    "summary_bin": Kind("pointrange", "summary_bin"),
    "unique": Kind("point", "unique"),
}


def kind_of(component: Component, given: Arguments) -> Kind:
    kind = _find(component.variant, _GEOMS if component.family == "geom" else _STATS)
    if (geom := given.take("geom", read.text)) is not None:
        drawn = _find(geom, _GEOMS)
        kind = kind._replace(geom=drawn.geom, looks=drawn.looks)
    if kind.is_horizontal and "height" in given:
        given.left["width"] = given.left.pop("height")
    return kind._replace(stat=given.take("stat", read.text, kind.stat).lower())


def _find(name: str, kinds: Mapping[str, Kind]) -> Kind:
    found = kinds.get(name) or kinds.get(name.replace("2d", "_2d"))
    if found is None:
        raise RxError(f"there is no geom called '{name}'")
    return found


def _arrow(value: Value) -> plotnine.arrow:
    if (component := component_in(value)) is None or component.name != "arrow":
        raise MustBeError("made by arrow()")
    options = Arguments(component).options(
        {"angle": read.number, "length": read.length, "ends": read.text, "type": read.text}
    )
    return plotnine.arrow(**options | {"length": options.get("length", 18) / 72})


_WIDTH = {"width": read.number}
_LINE = {"lineend": read.one_of("butt round"), "arrow": _arrow}
_FATTEN = {"fatten": read.number}
_OUTLINE = {"outline_type": read.one_of("both upper lower full")}
_GEOM_OPTIONS: Mapping[str, Mapping[str, Reader]] = {
    **dict.fromkeys(("line", "path", "segment", "spoke"), _LINE),
    **dict.fromkeys(("area", "density", "ribbon"), _OUTLINE),
    "bar": _WIDTH | {"just": read.number},
    "boxplot": _WIDTH
    | _FATTEN
    | {"notch": read.flag, "notchwidth": read.number, "varwidth": read.flag}
    | {"outlier_color": read.single(read.colours), "outlier_size": read.number}
    | {"outlier_alpha": read.single(read.opacities), "outlier_stroke": read.number},
    "crossbar": _WIDTH | _FATTEN,
    "dotplot": {"stackdir": read.one_of("up down center centerwhole"), "dotsize": read.number},
    "errorbar": _WIDTH,
    "pointrange": _FATTEN,
    "rug": {"sides": read.text},
    "step": {"direction": read.one_of("hv vh mid")},
    "violin": _WIDTH | {"draw_quantiles": read.numbers},
}
_OUTLIER_MARKERS = {0: "s", 2: "^", 3: "+", 4: "x", 5: "D", 8: "*", 15: "s", 17: "^", 18: "D"}


def geom_options(kind: Kind, given: Arguments) -> Options:
    options = given.looks({"na_rm": read.flag, **_GEOM_OPTIONS.get(kind.geom, {})})
    if kind.geom in ("errorbar", "crossbar"):
        options.setdefault("width", None)
    if kind.geom == "smooth":
        options["legend_fill_ratio"] = 1
    if kind.geom == "boxplot":
        shape = given.take("outlier_shape", read.single(read.shapes), 19)
        options["outlier_shape"] = _OUTLIER_MARKERS.get(shape, "o")
        if shape == "":
            options["outlier_alpha"] = 0
        if not given.take("outliers", read.flag, True):
            options["outlier_shape"] = None
    return options


_DODGE = _WIDTH | {"preserve": read.one_of("total single")}
_STACK: Mapping[str, Reader] = {"vjust": read.number, "reverse": read.flag}
_POSITION_OPTIONS: Mapping[str, Mapping[str, Reader]] = {
    "identity": {},
    "dodge": _DODGE,
    "dodge2": _DODGE | {"padding": read.number, "reverse": read.flag},
    "stack": _STACK,
    "fill": _STACK,
    "nudge": {"x": read.number, "y": read.number},
    "jitter": _WIDTH | {"height": read.number},
    "jitterdodge": dict.fromkeys(("jitter_width", "jitter_height", "dodge_width"), read.number),
}


def make_position(kind: Kind, given: Arguments, host: Host) -> position:
    component = _position_asked(kind, given)
    if component.family != "position" or component.variant not in _POSITION_OPTIONS:
        raise RxError(f"there is no position called '{component.variant}'")
    own = Arguments(component)
    options = own.options(_POSITION_OPTIONS[component.variant])
    if component.variant.startswith("jitter"):
        # As in ggplot2, a jitter with no seed takes one number from the session's stream.
        seed = own.value("seed")
        if seed is None or as_vector(seed).na is not None:
            seed = host.call("sample.int", LARGEST_INTEGER, 1)
        options["random_state"] = int(read.number(seed)) % 2**32
    own.finish()
    stacker = {"stack": Stacked, "fill": Filled}.get(component.variant)
    made: position = (stacker or getattr(plotnine, component.name))(**options)
    return made


def _position_asked(kind: Kind, given: Arguments) -> Component:
    if nudges := {axis: by for axis in "xy" if (by := given.value(f"nudge_{axis}"))}:
        return Component("position_nudge", nudges)
    asked = given.value("position") or scalar(kind.position)
    if (component := component_in(asked)) is not None:
        return component
    name = read.one_of(" ".join(_POSITION_OPTIONS))(asked)
    reach = ("width", "height") if given.owner == "geom_jitter" else ()
    return Component(f"position_{name}", {k: v for k in reach if (v := given.value(k))})
