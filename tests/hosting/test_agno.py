"""What is particular to Agno."""

import json

import pytest

from gentui_core import UI_TOOLS, Answer, GentuiError, Notice, Session, Subagent
from gentui_core.headless import take_turn
from tests.hosting.environments import make_project, needs_index
from tests.hosting.helpers import calls, cards, eventually, is_running, say, shown, write
from tests.strands.helpers import Recorder, until

pytestmark = needs_index


@pytest.fixture(scope="module")
def project(shared, tmp_path_factory):
    return make_project("agno", tmp_path_factory.mktemp("agno"), shared)


@pytest.fixture
async def chat(project, clients):
    """Opens a Session on an agent of `variety.py`. All share one child."""
    sessions = []
    project.clear_log()

    def open(name):
        write(project.folder / "choice", name)
        sessions.append(Session(clients[project.target("variety.py:pick")]))
        return sessions[-1]

    yield open
    assert [str(slip) for session in sessions for slip in session.warnings] == []


def order(*calls):
    return json.dumps(calls)


def delegation(member, task):
    return ["delegate_task_to_member", {"member_id": member, "task": task}]


def members(session):
    return [(item.name, item.status) for item in session.conversation.items if isinstance(item, Subagent)]


def notices(session):
    return [item.text for item in session.conversation.items if isinstance(item, Notice)]


async def answer(session, text, reply):
    run = await take_turn(session, text, lambda question: reply)
    assert run.status == "success", run.error


async def test_a_tool_gets_the_users_input_from_a_form(chat, project):
    session = chat("plain")
    await session.send(order(["shred", {"passes": 3}]))
    (question,) = session.questions
    assert question.schema["properties"] == {
        "path": {"type": "string", "title": "path"},
        "confirm_value": {"type": "boolean", "title": "confirm"},
    }
    session.answer(question, Answer("custom", {"path": "a.txt", "confirm_value": False}))
    assert (await session.resume()).status == "success"
    assert (project.removed(), cards(session)) == (["a.txt 3 False"], [("shred", "done")])


@pytest.mark.parametrize("call", [["shred", {"passes": 3}], ["weigh", {"thing": "x"}], ["delete_file", {"path": "a"}]])
@pytest.mark.parametrize("reply", [Answer("cancel"), Answer("custom", "yes"), Answer("custom", {"path": "a.txt"})])
async def test_a_cancel_or_an_unreadable_answer_runs_nothing(chat, project, call, reply):
    session = chat("plain")
    await answer(session, order(call), reply)
    assert (shown(session), project.log()) == (["Result: The user rejected this call."], [])


async def test_the_user_gives_the_result_of_an_external_tool(chat, project):
    session = chat("plain")
    await answer(session, order(["weigh", {"thing": "x"}]), Answer("custom", {"result": "3 kg"}))
    assert (shown(session), project.log()) == (["Result: 3 kg"], [])
    assert [(call.status, call.result_text) for call in calls(session)] == [("done", "3 kg")]


async def test_the_user_picks_among_the_models_options(chat):
    session = chat("plain")
    asked = {"question": "Which?", "header": "Size", "options": [{"label": "Big"}, {"label": "Small"}]}
    await session.send(order(["ask_user", {"questions": [asked]}]))
    (question,) = session.questions
    assert [choice.label for choice in question.choices] == ["Big", "Small"]
    session.answer(question, Answer("custom", question.choices[1].payload))
    await session.resume()
    assert '"selected": ["Small"]' in shown(session)[0]
    assert cards(session) == [("ask_user", "done")]


async def test_a_choice_can_be_cancelled(chat):
    session = chat("plain")
    asked = {"question": "Which?", "header": "Size", "options": [{"label": "Big"}, {"label": "Small"}]}
    await answer(session, order(["ask_user", {"questions": [asked]}]), Answer("cancel"))
    assert (shown(session), cards(session)) == (["Result: The user rejected this call."], [("ask_user", "rejected")])


async def test_a_frontend_call_and_an_approval_are_answered_together(chat, project):
    session = chat("plain")
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    both = order(["show_table", {"columns": ["x"], "rows": [[1]]}], ["delete_file", {"path": "a.txt"}])
    assert await say(session, both, "approve") == "Result: The user can see the table (1 rows). removed a.txt"


async def test_calls_that_share_an_id_get_a_card_each(chat, project):
    session = chat("plain")
    both = order(["delete_file", {"path": "a.txt"}, "call_0"], ["delete_file", {"path": "b.txt"}, "call_0"])
    await take_turn(session, both, lambda asked: Answer("approve" if asked.call.args["path"] == "b.txt" else "reject"))
    assert (project.removed(), [call.status for call in calls(session)]) == (["b.txt"], ["rejected", "done"])


async def test_a_call_to_an_unknown_tool_gets_a_warning_and_no_card(chat):
    session = chat("plain")
    await say(session, order(["guess", {}]))
    (notice,) = notices(session)
    assert "does not exist" in notice
    assert cards(session) == []


async def test_a_tool_that_asks_for_nothing_new_takes_a_yes_but_no_edit(chat, project):
    session = chat("plain")
    await session.send(order(["wipe", {"path": "a.txt"}]))
    (question,) = session.questions
    assert question.editable is None
    session.answer(question, Answer("approve"))
    assert (await session.resume()).status == "success"
    assert (project.removed(), cards(session)) == (["a.txt"], [("wipe", "done")])


async def test_the_adapter_shows_the_steps_of_reasoning_tools(chat):
    session = chat("plain")
    assert (await say(session, order(["think", {"title": "Plan", "thought": "Look first."}]))).startswith("Result:")
    (thought,) = shown(session, "reasoning")
    assert thought.startswith("## Step 1: Plan\nLook first.")


