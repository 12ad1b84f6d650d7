"""Write a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
        draft = target.with_name(f".{target.stem}-{os.getpid()}{target.suffix}")
        try:
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
