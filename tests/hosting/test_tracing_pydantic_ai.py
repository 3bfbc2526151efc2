"""What is particular to Pydantic AI's trace. The agents are in `projects/pydantic_ai/traced.py`."""

import asyncio
import json

import pytest

from gentui_core import Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, connect, say, write
from tests.hosting.test_tracing import assert_traced_as_received
from tests.support.traces import as_history, model_calls, spans_of, tree_of

pytestmark = needs_index


@pytest.fixture(scope="module")
def child():
    opened = {}
    yield opened
    if opened:
        asyncio.run(opened["client"].aclose())


@pytest.fixture
async def project(child, shared, tmp_path_factory):
    if not child:
        project = make_project("pydantic_ai", tmp_path_factory.mktemp("traced"), shared)
        write(project.folder / "choice.txt", "counted")
        child.update(project=project, client=connect(project.target("traced.py:chosen")))
        # The first thread gets the agent that was made at the start, and each later one calls the factory.
        await say(Session(child["client"]), "hello")
    child["project"].clear_log()
    return child["project"]


@pytest.fixture
async def agent(project, child):
    """Opens a Session on the agent with this name."""
    sessions = []

    def open(name):
        write(project.folder / "choice.txt", name)
        sessions.append(Session(child["client"]))
        return sessions[-1]

    yield open
    assert [span.note for session in sessions for span in spans_of(session) if span.note] == []


def project_with(requirements, folder, shared):
    project = make_project("pydantic_ai", folder, shared)
    project.use_environment(requirements, shared)
    return project


async def test_the_input_is_what_is_left_after_every_rewrite(agent, project):
    session = agent("rewritten")
    for text in ("hello", "count", "tool"):
        await say(session, text)
    assert_traced_as_received(session, project)
    last = model_calls(session)[-1]
    texts = [text for role, text in as_history(last.messages) if role == "user"]
    assert texts == ["from the subclass", "from the wrapper", "tool"]
    assert last.system == "This is step 2."
    assert [tool["description"] for tool in last.tools] == ["Rewritten."]


@pytest.mark.parametrize("name", ["fallback", "retrying_subclass"])
async def test_each_attempt_is_a_call(agent, name):
    session = agent(name)
    await say(session, "hello")
    assert tree_of(session) == ["agent agent", "  model scripted", "  model scripted"]
    failed, answered = model_calls(session)
    assert "503" in failed.error
    assert as_history(failed.messages) == [["user", "hello"]]
    assert (answered.error, as_history(answered.output)) == ("", [["assistant", "Hello, world!"]])


async def test_what_a_hook_answers_has_no_span(agent):
    session = agent("answered_by_hooks")
    assert await say(session, "hello") == "Cached."
    assert model_calls(session) == []
    assert await say(session, "tool") == "Result: cached"
    assert [span.kind for span in spans_of(session)] == ["agent", "agent", "model", "model"]


async def test_a_toolset_that_asks_has_a_span_only_once_it_runs(agent):
    session = agent("asking_toolset")
    await say(session, "delete", "reject")
    await say(session, "delete", "approve")
    (tool,) = [span for span in spans_of(session) if span.kind == "tool"]
    assert (tool.name, tool.call_id) == ("files_delete_file", calls(session)[-1].id)


async def test_the_prompt_has_what_the_model_adds_for_an_output_schema(agent, project):
    session = agent("prompted")
    await take_turn(session, "hello")
    assert_traced_as_received(session, project)
    (call,) = model_calls(session)
    assert call.system.startswith("Judge.") and '"fine"' in call.system
    assert call.settings["temperature"] == 0.5
    assert "fine" in json.dumps(call.settings["output_schema"])
    assert "hunter2" not in json.dumps(call.settings)


async def test_a_model_that_cannot_stream_has_all_its_counts(agent):
    session = agent("counted")
    await say(session, "hello")
    (call,) = model_calls(session)
    assert call.tokens == Tokens(input=100, output=20, cached=60, cache_write=30, reasoning=15)
    assert (call.name, call.model, call.provider, call.finish_reason) == ("whole", "whole", "", "stop")


async def test_a_direct_request_is_under_its_tool(agent):
    session = agent("direct")
    await say(session, "tool")
    assert tree_of(session)[2:4] == ["  tool multiply", "    model whole"]
    assert model_calls(session)[1].system == "Be exact."


async def test_an_image_is_only_its_size_and_a_reply_is_stored_once(agent):
    session = agent("pictures")
    await say(session, "tool")
    first, second = model_calls(session)
    assert second.messages[1] is first.output[0]
    assert second.messages[-1]["parts"][-1] == {"type": "blob", "mime_type": "image/png", "size": 300}


async def test_a_retry_is_the_tools_own_exception(agent, project):
    session = agent("retried")
    await say(session, "tool")
    assert_traced_as_received(session, project)
    assert [span.error for span in spans_of(session) if span.error] == ["ModelRetry: Use smaller numbers."]


async def test_an_agent_is_under_its_tool_however_it_is_run(project, host):
    session = host(project.target("delegation.py:agent"))
    for tool, helper in (("streamed", "helper"), ("on_another_loop", "helper"), ("cannot_stream", "plain")):
        await say(session, tool)
        _, _, called, inner, call, last = tree_of(session)[-6:]
        assert (called, inner, last) == (f"  tool {tool}", f"    agent {helper}", "  model scripted")
        assert call.startswith("      model ")
    assert [span.name for span in spans_of(session) if span.end is None or span.error] == []


async def test_a_reload_adds_no_spans(shared, tmp_path, host, notes):
    project = make_project("pydantic_ai", tmp_path, shared)
    session = host(project.target(), reload=True)
    await say(session, "tool")
    before = tree_of(session)
    project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Hi"')
    await notes.next("Reloaded")
    await say(session, "tool")
    assert tree_of(session) == before * 2


async def test_the_users_own_tracing_gets_its_spans(shared, tmp_path, host, monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    project = project_with(["pydantic-ai-slim==2.82.0", "opentelemetry-sdk==1.45.2"], tmp_path, shared)
    session = host(project.target("traced.py:instrumented"))
    await say(session, "tool")
    assert_traced_as_received(session, project)
    assert project.log() == [
        "chat scripted",
        "multiplied",
        "execute_tool multiply",
        "chat scripted",
        "invoke_agent own",
    ]


@pytest.mark.parametrize("version", ["1.107.12", "2.63.0"])
async def test_an_older_version_is_traced(version, shared, tmp_path, host):
    project = project_with([f"pydantic-ai-slim=={version}"], tmp_path, shared)
    session = host(project.target())
    await say(session, "tool")
    assert_traced_as_received(session, project)
    assert tree_of(session) == ["agent agent", "  model scripted", "  tool multiply", "  model scripted"]
    assert [span.note for span in spans_of(session) if span.note] == []
