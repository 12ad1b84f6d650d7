"""Name, mix and convert colours, and set the palette that colour numbers index."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.grdevices.devices import Devices
from formula_repl.plotting.colour_spaces import from_hcl, from_hsv
from formula_repl.plotting.colours import PALETTES, channels_of, from_channels, named_colours
from formula_repl.runtime.builtins.converters import Doubles, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text
from formula_repl.values.core import Floats, Value, Vector, integers, strings
from formula_repl.values.matrix import Matrix, shaped

_CHANNELS = ("red", "green", "blue", "alpha")


@builtin("colors", "colours")
def colors() -> list[str]:
    """The names of all the colours.

    > length(colors())
    [1] 657
    """
    return list(named_colours())


@builtin("palette")
def palette(context: Context, value: Vector | None = None) -> Value | Invisible:
    """The colours that numbers and factors stand for. Set them, or name a palette, to change it.

    The named palettes are "default", "R3", "R4" and "Okabe-Ito".

    > palette(c("darkorange", "purple"))
    > palette()
    [1] "darkorange" "purple"
    > palette("default")
    """
    devices = context.state(Devices)
    old = strings(devices.palette)
    if value is None:
        return old
    if value.kind != "character" or not len(value):
        raise RxError("'value' must be two or more colours, or the name of a palette")
    if len(value) == 1:
        if (name := str(value.data[0]).lower()) not in PALETTES:
            raise RxError("unknown palette (need >= 2 colors)")
        value = strings(PALETTES[name])
    # A colour goes by the first name that it has.
    names = {f"{code}FF": name for name, code in reversed(list(named_colours().items()))}
    codes = from_channels(_channels(context, value))
    devices.palette = tuple(
        names.get(code, code[:7] + code[7:].replace("FF", "")) for code in codes
    )
    return Invisible(old)


@builtin("rgb")
def rgb(
    red: Matrix,
    green: Doubles | None = None,
    blue: Doubles | None = None,
    alpha: Doubles | None = None,
    names: Strings | None = None,
    maxColorValue: float = 1,
) -> Vector:
    """Colours from red, green and blue, and perhaps an opacity. red may be a matrix of all three.

    > rgb(1, 0, 0, alpha = 0.5)
    [1] "#FF000080"
    """
    if green is not None and blue is not None:
        parts = [red.numbers.ravel(order="F"), green, blue]
    elif red.numbers.shape[1] >= 3:
        parts = list(red.numbers.T[:3])
    else:
        raise RxError("rgb() needs red, green and blue")
    levels = side_by_side(*parts, alpha)
    colours = spelt((np.trunc(levels) if maxColorValue == 255 else levels) / maxColorValue)
    return colours.with_names(names if names and len(names) == len(colours) else None)


@builtin("gray", "grey")
def gray(level: Doubles, alpha: Doubles | None = None) -> Vector:
    """Greys, from 0 for black to 1 for white.

    > gray(c(0, 0.5))
    [1] "#000000" "#808080"
    """
    return spelt(side_by_side(level, level, level, alpha))


@builtin("hsv")
def hsv(
    h: Doubles | None = None,
    s: Doubles | None = None,
    v: Doubles | None = None,
    alpha: Doubles | None = None,
) -> Vector:
    """Colours from hue, saturation and value, each from 0 to 1 and by default 1.

    > hsv(1 / 3)
    [1] "#00FF00"
    """
    parts = _checked(side_by_side(*(np.ones(1) if part is None else part for part in (h, s, v))))
    return spelt(side_by_side(*from_hsv(parts).T, alpha))


@builtin("hcl")
def hcl(
    h: Doubles | None = None,
    c: Doubles | None = None,
    l: Doubles | None = None,  # noqa: E741
    alpha: Doubles | None = None,
) -> Vector:
    """Colours from hue in degrees, chroma, and lightness out of 100.

    > hcl(c(15, 135, 255), 100, 65)
    [1] "#F8766D" "#00BA38" "#619CFF"
    """
    given = zip((h, c, l), (0.0, 35.0, 85.0), strict=True)
    parts = side_by_side(*(np.array([usual]) if part is None else part for part, usual in given))
    return spelt(side_by_side(*from_hcl(parts).T, alpha))


@builtin("col2rgb")
def col2rgb(context: Context, col: Vector, alpha: bool = False) -> Vector:
    """The red, green and blue of colours, out of 255, a column each.

    > col2rgb("tomato")
          [,1]
    red    255
    green   99
    blue    71
    """
    count = 3 + alpha
    levels = np.rint(_channels(context, col)[:, :count] * 255)
    return shaped(integers(levels.ravel()), (count, len(col)), _CHANNELS[:count], col.name_vector)


@builtin("adjustcolor")
def adjustcolor(
    context: Context,
    col: Vector,
    alpha_f: float = 1,
    red_f: float = 1,
    green_f: float = 1,
    blue_f: float = 1,
) -> Vector:
    """Scale the opacity, or the red, green and blue, of colours.

    > adjustcolor("red", alpha.f = 0.3)
    [1] "#FF00004D"
    """
    return spelt(np.clip(_channels(context, col) * (red_f, green_f, blue_f, alpha_f), 0, 1))


def side_by_side(*parts: Floats | None) -> Floats:
    """A column for each part that is given, recycled to one length."""
    given = [part for part in parts if part is not None]
    lengths = [len(part) for part in given]
    return np.column_stack([np.resize(part, max(lengths) * all(lengths)) for part in given])


def spelt(channels: Floats) -> Vector:
    return strings(from_channels(_checked(channels)))


def _checked(channels: Floats) -> Floats:
    if len(outside := channels[~((channels >= 0) & (channels <= 1))]):
        raise RxError(f"color intensity {outside[0]:g}, not in [0,1]")
    return channels


def _channels(context: Context, colours: Vector) -> Floats:
    labelled = colours if colours.is_numeric else as_text(colours)
    return channels_of(labelled, context.state(Devices).palette)
