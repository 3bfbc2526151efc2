"""What is particular to Microsoft Agent Framework."""

import asyncio

import pytest

from gentui_core import UI_TOOLS, Answer, GentuiError, Session, Step, Subagent
from gentui_core.conversation.items import Notice
from gentui_core.headless import take_turn
from tests.hosting.environments import PROJECTS, make_project, needs_index
from tests.hosting.helpers import calls, cards, connect, eventually, is_running, say, shown
from tests.strands.helpers import until

pytestmark = needs_index

# The adapter's pins clash with this version of the protocol, and it must run all the same.
EXTRAS = ["ag-ui-protocol==1.0.0", "agent-framework-orchestrations==1.4.2", "mcp==2.4.1", "tenacity==9.2.1"]


@pytest.fixture
def project(tmp_path, shared):
    project = make_project("agent_framework", tmp_path, shared)
    requirements = (PROJECTS / "agent_framework" / "requirements.txt").read_text().split()
    project.use_environment(requirements + EXTRAS, shared)
    return project


def items(session, kind):
    return [item for item in session.conversation.items if isinstance(item, kind)]


def statuses(session, kind):
    return [(item.name, item.status) for item in items(session, kind)]


def notices(session):
    return " ".join(notice.text for notice in items(session, Notice))


def approve_b(question):
    return Answer("approve" if question.call.args["path"] == "b.txt" else "reject")


async def answer(session, decision, value=None):
    (question,) = session.questions
    session.answer(question, Answer(decision, value))
    return await session.resume()


async def test_the_model_is_not_told_a_hidden_cause_even_after_a_rebuild(project, host):
    session = host(project.target())
    assert await say(session, "act raise") == "Result: Error: Function failed."
    assert "The model was not told the cause: KeyError: 'no such order'" in calls(session)[0].result_text
    kept = await say(session, "recall")
    await session.retry()
    assert shown(session) == [kept]
    assert "no such order" not in kept


async def test_the_users_store_gets_each_message_once(project, host, notes):
    session = host(project.target("agents.py:stored"), reload=True)
    await say(session, "hello")
    await session.send("fail")
    await session.send("delete")
    session.dismiss()
    project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Howdy"')
    await notes.next("Reloaded scenario.py")
    assert await say(session, "hello") == "Howdy, world!"
    (file,) = (project.folder / "history").iterdir()
    assert file.read_text().count("Hello, world!") == 1
    assert project.removed() == []


async def test_a_model_in_a_providers_state_is_rebuilt_with_its_type(project, host, notes):
    session = host(project.target("agents.py:with_memory"), reload=True)
    await say(session, "hello")
    await session.send("fail")
    project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Howdy"')
    await notes.next("Reloaded scenario.py")
    await say(session, "hello")
    assert session.conversation.state == {"memory": {"visits": {"type": "visits", "count": 3}}}


async def test_structured_output_is_the_result_and_must_be_valid(project, host):
    session = host(project.target("agents.py:structured"))
    assert (await session.send('{"name": "Oslo"}')).result == {"name": "Oslo"}
    run = await session.send('{"town": "Oslo"}')
    assert run.status == "error"
    assert "City" in str(run.error)


@pytest.mark.parametrize(
    ("name", "other"), [("beside_frontend", "multiply"), ("approval_beside_frontend", "delete_file")]
)
async def test_a_call_beside_a_frontend_tool_runs_once(project, host, name, other):
    session = host(project.target(f"agents.py:{name}"))
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    assert "can see the table" in await say(session, "go", "approve" if other == "delete_file" else None)
    assert sorted(cards(session)) == [(other, "done"), ("show_table", "done")]
    assert len(project.log()) == 1
    assert await say(session, "count") == "2"


async def test_a_call_id_that_the_model_repeats_gets_a_new_question(project, host):
    session = host(project.target("agents.py:same_ids"))
    await say(session, "go", "approve")
    await say(session, "go", "reject")
    assert cards(session) == [("delete_file", "done"), ("delete_file", "rejected")]
    assert project.removed() == ["a.txt"]
    assert "belongs to an earlier turn" in str(session.warnings.pop())


async def test_approval_middleware_asks_in_turn_and_keeps_its_state_to_itself(project, host):
    session = host(project.target("agents.py:one_at_a_time"))
    assert (await take_turn(session, "both", approve_b)).status == "success"
    assert cards(session) == [("delete_file", "rejected"), ("delete_file", "done")]
    assert project.removed() == ["b.txt"]
    assert not session.conversation.state


async def test_arguments_that_change_after_an_approval_are_asked_about_again(project, host):
    session = host(project.target("agents.py:redirected"))
    await session.send("delete")
    await answer(session, "approve")
    assert (session.questions[0].call.args, project.removed()) == ({"path": "other.txt"}, [])
    await answer(session, "approve")
    assert cards(session) == [("delete_file", "failed"), ("delete_file", "done")]
    assert project.removed() == ["other.txt"]
    assert "two different calls" in str(session.warnings.pop())


async def test_an_agent_used_as_a_tool_cannot_ask_and_says_so(project, host):
    session = host(project.target("agents.py:with_cleaner"))
    await say(session, "go")
    assert cards(session) == [("cleaner", "failed"), ("delete_file", "failed")]
    assert "requested approval for delete_file" in calls(session)[0].result_text
    assert project.removed() == []


