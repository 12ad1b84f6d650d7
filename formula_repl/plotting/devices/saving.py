"""Write figures to files, whole or not at all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError, advise, listing
from formula_repl.plotting.devices.screen import Screen
from formula_repl.plotting.settings import own_settings
from formula_repl.python_warnings import caught_warnings
from formula_repl.values.limits import require_memory
from formula_repl.working_folder import current_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg", "jpeg", "jpg", "tiff", "tif", "eps", "ps", "webp")
_LARGEST_SIDE = 2**15
# zlib's Z_RLE.
_RUN_LENGTHS = 3
_PAGE_NUMBER = re.compile(r"%%|%0?\d?d")

Compression = Literal["none", "rle", "lzw", "jpeg", "zip", "lzw+p", "zip+p", "deflate"]
_TIFF_CODECS: Mapping[str, str] = {
    "none": "raw",
    "rle": "packbits",
    "jpeg": "jpeg",
    **dict.fromkeys(("lzw", "lzw+p"), "tiff_lzw"),
    **dict.fromkeys(("zip", "zip+p", "deflate"), "tiff_adobe_deflate"),
}


class Packing(NamedTuple):
    """How a TIFF is compressed, and how well a JPEG is kept, in percent."""

    compression: Compression = "none"
    quality: float = 75

    def options(self, kind: str) -> dict[str, Any]:
        if kind in ("tiff", "tif"):
            return {"pil_kwargs": {"compression": _TIFF_CODECS[self.compression]}}
        if kind in ("jpeg", "jpg"):
            return {"pil_kwargs": {"quality": round(min(max(self.quality, 0), 100))}}
        # Plots are mostly runs of one colour, which pack as well by this in half the time.
        return {"pil_kwargs": {"compress_type": _RUN_LENGTHS}} if kind == "png" else {}


PLAIN = Packing()


def save_figure(
    figure: Figure,
    path: Path | str,
    *,
    dpi: float = 150,
    kind: str | None = None,
    packing: Packing = PLAIN,
) -> None:
    """Save a figure in the format that `kind` names, or else the path's extension."""
    kind = kind or Path(path).suffix.removeprefix(".").lower()
    if kind not in FORMATS:
        hint = f"End its name with one of {listing('.' + name for name in FORMATS)}."
        raise RxError(f"cannot tell what kind of picture '{path}' should be", hint=hint)
    require_drawable(figure.get_figwidth(), figure.get_figheight(), dpi)
    with whole_file(path) as draft, _reporting_drawing_problems():
        figure.savefig(draft, format=kind, dpi=dpi, **packing.options(kind))


def require_drawable(width: float, height: float, dpi: float) -> None:
    """Check a size in inches."""
    if not (dpi > 0 and all(1 <= side * dpi <= _LARGEST_SIDE for side in (width, height))):
        raise RxError(
            f"cannot draw a picture of {width * dpi:.0f} by {height * dpi:.0f} pixels",
            hint="Check the width, the height and their units.",
        )
    require_memory(width * height * dpi**2, "a picture")


@contextmanager
def _reporting_drawing_problems() -> Iterator[None]:
    """Pass on matplotlib's warnings, such as a letter that its font lacks, as our own."""
    with own_settings(), caught_warnings() as caught:
        yield
    for warning in [w for w in caught if w.category is UserWarning][:1]:
        advise(f"while drawing: {warning.message}")


class FileScreen(Screen):
    """A file for each page. A `%d` in the name stands for the page's number."""

    def __init__(
        self, name: str, kind: str, size: tuple[float, float], dpi: float, packing: Packing = PLAIN
    ) -> None:
        require_drawable(*size, dpi)
        self.name, self.kind, self.size, self.dpi = name, kind, size, dpi
        self.packing = packing
        self.count = 0
        # A device keeps the folder that it was opened in.
        self.folder = current_folder()
        if not self.path(1).parent.is_dir():
            raise RxError(f"cannot write '{name}': there is no folder '{Path(name).parent}'")

    def path(self, page: int) -> Path:
        name = _PAGE_NUMBER.sub(lambda m: "%" if m[0] == "%%" else m[0] % page, self.name)
        return self.folder / Path(name).expanduser()

    def show(self, figure: Figure) -> None:
        self.count += 1
        if self.count > 1 and self.path(self.count) == self.path(1):
            advise(f"'{self.name}' keeps only the last plot: put %d in its name to keep each")
        save_figure(
            figure, self.path(self.count), dpi=self.dpi, kind=self.kind, packing=self.packing
        )

    def finish(self) -> None:
        """There will be no more pages."""


class BookScreen(FileScreen):
    """One PDF file of many pages."""

    def __init__(self, name: str, size: tuple[float, float]) -> None:
        super().__init__(name, "pdf", size, dpi=200)
        self.pages: list[Figure] = []

    def show(self, figure: Figure) -> None:
        self.pages.append(figure)

    def finish(self) -> None:
        from matplotlib.backends.backend_pdf import PdfPages
        from matplotlib.figure import Figure

        with (
            whole_file(self.path(1)) as draft,
            _reporting_drawing_problems(),
            PdfPages(draft) as book,
        ):
            for page in self.pages or [Figure(self.size)]:
                book.savefig(page, dpi=self.dpi)


class NoScreen(Screen):
    """Throws its pictures away, for `pdf(NULL)`."""

    def __init__(self, size: tuple[float, float]) -> None:
        self.size = size

    def show(self, figure: Figure) -> None:
        pass
