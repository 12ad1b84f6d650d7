"""Where pictures go when the code has opened no file for them. Each way in brings a screen."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Widget(NamedTuple):
    """A live figure: HTML for a page's body, and the JavaScript it needs, once for each page."""

    title: str
    body: str
    library: str

    def page(self) -> str:
        """A page of its own that works offline."""
        from html import escape

        return (
            f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            f"<title>{escape(self.title)}</title>\n<script>{self.library}</script>\n"
            f"<body>\n{self.body}\n</body>\n</html>\n"
        )


class Screen:
    # Of a new figure, in inches.
    size = (7.0, 5.0)

    def show(self, figure: Figure) -> None:
        """Show a figure. The same one comes again if more is drawn on it."""
        raise NotImplementedError

    def show_widget(self, widget: Widget) -> None:
        raise NotImplementedError
