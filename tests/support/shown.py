"""What a terminal would show, put together from the frames that an app writes."""

from rich.cells import get_character_cell_size
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.strip import Strip


def cells_of(strip):
    """Each cell's character and look. The second cell of a wide character has no character."""
    cells = []
    for text, style, _ in strip:
        look = str(style.clear_meta_and_links()) if style else ""
        for character in text:
            size = get_character_cell_size(character)
            cells += [(character, look), ("", look)][:size]
    return cells


def placed_strips(frame):
    if isinstance(frame, LayoutUpdate):
        return [(0, y, Strip.join(row)) for y, row in enumerate(frame.strips)]
    if isinstance(frame, ChopsUpdate):
        rows = {y for y, _, _ in frame.spans}
        return [(x, y, strip) for y in rows for x, strip in frame.chops[y].items() if strip is not None]
    return frame.strips


class ShownScreen:
    """The Driver paints the screen itself, and so would not notice a row that no frame has brought up to date."""

    def __init__(self, app):
        self._app = app
        self._rows = {}
        self.written_rows = []
        """For each frame, the rows that it wrote to."""
        self._display = app._display
        app._display = self._take_frame
        app.screen.refresh()

    def _take_frame(self, screen, frame):
        if frame is not None and not self._app._batch_count:
            if isinstance(frame, LayoutUpdate):
                self._rows.clear()
            strips = placed_strips(frame)
            for x, y, strip in strips:
                row = self._rows.setdefault(y, {})
                row.update(enumerate(cells_of(strip), start=x))
            self.written_rows.append({y for _, y, _ in strips})
        self._display(screen, frame)

    def differences(self):
        """The rows that are not as Textual's own compositor would paint them with nothing remembered."""
        found = []
        for y, strip in enumerate(self._painted_afresh()):
            shown = [cell for _, cell in sorted(self._rows.get(y, {}).items())]
            if shown != cells_of(strip):
                found.append(f"Row {y} shows {''.join(character for character, _ in shown)!r}, not {strip.text!r}")
        return found

    def _painted_afresh(self):
        """The widgets keep what they remember, so that looking changes nothing."""
        compositor = self._app.screen._compositor
        widgets = list(compositor.visible_widgets)
        if not all(widget.is_attached for widget in widgets):
            return [Strip([])]
        remembered = [(widget._styles_cache, getattr(widget, "_painted", None)) for widget in widgets]
        for widget in widgets:
            widget._styles_cache = type(widget._styles_cache)()
            widget._painted = {}
        with self._app._context():
            strips = compositor.render_strips()
        for widget, (styles_cache, painted) in zip(widgets, remembered, strict=True):
            widget._styles_cache = styles_cache
            widget._painted = painted
        return strips
