import asyncio
import socket
from pathlib import Path

import httpx
import pytest

from gentui_core import HttpClient, Session
from gentui_core.testing import ScriptedClient
from gentui_core.transport.asgi import create_app
from tests.interop.own_servers import STRANDS_FILE, listening
from tests.support.serving import serving

INPUT = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "hello"}]}


async def test_a_strands_file_has_an_agent_for_each_thread():
    async def talk(name):
        session = Session(HttpClient(url), send_history=False)
        for text in (f"{name}1", f"{name}2"):
            await session.send(text)
        await session.aclose()
        return session.conversation.messages[-1].text

    Path("agent.py").write_text(STRANDS_FILE)
    with listening("gentui", "serve", "agent.py:agent") as url:
        assert await asyncio.gather(*map(talk, "abcd")) == [f"{name}1 | {name}2" for name in "abcd"]


def test_a_suite_runs_against_a_strands_file(gentui):
    Path("agent.py").write_text(STRANDS_FILE)
    turns = "[{say: a, expect: {matches: ^a$}}, {say: make, answer: approve, expect: {contains: made it}}]"
    Path("s.yaml").write_text(f"target: agent.py:agent\ntests: [{{name: it, turns: {turns}}}]")
    assert "4/4 passed" in gentui("test", "s.yaml", "--repeat", "4", "--jobs", "4").out
    assert Path("made").read_text() == "x\n" * 4


def test_a_recording_is_a_mock_for_a_web_page(gentui, agent):
    gentui("run", agent.url, "-m", "hello", "--record", "chat")
    page = {"origin": "http://localhost:3000"}
    with listening("gentui", "serve", "chat.jsonl", "--allow-origin", page["origin"]) as url:
        first, second = (httpx.post(url, json=INPUT | {"threadId": id}, headers=page) for id in ("one", "two"))
        assert httpx.post(url, json=INPUT, headers={"origin": "http://localhost:3001"}).status_code == 403
    assert '"delta":"hello"' in first.text
    assert first.text.replace('"one"', '"two"') == second.text
    assert first.headers["access-control-allow-origin"] == page["origin"]
    assert len(agent.inputs) == 1


def test_the_servers_token_and_the_targets_are_two(monkeypatch):
    monkeypatch.setenv("GENTUI_SERVE_TOKEN", "outer-token")
    with (
        serving(create_app(ScriptedClient("Hi"), token="inner-token")) as inner,
        listening("gentui", "serve", f"{inner}/agent", "--target-token", "inner-token") as url,
    ):
        wrong, right = (
            httpx.post(url, json=INPUT, headers={"authorization": f"Bearer {token}"}, timeout=60)
            for token in ("inner-token", "outer-token")
        )
    assert (wrong.status_code, '"delta":"Hi"' in right.text) == (401, True)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([], "no target"),
        (["demo"], "--port"),
        (["demo", "--token", ""], "token is empty"),
        (["demo", "--allow-origin", "*"], "not an origin"),
        (["demo", "--ui-tools"], "no effect"),
        (["missing.jsonl"], "Cannot read"),
    ],
)
def test_wrong_usage(gentui, arguments, says):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = gentui("serve", *arguments, "--port", taken.getsockname()[1])
    assert (result.code, says in result.err) == (2, True)


def test_another_address_needs_a_token(gentui, monkeypatch):
    monkeypatch.setattr("gentui_core.transport.serve.listen", lambda host, port: pytest.fail("it would have listened"))
    result = gentui("serve", "demo", "--host", "0.0.0.0")
    assert (result.code, "--no-auth" in result.err) == (2, True)
