"""pander's tables for fits, analyses of variance and tests."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.pander.settings import Settings
from formula_repl.library.pander.tables import Block, cell_texts, table_block
from formula_repl.models.families.glm.summary import GlmSummary
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.printing.layout import pad_all
from formula_repl.printing.models.coefficients import stars
from formula_repl.printing.tables.table import Sheet
from formula_repl.runtime.builtins.converters import Strings, converter_for
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, head_of
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, rows_at

_STARS_LEGEND = r"Signif. codes:  0 '\*\*\*' 0.001 '\*\*' 0.01 '\*' 0.05 '.' 0.1 ' ' 1" + "\n"
_FIT_HEADERS = ["Observations", "Residual Std. Error", "$R^2$", "Adjusted $R^2$"]


def fit_blocks(settings: Settings, fit: Value) -> list[Block]:
    method = "summary.glm" if fit.inherits("glm") else "summary.lm"
    return summary_blocks(settings, settings.context.call(method, fit), in_full=False)


def summary_blocks(settings: Settings, value: Value, in_full: bool = True) -> list[Block]:
    summary = converter_for(LinearSummary | GlmSummary)(value, settings.context.env)
    coefficients = _coefficient_sheet(settings, summary.table)
    captioned = settings.with_default_caption(_fit_caption(summary))
    if not (settings.flag("summary") if "summary" in settings.arguments else in_full):
        return [table_block(captioned, coefficients)]
    # The arguments shape only the table of coefficients.
    first, rest = (
        table_block(settings._replace(caption=None), coefficients),
        settings.options_only(),
    )
    if isinstance(summary, GlmSummary):
        return [first, *_deviance_blocks(rest, summary)]
    return [first, _measures_block(rest._replace(caption=captioned.caption), summary)]


def _fit_caption(summary: LinearSummary | GlmSummary) -> str:
    written = next((code for name, code in summary.fit.call.args if name == "formula"), EMPTY)
    formula = deparse(written if head_of(written) == "~" else summary.fit.terms.formula.node)
    if isinstance(summary, LinearSummary):
        return f"Fitting linear model: {formula}"
    family = summary.fit.family
    return f"Fitting generalized ({family.name}/{family.link.name}) linear model: {formula}"


def _coefficient_sheet(settings: Settings, table: CoefficientTable) -> Sheet:
    sheet = Sheet.of_matrix(table.to_value())
    given = settings.read("covariate.labels", Strings)[: len(table.names)]
    labels = [*given, *table.names[len(given) :]]
    kept = np.ones(len(labels), dtype=bool)
    for pattern in settings.read("omit", Strings):
        kept &= ~as_vector(settings.context.call("grepl", pattern, strings(labels))).data
    places = np.flatnonzero(kept)
    columns = [rows_at(column, places) for column in sheet.columns]
    return _starred(settings, Sheet(columns, sheet.headers, [labels[place] for place in places]))


def _measures_block(settings: Settings, summary: LinearSummary) -> Block:
    measures = summary.fit.frame.nrow, summary.sigma, summary.r_squared, summary.adjusted_r_squared
    sheet = Sheet([doubles([measure]) for measure in measures], _FIT_HEADERS)
    return table_block(settings, sheet)


def _deviance_blocks(settings: Settings, summary: GlmSummary) -> list[Block]:
    fit, style = summary.fit, settings.context.style
    dispersion = style.number(summary.dispersion)
    deviances = pad_all(style.with_digits(4).numbers([fit.null_deviance, fit.deviance]))
    texts = [
        f"{deviance}  on {df}  degrees of freedom\n"
        for deviance, df in zip(
            deviances, pad_all([str(fit.df_null), str(fit.df_residual)]), strict=True
        )
    ]
    sheet = Sheet([strings(["Null deviance:", "Residual deviance:"]), strings(texts)], None)
    prose = (
        f"\n(Dispersion parameter for  {fit.family.name}  family taken to be  {dispersion} )\n\n"
    )
    return [Block(prose), table_block(settings, sheet)]


def anova_blocks(settings: Settings, table: Value) -> list[Block]:
    heading = "\n".join(text_items(table.attrs.get("heading", NULL))).partition("\n")[0]
    sheet = _starred(settings, Sheet.of_frame(Frame.from_value(table)))
    legend = [Block(_STARS_LEGEND)] * settings.flag("add.significance.stars")
    return [table_block(settings.with_default_caption(heading), sheet), *legend]


def aov_blocks(settings: Settings, fit: Value) -> list[Block]:
    tables = settings.context.call("summary", fit) if fit.inherits("aov") else fit
    settings = settings.with_default_caption("Analysis of Variance Model")
    return [block for table in as_vector(tables).data for block in anova_blocks(settings, table)]


def htest_blocks(settings: Settings, test: Value) -> list[Block]:
    statistic, parameters, p_value, alternative, estimates = (
        as_vector(member(test, part))
        for part in ("statistic", "parameter", "p.value", "alternative", "estimate")
    )
    columns: list[tuple[str, Vector]] = [
        ("Test statistic", statistic),
        *_by_name(parameters),
        ("P value", _p_value_texts(settings, p_value)),
        ("Alternative hypothesis", alternative),
        *_by_name(estimates),
    ]
    columns = [(header, column) for header, column in columns if len(column) == 1]
    sheet = Sheet([column for _, column in columns], [header for header, _ in columns])
    method, data = ("".join(text_items(member(test, part))) for part in ("method", "data.name"))
    as_code = data.replace(" and ", "` and `").replace(" by ", "` by `")
    return [table_block(settings.with_default_caption(f"{method}: `{as_code}`"), sheet)]


def _by_name(numbers: Vector) -> list[tuple[str, Vector]]:
    row = Sheet.of_row(numbers)
    return list(zip(row.headers or [""] * len(numbers), row.columns, strict=True))


def _p_value_texts(settings: Settings, p_values: Vector) -> Vector:
    (texts,) = cell_texts(settings.options_only(), [p_values])
    pairs = zip(texts, as_floats(p_values).tolist(), strict=True)
    return strings(f"{text} {_spaced_stars(p_value)}".strip() for text, p_value in pairs)


def _starred(settings: Settings, sheet: Sheet) -> Sheet:
    """The sheet, with a column of stars for its last column's p-values if they were asked for."""
    if not settings.flag("add.significance.stars"):
        return sheet
    if not sheet.headers or not sheet.headers[-1].startswith("P"):
        raise RxError("this table has no p-values to add stars to")
    p_values = as_floats(sheet.columns[-1]).tolist()
    marks = strings(None if math.isnan(p) else _spaced_stars(p) for p in p_values)
    return Sheet([*sheet.columns, marks], [*sheet.headers, " "], sheet.labels)


def _spaced_stars(p_value: float) -> str:
    """Spaces keep Markdown from reading the stars as emphasis."""
    return " ".join(stars(p_value).strip(". "))
