"""A backend's spans, from the receiver's socket to a Session's trace."""

import asyncio
import base64
import gzip
import json
import random
import socket
import time

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from gentui_core import HttpClient, Session, UsageError
from gentui_core.adapter import current_traceparent
from gentui_core.otlp import client as otlp_client
from gentui_core.otlp import matching, receiver, tree
from gentui_core.otlp.client import OtlpClient
from gentui_core.otlp.variables import traces_url
from gentui_core.spans.tokens import Tokens
from gentui_core.testing import ScriptedClient, check_client
from tests.core.otlp_backend import (
    AGENT,
    MODEL,
    OTHER_TRACE,
    SAMPLES,
    TOOL,
    batch,
    export,
    ids,
    pairs,
    post,
    sample,
    span,
    span_id,
)
from tests.support.events import FINISHED, STARTED, text, tool
from tests.support.stress import stress_backend
from tests.support.traces import as_history, model_calls, spans_of

JSON = {"content-type": "application/json"}
PROTOBUF = {"content-type": "application/x-protobuf"}


class Backend:
    """A Client that calls the tool which its message names. Its runs end when `may_end` is set."""

    def __init__(self):
        self.traceparents = []
        self.calls = asyncio.Queue()
        self.may_end = asyncio.Event()
        self.may_end.set()

    async def run(self, input):
        self.traceparents.append(current_traceparent())
        for event in [STARTED, *tool("look", {}, "ok", id=input.messages[-1].content)]:
            yield event
        self.calls.put_nowait(time.time())
        await self.may_end.wait()
        yield FINISHED

    async def aclose(self):
        pass


class Rig:
    def __init__(self, **options):
        self.backend = Backend()
        self.notices = []
        self.client = OtlpClient(self.backend, 0, notify=self.notices.append, **options)
        self.session = Session(self.client)
        self.url = traces_url(self.client.port)

    async def turn(self, message="hi"):
        """Take a turn, and return its traceparent."""
        await self.session.send(message)
        return self.backend.traceparents[-1]

    async def export(self, document):
        await asyncio.to_thread(export, self.client.port, document)

    async def post(self, url=None, **options):
        return await asyncio.to_thread(post, url or self.url, **options)

    async def overlapping_turns(self, *messages):
        """Take a turn in a new Session for each message. Return the Sessions, and a time when all were running."""
        sessions = [Session(self.client) for _ in messages]
        self.backend.may_end.clear()
        turns = [session.send(message) for session, message in zip(sessions, messages, strict=True)]
        moments = [await self.backend.calls.get() for _ in messages]
        self.backend.may_end.set()
        await asyncio.gather(*turns)
        return sessions, max(moments)


@pytest.fixture
async def rig():
    rig = Rig()
    yield rig
    await rig.client.aclose()


def by_number(session):
    return {int(span.id, 16): span for span in spans_of(session)}


WEATHER = [["user", "Weather in Lisbon?"], ["call", "get_weather"], ["result", "clear, 21 C"]]
PRODUCT = [["user", "tool"], ["call", "multiply"]]


@pytest.mark.parametrize(
    ("name", "history", "tools", "tokens", "provider"),
    [
        ("pydantic-ai", WEATHER, ["get_weather"], Tokens(50, 4), "function"),
        ("strands-default", WEATHER, [], Tokens(140, 10, 40), ""),
        ("strands-latest", WEATHER, ["get_weather"], Tokens(140, 10, 40), ""),
        (
            "adk-schema-1",
            [*PRODUCT, ["result", '{"result": "5250"}']],
            ["multiply", "divide"],
            Tokens(140, 10, 40),
            "google",
        ),
        ("openinference", [*PRODUCT, ["result", "5250"]], ["multiply", "divide"], Tokens(140, 10, 40), "scripted"),
    ],
)
async def test_a_real_export_gives_each_call_once_and_whole(rig, name, history, tools, tokens, provider):
    document = sample(name, await rig.turn())
    await rig.export(document)
    await rig.export(document)
    spans = spans_of(rig.session)
    first, second = [span for span in spans if span.kind == "model"]
    assert (as_history(first.messages), as_history(second.messages)) == (history[:1], history)
    assert [message["role"] for message in second.messages] == ["user", "assistant", "tool"]
    assert first.output == second.messages[1:2]
    for call in (first, second):
        assert call.system.startswith("Be brief.")
        assert [tool["name"] for tool in call.tools or []] == tools
        assert all(tool["description"] and tool["parameters"]["properties"] for tool in call.tools or [])
        assert (call.tokens, call.provider) == (tokens, provider)
        assert "did not send" not in call.note
    (ran,) = [span for span in spans if span.kind == "tool"]
    asked = first.output[0]["parts"][0]
    assert (ran.name, ran.call_id, ran.arguments) == (asked["name"], asked["id"], asked["arguments"])
    assert ran.result == second.messages[2]["parts"][0]["response"]
    assert first.end <= ran.start
    parents = {span.parent for span in spans}
    assert parents - {span.id for span in spans} == {None}
    assert [span.name for span in spans if span.kind == "step" and span.id not in parents] == []


