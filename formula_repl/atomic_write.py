"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from formula_repl.errors import RxError
from formula_repl.working_folder import locate


@contextmanager
def explaining_file_errors(path: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RxError(f"cannot write '{path}': {error.strerror or error}") from None


@contextmanager
def whole_file(path: Path | str) -> Iterator[Path]:
    """Give a draft path to write, which takes the file's place only if all goes well."""
    with explaining_file_errors(path):
        target = locate(path)
        if target.exists() and not target.is_file():
            # A device or a pipe cannot be replaced.
            yield target
            return
        target = target.resolve()
        require_writable(target)
        draft = target.with_name(f".{target.stem[:50]}-{os.urandom(4).hex()}{target.suffix}")
        try:
            if target.exists():
                # The file may be private, so no one else can read its draft.
                draft.touch(0o600, exist_ok=False)
            yield draft
            if target.exists():
                _copy_access(target.stat(), draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """A read-only file stays as it is, though its folder would let it be replaced."""
    if path.is_file() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise PermissionError("the file is read-only")


def _copy_access(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    draft.chmod(old.st_mode)
