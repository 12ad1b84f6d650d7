"""A figure that a notebook can show."""

from io import BytesIO

from matplotlib.figure import Figure

from formula_repl.plotting.settings import own_settings


class Picture(Figure):
    """IPython shows a plain figure only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return png_of(self)


@own_settings()
def png_of(figure: Figure) -> bytes:
    png = BytesIO()
    figure.savefig(png, format="png", dpi=100)
    return png.getvalue()
