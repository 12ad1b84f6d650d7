"""The shipped data sets that are not data frames: tables, matrices and vectors."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from formula_repl.values.core import NULL, Value, list_of, vector_of


@cache
def _encoded() -> dict[str, Any]:
    encoded: dict[str, Any] = json.loads(
        Path(__file__).with_name("sets").joinpath("arrays.json").read_bytes()
    )
    return encoded


def array_names() -> list[str]:
    return list(_encoded())


def load_array(name: str) -> Value:
    return _decoded(_encoded()[name])


def _decoded(value: dict[str, Any] | None) -> Value:
    if value is None:
        return NULL
    kind, data = value["kind"], value["data"]
    vector = list_of(map(_decoded, data)) if kind == "list" else vector_of(kind, data)
    return vector.with_attrs({name: _decoded(a) for name, a in value.get("attrs", {}).items()})
