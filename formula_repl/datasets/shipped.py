"""The data sets that come with the package. They load without pandas, for a quick start."""

import json
import os
from pathlib import Path

from formula_repl.datasets.layout import build
from formula_repl.values.core import Value

SETS = Path(__file__).with_name("sets")


def shipped_names() -> list[str]:
    return sorted(name.removesuffix(".json") for name in os.listdir(SETS) if name.endswith(".json"))


def load_shipped(name: str) -> Value:
    return build(json.loads((SETS / f"{name}.json").read_bytes()))
