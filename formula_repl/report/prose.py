"""Turn a document's Markdown into HTML, with the results of its code in their places."""

import re
from collections.abc import Iterator
from html import escape, unescape
from urllib.parse import unquote

from markdown_it.token import Token
from markupsafe import Markup

from formula_repl.errors import RxError, advise
from formula_repl.library.knitr.images import embedded_image
from formula_repl.library.knitr.inline import InlineValue
from formula_repl.report.chunk_html import console_html
from formula_repl.report.dialect import author_parser, output_parser
from formula_repl.report.document import MARKER, Document
from formula_repl.report.knitting import Results
from formula_repl.report.labels import label_html
from formula_repl.report.latex import expanded, macros_in
from formula_repl.report.maths import mathml
from formula_repl.report.references import EQUATION_LABEL, numbered, with_numbers
from formula_repl.report.sections import Heading, Outline
from formula_repl.report.templates import highlighted
from formula_repl.report.unclosed import with_unclosed_tags_as_text

_IMAGE_TAG = re.compile(r"""(<img\b[^>]*?\ssrc\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""", re.I)
_COMMENT = re.compile(r"<!--.*?-->", re.S)
_NOT_PROSE = re.compile(r"<(script|style|pre)\b.*?</\1>|<[^<>]*>", re.S | re.I)
_REMOTE = re.compile(r"(?:[a-z]+:)?//", re.I)
_NOTHING = InlineValue.plain("")
_TYPESET = {"---": "—", "--": "–", "...": "…"}


def _typeset(found: re.Match[str]) -> str:
    return _TYPESET[found[0]]


