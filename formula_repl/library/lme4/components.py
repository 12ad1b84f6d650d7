"""`VarCorr` of lme4's fits, with its print and its data frame."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.mixed.as_values import components_value
from formula_repl.models.families.mixed.components import Block, components
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.printing.models.mixed.lme4 import component_lines
from formula_repl.runtime.builtins.converters import Strings, choose
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, is_list, strings
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix
from formula_repl.values.record import Wrappable, wrap


@builtin("VarCorr.merMod")
def variance_components(x: Lme4Fit) -> Vector:
    """The covariance matrix of each random term, and the residual standard deviation."""
    return components_value(x)


def _blocks(x: Vector) -> tuple[list[Block], float | None]:
    if not is_list(x) or not x.names or not {"sc", "useSc"} <= x.attrs.keys():
        raise RxError("'x' must be the result of VarCorr()")
    blocks = []
    for group, value in zip(x.names, x.data, strict=True):
        numbers, names, _ = Matrix.from_value(value)
        blocks.append(
            Block(group, text_items(names or NULL), numbers, not value.inherits("vcmat_diag"))
        )
    sigma, is_used = (as_floats(as_vector(x.attrs[name]))[0] for name in ("sc", "useSc"))
    return blocks, float(sigma) if is_used else None


@builtin("print.VarCorr.merMod")
def print_components(
    context: Context, x: Vector, digits: int | None = None, comp: Strings | None = None
) -> Invisible:
    """Show standard deviations and correlations. `comp = "Variance"` shows variances."""
    known = "Variance", "Std.Dev."
    wanted = [choose(name, known) for name in comp or ["Std.Dev."]]
    style = style_with(context, max(3, context.style.digits - 2) if digits is None else digits)
    context.write_lines(
        component_lines(*_blocks(x), [name for name in known if name in wanted], style)
    )
    return Invisible(x)


@builtin("as.data.frame.VarCorr.merMod")
def components_frame(x: Vector, *, order: Literal["cov.last", "lower.tri"] = "cov.last") -> Frame:
    """A row for each variance and covariance."""
    groups, firsts, seconds, covariances, values = zip(
        *components(*_blocks(x), variances_first=order == "cov.last"), strict=True
    )
    labels = {"grp": strings(groups), "var1": strings(firsts), "var2": strings(seconds)}
    return Frame.of(labels | {"vcov": doubles(covariances), "sdcor": doubles(values)})


@builtin("rePCA")
def principal_components(x: Lme4Fit) -> Vector:
    """The principal components of each grouping's effects. One of no variance is not needed.

    > round(rePCA(lmer(weight ~ Time + (Time | Chick), ChickWeight))$Chick$sdev, 2)
    [1] 0.97 0.09
    """
    found: dict[str, Wrappable] = {}
    for group, places in x.matrices.by_group.items():
        from scipy.linalg import block_diag

        rotation, deviations, _ = np.linalg.svd(
            block_diag(*(x.relative_factors[p] for p in places))
        )
        parts: dict[str, Wrappable] = {
            "sdev": deviations,
            "rotation": rotation,
            "center": False,
            "scale": False,
        }
        found[group] = wrap(parts).with_class("prcomp")
    return as_vector(wrap(found)).with_class("prcomplist")


@builtin("summary.prcomplist")
def summarise_principal_components(context: Context, object: Vector) -> Value:
    """The share of the variance that each component holds."""
    return context.call("lapply", object.without("class"), "summary")
