"""Fit a model from Python in one call, which runs R's function of the same name.

In each, `subset`, `weights` and `offset` take a value for every row, or R code to run inside the
data, such as "1 / x". The values of `subset` are True or False. `na_action` is "na.omit" or
"na.exclude". `data` is a pandas, polars or Arrow table, or a dict of columns.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from formula_repl.api.arguments import aligned, as_cluster, as_code, expression, formula_code
from formula_repl.api.results import Fit
from formula_repl.api.session import Session
from formula_repl.api.warning import as_python_warnings
from formula_repl.errors import RxError
from formula_repl.models.protocol import Model
from formula_repl.syntax.nodes import Arg, Call, Name, Node
from formula_repl.values.core import Value

# A value for each row, or R code that gives them.
ByRow: TypeAlias = Any
NaAction: TypeAlias = Literal["na.omit", "na.exclude", "na.fail"] | None
Setting: TypeAlias = Node | bool | int | float | str | None


def lm(
    formula: str,
    data: Any = None,
    *,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
    na_action: NaAction = None,
    tol: float | None = None,
) -> Fit:
    """Fit a linear model."""
    return _fit("lm", formula, data, subset, weights, offset, na_action=na_action, tol=tol)


def glm(
    formula: str,
    data: Any = None,
    *,
    family: str = "gaussian",
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
    na_action: NaAction = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> Fit:
    """Fit a generalized linear model. `family` is as in R: "binomial(link = probit)"."""
    rows, chosen = (subset, weights, offset), expression(family, "family")
    return _fit(
        "glm",
        formula,
        data,
        *rows,
        family=chosen,
        na_action=na_action,
        epsilon=epsilon,
        maxit=maxit,
    )


def lmer(
    formula: str,
    data: Any = None,
    *,
    reml: bool = True,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit a linear mixed model, such as "y ~ x + (x | subject)", with lmerTest's p-values."""
    rows = subset, weights, offset
    return _fit(
        "lmerTest::lmer", formula, data, *rows, REML=None if reml else False, na_action=na_action
    )


def glmer(
    formula: str,
    data: Any = None,
    *,
    family: str,
    quadrature_points: int | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit a generalized linear mixed model. `quadrature_points` is R's `nAGQ`."""
    rows, chosen = (subset, weights, offset), expression(family, "family")
    return _fit(
        "glmer", formula, data, *rows, family=chosen, nAGQ=quadrature_points, na_action=na_action
    )


def feols(
    formula: str,
    data: Any,
    *,
    vcov: str | None = None,
    cluster: str | Sequence[str] | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
) -> Fit:
    """Fit with fixed effects and instruments, as in "y ~ x | firm + year | price ~ cost".

    `vcov` is "iid" or "hetero", and `cluster` names one column or several.
    """
    clusters = None if cluster is None else as_cluster(cluster)
    return _fit("feols", formula, data, subset, weights, offset, vcov=vcov, cluster=clusters)


def fepois(
    formula: str,
    data: Any,
    *,
    vcov: str | None = None,
    cluster: str | Sequence[str] | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
) -> Fit:
    """Fit a Poisson model with fixed effects. The arguments are those of `feols`."""
    clusters = None if cluster is None else as_cluster(cluster)
    return _fit("fepois", formula, data, subset, weights, offset, vcov=vcov, cluster=clusters)


def glm_nb(
    formula: str,
    data: Any = None,
    *,
    subset: ByRow = None,
    weights: ByRow = None,
    offset: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit a negative binomial model of counts, and estimate its `fit["theta"]`."""
    return _fit("glm.nb", formula, data, subset, weights, offset, na_action=na_action)


def polr(
    formula: str,
    data: Any = None,
    *,
    method: Literal["logistic", "probit", "loglog", "cloglog", "cauchit"] | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit ordered categories, by default with proportional odds. The response is a Categorical."""
    return _fit(
        "polr", formula, data, subset, weights, method=method, na_action=na_action, Hess=True
    )


def multinom(
    formula: str,
    data: Any = None,
    *,
    decay: float | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit unordered categories, each against the first. `decay` is a ridge penalty."""
    return _fit(
        "multinom", formula, data, subset, weights, na_action=na_action, decay=decay, trace=False
    )


def coxph(
    formula: str,
    data: Any = None,
    *,
    ties: Literal["efron", "breslow"] | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit proportional hazards, as in "Surv(time, event) ~ x + strata(g) + cluster(id)"."""
    return _fit("coxph", formula, data, subset, weights, ties=ties, na_action=na_action)


def gam(
    formula: str,
    data: Any = None,
    *,
    family: str = "gaussian",
    method: Literal["GCV.Cp", "REML"] | None = None,
    subset: ByRow = None,
    weights: ByRow = None,
    na_action: NaAction = None,
) -> Fit:
    """Fit smooth curves, as in "y ~ s(x) + g"."""
    chosen = expression(family, "family")
    return _fit(
        "gam", formula, data, subset, weights, family=chosen, method=method, na_action=na_action
    )


def _fit(
    function: str,
    formula: str,
    data: Any,
    subset: ByRow,
    weights: ByRow,
    offset: ByRow = None,
    **settings: Setting,
) -> Fit:
    session = Session()
    args = [Arg(None, formula_code(formula))]
    if data is not None:
        session["data"] = data
        args.append(Arg("data", Name("data")))
    for name, thing in {"subset": subset, "weights": weights, "offset": offset}.items():
        if isinstance(thing, str):
            args.append(Arg(name, expression(thing, name)))
        elif thing is not None:
            # The dot keeps a column called "weights" from hiding the argument.
            session[f".{name}"] = aligned(thing, getattr(data, "index", None), name)
            args.append(Arg(name, Name(f".{name}")))
    for name, setting in settings.items():
        if setting is not None:
            args.append(Arg(name.replace("_", "."), as_code(setting)))
    interpreter = session.interpreter
    _require_mask(interpreter.workspace.get(".subset"))
    with as_python_warnings(interpreter):
        fit = interpreter.run([Call(expression(function, "function"), tuple(args))], echo=False)
    if Model.behind(fit) is None:
        raise RxError("this formula makes several fits", hint="Fit each, or use a Session.")
    return Fit(interpreter, fit)


def _require_mask(subset: Value | None) -> None:
    """R would read numbers as positions from 1, where Python means labels or positions from 0."""
    if subset is not None and subset.type_name != "logical":
        hint = "For labels, give data.index.isin(labels); or choose the rows with .loc or .iloc."
        raise RxError("'subset' must be True or False for each row", hint=hint)
