"""Moves the session's state to and from the client."""

from __future__ import annotations

import json
from typing import Any

from gentui_host.framework import Request
from gentui_host.json_text import to_json

# Agno keeps these in the session's state while a run lasts.
_RUN_IDS = ("current_session_id", "current_user_id", "current_run_id")


def shown_state(state: dict[str, Any] | None) -> Any:
    return json.loads(to_json({key: value for key, value in (state or {}).items() if key not in _RUN_IDS}))


def merged_state(known: dict[str, Any] | None, request: Request) -> dict[str, Any]:
    """Return `known` with what the client has changed. The other values stay the objects that they are, not JSON."""
    merged = dict(known or {})
    shown = shown_state(merged)
    sent = request.get("state")
    if isinstance(sent, dict):
        merged.update({key: value for key, value in sent.items() if key not in shown or shown[key] != value})
    return merged
