"""The functions of `scipy.special`, each found when it is first used.

Importing that package would be a quarter of a short script's time. Its compiled functions, which
are nearly all that we use, load in a tenth of that, so the `rx` process looks there first.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from formula_repl.importing import part_alone

if TYPE_CHECKING:
    from scipy.special import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        compiled = getattr(part_alone("scipy.special", "_ufuncs"), name, None)
        found = globals()[name] = compiled or getattr(import_module("scipy.special"), name)
        return found
