"""What is particular to the trace of Google ADK."""

import json

import pytest

from gentui_core import UI_TOOLS, Answer, Session
from gentui_core.headless import take_turn
from gentui_core.spans.tokens import Tokens
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, say, write
from tests.hosting.projects.adk.api import serving_gemini
from tests.support.traces import as_history, model_calls, spans_of, tools

pytestmark = needs_index


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    return make_project("adk", tmp_path_factory.mktemp("traced"), shared)


@pytest.fixture
async def chat(project, clients, monkeypatch):
    """Opens a Session on an agent from `kinds.py` or `traced.py`."""
    monkeypatch.chdir(project.folder)
    sessions = []

    def open(expression):
        write(project.folder / "target.py", f"import kinds, traced\nroot_agent = {expression}\n")
        project.clear_log()
        sessions.append(Session(clients.reloaded(project.target("target.py"))))
        return sessions[-1]

    yield open
    assert [span.note for session in sessions for span in spans_of(session) if span.note] == []


def paths(session):
    """Each span but a model's, as the names from the root down to it."""
    spans = {span.id: span for span in spans_of(session)}

    def path_of(span):
        return f"{path_of(spans[span.parent])}/{span.name}" if span.parent else span.name

    return [path_of(span) for span in spans.values() if span.kind != "model"]


async def test_a_call_is_after_the_callback_before_it_and_before_the_callback_after_it(chat, project):
    session = chat("traced.rewritten_request()")
    await session.send("secret")
    (call,) = model_calls(session)
    assert (call.system, call.tools) == ("Rewritten.", project.received()[0]["tools"])
    assert [tool["name"] for tool in call.tools] == ["multiply"]
    image = {"type": "blob", "mime_type": "image/png", "size": 6}
    assert call.messages == [{"role": "user", "parts": [image, {"type": "text", "content": "hello"}]}]
    assert as_history(call.output) == [["assistant", "Hello, world!"]]


async def test_what_a_callback_answers_has_no_span(chat):
    session = chat("traced.cached_reply()")
    assert (await say(session, "hello"), model_calls(session)) == ("Cached.", [])
    session = chat("traced.cached_result()")
    assert (await say(session, "tool"), tools(session)) == ("Result: cached", [])


async def test_each_model_that_a_fallback_tries_is_a_call_and_the_fallback_is_not(chat):
    session = chat("traced.fallback()")
    await say(session, "hello")
    busy, second = model_calls(session)
    assert (busy.name, second.name, second.error) == ("busy", "scripted", "")
    assert "overloaded" in busy.error
    assert [use.tokens.input for use in session.spans.turns[0].model_uses()] == [10]


async def test_a_reply_in_several_responses_is_whole_and_a_broken_one_keeps_its_start(chat):
    session = chat("traced.uneven()")
    await session.send("go")
    await session.send("cut")
    whole, cut = model_calls(session)
    assert as_history(whole.output) == [["assistant", "One."], ["assistant", "Two."]]
    assert whole.tokens == Tokens(input=9, output=2, cache_write=3)
    assert (as_history(cut.output), cut.error) == ([["assistant", "One.Two."]], "ConnectionError: the stream broke")


async def test_a_summary_is_a_call(chat, project):
    session = chat("traced.summarised()")
    await say(session, "hello")
    _, summary = model_calls(session)
    assert as_history(summary.messages) == project.received()[1]["history"]


async def test_an_output_schema_is_a_setting(chat):
    session = chat("kinds.structured()")
    await say(session, "go")
    assert model_calls(session)[0].settings["response_schema"]["required"] == ["name"]


@pytest.mark.parametrize(
    ("target", "path"),
    [
        ("kinds.transfer()", "expert/delete_file"),
        ("kinds.single_turn()", "desk/expert/expert/delete_file"),
        ("kinds.two_agent_tools()", "desk/middle/middle/inner/inner/multiply"),
        ("kinds.two_agent_tools()", "desk/other/other/multiply"),
        ("kinds.sequence()", "pipeline/second/delete_file"),
        ("kinds.parallel()", "both/right/delete_file"),
        ("kinds.parallel_nodes()", "flow/left/delete_file"),
        ("kinds.loop()", "refine/critic/exit_loop"),
        ("traced.tool_subclass()", "desk/multiply"),
    ],
)
async def test_a_tool_is_under_its_agent_and_a_pause_is_no_error(chat, project, target, path):
    session = chat(target)
    await take_turn(session, "go", lambda question: Answer("approve"))
    assert len([span for span in tools(session) if span.name == "delete_file"]) == len(project.removed())
    assert paths(session).count(path) == 1
    assert not [each for each in paths(session) if each.startswith(f"{path}/")]
    assert {span.call_id for span in tools(session)} == {card.id for card in calls(session)}
    assert [span.name for span in tools(session) if span.arguments or span.result] == []
    assert len(model_calls(session)) == len(project.received())
    assert [span.name for span in spans_of(session) if span.error or span.end is None] == []


async def test_a_node_is_a_step_and_its_failure_is_the_workflows(chat):
    session = chat("kinds.workflow_that_fails()")
    await session.send("go")
    flow, load = spans_of(session)
    assert (flow.kind, load.kind, load.parent) == ("agent", "step", flow.id)
    assert flow.error == load.error == "KeyError: 'no such order'"


async def test_a_tool_that_is_a_node_has_its_arguments_and_result(chat):
    session = chat("kinds.workflow_with_a_tool()")
    await say(session, "go", "approve")
    (tool,) = tools(session)
    assert (calls(session), tool.arguments, tool.result) == ([], {"path": "a.txt"}, "removed a.txt")


async def test_a_tool_of_the_client_is_offered_and_has_no_span(chat, project):
    session = chat("kinds.beside_a_client_tool()")
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    await say(session, "go")
    assert [span.name for span in tools(session)] == ["multiply"]
    assert [call.tools for call in model_calls(session)] == [sent["tools"] for sent in project.received()]
    assert "show_table" in [tool["name"] for tool in model_calls(session)[0].tools]


async def test_gemini_is_traced_as_its_api_was_asked(project, host, monkeypatch):
    write(project.folder / "real.py", "import traced\nroot_agent = traced.on_gemini()\n")
    with serving_gemini(monkeypatch) as gemini:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{gemini.server_port}")
        monkeypatch.setenv("GOOGLE_API_KEY", "dummy-key")
        session = host(project.target("real.py"))
        await say(session, "multiply")
        await session.send("long")
    first, second, cut = model_calls(session)
    _, body = gemini.requests[0]
    assert (first.model, first.provider, first.finish_reason) == ("gemini-2.5-flash", "google", "STOP")
    assert first.system == body["systemInstruction"]["parts"][0]["text"]
    assert first.tokens == Tokens(input=7, output=3, cached=4, reasoning=1)
    assert first.settings["temperature"] == 0.5
    assert "hush" not in json.dumps(first.settings)
    assert second.messages[1] == first.output[0]
    assert "MAX_TOKENS" in cut.error


async def test_the_users_tracer_provider_gets_its_spans(project, host, monkeypatch):
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)
    write(project.folder / "own.py", "import traced\nroot_agent = traced.with_own_tracing()\n")
    project.clear_log()
    session = host(project.target("own.py"))
    await say(session, "tool")
    names = ("invoke_agent assistant", "generate_content scripted", "execute_tool multiply")
    assert [project.log().count(name) for name in names] == [1, 2, 1]
    assert [span.kind for span in spans_of(session)] == ["agent", "model", "tool", "model"]
