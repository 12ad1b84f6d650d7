"""Terms and model frames as the values that R code sees."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.new_rows import code_for_new_rows
from formula_repl.formula.terms import Terms
from formula_repl.syntax.nodes import Call, Node, call
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Value, Vector, integers, strings
from formula_repl.values.environment import Evaluate
from formula_repl.values.language import Formula, Language
from formula_repl.values.matrix import shaped


def terms_value(
    terms: Terms, frame: ModelFrame | None = None, evaluate: Evaluate | None = None
) -> Language:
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
    if predvars := terms.predvars if frame is None else code_for_new_rows(frame, evaluate):
        attrs["predvars"] = Language(call("list", *predvars[: len(terms.variables)]))
    if frame is not None:
        names = [*frame.columns]
        # The frame may have variables of the formula's other parts too.
        del names[len(terms.variables) : len(frame.terms.variables)]
        attrs["dataClasses"] = strings((_data_class(frame.columns[name]) for name in names), names)
    return Language(terms.formula.node).with_attrs(attrs)


def terms_from(value: Value) -> Terms:
    """The reverse of `terms_value`. The attributes decide, since a script may have changed them."""
    formula, variables = Formula.from_value(value), _listed(value.attrs.get("variables"))
    if variables is None:
        raise RxError("these terms have lost their variables", hint="Make them again with terms().")
    factors, offsets, intercept = (
        as_vector(value.attrs.get(name, NULL)) for name in ("factors", "offset", "intercept")
    )
    codes = factors.data.reshape(-1, len(variables)) if factors.dim else ()
    predvars = _listed(value.attrs.get("predvars"))
    return Terms(
        formula,
        variables,
        tuple(tuple(np.flatnonzero(column).tolist()) for column in codes),
        bool(as_floats(intercept).any()),
        tuple(int(place) - 1 for place in as_floats(offsets)),
        predvars=predvars if predvars and len(predvars) == len(variables) else None,
    )


def _listed(value: Value | None) -> tuple[Node, ...] | None:
    node = value.node if isinstance(value, Language) else None
    return tuple(node.operands) if isinstance(node, Call) else None


def frame_value(frame: ModelFrame) -> Vector:
    """What `model.frame` gives."""
    value = frame.to_frame().to_value().with_attr("terms", terms_value(frame.terms, frame))
    return value.with_attr("na.action", frame.omitted_rows())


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
