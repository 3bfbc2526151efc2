"""How a stored thread grows, at 200 turns against 20, when the backend repeats the history in every turn.

`snapshots` is a scripted, traced backend on loopback that ends each turn with a MESSAGES_SNAPSHOT. `reopened` is the
same with a new Session for every ten turns. `uv_agent` is one of uv-agent's threads. With TEST_ALL_BACKENDS=1,
`langgraph` is the real adapter, whose spans come over OTLP. It is slow, so one thread gives both of its sizes.
"""

import asyncio
import os
import tempfile
import time
from contextlib import aclosing, chdir, closing, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from unittest import mock

from gentui_core import HttpClient, Observer, Session
from gentui_core.adapter import Tracer
from gentui_core.conversation.records import Received
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.otlp.client import OtlpClient
from tests.benchmarks.in_turns import medians_in_turns
from tests.hosting.environments import ALL_BACKENDS
from tests.interop.test_otel import start as start_server
from tests.support.events import event, text
from tests.support.stress import stress_backend
from tests.support.traces import model_calls
from tests.uv_agent.harness import KEY, settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say
from uv_agent import UvAgentClient

FEW = 20
MANY = 200


def reply_to(turn):
    return " ".join(f"word{turn % 10}{number}" for number in range(110))


def with_snapshot(request):
    turn = len(request["messages"]) // 2
    reply = {"id": f"reply-{turn}", "role": "assistant", "content": reply_to(turn)}
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    snapshot = event("MESSAGES_SNAPSHOT", messages=[*request["messages"], reply])
    return [
        event("RUN_STARTED", **ids),
        *text(reply["content"], id=reply["id"]),
        snapshot,
        event("RUN_FINISHED", **ids),
    ]


class TracedClient(HttpClient):
    """Reports a model call with the whole history for each run."""

    async def run(self, input):
        messages = [
            {"role": each.role, "parts": [{"type": "text", "content": each.content}]} for each in input.messages
        ]
        Tracer().start("model", "m", describe=lambda: {"messages": messages}).end()
        async with aclosing(super().run(input)) as frames:
            async for frame in frames:
                yield frame


class FrameDigest(Observer):
    def __init__(self):
        self.digest = sha256()

    def record(self, record):
        if isinstance(record, Received):
            self.digest.update(record.data.encode() + b"\0")

    def check_against(self, path):
        """Assert that the journal gives back each frame as it came."""
        stored = FrameDigest()
        recording = read_journal(path)
        for record in recording.records:
            stored.record(record)
        assert (stored.digest.digest(), recording.damaged) == (self.digest.digest(), 0)


async def scripted_bytes(url, path, turns, turns_in_a_session):
    arrived = FrameDigest()
    for _ in range(turns // turns_in_a_session):
        session = Session(TracedClient(url))
        with closing(Journal(path)) as journal:
            recording = read_journal(path)
            journal.note_earlier(recording)
            session.restore(recording.records)
            session.observe(journal)
            session.observe(arrived)
            for _ in range(turns_in_a_session):
                assert (await session.send("And what about the next one?")).status == "success"
        await session.aclose()
    assert len(model_calls(session)) == turns
    arrived.check_against(path)
    return path.stat().st_size


def scripted(url, path, turns, turns_in_a_session=None):
    path.unlink(missing_ok=True)
    return asyncio.run(scripted_bytes(url, path, turns, turns_in_a_session or turns))


def reading_ms(path):
    began = time.process_time()
    read_journal(path)
    return 1000 * (time.process_time() - began)


async def langgraph_bytes(server, path):
    sizes = {}
    arrived = FrameDigest()
    session = Session(OtlpClient(HttpClient(f"{server.url}/agent"), server.otel_port))
    with closing(Journal(path)) as journal:
        session.observe(journal)
        session.observe(arrived)
        for turn in range(1, MANY + 1):
            run = await session.send("hello" if turn % 5 else "tool")
            assert run.status == "success"
            if turn in (FEW, MANY):
                await session.client.wait_for_spans([run.id])
                sizes["few" if turn == FEW else "many"] = path.stat().st_size
        await session.aclose()
    assert len(model_calls(session)) >= MANY
    arrived.check_against(path)
    return sizes


async def uv_agent_bytes(model, folder, turns):
    session = Session(UvAgentClient())
    for turn in range(turns):
        model.play(Say(reply_to(turn)))
        assert (await session.send("And what about the next one?")).status == "success"
    await session.aclose()
    (path,) = folder.glob("projects/*/threads/*.jsonl")
    size = path.stat().st_size
    path.unlink()
    return size


def uv_agent(folder):
    variables = {"HOME": str(folder), "UV_AGENT_HOME": str(folder / "state"), "TEST_MODEL_KEY": KEY}
    with ModelServer() as model, mock.patch.dict(os.environ, variables), chdir(folder):
        write(folder / "state/config.json", settings_for(model.url))
        return medians_in_turns(
            few=lambda: asyncio.run(uv_agent_bytes(model, folder / "state", FEW)),
            many=lambda: asyncio.run(uv_agent_bytes(model, folder / "state", MANY)),
        )


def growth(name, sizes):
    return {
        f"{name}_{FEW}_kb": sizes["few"] / 1000,
        f"{name}_{MANY}_kb": sizes["many"] / 1000,
        f"{name}_times": sizes["many"] / sizes["few"],
    }


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as temporary, stress_backend(with_snapshot) as server:
        folder = Path(temporary)
        few = partial(scripted, server.url, folder / "few.jsonl", FEW)
        many = partial(scripted, server.url, folder / "many.jsonl", MANY)
        figures = growth("snapshots", medians_in_turns(few=few, many=many))
        figures[f"read_{MANY}_ms"] = medians_in_turns(read=partial(reading_ms, folder / "many.jsonl"))["read"]
        figures |= growth("reopened", medians_in_turns(few=partial(few, 10), many=partial(many, 10)))
        (folder / "workspace").mkdir()
        figures |= growth("uv_agent", uv_agent(folder / "workspace"))
        if ALL_BACKENDS:
            with contextmanager(start_server)("langgraph", folder) as real:
                figures |= growth("langgraph", asyncio.run(langgraph_bytes(real, folder / "langgraph.jsonl")))
    return figures
