"""Write docs/functions/, a page for each package, from the builtins' signatures and docstrings."""

from collections import defaultdict
from pathlib import Path

from formula_repl.library.catalogue import entries, load
from formula_repl.library.utils.help.pages import usage
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.values.collation import text_key

FOLDER = Path(__file__).parents[2] / "docs" / "functions"
INTRODUCTION = """\
# Functions

Every function that R code can call, by the R package it comes from; `rx` holds our own. None needs
`library()`. `?name` shows the same text at the prompt. An argument that is not listed is refused.

These pages are generated from the docstrings by `python tests/tools/function_reference.py`,
and each example runs as a test.

| Package | Functions |
|---|--:|
"""


def entry(builtin):
    names = [name for name in builtin.declaration.names if not name.endswith(".default")]
    title = ", ".join(f"`{name}`" for name in names or builtin.declaration.names)
    text, example = builtin.documentation
    code = "\n\n".join(filter(None, [usage(builtin, 96), example]))
    return f"## {title}\n\n{text}\n\n````r\n{code}\n````\n"


def pages():
    """The text of each file, by its name."""
    packages = defaultdict(dict)
    for declared in entries():
        if isinstance(builtin := load(declared), Builtin):
            packages[declared.package].setdefault(builtin.function, builtin)
    index, found = INTRODUCTION, {}
    for package in sorted(packages, key=text_key):
        members = sorted(packages[package].values(), key=lambda builtin: text_key(builtin.name))
        found[f"{package}.md"] = "\n".join([f"# {package}\n", *map(entry, members)])
        index += f"| [{package}]({package}.md) | {len(members)} |\n"
    return found | {"README.md": index}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for old in FOLDER.iterdir():
        old.unlink()
    for name, text in pages().items():
        (FOLDER / name).write_text(text, encoding="utf-8")
