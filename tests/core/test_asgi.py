import asyncio
import json
import signal
import socket
import subprocess
import sys
import threading

import httpx
import pytest

from gentui_core import Emitter, HttpClient, Session, TransportError, UsageError
from gentui_core.testing import ScriptedClient, check_client
from gentui_core.transport.asgi import create_app
from gentui_core.transport.serve import serve
from tests.support.serving import DEADLINE, serving

INPUT = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "hi"}]}
JSON = {"content-type": "application/json"}


class Endless:
    """Starts a run, then stays silent or never draws breath."""

    def __init__(self, flood=False):
        self.flood = flood
        self.closed = threading.Event()

    async def run(self, input):
        try:
            yield Emitter(input).start()[0]
            while self.flood:
                yield {"type": "CUSTOM", "name": "more", "value": 1}
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            self.closed.set()

    async def aclose(self):
        pass


@pytest.mark.parametrize("path", ["/agent", "/invocations"])
async def test_a_served_client_is_a_client(path):
    inner = ScriptedClient("Hello")
    with serving(create_app(inner)) as url:
        await check_client(HttpClient(url + path))
        assert not inner.closed
    assert inner.closed


async def test_awkward_text_and_frames_with_line_breaks_arrive_whole():
    text = "a\u2028b\x85c\r\n\ud83d"

    def echo(input):
        emit = Emitter(input)
        pretty = json.dumps({"type": "STATE_SNAPSHOT", "snapshot": {"a": None}}, indent=2).replace("\n", "\r\n")
        return [emit.start(), pretty, emit.text(input.messages[-1].content), emit.finish()]

    with serving(create_app(ScriptedClient(echo))) as url:
        session = Session(HttpClient(f"{url}/agent"))
        await session.send(text)
        await session.aclose()
    assert session.conversation.messages[-1].text == text
    assert session.conversation.state == {"a": None}


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ValueError("bad s3cret-token"), "ValueError: bad [redacted]"),
        (SystemExit(3), "SystemExit: 3"),
        (TransportError("No model", fix="Start it."), "No model\nStart it."),
        (asyncio.CancelledError(), "The server stopped the run."),
    ],
)
async def test_an_exception_becomes_run_error(error, message, caplog):
    def failing(input):
        emit = Emitter(input)
        return [emit.start(), emit.text("So far"), error]

    with serving(create_app(ScriptedClient(failing, "Back"), token="s3cret-token")) as url:
        session = Session(HttpClient(f"{url}/agent", token="s3cret-token"))
        run = await session.send("hi")
        assert run.error.detail == message
        assert session.conversation.messages[-1].text == "So far"
        assert (await session.send("again")).status == "success"
        await session.aclose()
    assert not session.warnings
    assert "s3cret-token" not in caplog.text


@pytest.mark.parametrize("flood", [False, True])
def test_a_disconnect_closes_the_run(flood):
    client = Endless(flood)
    with serving(create_app(client)) as url, httpx.Client(base_url=url, timeout=DEADLINE) as http:
        assert http.get("/ping").json() == {"status": "Healthy"}
        with http.stream("POST", "/agent", json=INPUT) as response:
            lines = response.iter_lines()
            assert "RUN_STARTED" in next(lines)
            assert http.get("/ping").json() == {"status": "HealthyBusy"}
            assert not client.closed.is_set()
        assert client.closed.wait(DEADLINE)
        assert http.get("/ping").json() == {"status": "Healthy"}


def test_a_silent_run_gets_keep_alives():
    with (
        serving(create_app(Endless(), keep_alive=0.01)) as url,
        httpx.stream("POST", f"{url}/agent", json=INPUT, timeout=DEADLINE) as response,
    ):
        lines = filter(None, response.iter_lines())
        assert [next(lines) for _ in range(3)][1:] == [": keep-alive"] * 2


@pytest.mark.parametrize(
    ("body", "headers", "status", "says"),
    [
        (b"{", JSON, 400, "not JSON"),
        (b"\xff\xfe\xfd", JSON, 400, "not JSON"),
        (b"[]", JSON, 422, "body"),
        (b'{"threadId": "t", "messages": []}', JSON, 422, "runId"),
        (json.dumps(INPUT), {"content-type": "text/plain"}, 415, "application/json"),
        (b" " * 2000, JSON, 413, "larger than"),
        ([b" " * 600] * 2, JSON, 413, "larger than"),
    ],
    ids=["cut", "binary", "list", "field", "type", "declared size", "chunked size"],
)
def test_a_bad_request_is_refused_with_its_reason(body, headers, status, says):
    client = ScriptedClient("Hello")
    with serving(create_app(client, max_request_bytes=1000)) as url:
        response = httpx.post(f"{url}/agent", content=body, headers=headers, timeout=DEADLINE)
    assert response.status_code == status
    assert says in response.text
    assert not client.inputs


def test_a_port_in_use_names_the_fix():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match="--port"):
        serve(ScriptedClient("Hello"), port=taken.getsockname()[1])


@pytest.mark.parametrize("package", ["fastapi", "uvicorn"])
def test_a_missing_extra_names_the_fix(package):
    code = f"import sys; sys.modules['{package}'] = None; import gentui_core.transport.serve"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert f"Serving needs {package}" in result.stderr
    assert "`server` extra" in result.stderr


SERVER = """
import asyncio
from gentui_core import Emitter
from gentui_core.transport.serve import serve

class Waiting:
    async def run(self, input):
        try:
            yield Emitter(input).start()[0]
            await asyncio.Event().wait()
        finally:
            print("run closed", flush=True)

    async def aclose(self):
        print("client closed", flush=True)

serve(Waiting(), port=0, on_ready=lambda url: print(url, flush=True))
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_runs_then_the_client(stop):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=pipe, stderr=pipe, text=True) as server:
        try:
            with httpx.stream("POST", server.stdout.readline().strip(), json=INPUT, timeout=DEADLINE) as response:
                lines = filter(None, response.iter_lines())
                next(lines)
                server.send_signal(stop)
                assert ["RUN_ERROR" in line for line in lines] == [True]
            assert server.communicate(timeout=DEADLINE) == ("run closed\nclient closed\n", "")
        finally:
            server.kill()
