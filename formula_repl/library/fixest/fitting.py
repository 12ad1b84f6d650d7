"""`feols`, `feglm` and `fepois`."""

from formula_repl.library.fixest.estimation import Distribution, Estimation
from formula_repl.library.stats.models.families import family_of
from formula_repl.numerics.solver.families import POISSON
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots


@builtin("feols")
def feols(
    context: Context,
    fml: Value,
    data: Value,
    vcov: Value | None = None,
    weights: Value | None = None,
    offset: Value | None = None,
    subset: Value | None = None,
    *,
    dots: LazyDots,
) -> Value:
    """Least squares with fixed effects and instruments: `y ~ x | effects | endogenous ~ z`.

    `vcov` is "iid", "hetero", `~cluster`, "NW", "DK", a matrix or a function. `weights`, `offset`
    and `subset` are formulas or vectors. By name it also takes cluster, ssc, split, fsplit,
    panel.id, fixef, fixef.rm, collin.tol, notes and only.coef.

    > coef(feols(mpg ~ wt | cyl + am, mtcars))
           wt
    -3.149598
    """
    return Estimation(context, fml, data, vcov, (subset, offset, weights), dots, None).result()


@builtin("feglm")
def feglm(
    context: Context,
    fml: Value,
    data: Value,
    family: Value | None = None,
    vcov: Value | None = None,
    offset: Value | None = None,
    weights: Value | None = None,
    subset: Value | None = None,
    *,
    dots: LazyDots,
) -> Value:
    """A generalized linear model with fixed effects. It takes the arguments of `feols`.

    > round(coef(feglm(am ~ hp | cyl, mtcars, "logit")), 4)
       hp
    0.038
    """
    name = (
        "".join(text_items(family))
        if isinstance(family, Vector) and family.kind == "character"
        else ""
    )
    if name in ("logit", "probit"):
        link = context.call("binomial", link=name)
        distribution = Distribution(family_of(context, link), f'binomial(link = "{name}")')
    else:
        found, code = family_of(context, family), context.code_of("family")
        names_link = isinstance(code, Call) and "link" in dict(code.args)
        distribution = Distribution(found, deparse(code) if code and names_link else found.name)
    return Estimation(
        context, fml, data, vcov, (subset, offset, weights), dots, distribution
    ).result()


@builtin("fepois")
def fepois(
    context: Context,
    fml: Value,
    data: Value,
    vcov: Value | None = None,
    offset: Value | None = None,
    weights: Value | None = None,
    subset: Value | None = None,
    *,
    dots: LazyDots,
) -> Value:
    """Poisson regression with fixed effects. It takes the arguments of `feols`.

    > round(coef(fepois(carb ~ hp | cyl, mtcars)), 5)
         hp
    0.00735
    """
    distribution = Distribution(POISSON, None)
    return Estimation(
        context, fml, data, vcov, (subset, offset, weights), dots, distribution
    ).result()
