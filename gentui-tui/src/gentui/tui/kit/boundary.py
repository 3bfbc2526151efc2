"""Keeps one widget's error from spreading to the rest of the screen."""

from __future__ import annotations

from textual.strip import Strip
from textual.widget import Widget


class Boundary:
    """A widget that deals with what fails inside it."""

    def contain(self, culprit: Widget, error: BaseException) -> bool:
        """Deal with the error of a descendant, or return False to pass it up."""
        raise NotImplementedError


def silence(widget: Widget) -> None:
    """Make a widget take no room and draw nothing.

    Even hiding a widget lays the screen out, so one that fails in a layout must first be made harmless.
    """
    vars(widget).update(
        get_content_width=lambda *_: 0,
        get_content_height=lambda *_: 0,
        render_line=lambda y: Strip.blank(0),
        render_lines=lambda crop: [Strip.blank(crop.width)] * crop.height,
    )
