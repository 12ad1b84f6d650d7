"""The data sets that come with the package. They load without pandas, for a quick start."""

import csv
import json
from functools import cache
from pathlib import Path
from typing import Any

from formula_repl.datasets.shipped_arrays import array_names, load_array
from formula_repl.values.core import Value, Vector, doubles, integers, strings
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame

_FOLDER = Path(__file__).with_name("sets")


@cache
def _schema() -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((_FOLDER / "schema.json").read_bytes())
    return schema


def shipped_names() -> list[str]:
    return [*_schema(), *array_names()]


def load_shipped(name: str) -> Value:
    return _load_frame(name).to_value() if name in _schema() else load_array(name)


def _load_frame(name: str) -> Frame:
    layout = _schema()[name]
    with (_FOLDER / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        cells = {header: texts for header, *texts in zip(*csv.reader(file), strict=True)}
    columns = {header: _column(cells[header], kind) for header, kind in layout["columns"].items()}
    return Frame.of(columns, strings(cells[""]) if layout["row_names"] else None)


def _column(texts: list[str], kind: dict[str, Any]) -> Vector:
    if kind["type"] == "double":
        return doubles(None if text == "NA" else float(text) for text in texts)
    if kind["type"] == "integer":
        return integers(None if text == "NA" else int(text) for text in texts)
    if kind["type"] == "character":
        return strings(texts)
    factor = Factor.from_value(strings(texts)).with_levels(kind["levels"])
    return factor._replace(ordered=kind["type"] == "ordered").to_value()
