"""Showing a plot in a terminal: as an image where it can, and otherwise as a text sketch."""

from __future__ import annotations

import os
import shutil
import sys
from base64 import b64encode
from typing import TYPE_CHECKING

from formula_repl.plotting.devices.folder import FolderScreen

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KITTY_CHUNK = 4096


class TerminalScreen(FolderScreen):
    """Saves each plot as a script would, and shows it too."""

    def show(self, figure: Figure) -> None:
        from formula_repl.plotting.devices.sketch import sketch

        png = self.save(figure).read_bytes()
        if not sys.stdout.isatty():
            return
        if (image := inline_image(png)) is None:
            columns, rows = shutil.get_terminal_size()
            image = sketch(figure, min(columns, 100), max(8, min(rows - 9, 20)))
        print(image, flush=True)


def inline_image(png: bytes) -> str | None:
    """The escape codes that draw a PNG here, if this terminal is known to have any."""
    encoded, terminal = b64encode(png).decode(), os.environ.get("TERM", "")
    # tmux and screen pass on the outer terminal's variables, but not its images.
    if "TMUX" in os.environ or terminal.startswith(("screen", "tmux")):
        return None
    if "kitty" in terminal or "ghostty" in terminal:
        starts = range(0, len(encoded), _KITTY_CHUNK)
        return "".join(
            f"\x1b_G{'' if start else 'a=T,f=100,q=2,'}m={int(start != starts[-1])};"
            f"{encoded[start : start + _KITTY_CHUNK]}\x1b\\"
            for start in starts
        )
    if os.environ.get("TERM_PROGRAM") in ("iTerm.app", "WezTerm", "mintty"):
        return f"\x1b]1337;File=inline=1;size={len(png)};width=70:{encoded}\a"
    return None
