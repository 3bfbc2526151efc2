"""`prompt_contains`: a model was sent each of these texts during the turn, as the trace shows."""

from __future__ import annotations

from collections.abc import Iterator

from yaml import Node

from gentui.suite.checks.matching import as_json, has_text, texts_in
from gentui.suite.checks.max_model_calls import NO_MODEL_CALL
from gentui.suite.checks.reading import read_texts
from gentui.suite.nodes import Document
from gentui.suite.outcome import Outcome
from gentui_core.spans.span import Span
from gentui_core.text import count

# These say how a part is laid out. A model is not sent them as text.
_LAYOUT_KEYS = ("type", "id", "mime_type", "modality")


def read(doc: Document, node: Node, key: str) -> list[str]:
    return read_texts(doc, node, key)


def describe(text: str) -> str:
    return f"a model is sent {as_json(text)}"


def mismatch(text: str, outcome: Outcome) -> str | None:
    if not outcome.model_calls:
        return NO_MODEL_CALL
    calls = [call for call in outcome.model_calls if call.sent is not None or call.system is not None]
    if not calls:
        return "the trace does not say what the model was sent"
    if any(has_text(sent, text) for call in calls for sent in _texts_sent(call)):
        return None
    happened = f"it is in none of {count(len(calls), 'prompt')}"
    if system := calls[-1].system:
        happened += f". The last system prompt: {system}"
    return happened


def _texts_sent(call: Span) -> Iterator[str]:
    """Yield the system prompt, the messages and the descriptions of the tools."""
    yield call.system or ""
    yield from texts_in(call.tools)
    for message in call.messages or ():
        for part in message["parts"]:
            if part.get("type") == "blob":
                continue
            values = [value for key, value in part.items() if key not in _LAYOUT_KEYS]
            yield from texts_in(values)
            # A tool's result may be data, with numbers in it.
            yield from (as_json(value) for value in values if not isinstance(value, str))
