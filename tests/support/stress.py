"""A scripted AG-UI backend on loopback, for load and awkward input.

The newest user message names the scenario, as in "md 5000". Every reply that reaches its end shows ENDMARK.
"""

import contextlib
import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support import surfaces
from tests.support.events import event, text, tool


class Page(NamedTuple):
    """A response that is not an event stream."""

    status: int
    body: str
    headers: tuple = (("content-type", "application/json"),)


def markdown(count):
    """Deltas of a reply with headings, paragraphs, lists and code fences."""
    deltas, sections = [], itertools.count(1)
    while len(deltas) < count:
        section = next(sections)
        deltas += ["## ", "Section ", f"{section}\n\n"]
        deltas += ([("**bold** " if word % 15 == 7 else f"word{word} ") for word in range(60)] + ["\n\n"]) * 2
        deltas += ["- ", "item ", "`code` ", "and ", "more", "\n"] * 4
        deltas += ["\n```python\n", *["x ", "= ", "f(", "1)", "\n"] * 9, "```\n\n"]
    return [*deltas[: count - 1], "\n\nENDMARK"]


def done():
    return text("ENDMARK")


def _table(rows, title="T", columns=("a",)):
    return tool("show_table", {"title": title, "columns": columns, "rows": rows}, "ok") + done()


def _big_output():
    output = ("x" * 79 + "\n") * 65536
    return tool("run_command", {}, json.dumps({"command": "cat", "exit_code": 0, "output": output})) + done()


def _surface(rows):
    """A list with a box, a name, a price and a button in each row, and under it a field that a text repeats."""
    price = surfaces.call("formatCurrency", value=surfaces.bound("price"), currency="USD")
    components = [
        surfaces.component("root", "Column", children=["list", "echo", "note"]),
        surfaces.component("list", "List", children={"componentId": "row", "path": "/rows"}),
        surfaces.component("row", "Row", children=["box", "name", "price", "buy"], justify="spaceBetween"),
        surfaces.component("box", "CheckBox", label="", value=surfaces.bound("done")),
        surfaces.label("name", surfaces.bound("name")),
        surfaces.label("price", price),
        *surfaces.button("buy", "Buy", {"name": surfaces.bound("name")}),
        surfaces.label("echo", surfaces.call("formatString", value="LISTEND ${/note}.")),
        surfaces.component("note", "TextField", label="Note", value=surfaces.bound("/note")),
    ]
    data = {"rows": [{"name": f"Item {number}", "price": number, "done": False} for number in range(int(rows))]}
    return tool("show", {}, surfaces.envelope(surfaces.surface(components, data)))


def _over_lines(frame):
    return b"".join(b"data: " + line.encode() + b"\r\n" for line in json.dumps(frame, indent=1).splitlines()) + b"\r\n"


def _patch(path, value):
    return event("STATE_DELTA", delta=[{"op": "replace", "path": path, "value": value}])


# A frame is an event, raw bytes, a pause in seconds, a threading.Event to wait for, or None to drop the connection.
LOAD = {
    "md": lambda n: text(*markdown(int(n))),
    "paced": lambda n, rate: [frame for one in text(*markdown(int(n))) for frame in (one, 1 / int(rate))],
    "fence": lambda n: text("```python\n", *(f"x{i} = f({i})\n" for i in range(int(n))), "```\n\nENDMARK"),
    "turn": lambda n: tool("lookup", {"q": n}, "ok") + text("An **answer**.\n\n", "- one\n- two\n\n", f"DONE{n}X"),
    "history": lambda n: [frame for i in range(int(n)) for frame in text(f"Message **{i}**")] + done(),
    "table": lambda: _table([[i, f"row{i}"] for i in range(10000)], "Big", ("a", "b")),
    "surface": _surface,
    "bigoutput": _big_output,
    "stall": lambda: [*text("waiting")[:2], 30.0],
}
AWKWARD = {
    "chunks": lambda: [
        event("TEXT_MESSAGE_CHUNK", messageId="k", delta="END"),
        event("TEXT_MESSAGE_CHUNK", delta="MARK"),
    ],
    "snapshot": lambda: [
        event("MESSAGES_SNAPSHOT", messages=[{"id": "s1", "role": "assistant", "content": "ENDMARK"}])
    ],
    "nullpatch": lambda: [event("STATE_SNAPSHOT", snapshot={"n": 1}), _patch("/n", None), *done()],
    "unknown": lambda: [event("FUTURE_EVENT"), *done()],
    "parts": lambda: tool("look", {}, [{"type": "text", "text": "a part"}]) + done(),
    "separators": lambda: text("a\u2028b\u0085c ENDMARK"),
    "multiline": lambda: [_over_lines(frame) for frame in done()],
    "planstrings": lambda: [event("STATE_SNAPSHOT", snapshot={"plan": ["one", "two"]}), *done()],
    "namesake": lambda: tool("run_command", {"cmd": "echo 42"}, "42") + done(),
    "brackets": lambda: _table([["[/bold]"], ["list[int]"]], "x [/tmp] y"),
    "ragged": lambda: _table([[1, 2, 3], []]),
    "nan": lambda: (
        tool(
            "show_chart",
            {"type": "line", "x": [1, 2, 3], "series": [{"name": "s", "values": [1, float("nan"), None]}]},
            "ok",
        )
        + done()
    ),
    "escapes": lambda: tool("look", {}, "a\x1b]2;RETITLED\x1b\\b") + text("c\x1b]2;RETITLED\x1b\\d ENDMARK"),
    "badpatch": lambda: [_patch("/no/x", 1), *done()],
    "nostart": lambda: done()[1:],
    "garbage": lambda: [*done(), b'data: {"type": oops\n\n'],
    "cut": lambda: [*text("ENDMARK")[:2], None],
}


def reply(request):
    said = [message["content"] for message in request["messages"] if message["role"] == "user"]
    name, *arguments = str(said[-1] if said else "").split() or [""]
    scenario = (LOAD | AWKWARD).get(name)
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    return [event("RUN_STARTED", **ids), *(scenario(*arguments) if scenario else done()), event("RUN_FINISHED", **ids)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format, *args):
        """Quiet."""

    def handle(self):
        # The client may hang up at any point.
        with contextlib.suppress(OSError):
            super().handle()

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.last = (self.headers, request)
        self.server.count += 1
        answer = self.server.answer(request)
        self.close_connection = True
        page = answer if isinstance(answer, Page) else Page(200, "", (("content-type", "text/event-stream"),))
        self.send_response(page.status)
        for name, value in (*page.headers, ("transfer-encoding", "chunked"), ("connection", "close")):
            self.send_header(name, value)
        self.end_headers()
        for frame in [page.body.encode()] * bool(page.body) if page is answer else answer:
            if frame is None:
                return
            if isinstance(frame, float):
                time.sleep(frame)
            elif isinstance(frame, threading.Event):
                frame.wait(60)
            else:
                data = (
                    frame if isinstance(frame, bytes) else f"data: {json.dumps(frame, ensure_ascii=False)}\n\n".encode()
                )
                self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


@contextlib.contextmanager
def stress_backend(answer=reply, port=0):
    """Yields the server: its `url`, the `count` of requests, and the `last` one as headers and body."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.answer, server.count, server.last = answer, 0, None
        server.url = f"http://127.0.0.1:{server.server_port}/agent"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def closed_port():
    """A loopback port on which nothing listens."""
    with stress_backend() as server:
        return server.server_port
