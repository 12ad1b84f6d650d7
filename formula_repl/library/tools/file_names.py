"""The extensions of file names."""

import os

from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context


@builtin("file_ext", "file_path_sans_ext")
def extension(context: Context, x: Strings) -> list[str]:
    """The extension of each file name, or the name without it.

    > tools::file_ext("cars.csv")
    [1] "csv"
    """
    halves = [os.path.splitext(name) for name in x]
    return [ending[1:] if context.name == "file_ext" else stem for stem, ending in halves]
