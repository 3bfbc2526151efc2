"""What is particular to the OpenAI Agents SDK. Its real model classes talk to a scripted API on loopback."""

import asyncio
import json
import os
import signal

import pytest

from gentui_core import UI_TOOLS, Answer, Session, Step, Subagent
from gentui_core.headless import take_turn
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, cards, connect, eventually, is_running, say, shown, write
from tests.hosting.projects.openai_agents.api import Api, call, message, text, thought
from tests.strands.helpers import Recorder

pytestmark = needs_index

TABLE = {"columns": ["x"], "rows": [[1]]}
DEFAULT_FAILURE = "An error occurred while running the tool."


@pytest.fixture(scope="module")
def server():
    with Api() as server:
        yield server
        server.shutdown()


@pytest.fixture
def api(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    server.replies.clear()
    server.requests.clear()
    return server


@pytest.fixture(scope="module")
def children():
    opened = []
    yield opened
    for _, client in opened:
        asyncio.run(client.aclose())


@pytest.fixture
def project(api, children, shared, tmp_path_factory):
    if not children:
        project = make_project("openai_agents", tmp_path_factory.mktemp("desk"), shared)
        children.append((project, connect(project.target("desk.py"))))
    project, _ = children[0]
    project.clear_log()
    return project


@pytest.fixture
async def session(project, children):
    _, client = children[0]
    session = Session(client)
    yield session
    assert [str(slip) for slip in session.warnings] == []


@pytest.fixture
def own_project(api, shared, tmp_path):
    return make_project("openai_agents", tmp_path, shared)


def named(session, kind):
    return [(item.name, item.status) for item in session.conversation.items if isinstance(item, kind)]


def results_sent(api):
    return [item["output"] for item in api.requests[-1]["input"] if item.get("type") == "function_call_output"]


def approve_only(path):
    return lambda question: Answer("approve" if question.call.args["path"] == path else "reject")


async def test_the_responses_api_streams_and_gets_its_own_reasoning_back(session, api):
    seen = Recorder(session)
    api.will([thought("First.", "Second."), text("Hi there")], text("Again"))
    assert await say(session, "hello") == "Hi there"
    assert [event.delta for event in seen.events if event.type == "TEXT_MESSAGE_CONTENT"] == ["Hi t", "here"]
    assert shown(session, "reasoning") == ["First.\n\nSecond."]
    (usage,) = seen.events[-1].usage
    assert (usage.model, usage.input_tokens, usage.cached_input_tokens, usage.reasoning_tokens) == ("triage", 10, 4, 2)
    await say(session, "more")
    assert api.requests[-1]["input"][1]["encrypted_content"] == "sealed"


async def test_chat_completions_stream_and_take_a_rebuilt_history(session, api, project):
    both = [call("delete_file", path="a.txt"), call("delete_file", path="b.txt")]
    api.will(call("transfer_to_local"), [thought("Hmm."), text("Deleting."), *both], text("Done."))
    assert (await take_turn(session, "go", approve_only("b.txt"))).status == "success"
    assert (shown(session, "reasoning"), shown(session)) == (["Hmm."], ["Deleting.", "Done."])
    assert cards(session) == [("transfer_to_local", "done"), ("delete_file", "rejected"), ("delete_file", "done")]
    assert (project.removed(), session.usage.input) == (["b.txt"], 30)
    api.will(text("One"), text("Two"))
    await say(session, "more")
    assert (await session.retry()).status == "success"
    sent = api.requests[-1]["messages"]
    assert [each["tool_call_id"] for each in sent if each["role"] == "tool"][-2:] == [each["call_id"] for each in both]


async def test_a_card_shows_the_arguments_that_will_run(session, api):
    api.will(call("transfer_to_billing"), {**call("delete_file", path="b.txt"), "streamed": '{"path": "a.txt"}'})
    await session.send("go")
    assert session.questions[0].call.args == {"path": "b.txt"}


async def test_the_conversation_stays_with_the_agent_that_was_handed_it(own_project, host, notes, api):
    session = host(own_project.target("desk.py"), reload=True)
    api.will([call("transfer_to_billing"), call("transfer_to_orders")], *(text("Yes?") for _ in range(5)))
    assert await say(session, "my bill") == "Yes?"
    assert cards(session) == [("transfer_to_billing", "done"), ("transfer_to_orders", "failed")]
    assert named(session, Step) == [("billing", "done")]
    await say(session, "next")
    await session.retry()
    own_project.edit("desk.py", 'model="billing"', 'model="newer"')
    await notes.next("Reloaded desk.py")
    await say(session, "reloaded")
    own_project.edit("desk.py", 'name="billing"', 'name="accounts"')
    await notes.next("Reloaded desk.py")
    seen = Recorder(session)
    await say(session, "renamed")
    assert [request["model"] for request in api.requests] == ["triage", *["billing"] * 3, "newer", "triage"]
    assert any("billing had the conversation" in event.value["text"] for event in seen.events if event.type == "CUSTOM")


@pytest.mark.parametrize("tool", ["ask_clerk", "watch_clerk"])
async def test_a_subagent_asks_for_approval_and_goes_on(session, api, project, tool):
    both = [call("delete_file", path="a.txt"), call("delete_file", path="b.txt")]
    api.will(call(tool, input="Tidy up."), both)
    await session.send("go")
    assert (named(session, Subagent), project.removed()) == ([("clerk", "waiting")], [])
    api.will(text("Tidied."), text("All done."))
    for question in session.questions:
        assert question.call.owner.name == "clerk"
        session.answer(question, approve_only("b.txt")(question))
    assert (await session.resume()).status == "success"
    assert cards(session) == [(tool, "done"), ("delete_file", "rejected"), ("delete_file", "done")]
    assert (named(session, Subagent), project.removed()) == ([("clerk", "done")], ["b.txt"])
    assert (shown(session), session.usage.input) == (["All done."], 40)
    assert ("clerk started: True" in project.log()) == (tool == "ask_clerk")


async def test_two_subagents_whose_calls_share_an_id_get_their_own_answers(session, api, project):
    api.will([call("ask_clerk", input="One."), call("ask_clerk", input="Two.")])
    api.will(call("delete_file", "call_0", path="a.txt"), call("delete_file", "call_0", path="b.txt"))
    api.will(text("One done."), text("Two done."), text("All done."))
    run = await take_turn(session, "go", approve_only("a.txt"))
    assert (run.status, project.removed()) == ("success", ["a.txt"]), run.error


async def test_an_agent_that_a_tool_runs_is_shown_and_counted(session, api):
    api.will(call("consult"), call("multiply", a=2, b=3), text("Six."), text("It is six."))
    assert await say(session, "go") == "It is six."
    assert (named(session, Subagent), session.usage.input) == ([("clerk", "done")], 40)
    assert cards(session) == [("consult", "done"), ("multiply", "done")]


async def test_a_subagent_that_fails_fails_its_call(session, api):
    api.will(call("ask_clerk", input="Go."), call("no_such_tool"), text("It failed."))
    await say(session, "go")
    assert named(session, Subagent) == [("clerk", "failed")]
    assert calls(session)[0].status == "failed"
    assert "no_such_tool" in calls(session)[0].result_text


async def test_a_key_in_a_subagents_error_is_hidden(own_project, host, api, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "very_private_value")
    session = host(own_project.target("desk.py"))
    seen = Recorder(session)
    api.will(call("ask_clerk", input="Go."), call("very_private_value"), text("It failed."))
    await say(session, "go")
    (failure,) = [event for event in seen.events if event.type == "SUBAGENT_ERROR"]
    assert "[redacted]" in failure.message
    assert "very_private_value" not in failure.message


@pytest.mark.parametrize(
    ("failing", "on_card", "told"),
    [
        (call("act", action="raise"), "KeyError: 'no such order'", DEFAULT_FAILURE),
        (call("act", wrong=1), "Invalid JSON input", DEFAULT_FAILURE),
        (call("excused", action="raise"), "KeyError: 'no such order'", "Sorry."),
        (call("guarded", a=1, b=2), "Not allowed.", "Not allowed."),
        (call("dawdle"), "timed out", "Tool 'dawdle' timed out after 0.01 seconds."),
    ],
    ids=["raises", "wrong arguments", "own message", "guardrail", "timeout"],
)
async def test_a_failure_is_shown_and_the_model_is_told_only_what_the_sdk_tells(session, api, failing, on_card, told):
    api.will(failing, text("Oh."), text("Next."), text("Rebuilt."))
    await say(session, "go")
    (card,) = calls(session)
    assert (card.status, results_sent(api)) == ("failed", [told])
    assert on_card in card.result_text
    await say(session, "next")
    await session.retry()
    assert results_sent(api) == [told]


async def test_a_tool_that_ends_the_run_is_marked(session, api):
    api.will(call("fatal", action="raise"))
    run = await session.send("go")
    assert "no such order" in str(run.error)
    assert (cards(session), session.usage.input) == ([("fatal", "failed")], 10)


@pytest.mark.parametrize(
    ("words", "reply", "error"),
    [
        ("my homework", text("Never sent"), 'no_homework stopped the run.\nIt reported: {"subject":"algebra"}'),
        ("go", text("Oh darn"), "The guardrail no_swearing stopped the run."),
        ("go", message({"type": "refusal", "refusal": "I cannot."}), "refused to produce output: I cannot."),
    ],
    ids=["input", "output", "refusal"],
)
async def test_a_tripwire_or_a_refusal_fails_the_run(session, api, words, reply, error):
    api.will(reply)
    assert error in str((await session.send(words)).error)
    api.replies.clear()
    api.will(text("Fine."))
    assert await say(session, "hello") == "Fine."


async def test_hosted_tools_get_cards(session, api):
    search = {"type": "web_search_call", "id": "s", "status": "completed", "action": {"type": "search", "query": "q"}}
    remote = {"type": "mcp_call", "id": "m", "name": "read", "server_label": "wiki", "arguments": "{}", "error": "Down"}
    picture = {"type": "image_generation_call", "id": "p", "status": "completed", "result": "aW1hZ2U="}
    api.will([search, remote, picture, text("Found.")])
    await say(session, "go")
    assert cards(session) == [("web_search", "done"), ("read", "failed"), ("image_generation", "done")]
    source = {"type": "data", "value": "aW1hZ2U=", "mimeType": "image/png"}
    assert calls(session)[2].result.to_wire()["content"] == [{"type": "image", "source": source}]
    assert (calls(session)[0].args["action"]["query"], calls(session)[1].result_text) == ("q", "Down")


@pytest.mark.parametrize(("answer", "status"), [("approve", "done"), ("reject", "rejected")])
async def test_a_hosted_mcp_call_waits_for_its_answer(session, api, answer, status):
    fields = {"name": "edit", "server_label": "wiki", "arguments": '{"page":1}'}
    api.will({"type": "mcp_approval_request", "id": "request", **fields})
    await session.send("go")
    (question,) = session.questions
    assert (question.message, question.call.args) == ("Run edit on wiki?", {"page": 1})
    made = {"type": "mcp_call", "id": "made", "approval_request_id": "request", "output": "Edited", **fields}
    api.will([made, text("Done.")] if answer == "approve" else text("Done."))
    session.answer(question, Answer(answer))
    assert (await session.resume()).status == "success"
    assert api.requests[-1]["input"][-1]["approve"] is (answer == "approve")
    assert cards(session) == [("edit", status)]


@pytest.mark.parametrize(
    ("answer", "status", "removed"), [("approve", "done", ["by shell"]), ("reject", "rejected", [])]
)
async def test_a_shell_call_shows_its_commands_and_waits(session, api, project, answer, status, removed):
    shell = {"type": "shell_call", "id": "s", "call_id": "c", "status": "completed", "action": {"commands": ["ls"]}}
    api.will(shell, text("Done."))
    await say(session, "go", answer)
    assert calls(session)[0].args == {"action": {"commands": ["ls"]}}
    assert (cards(session), project.removed()) == ([("shell", status)], removed)


@pytest.mark.parametrize(
    "payload", ["yes", {"approved": "true"}, {"approved": 1}, {"approved": True, "editedArgs": {"path": "b.txt"}}]
)
async def test_only_a_plain_yes_runs_a_call(session, api, project, payload):
    api.will(call("transfer_to_billing"), call("delete_file", path="a.txt"), text("Kept."))
    await session.send("go")
    (question,) = session.questions
    question.schema = None
    session.answer(question, Answer("custom", payload))
    assert ((await session.resume()).status, project.removed()) == ("success", [])


async def test_the_model_is_told_why_a_call_was_rejected(session, api):
    api.will(call("transfer_to_billing"), call("delete_file", path="a.txt"), text("Kept."))
    await take_turn(session, "go", lambda question: Answer("reject", "not today"))
    assert results_sent(api)[-1] == "The user rejected this call: not today"


async def test_a_frontend_tool_follows_a_handoff_and_works_beside_an_approval(session, api, project):
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    api.will(call("transfer_to_billing"), [call("show_table", **TABLE), call("delete_file", path="a.txt")], text("Ok."))
    assert await say(session, "go", "approve") == "Ok."
    assert sorted(results_sent(api)[1:]) == ["The user can see the table (1 rows).", "removed a.txt"]
    assert (project.removed(), {status for _, status in cards(session)}) == (["a.txt"], {"done"})


async def test_a_structured_output_is_the_result(session, api):
    seen = Recorder(session)
    invoice = {"total": 3, "due": "2030-01-02"}
    api.will(call("transfer_to_invoicing"), text(json.dumps(invoice)))
    assert json.loads(await say(session, "go")) == invoice
    assert seen.events[-1].result == invoice


async def test_a_typed_context_is_the_state(session, api):
    api.will(call("visit"), text("One."), call("visit"), text("Two."), call("visit"), text("Two again."))
    await say(session, "go")
    assert session.conversation.state == {"visits": ["2030-01-01"]}
    await say(session, "again")
    await session.retry()
    assert results_sent(api)[-1] == "Ada first came on day 1, and has come 2 times"
    assert session.conversation.state == {"visits": ["2030-01-01", "2030-01-02"]}


TYPED = """
from __future__ import annotations
from agents import Agent, RunContextWrapper, function_tool
from pydantic import BaseModel

class Account(BaseModel):
    credit: int

@function_tool
def spend(context: RunContextWrapper[Account | None]) -> int:
    context.context.credit -= 1
    return context.context.credit

def create_agent():
    return Agent(name="shop", tools=[spend], tool_use_behavior="stop_on_first_tool")
"""


async def test_what_is_missing_is_named_with_its_fix(own_project, host, notes, api, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    write(own_project.target("shop.py"), TYPED)
    write(own_project.target(".env"), "")
    session = host(own_project.target("shop.py"), reload=True)
    error = str((await session.send("go")).error)
    assert all(words in error for words in ("Account", "credit", "Give each of its fields a default"))
    own_project.edit("shop.py", "credit: int", "credit: int = 5")
    await notes.next("Reloaded shop.py")
    assert "OPENAI_API_KEY" in str((await session.send("go")).error)
    write(own_project.target(".env"), "OPENAI_API_KEY=dummy")
    await notes.next("Reloaded .env")
    api.will(call("spend"))
    assert await say(session, "go") == "4"
    assert session.conversation.state == {"credit": 4}


async def test_an_mcp_server_is_connected_once_restarted_and_closed(own_project, host, api):
    session = host(own_project.target("desk.py"))
    api.will(call("transfer_to_orders"), [call("process_id"), call("broken")], text("Ok."))
    await say(session, "go")
    assert cards(session)[1:] == [("process_id", "done"), ("broken", "failed")]
    first = int(calls(session)[1].result_text)
    api.will(call("process_id"), text("Ok."))
    await say(session, "again")
    assert int(calls(session)[-1].result_text) == first

    os.kill(first, signal.SIGKILL)
    await eventually(lambda: not is_running(first))
    assert (await session.send("dead")).status == "error"
    api.will(call("process_id"), text("Ok."))
    await say(session, "alive")
    second = int(calls(session)[-1].result_text)
    await session.aclose()
    await eventually(lambda: not is_running(second))
