"""Where work that every start would repeat is kept."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def cache_file(name: str) -> Path | None:
    """What is read from it is trusted, so it lives where only this user can write."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "formula-repl")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder / f"{name}-{sys.implementation.cache_tag}"
    return None
