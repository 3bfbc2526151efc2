import json
import threading

import pytest

from gentui_core import HttpClient, Observer, ProtocolError, Session, UsageError
from gentui_core.testing import check_client
from gentui_core.transport.sse import MAX_EVENT_BYTES, read_sse
from tests.support.events import STARTED, run, text, tool
from tests.support.stress import Page, closed_port, stress_backend

SECRET = "sk-very-secret"


async def one_turn(url, message="turn 1", **options):
    session = Session(HttpClient(url, **options))
    await session.send(message)
    await session.aclose()
    return session


async def test_it_conforms():
    with stress_backend() as server:
        await check_client(HttpClient(server.url))


async def test_the_request():
    with stress_backend() as server:
        session = await one_turn(server.url, "héllo \udc80", token=f"{SECRET}\n", headers={"X-Org": "acme"})
    headers, body = server.last
    assert (headers["authorization"], headers["x-org"], headers["content-type"]) == (
        f"Bearer {SECRET}",
        "acme",
        "application/json",
    )
    assert body.keys() == {
        "threadId",
        "runId",
        "protocolVersion",
        "state",
        "messages",
        "tools",
        "context",
        "forwardedProps",
    }
    assert (body["threadId"], body["messages"][0]["content"]) == (session.thread_id, "héllo \udc80")


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (Page(401, f"bad token {SECRET}"), ["HTTP 401", "bad token [redacted]", "--token"]),
        (Page(404, "nope"), ["HTTP 404", "nope", "/agent", "/agui", "/run", "/api/copilotkit/agent/default/run"]),
        (Page(422, '{"detail": "tools missing"}'), ["HTTP 422", "tools missing", "RunAgentInput"]),
        (Page(500, "x" * 100_000), ["HTTP 500", "the rest of the body is left out", "log"]),
        (Page(307, "", (("location", "/agent/"),)), ["HTTP 307", "redirects to /agent/"]),
        (Page(200, "<html>", (("content-type", "text/html"),)), ["text/html, not an event stream", "<html>"]),
        ([STARTED, None], ["cut short"]),
        ([STARTED], ["cut short", "no RUN_FINISHED"]),
    ],
    ids=range(8),
)
async def test_a_failure_says_what_happened_and_what_to_do(page, words):
    with stress_backend(lambda request: page) as server:
        error = (await one_turn(f"{server.url}?api_key=hidden-key", token=SECRET)).last_run.error
    assert [word for word in words if word not in str(error)] == []
    assert error.fix and SECRET not in str(error) and "hidden-key" not in str(error)
    assert server.count == 1


@pytest.mark.parametrize("page", [[None], [STARTED, None], [STARTED]], ids=["broken at once", "broken later", "closed"])
async def test_a_stream_that_ends_before_its_run_is_of_the_kind_cut_short(page):
    with stress_backend(lambda request: page) as server:
        error = (await one_turn(server.url)).last_run.error
    assert error.kind == "cut-short"


async def test_each_body_is_what_the_protocols_own_models_would_write():
    class Inputs(Observer):
        def request(self, input):
            expected.append(input.model_dump(mode="json", by_alias=True))

    parts = [{"type": "image", "source": {"type": "url", "value": "x"}, "metadata": {"k": None}}]
    replies = [run(*tool("f", {}, parts), *text("a", id="m")), run(*text("b", id="m")), run(*text("c"))]
    expected, received = [], []
    with stress_backend(lambda request: received.append(request) or replies[len(received) % 3 - 1]) as server:
        session = Session(HttpClient(server.url))
        session.observe(Inputs())
        for message in "abc":
            await session.send(message)
        await session.retry()
        await session.aclose()
    assert received == expected


async def test_the_next_send_works_once_the_backend_is_back():
    port = closed_port()
    session = Session(HttpClient(f"http://127.0.0.1:{port}/agent"))
    assert "Connection refused" in str((await session.send("hello")).error)
    with stress_backend(port=port):
        assert (await session.retry()).status == "success"
    await session.aclose()


async def test_silence_ends_a_run_only_if_a_timeout_is_set():
    never = threading.Event()
    with stress_backend(lambda request: [STARTED, never]) as server:
        assert "silent for 0.5 s" in str((await one_turn(server.url, timeout=0.5)).last_run.error)
        never.set()


async def test_an_event_past_the_limit_is_refused_and_what_came_before_is_kept():
    flood = [b"data: ", *[b"x" * 2**20] * (MAX_EVENT_BYTES // 2**20 + 2)]
    with stress_backend(lambda request: [STARTED, *text("kept"), *flood]) as server:
        session = await one_turn(server.url)
    assert "larger than 32 MB" in str(session.last_run.error)
    assert session.conversation.messages[-1].text == "kept"


@pytest.mark.parametrize(
    "options",
    [{"url": "localhost:80"}, {"url": "http://h:99999"}, {"token": f"{SECRET}\nX: y"}, {"headers": {"a b": "c"}}],
)
def test_what_cannot_be_sent_is_refused_without_repeating_a_secret(options):
    with pytest.raises(UsageError) as refusal:
        HttpClient(**{"url": "http://127.0.0.1/", **options})
    assert SECRET not in str(refusal.value)


async def data_in(*chunks, **options):
    async def body():
        for chunk in chunks:
            yield chunk

    return [event.data async for event in read_sse(body(), **options)]


async def test_the_corners_of_server_sent_events():
    stream = "\ufeffdata: a\u2028b\u0085\n\nid: 1\n: ping\r\n\r\n: ping\n\n".encode()
    stream += "data: c\r\ndata:d\r\n\r\ndata: é\r\rdata: last".encode()
    expected = ["a\u2028b\u0085", "c\nd", "é", "last"]
    assert await data_in(stream) == expected
    assert await data_in(*(stream[index : index + 1] for index in range(len(stream)))) == expected


async def test_the_limit_is_on_one_event_not_on_the_stream():
    frames = [f"data: {json.dumps(frame)}\n\n".encode() for frame in run(*text(*"abcdefghij"))]
    assert len(await data_in(*frames, limit=100)) == len(frames)
    with pytest.raises(ProtocolError):
        await data_in(b"data: " + b"x" * 60, b"x" * 60, limit=100)