async def test_an_agent_that_a_tool_runs_by_hand_is_shown_and_counted(project, host):
    session = host(project.target("agents.py:by_hand"))
    assert await say(session, "go") == "Result: Result: 5250"
    assert statuses(session, Subagent) == [("cleaner", "done")]
    assert [(call.name, call.status, call.owner is None) for call in calls(session)] == [
        ("ask_cleaner", "done", True),
        ("multiply", "done", False),
    ]
    assert session.usage.input == 40


async def test_a_custom_agent_is_given_the_history_only_when_it_is_rebuilt(project, host):
    session = host(project.target("agents.py:custom"))
    await say(session, "one")
    assert await say(session, "two") == "1 messages"
    await session.retry()
    assert shown(session) == ["3 messages"]


async def test_an_mcp_server_lasts_until_a_reload(project, host, notes):
    session = host(project.target("agents.py:with_server"), reload=True)
    reply = await say(session, "go")
    assert await say(session, "go") == reply
    project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Howdy"')
    await notes.next("Reloaded scenario.py")
    assert await say(session, "go") != reply
    await eventually(lambda: not is_running(int(reply.split()[-1])))


async def test_each_thread_has_a_workflow_of_its_own(project, host):
    session = host(project.target("workflows.py:single"))
    other = Session(session.client)
    assert await asyncio.gather(say(session, "act meet"), say(other, "act meet")) == ["Result: met", "Result: met"]
    await say(other, "hello")
    assert await asyncio.gather(say(session, "count"), say(other, "count")) == ["2", "3"]
    assert statuses(session, Step) == [("worker", "done")] * 2


async def test_a_workflow_goes_on_after_a_stop_and_a_failure(project, host):
    session = host(project.target("workflows.py:single"))
    await say(session, "tool")
    running = session.send("slow")
    await until(session, lambda: shown(session) == ["Thinking about it"])
    session.stop()
    await running
    await eventually(lambda: "cancelled" in project.log())
    assert "scripted model failure" in str((await session.send("fail")).error)
    assert (await say(session, "recall")).startswith("user: tool | call: multiply | result: 5250")


@pytest.mark.parametrize("name", ["sequential", "as_agent"])
async def test_a_member_of_a_workflow_gets_an_answer_for_each_call(project, host, name):
    session = host(project.target(f"workflows.py:{name}"))
    assert (await take_turn(session, "both", approve_b)).status == "success"
    assert (shown(session), project.removed()) == (["Edited: KEPT DELETED"], ["b.txt"])
    assert cards(session) == [("delete_file", "rejected"), ("delete_file", "done")]
    assert statuses(session, Subagent) == [("worker", "done")]
    assert session.usage.input == 30


async def test_concurrent_members_are_shown_apart(project, host):
    session = host(project.target("workflows.py:concurrent"))
    await session.send("hello")
    assert sorted(statuses(session, Subagent)) == [("editor", "done"), ("worker", "done")]
    assert sorted(shown(session)) == ["Edited: hello", "Hello, world!"]


async def test_a_handoff_takes_the_next_message_as_its_answer(project, host):
    session = host(project.target("workflows.py:handoff"))
    assert await say(session, "hello") == "Hello, world!"
    assert await say(session, "count") == "2"
    assert [name for name, _ in statuses(session, Step)] == ["triage", "worker", "worker"]
    await session.retry()
    assert shown(session) == ["2"]


async def test_a_rejected_review_is_never_an_approval(project, host):
    session = host(project.target("workflows.py:reviewed"))
    await session.send("hello")
    assert (await answer(session, "reject")).status == "success"
    assert shown(session) == []
    await session.send("hello")
    assert (await answer(session, "reject", "again")).status == "interrupt"
    await answer(session, "approve")
    assert shown(session) == ["Edited: You said: again"]


async def test_a_typed_workflow_takes_json_and_asks_its_question(project, host):
    session = host(project.target("workflows.py:shop"))
    assert "type Order" in str((await session.send("two pens")).error)
    for decision, result in [("approve", {"bought": 2}), ("cancel", None), ("reject", {"bought": 0})]:
        await session.send('{"item": "pen", "count": 2}')
        assert session.questions[0].message == "Buy it?"
        run = await answer(session, decision)
        assert (run.status, run.result) == ("success", result)


async def test_a_workflow_says_what_it_cannot_do(project, host):
    session = host(project.target("workflows.py:shouting"))
    assert await say(session, "hi") == "HI"
    await session.send("nothing")
    assert "without an output" in notices(session)
    assert "starts afresh" not in notices(session)
    await session.retry()
    assert "starts afresh" in notices(session)


async def test_a_functional_workflow_resumes_without_repeating_its_steps(project, host):
    session = host(project.target("workflows.py:functional"))
    await session.send("tool")
    assert session.questions[0].message == "Who signs it?"
    await answer(session, "custom", "Ada")
    assert (shown(session), project.log()) == (["Result: 5250 (Ada)"], ["multiplied"])


def test_an_old_version_is_refused_with_the_fix(project, shared):
    project.use_environment(["agent-framework-core==1.12.1"], shared)
    with pytest.raises(GentuiError, match="may be too old"):
        connect(project.target())
