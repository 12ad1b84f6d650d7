"""The report of a classical test."""

from collections.abc import Iterator

from formula_repl.printing.layout import pad_all
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.printing.paragraphs import wrap_paragraphs
from formula_repl.printing.style import Style
from formula_repl.printing.values.any_value import plain_lines
from formula_repl.values.coerce import as_floats, as_kind, as_vector, text_items
from formula_repl.values.core import NULL, Vector, strings
from formula_repl.values.extract import member

_RELATIONS = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}
# Paragraphs fill this share of the line width.
_FILL = 0.9


def htest_lines(test: Vector, style: Style, prefix: str = "\t") -> Iterator[str]:
    title = wrap_paragraphs(_text(test, "method"), _FILL * style.width)
    yield from ("", *(prefix + line for line in title), "")
    yield f"data:  {_text(test, 'data.name')}"
    yield from wrap_paragraphs(", ".join(_findings(test, style)), _FILL * style.width)
    yield from _alternative_lines(test, style)
    if len(interval := _part(test, "conf.int")):
        level = as_floats(as_vector(interval.attrs.get("conf.level", NULL)))
        yield "".join(style.numbers((100 * level).tolist())) + " percent confidence interval:"
        yield " " + " ".join(pad_all(style.numbers(_floats(interval)[:2])))
    if len(estimate := _part(test, "estimate")):
        yield "sample estimates:"
        yield from plain_lines(estimate, style)
    yield ""


def pairwise_lines(tests: Vector, style: Style) -> Iterator[str]:
    """`style.digits` is for the table of p-values."""
    yield from ("", f"\tPairwise comparisons using {_text(tests, 'method')} ", "")
    yield from (f"data:  {_text(tests, 'data.name')} ", "")
    table = _part(tests, "p.value")
    cells = strings(p_value_texts(as_floats(table).tolist(), style, na="-"))
    yield from plain_lines(cells.with_attrs(table.attrs), style._replace(quote=False))
    yield from ("", f"P value adjustment method: {_text(tests, 'p.adjust.method')} ")


def _part(test: Vector, name: str) -> Vector:
    return as_vector(member(test, name))


def _text(test: Vector, name: str) -> str:
    return "".join(text_items(_part(test, name)))


def _findings(test: Vector, style: Style) -> Iterator[str]:
    for numbers in (_part(test, "statistic"), _part(test, "parameter")):
        texts = style.with_digits(max(1, style.digits - 2)).numbers(_floats(numbers))
        for name, text in zip(numbers.names or [""] * len(texts), texts, strict=True):
            yield f"{name} = {text}"
    p_values = _floats(_part(test, "p.value"))
    for text in p_value_texts(p_values, style.with_digits(max(1, style.digits - 3))):
        yield f"p-value {text}" if text.startswith("<") else f"p-value = {text}"


def _floats(numbers: Vector) -> list[float | None]:
    return as_kind(numbers, "double").items()


def _alternative_lines(test: Vector, style: Style) -> Iterator[str]:
    if not (alternative := _text(test, "alternative")):
        return
    null = _part(test, "null.value")
    if len(null) == 1:
        name, relation = "".join(null.names or ()), _RELATIONS.get(alternative, "")
        value = style.number(_floats(null)[0])
        yield f"alternative hypothesis: true {name} is {relation} {value}"
        return
    yield f"alternative hypothesis: {alternative}"
    if len(null):
        yield "null values:"
        yield from plain_lines(null, style)
