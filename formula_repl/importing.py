"""How the `rx` process imports, since that is most of the time that a short script takes.

A Python program that uses the package keeps its own ways.
"""

import gc
import sys
from _thread import RLock
from importlib import import_module, machinery
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

# Our libraries import these, and `cli` the first, for features that few scripts use.
# Importing one must have no effect on any other module, docstrings apart.
_POSTPONED = {
    "argparse", "getpass", "ipaddress", "platform",
    "lark.parsers.cyk", "lark.parsers.xearley", "numpy.f2py", "numpy.testing",
    "numpy._core._add_newdocs", "numpy._core._add_newdocs_scalars",
}  # fmt: skip


def import_sparingly() -> None:
    """Have every module from now on loaded by `_Loader`."""
    sys.path_hooks.insert(0, _HOOK)
    sys.path_importer_cache.clear()
    # Lark would import the regex package, which is slow to load and of no use to our grammar.
    if "regex" not in sys.modules:
        sys.modules["regex"] = None  # type: ignore[assignment]
        import_module("lark")
        del sys.modules["regex"]


def part_alone(package: str, part: str) -> ModuleType | None:
    """A module without the rest of its package, if this is the `rx` process and that is a gain."""
    if _HOOK not in sys.path_hooks or package in sys.modules or not (spec := find_spec(package)):
        return None
    # An empty package lends its folder, and is gone before anything else can import it.
    sys.modules[package] = module_from_spec(spec)
    try:
        return import_module(f"{package}.{part}")
    except ImportError:
        return None
    finally:
        del sys.modules[package]


class _Loader(machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _POSTPONED:
            self._run_on_first_use(module)
        else:
            self._run(module)
            _stop_documenting(module)

    def _run(self, module: ModuleType) -> None:
        """Without searching for garbage among objects that never become any."""
        if not gc.isenabled():
            super().exec_module(module)
            return
        gc.disable()
        try:
            super().exec_module(module)
        finally:
            # This moves them, unsearched, to the generation that is searched least.
            gc.freeze()
            gc.unfreeze()
            gc.enable()

    def _run_on_first_use(self, module: ModuleType) -> None:
        contents, lock, has_started = vars(module), RLock(), False

        def find(name: str) -> Any:
            nonlocal has_started
            with lock:
                if not has_started:
                    has_started = True
                    self._run(module)
            if name not in contents:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return contents[name]

        contents["__getattr__"] = find


_HOOK = machinery.FileFinder.path_hook(
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (_Loader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
)


def _stop_documenting(module: Any) -> None:
    """These libraries spend a third of their import on docstrings, which R code cannot read."""
    if module.__name__ == "matplotlib.artist":
        module.kwdoc = lambda _artist: ""
        module.Artist._update_set_signature_and_docstring = classmethod(lambda _artist: None)
    elif module.__name__ == "plotnine.doctools":
        module.document = lambda component: component
