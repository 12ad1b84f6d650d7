"""Picture files in a report."""

from base64 import b64encode
from mimetypes import guess_type

from formula_repl.errors import RxError
from formula_repl.io.text import read_bytes
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, strings
from formula_repl.working_folder import locate


def embedded_image(path: str) -> str:
    """An address that holds the picture itself, so that a page needs no other file."""
    media_type = guess_type(path)[0] or ""
    if not media_type.startswith("image/"):
        hint = "Use a PNG, JPEG, GIF or SVG file."
        raise RxError(f"'{path}' is not a picture that a page can show", hint=hint)
    return f"data:{media_type};base64,{b64encode(read_bytes(path)).decode()}"


@builtin("include_graphics")
def include_graphics(path: Strings, *, error: bool = True) -> Value:
    """Show picture files as a chunk's figures. With `error = FALSE`, missing ones are left out.

    > if (FALSE) knitr::include_graphics("map.png")
    """
    found = [name for name in path if error or locate(name).exists()]
    return strings(found).with_class("knit_image_paths", "knit_asis")


@builtin("print.knit_image_paths")
def print_images(context: Context, x: Strings) -> Invisible:
    """Show the pictures in a report or notebook, and their paths elsewhere."""
    for path in x:
        context.console.write_table(f"![]({path})\n", f'<img src="{embedded_image(path)}" alt="">')
    return Invisible(context.value_of("x"))
