"""What the widgets that plugins write have in common."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from textual.content import Content
from textual.widget import Widget

from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, plain, span
from gentui.tui.kit.draw.view import LinesView


class ShowingWidget(Widget):
    """A widget that draws whatever its `show` was last given."""

    def __init__(self, **widget: Any) -> None:
        super().__init__(**widget)
        self._shown: Any = None
        self._display: Widget | None = None

    def show(self, renderable: Any) -> None:
        """Draw text, a Rich renderable or a widget, in place of the last one. Text is never read as markup."""
        self._shown = renderable
        if self.is_attached:
            self._place()

    def on_mount(self) -> None:
        if self._shown is not None and self._display is None:
            self._place()

    def render(self) -> Any:
        # Textual's own would write the class's name into a widget that has shown nothing yet.
        return ""

    def _place(self) -> None:
        """Mount a widget for what `show` was last given, in place of the one before."""
        shown = self._shown
        if shown is self._display:
            return
        if isinstance(self._display, _Shown) and not isinstance(shown, Widget | Content):
            self._display.redraw()
            return

        if self._display is not None:
            self._display.remove()
        if isinstance(shown, Widget):
            self._display = shown
        elif isinstance(shown, Content):
            from textual.widgets import Static

            self._display = Static(shown)
        else:
            self._display = _Shown(self._draw_shown)
        self.mount(self._display)

    def _draw_shown(self, width: int, ink: Ink) -> Sequence[Line]:
        """Draw a Rich renderable without its control codes, and anything else as plain text."""
        shown = self._shown
        is_renderable = hasattr(shown, "__rich_console__") or hasattr(shown, "__rich__")
        if isinstance(shown, str) or not is_renderable:
            return plain(str(shown), width)
        options = self.app.console_options.update(width=width, height=None, markup=False, highlight=False)
        lines = []
        for row in self.app.console.render_lines(shown, options, pad=False):
            lines.append(Line([span(text, style) for text, style, control in row if not control]))
        return lines


class _Shown(LinesView):
    """Displays the text or the Rich renderable that `show` was given."""
