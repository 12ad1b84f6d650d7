"""A rough drawing of any figure in Braille dots, for terminals that cannot show images.

The figure is rendered with its text held back. Dots go where there is ink, and the
text is written over them as characters, so titles and tick labels stay readable.
"""

import re
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure

from formula_repl.plotting.settings import own_settings
from formula_repl.values.core import Mask

# The bit of each dot in a Braille cell, which is two dots wide and four high.
_DOT_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
_BLANK_BRAILLE = 0x2800
# Paler than this, on a scale to 255, is background or grid.
_PALEST_INK = 200


class _Label(NamedTuple):
    """Text and its centre, in shares of the figure from the top left."""

    text: str
    x: float
    y: float
    is_upright: bool


class _TextlessRenderer(RendererAgg):
    def __init__(self, figure: Figure) -> None:
        super().__init__(int(figure.bbox.width), int(figure.bbox.height), figure.dpi)  # type: ignore[no-untyped-call]
        self.labels: list[_Label] = []

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, *args: Any, **named: Any
    ) -> None:
        is_math = bool(named.get("ismath", args[0] if args else False))
        length, height, _ = self.get_text_width_height_descent(s, prop, is_math)  # type: ignore[no-untyped-call]
        is_upright = abs(np.sin(np.radians(angle))) > 0.9
        across, up = (-height / 2, length / 2) if is_upright else (length / 2, height / 2)
        text = re.sub(r"\\math\w+|[\\${}]", "", s) if is_math else s
        text = "".join(char if char.isprintable() else " " for char in text)
        self.labels.append(
            _Label(text, (x + across) / self.width, (y - up) / self.height, is_upright)
        )


@own_settings()
def sketch(figure: Figure, columns: int, rows: int) -> str:
    renderer = _TextlessRenderer(figure)
    figure.draw(renderer)
    pixels = np.asarray(renderer.buffer_rgba())  # type: ignore[no-untyped-call]
    ink = (pixels[..., :3].min(axis=2) < _PALEST_INK) & (pixels[..., 3] > 127)
    columns -= 1
    dots = _shrunk(_shrunk(ink, rows * 4).T, columns * 2).T
    codes = np.einsum("rycx,yx->rc", dots.reshape(rows, 4, columns, 2).astype(int), _DOT_BITS)
    cells = [[chr(_BLANK_BRAILLE + code) if code else " " for code in row] for row in codes]
    side_titles = []
    for text, x, y, is_upright in renderer.labels:
        if is_upright and not re.fullmatch(r"[-−+.,\de]+", text):
            side_titles.append(text)
            continue
        start = max(0, min(round(x * columns - len(text) / 2), columns - len(text)))
        cells[max(0, min(int(y * rows), rows - 1))][start : start + len(text)] = text[:columns]
    lines = "\n".join("".join(row).rstrip() for row in cells).strip("\n")
    return f"↑ {'; '.join(dict.fromkeys(side_titles))}\n{lines}" if side_titles else lines


def _shrunk(ink: Mask, rows: int) -> Mask:
    """Fewer rows, each inked where any that it stands for is."""
    return np.logical_or.reduceat(ink, np.arange(rows) * len(ink) // rows)
