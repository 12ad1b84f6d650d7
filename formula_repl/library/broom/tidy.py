"""`tidy`: a row for each coefficient, term, comparison or test."""

import re
from collections.abc import Mapping

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.models.families.linear.multivariate import Criterion
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.models.protocol import Model
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.printing.tables.table import Sheet
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.arithmetic import arithmetic, map_numbers
from formula_repl.values.coerce import as_floats, as_vector, parse_number, text_items
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    masked,
    strings,
)
from formula_repl.values.extract import elements_at, member
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.stacking import stack_frames
from formula_repl.values.tibble import as_tibble, sized

_COEFFICIENT_COLUMNS = ("estimate", "std.error", "statistic", "p.value")
_HEADERS_BY_COLUMN = {
    "df": ("Df", "Chi Df"),
    "df.residual": ("Res.Df", "Resid. Df"),
    "sumsq": ("Sum Sq", "Sum of Sq"),
    "meansq": ("Mean Sq",),
    "rss": ("RSS",),
    "deviance": ("Deviance",),
    "residual.deviance": ("Resid. Dev",),
    "statistic": ("F", "F value", "Chisq", "LR Chisq"),
    "p.value": ("Pr(>F)", "Pr(>Chi)", "Pr(>Chisq)"),
    "X.Df": ("#Df",),
    "minus2logL": ("-2*log(L)",),
}
_ANOVA_COLUMNS = {old: new for new, headers in _HEADERS_BY_COLUMN.items() for old in headers}


def tibble_of(columns: Mapping[str, Wrappable]) -> Frame:
    return as_tibble(Frame.of({name: as_vector(wrap(column)) for name, column in columns.items()}))


@builtin("tidy", "tidy.default", "tidy.lm", generic=True)
def tidy(
    context: Context,
    x: Model,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    exponentiate: bool = False,
) -> Frame:
    """The coefficients of a fit, or the result of an analysis of variance or a test, as a tibble.

    For a fit, `conf.int = TRUE` adds limits at `conf.level`, and `exponentiate = TRUE` turns the
    estimates and limits into ratios.

    > tidy(lm(dist ~ speed, cars))$estimate
    [1] -17.579095   3.932409
    """
    return tibble_of(
        coefficient_columns(context, x, conf_level if conf_int else None, exponentiate)
    )


@builtin("tidy.mlm")
def tidy_mlm(
    context: Context, x: SeveralFits, conf_int: bool = False, conf_level: Level = 0.95
) -> Frame:
    """A row for each coefficient of each response."""
    columns = coefficient_columns(context, x, conf_level if conf_int else None)
    terms = strings(x.fits[0].names * len(x.fits))
    return tibble_of({"response": x.estimates.components, **columns, "term": terms})


def coefficient_columns(
    context: Context, fit: Model, level: float | None, exponentiate: bool = False
) -> dict[str, Vector]:
    """Broom's columns for the fit given as `x`. The limits are those of its `confint` method."""
    table, aliased = fit.table, np.isnan(fit.table.estimates)
    numbers = table.estimates, table.standard_errors, table.statistics, table.p_values
    columns = {
        n: masked("double", c, aliased) for n, c in zip(_COEFFICIENT_COLUMNS, numbers, strict=True)
    }
    if level is not None:
        found = as_vector(context.call("confint", context.value_of("x"), level=level))
        found = as_vector(context.call("as.matrix", found)) if found.kind == "list" else found
        limits = as_floats(found).reshape(2, -1)
        names = text_items(found.dimnames[0] or NULL) if found.dim else table.names[:1]
        if names != table.names:
            # A coefficient that the method passes over, such as a threshold, gets NA.
            by_name = dict(zip(names, limits.T, strict=True))
            limits = np.array([by_name.get(name, [np.nan] * 2) for name in table.names]).T
        columns |= _limit_columns(*limits)
    columns = _exponentiated(columns) if exponentiate else columns
    return {"term": strings(table.names), **columns}


@builtin("tidy.summary.lm")
def tidy_summary_lm(x: LinearSummary, conf_int: bool = False, conf_level: Level = 0.95) -> Frame:
    """A row for each coefficient that could be estimated."""
    table = Matrix.from_value(x.table.to_value())
    return _tested_estimates(table, x.fit.df_residual, conf_level if conf_int else None)


