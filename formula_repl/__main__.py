"""The start and end of the `rx` process."""

import gc
import os
import sys
from importlib import import_module


def main() -> int:
    """Run the command, sparing it the search for garbage among modules that never become any."""
    # numpy and scipy each have BLAS threads, and by default the idle ones spin against the busy.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    _keep_freed_memory()
    gc.disable()
    _import_lark_alone()
    from formula_repl import cli

    gc.freeze()
    gc.enable()
    status = cli.main()
    gc.freeze()
    return status


def _keep_freed_memory() -> None:
    """Spare numpy's passing arrays the cost of fresh pages from the system, each time anew.

    glibc reuses blocks up to the largest yet freed, or 32 MB. This one is never touched.
    """
    bytes(31 * 2**20)


def _import_lark_alone() -> None:
    """Lark would import the regex package, which is slow to load and of no use to our grammar."""
    if "regex" not in sys.modules:
        sys.modules["regex"] = None  # type: ignore[assignment]
        import_module("lark")
        del sys.modules["regex"]


if __name__ == "__main__":
    sys.exit(main())
