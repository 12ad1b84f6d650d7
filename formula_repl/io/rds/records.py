"""A fit, or any other `Record`, as a classed list that R's format can hold, and back."""

from formula_repl.errors import RxError
from formula_repl.io.rds.code import pairs_in
from formula_repl.io.rds.host import DAMAGE, Host, LaterVersionError, UnsavableError, Unusable
from formula_repl.io.rds.payloads import Packer, Unpacker
from formula_repl.io.rds.trimming import Trimmer
from formula_repl.models.family_values import family_record, link_record
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.links import Link
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector, list_of, scalar, strings
from formula_repl.values.environment import Function
from formula_repl.values.record import Record

STORED_CLASS = "formula_repl_object"
# Raise this when an earlier version would misread the layout, and go on reading the old ones.
VERSION = 1
_NOTE = "Saved by formula-repl, and of no use in R. Fit it again there from its call."


def stored_form(record: Record, host: Host, trimmer: Trimmer) -> Vector:
    """The payload, and those parts of the record that the payload does not give back."""
    names = record.names or []
    fresh = _rebuilt(record.payload)
    if fresh and not set(fresh.classes) & set(record.classes):
        # The payload's own record is another, as a fit's is to that of its summary.
        fresh = None
    given = (fresh.names or []) if fresh else []
    try:
        table = Packer(host, trimmer).table(record.payload)
        parts = {
            name: record.element(place)
            for place, name in enumerate(names)
            if name in record.replaced or name not in given
        }
    except RxError as error:
        cause = f"it holds {error.what}" if isinstance(error, UnsavableError) else error.message
        kind = next(iter(record.classes), "function")
        raise UnsavableError(f"an object of class {kind} ({cause})") from None
    attributes = record.without("names").attrs
    stored = {
        "note": scalar(_NOTE),
        "version": scalar(VERSION),
        "payload": table,
        "rebuilt": scalar(fresh is not None),
        "parts": list_of(parts.values(), parts),
        "removed": strings(name for name in given if name not in names),
        "replaced": strings(sorted(record.replaced)),
        "attributes": list_of(attributes.values(), attributes),
    }
    return list_of(stored.values(), stored).with_class(STORED_CLASS)


def restored(stored: Vector, host: Host) -> Value:
    try:
        return _restored({name: value for name, value in pairs_in(stored) if name}, host)
    except LaterVersionError:
        what = "an object saved by a later version of formula-repl"
        return Unusable(what, "Upgrade with: pip install --upgrade formula-repl", stored)
    except (RxError, *DAMAGE):
        return Unusable("a damaged object", stored=stored)


def _restored(stored: dict[str, Value], host: Host) -> Value:
    if int(text_items(stored["version"])[0]) > VERSION:
        raise LaterVersionError
    payload = Unpacker(host).payload(stored["payload"])
    attributes = {name or "": value for name, value in pairs_in(stored["attributes"])}
    if isinstance(payload, Function):
        return payload.with_attrs(attributes)
    parts = {name or "": value for name, value in pairs_in(stored["parts"])}
    if text_items(stored["rebuilt"]) == ["TRUE"]:
        if (record := _rebuilt(payload)) is None:
            raise ValueError("this payload gives no record")
        for name, value in (parts | dict.fromkeys(text_items(stored["removed"]), NULL)).items():
            record = record.with_part(name, value)
    else:
        record = Record(payload, parts, ())
    record = record.with_attrs({"names": record.attrs["names"], **attributes})
    record.replaced = frozenset(text_items(stored["replaced"]))
    return record


def _rebuilt(payload: object) -> Record | None:
    if isinstance(payload, Family):
        return family_record(payload)
    if isinstance(payload, Link):
        return link_record(payload)
    value = payload.to_value() if hasattr(payload, "to_value") else None
    return value if isinstance(value, Record) else None
