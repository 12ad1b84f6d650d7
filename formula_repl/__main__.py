"""The start and end of the `rx` process."""

import atexit
import os
import sys
from contextlib import suppress

from formula_repl.importing import import_sparingly


def main() -> int:
    """Prepare Python for the command, and run it."""
    # numpy and scipy each have BLAS threads, and by default the idle ones spin against the busy.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    statuses: list[int] = []
    # The first to be registered is the last to run.
    atexit.register(_leave_at_once, statuses)
    _keep_freed_memory()
    import_sparingly()
    from formula_repl import cli

    statuses.append(cli.main())
    return statuses[0]


def _leave_at_once(statuses: list[int]) -> None:
    """With every file closed, nothing is gained by Python's taking each object apart."""
    if statuses:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(statuses[0])


def _keep_freed_memory() -> None:
    """Spare numpy's passing arrays the cost of fresh pages from the system, each time anew.

    glibc reuses blocks up to the largest yet freed, or 32 MB. This one is never touched.
    """
    bytes(31 * 2**20)


if __name__ == "__main__":
    sys.exit(main())
