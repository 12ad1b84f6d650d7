"""The data sets that come with the package. They load without pandas, for a quick start."""

import os
from functools import cache
from pathlib import Path

from formula_repl.values.core import Value

SETS = Path(__file__).with_name("sets")


def shipped_names() -> list[str]:
    return sorted(_folders())


def load_shipped(name: str) -> Value:
    import json

    from formula_repl.datasets.layout import build

    return build(json.loads((SETS / _folders()[name] / f"{name}.json").read_bytes()))


@cache
def _folders() -> dict[str, str]:
    """Two folders keep CO2 and co2 apart where file names ignore case."""
    return {
        file.removesuffix(".json"): folder
        for folder in ("frames", "arrays")
        for file in os.listdir(SETS / folder)
    }
