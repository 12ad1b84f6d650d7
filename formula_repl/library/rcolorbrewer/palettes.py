"""Cynthia Brewer's palettes, as plotnine's mizani carries them."""

from formula_repl.errors import RxError, warn
from formula_repl.runtime.builtins.declaration import builtin

_FEWEST = 3


@builtin("brewer.pal")
def brewer_pal(n: int, name: str) -> list[str]:
    """n colours from a ColorBrewer palette, such as "Set1", "Blues" or "RdBu".

    > brewer.pal(3, "Set1")
    [1] "#E41A1C" "#377EB8" "#4DAF4A"
    """
    from mizani._colors._palettes.brewer import get_brewer_palette, get_palette_names

    for scheme in ("sequential", "diverging", "qualitative"):
        if name in get_palette_names(scheme):
            palette = get_brewer_palette(scheme, name)
            if (count := min(max(n, _FEWEST), palette.max_colors)) != n:
                warn(f"the palette {name} gives {count} colours, not {n}")
            return [colour.upper() for colour in palette.get_hex_swatch(count)]
    raise RxError(f"'{name}' is not a ColorBrewer palette")
