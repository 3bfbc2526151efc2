"""A hosted Strands agent's trace, beside the user's own tracing and across a reload."""

import httpx
import pytest

from tests.hosting.environments import make_project
from tests.hosting.helpers import say
from tests.hosting.projects import scenario
from tests.interop.own_servers import listening
from tests.support.traces import spans_of

OWN_TRACING = """
from pathlib import Path

from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider


class Log(SpanProcessor):
    def on_end(self, span):
        with Path(__file__).with_name("otel.log").open("a") as log:
            print(span.name, file=log)


provider = TracerProvider()
provider.add_span_processor(Log())
trace.set_tracer_provider(provider)
"""


@pytest.fixture
def project(tmp_path, shared):
    return make_project("strands", tmp_path, shared)


async def test_the_users_tracing_goes_on_and_a_reload_adds_no_spans(project, host, notes, monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED")
    agent_file = project.folder / "agent.py"
    agent_file.write_text(OWN_TRACING + agent_file.read_text())
    session = host(project.target(), reload=True)
    await say(session, "tool")
    cycle = "execute_event_loop_cycle"
    theirs = ["chat", "execute_tool multiply", cycle, "chat", cycle, "invoke_agent Strands Agents"]
    assert (project.folder / "otel.log").read_text().splitlines() == theirs

    project.edit("agent.py", "=INSTRUCTIONS", '="Edited"')
    await notes.next("Reloaded")
    await say(session, "tool")
    spans = spans_of(session)
    assert [span.kind for span in spans] == ["agent", "model", "tool", "model"] * 2
    assert spans[-1].system == "Edited"


def test_gentui_serve_sends_no_prompt_to_its_callers(project):
    request = {"threadId": "t", "runId": "r", "messages": [{"id": "m", "role": "user", "content": "tool"}]}
    with listening("gentui", "serve", str(project.target())) as url:
        events = httpx.post(url, json=request, trust_env=False, timeout=60).text
    assert "RUN_FINISHED" in events
    assert project.received()[0]["system"] == scenario.INSTRUCTIONS
    assert scenario.INSTRUCTIONS.splitlines()[0] not in events
    assert "Multiply two integers." not in events
