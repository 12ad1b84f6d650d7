"""What `format` gives: the elements of a vector as text of one width."""

from typing import Literal, NamedTuple

from formula_repl.printing.layout import pad_all
from formula_repl.printing.style import Style
from formula_repl.printing.values.marks import PLAIN, Marks
from formula_repl.values.coerce import as_text, text_items
from formula_repl.values.core import Vector, masked, object_array

Justify = Literal["left", "right", "centre", "none"]


class Format(NamedTuple):
    style: Style
    trim: bool = False
    nsmall: int = 0
    justify: Justify = "left"
    width: int = 0
    # Does NA in text become the letters "NA"?
    na_encode: bool = True
    marks: Marks = PLAIN

    def vector(self, x: Vector) -> Vector:
        """An atomic vector or factor as text, with its names and shape."""
        attrs = x.only("names", "dim", "dimnames")
        if x.is_numeric:
            return Vector("character", object_array(self._numbers(x)), None, attrs)
        labels = as_text(x)
        gap = "NA" if self.na_encode else ""
        texts = object_array(self.justified(text_items(labels, gap)))
        return masked("character", texts, None if self.na_encode else labels.na, attrs)

    def justified(self, texts: list[str]) -> list[str]:
        return texts if self.justify == "none" else pad_all(texts, self.justify, self.width)

    def _numbers(self, x: Vector) -> list[str]:
        is_double = x.kind == "double"
        texts = self.style.numbers(x.items(), self.nsmall) if is_double else text_items(x.bare())
        texts = (
            [t.rjust(self.width) for t in texts]
            if self.trim
            else pad_all(texts, "right", self.width)
        )
        if self.marks != PLAIN:
            texts = list(map(self.marks.apply, texts))
        return pad_all(texts) if self.marks.big and not self.trim else texts
