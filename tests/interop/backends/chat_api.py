"""The scripted model behind OpenAI's Chat Completions API, for frameworks that take only a model's URL."""

import json
import uuid

from fastapi import Request
from fastapi.responses import JSONResponse, Response
from scenario import THOUGHT, own_url, received, script

USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}


def base_url():
    return f"{own_url()}/v1"


def add_model(app, decide=script):
    @app.post("/v1/chat/completions")
    async def completions(request: Request):
        body = await request.json()
        received(body["messages"])
        try:
            kind, items = decide(*_read(body["messages"]))
        except RuntimeError as error:
            return JSONResponse({"error": {"message": str(error), "type": "invalid_request_error"}}, 400)
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 1, "model": body["model"]}
        reply = _streamed if body.get("stream") else _whole
        return reply(head, kind, items, "tool_calls" if kind == "calls" else "stop")


def _read(messages):
    """The user's texts, and the results since the newest. Like the real API, it refuses a call without its result."""
    users = []
    results = []
    waiting = set()
    for message in messages:
        content = message.get("content") or ""
        texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                raise RuntimeError("a tool message answers no call")
            waiting.remove(message["tool_call_id"])
            results.append("".join(texts))
            continue
        if waiting:
            break
        waiting = {call["id"] for call in message.get("tool_calls") or []}
        if message["role"] == "user" and any(texts):
            # AG2 sends two user messages in a row as two parts of one.
            users += filter(None, texts)
            results = []
    if waiting:
        raise RuntimeError("a tool call has no tool message")
    return users, results


def _call(id, name, arguments):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _whole(head, kind, items, finish):
    if kind == "calls":
        message = {"content": None, "tool_calls": [_call(*item) for item in items]}
    else:
        message = {"content": "".join(items)}
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return {**head, "object": "chat.completion", "choices": [choice], "usage": USAGE}


def _streamed(head, kind, items, finish):
    deltas = _deltas(kind, items)
    deltas[0]["role"] = "assistant"
    head = {**head, "object": "chat.completion.chunk"}
    chunks = [{**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
    chunks.append({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE})
    frames = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return Response(f"{frames}data: [DONE]\n\n", media_type="text/event-stream")


def _deltas(kind, items):
    if kind != "calls":
        thought = [{"reasoning_content": THOUGHT}] if kind == "think" else []
        return [*thought, *({"content": item} for item in items)]
    deltas = []
    for index, (id, name, arguments) in enumerate(items):
        deltas.append({"tool_calls": [{"index": index, **_call(id, name, "")}]})
        for part in (arguments[:6], arguments[6:]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": part}}]})
    return deltas
