"""Power and sample size."""

from functools import partial
from typing import Literal

from formula_repl.errors import RxError
from formula_repl.models.classical.power import (
    TOLERANCE,
    Design,
    completed,
    proportions_power,
    t_test_power,
)
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.record import wrap

Sides = Literal["two.sided", "one.sided"]

_LEVELS = (1e-10, 1 - 1e-10)
_EACH_GROUP = "n is number in *each* group"
_T_TESTS = {
    "two.sample": ("Two-sample", _EACH_GROUP),
    "one.sample": ("One-sample", None),
    "paired": ("Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}


@builtin("power.t.test")
def power_t_test(
    n: float | None = None,
    delta: float | None = None,
    sd: float | None = 1,
    sig_level: float | None = 0.05,
    power: float | None = None,
    type: Literal["two.sample", "one.sample", "paired"] = "two.sample",
    alternative: Sides = "two.sided",
    strict: bool = False,
    tol: float = TOLERANCE,
) -> Value:
    """Find a t test's power, or whichever other quantity is left NULL.

    > ceiling(power.t.test(delta = 1, power = 0.9)$n)
    [1] 23
    """
    _require_in_range([n, sd, tol], [sig_level, power])
    delta = abs(delta) if delta and alternative == "two.sided" else delta
    sides, unit, effect = 1 + (alternative == "two.sided"), sd or 1, abs(delta or 1)
    design = completed(
        {"n": n, "delta": delta, "sd": sd, "sig.level": sig_level, "power": power},
        partial(
            t_test_power,
            samples=1 + (type == "two.sample"),
            sides=sides,
            both_tails=strict and sides == 2,
        ),
        {
            "n": (2, 1e7),
            "delta": (unit * 1e-7, unit * 1e7),
            "sd": (effect * 1e-7, effect * 1e7),
            "sig.level": _LEVELS,
        },
        tol,
    )
    title, note = _T_TESTS[type]
    return _report(design, alternative, note, f"{title} t test")


@builtin("power.prop.test")
def power_prop_test(
    n: float | None = None,
    p1: float | None = None,
    p2: float | None = None,
    sig_level: float | None = 0.05,
    power: float | None = None,
    alternative: Sides = "two.sided",
    strict: bool = False,
    tol: float = TOLERANCE,
) -> Value:
    """Find the power to tell two proportions apart, or whichever other quantity is left NULL.

    > ceiling(power.prop.test(p1 = 0.5, p2 = 0.75, power = 0.9)$n)
    [1] 77
    """
    _require_in_range([n, tol], [p1, p2, sig_level, power])
    sides = 1 + (alternative == "two.sided")
    design = completed(
        {"n": n, "p1": p1, "p2": p2, "sig.level": sig_level, "power": power},
        partial(proportions_power, sides=sides, both_tails=strict and sides == 2),
        {"n": (1, 1e7), "p1": (0, p2 or 0), "p2": (p1 or 0, 1), "sig.level": _LEVELS},
        tol,
    )
    return _report(design, alternative, _EACH_GROUP, "Two-sample comparison of proportions")


@builtin("print.power.htest")
def print_power(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show a design and its power."""
    context.write(f"\n     {''.join(text_items(member(x, 'method')))} \n\n")
    for name in x.names or ():
        if name not in ("method", "note"):
            texts = text_items(context.call("format", member(x, name), digits=digits))
            context.write(f"{name:>15} = {', '.join(texts)}\n")
    if (note := member(x, "note")) is not NULL:
        context.write(f"\nNOTE: {''.join(text_items(note))}\n")
    context.write("\n")
    return Invisible(x)


def _require_in_range(sizes: list[float | None], chances: list[float | None]) -> None:
    if any(size is not None and size <= 0 for size in sizes):
        raise RxError("'n', 'sd' and 'tol' must be positive")
    if any(chance is not None and not 0 <= chance <= 1 for chance in chances):
        raise RxError("a level, a power or a proportion must be between 0 and 1")


def _report(design: Design, alternative: Sides, note: str | None, test: str) -> Value:
    numbers = {name: float(number) for name, number in design.items()}
    words = {"alternative": alternative, "note": note, "method": f"{test} power calculation"}
    return wrap({**numbers, **words}).with_class("power.htest")
