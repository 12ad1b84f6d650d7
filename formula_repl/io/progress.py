"""A progress bar on standard error, drawn only on a terminal."""

import sys
import time
from typing import Self

_BAR_WIDTH = 30
# Nothing is drawn for a quick job, and a slow one is redrawn at this interval.
_QUIET_SECONDS = 0.2


class Progress:
    """Counts rows, out of `total` if that is known. Leaving it, even by Ctrl-C, wipes the line."""

    def __init__(self, purpose: str, total: int | None, unit: str = "rows") -> None:
        self._purpose, self._total, self._unit = purpose, total, unit
        self._drawn_at, self._drawn_width = time.monotonic(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._drawn_width:
            self._draw("")

    def reach(self, rows: int) -> None:
        if time.monotonic() - self._drawn_at < _QUIET_SECONDS or not sys.stderr.isatty():
            return
        bar = ""
        if self._total:
            share = min(rows / self._total, 1)
            bar = f"[{'#' * round(share * _BAR_WIDTH):{_BAR_WIDTH}}] {share:4.0%} "
        self._draw(f"{self._purpose} {bar}{rows:,} {self._unit}")

    def _draw(self, line: str) -> None:
        self._drawn_at, self._drawn_width = time.monotonic(), max(self._drawn_width, len(line))
        sys.stderr.write(f"\r{line:{self._drawn_width}}\r")
        sys.stderr.flush()
