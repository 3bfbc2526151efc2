"""One scripted reply, written in each API's format. test_wire.py checks these against the vendors' SDKs."""

import json
from dataclasses import dataclass, field


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)
    """Arguments for run_python: data, or raw text."""
    reasoning: str = ""
    input_tokens: int = 100
    name: str = "run_python"
    ending: str | None = None
    """The stop reason, if it is not the usual one. In the Responses API, why the reply is incomplete."""

    def arguments(self):
        return [call if isinstance(call, str) else json.dumps(call) for call in self.calls]


def python(code, **arguments):
    return Say(calls=[{"code": code, **arguments}])


def halves(text):
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]


def responses(say, n):
    """The whole reply and its events. `n` makes the ids unique."""
    items, events = [], []

    def add(item, empty, kind, text, **more):
        place = {"output_index": len(items)}
        events.append({"type": "response.output_item.added", **place, "item": item | empty})
        events.extend({"type": kind, **place, "item_id": item["id"], "delta": piece, **more} for piece in halves(text))
        events.append({"type": "response.output_item.done", **place, "item": item})
        items.append(item)

    if say.reasoning:
        summary = [{"type": "summary_text", "text": say.reasoning}]
        item = {"type": "reasoning", "id": f"rs_{n}", "summary": summary, "encrypted_content": f"PRIVATE-{n}"}
        add(item, {"summary": []}, "response.reasoning_summary_text.delta", say.reasoning, summary_index=0)
    if say.text:
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        item = {"type": "message", "id": f"msg_{n}", "role": "assistant", "status": "completed", "content": content}
        add(item, {"content": []}, "response.output_text.delta", say.text, content_index=0, logprobs=[])
    for i, text in enumerate(say.arguments()):
        item = {"type": "function_call", "id": f"fc_{n}_{i}", "call_id": f"c.{n}:{i}", "name": say.name}
        add(item | {"arguments": text}, {"arguments": ""}, "response.function_call_arguments.delta", text)
    whole = {
        "id": f"resp_{n}",
        "object": "response",
        "created_at": 1,
        "model": "m",
        "status": "completed",
        "output": items,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": say.input_tokens,
            "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
            "output_tokens": 10,
            "output_tokens_details": {"reasoning_tokens": 3},
            "total_tokens": say.input_tokens + 10,
        },
    }
    if say.ending:
        whole |= {"status": "incomplete", "incomplete_details": {"reason": say.ending}}
    events.append({"type": f"response.{whole['status']}", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]


def chat_completions(say, n):
    calls = [
        {"id": f"c.{n}:{i}", "type": "function", "function": {"name": say.name, "arguments": text}}
        for i, text in enumerate(say.arguments())
    ]
    deltas = [{"reasoning_content": piece} for piece in halves(say.reasoning)]
    deltas += [{"content": piece} for piece in halves(say.text)]
    for i, call in enumerate(calls):
        deltas.append({"tool_calls": [call | {"index": i, "function": {"name": say.name, "arguments": ""}}]})
        pieces = halves(call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": i, "function": {"arguments": piece}}]} for piece in pieces]
    usage = {
        "prompt_tokens": say.input_tokens,
        "prompt_tokens_details": {"cached_tokens": 40},
        "completion_tokens": 10,
        "completion_tokens_details": {"reasoning_tokens": 3},
        "total_tokens": say.input_tokens + 10,
    }
    ending = {"index": 0, "finish_reason": say.ending or ("tool_calls" if calls else "stop")}
    head = {"id": f"chat_{n}", "created": 1, "model": "m", "object": "chat.completion.chunk"}
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events += [head | {"choices": [ending | {"delta": {}}]}, head | {"choices": [], "usage": usage}, "[DONE]"]
    message = {"role": "assistant", "content": say.text, "reasoning_content": say.reasoning, "tool_calls": calls}
    return head | {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": usage}, events


def anthropic_messages(say, n):
    blocks, events = [], []

    def add(block, empty, deltas):
        index = {"index": len(blocks)}
        events.append({"type": "content_block_start", **index, "content_block": block | empty})
        events.extend({"type": "content_block_delta", **index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", **index})
        blocks.append(block)

    if say.reasoning:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in halves(say.reasoning)]
        deltas.append({"type": "signature_delta", "signature": f"PRIVATE-{n}"})
        block = {"type": "thinking", "thinking": say.reasoning, "signature": f"PRIVATE-{n}"}
        add(block, {"thinking": "", "signature": ""}, deltas)
        add({"type": "redacted_thinking", "data": f"PRIVATE-redacted-{n}"}, {}, [])
    if say.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in halves(say.text)]
        add({"type": "text", "text": say.text}, {"text": ""}, deltas)
    for i, (call, text) in enumerate(zip(say.calls, say.arguments(), strict=True)):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(text)]
        add({"type": "tool_use", "id": f"toolu_{n}_{i}", "name": say.name, "input": call}, {"input": {}}, deltas)
    usage = {"input_tokens": say.input_tokens - 45, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 5}
    output = {"output_tokens": 10, "output_tokens_details": {"thinking_tokens": 3}}
    head = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": "m"}
    ending = {"stop_reason": say.ending or ("tool_use" if say.calls else "end_turn")}
    start = {"type": "message_start", "message": head | {"content": [], "usage": usage | {"output_tokens": 1}}}
    events = [start, *events, {"type": "message_delta", "delta": ending, "usage": output}, {"type": "message_stop"}]
    return head | ending | {"content": blocks, "usage": usage | output}, events


FORMATS = {"responses": responses, "chat_completions": chat_completions, "anthropic_messages": anthropic_messages}
