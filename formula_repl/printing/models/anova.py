"""Tables of class `anova` as lines."""

import re
from collections.abc import Iterator

import numpy as np

from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.printing.style import Style
from formula_repl.values.coerce import as_kind
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Vector
from formula_repl.values.factor import text_as_factor
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import shaped


def anova_lines(table: Frame, style: Style, *, legend: bool = True) -> Iterator[str]:
    """The headers say how each column is shown, so this serves every table of tests."""
    return coefficient_lines(numeric_table(table), style, _roles(table.names), na="", legend=legend)


def numeric_table(table: Frame) -> Vector:
    """A data frame as a matrix of doubles. Text gives its codes as a factor."""
    coded = (text_as_factor(c) for c in table.columns)
    cells = as_kind(concatenate([as_kind(column.bare(), "double") for column in coded]), "double")
    return shaped(cells, (table.nrow, len(table.names)), table.row_labels, table.names)


def _roles(headers: list[str]) -> Roles:
    has_p_values = bool(headers and re.match(r"Pr?\(", headers[-1]))
    headers = headers[:-1] if has_p_values else headers
    is_statistic = [h[1:7] == " value" or h in ("F", "Cp", "Chisq") for h in headers]
    statistics = np.flatnonzero(is_statistic).tolist()
    zapped = [j for j, h in enumerate(headers) if not is_statistic[j] and not h.endswith("Df")]
    return Roles((), statistics, zapped, has_p_values)
