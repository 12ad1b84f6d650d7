"""stargazer's options, other than those of its look."""

from dataclasses import dataclass, field
from typing import Literal

from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.settings import Elements, Flags
from formula_repl.runtime.builtins.converters import Doubles, Integers, Strings
from formula_repl.values.core import Vector
from formula_repl.values.environment import Function


@dataclass(frozen=True)
class Shared:
    type: Literal["latex", "text", "html", "markdown"] = "latex"
    style: str = "default"
    out: Strings = field(default_factory=list)
    out_header: bool = False
    notes: Strings = field(default_factory=list)
    keep: Vector | None = None
    omit: Vector | None = None
    order: Vector | None = None
    perl: bool = False
    covariate_labels: Vector | None = None


@dataclass(frozen=True)
class Numbers:
    """What replaces a fit's own numbers. A list has an element for each fit."""

    coef: Elements = field(default_factory=list)
    se: Elements = field(default_factory=list)
    t: Elements = field(default_factory=list)
    p: Elements = field(default_factory=list)
    ci_custom: Elements = field(default_factory=list)
    t_auto: bool = True
    p_auto: bool = True
    ci_level: Level = 0.95
    apply_coef: Function | None = None
    apply_se: Function | None = None
    apply_t: Function | None = None
    apply_p: Function | None = None
    apply_ci: Function | None = None


@dataclass(frozen=True)
class ForModels:
    ci: Flags = field(default_factory=lambda: [False])
    column_labels: Strings = field(default_factory=list)
    column_separate: Integers | None = None
    dep_var_labels: Strings = field(default_factory=list)
    add_lines: Elements = field(default_factory=list)
    keep_stat: Strings | None = None
    omit_stat: Strings = field(default_factory=list)
    omit_labels: Strings = field(default_factory=list)
    omit_yes_no: Strings = field(default_factory=lambda: ["Yes", "No"])
    intercept_bottom: bool = True
    intercept_top: bool = False
    ord_intercepts: bool = False
    star_cutoffs: Doubles | None = None
    star_char: Strings = field(default_factory=lambda: ["*"])


@dataclass(frozen=True)
class ForData:
    summary: Flags | None = None
    summary_stat: Strings | None = None
    omit_summary_stat: Strings = field(default_factory=list)
    summary_logical: bool = True
    nobs: bool = True
    mean_sd: bool = True
    min_max: bool = True
    median: bool = False
    iqr: bool = False
    flip: bool = False
    rownames: bool = True
    colnames: bool = True
