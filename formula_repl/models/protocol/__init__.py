"""What every fit offers, and what some can do besides.

A family derives from `Model` and from each capability that it has. Whatever is done with a fit asks
for a capability, never for a family, so it serves families that are yet to be written.

A fit is a frozen dataclass whose fields are plain data, since it is saved field by field. Anything
that can be worked out from them, such as a `Design`, is a `cached_property`.
"""

from formula_repl.models.protocol.capabilities import (
    Basis,
    HasLikelihood,
    HasLinearPredictor,
    HasScores,
    Predicts,
    Refits,
)
from formula_repl.models.protocol.model import Measures, Model

__all__ = [
    "Basis",
    "HasLikelihood",
    "HasLinearPredictor",
    "HasScores",
    "Measures",
    "Model",
    "Predicts",
    "Refits",
]
