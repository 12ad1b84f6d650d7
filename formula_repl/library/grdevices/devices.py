"""The devices that a session has open. Whatever draws asks the current one for a page."""

from __future__ import annotations

from contextlib import ExitStack
from typing import TYPE_CHECKING

from formula_repl.plotting.colours import DEFAULT_PALETTE
from formula_repl.plotting.devices.saving import FileScreen
from formula_repl.plotting.devices.screen import Screen
from formula_repl.plotting.settings import own_settings
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from formula_repl.plotting.base.canvas import Canvas

NULL_DEVICE = 1


class Device:
    """A screen, which may be a file's, and the page now being drawn for it."""

    def __init__(
        self,
        screen: Screen,
        name: str = "pdf",
        pointsize: float = 12,
        background: str = "white",
        family: str = "",
    ) -> None:
        self.screen = screen
        # What `dev.cur()` calls it. For a script, R's own default device is "pdf".
        self.name = name
        self.pointsize = pointsize
        self.background = background
        self.family = family
        self.figure: Figure | None = None
        # What base graphics remember between calls, once they have been used.
        self.canvas: Canvas | None = None
        self._changed = False

    @own_settings()
    def new_page(self, figure: Figure | None = None) -> Figure:
        """Finish the current page, and start a blank one or take one that is ready drawn."""
        from matplotlib.figure import Figure

        self.flush()
        self.figure = figure or Figure(figsize=self.screen.size)
        self.touch()
        return self.figure

    def touch(self) -> None:
        """Something has been added to the current page."""
        self._changed = True

    def flush(self) -> None:
        changed, self._changed = self._changed, False
        if changed and self.figure is not None:
            self.screen.show(self.figure)

    def close(self) -> None:
        self.flush()
        if isinstance(self.screen, FileScreen):
            self.screen.finish()


class Devices(SessionState):
    """Open devices by R's numbers for them, which start at 2."""

    def __init__(self) -> None:
        self.open: dict[int, Device] = {}
        self.current = NULL_DEVICE
        self.palette: tuple[str, ...] = DEFAULT_PALETTE

    def add(self, device: Device) -> None:
        self.current = min(set(range(2, len(self.open) + 3)) - self.open.keys())
        self.open[self.current] = device

    def after(self, number: int) -> int:
        """The next open device, going round."""
        later = [other for other in self.open if other > number]
        return min(later or self.open, default=NULL_DEVICE)

    def shut(self, number: int) -> None:
        device = self.open.pop(number)
        if number == self.current:
            self.current = self.after(number)
        device.close()

    def after_run(self) -> None:
        for device in self.open.values():
            if not isinstance(device.screen, FileScreen):
                device.flush()

    def close(self) -> None:
        # One file that cannot be written must not cost the others.
        with ExitStack() as closing:
            for number in sorted(self.open, reverse=True):
                closing.callback(self.shut, number)


def current_device(context: Context) -> Device:
    devices = context.state(Devices)
    if devices.current == NULL_DEVICE:
        devices.add(Device(context.console.screen))
    return devices.open[devices.current]
