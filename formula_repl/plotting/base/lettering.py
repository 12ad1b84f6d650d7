"""Text on a panel, and the room that it takes. Strings here are matplotlib text already."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from matplotlib.cbook import is_math_text
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from formula_repl.plotting.base.look import Look
from formula_repl.plotting.base.marks import Places, recycled
from formula_repl.plotting.base.panel import POINTS_PER_INCH, Panel
from formula_repl.plotting.fonts import font_for, is_wide
from formula_repl.plotting.labels import is_math
from formula_repl.plotting.settings import own_settings
from formula_repl.python_warnings import caught_warnings

# matplotlib's own font is wider than R's, so it is set smaller to take the same room.
_FONT_SCALE = 0.88
# For each `pos`: the direction of the offset, and the alignment across and up.
_POSITIONS = {1: (0, -1, 0.5, 1), 2: (-1, 0, 1, 0.5), 3: (0, 1, 0.5, 0), 4: (1, 0, 0, 0.5)}


def font(panel: Panel, look: Look, text: str) -> FontProperties:
    """Plotmath chooses its own weight and slant, so it starts plain."""
    face = 1 if is_math(text) else look.number("font", 1)
    family = font_for(look.word("family"))
    size = panel.pointsize * look.sizes("cex")[0] * (_FONT_SCALE if is_wide(family) else 1)
    return FontProperties(
        family=family,
        weight="bold" if face in (2, 4) else "normal",
        style="italic" if face in (3, 4) else "normal",
        size=min(max(float(size), 3), 200),
    )


@own_settings()
def width(panel: Panel, text: str, look: Look) -> float:
    """In inches."""
    return _width(text, font(panel, look, text))


@lru_cache(maxsize=256)
def _width(text: str, face: FontProperties) -> float:
    """The same few numbers label most axes."""
    widths = [0.0]
    # A letter that the font lacks is reported once, when the page is saved.
    with caught_warnings():
        for line in filter(None, text.split("\n")):
            shown = line if (has_math := is_math_text(line)) else line.replace(r"\$", "$")
            widths.append(text_to_path.get_text_width_height_descent(shown, face, has_math)[0])
    return max(widths) / POINTS_PER_INCH


def shrunk_to_fit(panel: Panel, text: str, room: float, look: Look, least: float = 0.6) -> Look:
    """A look in which the text takes no more than `room` inches, down to a least share."""
    share = float(np.clip(room / max(width(panel, text, look), 1e-9), least, 1))
    return look.but(cex=look.sizes("cex")[0] * share)


@own_settings()
def write(panel: Panel, x: float, y: float, text: str, look: Look, *adj: float) -> None:
    """One string. `adj` is 0, 0.5 or 1 for which part of it lies at x, and then at y."""
    page, inches = panel.regions.page, (panel.x.inches(np.array(x)), panel.y.inches(np.array(y)))
    if not (-1 < inches[0] < page.width + 1 and -1 < inches[1] < page.height + 1):
        return
    across, up = (round(min(max(share, 0), 1) * 2) for share in adj)
    artist = Text(
        x,
        y,
        text,
        color=tuple(look.colours()[0]),
        fontproperties=font(panel, look, text),
        horizontalalignment=("left", "center", "right")[across],
        verticalalignment=("baseline", "center" if "\n" in text else "center_baseline", "top")[up],
        rotation=look.number("srt"),
        rotation_mode="anchor",
        transform=panel.transform,
    )
    panel.add(artist, look)


@own_settings()
def annotate(panel: Panel, x: Places, y: Places, texts: Sequence[str], look: Look) -> None:
    """Strings at points, or beside them on the side that `pos` gives."""
    x, y, numbers = recycled(x, y, np.arange(len(texts), dtype=float))
    adj = [*np.nan_to_num(look.numbers("adj", 0.5), nan=0.5)[:2], 0.5][:2]
    reach = look.number("offset", 0.5) * panel.line * 0.8
    across, up = panel.x.inches(x), panel.y.inches(y)
    for place in range(len(x)):
        own = look.at(place)
        right, above, *align = _POSITIONS.get(int(own.number("pos")), (0, 0, *adj))
        at_x = panel.x.at_inches(across[place] + right * reach)
        at_y = panel.y.at_inches(up[place] + above * reach)
        write(panel, float(at_x), float(at_y), texts[int(numbers[place])], own, *align)