async def test_state_keeps_its_objects_and_the_users_agent_is_unchanged(chat):
    session = chat("plain")
    await say(session, order(["tag", {"word": "a"}]))
    assert await say(session, order(["tag", {"word": "b"}])) == "Result: a b"
    assert list(session.conversation.state) == ["tags"]
    assert await say(session, order(["inspect_original", {}])) == "Result: None False 3 set()"


async def test_what_hooks_do_is_shown(chat):
    session = chat("plain")
    assert (await session.send("darn")).result == "You said: ****"
    assert (await session.send("hello")).result is None
    assert "no secrets here" in str((await session.send("secret")).error)


async def test_structured_output_is_the_result_and_stays_in_a_rebuilt_history(chat):
    session = chat("structured")
    assert (await session.send("first")).result == {"roles": ["user"]}
    await session.send("second")
    assert (await session.retry()).result == {"roles": ["user", "assistant", "user"]}
    assert "does not fit" in str((await session.send("hello")).error)


async def test_the_users_own_history_limit_holds_and_is_named(chat):
    session = chat("forgetful")
    assert [await say(session, "count") for _ in range(6)] == ["1", "2", "3", "4", "4", "4"]
    assert notices(session) == ["Agno sends the model only the last 3 turns. Set num_history_runs for more."]


async def test_the_users_db_gets_each_turn_once(chat, project, host):
    session = chat("stored")
    await say(session, "hello")
    await say(session, "tool")
    await session.retry()
    restarted = host(project.target("variety.py:stored"))
    restarted.new_thread(session.thread_id)
    assert await say(restarted, "count") == "3"
    assert await say(session, "count") == "4"


async def test_a_member_asks_twice_and_each_answer_holds(chat, project):
    session = chat("team")
    await session.send(order(delegation("cleaner", "go")))
    assert members(session) == [("cleaner", "waiting")]
    for decision in ("approve", "reject"):
        (question,) = session.questions
        session.answer(question, Answer(decision))
        await session.resume()
    assert (project.removed(), members(session)) == (["0.txt"], [("cleaner", "done")])
    assert [call.status for call in calls(session)] == ["done", "done", "rejected"]
    assert "Both are settled." in calls(session)[0].result_text
    assert await say(session, "count") == "2"
    await session.retry()
    assert shown(session) == ["2"]


@pytest.mark.parametrize(
    "text",
    ["delete", order(delegation("worker", "delete")), order(delegation("inner", order(delegation("deep", "delete"))))],
    ids=["leader", "member", "member of a member"],
)
@pytest.mark.parametrize(
    ("reply", "removed"),
    [(Answer("edit", {"path": "c.txt"}), ["c.txt"]), (Answer("reject"), [])],
    ids=["edit", "reject"],
)
async def test_an_answer_holds_at_each_level_of_a_team(chat, project, text, reply, removed):
    session = chat("team")
    await answer(session, text, reply)
    assert project.removed() == removed
    assert cards(session)[-1] == ("delete_file", "done" if removed else "rejected")
    assert {status for _, status in members(session)} <= {"done"}


async def test_a_members_form_can_be_cancelled(chat, project):
    session = chat("team")
    await answer(session, order(delegation("worker", order(["shred", {"passes": 1}]))), Answer("cancel"))
    assert (project.log(), cards(session)[-1]) == ([], ("shred", "rejected"))


async def test_a_failed_member_is_shown_with_its_traceback(chat):
    session = chat("team")
    seen = Recorder(session)
    await session.send(order(delegation("worker", "fail")))
    assert members(session) == [("worker", "failed")]
    assert any("scripted model failure" in text for text in seen.traces("traceback"))


async def test_a_stop_cancels_a_members_model(chat, project):
    session = chat("team")
    seen = Recorder(session)
    running = session.send(order(delegation("worker", "slow")))
    await until(session, lambda: any(event.type == "TEXT_MESSAGE_CONTENT" for event in seen.events))
    await eventually(lambda: "hanging" in project.log())
    session.stop()
    assert (await running).status == "stopped"
    await eventually(lambda: project.log() == ["hanging", "cancelled"])


async def test_a_workflow_gets_an_error_with_the_way_on(project, host):
    source = "from agno.workflow import Workflow\nfrom agent import agent\nflow = Workflow(steps=[agent])\n"
    write(project.folder / "flow.py", source)
    with pytest.raises(GentuiError, match="cannot run an Agno Workflow") as raised:
        host(project.target("flow.py"))
    assert "def chat(text)" in raised.value.fix


async def test_an_agent_os_runs_its_only_agent_and_its_mcp_server_stays_up(shared, tmp_path, host):
    project = make_project("agno", tmp_path, shared)
    requirement = (tmp_path / "requirements.txt").read_text().strip().replace("==", "[os,mcp]==")
    project.use_environment([requirement], shared)
    session = host(project.target("served.py"))
    reply = await say(session, order(["process_id", {}]))
    assert await say(Session(session.client), order(["process_id", {}])) == reply
    (notice,) = notices(session)
    assert "An MCP server did not connect" in notice
    await session.aclose()
    await eventually(lambda: not is_running(int(reply.removeprefix("Result: "))))


async def test_of_two_teams_the_outer_one_is_the_target(project, host):
    source = "from team import Scripted, Team, team as inner\nouter = Team(model=Scripted(), members=[inner])\n"
    write(project.folder / "nested.py", source)
    assert await say(host(project.target("nested.py")), "delegate") == "You said: delegate"
