"""Cutting text into rows at a delimiter, and into columns by patterns or widths."""

from formula_repl.errors import RxError
from formula_repl.library.base.text.matching import first_groups
from formula_repl.library.base.text.regex_dialects import compile_pattern
from formula_repl.library.tidyr.separating import one_column, with_parts
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble, group_names


@builtin("separate_longer_delim", snake_case=True)
def separate_longer(context: Context, data: Frame, cols: Promise, delim: str) -> Value:
    """Cut text at a delimiter, with a row for each piece.

    > separate_longer_delim(tibble(x = "a;b"), x, ";")$x
    [1] "a" "b"
    """
    if not delim:
        raise RxError("`delim` cannot be empty")
    return context.call("separate_rows", data, cols, sep=rf"\Q{delim}\E")


@builtin("separate_wider_regex", snake_case=True)
def separate_by_patterns(
    context: Context, data: Frame, cols: Promise, patterns: Vector, *, cols_remove: bool = True
) -> Frame:
    """Match a series of patterns to the whole text, and make a column of each that has a name.

    > separate_wider_regex(tibble(x = "a-1"), x, c(group = ".", "-", dose = "[0-9]"))$dose
    [1] "1"
    """
    source, texts = one_column(context, data, cols)
    parts = list(zip(patterns.names or [""] * len(patterns), text_items(patterns), strict=True))
    whole = "".join(f"(?P<part{place}>{part})" for place, (_, part) in enumerate(parts))
    pattern = compile_pattern(rf"\A{whole}\Z", perl=True)
    groups = [0, *(pattern.groupindex[f"part{place}"] for place in range(len(parts)))]
    matched, *columns = first_groups(pattern, texts, groups)
    if len(misfits := texts.take(matched.missing() & ~texts.missing())):
        raise RxError(f"'{misfits.data[0]}' in `{source}` does not match the whole of the patterns")
    frame, names = (
        data if group_names(data) else as_tibble(data),
        [name or None for name, _ in parts],
    )
    return with_parts(context, frame, source, columns, names, remove=cols_remove)


@builtin("separate_wider_position", snake_case=True)
def separate_by_widths(
    context: Context, data: Frame, cols: Promise, widths: Numbers, *, cols_remove: bool = True
) -> Frame:
    """Cut text into pieces of fixed widths, and make a column of each that has a name.

    > separate_wider_position(tibble(x = "a-1"), x, c(group = 1, 1, dose = 1))$dose
    [1] "1"
    """
    patterns = strings((f".{{{width:.0f}}}" for width in as_floats(widths)), widths.name_vector)
    return separate_by_patterns(context, data, cols, patterns, cols_remove=cols_remove)
