"""What stargazer calls each kind of fit, and the measures that it lists under one."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from formula_repl.models.statistic import ChiSquareTest
from formula_repl.models.tables.column import ModelColumn
from formula_repl.models.tables.table import ModelTable
from formula_repl.printing.tables.grid import Cell, Row, Run, cell, squared
from formula_repl.printing.tables.layouts.stargazer.look import Look

# By stargazer's code: the title, and the measure.
MEASURES = {
    "n": ("Observations", "nobs"),
    "rsq": ("R^2", "r.squared"),
    "adj.rsq": ("Adjusted R^2", "adj.r.squared"),
    "max.rsq": ("Max. Possible R^2", "r.squared.max"),
    "ll": ("Log Likelihood", "logLik"),
    "theta": ("theta", "theta"),
    "ubre": ("UBRE", "gcv.ubre"),
    "aic": ("Akaike Inf. Crit.", "AIC"),
    "bic": ("Bayesian Inf. Crit.", "BIC"),
    "ser": ("Residual Std. Error", "sigma"),
    "f": ("F Statistic", "statistic"),
    "wald": ("Wald Test", "statistic.wald"),
    "lr": ("LR Test", "statistic.log"),
    "logrank": ("Score (Logrank) Test", "statistic.sc"),
    "res.dev": ("Residual Deviance", "deviance"),
    "null.dev": ("Null Deviance", "null.deviance"),
}
# Codes of measures that none of our fits has.
OTHER_CODES = "all", "chi2", "mills", "rho", "scale", "sigma2"


class Kind(NamedTuple):
    # A bar parts two lines.
    name: str
    codes: str


_LIKELIHOOD = "n ll aic bic"
_KINDS = {
    "lm": Kind("OLS", "n rsq adj.rsq ser f"),
    "glm": Kind("", "n ll aic res.dev null.dev"),
    "negbin": Kind("negative|binomial", "n ll theta aic res.dev null.dev"),
    "rlm": Kind("robust|linear", "n ser"),
    "polr": Kind("ordered|", "n"),
    "multinom": Kind("multinomial log-linear|(neural networks)", "aic"),
    "coxph": Kind("Cox|prop. hazards", "n rsq max.rsq ll wald lr logrank"),
    "gam": Kind("GAM|(continuous)", "n adj.rsq ll ubre"),
    "lmerMod": Kind("linear|mixed-effects", _LIKELIHOOD),
    "lmerModLmerTest": Kind("linear|mixed-effects", _LIKELIHOOD),
    "glmerMod": Kind("generalized linear|mixed-effects", _LIKELIHOOD),
    "lme": Kind("linear|mixed effects", _LIKELIHOOD),
    "gls": Kind("generalized|least squares", _LIKELIHOOD),
    "nls": Kind("non-linear|least squares", "n ll aic ser"),
    "plm": Kind("panel|linear", "n rsq adj.rsq f"),
    "ivreg": Kind("instrumental|variable", "n rsq adj.rsq ser"),
    "felm": Kind("felm", "n rsq adj.rsq ser"),
    "coeftest": Kind("coefficient|test", ""),
}
_USUAL_LINKS = {
    ("binomial", "logit"): "logistic",
    ("binomial", "probit"): "probit",
    ("poisson", "log"): "Poisson",
    ("gaussian", "identity"): "normal",
    ("Gamma", "inverse"): "gamma",
}


def _kind(column: ModelColumn) -> Kind:
    is_linear = column.measures.has("r.squared")
    unknown = Kind("".join(column.classes[:1]), "n rsq adj.rsq ser" if is_linear else "n ll aic")
    return column.choice_by_class(_KINDS, unknown)


def model_name(column: ModelColumn) -> tuple[str, str]:
    first, bar, second = _kind(column).name.partition("|")
    if not first:
        family, link = column.measures.family
        usual = _USUAL_LINKS.get((family, link))
        return (usual, "") if usual else (f"glm: {family}", f"link = {link}")
    return first, second or (column.measures.text("method") if bar else "")


class _Shown(NamedTuple):
    cell: Cell
    df: str = ""


def _shown(table: ModelTable, column: ModelColumn, code: str, look: Look) -> _Shown:
    measures = column.measures
    value = measures[MEASURES[code][1]]
    figure = look.figure(value, 0 if code == "n" else None)
    if math.isnan(value):
        return _Shown(Cell())

    def starred(p_value: float) -> Run:
        return Run(table.stars_for(p_value), "stars")

    if code == "theta":
        error = measures["SE.theta"]
        p_value = ChiSquareTest((value / error) ** 2, 1).p_value if error else math.nan
        return _Shown(cell(figure, starred(p_value), f" ({look.number(error)})" * (error > 0)))
    if code in ("wald", "lr", "logrank"):
        count = len(measures.slopes.names)
        return _Shown(cell(figure, starred(ChiSquareTest(value, count).p_value)), str(count))
    residual = f"{measures['df.null' if code == 'null.dev' else 'df.residual']:.0f}"
    if code == "f":
        has_df = column.fit is not None and column.fit.table.statistic_name == "t"
        df = f"{len(measures.slopes.names)}; {residual}" if has_df else ""
        return _Shown(cell(figure, starred(measures["p.value"])), df)
    return _Shown(cell(figure), residual if code in ("ser", "res.dev", "null.dev") else "")


def measure_rows(
    table: ModelTable,
    look: Look,
    codes: Collection[str],
    titles: Mapping[str, str],
    added: Sequence[Collection[str]],
) -> Iterator[Row]:
    """`added` has, for each column, the codes that it shows besides those of its kind."""
    listed = [{*_kind(c).codes.split(), *own} for c, own in zip(table.columns, added, strict=True)]
    # The journals that shorten AIC and BIC put them last.
    order = sorted(MEASURES, key=lambda code: code in titles and code in ("aic", "bic"))
    for code in filter(codes.__contains__, order):
        each = [
            _shown(table, column, code, look) if code in own else _Shown(Cell())
            for column, own in zip(table.columns, listed, strict=True)
        ]
        filled = [shown for shown in each if shown.cell.runs]
        if not filled:
            continue
        title, cells = squared(titles.get(code, MEASURES[code][0])), [s.cell for s in each]
        if look.df and len(filled) > 1 and len({shown.df for shown in filled}) == 1:
            title = _with_df(Cell(title), filled[0].df).runs
        elif look.df:
            cells = [_with_df(*shown) for shown in each]
        yield [Cell(title), *cells]


def _with_df(shown: Cell, df: str) -> Cell:
    return cell(*shown.runs, f" (df = {df})") if df else shown
