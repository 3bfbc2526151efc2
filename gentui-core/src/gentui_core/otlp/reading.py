"""Turns one OTLP span into a report, with the reader of its dialect."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.dialects import adk, genai, openinference, strands
from gentui_core.otlp.dialects.values import Fields, first_text

_CONVERSATION_KEYS = ("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id")
_ASGI_STEPS = (" http send", " http receive")
_STRANDS_TOOLS = "Strands reports only the tools that its agent began with, so this call may have been offered others."


@dataclass(eq=False, slots=True, kw_only=True)
class Reading:
    """A span's report, and what else is needed to find its run and its place among that run's spans."""

    trace_id: str
    id: str
    parent: str | None
    kind: str
    start: float
    end: float
    fields: Fields
    """The rest of the report, without a note."""
    notes: list[str]
    conversation: str | None
    call_ids: set[str]
    """The tool calls that it ran, or that its reply asked for."""
    is_plumbing: bool
    """It is a framework's own step, and says nothing unless it fails or holds other spans."""
    tools_of_calls: list[dict[str, Any]] | None
    """The tools of an agent whose model calls do not report theirs."""
    outlasts_reply: bool
    """It is a model call that stays open while the tools that it asked for run."""
    size: int


def read_spans(spans: list[OtlpSpan]) -> list[Reading]:
    # ASGI's instrumentation makes a span for each token that is sent, and they would crowd out the rest.
    return [_read_span(span) for span in spans if span.failure is not None or not span.name.endswith(_ASGI_STEPS)]


def _read_span(span: OtlpSpan) -> Reading:
    fields = {key: value for key, value in _dialect_fields(span).items() if value is not None}
    kind = fields.pop("kind", "step")
    is_strands = strands.made(span)
    agent_tools = genai.tool_definitions(span.attributes) if is_strands and kind == "agent" else None
    notes = []
    if is_strands and kind == "model" and "tools" not in fields:
        notes.append(_STRANDS_TOOLS)
    if span.dropped and kind != "step":
        notes.append(
            f"The backend left out {span.dropped:,} of this span's attributes or events, so it is not whole. "
            "Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT there."
        )
    return Reading(
        trace_id=span.trace_id,
        id=span.id,
        parent=span.parent,
        kind=kind,
        start=span.start,
        end=span.end,
        fields={"name": span.name, **fields, **_failure(span)},
        notes=notes,
        conversation=first_text(span.attributes, *_CONVERSATION_KEYS),
        call_ids=_call_ids(fields),
        is_plumbing=kind == "step" and _is_plumbing(span),
        tools_of_calls=agent_tools,
        outlasts_reply=kind == "model" and adk.made(span),
        size=span.size,
    )


def _dialect_fields(span: OtlpSpan) -> Fields:
    # OpenInference comes first, since it also rewrites the spans of the others.
    if openinference.made(span):
        return openinference.read(span)
    if strands.made(span):
        return strands.read(span)
    if adk.made(span):
        return adk.read(span)
    return genai.read(span)


def _is_plumbing(span: OtlpSpan) -> bool:
    is_of_the_web_server = span.is_server or span.name.startswith("fastapi.")
    return is_of_the_web_server or strands.is_plumbing(span) or (adk.made(span) and adk.is_plumbing(span))


def _failure(span: OtlpSpan) -> Fields:
    """Return `error` and `traceback`. An exception in a span whose status is no error was handled, or is a pause."""
    if span.failure is None:
        return {}
    exceptions = [event.attributes for event in span.events if event.name == "exception"]
    if not exceptions:
        return {"error": span.failure or first_text(span.attributes, "error.type") or "It failed."}
    last = exceptions[-1]
    words = [first_text(last, "exception.type"), first_text(last, "exception.message")]
    return {
        "error": ": ".join(filter(None, words)) or span.failure or "It failed.",
        "traceback": first_text(last, "exception.stacktrace") or "",
    }


def _call_ids(fields: Fields) -> set[str]:
    ids = [fields.get("call_id")]
    for message in fields.get("output", []):
        ids += [part.get("id") for part in message["parts"] if part["type"] == "tool_call"]
    return {id for id in ids if isinstance(id, str)}
