"""Keep an HTML tag that its author never closed from swallowing the rest of the page."""

import re
from html import escape

from markdown_it.rules_block import StateBlock
from markdown_it.rules_block.html_block import HTML_SEQUENCES

from formula_repl.errors import advise

# A browser hides what is inside these, or does not read it as HTML.
_SWALLOWING = re.compile(
    r"""(?:<(/)|(?<!["'`])<)(script|style|textarea|title|iframe|xmp|plaintext|noscript|noembed|noframes"""
    r"|template|select|object|video|audio|canvas|dialog)(?=[\s/>])[^<>]*>?",
    re.I,
)


def unclosed_block_rule(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """CommonMark takes a style, script or comment to its closing mark, or else to the end."""
    begin = state.bMarks[start] + state.tShift[start]
    line = state.src[begin : state.eMarks[start]]
    closing = next((last for first, last, _ in HTML_SEQUENCES[:5] if first.search(line)), None)
    if closing is None:
        return False
    rest = state.src[begin:]
    tag = re.match(r"<(\w+)", line.lower())
    name = tag[1] if tag else ""
    is_style = name == "style"
    if is_style:
        closing = re.compile(r"\A<style(?:(?!</?style).)*</style>", re.I | re.S)
    elif name:
        closing = re.compile(f"</{name}>", re.I)
    if closing.search(rest):
        return False
    after = start + 1
    while after < end and not state.isEmpty(after):
        after += 1
    text = state.getLines(start, after, state.blkIndent, True)
    if not is_style:
        token = state.push("inline", "", 0)
        token.content, token.children = text, []
    else:
        # The styles run to a mistyped closing tag, or else to the first blank line.
        mistyped = re.match(r"(?is)(<style(?:(?!<style).)*?)</style[^\n]*", rest)
        if mistyped:
            text, after = mistyped[1], min(start + mistyped[0].count("\n") + 1, end)
        state.push("html_block", "", 0).content = f"{text}</style>\n"
    state.line = after
    return True


def with_unclosed_tags_as_text(html: str) -> str:
    open_tags: dict[str, list[re.Match[str]]] = {}
    for tag in _SWALLOWING.finditer(html):
        waiting = open_tags.setdefault(tag[2].lower(), [])
        if tag[1]:
            del waiting[-1:]
        else:
            waiting.append(tag)
    unclosed = {tag.start(): tag[2] for waiting in open_tags.values() for tag in waiting}
    for name in sorted(set(unclosed.values())):
        advise(f"a <{name}> tag is never closed, so it is shown as text")
    return _SWALLOWING.sub(lambda tag: escape(tag[0]) if tag.start() in unclosed else tag[0], html)
