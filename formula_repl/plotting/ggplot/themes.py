"""Themes and guides. All of it is looks, so whatever plotnine cannot do is only a warning."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import plotnine
from plotnine.themes.themeable import themeable

from formula_repl.errors import MustBeError, RequirementError, RxError
from formula_repl.plotting.fonts import USUAL_FONT, font_for, is_wide
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import LOOKS, Arguments, Options, Reader, Setting
from formula_repl.plotting.ggplot.geoms import (
    FONT_SCALE,
    LINE_POINTS,
    face_of,
    justification,
)
from formula_repl.plotting.ggplot.spec import Component, component_in, standard_name
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Value, doubles, scalar

_SIDES = ("top", "right", "bottom", "left")
_TEXT_WORDS = ("text", "title", "caption", "tag")
_LINE_STYLES = {"blank": "None", "solid": "solid", "dotted": "dotted", "dotdash": "dashdot"}
_COLOUR = read.single(read.colours)


def make_theme(
    components: Sequence[Component], size: tuple[float, float], font: str
) -> plotnine.theme:
    """A complete theme, such as `theme_bw()`, replaces everything before it."""
    start = max(place for place, part in enumerate(components) if part.variant)
    given = Arguments(components[start])
    options = given.looks({"base_size": read.positive, "base_family": _family})
    given.finish()
    base_size = options.pop("base_size", 11)
    changes = [_changes(part, base_size, size) for part in components[start + 1 :]]
    for text in (change["text"] for change in changes if "text" in change):
        # In plotnine this would make all text one size. In ggplot2 it keeps its proportions.
        base_size = text.properties.pop("size", base_size)
    theme: plotnine.theme = getattr(plotnine, components[start].name)(
        base_size, options.get("base_family", font)
    )
    theme += plotnine.theme(figure_size=size, **_like_ggplot2(theme, base_size))
    for change in changes:
        theme += plotnine.theme(**change)
    return theme


def narrow_text(theme: plotnine.theme) -> None:
    """Make each text take the room that it does in R, so that what fits there is not cut off."""
    usual = theme.getp(("text", "family"), USUAL_FONT)
    for part in theme.themeables.values():
        element = part.theme_element
        if isinstance(element, plotnine.element_text) and "size" in element.properties:
            is_narrowed = is_wide(element.properties.get("family", usual))
            element.properties["size"] *= FONT_SCALE if is_narrowed else 1


def _like_ggplot2(theme: plotnine.theme, base_size: float) -> Options:
    """Where plotnine's complete themes differ from ggplot2's."""
    half_line = base_size / 2
    around: Any = dict.fromkeys("trbl", half_line)
    changes: Options = {
        "plot_title": plotnine.element_text(ha="left"),
        "legend_text": plotnine.element_text(ma="left", margin=around),
        "legend_title": plotnine.element_text(ma="left", margin={"b": half_line, "r": half_line}),
        "legend_margin": base_size / 3,
        "legend_spacing": 1.5 * base_size,
    }
    if isinstance(theme, plotnine.theme_light | plotnine.theme_linedraw):
        changes["legend_key"] = plotnine.element_rect(color="none")
    if type(theme) in (plotnine.theme_bw, plotnine.theme_minimal):
        for lines in ("panel_grid_major", "panel_grid_minor"):
            changes[lines] = plotnine.element_line(color="#EBEBEB")
    return changes


def _changes(component: Component, base_size: float, size: tuple[float, float]) -> Options:
    def share_of_width(value: Value) -> float:
        return read.length(value) / 72 / size[0]

    given, known = Arguments(component), themeable.registry()
    readers: dict[str, Reader] = {
        "aspect_ratio": read.positive,
        "legend_position": partial(_place, "none left right bottom top inside"),
        "legend_position_inside": read.pair,
        "legend_justification": partial(_place, "center left right bottom top"),
        **dict.fromkeys(("legend_direction", "legend_box"), read.one_of("horizontal vertical")),
        **{f"plot_{part}_position": read.one_of("panel plot") for part in ("title", "caption")},
        **{f"legend_key_{part}": read.length for part in ("size", "width", "height")},
        **{f"panel_spacing{axis}": share_of_width for axis in ("", "_x", "_y")},
        "plot_margin": _margin,
    }
    for name, value in given.left.items():
        element = component_in(value)
        if element and element.family == "element" and name in known and name not in readers:
            readers[name] = partial(_element, name, base_size)
    changes = given.looks(readers)
    given.finish()
    if margins := changes.pop("plot_margin", None):
        changes |= {f"plot_margin_{side}": margins[side[0]] / 72 / size[0] for side in _SIDES}
    return changes


def _place(choices: str, value: Value) -> object:
    if value.type_name != "character":
        return read.pair(value)
    return (
        tuple(map(justification, text_items(value)))
        if len(value) == 2
        else read.one_of(choices)(value)
    )


def _family(value: Value) -> str:
    return font_for(read.text(value))


def _margin(value: Value) -> Options:
    if (component := component_in(value)) is not None:
        given = Arguments(component)
        units = given.value("unit") or scalar("pt")
        value = doubles(given.take(side[0], read.number, 0) for side in _SIDES)
        value = value.with_attr("units", units)
    if len(value) != len(_SIDES):
        raise MustBeError("made by margin()")
    return {side[0]: length for side, length in zip(_SIDES, read.points(value), strict=True)}


def _element(name: str, base_size: float, value: Value) -> object:
    component = component_in(value)
    assert component is not None
    given = Arguments(component)
    if component.variant == "blank" and name != "text":
        return plotnine.element_blank()
    if (component.variant == "text") != any(word in name for word in _TEXT_WORDS):
        raise RequirementError(f"must not be {component.name}()")
    options = _text(name, base_size, given) if component.variant == "text" else _stroke(given)
    given.finish()
    return getattr(plotnine, component.name)(**options)


def _text(name: str, base_size: float, given: Arguments) -> Options:
    def size(value: Value) -> float:
        return read.positive(value) * (base_size if value.inherits("rel") else 1)

    options = given.looks(
        {"color": _COLOUR, "size": size, "family": _family, "margin": _margin}
        | {"face": read.element, "angle": read.number}
        | {"hjust": read.number, "vjust": read.number, "lineheight": read.positive}
    )
    if "face" in options:
        bold, italic = face_of(options.pop("face"))
        options |= {"weight": "bold" if bold else "normal"}
        options |= {"style": "italic" if italic else "normal"}
    if name in ("axis_text", "axis_text_x"):
        # matplotlib aligns a label after turning it, and R before.
        options.pop("vjust", None)
        if abs(options.get("angle", 0)) == 90:
            options.pop("hjust", None)
    return options


def _stroke(given: Arguments) -> Options:
    fill = {"fill": _COLOUR} if given.owner == "element_rect" else {}
    options = given.looks(
        {"color": _COLOUR, "linetype": read.single(read.line_types), **fill}
        | {"linewidth": read.number, "size": read.number}
    )
    if (width := options.pop("linewidth", options.pop("size", None))) is not None:
        options["size"] = width * LINE_POINTS
    if "linetype" in options:
        # plotnine's themes would read a dash pattern as one line type for each panel.
        options["linetype"] = _LINE_STYLES.get(options["linetype"], "dashed")
    return options


def make_guides(asked: Mapping[str, Value], setting: Setting) -> plotnine.guides:
    given = Arguments(Component("guides", asked))
    readers = dict.fromkeys(LOOKS.keys() - {"linewidth"}, partial(make_guide, setting=setting))
    chosen = given.looks(readers)
    given.finish()
    return plotnine.guides(**{name: guide or "none" for name, guide in chosen.items()})


def make_guide(value: Value, setting: Setting) -> Any:
    """None hides the guide."""
    component = component_in(value)
    if value.type_name == "logical" and not read.flag(value):
        return None
    if component is None:
        component = Component(f"guide_{standard_name(read.text(value))}", {})
    if component.name == "guide_none":
        return None
    if component.name not in ("guide_legend", "guide_colorbar"):
        raise RxError('must be a legend, a colour bar or "none"')
    given = Arguments(component)
    readers: dict[str, Reader] = {"reverse": read.flag, "order": read.count}
    if component.name == "guide_legend":
        readers |= {"nrow": read.count, "ncol": read.count, "byrow": read.flag}
        readers["override_aes"] = _overrides
    options = given.looks(readers)
    if "title" in given:
        options["title"] = setting.title(given.left.pop("title"))
    given.finish()
    return getattr(plotnine, component.name)(**options)


def _overrides(value: Value) -> Options:
    parts = as_vector(value)
    named = {standard_name(name): parts.element(i) for i, name in enumerate(parts.names or ())}
    given = Arguments(Component("guide_legend", named))
    found = given.looks({k: read.single(v) for k, v in LOOKS.items() if not k.startswith("line")})
    given.finish()
    return found


def themed(theme: plotnine.theme, element: str, part: str, fallback: Any) -> Any:
    """A property of one of the theme's elements, unless that is blank."""
    return fallback if theme.T.is_blank(element) else theme.getp((element, part), fallback)
