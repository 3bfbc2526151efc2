"""A turn's time is the agent's. A sleep here is the fault that is planted: a slow agent, or a late event loop."""

import asyncio
import json
import sys
import threading
import time
from pathlib import Path

import pytest
from starlette.requests import Request

from gentui.suite import timing
from gentui.suite.timing import timed_turn
from gentui_agentcore import AgentCoreClient
from gentui_core import Emitter, HttpClient, ModelClient, Observer, Session
from gentui_core.adapter import stopwatch_for
from gentui_core.otlp.client import OtlpClient
from gentui_core.testing import ScriptedClient
from gentui_core.transport import connections
from tests.agentcore.runtime import ARN
from tests.support.serving import DEADLINE, serving


class Backend:
    """Answers as an agent or as a model, by the path. `before_end` runs between its first event and its last."""

    def __init__(self):
        self.before_end = lambda: None
        self.has_ended = threading.Event()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = await Request(scope, receive).json()
        if "model" in request:
            first = {"choices": [{"delta": {"content": "Hello"}}]}
            last = {"choices": [{"delta": {}, "finish_reason": "stop"}]}
        else:
            ids = {"threadId": request["threadId"], "runId": request["runId"]}
            first = {"type": "RUN_STARTED", **ids}
            last = {"type": "RUN_FINISHED", **ids}
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"text/event-stream")]})
        await send({"type": "http.response.body", "body": f"data: {json.dumps(first)}\n\n".encode(), "more_body": True})
        await asyncio.to_thread(self.before_end)
        await send({"type": "http.response.body", "body": f"data: {json.dumps(last)}\n\n".encode()})
        self.has_ended.set()


@pytest.fixture(scope="module")
def served_backend():
    backend = Backend()
    with serving(backend) as backend.url:
        yield backend


@pytest.fixture
def backend(served_backend, monkeypatch):
    served_backend.before_end = lambda: None
    served_backend.has_ended.clear()
    monkeypatch.setenv("AWS_ENDPOINT_URL", served_backend.url)
    monkeypatch.setenv("OPENAI_BASE_URL", served_backend.url)
    return served_backend


@pytest.fixture(params=["http", "otel", "model", "agentcore"])
async def client(request, backend):
    makers = {
        "http": lambda: HttpClient(backend.url),
        "otel": lambda: OtlpClient(HttpClient(backend.url), 0),
        "model": lambda: ModelClient("openai://scripted", token="dummy"),
        "agentcore": lambda: AgentCoreClient(ARN),
    }
    client = makers[request.param]()
    yield client
    await client.aclose()


async def take(session, limit):
    async with timed_turn(session, limit) as turn:
        run = await session.send("hi")
    return run.status, turn.seconds


def block_loop_at_first_event(session, block):
    class Blocker(Observer):
        def event(self, event):
            stop_observing()
            block()

    stop_observing = session.observe(Blocker())


def answer(input):
    emit = Emitter(input)
    return emit.start() + emit.finish()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells when a socket received its data")
async def test_an_answer_that_came_in_time_passes_however_late_it_is_read(client, backend):
    loop_is_blocked = threading.Event()
    backend.before_end = lambda: loop_is_blocked.wait(DEADLINE)

    def block():
        loop_is_blocked.set()
        assert backend.has_ended.wait(DEADLINE)
        time.sleep(0.6)

    session = Session(client)
    block_loop_at_first_event(session, block)
    status, seconds = await take(session, limit=0.6)
    assert status == "success"
    assert seconds < 0.6


async def test_a_slow_agent_gains_nothing_from_a_late_loop(client, backend):
    backend.before_end = lambda: time.sleep(0.1)

    def block():
        assert backend.has_ended.wait(DEADLINE)
        time.sleep(0.05)

    session = Session(client)
    block_loop_at_first_event(session, block)
    _, seconds = await take(session, limit=0.05)
    assert seconds >= 0.1


async def test_a_silent_agent_is_stopped_at_the_limit(client, backend):
    is_stopped = threading.Event()
    backend.before_end = lambda: is_stopped.wait(DEADLINE)
    status, seconds = await take(Session(client), limit=0.05)
    is_stopped.set()
    assert status == "stopped"
    assert seconds >= 0.05


def write_suite(url, turn):
    Path("suite.yaml").write_text(json.dumps({"target": url, "tests": [{"name": "it", "turns": [turn]}]}))


