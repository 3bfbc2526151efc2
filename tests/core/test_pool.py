"""Many requests at once, through one Client."""

import asyncio

import httpx
import pytest

from gentui_core import Emitter, HttpClient, Session
from gentui_core.testing import ScriptedClient
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving

AT_ONCE = 30


@pytest.fixture
def built(monkeypatch):
    """The httpx clients and transports that are made, by their class."""
    classes = []

    def counting(cls):
        original = cls.__init__

        def init(self, *arguments, **options):
            classes.append(cls)
            original(self, *arguments, **options)

        return init

    for cls in (httpx.AsyncClient, httpx.AsyncHTTPTransport):
        monkeypatch.setattr(cls, "__init__", counting(cls))
    return classes


async def test_parallel_runs_share_one_http_client_and_reuse_its_connections(built, monkeypatch):
    monkeypatch.setattr("gentui_core.transport.http._KEEP_ALIVE_SECONDS", 60)
    barrier = asyncio.Barrier(AT_ONCE)
    ports = set()

    async def meet(input):
        await barrier.wait()
        emit = Emitter(input)
        yield emit.start() + emit.finish()

    agent = create_app(ScriptedClient(meet))

    async def app(scope, receive, send):
        if scope["type"] == "http":
            ports.add(scope["client"][1])
        await agent(scope, receive, send)

    with serving(app) as url:
        client = HttpClient(f"{url}/agent")
        for _ in range(2):
            runs = await asyncio.gather(*(Session(client).send("hi") for _ in range(AT_ONCE)))
            assert {run.status for run in runs} == {"success"}
        await client.aclose()
    assert built.count(httpx.AsyncClient) == 1
    assert len(ports) == AT_ONCE


async def test_a_run_that_is_refused_or_cannot_connect_gives_its_transport_back(built):
    with serving(create_app(ScriptedClient("hi"))) as url:
        session = Session(HttpClient(f"{url}/no-such-path"))
        refused = [await session.send("hi") for _ in range(2)]
    unreachable = [await session.send("hi") for _ in range(2)]
    await session.aclose()
    assert [run.error.kind for run in refused + unreachable] == ["transport"] * 2 + ["unreachable"] * 2
    assert built.count(httpx.AsyncHTTPTransport) == 1


async def test_a_cookie_that_one_response_sets_goes_with_later_requests():
    agent = create_app(ScriptedClient("hi"))
    received = []

    async def app(scope, receive, send):
        async def send_with_cookie(message):
            if message["type"] == "http.response.start" and len(received) == 1:
                message["headers"] = [*message["headers"], (b"Set-Cookie", b"server=7")]
            await send(message)

        if scope["type"] == "http":
            received.append(dict(scope["headers"]).get(b"cookie"))
        await agent(scope, receive, send_with_cookie)

    with serving(app) as url:
        session = Session(HttpClient(f"{url}/agent"))
        for _ in range(3):
            await session.send("hi")
        await session.aclose()
    assert received == [None, b"server=7", b"server=7"]
