"""What is particular to LangGraph's trace. The graphs are in `projects/langgraph/`."""

import asyncio
import json

import pytest

from gentui_core import Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import PROJECTS, make_project, needs_index
from tests.hosting.helpers import calls, connect, say, write
from tests.hosting.projects import scenario
from tests.hosting.test_tracing import assert_traced_as_received
from tests.support.traces import as_history, model_calls, spans_of, tree_of

pytestmark = needs_index

PROVIDERS = [
    "langchain-anthropic==1.9.3",
    "langchain-aws==1.10.4",
    "langchain-google-genai==4.6.0",
    "langchain-openai==1.8.11",
]


@pytest.fixture(scope="module")
def child():
    opened = {}
    yield opened
    if opened:
        asyncio.run(opened["client"].aclose())


@pytest.fixture
async def project(child, shared, tmp_path_factory):
    if not child:
        project = make_project("langgraph", tmp_path_factory.mktemp("traced"), shared)
        write(project.folder / "choice.txt", "tool_loop")
        child.update(project=project, client=connect(project.target("traced.py:chosen")))
        # The first thread gets the graph that was made at the start, and each later one calls the factory.
        await say(Session(child["client"]), "hello")
    child["project"].clear_log()
    return child["project"]


@pytest.fixture
async def graph(project, child):
    """Opens a Session on the graph with this name."""
    sessions = []

    def open(name):
        write(project.folder / "choice.txt", name)
        sessions.append(Session(child["client"]))
        return sessions[-1]

    yield open
    assert [span.note for session in sessions for span in spans_of(session) if span.note] == []


def project_with(requirements, folder, shared):
    project = make_project("langgraph", folder, shared)
    project.use_environment(requirements, shared)
    return project


async def test_the_input_is_what_middleware_leaves(graph, project):
    session = graph("rewritten")
    await say(session, "hello")
    await say(session, "tool")
    assert_traced_as_received(session, project)
    last = model_calls(session)[-1]
    assert (last.system, len(last.messages), len(last.tools)) == ("Rewritten.", 3, 1)


async def test_each_attempt_is_a_call(graph):
    session = graph("fallback")
    await say(session, "hello")
    assert tree_of(session) == ["agent careful", "  model Scripted", "  model Scripted"]
    assert [call.error for call in model_calls(session)] == ["ConnectionError: it is down", ""]


async def test_middleware_is_a_step_only_when_it_calls_something(graph, project):
    session = graph("summarizing")
    await say(session, "hello")
    await say(session, "count")
    assert_traced_as_received(session, project)
    assert tree_of(session) == [
        "agent brief",
        "  model Scripted",
        "agent brief",
        "  step SummarizationMiddleware.before_model",
        "    model Scripted",
        "  model Scripted",
    ]


async def test_a_cached_reply_is_no_call_and_has_no_tokens(graph):
    session = graph("cached")
    await say(session, "hello")
    await say(session, "hello")
    assert len(model_calls(session)) == 1
    assert tree_of(session)[-1] == "    step cached reply"
    assert session.spans.turns[-1].model_uses() == []


async def test_a_subgraph_is_an_agent_and_its_nodes_are_steps(graph):
    session = graph("nested")
    await say(session, "tool")
    assert tree_of(session) == [
        "agent LangGraph",
        "  step inner",
        "    agent inner",
        "      step chat",
        "        model Scripted",
        "      step tools",
        "        tool multiply",
        "      step chat",
        "        model Scripted",
    ]


@pytest.mark.parametrize("name", ["tool_loop", "functional", "per_call", "asking_expert"])
async def test_a_pause_is_no_error_and_each_tool_has_its_card(graph, project, name):
    session = graph(name)
    await say(session, "mixed", "approve")
    assert_traced_as_received(session, project)
    assert [span.name for span in spans_of(session) if span.error or span.end is None] == []
    tools = {(span.name, span.call_id) for span in spans_of(session) if span.kind == "tool"}
    assert tools == {(call.name, call.id) for call in calls(session)}


async def test_the_users_callbacks_get_their_calls_and_hide_none(graph, project):
    session = graph("own_callbacks")
    await say(session, "hello")
    assert project.log() == ["the call's handler saw a call", "multiplied", "the graph's handler saw a call"]
    assert_traced_as_received(session, project)
    assert tree_of(session)[1:4] == ["  step aside", "    model Scripted", "    tool multiply"]
    (tool,) = [span for span in spans_of(session) if span.kind == "tool"]
    assert (calls(session), tool.arguments, tool.result) == ([], {"a": 2, "b": 3}, "6")


async def test_a_tool_without_a_call_and_a_model_without_messages(graph):
    session = graph("bare_tool")
    await say(session, "hello")
    (tool,) = [span for span in spans_of(session) if span.kind == "tool"]
    assert tool.call_id == calls(session)[0].id
    (call,) = model_calls(session)
    assert as_history(call.messages + call.output) == [["user", "Say it."], ["assistant", "6"]]


async def test_calls_that_the_chat_does_not_show_are_traced(graph, project):
    session = graph("with_router")
    await say(session, "hello")
    assert_traced_as_received(session, project)
    assert [tool["name"] for tool in model_calls(session)[1].tools] == ["Verdict"]


async def test_each_providers_own_forms_are_read(shared, tmp_path, host):
    requirements = (PROJECTS / "langgraph/requirements.txt").read_text().split()
    project = project_with(requirements + PROVIDERS, tmp_path, shared)
    write(tmp_path / "choice.txt", "openai")
    client = host(project.target("providers.py:chosen")).client
    for provider in ("openai", "anthropic", "aws", "google"):
        write(tmp_path / "choice.txt", provider)
        session = Session(client)
        run = await take_turn(session, "tool")
        assert run.status == "success", run.error
        first, second = model_calls(session)
        assert (first.provider, first.system, first.note) == (provider, scenario.INSTRUCTIONS, "")
        assert first.name == first.model != ""
        (tool,) = first.tools
        assert (tool["name"], tool["description"]) == ("multiply", "Multiply two integers.")
        assert list(tool["parameters"]["properties"]) == ["a", "b"]
        assert len(first.settings["provider_tools"]) == 1
        assert first.settings["temperature"] == 0.5
        assert "hunter2" not in json.dumps(first.settings)
        assert first.tokens == Tokens(input=100, output=20, cached=60, cache_write=30, reasoning=15)
        assert first.output[0]["parts"] == [
            {"type": "reasoning", "content": scenario.THOUGHT},
            {"type": "tool_call", "id": "call_1", "name": "multiply", "arguments": {"a": 125, "b": 42}},
        ]
        assert second.messages[1] is first.output[0]
        result, image = second.messages[2]["parts"]
        assert (result["response"], image["type"], image["size"]) == ("5250", "blob", 300)


async def test_an_older_version_is_traced(shared, tmp_path, host):
    project = project_with(["langchain==1.2.18"], tmp_path, shared)
    session = host(project.target())
    await say(session, "tool")
    assert_traced_as_received(session, project)
    assert tree_of(session) == ["agent LangGraph", "  model Scripted", "  tool multiply", "  model Scripted"]
