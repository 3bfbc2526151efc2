"""Tells a reply that is an answer from one that only ended well on the wire."""

from __future__ import annotations

from typing import NamedTuple

import ag_ui.core as ag

from gentui_core.models.chat import ChatReader
from gentui_core.text import quoted

_AT_THE_LIMIT = ("length", "model_length", "max_tokens")
_GIVEN_UP = ("error", "abort", "insufficient_system_resource")


class Failure(NamedTuple):
    code: str
    message: str


def failure_of(reader: ChatReader, input: ag.RunAgentInput) -> Failure | None:
    """Say why a complete reply to `input` is no answer, or return None if it is one."""
    reason = str(reader.finish_reason).lower()
    if reason in _AT_THE_LIMIT:
        fix = "Raise max_tokens or max_completion_tokens in the props, or ask for less."
        return Failure("length", f"The reply was cut off at the token limit. {fix}")
    if reason == "content_filter":
        return Failure(reason, "The provider's content filter stopped the reply. Change the message or the prompt.")
    if reason in _GIVEN_UP:
        return Failure(reason, "The provider gave up before the reply was whole. Send it again.")
    if reader.refused:
        return Failure("refusal", "The model refused to answer. Change the message or the prompt.")
    offered = {tool.name for tool in input.tools or ()}
    for call in reader.calls:
        if call.name not in offered:
            called = f"The model called {quoted(call.name)}, which it was not offered, so nothing ran."
            return Failure("unknown_tool", f"{called} A bare model has none of an agent's tools.")
    # A tool may have shown the user all that there is to say.
    follows_results = bool(input.messages) and input.messages[-1].role == "tool"
    if not (reader.text.strip() or reader.calls or follows_results):
        return Failure("empty", "The model sent no answer. Send it again, or change the message or the prompt.")
    return None
