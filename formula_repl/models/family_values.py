"""Families and links as the lists of functions that R code sees."""

from collections.abc import Callable

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.links import Link
from formula_repl.values.coerce import as_floats, as_vector, describe
from formula_repl.values.core import Floats, Value, doubles_or_na, na_vector
from formula_repl.values.environment import HostFunction
from formula_repl.values.record import Part, Record


def family_record(family: Family) -> Record:
    def deviance_shares(*given: Value) -> Value:
        y, mu, wt = map(_numbers, given)
        if len({len(y), len(mu), len(wt)} - {1}) > 1:
            raise RxError("'y', 'mu' and 'wt' must have the same length, or one value")
        return doubles_or_na(wt * family.unit_deviance(*np.broadcast_arrays(y, mu)))

    link = family.link
    parts: dict[str, Part] = {
        "family": family.name,
        "link": link.name,
        "linkfun": lambda: _elementwise("mu", link.apply),
        "linkinv": lambda: _elementwise("eta", link.inverse),
        "variance": lambda: _elementwise("mu", family.variance),
        "dev.resids": lambda: HostFunction(("y", "mu", "wt"), deviance_shares),
        "mu.eta": lambda: _elementwise("eta", link.slope),
        "dispersion": family.dispersion or na_vector("double"),
    }
    return Record(family, parts, ["family"])


def link_record(link: Link) -> Record:
    parts: dict[str, Part] = {
        "linkfun": _elementwise("mu", link.apply),
        "linkinv": _elementwise("eta", link.inverse),
        "mu.eta": _elementwise("eta", link.slope),
        "name": link.name,
    }
    return Record(link, parts, ["link-glm"])


def _elementwise(parameter: str, curve: Callable[[Floats], Floats]) -> HostFunction:
    return HostFunction(
        [parameter], lambda x: doubles_or_na(curve(_numbers(x))).with_attrs(x.attrs)
    )


def _numbers(value: Value) -> Floats:
    if not (vector := as_vector(value)).is_numeric:
        raise RxError(f"a family's functions take numbers, not {describe(value)}")
    return as_floats(vector)
