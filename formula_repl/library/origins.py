"""Which of R's packages a function comes from, for the message about one that we lack.

`tests/tools/record_names.R` writes the list: a line for each package, and then its functions.
"""

from collections.abc import Collection
from functools import cache
from pathlib import Path

_MOST_PACKAGES_NAMED = 3
_USUALLY_A_SLIP = {"sumary", "d", "f"}
_INSTEAD = {
    "rmarkdown::render": "To make a page, run: rx render FILE",
    "knitr::knit": "To make a page, run: rx render FILE",
    "knitr::knit_child": "Use the chunk option 'child'.",
    "effects::allEffects": 'Try plot(fit, "effects").',
    "fixest::fenegbin": "Try fepois() with clustered errors, or glm.nb().",
    "ggeffects::ggpredict": "Try plot_predictions(), or predictions() with datagrid().",
    "gtsummary::tbl_regression": "Try modelsummary() or tab_model().",
    "margins::margins": "Try avg_slopes().",
    "MuMIn::r.squaredGLMM": "Try performance::r2().",
    "ordinal::clm": "Try polr().",
    "survminer::ggsurvplot": "Try plot() of the curves.",
}
# These are no functions here, but words that some formulas know.
_PLACE_OF_WORD = {
    **dict.fromkeys(["s", "te", "ti"], "the formula of gam()"),
    **dict.fromkeys(["strata", "cluster"], "the formula of a survival model, such as coxph()"),
    **dict.fromkeys(
        ["i", "sunab", "sw", "sw0", "csw", "csw0", "mvsw"], "the formula of feols() or feglm()"
    ),
    **dict.fromkeys(["l", "f", "d"], "the formula of feols(), given panel.id = ~unit + time"),
}


def homes_of(name: str) -> list[str]:
    return [package for package, names in _exports().items() if f" {name} " in names]


def is_package_of_r(name: str) -> bool:
    return name in _exports()


def origin(name: str, loaded: Collection[str] = ()) -> str:
    """A sentence that names the function's package, best one that was loaded; or ""."""
    homes = homes_of(name)
    homes = [home for home in homes if home in loaded] or homes[:_MOST_PACKAGES_NAMED]
    if not homes or (name in _USUALLY_A_SLIP and homes[0] not in loaded):
        return ""
    if name in _PLACE_OF_WORD:
        return f"{name}() has a meaning only in {_PLACE_OF_WORD[name]}."
    owner = "base R" if homes == ["base"] else f"R's {' or '.join(homes)} package"
    instead = _INSTEAD.get(f"{homes[0]}::{name}", "")
    return f"It belongs to {owner}, and is not provided by formula-repl. {instead}".strip()


@cache
def _exports() -> dict[str, str]:
    lines = Path(__file__).with_name("r_functions.txt").read_text(encoding="utf-8").splitlines()
    return {package: f" {names} " for package, _, names in (line.partition(" ") for line in lines)}
