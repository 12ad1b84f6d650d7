"""What must hold for every builtin."""

import ast
import inspect
from importlib import import_module
from itertools import product
from pkgutil import walk_packages
from typing import Literal, get_args, get_origin

import pytest

from formula_repl import RxError, Session, library
from formula_repl.errors import InternalError
from formula_repl.library.catalogue import (
    DEFAULT_OWNERS,
    builtins,
    entries,
    entry_for,
    owners_of,
    packages,
    stated,
)
from formula_repl.plotting.devices.saving import NoScreen
from formula_repl.runtime.builtins.converters import NO_EFFECT
from formula_repl.runtime.builtins.declaration import declaration_of
from formula_repl.runtime.console import Console

BUILTINS = builtins()
DISTINCT = {name: b for name, b in BUILTINS.items() if b.name == b.declaration.names[0]}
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
    assert sorted(declared) == sorted(entry.name for entry in entries())


def test_a_name_that_two_packages_declare_has_a_default():
    contested = {entry.name for entry in entries() if len(owners_of(entry.name)) > 1}
    assert contested == DEFAULT_OWNERS.keys()
    assert all(entry_for(name).package == owner for name, owner in DEFAULT_OWNERS.items())


def test_what_a_package_passes_on_exists():
    sources = [source for package in packages() for source in stated(package, "PASSES_ON")]
    assert not [source for source in sources if not (source in packages() or entry_for(source))]


@pytest.mark.parametrize("name", DISTINCT)
def test_every_parameter_is_read(name):
    """Honour it, refuse it, annotate it with NoEffect, or declare that the builtin stands in."""
    builtin = DISTINCT[name]
    [definition] = ast.parse(inspect.getsource(builtin.function)).body
    if builtin.declaration.stands_in or isinstance(definition.body[-1], ast.Raise):
        return
    nodes = [node for statement in definition.body for node in ast.walk(statement)]
    read = {node.id for node in nodes if isinstance(node, ast.Name)}
    # As in context.value_of("x").
    texts = {node.value for node in nodes if isinstance(node, ast.Constant)}
    read |= {p.python_name for r_name, p in builtin.signature.parameters.items() if r_name in texts}
    annotations = inspect.get_annotations(builtin.function)
    unread = annotations.keys() - read - {"return"}
    assert not [parameter for parameter in unread if not is_settled(annotations[parameter])]


def is_settled(annotation):
    """A parameter that allows one value only has nothing left to read."""
    parts = get_args(annotation)
    is_fixed = get_origin(annotation) is Literal and len(parts) == 1
    return is_fixed or NO_EFFECT in parts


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
    function = f"`{name}`" if name == DISTINCT[name].name else name
    for arguments in calls:
        code = f"{function}({', '.join(arguments)})"
        try:
            session.run(f"invisible({code})")
        except InternalError as error:
            escaped.append(f"{code}: {error.message}")
        except RxError:
            pass
    assert not escaped, "\n".join(escaped)
