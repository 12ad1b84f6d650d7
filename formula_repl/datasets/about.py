"""The help page of a shipped data set."""

import tomllib
from textwrap import wrap

from formula_repl.datasets.packaged import stored_together
from formula_repl.datasets.shipped import SETS, load_shipped
from formula_repl.values.core import Value, Vector
from formula_repl.values.frame import Frame, is_frame


def data_page(name: str, width: int) -> list[str]:
    entries = tomllib.loads((SETS / "about.toml").read_text(encoding="utf-8"))
    [entry] = (entries[file] for file in entries if name in stored_together("datasets", file))
    value, meanings = load_shipped(name), entry.get("columns", {})
    lines = [f"{name}: {_shape(value)}.", "", *wrap(entry["about"], width)]
    if titles := [title for title in _column_titles(value) if title in meanings]:
        widest = max(map(len, titles))
        lines += ["", *(f"  {title:{widest}}  {meanings[title]}" for title in titles)]
    return [*lines, "", *wrap(f"Source: {entry['source']}.", width)]


def _shape(value: Value) -> str:
    if is_frame(value):
        return f"a data frame of {Frame.from_value(value).nrow} rows"
    size = " by ".join(map(str, value.dim or [len(value)]))
    for class_name, noun in (("ts", "time series"), ("table", "table"), ("factor", "factor")):
        if value.inherits(class_name):
            return f"a {noun} of {size} values"
    if isinstance(value, Vector) and value.kind == "list":
        return f"a list of {size} parts"
    return f"{'an array' if value.dim else 'a vector'} of {size} values"


def _column_titles(value: Value) -> list[str]:
    labels = value.attr("dimnames")
    titles = value.attr("names") if labels is None else labels.element(1)
    return titles.items() if isinstance(titles, Vector) else []
