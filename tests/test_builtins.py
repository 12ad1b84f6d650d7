"""What must hold for every builtin."""

from importlib import import_module
from itertools import product
from pkgutil import walk_packages

import pytest

from formula_repl import RxError, Session, library
from formula_repl.errors import InternalError
from formula_repl.library.catalogue import builtins, modules_by_name
from formula_repl.plotting.devices.saving import NoScreen
from formula_repl.runtime.builtins.declaration import declaration_of
from formula_repl.runtime.console import Console

BUILTINS = builtins()
DISTINCT = {name: b for name, b in BUILTINS.items() if name == b.declaration.names[0]}
AWKWARD = ["NA", "NULL", "numeric(0)", "c(1.5, NA)", '"a"', "list()", "-1", "women"]


def is_method(name):
    parts = name.split(".")
    generics = (".".join(parts[:end]) for end in range(1, len(parts)))
    return parts[0] in ("Ops", "Math", "Summary") or any(
        generic in BUILTINS and BUILTINS[generic].is_generic for generic in generics
    )


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def test_the_catalogue_finds_each_declaration_once():
    declared = [
        name
        for found in walk_packages(library.__path__, f"{library.__name__}.")
        for module in [import_module(found.name)]
        for function in vars(module).values()
        if (declaration := declaration_of(function)) and function.__module__ == module.__name__
        for name in declaration.names
    ]
    assert sorted(declared) == sorted(modules_by_name())


@pytest.mark.parametrize("name", DISTINCT)
def test_documented_with_a_true_example(name, printed):
    documentation = DISTINCT[name].documentation
    assert documentation.text
    assert documentation.example or is_method(name)
    assert lines(printed(documentation.code)) == lines(documentation.output)


@pytest.mark.parametrize("name", DISTINCT)
def test_awkward_input_raises_only_r_errors(name):
    signature = DISTINCT[name].signature
    most = max(2, len(signature.required))
    pairs = product(AWKWARD, repeat=2) if len(signature.formals.names) > 1 else ()
    calls = [(), *zip(AWKWARD), *((first, *[rest] * (most - 1)) for first, rest in pairs)]
    session, escaped = Session(Console(NoScreen((7, 5)))), []
    for arguments in calls:
        code = f"`{name}`({', '.join(arguments)})"
        try:
            session.run(f"invisible({code})")
        except InternalError as error:
            escaped.append(f"{code}: {error.message}")
        except RxError:
            pass
    assert not escaped, "\n".join(escaped)
