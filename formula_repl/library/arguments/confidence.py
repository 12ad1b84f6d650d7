"""A confidence level, as an argument."""

from typing import Annotated

from formula_repl.errors import MustBeError
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.values.core import Value
from formula_repl.values.environment import Environment


def _level(value: Value, env: Environment) -> float:
    level: float = converter_for(float)(value, env)
    if not 0 < level < 1:
        raise MustBeError("between 0 and 1, such as 0.95")
    return level


Level = Annotated[float, _level]
