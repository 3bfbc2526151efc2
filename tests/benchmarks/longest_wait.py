"""Measures the longest wait for a key while something big happens, in the real commands in tmux. Needs Linux.

One key follows another until the event is over. Each wait includes starting tmux's client at least twice.
Gentui runs with `--otel`, and its backend reports each turn as a span with all of its text.
"""

import http.client
import itertools
import json
import re
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from tests.benchmarks.bench_tui import launched
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event
from tests.support.stress import closed_port, stress_backend
from tests.support.terminal import GENTUI
from tests.uv_agent.harness import settings_for, write

UV_AGENT = str(Path(GENTUI).with_name("uv-agent"))
_PAUSE_BETWEEN_KEYS = 0.005
_AFTERMATH_SECONDS = 0.3
_LONGEST_EVENT = 120
_KEYS_IN_A_ROW = 30
# As docs/guides/tracing-servers.md has a server set it.
_EXPORT_DELAY = 0.1
_SIGNS_OF_A_TURN = re.compile("❯ |/new|ENDMARK|exit 0")
# Chinese characters, so that each key is one that is nowhere else on the screen.
_KEYS = itertools.cycle(map(chr, range(0x4E00, 0x9F00)))


def frame(data):
    """Encode an event ahead of time, since the backend shares this process with the clock."""
    return f"data: {json.dumps(data)}\n\n".encode()


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


class App:
    """One of the apps in a terminal, with a backend that answers with whatever `script` holds."""

    SEND_KEY = "Enter"

    def __init__(self):
        self.terminal = None
        self.server = None
        self.home = None
        self.script = []
        self.typed = ""
        """The keys of the last measurement."""

    def longest_wait(self, start, is_over, *, seconds=0.0, keep_typing=False):
        """Call `start`, type until `is_over(screen)` and for `seconds` at least, and return the worst wait in ms."""
        terminal = self.terminal
        waits = []
        self.typed = ""
        began = time.monotonic()
        end = None
        start()
        while end is None or time.monotonic() < end:
            key = next(_KEYS)
            sent = time.monotonic()
            terminal.type(key)
            terminal.see(key, _LONGEST_EVENT, 0.002)
            waits.append(time.monotonic() - sent)
            self.typed += key
            if not keep_typing and len(waits) % _KEYS_IN_A_ROW == 0:
                terminal.press("C-u")
            if end is None and is_over(terminal.screen()):
                end = max(time.monotonic() + _AFTERMATH_SECONDS, began + seconds)
            if time.monotonic() > began + _LONGEST_EVENT:
                raise TimeoutError(terminal.screen())
            time.sleep(_PAUSE_BETWEEN_KEYS)
        if not keep_typing:
            terminal.press("C-u")
        return 1000 * max(waits)

    def idle(self):
        return self.longest_wait(lambda: None, lambda screen: True, seconds=1)

    def send(self, text):
        self.terminal.type(text)
        self.terminal.press(self.SEND_KEY)

    def new_thread(self):
        self.send("/new")
        self.terminal.until(lambda: not _SIGNS_OF_A_TURN.search(self.terminal.screen()))
        time.sleep(0.1)

    def turn(self, script, wanted="ENDMARK"):
        """Return the longest wait while `script` answers the first message of a new thread."""
        self.new_thread()
        self.script = script
        return self.longest_wait(partial(self.send, "go"), lambda screen: wanted in screen)

    def resize(self, is_drawn):
        """Return the longest wait while the terminal is made narrow and wide again. `is_drawn(screen, width)`."""
        waits = []
        for width in (70, 120):
            start = partial(self.terminal.tmux, "resize-window", "-x", str(width))
            waits.append(self.longest_wait(start, partial(is_drawn, width=width)))
        return max(waits)

    def click(self, text):
        rows = self.terminal.screen().split("\n")
        row = next(number for number, row in enumerate(rows, 1) if text in row)
        self.terminal.type(f"\x1b[<0;5;{row}M\x1b[<0;5;{row}m")

    @contextmanager
    def running(self):
        with (
            tempfile.TemporaryDirectory() as self.home,
            stress_backend(self.answer) as self.server,
            launched(self.command(), self.home) as self.terminal,
        ):
            self.terminal.ready()
            self.script = self.reply(["Warm.\n\n```python\nx = 1\n```\n\nENDMARK"])
            self.send("hello")
            self.terminal.see("ENDMARK")
            time.sleep(1)
            yield self


