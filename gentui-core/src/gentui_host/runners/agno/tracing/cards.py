"""Gives each tool's span the id of its card, which is not the model's id if the model has used that before."""

from __future__ import annotations

import threading
from collections import defaultdict
from contextvars import ContextVar
from typing import Any

from gentui_host.spans import OpenSpan

_Key = tuple[Any, Any]
"""The id of an agent's run, and the model's id for a call in it."""

current_cards: ContextVar[Cards | None] = ContextVar("gentui_agno_cards", default=None)


class Cards:
    """Pairs the cards and the spans of one run. Either may come first, since a member's events wait in a queue."""

    def __init__(self) -> None:
        # A synchronous tool starts in a worker thread.
        self._lock = threading.Lock()
        self._lone_cards: dict[_Key, list[str]] = defaultdict(list)
        self._lone_spans: dict[_Key, list[OpenSpan]] = defaultdict(list)
        self._paired: set[OpenSpan] = set()

    def add_card(self, run_id: str | None, model_id: str, card_id: str) -> None:
        """Note the card of a call that is about to run."""
        with self._lock:
            self._lone_cards[run_id, model_id].append(card_id)
            self._pair((run_id, model_id))

    def add_span(self, run_id: str | None, model_id: str, span: OpenSpan) -> None:
        with self._lock:
            self._lone_spans[run_id, model_id].append(span)
            self._pair((run_id, model_id))

    def has_card(self, span: OpenSpan) -> bool:
        return span in self._paired

    def _pair(self, key: _Key) -> None:
        if self._lone_cards[key] and self._lone_spans[key]:
            card_id = self._lone_cards[key].pop(0)
            span = self._lone_spans[key].pop(0)
            self._paired.add(span)
            span.update(lambda: {"call_id": card_id})
