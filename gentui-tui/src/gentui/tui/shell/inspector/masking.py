"""Keeps what the user typed in a surface's password field out of the inspector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol

from gentui_core.journal.scrub import Scrubber
from gentui_core.journal.split_secrets import Line, SplitSecrets, without_delta
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.redact import scrub, scrub_keyed


class Frame(Protocol):
    text: str


class Masking:
    """Treats frames as a journal does, except that each one keeps its row."""

    def __init__(self, secrets: Sequence[str]) -> None:
        self.secrets = secrets
        self._scrubber = Scrubber(secrets)
        self._split_secrets = SplitSecrets()
        self._split_secrets.look_for(secrets)
        self._held: list[tuple[Line, Frame]] = []
        self._state: Any = None
        self._masked_state: Any = None

    def mask_frame(self, frame: Frame) -> None:
        """Change a frame's text and, if it completes a secret, that of the frames which hold the other pieces."""
        frame.text = self._scrubber.frame(frame.text)
        line = {"data": frame.text}
        self._split_secrets.add(line)
        self._held.append((line, frame))
        if not self._split_secrets.is_holding:
            self._release()

    def end_run(self) -> None:
        self._split_secrets.end_run()
        self._release()

    def masked_state(self, state: Any) -> Any:
        """Return the state without the secrets. It is the same object for as long as the state is."""
        if state is not self._state:
            self._state = state
            self._masked_state = self._scrubber.data(parse_json(scrub_keyed(to_json(state), self.secrets)))
        return self._masked_state

    def masked_text(self, text: str) -> str:
        return scrub(text, self.secrets)

    def _release(self) -> None:
        for line, frame in self._held:
            frame.text = line["data"] if line else without_delta(frame.text)
        self._held = []
