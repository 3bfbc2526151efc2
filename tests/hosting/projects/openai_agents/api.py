"""OpenAI's two APIs on loopback. Each request gets the next reply that a test has queued."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "input_tokens": 10,
    "output_tokens": 5,
    "total_tokens": 15,
    "input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3},
    "output_tokens_details": {"reasoning_tokens": 2},
}


def new_id():
    return uuid.uuid4().hex[:8]


def text(words):
    return message({"type": "output_text", "text": words, "annotations": []})


def message(part):
    return {"type": "message", "id": new_id(), "role": "assistant", "status": "completed", "content": [part]}


def thought(*parts):
    summary = [{"type": "summary_text", "text": part} for part in parts]
    return {"type": "reasoning", "id": new_id(), "summary": summary, "encrypted_content": "sealed"}


def call(name, call_id=None, **arguments):
    ids = {"id": new_id(), "call_id": call_id or new_id()}
    return {"type": "function_call", **ids, "name": name, "arguments": json.dumps(arguments)}


class Api(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = deque()
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def will(self, *replies):
        """Queue replies. Each is one output item, or a list of them."""
        self.replies.extend(reply if isinstance(reply, list) else [reply] for reply in replies)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        try:
            output = self.server.replies.popleft()
        except IndexError:
            self.answer(400, "application/json", json.dumps({"error": {"message": "no reply is queued"}}))
            return
        response = {"id": new_id(), "object": "response", "model": request["model"], "output": output, "usage": USAGE}
        if not request.get("stream"):
            self.answer(200, "application/json", json.dumps(response))
            return
        frames = chat_chunks(output) if self.path.endswith("/completions") else response_events(response)
        self.answer(200, "text/event-stream", "".join(f"data: {json.dumps(frame)}\n\n" for frame in frames))

    def answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def halves(whole):
    return [whole[: len(whole) // 2], whole[len(whole) // 2 :]]


def response_events(response):
    yield {"type": "response.created", "response": {**response, "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        for event in item_events(item):
            yield {**event, "type": f"response.{event['type']}", "output_index": index, "item_id": item["id"]}
    yield {"type": "response.completed", "response": response}


def item_events(item):
    yield {"type": "output_item.added", "item": {**item, "arguments": ""}}
    if item["type"] == "function_call":
        for piece in halves(item.get("streamed", item["arguments"])):
            yield {"type": "function_call_arguments.delta", "delta": piece}
    for index, part in enumerate(item.get("summary", [])):
        yield {"type": "reasoning_summary_part.added", "summary_index": index}
        yield {"type": "reasoning_summary_text.delta", "summary_index": index, "delta": part["text"]}
    for part in item.get("content", []):
        for piece in halves(part.get("text") or part["refusal"]):
            yield {"type": f"{part['type']}.delta", "delta": piece}
    yield {"type": "output_item.done", "item": item}


def chat_chunks(output):
    head = {"id": new_id(), "object": "chat.completion.chunk", "created": 1, "model": "chat"}
    for delta in chat_deltas(output):
        yield {**head, "choices": [{"index": 0, "delta": delta}]}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage}


def chat_deltas(output):
    """The arguments of parallel calls come interleaved, as some providers send them."""
    for item in output:
        for part in item.get("summary", []):
            yield {"reasoning_content": part["text"]}
        for part in item.get("content", []):
            for piece in halves(part["text"]):
                yield {"content": piece}
    calls = [item for item in output if item["type"] == "function_call"]
    for index, item in enumerate(calls):
        yield {"tool_calls": [{"index": index, "id": item["call_id"], "function": {"name": item["name"]}}]}
    for half in (0, 1):
        for index, item in enumerate(calls):
            yield {"tool_calls": [{"index": index, "function": {"arguments": halves(item["arguments"])[half]}}]}
