"""Draws the components that only show something: texts, icons and media."""

from __future__ import annotations

import re

from rich.segment import Segment
from rich.style import Style

from gentui.a2ui.icons import OTHER_ICON, icon_for
from gentui.a2ui.nodes import Node
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, indent, plain, span, split_rows, wrap
from gentui.tui.kit.markdown.document import Document
from gentui.tui.kit.markdown.inline import inline
from gentui_core.text import one_line

# Most texts are a word or a price, and parsing Markdown is what a long list would spend its time on.
_MAY_BE_MARKDOWN = re.compile(r"[*_`~\[<|\n\\]|://|^#")
_HEADING_MARK = re.compile(r"^#{1,6} +")
# Terminals disagree on whether it makes a symbol two cells wide, which would put the frame out of line.
_EMOJI_SELECTOR = re.compile("\ufe0f(?![\u200d\u20e3])")
_MEDIA = {"Image": ("▣ ", "Image"), "Video": ("► ", "Video"), "AudioPlayer": ("♪ ", "Sound")}
_LONGEST_ADDRESS = 400
_ADDRESS_ROWS = 2
_WRAPS_ADDRESS_FROM = 44


def text_lines(node: Node, width: int, ink: Ink) -> list[Line]:
    text = _EMOJI_SELECTOR.sub("", node.text("text").strip())
    variant = node.text("variant")
    style = _style_of(variant, ink)
    if variant.startswith("h"):
        text = _HEADING_MARK.sub("", text)
    if not text:
        return []
    if not _MAY_BE_MARKDOWN.search(text):
        return plain(text, width, style)
    if "\n" not in text and not text.startswith("#"):
        # Alone on a line, "- 5%" or "1. Mix" is no list.
        return [line for row in split_rows(inline(text, ink, style)) for line in wrap(row, width)]
    lines = Document(width, ink).update(text)
    return [line._replace(segments=list(Segment.apply_style(line.segments, style))) for line in lines]


def icon_of(node: Node, ink: Ink) -> Segment:
    """Return an icon's character. One that the catalog lacks is shown by its name."""
    name = node.props.get("name")
    character = icon_for(node.text("name"))
    if isinstance(name, str) and name and character is None:
        return span(f"{OTHER_ICON} {one_line(name, 24)}", ink.muted)
    return Segment(character or OTHER_ICON, ink.secondary)


def media_lines(node: Node, width: int, ink: Ink) -> list[Line]:
    """Draw what an image, a video or a sound is, and its address. It is never fetched."""
    mark, noun = _MEDIA[node.kind]
    if node.props.get("variant") == "avatar":
        noun = "Avatar"
    description = node.text("description") or node.accessible_name
    inner = width - len(mark)
    lines = plain(description, inner) if description else plain(noun, inner, ink.muted)
    url = node.text("url")
    if url:
        rows = _ADDRESS_ROWS if inner >= _WRAPS_ADDRESS_FROM else 1
        shown = url if len(url) <= rows * inner else url.removeprefix("https://")
        address = [span(one_line(shown, _LONGEST_ADDRESS), ink.muted + Style.from_meta({"url": url}))]
        lines += wrap(clip(address, rows * inner), inner)
    return indent(lines, Segment(mark, ink.secondary))


def _style_of(variant: str, ink: Ink) -> Style | None:
    if variant in ("h1", "h2"):
        return ink.primary + BOLD
    if variant in ("h3", "h4", "h5"):
        return BOLD
    return ink.muted if variant == "caption" else None
