"""Keeps the last long prompt, since the next model call's is that one with a few more messages."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gentui_core.otlp.dialects.values import Message, data, sequence
from gentui_core.protocol.repeated_list import LONG_TEXT, RepeatedList, Unusual


class PromptReader(threading.local):
    """Reads a list of messages, which may be JSON text. Each receiver has a thread, and so a last prompt of its own."""

    def __init__(self, read_message: Callable[[Any], Message]) -> None:
        self._read_message = read_message
        self._last = RepeatedList(read_message)

    def read(self, value: Any) -> list[Message] | None:
        if value is None:
            return None
        if isinstance(value, str) and len(value) > LONG_TEXT:
            with suppress(Unusual):
                return self._last.read(value)
        return [self._read_message(each) for each in sequence(data(value))]
