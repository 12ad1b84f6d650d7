"""Profiles of a likelihood as R values, and their pictures."""

import math
from collections.abc import Sequence

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.stats.models.confint import chosen_coefficients, profile_table
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.glm.profile import glm_profile
from formula_repl.models.inference.profile import Profile
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Vector, doubles
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import wrap


@builtin("profile", "profile.glm", generic=True)
def profile(fitted: GlmFit, which: Vector | None = None, alpha: Level = 0.01) -> Vector:
    """For each coefficient, the signed root of the rise in deviance as it leaves its estimate.

    `plot` draws these, which are straight where Wald intervals are good, and `confint` takes them.

    > round(confint(profile(glm(am ~ wt, binomial, mtcars)))["wt", ], 2)
     2.5 % 97.5 %
     -7.70  -1.83
    """
    chosen = chosen_coefficients(fitted.names, which).tolist()
    profiles = [glm_profile(fitted, place, alpha) for place in chosen if not fitted.aliased[place]]
    root_name = "z" if fitted.family.dispersion else "tau"
    return profile_value(profiles, fitted.names, root_name, "profile.glm")


def profile_value(
    profiles: Sequence[Profile], names: list[str], root_name: str, kind: str
) -> Vector:
    frames = {
        names[place]: Frame.of({root_name: doubles(roots), "par.vals": matrix(values, None, names)})
        for place, roots, values in profiles
    }
    return as_vector(wrap(frames)).with_class(kind, "profile")


def _profiles_in(value: Vector) -> dict[str, tuple[str, Profile]]:
    """By coefficient: the name of the signed root, and the profile."""
    found = {}
    for position, name in enumerate(value.names or ()):
        frame = Frame.from_value(value.element(position))
        if frame.names[1:] != ["par.vals"]:
            raise RxError("this must be the result of profile()")
        values, _, headers = Matrix.from_value(frame.columns[1])
        if name not in (names := text_items(headers or NULL)):
            raise RxError("this must be the result of profile()")
        own = Profile(names.index(name), as_floats(frame.columns[0]), values)
        found[name] = frame.names[0], own
    if not found:
        raise RxError("this must be the result of profile(), for at least one coefficient")
    return found


@builtin("confint.profile.glm", "confint.profile.polr")
def confint_profile(object: Vector, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """The intervals that a profile gives."""
    profiles = _profiles_in(object)
    names = [[*profiles][place] for place in chosen_coefficients([*profiles], parm)]
    return profile_table({name: profiles[name][1].limits(level) for name in names}, level)


@builtin("plot.profile")
def plot_profile(context: Context, x: Vector) -> None:
    """Draw each coefficient's signed root against its value."""
    profiles = _profiles_in(x)
    rows = math.ceil(math.sqrt(len(profiles)))
    before = context.call("par", mfrow=np.array([rows, math.ceil(len(profiles) / rows)]))
    try:
        for name, (root_name, own) in profiles.items():
            values = own.coefficients[:, own.place]
            context.call("plot", values, own.roots, type="l", xlab=name, ylab=root_name)
            context.call("points", values[np.abs(own.roots).argmin()], 0.0, pch=3)
    finally:
        context.call("par", before)
