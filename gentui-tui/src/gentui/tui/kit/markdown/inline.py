"""Emphasis, code spans and links."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from rich.segment import Segment
from rich.style import Style

from gentui.tui.kit.draw.ink import BOLD, ITALIC, Ink
from gentui.tui.kit.draw.lines import span

# A paragraph this long is a dump of data. It is shown as it is, which is also much faster.
_LONGEST = 20_000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
_MARKS = {"strong_open": BOLD, "em_open": ITALIC, "s_open": Style(strike=True)}
_SPECIAL = re.compile(r"[*_`~\[<&\\]|://")
_BARE_URL = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)'\"])")


def inline(source: str, ink: Ink, base: Style | None = None) -> list[Segment]:
    """A line break in the source stays one, as people expect in a chat."""
    if len(source) > _LONGEST or not _SPECIAL.search(source):
        return [Segment(source.replace("\t", " "), base)]
    segments: list[Segment] = []
    styles = [base or Style.null()]
    link: tuple[str, int] | None = None
    for token in _PARSER.parseInline(source)[0].children or ():
        if token.type in _MARKS:
            styles.append(styles[-1] + _MARKS[token.type])
        elif token.type == "link_open":
            link = (str(token.attrs["href"]), len(segments))
            styles.append(styles[-1] + _link(link[0], ink))
        elif token.nesting < 0:
            styles.pop()
            if token.type == "link_close" and link is not None:
                # Where a link leads is always on show.
                if "".join(segment.text for segment in segments[link[1] :]) != link[0].removeprefix("mailto:"):
                    segments.append(span(f" ({link[0]})", styles[-1] + ink.muted))
                link = None
        elif token.type in ("softbreak", "hardbreak"):
            segments.append(Segment("\n"))
        elif token.type == "code_inline":
            segments.append(span(token.content, styles[-1] + ink.secondary))
        elif token.type == "image":
            segments.append(span(f"[image: {token.content}] ({str(token.attrs['src'])[:200]})", styles[-1] + ink.muted))
        else:
            for index, part in enumerate([token.content] if link else _BARE_URL.split(token.content)):
                segments.append(span(part, styles[-1] + _link(part, ink) if index % 2 else styles[-1]))
    return segments


def _link(url: str, ink: Ink) -> Style:
    return ink.primary + Style(underline=True, meta={"url": url})
