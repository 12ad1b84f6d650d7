"""The screen of a script: a folder of numbered files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from formula_repl.atomic_write import explaining_file_errors, whole_file
from formula_repl.errors import note
from formula_repl.plotting.devices.screen import Screen, Widget
from formula_repl.working_folder import locate

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FolderScreen(Screen):
    """Writes numbered files into `<stem>-plots/`, and names each on standard error."""

    def __init__(self, stem: str) -> None:
        self.folder = Path(f"{stem}-plots")
        self._count = 0
        self._latest: tuple[Figure, Path] | None = None

    def show(self, figure: Figure) -> None:
        self.save(figure)

    def save(self, figure: Figure) -> Path:
        from formula_repl.plotting.devices.saving import save_figure

        if self._latest is None or self._latest[0] is not figure:
            self._latest = figure, self._next_file("png")
        save_figure(figure, self._latest[1], dpi=130)
        return self._latest[1]

    def show_widget(self, widget: Widget) -> None:
        with whole_file(self._next_file("html")) as draft:
            draft.write_text(widget.page(), encoding="utf-8")

    def _next_file(self, extension: str) -> Path:
        self._count += 1
        # A script replaces its own earlier plots. Code with no name must not replace other code's.
        folder = locate(self.folder)
        while folder.name == "rx-plots" and any(folder.glob(f"{self._count:03}.*")):
            self._count += 1
        with explaining_file_errors(self.folder):
            folder.mkdir(exist_ok=True)
        path = folder / f"{self._count:03}.{extension}"
        note(f"Plot: {path}")
        return path
