"""The matrices of a mixed model, by lme4's names."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.numerics.solver.families import NegativeBinomial
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Floats, Vector, integers, na_vector
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Part, Wrappable, wrap


@builtin("model.matrix.merMod")
def model_matrix(object: Lme4Fit, type: Literal["fixed", "random"] = "fixed") -> Vector:
    """The fixed columns that could be estimated, or the random ones."""
    if type == "random":
        return _random_columns(object)
    design = object.matrices
    value = matrix(design.x.T, object.frame.row_labels, design.names)
    value = value.with_attr("assign", integers(design.column_terms + 1))
    return value.with_attr("contrasts", wrap(object.recipe.contrasts or None))


@builtin("getME", generic=True)
def get_part(object: Lme4Fit, name: Strings) -> Wrappable:
    """A part of a mixed model by lme4's name for it, such as "theta", "X", "Z" or "b".

    > names(getME(lmer(weight ~ Time + (1 | Chick), ChickWeight), "theta"))
    [1] "Chick.(Intercept)"
    """
    parts = _parts(object)
    if unknown := [each for each in name if each not in parts]:
        raise RxError(
            f"getME() does not provide {listing(unknown)}", hint=f"It has {listing(parts, 40)}."
        )
    found = {each: part() if callable(part := parts[each]) else part for each in name}
    return found[name[0]] if len(name) == 1 else found


def _parts(fit: Lme4Fit) -> dict[str, Part]:
    design, own = fit.matrices, fit.parts()
    effects = np.concatenate([each.T.ravel() for each in fit.optimum.effects])
    sizes = [each.size for each in fit.optimum.effects]
    return {
        **{name: own[name] for name in ("beta", "flist", "cnms")},
        "theta": fit.theta,
        "fixef": fit.fixed_effects,
        "X": lambda: model_matrix(fit),
        "Z": lambda: _random_columns(fit),
        "Zt": lambda: Matrix.from_value(_random_columns(fit)).numbers.T,
        "Lambda": lambda: _relative_factor(fit),
        "Lambdat": lambda: _relative_factor(fit).T,
        "y": fit.response,
        "mu": lambda: fit.fitted,
        "b": effects[:, None],
        "u": lambda: np.concatenate(
            [
                (np.linalg.pinv(t) @ b).T.ravel()
                for t, b in zip(fit.relative_factors, fit.optimum.effects, strict=True)
            ]
        ),
        "Gp": np.cumsum([0, *sizes]),
        "sigma": fit.sigma,
        "offset": design.offset,
        "N": fit.frame.nrow,
        "n": fit.frame.nrow,
        "p": len(design.kept),
        "q": len(effects),
        "k": len(design.random),
        "m": len(fit.theta),
        "l_i": integers([*design.level_counts.values()], [*design.level_counts]),
        "n_rtrms": len(design.random),
        "n_rfacs": len(design.level_counts),
        "is_REML": fit.is_restricted,
        "REML": len(design.kept) if fit.is_restricted else 0,
        "glmer.nb.theta": fit.family.theta
        if isinstance(fit.family, NegativeBinomial)
        else na_vector("logical"),
    }


def _random_columns(fit: Lme4Fit) -> Vector:
    """Z, densely: term by term, and level by level within one."""
    rows, blocks, names = np.arange(fit.frame.nrow), [], []
    require_memory(len(rows) * sum(each.size for each in fit.optimum.effects), "a dense matrix Z")
    for part in fit.matrices.random:
        block = np.zeros((len(rows), len(part.groups.levels), len(part.names)))
        block[rows, part.groups.codes] = part.columns(fit.frame).T
        blocks.append(block.reshape(len(rows), -1))
        names += [level for level in part.groups.levels for _ in part.names]
    return matrix(np.hstack(blocks), fit.frame.row_labels, names)


def _relative_factor(fit: Lme4Fit) -> Floats:
    from scipy.linalg import block_diag

    require_memory(sum(each.size for each in fit.optimum.effects) ** 2, "a dense matrix Lambda")
    terms = zip(fit.matrices.random, fit.relative_factors, strict=True)
    return np.asarray(block_diag(*(np.kron(np.eye(len(p.groups.levels)), own) for p, own in terms)))
