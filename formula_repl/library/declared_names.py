"""The names that the library declares, read out of its source text without importing it.

Reading every file would be a tenth of a short script's time. So the result is kept, as Python keeps
byte code, for as long as each file has the same size and times of change.
"""

import marshal
import os
import re
from binascii import crc32
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from formula_repl.atomic_write import whole_file
from formula_repl.errors import RxError
from formula_repl.user_cache import cache_file

_ROOT = os.path.dirname(__file__)
_DECLARATION = rb'\n@(?:builtin|constant)\(((?:\s*"[^"]+",?)+)'
_PACKAGE = rb'\nPACKAGE = "([^"]+)"'


class Index(NamedTuple):
    # For each name, its module in each package that declares it.
    modules: dict[str, dict[str, str]]
    # Each package's folder, as a module, or None if it has only names filed with another's.
    folders: dict[str, str | None]


@cache
def declared_names() -> Index:
    # An installer writes every file anew, so one stands for all. In a checkout, any may change.
    is_installed = os.path.dirname(os.path.dirname(_ROOT)).endswith("-packages")
    stamps = {__file__: _stamp(__file__)} if is_installed else _stamps(_ROOT)
    if (kept := cache_file(f"names-{crc32(os.fsencode(_ROOT)):x}")) is None:
        return _scan(sorted(_stamps(_ROOT)))
    with suppress(OSError, EOFError, ValueError, TypeError):
        known, parts = marshal.loads(kept.read_bytes())
        if known == stamps:
            return Index(*parts)
    index = _scan(sorted(_stamps(_ROOT)))
    with suppress(RxError), whole_file(kept) as draft:
        draft.write_bytes(marshal.dumps((stamps, tuple(index))))
    return index


def split_name(name: str) -> tuple[str, str]:
    """The parts of "package::name". A bare name has "" for its package."""
    package, _, bare = name.partition("::")
    return (package, bare) if package and bare else ("", name)


def _stamp(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _stamps(folder: str) -> dict[str, tuple[int, ...]]:
    stamps = {}
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            # An editor's lock may be a link to nothing.
            with suppress(FileNotFoundError):
                stamps[entry.path] = _stamp(entry.path)
        elif entry.name != "__pycache__" and entry.is_dir():
            stamps |= _stamps(entry.path)
    return stamps


def _scan(paths: list[str]) -> Index:
    index, owners = Index({}, {}), dict[str, str]()
    places = {path: path[len(_ROOT) + 1 : -len(".py")].split(os.sep) for path in paths}
    for path, (top, *rest) in places.items():
        if rest == ["__init__"] and (statement := re.search(_PACKAGE, _source(path))):
            owners[top] = statement[1].decode()
            index.folders[owners[top]] = f"{__package__}.{top}"
    for path, place in places.items():
        if own := owners.get(place[0]):
            module = f"{__package__}.{'.'.join(place)}"
            declared = b"".join(re.findall(_DECLARATION, _source(path)))
            for package, name in map(split_name, declared.decode().split('"')[1::2]):
                index.modules.setdefault(name, {})[package or own] = module
                index.folders.setdefault(package or own, None)
    return index


def _source(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()
