"""The family objects that `glm` takes."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.models.families.glm.fit import GlmFit, Regression
from formula_repl.numerics.solver.families import (
    FAMILIES,
    GAUSSIAN,
    LINKS,
    QUASI_BY_VARIANCE,
    Curve,
    Family,
    Link,
)
from formula_repl.runtime.builtins.converters import Doubles, Numbers
from formula_repl.runtime.builtins.declaration import Builtin, Declaration, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats, describe, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles_or_na, na_vector, scalar
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import member
from formula_repl.values.record import Part, Record


def family_of(context: Context, given: Value | None) -> Family:
    """A family given as an object, as the function that makes one, or by name."""
    if given is None:
        return GAUSSIAN
    if isinstance(given, Vector) and given.kind == "character" and len(given) == 1:
        if (name := text_items(given)[0]) not in FAMILIES:
            hint = suggestion(name, FAMILIES) or f"Use one of {listing(FAMILIES)}."
            raise RxError(f"'{name}' is not a known family", hint=hint)
        return FAMILIES[name]
    if isinstance(given, Builtin) and given.name == "gamma":
        raise RxError("gamma is the gamma function", hint="The family is Gamma, with a capital.")
    made = context.call(given) if isinstance(given, Function) else given
    if not (isinstance(made, Record) and isinstance(made.payload, Family)):
        raise RxError(f"'family' must be a family, such as binomial, not {describe(given)}")
    made.require_unaltered()
    return made.payload


def family_record(family: Family) -> Record:
    def deviance_shares(y: Doubles, mu: Doubles, wt: Doubles) -> Floats:
        if len({len(y), len(mu), len(wt)} - {1}) > 1:
            raise RxError("'y', 'mu' and 'wt' must have the same length, or one value")
        return wt * family.unit_deviance(*np.broadcast_arrays(y, mu))

    link = _link_parts(family.link)
    parts: dict[str, Part] = {
        "family": family.name,
        "link": family.link.name,
        "linkfun": link["linkfun"],
        "linkinv": link["linkinv"],
        "variance": _elementwise("variance", family.variance),
        "dev.resids": _function("dev.resids", deviance_shares),
        "mu.eta": link["mu.eta"],
        "dispersion": family.dispersion or na_vector("double"),
    }
    return Record(family, parts, ["family"])


def _link_parts(link: Link) -> dict[str, Part]:
    curves = {"linkfun": link.apply, "linkinv": link.inverse, "mu.eta": link.slope}
    return {name: _elementwise(name, curve) for name, curve in curves.items()}


def _elementwise(name: str, curve: Curve) -> Builtin:
    def apply(x: Numbers) -> Vector:
        return doubles_or_na(curve(as_floats(x))).with_attrs(x.attrs)

    return _function(name, apply)


def _function(name: str, function: Callable[..., object]) -> Builtin:
    return Builtin(name, function, Declaration((name,)))


def _link_of(given: Value) -> Link:
    if isinstance(given, Record) and isinstance(given.payload, Link):
        return given.payload
    if not (isinstance(given, Vector) and given.kind == "character" and len(given) == 1):
        raise RxError(f"'link' must be a name, such as \"log\", not {describe(given)}")
    if (name := text_items(given)[0]) not in LINKS:
        raise RxError(f"'{name}' is not a known link", hint=f"Use one of {listing(LINKS)}.")
    return LINKS[name]


@builtin(
    "binomial", "gaussian", "poisson", "Gamma", "inverse.gaussian", "quasibinomial", "quasipoisson"
)
def make_family(context: Context, link: Promise | None = None) -> Record:
    """The distribution of a glm's response, with the link from its mean to the linear predictor.

    > binomial(link = probit)$link
    [1] "probit"
    """
    return family_record(_with_link(FAMILIES[context.name], link))


@builtin("quasi")
def quasi(link: Promise | None = None, variance: Promise | None = None) -> Record:
    """A family given by its link and its variance: constant, mu(1-mu), mu, mu^2 or mu^3.

    > quasi(link = log, variance = "mu^2")$variance(3)
    [1] 9
    """
    name = "constant" if variance is None else deparse(variance.node).replace(" ", "")
    if variance is not None and name not in QUASI_BY_VARIANCE:
        name = "".join(text_items(variance.force())).replace(" ", "")
    if name not in QUASI_BY_VARIANCE:
        hint = f"Use one of {listing(QUASI_BY_VARIANCE)}."
        raise RxError(f"'{name}' is not a known variance", hint=hint)
    record = family_record(_with_link(QUASI_BY_VARIANCE[name], link))
    return record.with_part("varfun", scalar(name))


def _with_link(family: Family, link: Promise | None) -> Family:
    if link is None:
        return family
    bare = LINKS.get(link.node.name) if isinstance(link.node, Name) else None
    return family._replace(link=bare or _link_of(link.force()))


@builtin("make.link")
def make_link(link: Value) -> Record:
    """A link function, its inverse and the inverse's derivative.

    > make.link("logit")$linkinv(0)
    [1] 0.5
    """
    found = _link_of(link)
    return Record(found, _link_parts(found) | {"name": found.name}, ["link-glm"])


@builtin("family", generic=True)
def family(object: Regression) -> Record:
    """The family of a fit.

    > family(glm(am ~ wt, binomial, mtcars))$link
    [1] "logit"
    """
    return family_record(object.family if isinstance(object, GlmFit) else GAUSSIAN)


@builtin("print.family")
def print_family(context: Context, x: Record) -> Invisible:
    """Show a family's name and link."""
    name, link = ("".join(text_items(member(x, part))) for part in ("family", "link"))
    context.write_lines(["", f"Family: {name} ", f"Link function: {link} ", ""])
    return Invisible(x)
