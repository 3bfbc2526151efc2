"""Emphasis, code spans and links."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import span
from gentui_core.files.blocks import name_in_url

# A paragraph this long is a dump of data. It is shown as it is, which is also much faster.
_LONGEST_PARAGRAPH = 20_000
_LONGEST_IMAGE_URL = 200
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_EMPHASIS = {"strong_open": BOLD, "em_open": ITALIC, "s_open": Style(strike=True)}
_MAY_BE_MARKUP = re.compile(r"[*_`~\[<&\\]|://")
_BARE_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)'\"])")


def inline(source: str, ink: Ink, base: Style | None = None) -> list[Segment]:
    """Style the text of one paragraph or cell. A line break in the source stays one, as people expect in a chat."""
    if len(source) > _LONGEST_PARAGRAPH or not _MAY_BE_MARKUP.search(source):
        return [Segment(source.replace("\t", " "), base)]

    segments: list[Segment] = []
    # The style inside each element that is open, with the innermost last.
    styles = [base or Style.null()]
    # The target of the link that is open, and the index of its first segment.
    link_url: str | None = None
    link_start = 0
    for token in _PARSER.parseInline(source)[0].children or ():
        if token.type in _EMPHASIS:
            styles.append(styles[-1] + _EMPHASIS[token.type])
        elif token.type == "link_open":
            link_url = str(token.attrs["href"])
            link_start = len(segments)
            styles.append(styles[-1] + _link_style(link_url, ink))
        elif token.type == "link_close":
            styles.pop()
            # Where a link leads is always on show.
            if link_url is not None and not _spells_out(segments[link_start:], link_url):
                segments.append(span(f" ({link_url})", styles[-1] + ink.muted))
            link_url = None
        elif token.nesting < 0:
            styles.pop()
        elif token.type in ("softbreak", "hardbreak"):
            segments.append(Segment("\n"))
        elif token.type == "code_inline":
            segments.append(span(token.content, styles[-1] + ink.secondary))
        elif token.type == "image":
            segments += _image_as_link(token, styles[-1], ink)
        elif link_url is not None:
            segments.append(span(token.content, styles[-1]))
        else:
            segments += _link_bare_urls(token.content, styles[-1], ink)
    return segments


def _link_style(url: str, ink: Ink) -> Style:
    return ink.primary + Style(underline=True, meta={"url": url})


def _spells_out(label: list[Segment], url: str) -> bool:
    """Whether a link's text is its own address."""
    return "".join(segment.text for segment in label) == url.removeprefix("mailto:")


def _image_as_link(token: Token, style: Style, ink: Ink) -> list[Segment]:
    """Draw an image's name and address. It is never fetched."""
    url = str(token.attrs["src"])
    name = span(f"[image: {token.content or name_in_url(url)}]", style + _link_style(url, ink))
    return [name, span(f" ({url[:_LONGEST_IMAGE_URL]})", style + ink.muted)]


def _link_bare_urls(text: str, style: Style, ink: Ink) -> list[Segment]:
    """Draw plain text, with each web address in it as a link."""
    segments = []
    for index, part in enumerate(_BARE_URL.split(text)):
        # A split on a pattern with a group puts the matches at the odd places.
        if index % 2 == 1:
            segments.append(span(part, style + _link_style(part, ink)))
        else:
            segments.append(span(part, style))
    return segments
