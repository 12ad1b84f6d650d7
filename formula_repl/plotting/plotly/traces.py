"""The arguments of `plot_ly` and `add_trace`, as plotly's traces."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from formula_repl.errors import RxError, advise
from formula_repl.plotting.colours import channels_of
from formula_repl.plotting.plotly.page import as_html, as_markup, css_colours, merged
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Ints, Value, Vector, list_of, strings
from formula_repl.values.extract import elements_at
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.grouping import row_groups

Trace = dict[str, Any]

_SET2 = "#66C2A5 #FC8D62 #8DA0CB #E78AC3 #A6D854 #FFD92F #E5C494 #B3B3B3".split()
_SYMBOLS = "circle triangle-up square cross square-x asterisk".split()
_DASHES = "solid dash dot dashdot longdash longdashdot".split()
_GRIDDED = ("surface", "heatmap", "contour")
_SCATTERS = ("scatter", "scatter3d", "scattergl")
_GROUPING = ("split", "name", "color", "symbol", "linetype")
# These are R's own arguments, which plotly's JavaScript does not know.
_MAPPINGS = ("split", "color", "colors", "symbol", "symbols", "linetype", "size", "sizes", "alpha")
_SKIPPED = ("linetypes", "stroke", "strokes", "span", "spans", "alpha_stroke", "source")
# At its usual size, plotly draws points in three dimensions so large that they hide each other.
_SIZE_IN_SPACE = 4
_ALWAYS_ARRAYS = ("x", "y", "z", "labels", "values")


def as_json(value: Value, name: str = "") -> Any:
    """An R value as it is written in JSON. Text stays text, unless it is a number format."""
    if value is NULL:
        return None
    vector = as_vector(value)
    if vector.kind == "list":
        if vector.names is None:
            return [as_json(item) for item in vector.data]
        return {k: as_json(item, k) for k, item in zip(vector.names, vector.data, strict=True)}
    items = text_items(vector) if name.endswith("format") else _items(vector, name)
    if vector.dim and len(vector.dim) == 2 and vector.dim[1] > 1:
        return [items[row :: vector.dim[0]] for row in range(vector.dim[0])]
    return items[0] if len(items) == 1 else items


def _items(vector: Vector, name: str) -> list[Any]:
    if vector.inherits("Date") or vector.inherits("POSIXct"):
        seconds = as_floats(vector) * (86400 if vector.inherits("Date") else 1)
        return list(map(str, seconds.astype("datetime64[s]")))
    if vector.is_numeric:
        return vector.items()
    texts = zip(text_items(vector), vector.missing().tolist(), strict=True)
    shown = as_html if name in _ALWAYS_ARRAYS else as_markup
    return [None if is_missing else shown(text) for text, is_missing in texts]


def make_traces(given: Mapping[str, Vector], *, sort_by_x: bool = False) -> list[Trace]:
    """One trace, or one for each group that colour, symbol, line type, name or `split` makes."""
    for name in given.keys() & _SKIPPED:
        advise(f"plot_ly() skips '{name}'")
    kind = "".join(text_items(given["type"])) if "type" in given else _usual_type(given)
    own = {k: v for k, v in given.items() if k not in (*_MAPPINGS, *_SKIPPED, "frame")}
    if kind in _GRIDDED:
        if "frame" in given:
            raise RxError(f"a {kind} cannot have animation frames")
        scale = _colour_key(given) | _opacity(given)
        return [scale | _plain(own) | {"type": kind}]
    count = _row_count(given)
    order = np.arange(count)
    if sort_by_x and "x" in given and given["x"].kind != "character":
        order = np.argsort(as_floats(given["x"]), kind="stable")

    def trace_of(name: str, rows: Ints) -> Trace:
        trace = _plain({k: _at(v, rows, count) for k, v in own.items()}) | {"type": kind}
        if kind in _SCATTERS:
            trace.setdefault("mode", "markers")
        if name and not isinstance(trace.get("name"), str):
            trace["name"] = as_html(name)
        return merged(_looks(given, rows, kind), trace)

    traces = []
    for name, rows in _groups(given, order):
        traces.append(trace_of(name, rows))
        if levels := frame_levels(given):
            codes = np.resize(Factor.from_value(given["frame"]).codes, count)[rows]
            shown = np.unique(codes[codes >= 0])
            traces[-1]["frames"] = {levels[c]: trace_of(name, rows[codes == c]) for c in shown}
    return traces


def frame_levels(given: Mapping[str, Vector]) -> list[str]:
    """The names of an animation's frames."""
    return list(map(as_html, Factor.from_value(given["frame"]).levels)) if "frame" in given else []


def level_orders(given: Mapping[str, Vector]) -> dict[str, Trace]:
    """Settings that keep the categories on each axis in R's order."""
    levels = {k: Factor.from_value(given[k]).levels for k in "xyz" if _is_discrete(given.get(k))}
    return {
        axis: {"type": "category", "categoryarray": list(map(as_html, names))}
        for axis, names in levels.items()
    }


def _plain(attributes: Mapping[str, Vector]) -> Trace:
    trace = {name: as_json(value, name) for name, value in attributes.items()}
    singles = [k for k in _ALWAYS_ARRAYS if k in trace and not isinstance(trace[k], list)]
    return trace | {name: [trace[name]] for name in singles}


def _usual_type(given: Mapping[str, Vector]) -> str:
    if "z" in given:
        return "heatmap" if len(given["z"].dim or ()) == 2 else "scatter3d"
    if "x" not in given or "y" not in given:
        return "histogram"
    return "bar" if _is_discrete(given["x"]) != _is_discrete(given["y"]) else "scatter"


