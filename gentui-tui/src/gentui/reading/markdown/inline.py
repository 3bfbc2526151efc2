"""Reads the text of a paragraph, a heading or a cell: emphasis, code spans, formulas and links."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.helpers import parseLinkLabel
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from gentui.reading.markdown import emphasis
from gentui_core.files.blocks import name_in_url

# A paragraph this long is a dump of data. It is shown as it is, which is also much faster.
_LONGEST_PARAGRAPH = 20_000
_LONGEST_IMAGE_URL = 200
_MAY_BE_MARKUP = re.compile(r"[*_`~\[<]|://")

# A formula, or a backslash and the character that it keeps from being markup.
_AS_WRITTEN = re.compile(
    r"""
      \$\$ [^$`]+ \$\$
    | (?<![A-Za-z0-9]) \$ (?![\s*]) [^$`\n]+ (?<!\s) \$ (?![A-Za-z0-9])
    | \\\( (?: (?!\\\() [^`] )*? \\\)
    | \\\[ (?: (?!\\\[) [^`] )*? \\\]
    | \\ [\\`\[\]]
    """,
    re.VERBOSE,
)
# In `handlers[name](event)` and `[a-z](.*)`, the brackets are code.
_BEFORE_AN_INDEX = re.compile(r"[A-Za-z0-9\]]")
_ADDRESS = re.compile(r"\(\s*<?(?:[A-Za-z][\w+.-]*:\S|(?!\\\w)[\w~%@+-]*[./#\\]+[\w~%@(\[]|[\w.-]+/\))")
_CELL_BREAK = re.compile(r" *<br ?/?> *", re.IGNORECASE)
_SPACES_AT_LINE_END = re.compile(r"(?<! ) +\n")
_URL_CHARACTER = r"[^\s<>()\u3000-\u303f\uff00-\uffef]"
BARE_URL = re.compile(rf"(https?://(?:{_URL_CHARACTER}|\({_URL_CHARACTER}*\))+(?<![.,;:!?'\"]))")


class Piece(NamedTuple):
    """A stretch of text in one style. It may hold line breaks, which are to be shown as such."""

    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    url: str = ""
    """Where it leads. This is anyone's text, of any scheme."""
    aside: bool = False
    """Whether it is the address after a link's text. Where a link leads is always on show."""


def parse_inline(source: str, *, in_cell: bool = False) -> list[Piece]:
    """Return the pieces of one of the texts in the result of `parse_blocks`. An image becomes a link."""
    source = _SPACES_AT_LINE_END.sub("\n", source)
    if in_cell:
        # Only between spaces is this surely an escape, and no part of a pattern such as `a\|b`.
        source = source.replace(" \\| ", " | ")
    if len(source) > _LONGEST_PARAGRAPH or not _MAY_BE_MARKUP.search(source):
        return [Piece(source)]
    tokens = _PARSER.parseInline(source, {"in_cell": in_cell})[0].children or []
    return [piece for piece in _pieces(tokens) if piece.text]


def _pieces(tokens: list[Token]) -> Iterator[Piece]:
    open_tags: Counter[str] = Counter()
    link: Token | None = None
    for token in tokens:
        tag, _, side = token.type.rpartition("_")
        if side == "open":
            open_tags[tag] += 1
        url = str(link.attrs["href"]) if link else ""
        piece = Piece(token.content, open_tags["strong"] > 0, open_tags["em"] > 0, open_tags["s"] > 0, url=url)
        if side == "close":
            open_tags[tag] -= 1

        if token.type == "link_open":
            link = token
        elif token.type == "link_close" and link is not None:
            if link.meta["address"].removeprefix("mailto:") != link.meta["label"]:
                yield piece._replace(text=f" ({link.meta['address']})", url="", aside=True)
            link = None
        elif token.type == "image":
            yield from _image_as_link(token, piece)
        elif token.type == "code_inline":
            yield piece._replace(code=True)
        elif link is None:
            yield from _with_bare_urls_linked(piece)
        else:
            yield piece


def _image_as_link(image: Token, piece: Piece) -> Iterator[Piece]:
    """Yield an image's name and address. It is never fetched."""
    url = str(image.attrs["src"])
    address = image.meta["address"]
    if len(address) > _LONGEST_IMAGE_URL:
        address = address[:_LONGEST_IMAGE_URL] + "…"
    yield piece._replace(text=f"[image: {image.content or name_in_url(url)}]", url=url)
    yield piece._replace(text=f" ({address})", url="", aside=True)


def _with_bare_urls_linked(piece: Piece) -> Iterator[Piece]:
    for index, part in enumerate(BARE_URL.split(piece.text)):
        # A split on a pattern with a group puts the matches at the odd places.
        is_url = index % 2 == 1
        yield piece._replace(text=part, url=part if is_url else "")


def _as_written(state: StateInline, silent: bool) -> bool:
    """Keep a formula whole. Keep every backslash too, since `\\_` is as likely part of a path as an escape."""
    match = _AS_WRITTEN.match(state.src, state.pos, state.posMax)
    if match is None:
        return False
    if not silent:
        state.push("text", "", 0).content = match[0]
    state.pos = match.end()
    return True


def _break_in_cell(state: StateInline, silent: bool) -> bool:
    """Read `<br>` between two parts of a cell as a line break, which a table has no other way to hold."""
    if not state.env["in_cell"] or state.pos == 0:
        return False
    match = _CELL_BREAK.match(state.src, state.pos, state.posMax)
    if match is None or match.end() == len(state.src):
        return False
    if not silent:
        state.pending = state.pending.rstrip(" ")
        state.push("text", "", 0).content = "\n"
    state.pos = match.end()
    return True


def _link_or_image(state: StateInline, silent: bool) -> bool:
    """Read a link or an image whose target looks like an address, and note its label and address as written."""
    start = state.pos
    is_image = state.src.startswith("![", start)
    if not is_image and (state.src[start] != "[" or (start and _BEFORE_AN_INDEX.match(state.src, start - 1))):
        return False
    bracket = start + 1 if is_image else start
    label_end = parseLinkLabel(state, bracket, not is_image)
    if label_end < 0 or not _ADDRESS.match(state.src, label_end + 1):
        return False

    first_token = len(state.tokens)
    rule = rules_inline.image if is_image else rules_inline.link
    if not rule(state, silent):
        return False
    if not silent:
        # Text that was pending comes first.
        token = next(token for token in state.tokens[first_token:] if token.type != "text")
        token.meta["label"] = state.src[bracket + 1 : label_end]
        token.meta["address"] = state.src[label_end + 2 : state.pos - 1]
    return True


def _new_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False})
    # These would change `&amp;`, drop the brackets of `Vec<std::string>`, and drop a line's indentation.
    parser.disable(["entity", "autolink", "newline", "image"])
    parser.inline.ruler.at("escape", _as_written)
    parser.inline.ruler.at("link", _link_or_image)
    parser.inline.ruler.at("emphasis", emphasis.scan)
    parser.inline.ruler.push("break_in_cell", _break_in_cell)
    parser.inline.ruler2.at("emphasis", emphasis.resolve)
    return parser


_PARSER = _new_parser()
