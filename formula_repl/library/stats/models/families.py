"""The family objects that `glm` takes."""

from dataclasses import replace

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.models.family_values import family_record, link_record
from formula_repl.models.regression import Regression
from formula_repl.numerics.solver.families import FAMILIES, GAUSSIAN, QUASI_BY_VARIANCE, Family
from formula_repl.numerics.solver.links import LINKS, Link
from formula_repl.runtime.builtins.declaration import Builtin, Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import describe, text_items
from formula_repl.values.core import Value, Vector, scalar
from formula_repl.values.environment import Function, Promise
from formula_repl.values.extract import member
from formula_repl.values.record import Record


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
    if isinstance(given, Builtin) and given.name in ("nb", "negbin"):
        hint = "Use glm.nb() or glmer.nb(), which estimate theta."
        raise RxError(f"{given.name} is a family only for gam()", hint=hint)
    made = context.call(given) if isinstance(given, Function) else given
    if not (isinstance(made, Record) and isinstance(made.payload, Family)):
        raise RxError(f"'family' must be a family, such as binomial, not {describe(given)}")
    made.require_unaltered()
    return made.payload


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
    return family_record(with_link(FAMILIES[context.name], link))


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
    record = family_record(with_link(QUASI_BY_VARIANCE[name], link))
    return record.with_part("varfun", scalar(name))


def with_link(family: Family, link: Promise | None) -> Family:
    if link is None:
        return family
    bare = LINKS.get(link.node.name) if isinstance(link.node, Name) else None
    return replace(family, link=bare or _link_of(link.force()))


@builtin("make.link")
def make_link(link: Value) -> Record:
    """A link function, its inverse and the inverse's derivative.

    > make.link("logit")$linkinv(0)
    [1] 0.5
    """
    return link_record(_link_of(link))


@builtin("family", generic=True)
def family(object: Regression) -> Record:
    """The family of a fit.

    > family(glm(am ~ wt, binomial, mtcars))$link
    [1] "logit"
    """
    return family_record(object.family)


@builtin("print.family")
def print_family(context: Context, x: Record) -> Invisible:
    """Show a family's name and link."""
    name, link = ("".join(text_items(member(x, part))) for part in ("family", "link"))
    context.write_lines(["", f"Family: {name} ", f"Link function: {link} ", ""])
    return Invisible(x)
