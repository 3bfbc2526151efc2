"""What is particular to the trace of a Microsoft Agent Framework agent or workflow."""

import pytest

from gentui_core import Answer, Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import PROJECTS, make_project, needs_index
from tests.hosting.helpers import calls, say, write
from tests.hosting.test_agent_framework import EXTRAS
from tests.hosting.test_tracing import assert_traced_as_received
from tests.hosting.test_tracing_agno import check_the_real_client, paths
from tests.support.traces import as_history, model_calls, spans_of, tools

pytestmark = needs_index

OPENAI_EXTRAS = ["agent-framework-openai==1.18.2", "openai==3.76.1", "opentelemetry-sdk==1.46.2"]


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    project = make_project("agent_framework", tmp_path_factory.mktemp("agent_framework"), shared)
    requirements = (PROJECTS / "agent_framework" / "requirements.txt").read_text().split()
    project.use_environment(requirements + EXTRAS, shared)
    return project


@pytest.fixture
async def chat(project, clients):
    """Opens a Session on an agent of `traced.py`, which all share one child, or on another file's."""
    sessions = []
    project.clear_log()

    def open(name):
        write(project.folder / "choice", name)
        target = name if ":" in name else "traced.py:pick"
        sessions.append(Session(clients[project.target(target)]))
        return sessions[-1]

    yield open
    for session in sessions:
        assert [span.name for span in spans_of(session) if span.note or span.end is None] == []


async def test_a_real_client_is_traced_beside_the_users_own_tracing(tmp_path, shared, host, monkeypatch):
    own = await check_the_real_client("agent_framework", OPENAI_EXTRAS, tmp_path, shared, host, monkeypatch)
    assert own == ["chat gpt-4o", "execute_tool multiply", "chat gpt-4o", "invoke_agent mine"]


async def test_what_middleware_has_rewritten_is_traced(chat, project):
    session = chat("rewritten")
    assert await say(session, "anything") == "Hello, world!"
    assert_traced_as_received(session, project)
    (call,) = model_calls(session)
    assert call.system == "Mine.\nAdded by middleware."
    assert [tool["name"] for tool in call.tools] == ["multiply"]


async def test_a_summary_is_a_call_and_is_in_the_next_prompt(chat, project):
    session = chat("summarizing")
    await say(session, "hello")
    await say(session, "again")
    assert_traced_as_received(session, project)
    _, summary, last = model_calls(session)
    assert as_history(summary.output) == [["assistant", "In short."]]
    assert as_history(last.messages) == [["assistant", "In short."], ["user", "again"]]


async def test_a_client_that_trims_for_its_base_class_is_counted_once_and_as_trimmed(chat, project):
    session = chat("trimming")
    await say(session, "hello")
    assert await say(session, "count") == "1"
    assert_traced_as_received(session, project)


async def test_each_attempt_is_a_span(chat):
    session = chat("falling_back")
    await say(session, "hello")
    attempts = [(call.name, call.error) for call in model_calls(session)]
    assert attempts == [("first", "ChatClientException: The call failed. overloaded"), ("second", "")]
    assert not spans_of(session)[0].error


async def test_a_reply_that_breaks_off_is_kept(chat):
    session = chat("breaking")
    await take_turn(session, "hello")
    agent, call = spans_of(session)
    assert as_history(call.output) == [["assistant", "So far"]]
    assert agent.error == call.error == "OSError: cut off"


async def test_a_call_has_its_schema_and_its_whole_output_tokens(chat):
    session = chat("structured")
    await take_turn(session, "where")
    (call,) = model_calls(session)
    assert call.settings["response_format"]["required"] == ["name"]
    assert call.provider == "google"
    assert call.tokens == Tokens(input=100, output=70, cached=40, reasoning=20)


async def test_a_tool_that_middleware_answers_for_has_no_span(chat):
    session = chat("short_circuited")
    assert await say(session, "tool") == "Result: from a cache"
    assert tools(session) == []


async def test_an_image_is_only_its_size(chat):
    session = chat("drawing")
    await say(session, "tool")
    result = model_calls(session)[-1].messages[-1]
    assert result["parts"][1:] == [{"type": "blob", "mime_type": "image/png", "size": 5}]


async def test_a_tool_with_no_card_holds_its_arguments_and_result(chat, project):
    session = chat("with_bare_client")
    await say(session, "tool")
    assert_traced_as_received(session, project)
    outer, inner = tools(session)
    assert (outer.call_id, outer.arguments, outer.result) == (calls(session)[0].id, None, None)
    assert (inner.call_id, inner.arguments, inner.result) == ("", {"a": 125, "b": 42}, "5250")
    assert inner.parent == outer.id


async def test_an_agent_that_a_tool_awaits_is_under_it(chat, project):
    session = chat("agents.py:by_hand")
    await say(session, "go")
    assert_traced_as_received(session, project)
    assert "Agent > ask_cleaner > cleaner > multiply" in paths(session)
    assert [span.call_id for span in tools(session)] == [call.id for call in calls(session)]


@pytest.mark.parametrize("workflow", ["Sequential", "Concurrent"])
async def test_a_workflow_holds_its_agents_and_no_bookkeeping(chat, project, workflow):
    session = chat(f"workflows.py:{workflow.lower()}")
    await take_turn(session, "delete", lambda question: Answer("approve"))
    inside = ["worker", "worker > Scripted", "worker > delete_file", "editor", "editor > Scripted"]
    assert set(paths(session)) == {workflow, *(f"{workflow} > {path}" for path in inside)}
    assert len(model_calls(session)) == len(project.received())
    assert [span.call_id for span in tools(session)] == [call.id for call in calls(session)]
    assert not [span.error for span in spans_of(session) if span.error]


@pytest.mark.parametrize(
    ("workflow", "expected"),
    [
        ("shouting", ["Workflow", "Workflow > shout"]),
        ("functional", ["functional", "functional > worker", "functional > worker > Scripted"]),
    ],
)
async def test_a_workflow_of_the_users_own_code(chat, workflow, expected):
    session = chat(f"workflows.py:{workflow}")
    session.send("hello")
    await session.wait()
    assert paths(session) == expected
    assert not [span.error for span in spans_of(session) if span.error]
