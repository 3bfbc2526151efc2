"""The result of a call, as the cards read it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import parse_json


def result_of(call: ToolCall) -> Mapping[str, Any]:
    """A call's result, which is empty until it has come."""
    return _parsed_result(call.result_text or "")


@lru_cache(maxsize=8)
def _parsed_result(text: str) -> Mapping[str, Any]:
    """Parse a result once, since one drawing of its card asks many times."""
    result = parse_json(text)
    return result if isinstance(result, dict) else {}
