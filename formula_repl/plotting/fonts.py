"""Choose an installed font for the family that R code names."""

from functools import cache

from formula_repl.errors import advise

USUAL_FONT, _SERIF, _MONO = "DejaVu Sans", "DejaVu Serif", "DejaVu Sans Mono"
_GENERIC = {"": USUAL_FONT, "sans": USUAL_FONT, "serif": _SERIF, "mono": _MONO}
# For a word in a font's name, its stand-ins from the best. The last comes with matplotlib.
_STAND_INS = {
    ("courier", "mono", "consolas"): ("Courier New", "Liberation Mono", _MONO),
    ("arial", "helvetica", "sans"): ("Arial", "Helvetica", "Liberation Sans", USUAL_FONT),
    ("times", "roman"): ("Times New Roman", "Liberation Serif", "STIXGeneral"),
    ("serif", "palatino", "georgia", "garamond", "cambria", "bookman", "century"): (_SERIF,),
}


def font_for(family: str) -> str:
    if family in _GENERIC:
        return _GENERIC[family]
    installed, wanted = _installed(), family.lower()
    if wanted in installed:
        return installed[wanted]
    alike = (fonts for words, fonts in _STAND_INS.items() if any(w in wanted for w in words))
    chosen = next(font for font in next(alike, (USUAL_FONT,)) if font.lower() in installed)
    advise(f"the font '{family}' is not installed, so {chosen} takes its place")
    return chosen


def is_wide(font: str) -> bool:
    """These are wider than R's fonts, and are set smaller to take the same room."""
    return font in _GENERIC.values()


@cache
def _installed() -> dict[str, str]:
    from matplotlib.font_manager import get_font_names

    return {name.lower(): name for name in get_font_names()}
