"""Which R function gives the standard errors that a Python caller asks for."""

from typing import Any, cast

import pandas as pd

from formula_repl.api.arguments import aligned, as_cluster
from formula_repl.api.calling import call_r
from formula_repl.errors import RxError
from formula_repl.io.pandas.to_python import index_of
from formula_repl.models.protocol import Model
from formula_repl.runtime.builtins.declaration import Builtin
from formula_repl.runtime.dispatch import find_method
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.core import Value


def covariance(
    interpreter: Interpreter, fit: Value, kind: str | pd.DataFrame | None, cluster: Any
) -> Value:
    if not (kind is None or isinstance(kind, str)):
        if cluster is not None:
            raise RxError("give a covariance matrix or 'cluster', not both")
        return call_r(interpreter, "as.matrix", kind)
    if chooses_errors(interpreter, fit) or (kind is None and cluster is None):
        return call_r(interpreter, "vcov", fit, vcov=kind, cluster=clusters(fit, cluster))
    function = "vcovHC" if cluster is None else "vcovCL"
    return call_r(interpreter, function, fit, type=kind, cluster=clusters(fit, cluster))


def chooses_errors(interpreter: Interpreter, fit: Value) -> bool:
    """Has the family its own robust errors, with its own corrections, as fixest has?"""
    method = find_method("vcov", fit.classes, interpreter.library)
    own = method[0] if method else None
    return isinstance(own, Builtin) and "cluster" in own.signature.parameters


def clusters(fit: Value, cluster: Any) -> Any:
    """A formula of the columns that `cluster` names, or its values in the fitted rows' order."""
    if cluster is None:
        return None
    frame = cast(Model, Model.behind(fit)).frame
    if isinstance(cluster, str) or (
        isinstance(cluster, list | tuple)
        and len(cluster) != frame.nrow
        and all(isinstance(name, str) for name in cluster)
    ):
        return as_cluster(cluster)
    return aligned(cluster, index_of(frame.row_names), "cluster")
