"""What to tell a user whose name for a variable or a function is not found."""

from collections import Counter
from collections.abc import Iterable

from formula_repl.errors import listing, suggestion
from formula_repl.values.environment import Environment

DATA_TABLE_HINT = "data.table's own `[` is not provided. Write d$column, or use dplyr's verbs."
# What people bring from other languages.
_HABITS = {
    **dict.fromkeys(("true", "True"), "Write TRUE."),
    **dict.fromkeys(("false", "False"), "Write FALSE."),
    **dict.fromkeys(("null", "None"), "Write NULL for nothing, or NA for a missing value."),
    **dict.fromkeys((":=", ".N", ".SD"), DATA_TABLE_HINT),
    "exit": "To leave, type q().",
    "ln": "The natural logarithm is log().",
    "len": "Write length(), or nrow() for a data frame.",
    "Q": "A name with spaces goes in backticks: `Sale Price`.",
    "file.choose": "Give the file's name, in quotes.",
}
_NUMPY_NAMES = {
    "maximum": "pmax",
    "minimum": "pmin",
    "where": "ifelse",
    "std": "sd",
    "arctan": "atan",
}
_LONG_NAME = 10
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx")


def function_hint(name: str, env: Environment) -> str:
    module, _, bare = name.partition(".")
    if module in ("np", "numpy", "math", "pd") and bare:
        ours = _NUMPY_NAMES.get(bare, bare)
        cure = f"{ours}()" if env.find_function(ours) else "R's function, or arithmetic in I()"
        return f"This is R code, with no Python modules: write {cure}."
    """A function of R's that we lack is named as that, and never taken for a slip."""
    hints = (_HABITS.get(name), *(scope.hint_for_function(name) for scope in env.chain()))
    names = (known for scope in env.chain() for known in scope.names())
    return next(filter(None, hints), "") or slip_hint(name, names)


def slip_hint(name: str, functions: Iterable[str]) -> str:
    """Among thousands of functions, only a name a keystroke or two away is worth offering."""
    return suggestion(name, (known for known in functions if _is_slip(name.lower(), known.lower())))


def _is_slip(typed: str, meant: str) -> bool:
    extra, lost = Counter(typed) - Counter(meant), Counter(meant) - Counter(typed)
    return max(extra.total(), lost.total()) <= (1 if len(typed) < _LONG_NAME else 2)


def variable_hint(name: str, env: Environment) -> str:
    """The nearest name, trying the innermost scope first: in a formula, the data's columns."""
    hints = (
        _HABITS.get(name),
        "A file's name goes in quotes." if name.lower().endswith(_FILE_ENDINGS) else "",
        *(scope.hint_for(name) for scope in env.chain()),
        # Nearly any short name is close to that of some builtin.
        *(suggestion(name, s.names()) for s in env.chain() if s.parent or len(name) > 2),
        f"The data has {listing(env.names())}." if env.label == "data" else "",
    )
    return next(filter(None, hints), "")
