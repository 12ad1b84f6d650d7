"""The functions of `scipy.special`, each found when it is first used.

Importing that package takes half as long as all the rest of a short script. Its compiled functions
load in a tenth of the time, but scipy does not promise to keep their module, so the package itself
stands behind them.
"""

import sys
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import TYPE_CHECKING, Any

_PACKAGE = "scipy.special"

if TYPE_CHECKING:
    from scipy.special import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = globals()[name] = _compiled().get(name) or getattr(import_module(_PACKAGE), name)
        return found


@cache
def _compiled() -> dict[str, Any]:
    if _PACKAGE in sys.modules or (spec := find_spec(_PACKAGE)) is None:
        return {}
    # An empty package lends its folder, and is gone before anything else can import it.
    sys.modules[_PACKAGE] = module_from_spec(spec)
    try:
        with suppress(ImportError):
            return vars(import_module(f"{_PACKAGE}._ufuncs"))
        return {}
    finally:
        del sys.modules[_PACKAGE]
