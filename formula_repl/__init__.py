"""R's regression language, in Python, with no R installed."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from formula_repl.api.fitting import (
        coxph,
        feols,
        fepois,
        gam,
        glm,
        glm_nb,
        glmer,
        lm,
        lmer,
        multinom,
        polr,
    )
    from formula_repl.api.results import Fit, Summary, load
    from formula_repl.api.session import Session
    from formula_repl.api.table import Table, table
    from formula_repl.errors import RxError, RxWarning

__version__ = "0.2.1"
__all__ = [
    "Fit",
    "RxError",
    "RxWarning",
    "Session",
    "Summary",
    "Table",
    "coxph",
    "feols",
    "fepois",
    "gam",
    "glm",
    "glm_nb",
    "glmer",
    "lm",
    "lmer",
    "load",
    "multinom",
    "polr",
    "table",
]

_HOMES = {
    **dict.fromkeys(__all__, "api.fitting"),
    **dict.fromkeys(("RxError", "RxWarning"), "errors"),
    # Users' pickles name the last of these.
    **dict.fromkeys(("Fit", "Summary", "load", "_unpickle"), "api.results"),
    **dict.fromkeys(("Table", "table"), "api.table"),
    "Session": "api.session",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `rx` can prepare Python before numpy loads."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext formula_repl` calls."""
    from formula_repl.magic import install

    install(shell)
