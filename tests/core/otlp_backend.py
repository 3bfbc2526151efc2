"""What the tests of `--otel` share: spans as OTLP's JSON, and a backend that exports them."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx

from gentui_core.otlp.variables import traces_url
from tests.support.events import FINISHED, STARTED, text

SAMPLES = Path(__file__).with_name("samples") / "otlp"
OTHER_TRACE = "ef" * 16
MODEL = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.usage.input_tokens": 7}
AGENT = {"gen_ai.operation.name": "invoke_agent"}
TOOL = {"gen_ai.operation.name": "execute_tool"}
_EXPORT_DELAY = 0.3
_http = httpx.Client(trust_env=False, verify=False)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def span_id(number):
    return f"{number:016x}"


def pairs(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return [
        {
            "key": key,
            "value": {kinds[type(value)]: value} if type(value) in kinds else {"stringValue": json.dumps(value)},
        }
        for key, value in attributes.items()
    ]


def span(trace, number, parent=None, attributes=(), *, name="span", start=None, seconds=0.0, **fields):
    """`parent` is a span's number, or an id."""
    start = time.time() if start is None else start
    return {
        "traceId": trace,
        "spanId": span_id(number),
        "parentSpanId": span_id(parent) if isinstance(parent, int) else parent or "",
        "name": name,
        "startTimeUnixNano": str(int(start * 1e9)),
        "endTimeUnixNano": str(int((start + seconds) * 1e9)),
        "attributes": pairs(dict(attributes)),
        **fields,
    }


def batch(*spans, scope="test"):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": list(spans)}]}]}


def ids(traceparent):
    """The trace's id, and that of the top span's parent."""
    return traceparent.split("-")[1:3]


def sample(name, traceparent):
    """A real framework's export, as if it answered a request with this header."""
    trace, root = ids(traceparent)
    document = (SAMPLES / f"{name}.json").read_text(encoding="utf-8")
    return json.loads(document.replace("ab" * 16, trace).replace("cd" * 8, root))


def post(url, **options):
    return _http.post(url, **options)


def export(port, document):
    response = post(traces_url(port), content=json.dumps(document), headers={"content-type": "application/json"})
    assert (response.status_code, response.json()) == (200, {})


@contextmanager
def late_backend(port):
    """Serve a backend that says "Hi", and exports a sample to `port` a while after the reply. Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in [STARTED, *text("Hi"), FINISHED]:
                self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
            self.connection.shutdown(socket.SHUT_WR)
            time.sleep(_EXPORT_DELAY)
            export(port, sample("pydantic-ai", self.headers["traceparent"]))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/agent"
        finally:
            server.shutdown()
