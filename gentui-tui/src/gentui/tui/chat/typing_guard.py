"""Keeps typing that is meant for the prompt from pressing a question's buttons."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual.widget import Widget

from gentui.tui.chat.transcript.transcript import Transcript
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.focus import FocusArea, Letter, TakesLetters, focus_area_of
from gentui.tui.kit.textual_internals import forward_event

TYPING_SECONDS = 0.6
_HOLD_SECONDS = 0.3
# The keys that answer a question at once, and that may also start a sentence.
_HELD_KEYS = frozenset("ynar123456789")
# Two of a card's letters in quick succession, with which no word starts.
_NOT_WORDS = frozenset({"rr", "rc", "cc"})


class _HeldKey(NamedTuple):
    event: events.Key
    buttons: Widget
    timer: asyncio.TimerHandle


class _HeldLetter(NamedTuple):
    event: events.Key
    letter: Letter
    timer: asyncio.TimerHandle


class TypingGuard:
    """Sends a letter that the focused widget has no use for to `home`, which is the prompt.

    The focus moves before the key is passed on, so that no later letter of a sentence can press a button. A key that
    answers a question is held for a moment, since "you should not" starts like a yes. So is a card's letter, since
    "can you" starts like its copy. `shortcut` may take a stray letter first, by returning True.
    """

    def __init__(self, home: Widget, transcript: Transcript, shortcut: Callable[[events.Key], bool]) -> None:
        self._home = home
        self._transcript = transcript
        self._shortcut = shortcut
        self._held: _HeldKey | None = None
        self._held_letter: _HeldLetter | None = None
        self._last_typed = 0.0

    @property
    def is_holding_a_key(self) -> bool:
        return self._held is not None or self._held_letter is not None

    @property
    def user_is_typing(self) -> bool:
        return time.monotonic() - self._last_typed < TYPING_SECONDS

    def filter_key(self, event: events.Key | events.Paste) -> bool:
        """Deal with a key or paste before the focused widget gets it. Returns whether it is used up."""
        if self._held is not None and self._end_hold(self._held, event):
            return True
        if self._held_letter is not None:
            self._end_letter(is_typing=_continues_a_word(self._held_letter.event, event))
        focused = self._home.app.focused
        if focused is None:
            return False
        if isinstance(event, events.Key) and self._hold_letter(event, focused):
            return True
        if _is_text(event) and self._is_stray(event, focused):
            if isinstance(event, events.Key) and self._shortcut(event):
                return True
            self._go_home()
        elif isinstance(event, events.Key) and event.key in _HELD_KEYS and focus_area_of(focused) is FocusArea.BUTTONS:
            timer = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._release)
            self._held = _HeldKey(event, focused, timer)
            return True
        if _is_text(event) and self._home.app.focused is self._home:
            self._last_typed = time.monotonic()
        return False

    def _end_hold(self, held: _HeldKey, event: events.Key | events.Paste) -> bool:
        """Decide on the held key by what follows it. Returns whether `event` is used up.

        Enter confirms it, more text takes it to the prompt, and any other key drops it.
        """
        held.timer.cancel()
        if isinstance(event, events.Key) and event.key == "enter":
            self._release()
            return True
        self._held = None
        if _is_text(event):
            self._go_home()
            forward_event(self._home, held.event)
        return False

    def _release(self) -> None:
        """Let the held key press its button, if that still has the keyboard."""
        held = self._held
        assert held is not None
        self._held = None
        if self._home.app.focused is held.buttons:
            forward_event(held.buttons, held.event)

    def _hold_letter(self, event: events.Key, focused: Widget) -> bool:
        """Hold a letter that the focused widget has a use for. Returns whether it has one."""
        letter = focused.letter(event.key) if isinstance(focused, TakesLetters) else None
        if letter is None:
            return False
        timer = asyncio.get_running_loop().call_later(_HOLD_SECONDS, self._end_letter)
        self._held_letter = _HeldLetter(event, letter, timer)
        if letter.undo is not None:
            letter.act()
        return True

    def _end_letter(self, *, is_typing: bool = False) -> None:
        """Take the held letter to the prompt if it began some typing, and else let it do its job."""
        assert self._held_letter is not None
        event, letter, timer = self._held_letter
        timer.cancel()
        self._held_letter = None
        if is_typing:
            if letter.undo is not None:
                letter.undo()
            self._go_home()
            forward_event(self._home, event)
        elif letter.undo is None:
            letter.act()

    def _is_stray(self, event: events.Key | events.Paste, focused: Widget) -> bool:
        """Whether the focused widget is one of ours with no use for this text. A plugin's keeps whatever is typed."""
        if not (isinstance(focused, LinesView) or focused in self._transcript.views):
            return False
        if isinstance(event, events.Paste):
            return True
        if focused.check_consume_key(event.key, event.character):
            return False
        binding = focused.app.active_bindings.get(event.key)
        return binding is None or not binding.enabled

    def _go_home(self) -> None:
        self._home.screen.set_focus(self._home)


def _continues_a_word(first: events.Key, event: events.Key | events.Paste) -> bool:
    if isinstance(event, events.Key) and first.key + event.key in _NOT_WORDS:
        return False
    return _is_text(event)


def _is_text(event: events.Key | events.Paste) -> bool:
    return isinstance(event, events.Paste) or event.is_printable
