"""The start and end of the `rx` process."""

import gc
import os
import sys

from formula_repl.importing import import_sparingly


def main() -> int:
    """Prepare Python for the command, and run it."""
    # numpy and scipy each have BLAS threads, and by default the idle ones spin against the busy.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    _keep_freed_memory()
    import_sparingly()
    from formula_repl import cli

    status = cli.main()
    # Or Python would search every module for garbage as it exits.
    gc.freeze()
    return status


def _keep_freed_memory() -> None:
    """Spare numpy's passing arrays the cost of fresh pages from the system, each time anew.

    glibc reuses blocks up to the largest yet freed, or 32 MB. This one is never touched.
    """
    bytes(31 * 2**20)


if __name__ == "__main__":
    sys.exit(main())
