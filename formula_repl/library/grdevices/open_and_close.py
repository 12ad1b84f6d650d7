"""Open a file for pictures, choose among the open devices, and close them."""

from typing import Literal

from formula_repl.errors import RxError, advise
from formula_repl.library.grdevices.devices import NULL_DEVICE, Device, Devices
from formula_repl.plotting.devices.saving import (
    BookScreen,
    Compression,
    FileScreen,
    NoScreen,
    Packing,
)
from formula_repl.plotting.devices.screen import Screen
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import NULL, Value, Vector, integers

# These choose among R's ways of drawing, and there is only one here.
_ENGINE_CHOICES = ("type", "antialias", "useDingbats", "compress", "noRStudioGD")


@builtin("png", "jpeg", "tiff")
def png(
    context: Context,
    filename: str | None = None,
    width: float = 480,
    height: float = 480,
    units: Literal["px", "in", "cm", "mm"] = "px",
    pointsize: float = 12,
    bg: str = "white",
    res: float = 72,
    *,
    dots: Dots,
    family: str = "",
    compression: Compression = "none",
    quality: float = 75,
) -> None:
    """Send plots to an image file until dev.off(). A %d in the name numbers the pages.

    > png("fit.png", width = 600, height = 400)
    > dev.off()
    null device
              1
    """
    if res <= 0:
        raise RxError("'res' must be positive")
    per_inch = {"px": res, "in": 1, "cm": 2.54, "mm": 25.4}[units]
    size, kind = (width / per_inch, height / per_inch), context.name
    screen = FileScreen(
        filename or f"Rplot%03d.{kind}", kind, size, res, Packing(compression, quality)
    )
    _open(context, Device(screen, kind, pointsize, bg, family), dots)


@builtin("pdf", "cairo_pdf")
def pdf(
    context: Context,
    file: str | None = "Rplots.pdf",
    width: float = 7,
    height: float = 7,
    onefile: bool = True,
    bg: str = "white",
    pointsize: float = 12,
    *,
    dots: Dots,
    family: str = "",
) -> None:
    """Send plots to a PDF file, a page each, until dev.off(). Sizes are in inches.

    pdf(NULL) throws the plots away.

    > pdf(NULL)
    > dev.off()
    null device
              1
    """
    screen: Screen = NoScreen((width, height))
    if file is not None:
        size = width, height
        screen = BookScreen(file, size) if onefile else FileScreen(file, "pdf", size, dpi=200)
    _open(context, Device(screen, context.name, pointsize, bg, family), dots)


@builtin("svg")
def svg(
    context: Context,
    filename: str = "Rplot%03d.svg",
    width: float = 7,
    height: float = 7,
    pointsize: float = 12,
    bg: str = "white",
    *,
    dots: Dots,
    family: str = "",
) -> None:
    """Send plots to an SVG file until dev.off(). Sizes are in inches.

    > svg("fit.svg", height = 4)
    > dev.off()
    null device
              1
    """
    screen = FileScreen(filename, "svg", (width, height), dpi=200)
    _open(context, Device(screen, "svg", pointsize, bg, family), dots)


@builtin("dev.new", "x11", "X11", "windows", "quartz")
def dev_new(context: Context, dots: Dots) -> None:
    """Start afresh on another device, whose plots go wherever plots usually do.

    > dev.new()
    > length(dev.list())
    [1] 1
    > graphics.off()
    """
    for device in context.state(Devices).open.values():
        if device.screen is context.console.screen:
            device.flush()
    _open(context, Device(context.console.screen), dots)


@builtin("dev.off")
def dev_off(context: Context, which: int | None = None) -> Vector:
    """Finish a device's file, and give the device that is current afterwards.

    > pdf(NULL)
    > dev.off()
    null device
              1
    """
    devices = context.state(Devices)
    which = devices.current if which is None else which
    if which == NULL_DEVICE:
        raise RxError("cannot shut down device 1 (the null device)", hint="No plot is open.")
    if which in devices.open:
        devices.shut(which)
    return dev_cur(context)


@builtin("graphics.off")
def graphics_off(context: Context) -> None:
    """Close every device.

    > pdf(NULL)
    > graphics.off()
    > dev.list()
    NULL
    """
    context.state(Devices).close()


@builtin("dev.cur")
def dev_cur(context: Context) -> Vector:
    """The number and name of the device that plots go to.

    > dev.cur()
    null device
              1
    """
    devices = context.state(Devices)
    device = devices.open.get(devices.current)
    return integers([devices.current], [device.name if device else "null device"])


@builtin("dev.list")
def dev_list(context: Context) -> Value:
    """The numbers and names of the open devices.

    > pdf(NULL); pdf(NULL)
    > dev.list()
    pdf pdf
      2   3
    > graphics.off()
    """
    devices = context.state(Devices).open
    numbers = sorted(devices)
    return integers(numbers, [devices[number].name for number in numbers]) if numbers else NULL


@builtin("dev.set")
def dev_set(context: Context, which: int | None = None) -> Vector:
    """Send plots to another of the open devices: by default, the next.

    > pdf(NULL); pdf(NULL)
    > dev.set(2)
    pdf
      2
    > graphics.off()
    """
    devices = context.state(Devices)
    which = devices.current + 1 if which is None else which
    devices.current = devices.after(which - 1)
    return dev_cur(context)


def _open(context: Context, device: Device, cosmetic: Dots) -> None:
    if not 0 < device.pointsize < 1000:
        raise RxError("'pointsize' must be a positive number of points")
    for name, _ in cosmetic:
        if name not in _ENGINE_CHOICES:
            advise(f"{context.name}() skips '{name or 'an unnamed argument'}'")
    context.state(Devices).add(device)
