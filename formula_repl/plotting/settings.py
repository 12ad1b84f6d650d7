"""Draw under matplotlib's default settings, whatever the host has chosen for its own figures.

matplotlib reads its settings both when an artist is made and when it is drawn, so the code that
does either runs under `own_settings`. So does code that makes many, to change them only once.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from formula_repl.python_warnings import PROCESS_SETTINGS

# Journals ask for embedded TrueType fonts, and matplotlib would draw letters as Type 3.
_CHANGES = {"pdf.fonttype": 42, "ps.fonttype": 42}
_THE_HOSTS = ("backend", "backend_fallback", "interactive")
_in_force = ContextVar("own settings are in force", default=False)


@contextmanager
def own_settings() -> Iterator[None]:
    """Also a decorator. One thread draws at a time, since all share the settings."""
    if _in_force.get():
        yield
        return
    with PROCESS_SETTINGS:
        token, hosts = _in_force.set(True), _exchange(_ours())
        try:
            yield
        finally:
            _exchange(hosts)
            _in_force.reset(token)


@cache
def _ours() -> Mapping[str, Any]:
    from matplotlib import rcParamsDefault

    return {k: rcParamsDefault[k] for k in rcParamsDefault if k not in _THE_HOSTS} | _CHANGES


def _exchange(settings: Mapping[Any, Any]) -> dict[str, Any]:
    """Put these in force, and give those that they replace.

    `rc_context` would validate every setting, which takes longer than drawing a label.
    matplotlib documents `_get` and `_set` as stable.
    """
    from matplotlib import rcParams

    replaced = {k: old for k, new in settings.items() if (old := rcParams._get(k)) != new}
    for name in replaced:
        rcParams._set(name, settings[name])
    return replaced
