"""The arguments that all of fixest's fitting functions take by name, and their session defaults."""

from typing import Any, Literal

from formula_repl.errors import RxError, suggestion
from formula_repl.models.families.panel.generalised import Removal
from formula_repl.models.families.panel.standard_errors import SmallSample
from formula_repl.runtime.builtins.converters import NoEffect, Strings, converter_for
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.values.coerce import describe
from formula_repl.values.core import Value
from formula_repl.values.environment import LazyDots

_REMOVALS = {
    **dict.fromkeys(["perfect_fit", "both"], Removal()),
    "perfect": Removal(singletons=False),
    "singletons": Removal(infinite=False),
    "infinite_coef": Removal(singletons=False),
    "none": Removal(False, False),
}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["cluster", "se", "panel.id", "split", "fsplit"], Value | None),
    **dict.fromkeys(["fixef", "split.keep", "split.drop"], Strings | None),
    **dict.fromkeys(["collin.tol", "glm.tol"], float),
    **dict.fromkeys(["notes", "only.coef"], bool),
    "ssc": SmallSample | None,
    "fixef.rm": Literal[tuple(_REMOVALS)],
    "glm.iter": int,
}
# These tune fixest's own algorithm or its use of memory. Ours always solves to full precision.
_WITHOUT_EFFECT = frozenset(
    "nthreads lean mem.clean verbose warn fixef.tol fixef.iter fixef.algo fixef.keep_names"
    " combine.quick data.save".split()
)


class Defaults(SessionState):
    def __init__(self) -> None:
        self.options: dict[str, Any] = {}
        self.vcov: dict[str, Value] = {}


class Options:
    def __init__(self, context: Context, dots: LazyDots) -> None:
        self._given = context.state(Defaults).options | _converted(context, dots)

    def get(self, name: str, default: Any = None) -> Any:
        return self._given.get(name, default)

    @property
    def removal(self) -> Removal:
        return _REMOVALS[self.get("fixef.rm", "perfect_fit")]


@builtin("setFixest_estimation", snake_case=True)
def set_estimation(context: Context, *, dots: LazyDots, reset: bool = False) -> None:
    """Set defaults for the named arguments of `feols` and its kin, such as `panel.id`.

    > setFixest_estimation(fixef.rm = "none")
    > nobs(feols(mpg ~ wt | carb, mtcars))
    [1] 32
    """
    state = context.state(Defaults)
    state.options = ({} if reset else state.options) | _converted(context, dots)


@builtin("setFixest_notes")
def set_notes(context: Context, x: bool) -> None:
    """Say whether fits count the rows and columns that they drop.

    > setFixest_notes(FALSE)
    """
    context.state(Defaults).options["notes"] = x


@builtin("setFixest_ssc", snake_case=True)
def set_ssc(context: Context, ssc_type: SmallSample | None = None) -> None:
    """Set the default allowance for small samples, from `ssc()`.

    > setFixest_ssc(ssc(K.adj = FALSE))
    > se(feols(mpg ~ wt | cyl, mtcars))[["wt"]]
    [1] 0.7164888
    """
    context.state(Defaults).options["ssc"] = ssc_type


@builtin("setFixest_vcov", snake_case=True)
def set_vcov(
    context: Context,
    no_FE: Value | None = None,
    one_FE: Value | None = None,
    two_FE: Value | None = None,
    panel: Value | None = None,
    all: Value | None = None,
    reset: bool = False,
) -> None:
    """Set the default standard errors for fits with no, one or more fixed effects, or a panel.

    > setFixest_vcov(all = "hetero")
    > se(feols(mpg ~ wt | cyl, mtcars))[["wt"]]
    [1] 0.6575919
    """
    state, given = context.state(Defaults), {"0": no_FE, "1": one_FE, "2": two_FE, "panel": panel}
    chosen = {case: kind for case, own in given.items() if (kind := own or all) is not None}
    state.vcov = ({} if reset else state.vcov) | chosen


@builtin("setFixest_nthreads")
def set_nthreads(nthreads: NoEffect[float] = 1, save: NoEffect[Value | None] = None) -> None:
    """Accepted for fixest's scripts. The number of threads changes no result.

    > setFixest_nthreads(1)
    """


def _converted(context: Context, dots: LazyDots) -> dict[str, Any]:
    found = {}
    for name, promise in dots:
        if name in _WITHOUT_EFFECT or promise.is_empty:
            continue
        if name not in _TYPES:
            what = f"no argument '{name}'" if name else "too many arguments without names"
            hint = suggestion(name or "", [*_TYPES, "vcov", "weights", "offset", "subset", "data"])
            raise RxError(f"{context.name}() has {what}", promise.node.span, hint=hint)
        value = promise.force()
        try:
            found[name] = converter_for(_TYPES[name])(value, context.env)
        except RxError as error:
            message = f"'{name}' of {context.name}() {error.message}, not {describe(value)}"
            raise RxError(message, promise.node.span) from None
    return found
