"""The dialog that shows one turn's replies and prompts as diffs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from gentui.background import in_background
from gentui.comparison.turns import Pair, Pairing, has_ended
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, clip, plain, span, spread
from gentui.tui.kit.draw.rows import WHEEL_ROWS
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.picker import Dialog
from gentui.tui.shell.side import Side
from gentui.tui.shell.versus.diff_lines import diff_lines
from gentui.tui.shell.versus.sections import Section, prompt_sections, reply_sections
from gentui.tui.shell.versus.summary import summary_line, summary_of_pair
from gentui_core.redact import scrub
from gentui_core.spans.span import Span
from gentui_core.text import one_line

_KEYS = "tab replies, prompts · ←→ turn · ↑↓ scroll · enter unfold · esc close"
_NO_PROMPTS = "Neither side has reported what its model was sent in this turn. Ctrl+D says how to get a server's trace."
_REFRESH_SECONDS = 0.5


class DiffDialog(Dialog):
    """Has a page for the replies of a turn, and one for each model call. It starts at the pair with this `index`."""

    DEFAULT_CSS = "DiffDialog .frame { width: 100%; max-width: 100%; height: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "close"),
        Binding("left", "turn(-1)"),
        Binding("right", "turn(1)"),
        Binding("tab", "next_page(1)"),
        Binding("shift+tab", "next_page(-1)"),
        Binding("enter", "unfold"),
    ]

    def __init__(self, sides: Sequence[Side], pairing: Pairing, index: int) -> None:
        super().__init__()
        self._sides = sides
        self._pairing = pairing
        self._pair = pairing.pairs()[index]
        self._index = index
        self._page = 0
        """0 is the replies, and any other the model call with that number."""
        self._whole = False
        self._shown: object = None
        """What the rows were last made from."""
        self._head = LinesView(self._draw_head)
        self._text = _ScrolledLines()

    def compose(self) -> ComposeResult:
        with self.frame("A against B", _KEYS):
            yield self._head
            yield self._text

    def on_mount(self) -> None:
        # A side may still be writing, and a server's spans may come late.
        self.set_interval(_REFRESH_SECONDS, self._update)

    def on_resize(self) -> None:
        self.call_after_refresh(self._update)

    def on_click(self, event: events.Click) -> None:
        page = event.style.meta.get("page")
        if page is not None:
            self._show_page(page)

    def action_turn(self, step: int) -> None:
        self._index += step
        self._show_page(min(self._page, 1))

    def action_next_page(self, step: int) -> None:
        self._show_page((self._page + step) % (1 + self._prompt_pages()))

    def action_unfold(self) -> None:
        self._whole = not self._whole
        self._update()

    def _show_page(self, page: int) -> None:
        self._page = page
        self._text.action_first()
        self._update()

    def _update(self) -> None:
        """Make the rows again, in the background, if anything that they depend on has changed."""
        pairs = self._pairing.pairs()
        self._index = max(min(self._index, len(pairs) - 1), 0)
        if pairs:
            self._pair = pairs[self._index]
        self._head.redraw()
        width = self._text.size.width
        revisions = [_revision(self._pair, index) for index in range(2)]
        wanted = (self._pair, revisions, self._page, self._whole, width)
        if width and wanted != self._shown:
            self._shown = wanted
            self.run_worker(self._fill(width), exclusive=True)

    async def _fill(self, width: int) -> None:
        ink = app_of(self).ink
        sections = self._sections()
        sessions = [side.chat.session for side in self._sides if side.chat.session is not None]
        entered = [secret for session in sessions for secret in session.entered_secrets]
        secrets = [*self._sides[0].launch.secrets, *entered]
        whole = self._whole

        def draw() -> list[Line]:
            if not sections:
                return plain(_NO_PROMPTS, width, ink.muted)
            scrubbed = [Section(title, a and scrub(a, secrets), b and scrub(b, secrets)) for title, a, b in sections]
            return diff_lines(scrubbed, width, ink, whole=whole)

        self._text.set_lines(await in_background(draw))
        self._head.redraw()

    def _sections(self) -> list[Section]:
        if not self._page:
            return reply_sections(*(None if sent is None else sent.turn for sent in self._pair))
        calls = [calls[self._page - 1] if self._page <= len(calls) else None for calls in self._calls()]
        return prompt_sections(*calls)

    def _calls(self) -> list[list[Span]]:
        return [[] if sent is None else sent.turn.model_calls() for sent in self._pair]

    def _prompt_pages(self) -> int:
        return max(1, *map(len, self._calls()))

    def _draw_head(self, width: int, ink: Ink) -> Sequence[Line]:
        pair = self._pair
        message = [Segment("❯ ", ink.primary), span(one_line(pair.message.text, width))]
        place = Segment(f"turn {self._index + 1} of {len(self._pairing.pairs())}", ink.muted)
        if self._pairing.is_over(pair):
            figures = summary_line(summary_of_pair(self._sides, pair), width, ink)
        else:
            figures = Line(clip([Segment(" ".join(self._unfinished_notes()), ink.warning)], width))
        return [spread(message, [place], width), figures, self._draw_tabs(width, ink), BLANK]

    def _unfinished_notes(self) -> list[str]:
        notes = []
        for side, sent in zip(self._sides, self._pair, strict=True):
            if sent is None:
                notes.append(f"{side.letter} has not had this message.")
            elif not has_ended(side.chat, sent.turn):
                notes.append(f"{side.letter} has not finished.")
        return notes

    def _draw_tabs(self, width: int, ink: Ink) -> Line:
        pages = self._prompt_pages()
        prompt = "Prompt" if pages == 1 else f"Prompt {max(self._page, 1)} of {pages}"
        tabs = []
        for page, name in enumerate(("Replies", prompt)):
            style = ink.primary + BOLD + Style(reverse=True) if page == min(self._page, 1) else ink.muted
            tabs.append(Segment(f" {name} ", style + Style(meta={"page": page})))
        calls_a, calls_b = map(len, self._calls())
        note = f"model calls reported: A {calls_a}, B {calls_b}" if calls_a != calls_b else ""
        return spread(tabs, [Segment(note, ink.muted)], width)


def _revision(pair: Pair, index: int) -> int | None:
    """Return a number that grows with each change to one side's turn."""
    sent = pair[index]
    return None if sent is None else sent.turn.revision + sum(item.revision for item in sent.turn.items)


class _ScrolledLines(LinesView, can_focus=True):
    """Shows as many of its lines as fit, and on its last row how many follow."""

    DEFAULT_CSS = "_ScrolledLines { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)"),
        Binding("down", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("home", "first"),
        Binding("end", "last"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Line] = []
        self._top = 0

    def set_lines(self, lines: list[Line]) -> None:
        self._lines = lines
        self.action_move(0)

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        height = max(self.size.height, 2)
        below = len(self._lines) - self._top - height
        if below <= 0:
            return self._lines[self._top :]
        more = Line([Segment(f"↓ {below + 1:,} more rows", ink.muted)])
        return [*self._lines[self._top : self._top + height - 1], more]

    def action_move(self, rows: int) -> None:
        self._top = max(min(self._top + rows, len(self._lines) - self.size.height), 0)
        self.redraw()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_first(self) -> None:
        self.action_move(-len(self._lines))

    def action_last(self) -> None:
        self.action_move(len(self._lines))

    def on_resize(self) -> None:
        self.action_move(0)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(WHEEL_ROWS)