async def test_protobuf_gzip_and_chunks_give_the_same_as_json(rig):
    document = sample("pydantic-ai", await rig.turn())
    for scope in document["resourceSpans"][0]["scopeSpans"]:
        for each in scope["spans"]:
            for key in ("traceId", "spanId", "parentSpanId"):
                each[key] = base64.b64encode(bytes.fromhex(each[key])).decode()
    body = gzip.compress(json_format.ParseDict(document, ExportTraceServiceRequest()).SerializeToString())
    url = rig.url.replace("127.0.0.1", "localhost")
    response = await rig.post(url, content=iter([body[:9], body[9:]]), headers={**PROTOBUF, "content-encoding": "gzip"})
    assert (response.status_code, response.content) == (200, b"")
    assert as_history(model_calls(rig.session)[1].messages) == WEATHER


async def test_both_loopback_addresses_answer_and_other_signals_are_dropped(rig):
    hosts = ["127.0.0.1"]
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        hosts.append("[::1]")
    except OSError:
        pass
    for host in hosts:
        for signal in ("metrics", "logs"):
            response = await rig.post(f"http://{host}:{rig.client.port}/v1/{signal}", content=b"x", headers=PROTOBUF)
            assert response.status_code == 200
    assert rig.notices == []


async def test_a_bad_request_is_refused_and_told_of_once_and_the_next_is_taken(rig, monkeypatch):
    monkeypatch.setattr(receiver, "MAX_BODY_BYTES", 5000)
    trace, root = ids(await rig.turn())
    good = json.dumps(batch(span(trace, 1, root, MODEL)))
    zipped = {**JSON, "content-encoding": "gzip"}
    cases = [
        (403, good, {**JSON, "host": "example.test"}),
        (403, good, {**JSON, "origin": "https://example.test"}),
        (415, good, {"content-type": "text/plain"}),
        (415, good, {**JSON, "content-encoding": "br"}),
        (413, b" " * 5001, JSON),
        (413, iter([b" " * 3000] * 2), JSON),
        (413, gzip.compress(b" " * 10**6), zipped),
        (400, good, zipped),
        (400, gzip.compress(good.encode())[:-12], zipped),
        (400, b"\xff\xff\xff", PROTOBUF),
        (400, "[" * 4000, JSON),
        (400, "[]", JSON),
        (400, '{"resourceSpans": 3}', JSON),
        (400, json.dumps(batch(span("abcd", 1))), JSON),
    ]
    for status, content, headers in cases:
        assert (await rig.post(content=content, headers=headers)).status_code == status, (content, headers)
    assert (await rig.post(rig.url.removesuffix("v1/traces"), content=good, headers=JSON)).status_code == 404
    assert spans_of(rig.session) == []
    assert len(rig.notices) == len(set(rig.notices))
    assert "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT with /v1/traces" in rig.notices[-1]
    await rig.export(json.loads(good))
    assert len(model_calls(rig.session)) == 1


async def test_plumbing_stays_only_if_it_fails_or_holds_something_and_the_users_own_spans_stay(rig):
    trace, root = ids(await rig.turn())
    exception = {"exception.type": "KeyError", "exception.message": "'x'", "exception.stacktrace": "Traceback…"}
    events = [{"name": "exception", "attributes": pairs(exception)}]
    await rig.export(
        batch(
            span(trace, 1, 9, name="fastapi.endpoint"),
            span(trace, 2, 9, name="fastapi.dependencies"),
            span(trace, 3, 9, name="POST /agent http send"),
            span(trace, 4, 9, name="fastapi.serialization", status={"code": 2}, events=events),
            span(trace, 5, 9, TOOL, name="paused", events=events),
            span(trace, 9, root, name="POST /agent", kind=2),
        )
    )
    await rig.export(batch(span(trace, 6, 1, name="SELECT orders")))
    spans = by_number(rig.session)
    assert sorted(spans) == [1, 4, 5, 6, 9]
    assert (spans[4].error, spans[4].traceback, spans[5].error) == ("KeyError: 'x'", "Traceback…", "")
    assert (spans[6].kind, spans[6].parent, spans[9].parent) == ("step", span_id(1), None)


