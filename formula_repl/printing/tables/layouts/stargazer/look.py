"""How a stargazer table looks: the options, each journal's defaults, and its numbers."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from formula_repl.digits import format_number
from formula_repl.printing.tables.grid import Row, Run, decimals

# Smaller than this, a number counts as zero and gets no further digits.
NOTHING = 1.5e-8

# Inside `Look`, `float` is one of the options.
Number: TypeAlias = float
LineKind: TypeAlias = Literal[
    "double",
    "rule",
    "caption",
    "header",
    "subheader",
    "numbers",
    "estimate",
    "gap",
    "plain",
    "note",
    "titles",
    "values",
]


class Line(NamedTuple):
    kind: LineKind
    cells: Row = []  # noqa: RUF012


@dataclass(frozen=True)
class Look:
    """Named as stargazer's arguments are, down to `sentence`."""

    title: str = ""
    label: str = ""
    digits: int | None = 3
    digits_extra: int = 2
    digit_separator: str = ","
    decimal_mark: str = "."
    initial_zero: bool = True
    align: bool = False
    column_sep_width: str = "5pt"
    float: bool = True
    float_env: str = "table"
    font_size: str = ""
    table_placement: str = "!htbp"
    header: bool = True
    dep_var_caption: str = "Dependent variable:"
    dep_var_labels_include: bool = True
    model_names: bool | None = None
    model_numbers: bool | None = None
    multicolumn: bool = True
    object_names: bool = False
    report: str = "vc*s"
    single_row: bool = False
    no_space: bool = False
    ci_separator: str = ", "
    df: bool = True
    notes_label: str = "Note:"
    notes_align: Literal["r", "l", "c"] = "r"
    notes_append: bool = True
    # A letter for each part, in order: see `models.py`.
    table_layout: str = "=ldmc#b-t-o-as=n"
    omit_table_layout: str = ""
    # How the stars are explained, and how a column is numbered.
    sentence: Literal["tight", "rising", "falling", "percent"] = "tight"
    numbering: str = "({})"

    def number(self, value: Number, digits: int | None = None, *, rounds_up: bool = False) -> str:
        """One that would show as zero gets up to `digits_extra` more digits."""
        digits = self.digits if digits is None else digits
        if not math.isfinite(value):
            return decimals(value, 0)
        if digits is None:
            text = format_number(value, scipen=100)
        else:
            most = digits + self.digits_extra * (abs(value) > NOTHING)
            digits = next((count for count in range(digits, most) if round(value, count)), most)
            if rounds_up and value >= 10 ** -(digits + 1):
                value = math.ceil(round(value * 10**digits, 9)) / 10**digits
            text = decimals(value, digits, ",")
        if not self.initial_zero and text.startswith(("0.", "-0.")):
            text = text.replace("0", "", 1)
        return text.translate({ord(","): self.digit_separator, ord("."): self.decimal_mark})

    def figure(self, value: Number, digits: int | None = None) -> Run:
        return Run(self.number(value, digits), "number")


class Journal(NamedTuple):
    """`titles` replaces those of measures, by their codes."""

    look: dict[str, Any]
    titles: dict[str, str] = {}  # noqa: RUF012
    cutoffs: tuple[float, ...] = (0.1, 0.05, 0.01)


_PLAIN: dict[str, Any] = {"dep_var_caption": "", "notes_align": "l"}
_ECONOMIC = _PLAIN | {"notes_label": "Notes:", "sentence": "percent"}
_COMPACT = _PLAIN | {"no_space": True, "notes_label": "", "table_layout": "-ldmc#b-toas-n"}
_SHORT = {"n": "N", "aic": "AIC", "bic": "BIC"}
_SPELLED = {"rsq": "R-squared", "adj.rsq": "Adj. R-squared"}
_STRICT = 0.05, 0.01, 0.001
_NUMBERED = {"numbering": "Model {}"}

JOURNALS = {
    "default": Journal({}),
    "commadefault": Journal({"decimal_mark": ",", "digit_separator": " ", "ci_separator": "; "}),
    "all": Journal({"report": "vc*stp", "no_space": True}),
    "all2": Journal({"no_space": True}),
    "aer": Journal(_ECONOMIC | {"table_layout": "=ldmc#b-toas-n"}),
    "qje": Journal(
        _ECONOMIC | {"table_layout": "=ldmc#b-toas=n", "notes_align": "r"}, titles={"n": "N"}
    ),
    "ajps": Journal(_COMPACT | _NUMBERED | {"sentence": "falling"}, _SHORT | _SPELLED),
    "apsr": Journal(_COMPACT | {"sentence": "rising"}, _SHORT),
    "asr": Journal(_COMPACT | {"sentence": "rising", "report": "vc*"}, _SHORT, _STRICT),
    "demography": Journal(_COMPACT | _NUMBERED | {"sentence": "rising"}, _SHORT, _STRICT),
    "asq": Journal(_COMPACT | _NUMBERED | {"sentence": "rising"}, _SPELLED),
    "ajs": Journal(
        _ECONOMIC
        | {"table_layout": "=ldmc#b-toas-n", "sentence": "rising", "numbering": "{}"}
        | {"initial_zero": False},
        cutoffs=_STRICT,
    ),
    "io": Journal(_COMPACT | {"sentence": "falling", "notes_label": "Notes:"}, _SPELLED),
    "jpam": Journal(
        _COMPACT | _NUMBERED | {"sentence": "falling", "notes_label": "Note:"}, {"n": "N"}
    ),
}