@builtin("tidy.coeftest")
def tidy_coeftest(
    x: Vector, conf_int: bool = False, conf_level: Level = 0.95, exponentiate: bool = False
) -> Frame:
    """A row for each coefficient, with limits from the test's own standard errors."""
    table, df = Matrix.from_value(x), as_floats(x.attr("df") or as_vector(NULL))
    if table.numbers.shape[1] != len(_COEFFICIENT_COLUMNS) or len(df) != 1:
        raise RxError("'x' must be the result of coeftest()")
    tests = _tested_estimates(table, df[0] or np.inf, conf_level if conf_int else None)
    return tibble_of(_exponentiated(dict(tests.items()))) if exponentiate else tests


def _tested_estimates(table: Matrix, df: float, level: float | None) -> Frame:
    columns = dict(zip(_COEFFICIENT_COLUMNS, map(doubles_or_na, table.numbers.T), strict=True))
    if level is not None:
        estimates, reach = table.numbers[:, 0], t_multiplier(level, df) * table.numbers[:, 1]
        columns |= _limit_columns(estimates - reach, estimates + reach)
    return tibble_of({"term": table.rows, **columns})


def _exponentiated(columns: dict[str, Vector]) -> dict[str, Vector]:
    ratios = columns.keys() & {"estimate", "conf.low", "conf.high"}
    return columns | {name: map_numbers(np.exp, columns[name]) for name in ratios}


def _limit_columns(lower: Floats, upper: Floats) -> dict[str, Vector]:
    return {"conf.low": doubles_or_na(lower), "conf.high": doubles_or_na(upper)}


@builtin("tidy.anova")
def tidy_anova(x: Frame) -> Frame:
    """A row for each term, or for each of the models compared."""
    heading = "\n".join(text_items(x.attrs.get("heading", NULL)))
    columns = {_ANOVA_COLUMNS.get(name, name): column for name, column in x.items()}
    if heading.startswith("Levene") and columns.keys() == {"df", "statistic", "p.value"}:
        test = {name: columns[name].take(slice(1)) for name in ("statistic", "p.value", "df")}
        return tibble_of({**test, "df.residual": columns["df"].take(slice(1, 2))})
    if "Linear hypothesis test" in heading and x.attrs.keys() >= {"value", "vcov"}:
        return _hypotheses(x, heading, columns)
    # A long formula carries on in indented lines.
    models = re.findall(r"^Model +\d+: (.*(?:\n +\S.*)*)", heading, re.MULTILINE)
    terms = models if len(models) == x.nrow else text_items(x.row_labels)
    return tibble_of(
        {"term": strings(re.sub(r"\s*\n\s*", " ", t).strip() for t in terms), **columns}
    )


def _hypotheses(table: Frame, heading: str, columns: dict[str, Vector]) -> Frame:
    """A row for each equation that `linearHypothesis` tested, each with the joint test."""
    equations = re.findall(r"^(.+) = (.+)$", heading.partition("\nModel 1")[0], re.MULTILINE)
    estimates = as_floats(as_vector(table.attrs["value"]))
    if len(equations) != len(estimates):
        raise RxError("tidy() cannot tell which hypotheses this table tests")
    each = {
        "term": strings(" ".join(term.split()) for term, _ in equations),
        "null.value": doubles(parse_number(value.replace(" ", "")) for _, value in equations),
        "estimate": doubles(estimates),
        "std.error": doubles(np.sqrt(np.diag(Matrix.from_value(table.attrs["vcov"]).numbers))),
    }
    last_row = np.full(len(estimates), table.nrow - 1)
    order = sorted(columns, key=lambda name: name not in ("statistic", "p.value"))
    return tibble_of(each | {name: columns[name].take(last_row) for name in order})


@builtin("tidy.aov")
def tidy_aov(context: Context, x: Value, intercept: bool = False) -> Frame:
    """A row for each term of an analysis of variance."""
    tables = context.call("summary.aov", x, intercept=intercept)
    return tidy_anova(Frame.from_value(as_vector(tables).element(0)))


