"""fixest's many ways to ask for standard errors: `vcov`, `cluster`, `se` and `ssc`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, Source, listing, suggestion
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of
from formula_repl.library.arguments.panels import summands
from formula_repl.library.fixest.formulas import absorbed_of
from formula_repl.library.fixest.macros import expanded
from formula_repl.library.stats.models.update import data_of
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.fixest_errors import KINDS, errors_of
from formula_repl.models.families.panel.standard_errors import Given, SmallSample
from formula_repl.runtime.builtins.converters import Dots, choose, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Call, Name, Node, head_of
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_vector, describe, text_items
from formula_repl.values.core import Value, Vector, is_list, scalar
from formula_repl.values.environment import Function
from formula_repl.values.frame import annotated_rows_at
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.likeness import are_identical
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Record, Wrappable

_MOST_CLUSTERINGS = 4
_OLD_SSC_NAMES = {
    "adj": "K.adj",
    "fixef.K": "K.fixef",
    "fixef.force_exact": "K.exact",
    "cluster.adj": "G.adj",
    "cluster.df": "G.df",
}


@dataclass(frozen=True)
class Request:
    """`vectors` were given as values. They stand among the `variables` under their names."""

    kind: str = "iid"
    variables: tuple[Absorbed, ...] = ()
    lag: int | None = None
    small_sample: SmallSample | None = None
    vectors: Mapping[str, Vector] = field(default_factory=dict)
    source: CovarianceSource | None = None

    @property
    def nodes(self) -> list[Node]:
        return [node for each in self.variables for node in each.variables]


def request_of(
    context: Context, vcov: Value | None, cluster: Value | None, se: Value | None = None
) -> Request | None:
    if vcov is not None and (cluster is not None or se is not None):
        raise RxError("give 'vcov', or else 'cluster' and 'se', but not both")
    if cluster is not None:
        return _clusters(context, cluster)
    if (vcov := vcov or se) is None:
        return None
    if isinstance(vcov, Record) and isinstance(vcov.payload, Request):
        return vcov.payload
    if is_formula(vcov):
        return _from_formula(context, Formula.from_value(vcov))
    title = "Custom"
    if isinstance(vcov, Vector) and is_list(vcov) and len(vcov) == 1:
        title, vcov = "".join(vcov.names or ()) or title, vcov.element(0)
    if isinstance(vcov, Function) or len(vcov.dim or ()) == 2:
        return Request(
            title, source=vcov if isinstance(vcov, Function) else Matrix.from_value(vcov)
        )
    if isinstance(vcov, Vector) and vcov.kind == "character" and len(vcov) == 1:
        return Request(_kind(text_items(vcov)[0]))
    raise RxError(f"'vcov' must be a name, a formula, a matrix or a function, not {describe(vcov)}")


def with_request(
    context: Context, fit: FixestFit, request: Request | None, ssc: SmallSample | None
) -> FixestFit:
    """The same fit under other standard errors."""
    if request is None:
        return fit if ssc is None else fit.with_errors(replace(fit.errors, small_sample=ssc))
    small = request.small_sample or ssc or fit.errors.small_sample
    if request.source is not None:
        given = estimates_of(context, fit.to_value(), request.source).covariance
        return fit.with_errors(Given(request.kind, small, given))
    columns = {label(node): _on_fitted_rows(context, fit, node, request) for node in request.nodes}
    return fit.with_errors(
        errors_of(fit, request.kind, request.variables, columns, request.lag, small)
    )


def under(
    context: Context,
    fit: FixestFit,
    vcov: Value | None,
    cluster: Value | None,
    ssc: SmallSample | None,
    se: Value | None = None,
) -> FixestFit:
    return with_request(context, fit, request_of(context, vcov, cluster, se), ssc)


def named_variables(context: Context, given: Value) -> tuple[Absorbed, ...]:
    """From `~ a + b^c`, `c("a", "b^c")` or `"a, b"`."""
    if is_formula(given):
        terms = summands(expanded(context, Formula.from_value(given)).right)
    else:
        texts = [part for text in text_items(as_vector(given)) for part in text.split(",")]
        terms = [_named(text.strip()) for text in texts]
    return tuple(map(absorbed_of, terms))


@builtin("ssc")
def ssc(
    context: Context,
    K_adj: bool = True,
    K_fixef: str = "nonnested",
    K_exact: bool = False,
    G_adj: bool = True,
    G_df: Literal["min", "conventional"] = "min",
    t_df: float | Literal["min", "conventional"] = "min",
    *,
    dots: Dots,
) -> Value:
    """How standard errors allow for the K parameters and the G clusters of a small sample.

    > se(feols(mpg ~ wt | cyl, mtcars, "hetero", ssc = ssc(K.adj = FALSE)))[["wt"]]
    [1] 0.6151209
    """
    own: dict[str, Wrappable] = {
        "K.adj": K_adj,
        "K.fixef": K_fixef,
        "K.exact": K_exact,
        "G.adj": G_adj,
        "G.df": G_df,
    }
    if unknown := [name or "" for name, _ in dots if name not in _OLD_SSC_NAMES]:
        raise RxError(f"ssc() has no argument '{unknown[0]}'", hint=suggestion(unknown[0], own))
    if dots:
        renamed = {_OLD_SSC_NAMES[name]: value for name, value in dots.named.items()}
        return context.call_with("ssc", [*(own | renamed).items(), ("t.df", t_df)])
    if not isinstance(t_df, str) and t_df <= 0:
        raise RxError("'t.df' must be above zero")
    kinds = Literal["nonnested", "none", "full"]
    effects = converter_for(kinds)(
        scalar("nonnested" if K_fixef == "nested" else K_fixef), context.env
    )
    small = SmallSample(K_adj, effects, K_exact, G_adj, G_df, t_df)
    return Record(small, {**own, "t.df": t_df}, ["ssc_type"])


@builtin("NW", "newey_west")
def newey_west(lag: int | None = None) -> Record:
    """Newey and West's standard errors, as in `vcov = NW(2) ~ unit + time`.

    > d <- data.frame(t = 1:32, y = mtcars$mpg, x = mtcars$wt)
    > se(feols(y ~ x, d, NW(2) ~ t))[["x"]]
    [1] 0.6703721
    """
    return _lagged("nw", lag)


@builtin("DK", "driscoll_kraay")
def driscoll_kraay(lag: int | None = None) -> Record:
    """Driscoll and Kraay's standard errors, as in `vcov = DK(2) ~ time`.

    > d <- transform(expand.grid(t = 1:4, id = 1:8), y = mtcars$mpg, x = mtcars$wt)
    > se(feols(y ~ x | id, d, DK(1) ~ t))[["x"]]
    [1] 0.2928182
    """
    return _lagged("dk", lag)


def _lagged(kind: str, lag: int | None) -> Record:
    if lag is not None and lag < 0:
        raise RxError("'lag' must be zero or more")
    return Record(Request(kind, lag=lag), {"vcov": kind.upper()}, ["fixest_vcov_request"])


def _kind(text: str) -> str:
    if text.lower().startswith("conley"):
        raise RxError("Conley's spatial standard errors are not provided")
    try:
        return KINDS[choose(text.lower(), tuple(KINDS))]
    except RxError:
        hint = f"Use one of {listing(KINDS, 20)}. For a column to cluster by, write ~{text}."
        raise RxError(f"'{text}' is not a kind of standard error", hint=hint) from None


def _from_formula(context: Context, formula: Formula) -> Request:
    request = Request("cluster")
    if isinstance(formula.response, Name):
        request = Request(_kind(formula.response.name))
    elif formula.response is not None:
        request = (
            request_of(context, context.evaluate(formula.response, formula.env), None) or request
        )
    variables = []
    for term in summands(expanded(context, formula).right):
        if head_of(term) == "ssc":
            small = converter_for(SmallSample)(context.evaluate(term, formula.env), formula.env)
            request = replace(request, small_sample=small)
        else:
            variables.append(absorbed_of(term))
    _require_few(len(variables))
    return replace(request, variables=tuple(variables))


def _clusters(context: Context, cluster: Value) -> Request:
    if is_formula(cluster):
        return _from_formula(context, Formula.from_value(cluster))
    given = as_vector(context.call("as.data.frame", cluster) if cluster.dim else cluster)
    if given.kind == "character" and len(given) <= _MOST_CLUSTERINGS:
        return Request("cluster", named_variables(context, given))
    columns = [as_vector(column) for column in given.data] if is_list(given) else [given]
    _require_few(len(columns))
    numbered = [f"cluster..{place + 1}" for place in range(len(columns))]
    names = (is_list(given) and given.names) or (numbered if len(columns) > 1 else ["cluster"])
    hidden = [f"(cluster {place + 1})" for place in range(len(columns))]
    variables = tuple(Absorbed(name, (Name(key),)) for name, key in zip(names, hidden, strict=True))
    return Request("cluster", variables, vectors=dict(zip(hidden, columns, strict=True)))


def _require_few(count: int) -> None:
    if count > _MOST_CLUSTERINGS:
        raise RxError(f"clusters can cross in at most {_MOST_CLUSTERINGS} ways")


def _named(text: str) -> Node:
    """A column's name as it is, unless it crosses others with ^."""
    found = parse(Source(text, "<formula>")) if "^" in text else []
    return found[0] if len(found) == 1 and isinstance(found[0], Call) else Name(text)


def _on_fitted_rows(context: Context, fit: FixestFit, node: Node, request: Request) -> Vector:
    name, frame = label(node), fit.frame
    column = request.vectors.get(name)
    if name in frame.columns and (column is None or column is frame.source.inputs.get(name)):
        return frame.coded[name]
    if column is None:
        scope = data_mask(data_of(context, fit), fit.formula.env)
        for known, before in frame.source.inputs.items():
            now = scope.find(known) if known in scope.names() else before
            if now is not before and (now is None or not are_identical(now, before)):
                raise RxError(
                    f"'{known}' has changed in the data since the fit", hint="Fit it again."
                )
        column = as_vector(context.evaluate(node, scope))
    if len(column) == len(frame.source.row_names):
        column = annotated_rows_at(column, frame.positions)
    elif len(column) != frame.nrow:
        raise RxError(f"a cluster has {len(column)} values for {len(frame.source.row_names)} rows")
    if missing := int(np.count_nonzero(column.missing())):
        hint = "Give it when fitting, and those rows are dropped."
        raise RxError(f"{name} is missing in {missing} of the fitted rows", hint=hint)
    return column