def _row_count(given: Mapping[str, Vector]) -> int:
    lengths = {
        k: len(given[k]) for k in (*_ALWAYS_ARRAYS, *_GROUPING, "size", "frame") if k in given
    }
    count = max(lengths.values(), default=0)
    for name, length in lengths.items():
        if length not in (1, count):
            raise RxError(f"'{name}' has {length} values, but the trace has {count} points")
    return count


def _is_discrete(vector: Vector | None) -> bool:
    return vector is not None and is_categorical(vector) and not vector.inherits("AsIs")


def _groups(given: Mapping[str, Vector], order: Ints) -> Iterator[tuple[str, Ints]]:
    keys = [
        _at(given[name], order, len(order))
        for name in _GROUPING
        if name in given and len(given[name]) == len(order) > 0
        if name == "split" or _is_discrete(given[name])
    ]
    if not keys:
        yield "", order
        return
    for rows in row_groups(keys, len(order)).rows():
        labels = (text_items(elements_at(key, rows[:1]))[0] for key in keys)
        yield "\n".join(dict.fromkeys(labels)), order[rows]


def _at(value: Vector, rows: Ints, count: int) -> Vector:
    """Some rows of whatever has a value for each point, however deep in a list it lies."""
    if value.kind == "list":
        items = (_at(v, rows, count) if isinstance(v, Vector) else v for v in value.data)
        return list_of(items, value.names)
    return elements_at(value.without("dim", "dimnames"), rows) if len(value) == count else value


def _looks(given: Mapping[str, Vector], rows: Ints, kind: str) -> Trace:
    marker, line = Trace(), Trace()
    if (colour := given.get("color")) is not None:
        if _is_discrete(colour):
            marker["color"] = line["color"] = _level_colour(colour, given.get("colors"), rows)
        elif colour.inherits("AsIs"):
            shades = _css(_at(colour, rows, max(len(colour), 2)))
            marker["color"], line["color"] = shades if len(shades) > 1 else shades[0], shades[0]
        else:
            marker |= _shaded(as_floats(colour), rows) | _colour_key(given)
    if (symbol := given.get("symbol")) is not None:
        shapes = text_items(given["symbols"]) if "symbols" in given else _SYMBOLS
        marker["symbol"] = _of_level(symbol, rows, shapes)
    if (dash := given.get("linetype")) is not None:
        line["dash"] = _of_level(dash, rows, _DASHES)
    if "size" in given:
        marker["size"] = _diameters(given, rows)
    elif kind == "scatter3d":
        marker["size"] = _SIZE_IN_SPACE
    has_line = kind in (*_SCATTERS, "box", "violin")
    return {"marker": marker, **({"line": line} if has_line else {}), **_opacity(given)}


def _opacity(given: Mapping[str, Vector]) -> Trace:
    return {"opacity": as_json(given["alpha"])} if "alpha" in given else {}


def _of_level(variable: Vector, rows: Ints, choices: Sequence[str]) -> Any:
    if variable.inherits("AsIs") or not len(rows) or not choices:
        return as_json(variable)
    code = Factor.from_value(variable).codes[rows[0] % len(variable)]
    return choices[code % len(choices)]


def _level_colour(variable: Vector, palette: Vector | None, rows: Ints) -> Any:
    levels, colours = Factor.from_value(variable).levels, _palette(palette) or _SET2
    if palette is not None and palette.names and set(levels) <= set(palette.names):
        colours = [colours[palette.names.index(level) % len(colours)] for level in levels]
    return _of_level(variable, rows, colours)


def _palette(colours: Vector | None) -> list[str]:
    if colours is None:
        return []
    if len(colours) == 1:
        from matplotlib import colormaps
        from matplotlib.colors import to_hex

        # A single word may name a whole palette, such as "Set1" or "Blues".
        if (name := text_items(colours)[0])[:1].isupper() and name in colormaps:
            ramp = colormaps[name]
            return _css(strings(map(to_hex, ramp(np.linspace(0, 1, min(ramp.N, 12))))))
    return _css(colours)


def _colour_key(given: Mapping[str, Vector]) -> Trace:
    """The bar keeps to the lower half of the margin, which leaves the upper for the legend."""
    colours = _palette(given.get("colors"))
    colours = colours * 2 if len(colours) == 1 else colours
    stops = [[i / (len(colours) - 1), colour] for i, colour in enumerate(colours)]
    return {"colorscale": stops or "Viridis", "colorbar": {"len": 0.5, "y": 0, "yanchor": "bottom"}}


def _css(colours: Vector) -> list[str]:
    return css_colours(channels_of(colours))


def _shaded(numbers: Floats, rows: Ints) -> Trace:
    ends = {"cmin": np.fmin.reduce(numbers), "cmax": np.fmax.reduce(numbers)}
    return {"color": numbers[rows % len(numbers)].tolist(), "showscale": True, **ends}


def _diameters(given: Mapping[str, Vector], rows: Ints) -> list[float]:
    """Areas run over the range `sizes`, unless they are given as they are, by `I()`."""
    areas = as_floats(given["size"])
    if not given["size"].inherits("AsIs") and len(areas) > 1:
        reach = as_floats(given["sizes"])[[0, -1]] if "sizes" in given else np.array([10, 100])
        areas = np.interp(areas, [np.fmin.reduce(areas), np.fmax.reduce(areas)], reach)
    diameters: list[float] = np.sqrt(2 * np.abs(areas[rows % len(areas)])).tolist()
    return diameters
