"""Terms, fits and summaries as the lists that R code sees with `$`."""

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.terms import Terms
from formula_repl.models.families.linear.fit import LinearFit, response_less_offset
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.models.fitted import FittedModel
from formula_repl.syntax.nodes import call
from formula_repl.values.core import (
    Floats,
    Ints,
    Value,
    Vector,
    doubles,
    integers,
    logicals,
    strings,
)
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix, shaped
from formula_repl.values.record import Part, Record

_WEIGHTED_ORDER = ("coefficients", "residuals", "fitted.values", "effects", "weights", "rank")


def terms_value(terms: Terms, frame: ModelFrame | None = None) -> Language:
    """A formula with the attributes of class `terms`. A frame adds its columns' types."""
    variables = Language(call("list", *terms.variables))
    attrs: dict[str, Value] = {
        "variables": variables,
        **({"offset": integers(place + 1 for place in terms.offsets)} if terms.offsets else {}),
        "factors": _factors_matrix(terms),
        "term.labels": strings(terms.labels),
        "order": integers(map(len, terms.terms)),
        "intercept": integers([terms.has_intercept]),
        "response": integers([terms.has_response]),
        "class": strings(["terms", "formula"]),
        ".Environment": terms.formula.env,
    }
    if frame is not None:
        attrs["predvars"] = variables
        attrs["dataClasses"] = strings(map(_data_class, frame.columns.values()), frame.columns)
    return Language(terms.formula.node).with_attrs(attrs)


def frame_value(frame: ModelFrame) -> Vector:
    """What `model.frame` gives."""
    value = frame.to_frame().to_value().with_attr("terms", terms_value(frame.terms, frame))
    return value.with_attr("na.action", frame.omitted_rows())


def linear_record(fit: LinearFit) -> Record:
    frame = fit.frame
    parts: dict[str, Part] = {
        "coefficients": lambda: fit.coefficients,
        "residuals": lambda: fit.by_row(fit.residuals),
        "effects": lambda: effects_value(fit, response_less_offset(frame)),
        "rank": fit.rank,
        "fitted.values": lambda: fit.by_row(fit.fitted),
        "assign": lambda: integers(fit.recipe.assign),
        "qr": lambda: qr_record(fit),
        "df.residual": fit.df_residual,
        "na.action": frame.omitted_rows(),
        "offset": frame.offset,
        "contrasts": fit.recipe.contrasts or None,
        "xlevels": lambda: fit.recipe.levels,
        "call": Language(fit.call),
        "terms": lambda: terms_value(fit.terms, frame),
        "model": lambda: frame_value(frame),
    }
    if frame.weights is not None:
        parts = {name: parts.get(name, frame.weights) for name in _WEIGHTED_ORDER} | parts
    return Record(fit, present(parts), ["lm"])


def summary_record(summary: LinearSummary, call_value: Value) -> Record:
    fit, names, test = summary.fit, summary.table.names, summary.f_test
    parts: dict[str, Part] = {
        "call": call_value,
        "terms": lambda: terms_value(fit.terms, fit.frame),
        "weights": fit.prior_weights,
        "residuals": lambda: fit.by_row(fit.weighted_residuals),
        "coefficients": summary.table,
        "aliased": lambda: logicals(fit.aliased, fit.names),
        "sigma": summary.sigma,
        "df": lambda: integers([fit.rank, fit.df_residual, len(fit.names)]),
        "r.squared": summary.r_squared,
        "adj.r.squared": summary.adjusted_r_squared,
        "fstatistic": test and doubles(test, ["value", "numdf", "dendf"]),
        "cov.unscaled": lambda: matrix(fit.solution.unscaled_covariance, names, names),
    }
    if summary.correlation is not None:
        parts |= {"correlation": matrix(summary.correlation, names, names), "symbolic.cor": False}
    return Record(summary, present(parts | {"na.action": fit.frame.omitted_rows()}), ["summary.lm"])


def present(parts: dict[str, Part]) -> dict[str, Part]:
    return {name: part for name, part in parts.items() if part is not None}


def qr_record(fit: FittedModel) -> Record:
    """R's compact Householder QR. The fit never needs it, so it is computed only if read."""

    def compact() -> Vector:
        packed, scales = _householder(fit)
        for place, scale in enumerate(scales):
            packed[place + 1 :, place] *= scale
        rows = fit.frame.row_labels.take(_weighted_rows(fit))
        return matrix(packed, rows, [fit.names[place] for place in _pivot(fit)])

    parts: dict[str, Part] = {
        "qr": compact,
        "qraux": lambda: _householder(fit)[1],
        "pivot": _pivot(fit) + 1,
        "tol": fit.tol,
        "rank": fit.rank,
    }
    return Record(fit.solution, parts, ["qr"])


def triangle_value(fit: FittedModel) -> Vector:
    """The R of that QR."""
    names = [fit.names[place] for place in _pivot(fit)]
    triangle = np.eye(len(names))
    top = np.triu(_householder(fit)[0][: len(names)])
    triangle[: len(top)] = top
    return matrix(triangle, names, names)


def effects_value(fit: FittedModel, target: Floats) -> Vector:
    """Q'y in full, for the y that the solver was given."""
    packed, scales = _householder(fit)
    weights = fit.solver_weights
    effects = (target if weights is None else target * np.sqrt(weights))[_weighted_rows(fit)]
    for place in range(min(fit.rank, len(effects) - 1)):
        reflector = np.concatenate([[1], packed[place + 1 :, place]])
        effects[place:] -= scales[place] * (reflector @ effects[place:]) * reflector
    return doubles(effects, fit.estimated_names + [""] * (len(effects) - fit.rank))


def _pivot(fit: FittedModel) -> Ints:
    return np.concatenate([fit.solution.kept, np.flatnonzero(fit.aliased)])


def _weighted_rows(fit: FittedModel) -> Ints:
    weights = fit.solver_weights
    return np.arange(fit.frame.nrow) if weights is None else np.flatnonzero(weights)


def _householder(fit: FittedModel) -> tuple[Floats, Floats]:
    x = fit.design.block(slice(None))[:, _pivot(fit)]
    if fit.solver_weights is not None:
        x = (x * np.sqrt(fit.solver_weights)[:, None])[_weighted_rows(fit)]
    packed, scales = np.linalg.qr(x, mode="raw")
    return packed.T, scales


def _factors_matrix(terms: Terms) -> Vector:
    """Variables by terms: 1 where coded by contrasts, 2 where by every level."""
    if not terms.terms:
        return integers(())
    codes = np.zeros((len(terms.terms), len(terms.variables)), dtype=np.int64)
    for place, term in enumerate(terms.terms):
        for variable in term:
            codes[place, variable] = 1 if terms.has_margin(place, variable) else 2
    return shaped(integers(codes.ravel()), codes.shape[::-1], terms.variable_labels, terms.labels)


def _data_class(column: Vector) -> str:
    if column.inherits("factor"):
        return column.classes[0]
    if len(dim := column.dim or ()) == 2:
        return f"nmatrix.{dim[1]}"
    if set(column.classes) - {"AsIs"}:
        return "other"
    return "numeric" if column.kind in ("integer", "double") else column.kind
