"""Where a user's file names point. Each session has its own folder; the process never moves."""

import os
from contextvars import ContextVar
from pathlib import Path


class WorkingFolder:
    """Until `setwd()` gives it an absolute path, it is wherever the process is."""

    path: Path = Path()


# The interpreter that is running sets this for the length of its run.
working_folder: ContextVar[WorkingFolder] = ContextVar("folder", default=WorkingFolder())  # noqa: B039


def locate(name: Path | str) -> Path:
    """The file that a user's name stands for: ~ is the home, and the rest starts in `getwd()`."""
    return working_folder.get().path / os.path.expanduser(name)


def current_folder() -> Path:
    return working_folder.get().path.absolute()
