"""The correlation structures, variance functions and covariance classes that lme and gls take."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.parts import split_parts
from formula_repl.formula.terms import expand_formula
from formula_repl.models.families.mixed.nlme.fit import Estimated
from formula_repl.models.families.mixed.nlme.residual_terms import (
    VARIANCES,
    CorrelationTerm,
    VarianceTerm,
)
from formula_repl.printing.models.mixed.nlme import parameter_lines
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Name, Node, call, variable_names
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, doubles, is_list, list_of
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.record import Record

_FITTED = call("fitted", Name("."))


class Sides(NamedTuple):
    """Of `~ left | a/b`: its left, and the variables on its right from the outermost."""

    left: Node
    groups: tuple[Node, ...]

    @classmethod
    def of(cls, formula: Formula) -> "Sides":
        right = formula.right
        while isinstance(right, Call) and right.head == "(":
            right = right.operands[0]
        left, *others = split_parts(right)
        if formula.response is not None or len(others) > 1:
            raise RxError(f"{deparse(formula.node)} must have the form ~ x or ~ x | group")
        return cls(left, _variables(others[0], formula) if others else ())


def _variables(node: Node, formula: Formula) -> tuple[Node, ...]:
    return expand_formula(Formula(None, node, formula.env)).variables


def _correlation(
    kind: str, value: Floats | None, form: Formula | None, fixed: bool
) -> CorrelationTerm:
    value = value if value is not None and len(value) else None
    if form is None:
        return CorrelationTerm(kind, Constant(1.0), (), (), value, fixed)
    left, groups = Sides.of(form)
    return CorrelationTerm(kind, form.right, _variables(left, form), groups, value, fixed)


@builtin("corAR1", "corCAR1", "corCompSymm", "corSymm")
def simple_correlation(
    context: Context, value: Doubles | None = None, form: Formula | None = None, fixed: bool = False
) -> CorrelationTerm:
    """Correlated residuals within groups, for `gls` and `lme`, with `form = ~ time | group`.

    corAR1 decays with the lag, at whole times, and corCAR1 at any; corCompSymm is the same for
    every pair of rows; corSymm has its own value for each pair of times.

    > corAR1(0.3)
    Correlation structure of class corAR1 representing
    Phi
    0.3
    """
    if context.name != "corSymm" and value is not None and len(value) != 1:
        raise RxError("'value' must be one number", hint="Name the formula: form = ~ 1 | group.")
    return _correlation(context.name, value, form, fixed)


@builtin("corARMA")
def arma_correlation(
    value: Doubles | None = None,
    form: Formula | None = None,
    p: int = 0,
    q: int = 0,
    fixed: bool = False,
) -> CorrelationTerm:
    """Residuals with p autoregressive and q moving-average coefficients.

    > names(coef(gls(dist ~ speed, cars, corARMA(p = 1, q = 1))$modelStruct$corStruct, FALSE))
    [1] "Phi1"   "Theta1"
    """
    if min(p, q) < 0 or not p + q:
        raise RxError("at least one of 'p' and 'q' must be > 0, and neither negative")
    return replace(_correlation("corARMA", value, form, fixed), orders=(p, q))


@builtin("corExp", "corGaus", "corLin", "corRatio", "corSpher")
def spatial_correlation(
    context: Context,
    value: Doubles | None = None,
    form: Formula | None = None,
    nugget: bool = False,
    metric: Literal["euclidean", "maximum", "manhattan"] = "euclidean",
    fixed: bool = False,
) -> CorrelationTerm:
    """Residuals whose correlation falls with distance, as in `form = ~ x + y | group`.

    > class(corExp(form = ~ x + y, nugget = TRUE))[1]
    [1] "corExp"
    """
    if nugget and value is not None and len(value) == 1:
        value = np.append(value, 0.1)
    return replace(_correlation(context.name, value, form, fixed), has_nugget=nugget, metric=metric)


def _by_stratum(value: Vector | None) -> dict[str, float]:
    if value is None or not len(value):
        return {}
    numbers = [as_floats(as_vector(value.element(i))) for i in range(len(value))]
    if any(len(each) != 1 or not np.isfinite(each[0]) for each in numbers) or (
        len(value) > 1 and not value.names
    ):
        raise RxError("the values of a variance function must be numbers, named after the strata")
    return {name: float(each[0]) for name, each in zip(value.names or [""], numbers, strict=True)}


def _variance(
    kind: str,
    form: Formula | None,
    given: dict[str, Vector | None],
    fixed: dict[str, Vector | None],
) -> VarianceTerm:
    left, strata = (
        Sides.of(form) if form else (Constant(1.0) if kind == "varIdent" else _FITTED, ())
    )
    covariate: Node | None = left if isinstance(left, Name) else call("I", left)
    if kind == "varIdent" or deparse(left) == deparse(_FITTED):
        covariate = None
    elif "." in variable_names(left):
        raise RxError(
            f"of the fit itself, a variance function can use only fitted(.), not {deparse(left)}"
        )
    values = ({name: _by_stratum(value) for name, value in each.items()} for each in (given, fixed))
    return VarianceTerm(kind, form.right if form else left, covariate, strata, *values)


@builtin("varIdent", "varPower", "varExp")
def variance_function(
    context: Context,
    value: Vector | None = None,
    form: Formula | None = None,
    fixed: Vector | None = None,
) -> VarianceTerm:
    """Unequal residual variances, for `weights` in `gls` and `lme`, with `form = ~ x | stratum`.

    varIdent has a standard deviation for each stratum. With varPower it is a power of x, and with
    varExp it is exponential in x, which is by default the fitted value.

    > m <- gls(weight ~ group, PlantGrowth, weights = varIdent(form = ~ 1 | group))
    > round(coef(m$modelStruct$varStruct, FALSE), 2)
    trt1 trt2
    1.36 0.76
    """
    (parameter,) = VARIANCES[context.name].parameters
    return _variance(context.name, form, {parameter: value}, {parameter: fixed})


@builtin("varConstPower")
def constant_plus_power(
    const: Vector | None = None,
    power: Vector | None = None,
    form: Formula | None = None,
    fixed: Vector | None = None,
) -> VarianceTerm:
    """A residual standard deviation that is a constant plus a power of a variable.

    > class(varConstPower(form = ~ x))
    [1] "varConstPower" "varFunc"
    """
    held = (
        {name: as_vector(fixed.element(i)) for i, name in enumerate(fixed.names or ())}
        if fixed
        else {}
    )
    if fixed and (not held or held.keys() - {"const", "power"}):
        raise RxError("'fixed' must be a list with the names const, power or both")
    return _variance("varConstPower", form, {"const": const, "power": power}, {**held})


@builtin("varFixed")
def fixed_variance(value: Formula) -> VarianceTerm:
    """A residual variance that is proportional to a variable.

    > round(coef(gls(dist ~ speed, cars, weights = varFixed(~ speed))), 2)
    (Intercept)       speed
         -12.97        3.63
    """
    if (term := _variance("varFixed", value, {}, {})).strata:
        raise RxError("varFixed() takes no strata")
    return term


@builtin("varComb")
def combined_variances(dots: Dots) -> Vector:
    """The product of several variance functions.

    > length(varComb(varIdent(form = ~ 1 | g), varExp(form = ~ x)))
    [1] 2
    """
    return list_of(
        term.to_value() for value in dots.values for term in variance_terms(value)
    ).with_class("varComb")


def variance_terms(weights: Value | None) -> list[VarianceTerm]:
    if weights is None:
        return []
    if is_formula(weights):
        return [fixed_variance(Formula.from_value(weights))]
    if isinstance(weights, Record) and isinstance(weights.payload, VarianceTerm):
        return [weights.payload]
    if is_list(weights) and weights.inherits("varComb"):
        return [term for each in as_vector(weights).data for term in variance_terms(each)]
    hint = "For known weights w, write weights = ~ 1 / w."
    raise RxError(
        "'weights' must be a variance function, such as varIdent(), or a formula", hint=hint
    )


@builtin("pdSymm", "pdLogChol", "pdNatural", "pdDiag", "pdIdent", "pdCompSymm")
def covariance_class(
    context: Context, value: Formula | None = None, form: Formula | None = None
) -> Value:
    """The shape of a random term's covariance, as in `random = list(g = pdDiag(~ x))`.

    pdDiag has no correlations, pdIdent one variance, and pdCompSymm one of each.

    > class(pdDiag(~ x))
    [1] "pdDiag" "pdMat"
    """
    if (formula := form or value) is None:
        raise RxError(f"{context.name}() needs a formula of the effects, such as ~ x")
    return list_of([formula.to_value()], ["formula"]).with_class(context.name, "pdMat")


@builtin("print.corStruct", "print.varFunc")
def print_structure(context: Context, x: Estimated | CorrelationTerm | VarianceTerm) -> Invisible:
    """Show a correlation structure or a variance function, with its parameters if it has them."""
    value = context.value_of("x")
    what = "Correlation" if value.inherits("corStruct") else "Variance function"
    lines = []
    if isinstance(x, Estimated):
        lines = list(parameter_lines(x, context.style)) if len(x.shown) else []
    elif isinstance(x, CorrelationTerm) and x.value is not None:
        lines = list(vector_lines(doubles(x.value, x.parameter_names(len(x.value))), context.style))
    state = "representing" if lines else "with no parameters, or uninitialized"
    context.write_lines([f"{what} structure of class {value.classes[0]} {state}", *lines])
    return Invisible(value)


@builtin("coef.corStruct", "coef.varFunc")
def structure_parameters(
    object: Estimated, unconstrained: bool = True, allCoef: bool = False
) -> Vector:
    """The estimated parameters. Give `unconstrained = FALSE` for their natural scale."""
    if not unconstrained:
        return object.shown if allCoef or isinstance(object.term, CorrelationTerm) else object.free
    values = np.asarray(object.free.data)
    if object.term.kind in ("corAR1", "corARMA"):
        return doubles(2 * object.working)
    return doubles(values if object.term.kind in ("varPower", "varExp") else object.working)
