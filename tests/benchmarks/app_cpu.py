"""Reads the CPU that the real app spends on one message, to the microsecond. Needs Linux."""

import itertools
import json
import time
from base64 import b64encode
from contextlib import contextmanager

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from gentui_core.otlp.variables import traces_url
from tests.benchmarks.bench_tui import launched
from tests.core import otlp_backend as otlp
from tests.support.events import event, text
from tests.support.stress import stress_backend
from tests.support.terminal import GENTUI

_LONGEST_REPLY_SECONDS = 150
_FRAMES_IN_A_WRITE = 100
_SPANS_IN_A_BATCH = 512


def cpu_so_far(terminal):
    """Return the CPU seconds of all the app's threads. Linux gives each process a clock, numbered after its id."""
    return time.clock_gettime((~terminal.pid << 3) | 2)


def cpu_when_idle(terminal):
    while True:
        before = cpu_so_far(terminal)
        time.sleep(0.15)
        after = cpu_so_far(terminal)
        if after - before < 0.001:
            return after


def cpu_of_reply(terminal, message, wanted="ENDMARK", send="Enter"):
    """Return the CPU seconds from sending a message until `wanted` shows and the app is idle. Typing is left out."""
    terminal.type(message)
    terminal.see(message)
    start = cpu_when_idle(terminal)
    terminal.press(send)
    terminal.see(wanted, _LONGEST_REPLY_SECONDS, 0.1)
    return cpu_when_idle(terminal) - start


@contextmanager
def app_with(events_for, *, traced=False, home=None, flags=()):
    """Yield the app, after a first turn, on a backend that answers with `events_for(request, words)`.

    `words` are those of the user's message. With `traced`, the backend also exports spans to the app.
    """
    port = otlp.free_port()

    def answer(request):
        words = request["messages"][-1]["content"].split()
        events = text("WARM") if words == ["warm"] else events_for(request, words)
        ids = {"threadId": request["threadId"], "runId": request["runId"]}
        if events[0]["type"] != "RUN_STARTED":
            events = [event("RUN_STARTED", **ids), *events]
        writes = _in_writes(events)
        batches = _span_batches(request, events, server.last[0]["traceparent"]) if traced else []
        yield from writes
        for batch in batches:
            response = otlp.post(traces_url(port), content=batch, headers={"content-type": "application/x-protobuf"})
            response.raise_for_status()
        yield event("RUN_FINISHED", **ids)

    with stress_backend(answer) as server:
        tracing = ["--otel", str(port)] if traced else []
        with launched([GENTUI, server.url, *tracing, *flags], home) as terminal:
            terminal.ready()
            cpu_of_reply(terminal, "warm", "WARM")
            terminal.see("● done")
            terminal.backend = server
            yield terminal
            terminal.see("● done")
            screen = terminal.screen()
            assert "warning" not in screen, screen
            assert ("↑" in screen) == traced, screen


def _in_writes(events):
    """Encode the events ahead, so that the app sets the pace. A threading.Event among them is a pause."""
    writes = []
    for is_frame, group in itertools.groupby(events, key=lambda one: isinstance(one, dict)):
        if not is_frame:
            writes += group
            continue
        frames = [f"data: {json.dumps(one)}\n\n".encode() for one in group]
        writes += [b"".join(frames[at : at + _FRAMES_IN_A_WRITE]) for at in range(0, len(frames), _FRAMES_IN_A_WRITE)]
    return writes


def _span_batches(request, events, traceparent):
    """Make a span for the run, for one model call with its whole prompt, and for each tool call and sub-agent."""
    trace, root = otlp.ids(traceparent)
    prompt = [
        {"role": message["role"], "parts": [{"type": "text", "content": message.get("content", "")}]}
        for message in request["messages"]
    ]
    inner = [otlp.MODEL | {"gen_ai.usage.output_tokens": 3, "gen_ai.input.messages": prompt}]
    for one in events:
        if one["type"] == "TOOL_CALL_START":
            call = {"gen_ai.tool.name": one["toolCallName"], "gen_ai.tool.call.id": one["toolCallId"]}
            inner.append(otlp.TOOL | call)
        elif one["type"] == "SUBAGENT_STARTED":
            inner.append(otlp.AGENT | {"gen_ai.agent.name": one["name"]})
    spans = [otlp.span(trace, number, 1, attributes) for number, attributes in enumerate(inner, 2)]
    spans.append(otlp.span(trace, 1, root, otlp.AGENT))
    return [_as_protobuf(spans[at : at + _SPANS_IN_A_BATCH]) for at in range(0, len(spans), _SPANS_IN_A_BATCH)]


def _as_protobuf(spans):
    """Encode spans as exporters do by default. Protobuf's own JSON has ids in base64, where OTLP's has hex."""
    for span in spans:
        for key in ("traceId", "spanId", "parentSpanId"):
            span[key] = b64encode(bytes.fromhex(span[key])).decode()
    return ParseDict(otlp.batch(*spans), ExportTraceServiceRequest()).SerializeToString()


def cpu_in_a_new_app(events, *, traced=False):
    """Return the CPU seconds for one reply made of `events`, which must end by showing ENDMARK."""
    with app_with(lambda request, words: events, traced=traced) as terminal:
        return cpu_of_reply(terminal, "go on")