@builtin("tidy.manova")
def tidy_manova(context: Context, x: SeveralFits, test: Criterion = "Pillai") -> Frame:
    """A row for the multivariate test of each term."""
    summary = context.call("summary.manova", x, test=test)
    numbers, terms, _ = Matrix.from_value(member(summary, "stats"))
    own = "hl" if test == "Hotelling-Lawley" else test.lower()
    names = "df", own, "statistic", "num.df", "den.df", "p.value"
    return tibble_of(
        {"term": terms, **dict(zip(names, map(doubles_or_na, numbers.T), strict=True))}
    )


@builtin("tidy.aovlist")
def tidy_strata(context: Context, x: Model, conf_int: NoEffect[bool] = False) -> Frame:
    """A row for each term of each error stratum."""
    tables, frames = as_vector(context.call("summary", x)), []
    for name, table in zip(tables.names or (), tables.data, strict=True):
        own = tidy_anova(Frame.from_value(table.element(0)))
        stratum = strings([name.removeprefix("Error: ")] * own.nrow)
        frames.append(own.with_columns(["stratum", *own.names], [stratum, *own.columns]))
    return stack_frames(frames)


@builtin("tidy.TukeyHSD")
def tidy_tukey(x: Vector) -> Frame:
    """A row for each difference between two means."""
    frames = []
    for place, term in enumerate(x.names or ()):
        numbers, contrasts, _ = Matrix.from_value(x.element(place))
        if contrasts is None or numbers.shape[1] != 4:
            raise RxError("'x' must be the result of TukeyHSD()")
        labels = {"term": strings([term] * len(numbers)), "contrast": contrasts}
        differences, lower, upper, p_values = numbers.T
        tests = {
            "null.value": doubles(np.zeros(len(numbers))),
            "estimate": doubles_or_na(differences),
        }
        limits = {**_limit_columns(lower, upper), "adj.p.value": doubles_or_na(p_values)}
        frames.append(tibble_of({**labels, **tests, **limits}))
    return as_tibble(stack_frames(frames))


@builtin("tidy.pairwise.htest")
def tidy_pairwise(x: Vector) -> Frame:
    """A row for each pair of groups."""
    p_values, first, second = Matrix.from_value(member(x, "p.value"))
    if first is None or second is None:
        raise RxError("'x' must be the result of a pairwise test")
    rows, columns = np.nonzero(~np.isnan(p_values))
    groups = {"group1": first.take(rows), "group2": second.take(columns)}
    return tibble_of({**groups, "p.value": p_values[rows, columns]})


@builtin("tidy.htest", "glance.htest")
def tidy_htest(x: Vector) -> Frame:
    """One row with a test's estimates, statistic, p-value and limits."""
    estimate, statistic, p_value, parameter, limits, method, alternative = (
        as_vector(member(x, part))
        for part in "estimate statistic p.value parameter conf.int method alternative".split()
    )
    columns = {"estimate": estimate}
    if len(estimate) > 1:
        each = Sheet.of_row(estimate).columns
        if len(each) == 2 and "".join(text_items(method)).endswith("Two Sample t-test"):
            columns["estimate"] = arithmetic("-", *each)
        columns |= {f"estimate{number}": value for number, value in enumerate(each, 1)}
    if len(parameter) > 1:
        for place, name in enumerate(parameter.names or ()):
            short = name.replace("denom", "den").replace(" ", ".")
            columns[short] = elements_at(parameter, np.array([place]))
    columns |= {"statistic": statistic, "p.value": p_value, "parameter": parameter}
    columns |= {"conf.low": limits.take(slice(1)), "conf.high": limits.take(slice(1, 2))}
    columns |= {"method": strings(map(str.strip, text_items(method))), "alternative": alternative}
    return tibble_of({name: column for name, column in columns.items() if len(column) == 1})


@builtin("tidy.durbinWatsonTest", "glance.durbinWatsonTest")
def tidy_durbin_watson(x: Vector) -> Frame:
    """A row for each lag that was tested."""
    parts = {"statistic": "dw", "p.value": "p", "autocorrelation": "r"}
    columns: dict[str, Value] = {name: member(x, part) for name, part in parts.items()}
    columns |= {"method": strings(["Durbin-Watson Test"]), "alternative": member(x, "alternative")}
    lags = len(columns["statistic"])
    return tibble_of({name: sized(v, lags, name) for name, v in columns.items() if v is not NULL})