async def test_a_call_that_two_libraries_report_counts_once_and_a_gap_is_noted(rig):
    trace, root = ids(await rig.turn())
    prompt = {"gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "half \ud83d"}]}]}
    apart = {"gen_ai.usage.cache_read.input_tokens": 100, "gen_ai.provider.name": "aws.bedrock"}
    await rig.export(batch(span(trace, 1, 2, MODEL | apart, droppedAttributesCount=3), span(trace, 2, 3, name="retry")))
    (call,) = model_calls(rig.session)
    assert "did not send" in call.note
    await rig.export(batch(span(trace, 3, root, MODEL | prompt, name="half \ud83d")))
    assert model_calls(rig.session) == [call]
    assert (call.tokens, call.provider) == (Tokens(107, cached=100), "aws")
    assert as_history(call.messages) == [["user", "half \ud83d"]]
    assert "did not send" not in call.note and "left out 3" in call.note


async def test_late_spans_reach_their_own_turn_and_session(rig):
    first, second = await rig.turn(), await rig.turn()
    other = Session(OtlpClient(rig.backend, rig.client.port))
    await other.send("hi")
    for number, traceparent in enumerate([rig.backend.traceparents[-1], second, first], start=1):
        await rig.export(batch(span(ids(traceparent)[0], number, None, MODEL)))
    assert [list(turn.spans) for turn in rig.session.spans.turns] == [[span_id(3)], [span_id(2)]]
    assert list(by_number(other)) == [1]
    await other.aclose()
    await rig.export(batch(span(ids(first)[0], 4, None, MODEL)))
    assert len(model_calls(rig.session)) == 3


async def test_spans_without_our_traceparent_are_tied_by_their_ids_and_never_guessed_between_runs(rig):
    (one, two), moment = await rig.overlapping_turns("call-1", "call-2")
    await rig.export(batch(span("01" * 16, 1, 2, MODEL, start=moment), span("03" * 16, 5, None, MODEL, start=moment)))
    await rig.export(
        batch(
            span("01" * 16, 2, None, AGENT | {"gen_ai.conversation.id": one.thread_id}, start=moment),
            span("02" * 16, 3, 6, name="SELECT", start=moment),
            span("02" * 16, 4, 6, TOOL | {"gen_ai.tool.call.id": "call-2"}, start=moment),
        )
    )
    assert (sorted(by_number(one)), sorted(by_number(two))) == ([1, 2], [3, 4])
    assert "conversation id" in by_number(one)[1].note
    assert "tool call's id" in by_number(two)[4].note


async def test_time_alone_ties_only_an_agents_spans_to_the_only_run(rig):
    (session,), moment = await rig.overlapping_turns("hi")
    await rig.export(
        batch(
            span("01" * 16, 1, None, MODEL, start=moment),
            span("02" * 16, 2, None, name="GET /health", start=moment),
            span("03" * 16, 3, None, MODEL, start=moment - 60),
        )
    )
    assert list(by_number(session)) == [1]
    assert "time alone" in by_number(session)[1].note

    (session,), moment = await rig.overlapping_turns("hi")
    ours = span(ids(rig.backend.traceparents[-1])[0], 5, None, MODEL)
    await rig.export(batch(span(OTHER_TRACE, 4, None, MODEL, start=moment), ours))
    assert list(by_number(session)) == [5]


async def test_only_otel_adds_a_traceparent_and_the_users_own_is_sent_and_followed():
    own = f"00-{OTHER_TRACE}-{'cd' * 8}-01"
    with stress_backend() as server:
        plain = Session(HttpClient(server.url))
        traced = Session(OtlpClient(HttpClient(server.url), 0))
        given = Session(OtlpClient(HttpClient(server.url, headers={"TraceParent": own}), 0, traceparent=own))
        sent = []
        for session in (traced, traced, plain, given, given):
            await session.send("hello")
            sent.append(server.last[0].get("traceparent"))
        assert sent[0] != sent[1] and sent[0].endswith("-01") and len(sent[0]) == len(own)
        assert sent[2:] == [None, own, own]
        for session in (plain, traced, given):
            await session.aclose()

    rig = Rig(traceparent=own)
    (first,), early = await rig.overlapping_turns("hi")
    (second,), late = await rig.overlapping_turns("hi")
    await rig.export(batch(span(OTHER_TRACE, 1, "cd" * 8, start=early), span(OTHER_TRACE, 2, "cd" * 8, start=late)))
    await rig.client.aclose()
    assert (list(by_number(first)), list(by_number(second))) == ([1], [2])


async def test_waiting_ends_with_the_top_span_and_is_not_repeated_in_vain(rig, monkeypatch):
    await rig.turn()
    monkeypatch.setattr(otlp_client, "LATE_SECONDS", 0.01)
    await rig.client.wait_for_spans([rig.session.last_run.id])
    assert "No span came" in rig.notices[0]
    monkeypatch.setattr(otlp_client, "LATE_SECONDS", 600)
    trace, root = ids(await rig.turn())
    await rig.client.wait_for_spans([rig.session.last_run.id])

    await rig.export(batch(span(trace, 1, 2, MODEL), span(trace, 3, root, name="POST /agent", kind=2)))
    waiting = asyncio.create_task(rig.client.wait_for_spans([rig.session.last_run.id]))
    await rig.export(batch())
    assert not waiting.done()
    await rig.export(batch(span(trace, 2, 3, AGENT)))
    await waiting
    assert (sorted(by_number(rig.session)), len(rig.notices)) == ([1, 2, 3], 1)


async def test_what_is_kept_is_bounded(rig, monkeypatch):
    monkeypatch.setattr(tree, "MAX_SPANS", 3)
    monkeypatch.setattr(matching, "_HELD_SPANS", 2)
    monkeypatch.setattr(matching, "_KEPT_RUNS", 1)
    (session,), moment = await rig.overlapping_turns("hi")
    await rig.export(batch(*(span(OTHER_TRACE, number, 9, start=moment) for number in range(1, 6))))
    await rig.export(batch(span(OTHER_TRACE, 9, None, AGENT, start=moment)))
    assert sorted(by_number(session)) == [4, 5, 9]

    forgotten, _, kept = [ids(await rig.turn())[0] for _ in range(3)]
    await rig.export(batch(span(forgotten, 9), *(span(kept, number) for number in range(1, 9))))
    assert sorted(by_number(rig.session)) == [1, 2, 3, 4]
    assert "left out" in by_number(rig.session)[4].note


async def test_it_is_a_conforming_client_that_frees_its_port_and_names_one_in_use():
    def script(input):
        run_ids = {"threadId": input.thread_id, "runId": input.run_id}
        return [STARTED | run_ids, *text("a", "b"), FINISHED | run_ids]

    client = OtlpClient(ScriptedClient(*[script] * 9), 0)
    await check_client(client)
    await client.aclose()
    with socket.create_server(("127.0.0.1", client.port)), pytest.raises(UsageError, match="--otel 14318"):
        OtlpClient(ScriptedClient(), client.port)


ODD_VALUES = [None, "", "text", "[", -1, 1.5, True, [], {}, [None], [[1]], {"type": 3}, {"parts": 1}, [{"text": {}}]]


def spoil(value, rng):
    """Return JSON data with a few of its values, at any depth, replaced or left out."""
    if rng.random() < 0.06:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: spoil(item, rng) for key, item in value.items() if rng.random() > 0.04}
    if isinstance(value, list):
        return [spoil(item, rng) for item in value]
    return value


