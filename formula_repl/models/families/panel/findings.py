"""What `explain` says of a fit's absorbed effects, errors and instruments."""

from collections.abc import Mapping, Sequence

from formula_repl.models.families.panel.instruments import strength
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import Clustered, Errors
from formula_repl.models.meaning import Finding

# Rules of thumb. The second is Staiger and Stock's (1997).
_ENOUGH_CLUSTERS = 30
_ENOUGH_STRENGTH = 10


def findings_of(
    effects: Mapping[str, int], endogenous: Sequence[str], stage: Stage, errors: Errors
) -> list[Finding]:
    findings = []
    if effects:
        sizes = ", ".join(f"{name} ({count:,} levels)" for name, count in effects.items())
        meaning = "The coefficients leave out all differences between these levels."
        findings.append(Finding("Fixed effects", sizes, meaning))
    advice = ""
    if isinstance(errors, Clustered) and errors.fewest < _ENOUGH_CLUSTERS:
        advice = f"With only {errors.fewest} clusters, the intervals may be too narrow."
    findings.append(Finding("Standard errors", errors.label, advice))
    for name, place in zip(endogenous, stage.endogenous, strict=True):
        statistic = strength(stage, place).statistic
        verdict = f"first-stage F = {statistic:.3g}, under classical errors"
        weak = f"Below {_ENOUGH_STRENGTH} they are weak, and the estimate and its interval mislead."
        advice = weak if statistic < _ENOUGH_STRENGTH else ""
        findings.append(Finding(f"Instruments for {name}", verdict, advice))
    return findings
