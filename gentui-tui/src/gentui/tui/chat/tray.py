"""The chips above the prompt: the files that will go with the next message."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.strip import Strip

from gentui.paths import user_path
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, clip, span, width_of
from gentui.tui.kit.draw.view import LinesView
from gentui_core.attachments import Attachment, check_total_size
from gentui_core.errors import UsageError
from gentui_core.text import file_size, one_line

# Every chip must be in view, on a small screen too.
MAX_FILES = 16
_LONGEST_NAME = 36
_REMOVAL_HINT = "  backspace at the start removes"


@dataclass(eq=False)
class _Chip:
    name: str
    attachment: Attachment | None
    refusal: UsageError | None = None
    """Why it has no attachment."""
    mention: str | None = None
    """The path in the prompt's text that it stands for, and that it goes with."""
    was_painted: bool = False


class Tray(LinesView):
    """Shows each file with its name and size. A click on its × removes it."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Tray { padding: 0 1; }"

    def __init__(self) -> None:
        super().__init__()
        self._chips: list[_Chip] = []
        self._declined: set[str] = set()
        """The mentions that are to stay plain text."""

    @property
    def is_empty(self) -> bool:
        return not self._chips

    @property
    def has_unseen_mention(self) -> bool:
        """Whether the text has named a file so lately that its chip has not been on the screen."""
        return any(chip.mention is not None and not chip.was_painted for chip in self._chips)

    @property
    def added(self) -> list[Attachment]:
        """The files that are here whatever the prompt's text is."""
        return [chip.attachment for chip in self._chips if chip.attachment and chip.mention is None]

    def attachments(self) -> list[Attachment]:
        """Return the files to send. Raises UsageError if one that is shown cannot go."""
        for chip in self._chips:
            if chip.refusal is not None:
                fix = f"{chip.refusal.fix} To send its name as text, remove its chip."
                raise UsageError(chip.refusal.title, chip.refusal.detail, fix)
        attachments = list(dict.fromkeys(chip.attachment for chip in self._chips if chip.attachment))
        _check_limits(attachments)
        return attachments

    def add_files(self, paths: Sequence[str]) -> bool:
        """Add all of these files, or raise UsageError and add none. Returns whether any was not here yet."""
        attachments = self.added
        for path in paths:
            attachments.append(Attachment.from_file(user_path(path)))
            _check_limits(list(dict.fromkeys(attachments)))
        chips_before = len(self._chips)
        self.add(attachments)
        return len(self._chips) > chips_before

    def add(self, attachments: Iterable[Attachment]) -> None:
        for attachment in attachments:
            if attachment not in self.added:
                self._chips.append(_Chip(attachment.name, attachment))
        self.redraw()

    def follow_mentions(self, paths: Sequence[str]) -> None:
        """Have a chip for each of the files that the prompt's text now names, and for no other that it has named."""
        chips = [chip for chip in self._chips if chip.mention is None or chip.mention in paths]
        known = self._declined | {chip.mention for chip in chips}
        for path in paths:
            # One past the limit is enough for the message to be refused.
            if path not in known and len(chips) <= MAX_FILES:
                chips.append(_chip_for_mention(path))
        if chips != self._chips:
            self._chips = chips
            self.redraw()

    def decline(self, paths: Iterable[str]) -> None:
        """Leave these mentions as plain text, until the prompt is emptied."""
        self._declined.update(paths)

    def accept(self, path: str) -> None:
        """Take back `decline`, or the removal of a chip, for one mention."""
        self._declined.discard(path)

    def forget_declined(self) -> None:
        self._declined.clear()

    def remove_chip(self, index: int) -> None:
        chip = self._chips.pop(index)
        if chip.mention is not None:
            self._declined.add(chip.mention)
        self.redraw()

    def remove_named(self, name: str) -> None:
        """Remove the file with this name, in any letter case. Raises UsageError if there is none."""
        names = [chip.name.casefold() for chip in self._chips]
        if name.casefold() not in names:
            raise UsageError(f"{name} is not attached", fix="/detach with no name removes every file.")
        self.remove_chip(names.index(name.casefold()))

    def clear(self) -> None:
        self._declined.clear()
        if self._chips:
            self._chips = []
            self.redraw()

    def draw(self, width: int, ink: Ink) -> Sequence[Line]:
        rows: list[list[Segment]] = []
        for index, chip in enumerate(self._chips):
            segments = _chip_segments(chip, index, ink)
            if rows and width_of([*rows[-1], *segments]) < width:
                rows[-1] += [Segment(" "), *segments]
            else:
                rows.append(segments)
        if rows and width_of(rows[-1]) + len(_REMOVAL_HINT) <= width:
            rows[-1].append(Segment(_REMOVAL_HINT, ink.muted))
        return [Line(clip(row, width)) for row in rows]

    def render_line(self, y: int) -> Strip:
        for chip in self._chips:
            chip.was_painted = True
        return super().render_line(y)

    def on_click(self, event: events.Click) -> None:
        index = event.style.meta.get("chip")
        if index is not None and index < len(self._chips) and event.chain == 1:
            self.remove_chip(index)


def _chip_for_mention(path: str) -> _Chip:
    file = user_path(path)
    try:
        return _Chip(file.name, Attachment.from_file(file), mention=path)
    except UsageError as refusal:
        return _Chip(file.name, None, refusal, mention=path)


def _check_limits(attachments: Sequence[Attachment]) -> None:
    if len(attachments) > MAX_FILES:
        raise UsageError(f"One message takes {MAX_FILES} files at most", fix="Send the others with the next one.")
    check_total_size(attachments)


def _chip_segments(chip: _Chip, index: int, ink: Ink) -> list[Segment]:
    if chip.attachment is None:
        note = Segment(" cannot be sent", ink.error)
    else:
        note = Segment(f" {file_size(len(chip.attachment.data))}", ink.muted)
    name = span(f" {one_line(chip.name, _LONGEST_NAME)}")
    cross = Segment(" × ", ink.primary + Style(meta={"chip": index}))
    return list(Segment.apply_style([name, note, cross], ink.cursor))