class Prose:
    def __init__(self, document: Document, results: Results) -> None:
        self.document = document
        self.results = results
        self._parser = author_parser(frozenset(results.chunks))
        self._output_parser = output_parser()
        self._macros = macros_in(
            "\n".join([*document.header.texts("header-includes"), results.prose])
        )

    def body(self, *, is_numbered: bool) -> tuple[Markup, list[Heading]]:
        outline = Outline(lambda title: self._html([title]), numbered=is_numbered)
        tokens = outline.nested([*self._finished(self._parser.parse(self.results.prose))])
        html = with_numbers(self._html(tokens), outline.headings)
        return Markup(with_unclosed_tags_as_text(html)), outline.headings

    def line(self, text: str) -> Markup:
        """A field of the title block."""
        html = self._html([*self._finished(self._parser.parseInline(text))])
        return Markup(with_unclosed_tags_as_text(html))

    def _html(self, tokens: list[Token]) -> str:
        return str(self._parser.renderer.render(tokens, self._parser.options, {}))

    def _finished(self, tokens: list[Token], *, by_author: bool = True) -> Iterator[Token]:
        """The tokens with results, formulas and pictures filled in, ready to be written."""
        for token in tokens:
            if token.type == "chunk":
                yield from self._chunk(token.info)
            elif token.type == "inline":
                yield self._inline(token.children or [], by_author=by_author)
            elif (html := self._own_html(token, by_author=by_author)) is not None:
                yield Token("html_inline", "", 0, content=html)
            else:
                yield from self._standard(token)

    def _inline(self, children: list[Token], *, by_author: bool) -> Token:
        if len(children) == 1:
            children[0].meta["is_alone"] = True
        return Token("inline", "", 0, children=[*self._finished(children, by_author=by_author)])

    def _chunk(self, marker: str) -> Iterator[Token]:
        for block in self.results.chunks[marker]:
            if block.form == "markup":
                yield from self._finished(self._parser.parse(block.text))
            elif block.form == "markdown":
                yield from self._finished(self._output_parser.parse(block.text), by_author=False)
            else:
                yield Token("html_block", "", 0, content=block.text)

    def _own_html(self, token: Token, *, by_author: bool) -> str | None:
        match token.type:
            case "maths":
                return self._formula(token)
            case "numbered":
                return numbered(token.info)
            case "html_block" | "html_inline":
                return self._raw(token.content)
            case "fence" if by_author and token.info.strip().startswith("{="):
                return self._raw(token.content) if "html" in token.info else ""
            case "fence" | "code_block":
                if (kind := token.info.strip()) in ("output", "message", "warning", "error"):
                    return console_html(token.content, kind.replace("output", "printed"))
                language = next(iter(re.findall(r"[\w+]+", token.info)), "text")
                code = highlighted(self._with(token.content, "text"), language)
                return f'<pre class="code"><code>{code}</code></pre>\n'
            case "image":
                return self._image(token, by_author=by_author)
        return None

    def _formula(self, token: Token) -> str:
        tex = expanded(self._with(token.content, "tex"), self._macros)
        numbers = "".join(map(numbered, EQUATION_LABEL.findall(tex)))
        html = mathml(EQUATION_LABEL.sub("", tex), display=token.meta["display"])
        return f'<span class="equation">{html}{numbers}</span>' if numbers else html

    def _standard(self, token: Token) -> Iterator[Token]:
        token.attrs = {name: self._with(str(text), "text") for name, text in token.attrs.items()}
        token.info = self._with(token.info, "text")
        if not self._parser.validateLink(str(token.attrs.get("href", ""))):
            del token.attrs["href"]
        if token.type == "text":
            yield from self._text(token.content)
        elif token.type == "table_open":
            yield Token("html_block", "", 0, content='<div class="table-frame"><table>\n')
        elif token.type == "table_close":
            yield Token("html_block", "", 0, content="</table></div>\n")
        else:
            token.content = self._with(token.content, "text")
            yield token

    def _text(self, text: str) -> Iterator[Token]:
        for piece in filter(None, re.split(f"({MARKER.pattern})", text)):
            if piece in self.results.values:
                yield Token("html_inline", "", 0, content=self._value_html(piece))
            else:
                yield Token("text", "", 0, content=re.sub(r"---?|\.\.\.", _typeset, piece))

    def _value_html(self, marker: str) -> str:
        value = self.results.values.get(marker, _NOTHING)
        return label_html(value.markdown, marker in self.results.vouched_for)

    def _with(self, text: str, form: str) -> str:
        """Text with each marker replaced by one form of its value."""
        values = self.results.values
        return MARKER.sub(lambda found: getattr(values.get(found[0], _NOTHING), form), text)

    def _raw(self, html: str) -> str:
        def embed(tag: re.Match[str]) -> str:
            address = unescape(tag[2].strip("\"'"))
            return f'{tag[1]}"{escape(self._address(address))}"'

        html = _IMAGE_TAG.sub(embed, _COMMENT.sub("", html))
        # Inside a tag or a script a value is never markup, and cannot end a quotation.
        html = _NOT_PROSE.sub(lambda part: self._escaped(part[0]), html)
        return MARKER.sub(lambda found: self._value_html(found[0]), html)

    def _escaped(self, html: str) -> str:
        return MARKER.sub(lambda found: escape(self._with(found[0], "text")), html)

    def _image(self, token: Token, *, by_author: bool) -> str:
        attributes = {name: self._with(str(text), "text") for name, text in token.attrs.items()}
        caption = self._html([self._inline(token.children or [], by_author=by_author)])
        if not by_author and _REMOTE.match(attributes["src"]):
            # Data must not make the reader's browser fetch anything.
            return escape(f"![{token.content}]({attributes['src']})")
        attributes |= {"src": self._address(attributes["src"]), "alt": Markup(caption).striptags()}
        for side in ("width", "height"):
            # These attributes of HTML's take no units.
            if re.fullmatch(r"[\d.]+[a-z]+", attributes.get(side, "")):
                attributes["style"] = f"{side}:{attributes.pop(side)};{attributes.get('style', '')}"
        tag = "".join(f' {escape(name)}="{escape(text)}"' for name, text in attributes.items())
        is_figure = caption and token.meta.get("is_alone")
        if is_figure and attributes.get("id", "").startswith("fig-"):
            tag, caption = re.sub(' id="[^"]*"', "", tag), numbered(attributes["id"]) + caption
        return f"<img{tag}>" + (f'<span class="caption">{caption}</span>' if is_figure else "")

    def _address(self, address: str) -> str:
        address = self._with(address, "text")
        if _REMOTE.match(address):
            advise(f"the picture {address} is not embedded, so it will not show offline")
        elif not address.startswith("data:"):
            try:
                return embedded_image(str(self.document.folder / unquote(address)))
            except RxError as error:
                advise(f"a picture is left out: {error.message}")
        return address