def spoil_attributes(holder, rng):
    attributes = {}
    for pair in holder.get("attributes", []):
        (value,) = pair["value"].values()
        is_json = isinstance(value, str) and value.startswith(("[", "{"))
        attributes[pair["key"]] = json.loads(value) if is_json else value
    holder["attributes"] = pairs({key: spoil(value, rng) for key, value in attributes.items()})


@pytest.mark.parametrize("name", [path.stem for path in sorted(SAMPLES.iterdir())])
async def test_any_values_in_any_order_lose_no_span_and_count_no_call_twice(rig, name):
    for seed in range(12):
        rng = random.Random(seed)
        document = sample(name, await rig.turn())
        batches = []
        wanted = set()
        for scope in document["resourceSpans"][0]["scopeSpans"]:
            for each in scope["spans"]:
                for holder in [each, *each.get("events", [])]:
                    spoil_attributes(holder, rng)
                if scope["scope"]["name"] != "fastapi" and each["name"] not in (
                    "execute_event_loop_cycle",
                    "invocation",
                    "call_llm",
                ):
                    wanted.add(each["spanId"])
                batches.append(batch(each, scope=scope["scope"]["name"]))
        rng.shuffle(batches)
        for half in (batches[::2], batches[1::2]):
            await rig.export({"resourceSpans": [each["resourceSpans"][0] for each in half]})
        turn = rig.session.spans.turns[-1]
        assert wanted <= turn.spans.keys(), seed
        assert len(turn.model_calls()) <= 2, seed


async def test_each_of_a_series_of_long_prompts_is_read_whole(rig):
    def said(*texts):
        return [{"role": "user", "parts": [{"type": "text", "content": text}]} for text in texts]

    history = said(*(f"message {number} é" for number in range(600)))
    prompts = [history, history + said("more", "half \ud83d"), history[:500] + said("other"), history[1:]]
    for number, prompt in enumerate(prompts, start=1):
        trace, _ = ids(await rig.turn())
        await rig.export(batch(span(trace, number, None, MODEL | {"gen_ai.input.messages": prompt})))
    assert [call.sent.to_list() for call in model_calls(rig.session)] == prompts
