"""What every framework's trace must hold. It is compared with what the scripted model says that it received."""

import asyncio
import json

import pytest

from gentui_core import Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import sum_tokens
from tests.hosting.environments import FRAMEWORKS, make_project
from tests.hosting.helpers import calls, connect, eventually, say
from tests.hosting.projects import scenario
from tests.support.traces import as_history, model_calls, spans_of

pytestmark = pytest.mark.parametrize("framework", FRAMEWORKS, scope="module")


@pytest.fixture(scope="module")
def child(framework, shared, tmp_path_factory):
    """The project, and a slot for the one Client that its tests share."""
    clients = []
    yield make_project(framework, tmp_path_factory.mktemp(framework), shared), clients
    for client in clients:
        asyncio.run(client.aclose())


@pytest.fixture
def project(child):
    project, _ = child
    project.clear_log()
    return project


@pytest.fixture
async def session(project, child):
    _, clients = child
    if not clients:
        clients.append(connect(project.target()))
    session = Session(clients[0])
    yield session
    session.stop()
    await session.wait()
    assert [span.note for span in spans_of(session) if span.note] == []


def assert_traced_as_received(session, project):
    received = project.received()
    traced = model_calls(session)
    assert len(traced) == len(received)
    for call, sent in zip(traced, received, strict=True):
        assert (call.system or "") == sent["system"]
        assert as_history(call.messages) == sent["history"]
        assert call.tools == sent["tools"]
        assert (call.tokens.input, call.tokens.output) == (scenario.INPUT_TOKENS, scenario.OUTPUT_TOKENS)
    total = sum_tokens(use.tokens for turn in session.spans.turns for use in turn.model_uses())
    assert total.input == scenario.INPUT_TOKENS * len(received)
    assert total.output == scenario.OUTPUT_TOKENS * len(received)


async def test_the_trace_is_what_the_model_received(session, project):
    await say(session, "hello")
    await say(session, "tool")
    await say(session, "delete", "approve")
    await say(session, "delete", "reject")
    assert_traced_as_received(session, project)
    greeting, calling, *_ = model_calls(session)
    assert scenario.INSTRUCTIONS in greeting.system
    assert "Multiply two integers." in json.dumps(greeting.tools)
    assert as_history(greeting.output) == [["assistant", "Hello, world!"]]
    (part,) = calling.output[0]["parts"]
    assert (part["name"], part["arguments"]) == ("multiply", {"a": 125, "b": 42})


async def test_a_turn_is_an_agent_with_its_calls_in_order(session):
    await say(session, "tool")
    agent, first, tool, second = spans_of(session)
    assert [span.kind for span in (agent, first, tool, second)] == ["agent", "model", "tool", "model"]
    assert [span.parent for span in (agent, first, tool, second)] == [None, agent.id, agent.id, agent.id]
    assert (tool.name, tool.call_id) == ("multiply", calls(session)[0].id)
    times = [agent.start, first.start, first.first_token, first.end, tool.start, tool.end, second.start, second.end]
    assert times == sorted(times)
    assert second.end <= agent.end


async def test_only_a_tool_that_ran_has_a_span(session):
    await say(session, "delete", "reject")
    assert [span.name for span in spans_of(session) if span.kind == "tool"] == []
    await say(session, "delete", "approve")
    (tool,) = [span for span in spans_of(session) if span.kind == "tool"]
    assert tool.run_id == session.last_run.id
    assert not [span.name for span in spans_of(session) if span.error or span.end is None]


async def test_reasoning_is_in_the_reply(session):
    await say(session, "think")
    (call,) = model_calls(session)
    assert {"type": "reasoning", "content": scenario.THOUGHT} in call.output[0]["parts"]


async def test_a_failed_tool_has_its_traceback_on_its_card(session):
    await take_turn(session, "act raise")
    (tool,) = [span for span in spans_of(session) if span.kind == "tool"]
    assert "no such order" in tool.error
    assert 'raise KeyError("no such order")' in calls(session)[0].traceback


async def test_a_failed_call_has_its_prompt_and_its_error(session):
    await take_turn(session, "fail")
    call = model_calls(session)[0]
    assert as_history(call.messages) == [["user", "fail"]]
    assert "scripted model failure" in call.error


async def test_a_call_that_hangs_can_be_studied(session):
    session.send("slow")
    await eventually(lambda: model_calls(session) and model_calls(session)[0].messages)
    (call,) = model_calls(session)
    assert as_history(call.messages) == [["user", "slow"]]
    assert call.end is None


async def test_conversations_at_the_same_time_keep_their_own_spans(session):
    other = Session(session.client)
    await asyncio.gather(say(session, "act meet"), say(other, "ACT meet"))
    for each, text in ((session, "act meet"), (other, "ACT meet")):
        assert [as_history(call.messages)[0] for call in model_calls(each)] == [["user", text]] * 2
        assert [span.call_id for span in spans_of(each) if span.kind == "tool"] == [calls(each)[0].id]


async def test_another_agents_calls_are_under_its_name_and_counted_once(framework, shared, tmp_path, host):
    project = make_project(framework, tmp_path, shared)
    session = host(project.target("team.py"))
    await take_turn(session, "delegate")
    assert_traced_as_received(session, project)
    spans = {span.id: span for span in spans_of(session)}
    (tool,) = [span for span in spans.values() if span.name == "multiply"]
    assert (spans[tool.parent].kind, spans[tool.parent].name) == ("agent", "expert")


async def test_a_reload_does_not_double_the_spans(framework, tmp_path, shared, host, notes):
    project = make_project(framework, tmp_path, shared)
    session = host(project.target(), reload=True)
    await say(session, "tool")
    project.edit("scenario.py", '"Hello"', '"Howdy"')
    await notes.next("Reloaded")
    await say(session, "tool")
    assert [span.kind for span in spans_of(session)] == ["agent", "model", "tool", "model"] * 2


async def test_a_stop_leaves_its_spans_unfinished_and_without_an_error(session):
    session.send("slow")
    await eventually(lambda: model_calls(session))
    session.stop()
    await session.wait()
    await say(session, "hello")
    agent, call, *_ = spans_of(session)
    assert (agent.end, agent.error, call.end, call.error) == (None, "", None, "")
