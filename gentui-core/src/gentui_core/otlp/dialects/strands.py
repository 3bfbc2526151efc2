"""Reads what Strands adds to the conventions: messages as span events, in the blocks of Bedrock's Converse API."""

from __future__ import annotations

from typing import Any

from gentui_core.contract import as_text
from gentui_core.otlp.decode import OtlpSpan
from gentui_core.otlp.dialects import genai, values
from gentui_core.otlp.dialects.values import Fields, Message, data, first, first_text, mapping, sequence
from gentui_host import parts

_ROLE_OF_EVENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_REPLY_EVENT = "gen_ai.choice"
_MILLISECONDS = 1000


def made(span: OtlpSpan) -> bool:
    return first_text(span.attributes, "gen_ai.provider.name", "gen_ai.system") == "strands-agents"


def is_plumbing(span: OtlpSpan) -> bool:
    return span.attributes.get(genai.OPERATION) == "execute_event_loop_cycle"


def read(span: OtlpSpan) -> Fields:
    fields = genai.read(span)
    if span.attributes.get(genai.OPERATION) in ("invoke_graph", "invoke_swarm"):
        return {"kind": "agent", "name": span.name.removeprefix("invoke_")}
    if fields.get("kind") == "model":
        return _model_call(span, fields)
    if fields.get("kind") == "tool":
        return _tool(span, fields)
    return fields


def _model_call(span: OtlpSpan, fields: Fields) -> Fields:
    sent = []
    for event in span.events:
        if event.name in _ROLE_OF_EVENT:
            sent.append(_message(_ROLE_OF_EVENT[event.name], event.attributes.get("content")))
        elif event.name == _REPLY_EVENT:
            fields["output"] = [_message("assistant", event.attributes.get("message"))]
    if sent:
        fields |= values.request_fields(sent, None)
    for message in fields["messages"] or []:
        for part in message["parts"]:
            if part["type"] == "tool_call_response":
                part["response"] = _result(part.get("response"))
    wait = span.attributes.get("gen_ai.server.time_to_first_token")
    if isinstance(wait, int | float):
        fields["first_token"] = span.start + wait / _MILLISECONDS
    return fields


def _tool(span: OtlpSpan, fields: Fields) -> Fields:
    for event in span.events:
        if event.name == "gen_ai.tool.message":
            fields["arguments"] = data(event.attributes.get("content"))
        elif event.name == _REPLY_EVENT:
            fields["result"] = data(event.attributes.get("message"))
    fields["result"] = _result(fields["result"])
    return fields


def _message(role: str, content: Any) -> Message:
    return values.message(role, [_part(block) for block in sequence(data(content))])


def _part(value: Any) -> parts.Part:
    block = mapping(value)
    if block.get("type") == "reasoning":
        return parts.reasoning(as_text(block.get("text")))
    if "text" in block:
        return parts.text(as_text(block["text"]))
    if call := mapping(block.get("toolUse")):
        return parts.tool_call(first_text(call, "toolUseId"), as_text(call.get("name")), call.get("input"))
    if result := mapping(block.get("toolResult")):
        return parts.tool_result(first_text(result, "toolUseId"), result.get("content"))
    if thought := mapping(mapping(block.get("reasoningContent")).get("reasoningText")):
        return parts.reasoning(as_text(thought.get("text")))
    return values.other_part(value)


def _result(content: Any) -> Any:
    """Return the text or the data of a result that is one block, and any other result as it is."""
    blocks = sequence(content)
    if len(blocks) == 1 and mapping(blocks[0]).keys() in ({"text"}, {"json"}):
        return first(blocks[0], "text", "json")
    return content
