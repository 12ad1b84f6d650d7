"""Catch a library's Python warnings. The filters are the process's, so threads must take turns."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Held by whoever changes, for a while, a setting that all threads share.
PROCESS_SETTINGS = threading.RLock()


@contextmanager
def caught_warnings() -> Iterator[list[warnings.WarningMessage]]:
    """Collect warnings in place of showing them, and leave the host's filters as they were."""
    with PROCESS_SETTINGS, warnings.catch_warnings(record=True, action="always") as caught:
        yield caught
