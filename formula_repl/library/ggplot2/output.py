"""Draw a ggplot, save it, or look at the numbers behind it. plotnine is first loaded here."""

from pathlib import Path
from typing import Literal

from formula_repl.errors import RxError, advise, note
from formula_repl.library.ggplot2.composition import Composition
from formula_repl.library.ggplot2.host import PlotHost, Plots, finished
from formula_repl.library.ggplot2.page import Page
from formula_repl.library.grdevices.devices import Devices, current_device
from formula_repl.plotting.devices.saving import (
    FORMATS,
    Compression,
    Packing,
    require_drawable,
    save_figure,
)
from formula_repl.plotting.ggplot.arguments import Arguments, Setting, colours, single
from formula_repl.plotting.ggplot.spec import Component, Plot
from formula_repl.plotting.labels import label_texts
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Value
from formula_repl.values.frame import Frame
from formula_repl.working_folder import locate

_NAMED_DPI = {"screen": 72, "print": 300, "retina": 320}
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}
_LARGEST_INCHES = 50


@builtin("print.ggplot", "plot.ggplot")
def print_ggplot(context: Context, x: Plot, dots: NoEffect[Dots]) -> Invisible:
    """Draw a plot on the current device."""
    Page((x,)).show(context)
    return Invisible(x)


@builtin("print.gg")
def print_component(x: Value, dots: NoEffect[Dots]) -> Invisible:
    """A part of a plot draws nothing by itself. It is printed when a + has been left out."""
    advise("this part of a ggplot was not added to a plot: end the line before it with +")
    return Invisible(x)


@builtin("ggsave")
def ggsave(
    context: Context,
    filename: str,
    plot: Plot | Page | Composition | None = None,
    device: Value | None = None,
    path: str | None = None,
    scale: float = 1,
    width: float | None = None,
    height: float | None = None,
    units: Literal["in", "cm", "mm", "px"] = "in",
    dpi: float | Literal["screen", "print", "retina"] = 300,
    limitsize: bool = True,
    *,
    create_dir: bool = False,
    dots: Dots,
    family: str = "",
    compression: Compression = "none",
    quality: float = 75,
) -> Invisible:
    """Save a plot, by default the latest. The end of the file's name says its format.

    > ggsave("cars.png", ggplot(cars, aes(speed, dist)), width = 3, height = 2, dpi = 50)
    """
    if (plot := plot or context.state(Plots).latest) is None:
        raise RxError("there is no plot to save")
    resolution = _NAMED_DPI[dpi] if isinstance(dpi, str) else dpi
    size = _inches(context, (width, height), _PER_INCH.get(units, resolution), scale)
    if limitsize and max(size) >= _LARGEST_INCHES:
        hint = 'For pixels, add units = "px". If you mean it, add limitsize = FALSE.'
        raise RxError(f"the picture would be over {_LARGEST_INCHES} inches across", hint=hint)
    require_drawable(*size, resolution)
    plot = plot.to_page() if isinstance(plot, Composition) else plot
    figure = (plot if isinstance(plot, Page) else Page((plot,))).draw(context, size, family)
    given = Arguments(Component("ggsave", dots.named))
    figure.set_facecolor(given.looks({"bg": single(colours)}).get("bg", "white"))
    given.value("type", "antialias", "useDingbats")  # There is one way of drawing.
    given.finish()
    target = Path(path or "", filename).expanduser()
    if create_dir:
        locate(target).parent.mkdir(parents=True, exist_ok=True)
    kind = device and deparse(device.to_syntax()).strip('"')
    packing = Packing(compression, quality)
    save_figure(
        figure, target, dpi=resolution, kind=kind if kind in FORMATS else None, packing=packing
    )
    return Invisible(str(target))


@builtin("layer_data", "get_layer_data")
def layer_data(context: Context, plot: Plot | None = None, i: int = 1) -> Frame:
    """The numbers that a layer draws, such as the bins of a histogram.

    > layer_data(ggplot(cars, aes(dist)) + geom_histogram(bins = 5))$count
    [1]  6 25 12  6  1
    """
    from formula_repl.plotting.ggplot.drawing import build

    if (plot := plot or context.state(Plots).latest) is None:
        raise RxError("there is no plot")
    layers = build(finished(context, plot), Setting(PlotHost(context), label_texts)).layers
    if not 1 <= i <= len(layers):
        raise RxError(f"'i' must be from 1 to {len(layers)}, the number of layers")
    return layers[i - 1].to_frame()


def _inches(
    context: Context, sides: tuple[float | None, float | None], per_inch: float, scale: float
) -> tuple[float, float]:
    """A side that is not given is the current device's."""
    usual = current_device(context).screen.size if context.state(Devices).open else (7.0, 7.0)
    width, height = (
        scale * (fallback if side is None or per_inch <= 0 else side / per_inch)
        for side, fallback in zip(sides, usual, strict=True)
    )
    if None in sides:
        note(f"Saving {width:.3g} x {height:.3g} in image")
    return width, height
