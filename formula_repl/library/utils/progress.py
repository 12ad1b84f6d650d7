"""A progress bar made of text."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, strings

# What the frame and the percentage take from the line's width.
_TRIMMINGS = 10


class ProgressBar(Value):
    type_name = "list"
    description = "a bar made by txtProgressBar()"

    def __init__(self, low: float, high: float, char: str, width: int, *, framed: bool) -> None:
        self.low, self.high, self.char, self.width, self.framed = low, high, char, width, framed
        self.attrs = {"class": strings(["txtProgressBar"])}
        # The number of characters and the percentage on show.
        self.shown = (0, -1)

    def redrawn(self, value: float) -> str:
        """What to write to bring the bar up to date."""
        if not self.low <= value <= self.high:
            return ""
        share, before = (value - self.low) / (self.high - self.low), self.shown
        filled, percent = self.shown = round(self.width * share), round(100 * share)
        if not self.framed:
            return self.char * (filled - before[0])
        if self.shown == before:
            return ""
        room = self.width * len(self.char)
        return f"\r  |{' ' * (room + 6)}\r  |{self.char * filled:<{room}}| {percent:3}%"


@builtin("txtProgressBar")
def progress_bar(
    context: Context,
    min: float = 0,
    max: float = 1,
    initial: float = 0,
    char: str = "=",
    width: int | None = None,
    *,
    style: int = 1,
) -> ProgressBar:
    """Start a bar that `setTxtProgressBar` fills and `close` ends. Style 3 adds a percentage.

    > bar <- txtProgressBar(0, 4, width = 8); setTxtProgressBar(bar, 2); close(bar)
    ====
    """
    if not (0 < max - min < float("inf") and char and style in (1, 3) and (width or 0) < 10**4):
        raise RxError("a bar needs 'max' above 'min', a 'char', a sane 'width' and style 1 or 3")
    width = width or (context.style.width - _TRIMMINGS * (style == 3)) // len(char)
    bar = ProgressBar(min, max, char, width, framed=style == 3)
    context.write(bar.redrawn(initial))
    return bar


@builtin("setTxtProgressBar")
def set_progress(context: Context, pb: ProgressBar, value: float) -> None:
    """Move a progress bar on.

    > bar <- txtProgressBar(width = 4); setTxtProgressBar(bar, 1); close(bar)
    ====
    """
    context.write(pb.redrawn(value))


@builtin("close.txtProgressBar")
def close_bar(context: Context, con: NoEffect[ProgressBar]) -> None:
    """End a progress bar's line."""
    context.write("\n")
