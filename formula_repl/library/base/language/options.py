"""Reading and setting the session's options."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.options import Options
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import LARGEST_INTEGER, NULL, Value, Vector, is_list, scalar

_WHOLE_RANGES = {
    "digits": (0, 22),
    "width": (10, 10_000),
    "scipen": (-LARGEST_INTEGER, LARGEST_INTEGER),
    "max.print": (1, LARGEST_INTEGER),
    "warn": (-LARGEST_INTEGER, LARGEST_INTEGER),
}


@builtin("options")
def options(context: Context, dots: Dots) -> dict[str, Value] | Invisible:
    """Set options such as `digits`, `scipen` and `width`. The result puts the old values back.

    > old <- options(digits = 3); pi
    [1] 3.14
    > options(old); pi
    [1] 3.141593
    """
    values = context.state(Options).values
    if not len(dots):
        return dict(sorted(values.items()))
    changes, asked = dots.named, list[str]()
    for given in dots.unnamed:
        if is_list(given):
            changes.update(zip(as_vector(given).names or (), as_vector(given).data, strict=False))
        else:
            asked += text_items(given)
    before = {name: context.option(name) for name in (*asked, *changes)}
    for name, value in {name: _checked(name, value) for name, value in changes.items()}.items():
        values[name] = value
        if value is NULL:
            del values[name]
    context.evaluator.conditions.warning_level = int(as_vector(values["warn"]).data[0])
    return before if asked else Invisible(before)


@builtin("getOption")
def get_option(context: Context, x: str, default: Value = NULL) -> Value:
    """The value of one option.

    > getOption("digits")
    [1] 7
    """
    return context.state(Options).values.get(x, default)


def _checked(name: str, value: Value) -> Value:
    is_number = isinstance(value, Vector) and value.is_numeric and len(value) == 1
    if name in _WHOLE_RANGES:
        low, high = _WHOLE_RANGES[name]
        if not is_number or not low <= (number := as_floats(as_vector(value))[0]) <= high:
            limits = f", allowed {low}...{high}" if high < LARGEST_INTEGER else ""
            raise RxError(f"invalid '{name}' parameter{limits}")
        return scalar(int(number))
    if name == "show.signif.stars" and (not is_number or as_vector(value).missing()[0]):
        raise RxError("the option 'show.signif.stars' must be TRUE or FALSE")
    if name == "contrasts" and (value.type_name != "character" or len(value) != 2):
        hint = 'For example: options(contrasts = c("contr.sum", "contr.poly")).'
        raise RxError("the option 'contrasts' must be two names", hint=hint)
    if name == "OutDec" and text_items(value) != ["."]:
        raise RxError("the decimal mark is always a full stop; 'OutDec' cannot be changed")
    return value
