"""Codes with value labels, as Stata, SPSS and SAS keep them.

Stata tells reasons for a gap apart by a letter. That tag rides in the spare bits of the NaN
under the NA mask, so it follows its row wherever the row goes.
"""

from collections.abc import Hashable

import numpy as np

from formula_repl.values.coerce import as_text
from formula_repl.values.core import Floats, Value, Vector

LABELLED = "haven_labelled"
_QUIET_NAN, _TAG_SHIFT = 0x7FF8 << 48, 32


def with_labels(x: Vector, labels: Vector | None) -> Vector:
    return x.with_class(LABELLED, "vctrs_vctr", x.kind).with_attr("labels", labels)


def is_labelled(x: Value) -> bool:
    return x.inherits(LABELLED)


def without_labels(x: Vector) -> Vector:
    return x.without("class", "labels") if is_labelled(x) else x.without("labels")


def tagged_gaps(tags: list[str]) -> Floats:
    bits = [_QUIET_NAN | ord(tag) << _TAG_SHIFT for tag in tags]
    return np.array(bits, dtype=np.int64).view(np.float64)


def tags_of(x: Vector) -> dict[int, str]:
    """The tag at each position that has one."""
    if x.kind != "double" or x.na is None:
        return {}
    places = np.flatnonzero(x.na)
    letters = (x.data[places].view(np.int64) >> _TAG_SHIFT & 0xFF).tolist()
    return {n: chr(letter) for n, letter in zip(places.tolist(), letters, strict=True) if letter}


def keys_of(x: Vector) -> list[Hashable]:
    """Each code, with ("NA", tag) for a tagged gap and None for any other."""
    keys = x.items()
    for place, tag in tags_of(x).items():
        keys[place] = ("NA", tag)
    return keys


def labels_by_key(x: Vector) -> dict[Hashable, str]:
    labels = x.attr("labels")
    return dict(zip(keys_of(labels), labels.names or (), strict=False)) if labels else {}


def with_tags(texts: list[str], x: Vector) -> list[str]:
    """Texts for x's elements, with each tagged gap as NA(r)."""
    tags = tags_of(x)
    return [f"NA({tags[n]})" if n in tags else text for n, text in enumerate(texts)]


def code_texts(x: Vector) -> list[str]:
    return with_tags([text or "NA" for text in as_text(x.bare()).items()], x)
