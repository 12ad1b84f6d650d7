"""Refuse an allocation that the machine cannot hold, before it starts swapping."""

import os

from formula_repl.errors import RxError

ALWAYS_FITS = 10**7


def require_memory(cells: float, what: str = "a vector") -> None:
    """Check that there is room for so many 8-byte cells."""
    if cells <= ALWAYS_FITS or not hasattr(os, "sysconf"):
        return
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    # Making a value, or doing anything with it, takes as much room again.
    if cells * 8 > installed / 2:
        raise RxError(
            f"{what} of {cells:,.0f} elements needs {cells * 8 / 1e9:,.1f} GB,"
            f" more than half of this machine's {installed / 1e9:.1f} GB of memory"
        )
