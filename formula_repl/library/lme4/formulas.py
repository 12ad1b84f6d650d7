"""The fixed and random parts of a mixed model's formula."""

from formula_repl.errors import RxError
from formula_repl.formula.terms import sum_of
from formula_repl.models.families.mixed.bars import MixedFormula
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.language import Formula, Language


@builtin("formula.merMod")
def formula(x: Lme4Fit, fixed_only: bool = False, random_only: bool = False) -> Formula:
    """The whole formula, or its fixed or its random part."""
    parts = MixedFormula.of(x.formula)
    if fixed_only and random_only:
        raise RxError("can't specify 'only fixed' and 'only random' terms")
    if random_only:
        return parts.whole._replace(right=sum_of(bar.node for bar in parts.bars))
    return parts.whole._replace(right=parts.fixed) if fixed_only else x.formula


@builtin("nobars")
def fixed_part(term: Formula) -> Formula:
    """A formula without its random terms.

    > nobars(y ~ x + (1 | g))
    y ~ x
    """
    return term._replace(right=MixedFormula.of(term).fixed)


@builtin("findbars")
def random_terms(term: Formula) -> list[Language] | None:
    """The random terms of a formula, with nesting and `||` spelt out.

    > findbars(y ~ x + (1 | a/b))[[1]]
    1 | b:a
    """
    return [Language(bar.node.operands[0]) for bar in MixedFormula.of(term).bars] or None
