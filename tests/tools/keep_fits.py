"""List the classes that fits hold in library/stored_classes.txt, and write the kept files.

Run it after adding a family or a result, or changing or moving a stored class. It never changes
a stored name, and never overwrites a kept file.
"""

import dataclasses
import inspect
import sys
from enum import Enum
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

from formula_repl import Session
from formula_repl.io.rds.files import object_bytes
from formula_repl.io.rds.payloads import field_names
from formula_repl.library import storing
from formula_repl.library.catalogue import builtins
from formula_repl.library.storing import SessionHost, StoredClass, place_of, stored_classes
from formula_repl.models.protocol import Model
from formula_repl.syntax.nodes import Node
from formula_repl.values.core import Value

TESTS = Path(__file__).resolve().parents[1]
KEPT = TESTS / "io" / "kept"
LISTING = Path(storing.__file__).with_name("stored_classes.txt")
# A family's kept file has its fit, the fit's summary, and what the fit gave when it was saved.
ANSWERS = """
answers <- function(fit, new) {
  tried <- function(x) tryCatch(as.numeric(unlist(x)), error = function(e) NULL)
  list(coef = tried(coef(fit)), vcov = tried(as.matrix(vcov(fit))), predict = tried(predict(fit, new)))
}
"""  # noqa: E501
FAMILY = "list(fit = fit, summary = summary(fit), new = new, answers = answers(fit, new))"


def examples():
    """Each kept file, with a session and the value there that the file is to hold."""
    for script in sorted(TESTS.glob("models/families/*.rx")):
        session = Session()
        session.run(f"{script.read_text()}{ANSWERS}kept <- {FAMILY}")
        yield KEPT / "fits" / f"{script.stem}.rds", session, _variable(session, "kept")
    session = Session()
    session.run((KEPT / "results.rx").read_text())
    results = _variable(session, "results")
    for name in results.names:
        yield KEPT / "results" / f"{name}.rds", session, results.get(name)


def needed_classes(roots):
    """These classes, every family, and whatever their fields are declared to hold."""
    builtins()
    found, pending = {}, [Model, *roots]
    while pending:
        kind = pending.pop()
        if get_origin(kind) or not isinstance(kind, type):
            pending += [get_origin(kind), *get_args(kind)] if get_origin(kind) else []
        elif kind not in found and _is_ours(kind) and not issubclass(kind, Value | Node):
            found[kind] = None
            pending += [*type.__subclasses__(kind), *_field_types(kind)]
    return [kind for kind in found if not inspect.isabstract(kind) and not _is_protocol(kind)]


def _is_ours(kind):
    return kind.__module__.startswith("formula_repl.")


def _is_protocol(kind):
    return getattr(kind, "_is_protocol", False)


def _is_plain(kind):
    return dataclasses.is_dataclass(kind) or issubclass(kind, tuple | Enum)


def _field_types(kind):
    if issubclass(kind, Enum) or not _is_plain(kind):
        return []
    hints = get_type_hints(kind)
    return [hints[field] for field in field_names(kind) if field in hints]


def _variable(session, name):
    return session.interpreter.workspace.get(name)


class _LearningHost(SessionHost):
    """Notes the classes of plain data that it is asked to store."""

    def __init__(self, evaluator, met):
        super().__init__(evaluator)
        self.met = met

    def class_name(self, kind):
        if _is_ours(kind) and _is_plain(kind):
            self.met.append(kind)
            return kind.__name__
        return super().class_name(kind)


def _saved(session, value, host):
    with session.interpreter.running():
        return object_bytes(value, host)


def update_listing(met):
    names, lost = {}, []
    for stored in stored_classes():
        try:
            names[stored.resolve()] = stored.name
        except (ImportError, AttributeError):
            lost.append(stored)
    new = [kind for kind in needed_classes([*names, *met]) if kind not in names]
    for stored in {stored.name: stored for stored in lost}.values():
        moved = [kind for kind in new if stored.place.endswith(f":{kind.__qualname__}")]
        if len(moved) == 1:
            names[moved[0]] = stored.name
        elif stored.name not in names.values():
            sys.exit(f"{stored.place} is gone. In {LISTING.name}, say where {stored.name} is now.")
    for kind in sorted(set(new) - names.keys(), key=place_of):
        names[kind] = _unused_name(kind, names.values())
    lines = [StoredClass(name, place_of(kind), field_names(kind)) for kind, name in names.items()]
    comments = [line for line in LISTING.read_text().splitlines() if line.startswith("#")]
    text = [" ".join([name, place, *fields]) for name, place, fields in sorted(lines)]
    LISTING.write_text("\n".join([*dict.fromkeys(comments), *text]) + "\n")
    stored_classes.cache_clear()


def _unused_name(kind, taken):
    """Its own name, or that with words of its module in front."""
    name, words = kind.__name__.lstrip("_"), kind.__module__.split(".")
    while name in taken:
        name = words.pop().title().replace("_", "") + name
    return name


def main():
    found, met = list(examples()), []
    for _, session, value in found:
        _saved(session, value, _LearningHost(session.interpreter, met))
    update_listing(met)
    for file, session, value in found:
        if not file.exists():
            file.write_bytes(_saved(session, value, SessionHost(session.interpreter)))
            print(f"wrote {file.relative_to(TESTS.parent)}")


if __name__ == "__main__":
    main()
