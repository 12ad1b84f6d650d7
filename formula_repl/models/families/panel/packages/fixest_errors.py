"""fixest's kinds of standard error, and the variables that each takes if it is given none."""

from collections.abc import Mapping, Sequence

from formula_repl.errors import RxError
from formula_repl.models.families.panel.absorbed import Absorbed, crossed
from formula_repl.models.families.panel.fit import INTERCEPT
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.standard_errors import (
    Autocorrelated,
    Classical,
    Clustered,
    Errors,
    Robust,
    SmallSample,
    nested_places,
)
from formula_repl.numerics.absorption.effects import Effect
from formula_repl.numerics.long_run import Whitened, newey_west_bandwidth
from formula_repl.syntax.deparse import label
from formula_repl.values.core import Vector

_WAYS = {"cluster": 1, "twoway": 2, "threeway": 3, "fourway": 4}
KINDS = {
    **dict.fromkeys(["iid", "normal", "standard"], "iid"),
    **dict.fromkeys(["hetero", "white", "hc1"], "hetero"),
    **{kind: kind for kind in ("hc2", "hc3", *_WAYS)},
    **dict.fromkeys(["nw", "newey_west"], "nw"),
    **dict.fromkeys(["dk", "driscoll_kraay"], "dk"),
}


def errors_of(
    fit: FixestFit,
    kind: str,
    variables: Sequence[Absorbed],
    columns: Mapping[str, Vector],
    lag: int | None,
    small: SmallSample,
) -> Errors:
    own = {each.name: effect for each, effect in zip(fit.absorbed, fit.stage.effects, strict=True)}
    codes = {each.name: each.factors for each in fit.absorbed}

    def levels(each: Absorbed) -> Effect:
        is_own = each.name in own and list(map(label, each.factors)) == list(
            map(label, codes[each.name])
        )
        return own[each.name] if is_own else each.effect({**fit.frame.coded, **columns})

    if kind in _WAYS:
        known = fit.panel if len(fit.panel) >= _WAYS[kind] else fit.absorbed
        if not variables and len(known) < _WAYS[kind]:
            hint = "Name them, as in cluster = ~firm."
            raise RxError(f'"{kind}" finds too few fixed effects to cluster by', hint=hint)
        return _clustered(
            fit, {e.name: levels(e) for e in variables or known[: _WAYS[kind]]}, small
        )
    if kind in ("nw", "dk"):
        return _autocorrelated(fit, kind, [*map(levels, variables or fit.panel)], lag, small)
    if variables:
        raise RxError(f'"{kind}" standard errors take no variables')
    if kind == "iid":
        return Classical("IID", small)
    if kind == "hetero":
        return Robust("Heteroskedasticity-robust", small)
    return Robust(kind.upper(), small, leverage_power=1 if kind == "hc2" else 2)


def _clustered(fit: FixestFit, clusters: dict[str, Effect], small: SmallSample) -> Errors:
    """As in fixest, a clustering that is itself a fixed effect is not searched for others."""
    names = [each.name if each.has_intercept else None for each in fit.absorbed]
    others = tuple(effect for name, effect in clusters.items() if name not in names)
    nested = {
        *nested_places(fit.stage, others),
        *(at for at, n in enumerate(names) if n in clusters),
    }
    title = f"Clustered ({' & '.join(clusters)})"
    return Clustered(title, small, tuple(clusters.values()), tuple(sorted(nested)))


def _autocorrelated(
    fit: FixestFit, kind: str, index: list[Effect], lag: int | None, small: SmallSample
) -> Errors:
    if not 1 <= len(index) <= 2:
        hint = "Give panel.id, or write vcov = NW ~ unit + time, or DK ~ time."
        raise RxError("these standard errors need to know the time", hint=hint)
    periods, units = index[-1], index[0] if kind == "nw" and len(index) == 2 else None
    if kind == "nw" and (crossed(units, periods) if units else periods).size < fit.nobs:
        raise RxError("Newey-West standard errors need one row for each unit and time")
    if lag is None and kind == "nw" and units is None:
        first = int(fit.estimates.names[0] == INTERCEPT and fit.stage.rank > 1)
        whitened = Whitened.of(fit.scores[periods.codes.argsort()], 1)
        lag = int(newey_west_bandwidth(whitened.series[:, first:].sum(axis=1), 1))
    lag = int(periods.size**0.25) if lag is None else lag
    title = "Newey-West" if kind == "nw" else "Driscoll-Kraay"
    return Autocorrelated(f"{title} (L={lag})", small, periods, units, lag)
