"""What a timed job is."""

from typing import NamedTuple

IMPORTS = "import numpy as np, pandas as pd, statsmodels.api as sm\n"


class Script(NamedTuple):
    """Only `work` is timed. With no `setup`, the whole process is, from its start."""

    setup: str | None
    work: str


class Workload(NamedTuple):
    """rx and R run the same `script`, which leaves a number in `check` for them to agree on."""

    name: str
    description: str
    script: Script
    fixest: str | None = None
    statsmodels: Script | None = None
