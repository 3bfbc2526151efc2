"""What is particular to the trace of the OpenAI Agents SDK. The SDK's own tracing is off, except where it is tested."""

import json

import pytest

from gentui_core import UI_TOOLS, Session
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, say, write
from tests.hosting.projects.openai_agents.api import Api, call, text, thought
from tests.support.traces import as_history, model_calls, spans_of, tools

pytestmark = needs_index

SHELL = {"type": "shell_call", "id": "s", "call_id": "c", "status": "completed", "action": {"commands": ["ls"]}}


@pytest.fixture(scope="module")
def server():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def api(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    server.replies.clear()
    server.requests.clear()
    return server


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    return make_project("openai_agents", tmp_path_factory.mktemp("traced"), shared)


@pytest.fixture
async def chat(api, project, clients, monkeypatch):
    """Opens a Session on an agent from `traced.py`, or on the help desk."""
    monkeypatch.chdir(project.folder)
    sessions = []

    def open(expression="desk.triage"):
        write(project.folder / "target.py", f"import desk, traced\nagent = {expression}\n")
        project.clear_log()
        sessions.append(Session(clients.reloaded(project.target("target.py"))))
        return sessions[-1]

    yield open
    assert [span.note for session in sessions for span in spans_of(session) if span.note] == []


def paths(session):
    """Each span as the names from the root down to it."""
    spans = {span.id: span for span in spans_of(session)}

    def path_of(span):
        return f"{path_of(spans[span.parent])}/{span.name}" if span.parent else span.name

    return [path_of(span) for span in spans.values()]


async def test_a_model_that_is_a_string_is_traced_as_the_api_was_asked(chat, api):
    session = chat()
    api.will([thought("Hmm."), text("Looking."), call("visit")], text("Done."))
    await session.send("go")
    first, second = model_calls(session)
    assert (first.name, first.model, first.provider) == ("triage", "triage", "")
    assert first.tokens == Tokens(input=10, output=5, cached=4, cache_write=3, reasoning=2)
    functions = [tool for tool in api.requests[0]["tools"] if tool["type"] == "function"]
    sent = [{key: tool[key] for key in ("name", "description", "parameters")} for tool in functions]
    assert [tool for tool in first.tools if tool["parameters"]] == sent
    assert {"transfer_to_billing", "web_search", "shell"} <= {tool["name"] for tool in first.tools}
    assert [part["type"] for part in first.output[0]["parts"]] == ["reasoning", "text", "tool_call"]
    assert second.messages[1] == first.output[0]


async def test_a_handoff_is_a_call_and_then_another_agent_with_the_filtered_history(chat, api):
    session = chat()
    api.will(call("transfer_to_local"), call("multiply", a=2, b=3), text("Six."))
    await say(session, "go")
    before = ["triage", "triage/triage", "triage/transfer_to_local"]
    assert paths(session) == [*before, "local", "local/chat", "local/multiply", "local/chat"]
    assert [span.name for span in spans_of(session) if span.error or span.end is None] == []
    assert [span.call_id for span in tools(session)] == [card.id for card in calls(session)]
    assert as_history(model_calls(session)[1].messages) == [["user", "go"]]
    assert model_calls(session)[1].tokens == Tokens(input=10, output=5)


async def test_a_filter_a_dynamic_prompt_and_a_disabled_tool_are_seen_as_the_model_saw_them(chat, project):
    session = chat("traced.filtered()")
    await say(session, "go")
    outer, inner, _ = model_calls(session)
    assert (outer.system, inner.system) == ("You are outer.", "Rewritten.")
    assert (as_history(inner.messages), inner.tools) == ([["user", "hello"]], project.received()[1]["tools"])
    assert [tool["name"] for tool in inner.tools] == ["multiply"]
    assert "outer/consult/inner/Scripted" in paths(session)


async def test_each_model_that_a_fallback_tries_is_a_call_and_the_fallback_is_not(chat):
    session = chat("traced.fallback()")
    await say(session, "hello")
    down, second = model_calls(session)
    assert (down.system, down.error) == ("Be thorough.", "ConnectionError: the provider is down")
    assert (second.system, second.error) == ("Be brief.", "")
    assert [use.tokens.input for use in session.spans.turns[0].model_uses()] == [10]


async def test_each_attempt_of_a_retry_is_a_call(chat):
    session = chat("traced.retried()")
    await say(session, "hello")
    assert [call.error for call in model_calls(session)] == ["ConnectionError: try again", ""]


async def test_settings_have_no_credentials(chat, api):
    session = chat("traced.with_credentials()")
    api.will(text("Hi."))
    await say(session, "go")
    (sent,) = model_calls(session)
    assert (sent.settings["temperature"], sent.settings["tool_choice"]) == (0.5, "auto")
    assert [tool["name"] for tool in sent.tools] == ["hosted_mcp:wiki"]
    assert "hush" in json.dumps(api.requests)
    assert "hush" not in json.dumps([sent.settings, sent.tools])


async def test_an_output_schema_is_a_setting(chat, api):
    session = chat("desk.invoicing")
    api.will(text('{"total": 3, "due": "2030-01-02"}'))
    await say(session, "go")
    assert model_calls(session)[0].settings["output_schema"] == api.requests[0]["text"]["format"]["schema"]


async def test_an_image_is_only_its_size(chat):
    session = chat("traced.with_an_image()")
    await session.send("go")
    (result,) = model_calls(session)[1].messages[-1]["parts"]
    assert result["response"] == [{"type": "blob", "mime_type": "image/png", "size": 6}]


async def test_a_hosted_tool_is_a_part_of_the_reply(chat, api):
    session = chat()
    search = {"type": "web_search_call", "id": "s", "status": "completed", "action": {"type": "search", "query": "q"}}
    api.will([search, text("Found.")], text("Yes."))
    await say(session, "go")
    await say(session, "sure?")
    first, second = model_calls(session)
    assert as_history(first.output) == [["call", "web_search"], ["result", "completed"], ["assistant", "Found."]]
    assert (second.messages[1], tools(session)) == (first.output[0], [])


@pytest.mark.parametrize("tool", ["ask_clerk", "watch_clerk"])
async def test_a_subagent_that_pauses_goes_on_under_its_call(chat, api, tool):
    session = chat()
    api.will(call(tool, input="Tidy up."), call("delete_file", path="a.txt"), text("Tidied."), text("Done."))
    await say(session, "go", "approve")
    assert paths(session).count(f"triage/{tool}/clerk/delete_file") == 1
    assert tools(session)[-1].call_id == calls(session)[-1].id
    assert [span.name for span in spans_of(session) if span.error or span.end is None] == []


@pytest.mark.parametrize(("answer", "names"), [("approve", ["shell"]), ("reject", [])])
async def test_a_shell_call_has_a_span_only_if_it_ran(chat, api, answer, names):
    session = chat()
    api.will(SHELL, text("Done."))
    await say(session, "go", answer)
    assert [span.name for span in tools(session)] == names


async def test_a_blocked_call_and_a_tool_of_the_client_have_no_span(chat, api):
    session = chat()
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    api.will([call("guarded", a=1, b=2), call("show_table", columns=["x"], rows=[[1]])], text("Done."))
    assert await say(session, "go") == "Done."
    assert tools(session) == []
    assert "show_table" in [tool["name"] for tool in model_calls(session)[0].tools]


@pytest.mark.parametrize(
    ("target", "reply", "error"),
    [
        ("desk.triage", call("fatal", action="raise"), "no such order"),
        ("desk.triage", call("dawdle"), "timed out"),
        ("desk.orders", call("broken"), "MCP server"),
        ("traced.broken_shell()", SHELL, "no such order"),
        ("traced.broken_handoff()", [], "no such order"),
    ],
    ids=["fatal", "timeout", "mcp", "shell", "handoff"],
)
async def test_each_kind_of_tool_reports_its_failure(chat, api, target, reply, error):
    session = chat(target)
    api.will(reply, text("Oh."))
    await session.send("go")
    (tool,) = tools(session)
    assert error in tool.error
    assert tool.call_id == calls(session)[0].id


async def test_the_users_trace_processor_gets_its_spans(api, project, host):
    write(project.folder / "own.py", "import traced\nagent = traced.with_own_tracing()\n")
    project.clear_log()
    session = host(project.target("own.py"))
    api.will(call("multiply", a=2, b=3), text("Six."))
    await say(session, "go")
    kinds = ("agent", "response", "function")
    assert [line for line in project.log() if line in kinds] == ["response", "function", "response", "agent"]
    assert [span.kind for span in spans_of(session)] == ["agent", "model", "tool", "model"]
