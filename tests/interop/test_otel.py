"""Real servers' spans over `--otel`, against what their scripted models received."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from gentui_core import HttpClient, Session
from gentui_core.otlp.client import OtlpClient
from gentui_core.otlp.variables import DEFAULT_PORT, backend_variables
from gentui_core.spans.tokens import Tokens
from tests.core.otlp_backend import free_port
from tests.interop.servers import BACKENDS, BIN, python_for, serving
from tests.support.traces import as_history, model_calls, spans_of

DOCS = (Path(__file__).parents[2] / "docs/guides/tracing-servers.md").read_text(encoding="utf-8")
HEADINGS = {"strands": "Strands", "pydantic_ai": "Pydantic AI", "adk": "Google ADK", "langgraph": "LangGraph"}
TOKENS = Tokens(input=140, output=10, cached=40)


class Server(NamedTuple):
    url: str
    otel_port: int
    log: Path

    def received(self):
        return [json.loads(call) for call in re.findall("^received: (.*)", self.log.read_text(), re.MULTILINE)]


def section(framework):
    return DOCS.partition(f"### {HEADINGS[framework]}")[2].partition("\n#")[0]


def variables_in(text):
    return dict(re.findall(r"^export (\w+)=(.*)$", text, re.MULTILINE))


COMMON_VARIABLES = variables_in(DOCS.partition("\n## ")[0])


def start(framework, home):
    """Run a server with the variables and the lines that the docs give it, and yield it."""
    if framework != "strands" and not os.environ.get("TEST_ALL_BACKENDS"):
        pytest.skip("set TEST_ALL_BACKENDS=1 to install and run this framework")
    script = BACKENDS / f"traced_{framework}.py"
    for code in re.findall(r"```python\n(.*?)```", section(framework), re.DOTALL):
        assert set(code.splitlines()) <= set(script.read_text().splitlines())
    port = free_port()
    documented = COMMON_VARIABLES | variables_in(section(framework))
    variables = {name: value.replace(str(DEFAULT_PORT), str(port)) for name, value in documented.items()}
    with serving([python_for(script), script], home, variables) as url:
        yield Server(url, port, home / "log")


@pytest.fixture(params=HEADINGS)
def server(request, tmp_path):
    yield from start(request.param, tmp_path)


@pytest.fixture
def strands(tmp_path):
    yield from start("strands", tmp_path)


def as_received(system, messages, tools):
    return {
        "system": system,
        "history": as_history(messages),
        "tools": {tool["name"]: tool["description"] for tool in tools},
    }


async def converse(server, *messages, headers=None):
    session = Session(OtlpClient(HttpClient(f"{server.url}/agent", headers=headers), server.otel_port))
    try:
        runs = [await session.send(message) for message in messages]
        await session.client.wait_for_spans(run.id for run in runs)
    finally:
        await session.aclose()
    return session


def test_the_docs_and_the_app_give_the_same_variables():
    assert backend_variables(DEFAULT_PORT) == COMMON_VARIABLES


async def test_the_trace_is_what_the_model_received(server):
    session = await converse(server, "hello", "tool", "broken")
    received = server.received()
    calls = model_calls(session)
    assert len(received) >= 4
    assert [as_received(call.system, call.messages, call.tools) for call in calls] == received
    assert [use.tokens for turn in session.spans.turns for use in turn.model_uses()] == [TOKENS] * len(received)
    assert [len(turn.model_calls()) for turn in session.spans.turns[:2]] == [1, 2]
    assert as_history(calls[0].output) == [["assistant", "Hello!"]]
    assert all(tool["parameters"]["required"] == ["a", "b"] for tool in calls[0].tools)

    product, quotient = [span for span in spans_of(session) if span.kind == "tool"]
    assert session.spans.turns[1].call_of(product).name == product.name == "multiply"
    assert (product.arguments, product.error) == ({"a": 125, "b": 42}, "")
    assert "5250" in json.dumps(product.result)
    assert calls[1].end <= product.start
    assert quotient.error == "ZeroDivisionError: division by zero"
    assert "in divide" in quotient.traceback

    # This header is in place of ours, which to Gentui is the same as a server that ignores ours.
    session = await converse(server, "tool", headers={"traceparent": "not valid"})
    calls = model_calls(session)
    assert [as_received(call.system, call.messages, call.tools) for call in calls] == server.received()[-2:]
    assert all("matched to this run" in call.note for call in calls)


def test_the_run_command_prints_it(strands):
    command = [BIN / "gentui", "run", f"{strands.url}/agent", "--otel", str(strands.otel_port), "--json"]
    done = subprocess.run([*command, "-m", "hello", "-m", "tool"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    calls = [span for span in document["trace"] if span["kind"] == "model"]
    assert [as_received(call["system"], call["messages"], call["tools"]) for call in calls] == strands.received()
    assert [document["usage"][key] for key in ("inputTokens", "outputTokens", "cachedTokens")] == [420, 30, 120]
