"""`lmerControl` and `glmerControl`. Their checks are honoured; their optimiser is not ours."""

from typing import NamedTuple

from formula_repl.errors import RxError, suggestion
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of
from formula_repl.values.extract import member
from formula_repl.values.record import wrap

_SETTINGS = """restart_edge boundary.tol calc.derivs use.last.params sparseX standardize.X autoscale
    check.nobs.vs.rankZ check.nobs.vs.nlev check.nlev.gtreq.5 check.nlev.gtr.1 check.nobs.vs.nRE
    check.rankX check.scaleX check.formula.LHS check.conv.nobsmax check.conv.nparmax
    check.conv.grad check.conv.singular check.conv.hess optCtrl mod.type tolPwrss compDev
    nAGQ0initStep check.response.not.const""".split()


class Control(NamedTuple):
    optimizer: str
    # What each check that was set should do: "ignore", "stop" ...
    actions: dict[str, str]

    @classmethod
    def of(cls, given: Vector | None, optimizer: str) -> "Control":
        if given is None:
            return cls(optimizer, {})
        if not is_list(given):
            raise RxError("'control' must come from lmerControl() or glmerControl()")
        settings = dict(zip(given.names or (), given.data, strict=False))
        actions = {
            name: _word(value) for name, value in settings.items() if name.startswith("check.")
        }
        return cls(_word(settings.get("optimizer", NULL)) or optimizer, actions)

    @property
    def ignored(self) -> list[str]:
        return [name for name, action in self.actions.items() if action != "stop"]


def _word(value: Value) -> str:
    value = member(value, "action") if is_list(value) else value
    return "".join(text_items(value)[-1:]) if value.type_name == "character" else ""


@builtin("lmerControl", "glmerControl")
def control(optimizer: Value | None = None, *, dots: Dots) -> Vector:
    """Settings for a fit. Those of `check.` apply; those that tune R's optimiser have no effect.

    > lmerControl(optimizer = "bobyqa")$optimizer
    [1] "bobyqa"
    """
    for name, _ in dots:
        if name not in _SETTINGS:
            hint = suggestion(name or "", _SETTINGS)
            raise RxError(f"'{name or ''}' is not a setting of a mixed model", hint=hint)
    settings = {"optimizer": optimizer or NULL, **dots.named}
    return list_of(settings.values(), settings).with_class("merControl")


@builtin(".makeCC")
def make_check(action: str, tol: float | None = None, relTol: float | None = None) -> Vector:
    """What a check of convergence should do, for `lmerControl`.

    > .makeCC("ignore", tol = 1e-4)$action
    [1] "ignore"
    """
    return as_vector(wrap({"action": action, "tol": tol, "relTol": relTol}))
