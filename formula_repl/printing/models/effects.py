"""Tables of predictions, comparisons and slopes, as marginaleffects prints them."""

from collections.abc import Iterator, Sequence

import numpy as np

from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.printing.style import Style
from formula_repl.printing.values.calendar import readable_texts
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Vector
from formula_repl.values.frame import Frame

_LEADING = {"term": "Term", "group": "Group", "contrast": "Contrast"}
_P_VALUES = {
    "p.value.noninf": "p (NonInf)",
    "p.value.nonsup": "p (NonSup)",
    "p.value.equiv": "p (Equiv)",
}


def effect_lines(
    table: Frame, style: Style, *, most: int = 30, ends: int = 5, p_eps: float = 0.001
) -> Iterator[str]:
    """The attributes say what the table is of. A term or contrast that never varies goes below."""

    def stated(name: str) -> list[str]:
        return text_items(table.attrs[name]) if name in table.attrs else []

    def only(name: str) -> list[str]:
        found = {*text_items(table.column(name))} if name in table.names else set()
        return [*found] if len(found) == 1 and name not in stated("by") else []

    has_df = "df" in table.names and bool(np.isfinite(as_floats(table.column("df"))).any())
    letter, level = "t" if has_df else "z", float(next(iter(stated("conf_level")), 0.95))
    headers = {
        name: header for name, header in _LEADING.items() if name == "group" or not only(name)
    }
    headers |= {n: f"C: {n[9:]}" for n in table.names if n.startswith("contrast_")}
    headers |= {name: name for name in stated("by") if not name.startswith("contrast_")}
    headers |= {"hypothesis": "Hypothesis", "estimate": "Estimate", "std.error": "Std. Error"}
    headers |= {"statistic": letter, "p.value": f"Pr(>|{letter}|)", "s.value": "S"}
    headers |= {"conf.low": f"{50 - 50 * level:.1f} %", "conf.high": f"{50 + 50 * level:.1f} %"}
    headers |= _P_VALUES | ({"df": "Df"} if has_df else {})
    headers |= {name: name for name in stated("trailing") if name not in headers}
    is_cut = table.nrow > max(most, 2 * ends)
    shown = table.take_rows(np.r_[:ends, table.nrow - ends : table.nrow]) if is_cut else table
    columns = [
        Column(header, _cells(name, shown.column(name), style, p_eps))
        for name, header in headers.items()
        if name in table.names
    ]
    lines = list(grid_lines([""] * shown.nrow, columns, style.width))
    if is_cut:
        omitted = f"--- {table.nrow - 2 * ends} rows omitted. See ?print.marginaleffects ---"
        lines.insert(ends + 1, omitted)
    yield from ["", *lines] if is_cut else ["", *lines, ""]
    for title, texts in (
        ("Term", only("term")),
        ("Type", stated("type")),
        ("Comparison", only("contrast")),
    ):
        yield from (f"{title}: {text}" for text in texts)
    yield ""


def _cells(name: str, column: Vector, style: Style, p_eps: float) -> Sequence[str]:
    if column.kind not in ("double", "integer") or column.classes:
        return pad_all(readable_texts(column), "right" if column.kind == "logical" else "left")
    if name.startswith("p.value"):
        return p_value_texts(column.items(), style, p_eps)
    if name == "s.value":
        return [
            style.number(s) if s is None or not np.isfinite(s) else f"{s:.1f}"
            for s in column.items()
        ]
    return style.numbers(column.items())
