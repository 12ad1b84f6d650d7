"""The start and end of the `rx` process."""

import gc
import os
import sys
from importlib import import_module


def main() -> int:
    """Run the command, sparing it the search for garbage among modules that never become any."""
    # numpy and scipy each have BLAS threads, and by default the idle ones spin against the busy.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.disable()
    _import_lark_alone()
    from formula_repl import cli

    gc.freeze()
    gc.enable()
    status = cli.main()
    gc.freeze()
    return status


def _import_lark_alone() -> None:
    """Lark would import the regex package, which is slow to load and of no use to our grammar."""
    if "regex" not in sys.modules:
        sys.modules["regex"] = None  # type: ignore[assignment]
        import_module("lark")
        del sys.modules["regex"]


if __name__ == "__main__":
    sys.exit(main())
