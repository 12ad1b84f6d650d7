"""Picture files, and their independence of the Python program that hosts the session."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib as mpl
import pytest
from PIL import Image

from formula_repl import Session

GGPLOT = "ggplot(cars, aes(speed, dist, colour = dist)) + geom_point() + geom_line()"
HOST_SETTINGS = {
    "savefig.bbox": "tight",
    "savefig.facecolor": "red",
    "figure.autolayout": True,
    "figure.dpi": 31,
    "font.family": "serif",
    "font.stretch": "condensed",
    "font.size": 30,
    "hatch.linewidth": 4,
    "lines.marker": "s",
    "lines.antialiased": False,
    "patch.antialiased": False,
    "mathtext.fontset": "cm",
    "path.sketch": (5, 5, 5),
    "text.usetex": True,
    "timezone": "Asia/Tokyo",
}


def drawn(code, name="p.png"):
    with Session() as session:
        session.run(f"png('{name}', 300, 250); {code}; invisible(dev.off())")
    return Path(name).read_bytes()


@pytest.mark.parametrize(
    "code",
    [
        "plot(as.Date('2020-01-01') + 0:9, 1:10, type = 'o', pch = 'a', main = quote(x^2))",
        "par(mfrow = 1:2); barplot(1:3, density = 9); persp(diag(3))",
        "plot(lm(dist ~ speed, cars), 'residuals')",
        f"print({GGPLOT})",
    ],
)
def test_the_hosts_settings_neither_matter_nor_change(code):
    usual = drawn(code)
    with mpl.rc_context(HOST_SETTINGS):
        before = dict.copy(mpl.rcParams)
        assert drawn(code) == usual
        assert dict.copy(mpl.rcParams) == before


def test_sessions_in_threads_leave_settings_and_filters_alone():
    code = f"print({GGPLOT} + theme_dark(20))"
    alone = drawn(code)
    before = dict.copy(mpl.rcParams), list(warnings.filters)
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(drawn, [code] * 3, ["a.png", "b.png", "c.png"])) == {alone}
    assert (dict.copy(mpl.rcParams), list(warnings.filters)) == before


@pytest.mark.parametrize(
    ("asked", "codec"),
    [("none", "raw"), ("lzw", "tiff_lzw"), ("zip", "tiff_adobe_deflate"), ("jpeg", "jpeg")],
)
def test_a_tiff_is_compressed_as_asked(asked, codec):
    Session().run(f"tiff('p.tif', res = 100, compression = '{asked}'); plot(1); dev.off()")
    with Image.open("p.tif") as picture:
        assert picture.info["compression"] == codec
        assert picture.info["dpi"] == (100, 100)


@pytest.mark.parametrize("code", ["plot(1)", f"print({GGPLOT})"])
def test_a_pdf_embeds_the_font_of_its_device(code):
    Session().run(f"pdf('p.pdf', family = 'STIXGeneral'); {code}; dev.off()")
    content = Path("p.pdf").read_bytes()
    assert b"/FontFile2" in content
    assert b"STIXGeneral" in content
    assert b"DejaVu" not in content
    assert b"/Type3" not in content


def test_a_missing_font_is_named_once_with_its_replacement(capsys):
    drawn("plot(1, family = 'Unheard Serif')")
    assert capsys.readouterr().err.count("'Unheard Serif' is not installed, so DejaVu Serif") == 1