def test_building_the_http_client_counts_in_no_verdict_or_report(gentui, backend, monkeypatch):
    build = connections.ConnectionPool

    def build_slowly(new_transport):
        time.sleep(1)
        return build(new_transport)

    monkeypatch.setattr(connections, "ConnectionPool", build_slowly)
    write_suite(backend.url, {"say": "hi", "expect": {"max_seconds": 1}})
    assert gentui("test", "suite.yaml", "--repeat", 50, "--jobs", 50, "--json", "out.json").code == 0
    (test,) = json.loads(Path("out.json").read_text())["tests"]
    assert [0 < attempt["seconds"] < 1 for attempt in test["attempts"]] == [True] * 50


def test_an_answer_that_comes_just_after_the_default_limit_fails(gentui, backend, monkeypatch):
    monkeypatch.setattr(timing, "_CATCH_UP_PAUSES", 100_000)
    backend.before_end = lambda: time.sleep(0.06)
    write_suite(backend.url, {"say": "hi"})
    result = gentui("test", "suite.yaml", "--max-seconds", 0.05)
    assert result.code == 1
    assert "it took" in result.out


async def test_all_the_work_of_a_client_that_wraps_another_is_timed(backend):
    inner = HttpClient(backend.url)

    async def prepare_then_ask(input):
        await asyncio.sleep(0.05)
        async for frame in inner.run(input):
            yield frame
        await asyncio.sleep(0.05)

    _, seconds = await take(Session(ScriptedClient(prepare_then_ask)), limit=DEADLINE)
    await inner.aclose()
    assert seconds >= 0.1


async def test_the_runs_of_a_turn_share_its_limit():
    async def slow(input):
        await asyncio.sleep(0.04)
        yield answer(input)

    session = Session(ScriptedClient(slow))
    async with timed_turn(session, 0.1) as turn:
        while (await session.send("again")).status == "success":
            assert len(session.runs) < 50
    assert turn.seconds >= 0.1


async def test_an_endless_reply_is_stopped_and_does_not_hold_other_tests_back():
    async def endless(input):
        emit = Emitter(input)
        yield emit.start()
        while True:
            yield emit.text("more ")

    flooded = Session(ScriptedClient(endless))
    flood = asyncio.create_task(take(flooded, limit=DEADLINE))
    status, _ = await take(Session(ScriptedClient(endless)), limit=0.05)
    assert status == "stopped"
    assert flooded.busy
    flooded.stop()
    await flood


async def test_turns_that_never_wait_do_not_overlap_and_those_that_wait_all_do():
    open_runs = set()
    overlaps = []
    barrier = asyncio.Barrier(50)

    async def busy(input):
        open_runs.add(input.run_id)
        for _ in range(10):
            await asyncio.sleep(0)
        overlaps.append(len(open_runs))
        open_runs.remove(input.run_id)
        yield answer(input)

    async def meet(input):
        await barrier.wait()
        yield answer(input)

    for script in (busy, meet):
        client = ScriptedClient(script)
        results = await asyncio.gather(*(take(Session(client), DEADLINE) for _ in range(50)))
        assert {status for status, _ in results} == {"success"}
    # If this fails on a new Python, asyncio has renamed the private attribute that `gentui_host/idle.py` reads.
    assert overlaps == [1] * 50


class OneAtATime:
    """A Client with a queue of its own. With `is_stuck`, nothing ever leaves it."""

    def __init__(self, is_stuck=False):
        self._slots = asyncio.Semaphore(0 if is_stuck else 1)

    async def run(self, input):
        stopwatch = stopwatch_for(self)
        stopwatch.hold()
        async with self._slots:
            stopwatch.start()
            await asyncio.Event().wait()
            yield


async def test_a_request_may_wait_in_its_client_for_as_long_as_other_turns_go_on(monkeypatch):
    monkeypatch.setattr(timing, "_HELD_SECONDS", 0)
    client = OneAtATime()
    slow = asyncio.create_task(take(Session(client), limit=0.3))
    queued = asyncio.create_task(take(Session(client), limit=0.05))
    done, _ = await asyncio.wait([slow, queued], return_when=asyncio.FIRST_COMPLETED)
    assert slow in done
    await queued


async def test_a_request_that_never_leaves_its_client_is_stopped(monkeypatch):
    monkeypatch.setattr(timing, "_HELD_SECONDS", 0.05)
    status, seconds = await take(Session(OneAtATime(is_stuck=True)), limit=0.01)
    assert status == "stopped"
    assert seconds >= 0.05
