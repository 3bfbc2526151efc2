"""A model API on a real socket. It plays a script, and refuses a history that the real ones refuse."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.uv_agent.wire_formats import FORMATS, Say

CONTEXT_TAG = "<workspace_context>"


@dataclass
class Status:
    code: int
    body: object = "trouble"
    headers: dict = field(default_factory=dict)


@dataclass
class Events:
    """A stream exactly as given."""

    events: list


@dataclass
class Cut:
    """The first events of a reply. Then the connection drops, or hangs."""

    say: Say
    events: int
    hang: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    raw: str
    arrived: float

    @property
    def api(self):
        return {"responses": "responses", "completions": "chat_completions"}.get(
            self.path.split("?")[0].rpartition("/")[2], "anthropic_messages"
        )

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def items(self):
        return self.body["input" if self.api == "responses" else "messages"]

    def pairs(self):
        """In order: ("call", id, None), ("result", id, content), and ("user", None, text)."""
        for item in self.items:
            parts = item["content"] if isinstance(item.get("content"), list) else []
            for part in [item, *item.get("tool_calls", []), *parts]:
                kind = part.get("type") or part.get("role")
                if kind in ("function_call", "function", "tool_use"):
                    yield "call", part.get("call_id") or part["id"], None
                elif kind in ("function_call_output", "tool", "tool_result"):
                    call_id = part.get("call_id") or part.get("tool_call_id") or part["tool_use_id"]
                    yield "result", call_id, part.get("output") or part["content"]
                elif item.get("role") == "user" and isinstance(text := part.get("text") or part.get("content"), str):
                    yield "user", None, text

    @property
    def results(self):
        return [content for kind, _, content in self.pairs() if kind == "result"]

    @property
    def printed(self):
        """Each result, without its first line, which says how the script ended."""
        return [result.partition("\n")[2] for result in self.results]

    @property
    def said(self):
        """The texts in the user's role, but for context updates."""
        return [text for text in self._user_texts() if not text.startswith(CONTEXT_TAG)]

    @property
    def context_updates(self):
        return [text for text in self._user_texts() if text.startswith(CONTEXT_TAG)]

    def _user_texts(self):
        """Chat Completions joins the texts that follow each other. A summary or a context update is parted again."""
        tagged = r"(?s)(?:^|\n\n)(<summary>.*?</summary>|<workspace_context>.*?</workspace_context>)(?=\n\n|$)"
        for kind, _, text in self.pairs():
            if kind == "user" and self.api == "chat_completions":
                yield from (piece.removeprefix("\n\n") for piece in re.split(tagged, text) if piece)
            elif kind == "user":
                yield text

    def fault(self):
        waiting = []
        for kind, call_id, _ in [*self.pairs(), ("user", None, "")]:
            if kind == "call":
                waiting.append(call_id)
                if self.api == "anthropic_messages" and not re.fullmatch(r"[\w-]+", call_id):
                    return f"bad id {call_id}"
            elif kind == "result" and call_id in waiting:
                waiting.remove(call_id)
            elif kind == "result" or waiting:
                return f"unpaired: {call_id or waiting}"
        return None


class ModelServer(ThreadingHTTPServer):
    """Each step of `script` answers one request. A step may be a function of the request. Then it says "done"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        self.closing = threading.Event()
        self.default = Say("done")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def play(self, *steps):
        self.script += steps

    @property
    def last(self):
        return self.requests[-1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        server = self.server
        raw = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        request = Request(self.path, {key.lower(): value for key, value in self.headers.items()}, raw, time.monotonic())
        server.requests.append(request)
        if "/api/" not in self.path and (fault := request.fault()):
            step = Status(400, fault)
        else:
            step = server.script.pop(0) if server.script else server.default
        step = step(request) if callable(step) else step
        if isinstance(step, Say):
            whole, events = FORMATS[request.api](step, len(server.requests))
            step = Events(events) if request.body.get("stream") else Status(200, whole)
        if isinstance(step, Status):
            body = step.body if isinstance(step.body, str) else json.dumps(step.body)
            self._send(step.code, body, {"content-type": "application/json", **step.headers})
        elif isinstance(step, Events):
            self._send(200, _sse(step.events), {"content-type": "text/event-stream"})
        else:
            events = FORMATS[request.api](step.say, len(server.requests))[1][: step.events]
            self._send(200, _sse(events), {"content-type": "text/event-stream", "content-length": 10**6})
            if step.hang:
                server.closing.wait()
            self.close_connection = True

    do_GET = do_POST

    def _send(self, code, body, headers):
        data = body.encode()
        self.send_response(code)
        for name, value in ({"content-length": len(data)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


def _sse(events):
    return "".join(f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