class Gentui(App):
    NAME = "gentui"

    def command(self):
        self._otel_port = closed_port()
        return [GENTUI, self.server.url, "--otel", str(self._otel_port)]

    def reply(self, deltas, *, is_thought=False):
        """Return the script for a reply. A number among the deltas is a pause."""
        kind = "REASONING_MESSAGE" if is_thought else "TEXT_MESSAGE"
        frames = [frame(event(f"{kind}_START", messageId="m", role="reasoning" if is_thought else "assistant"))]
        for delta in deltas:
            is_pause = isinstance(delta, float)
            frames.append(delta if is_pause else frame(event(f"{kind}_CONTENT", messageId="m", delta=delta)))
        frames.append(frame(event(f"{kind}_END", messageId="m")))
        if is_thought:
            frames.append(frame(event("TEXT_MESSAGE_CHUNK", messageId="end", delta="ENDMARK")))
        text = "".join(delta for delta in deltas if isinstance(delta, str))
        output = [{"role": "assistant", "parts": [{"type": "text", "content": text}]}]
        return [*frames, _attributes({"operation.name": "chat", "output.messages": json.dumps(output)})]

    def call(self, name, arguments, result):
        """Return the script for a tool call, and a reply after it."""
        text = json.dumps(arguments)
        events = [
            event("TOOL_CALL_START", toolCallId="c", toolCallName=name),
            event("TOOL_CALL_ARGS", toolCallId="c", delta=text),
            event("TOOL_CALL_END", toolCallId="c"),
            event("TOOL_CALL_RESULT", messageId="r", toolCallId="c", content=result),
            event("TEXT_MESSAGE_CHUNK", messageId="end", delta="ENDMARK"),
        ]
        span = {"operation.name": "execute_tool", "tool.name": name, "tool.call.id": "c"}
        return [*map(frame, events), _attributes(span | {"tool.call.arguments": text, "tool.call.result": result})]

    def answer(self, request):
        ids = {"threadId": request["threadId"], "runId": request["runId"]}
        *frames, attributes = self.script
        began = time.time_ns()
        yield event("RUN_STARTED", **ids)
        yield from frames
        yield _EXPORT_DELAY
        self._export_span(began, attributes)
        yield event("RUN_FINISHED", **ids)

    def _export_span(self, began, attributes):
        headers, _ = self.server.last
        _, trace, parent, _ = headers["traceparent"].split("-")
        export = ExportTraceServiceRequest()
        span = export.resource_spans.add().scope_spans.add().spans.add(name="work", attributes=attributes)
        span.trace_id = bytes.fromhex(trace)
        span.parent_span_id = bytes.fromhex(parent)
        span.span_id = b"12345678"
        span.start_time_unix_nano = began
        span.end_time_unix_nano = time.time_ns()
        connection = http.client.HTTPConnection("127.0.0.1", self._otel_port)
        connection.request("POST", "/v1/traces", export.SerializeToString(), {"content-type": "application/x-protobuf"})
        assert connection.getresponse().status == 200
        connection.close()


class UvAgent(App):
    NAME = "uv_agent"
    SEND_KEY = "C-j"

    def command(self):
        settings = settings_for(
            self.server.url,
            providers={"test": {"api_key": "dummy"}},
            models={"chat_completions": {"context_window_tokens": 10_000_000}},
            runtime={"default_level": "chat_completions"},
            runner={"max_output_bytes": 6_000_000},
        )
        write(Path(self.home, ".uv-agent/config.json"), settings)
        return [UV_AGENT]

    def reply(self, deltas, *, is_thought=False):
        key = "reasoning_content" if is_thought else "content"
        frames = [delta if isinstance(delta, float) else _chunk({key: delta}) for delta in deltas]
        if is_thought:
            frames.append(_chunk({"content": "ENDMARK"}))
        return [*frames, _chunk({}, finish_reason="stop"), b"data: [DONE]\n\n"]

    def answer(self, request):
        return self.script


def measure_in_turns(app, **cases):
    """Return the median of three runs of each case and of the idle app, and the ratio of the worst case to that.

    A case takes the app and returns a wait. It finds the app as the case before it has left it.
    """
    with app.running():
        waits = medians_in_turns(idle=app.idle, **{name: partial(case, app) for name, case in cases.items()})
    figures = {f"{app.NAME}_{name}_ms": wait for name, wait in waits.items()}
    return figures | {f"{app.NAME}_worst_to_idle": max(waits.values()) / waits["idle"]}


def _chunk(delta, **fields):
    return frame({"choices": [{"index": 0, "delta": delta, **fields}]})


def _attributes(values):
    return [KeyValue(key=f"gen_ai.{key}", value=AnyValue(string_value=value)) for key, value in values.items()]
