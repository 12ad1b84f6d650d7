"""What `options()` holds for one session."""

from formula_repl.printing.style import Style
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Scalar, Value, Vector, scalar, strings


class Options(SessionState):
    def __init__(self) -> None:
        self.values: dict[str, Value] = {
            "contrasts": strings(["contr.treatment", "contr.poly"], ["unordered", "ordered"]),
            "digits": scalar(7),
            "max.print": scalar(99999),
            "na.action": scalar("na.omit"),
            "OutDec": scalar("."),
            "scipen": scalar(0),
            "show.signif.stars": scalar(True),
            "useFancyQuotes": scalar(True),
            "warn": scalar(0),
            "width": scalar(80),
        }

    @property
    def style(self) -> Style:
        return Style(
            digits=self.whole("digits"),
            width=self.whole("width"),
            scipen=self.whole("scipen"),
            max_print=self.whole("max.print"),
            signif_stars=bool(self.whole("show.signif.stars")),
            fancy_quotes=text_items(self.values.get("useFancyQuotes", NULL)) != ["FALSE"],
        )

    def whole(self, name: str) -> int:
        value = self.values[name]
        if type(value) is Scalar:
            return int(value.item)
        return int(value.data[0]) if isinstance(value, Vector) else 0
