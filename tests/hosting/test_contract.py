"""What every framework must do when Gentui hosts it."""

import asyncio

import pytest

from gentui_core import UI_TOOLS, Answer, Message, Observer, Session, Step, Subagent, UsageError
from gentui_core.headless import take_turn
from gentui_core.hosting.printed import collecting_printed
from gentui_core.testing import check_client
from tests.hosting.environments import FRAMEWORKS, make_project, needs_index
from tests.hosting.helpers import calls, cards, connect, eventually, fingerprint, is_running, say, shown
from tests.strands.helpers import Recorder, until

pytestmark = pytest.mark.parametrize("framework", FRAMEWORKS, scope="module")


@pytest.fixture(scope="module")
def children():
    """The tests that do the child no harm share one, since a framework takes seconds to import."""
    opened = {}
    yield opened
    for _, client in opened.values():
        asyncio.run(client.aclose())


@pytest.fixture
def project(framework, children, shared, tmp_path_factory):
    if framework not in children:
        project = make_project(framework, tmp_path_factory.mktemp(framework), shared)
        children[framework] = (project, connect(project.target()))
    project, _ = children[framework]
    project.clear_log()
    return project


@pytest.fixture
async def session(project, children):
    _, client = children[project.framework]
    session = Session(client)
    yield session
    session.stop()
    await session.wait()
    assert [str(slip) for slip in session.warnings] == []


@pytest.fixture
def own_project(framework, shared, tmp_path):
    return make_project(framework, tmp_path, shared)


async def test_it_conforms_and_is_named(own_project):
    client = connect(own_project.target())
    assert client.label.startswith("agent.py in ")
    await check_client(client)


async def test_text_streams_in_pieces(session):
    seen = Recorder(session)
    assert await say(session, "hello") == "Hello, world!"
    deltas = [event.delta for event in seen.events if event.type == "TEXT_MESSAGE_CONTENT"]
    assert deltas == ["Hello", ", ", "world", "!"]


async def test_reasoning_is_shown_once(session):
    assert await say(session, "think") == "Thought it over."
    assert shown(session, "reasoning") == ["Let me think."]
    assert await say(session, "count") == "2"


async def test_a_tool_call_is_shown_and_its_tokens_are_counted(session, project):
    assert await say(session, "tool") == "Result: 5250"
    (call,) = calls(session)
    assert (call.name, call.args, call.status) == ("multiply", {"a": 125, "b": 42}, "done")
    assert "5250" in call.result_text
    assert project.log() == ["multiplied"]
    assert (session.usage.input, session.usage.output) == (20, 10)
    await say(session, "hello")
    assert (session.usage.input, session.usage.output) == (30, 15)


async def test_a_failed_tool_is_marked_and_leaves_its_traceback(session):
    """Some frameworks tell the model and go on, and others end the run."""
    seen = Recorder(session)
    await session.send("act raise")
    (call,) = calls(session)
    assert call.status == "failed"
    assert "no such order" in call.result_text
    assert any('scenario.py", line' in text and "KeyError" in text for text in seen.traces("traceback"))
    assert await say(session, "hello") == "Hello, world!"


async def test_a_failed_model_gives_its_cause_and_the_chat_goes_on(session):
    seen = Recorder(session)
    await say(session, "hello")
    run = await session.send("fail")
    assert run.status == "error"
    assert "scripted model failure" in str(run.error)
    assert any('scenario.py", line' in text for text in seen.traces("traceback"))
    assert (await say(session, "recall")).startswith("user: hello | assistant: Hello, world!")


HISTORY = (
    "user: hello | assistant: Hello, world! | user: tool | call: multiply | result: 5250 | assistant: Result: 5250"
)


async def test_the_model_is_sent_the_conversation_once_and_no_other(session):
    await say(session, "hello")
    await say(session, "tool")
    assert await say(session, "recall") == HISTORY
    for _ in range(5):
        await say(session, "hello")
    assert await say(session, "count") == "9"
    session.new_thread()
    assert await say(session, "recall") == "nothing"


async def test_a_retry_is_rebuilt_from_the_request(session, project):
    await say(session, "hello")
    await say(session, "tool")
    await say(session, "recall")
    assert (await session.retry()).status == "success"
    assert shown(session) == [HISTORY]
    assert await say(session, "count") == "4"
    assert project.log() == ["multiplied"]


async def test_state_is_shown_kept_and_rebuilt(session):
    assert await say(session, "remember") == "Result: was None"
    assert session.conversation.state["color"] == "teal"
    assert await say(session, "remember") == "Result: was teal"
    await session.retry()
    assert shown(session) == ["Result: was teal"]
    session.new_thread()
    assert await say(session, "remember") == "Result: was None"


@pytest.mark.parametrize(
    ("answer", "status", "reply", "removed"),
    [
        (Answer("approve"), "done", "DELETED", ["a.txt"]),
        (Answer("reject"), "rejected", "KEPT", []),
        (Answer("reject", "not today"), "rejected", "KEPT", []),
    ],
    ids=["approve", "reject", "reject with a reason"],
)
async def test_a_call_waits_for_its_answer(session, project, answer, status, reply, removed):
    assert (await session.send("delete")).status == "interrupt"
    (question,) = session.questions
    assert question.call.args == {"path": "a.txt"}
    assert (cards(session), project.removed()) == ([("delete_file", "waiting")], [])
    session.answer(question, answer)
    run = await session.resume()
    assert run.status == "success", run.error
    assert (shown(session), cards(session)) == ([reply], [("delete_file", status)])
    assert (session.usage.input, session.usage.output) == (20, 10)
    assert await say(session, "count") == "2"
    await session.retry()
    assert (shown(session), project.removed()) == (["2"], removed)


async def test_a_cancelled_or_dismissed_call_never_runs(session, project):
    run = await take_turn(session, "delete", lambda question: Answer("cancel"))
    assert run.status in ("success", "cancelled"), run.error
    await session.send("delete")
    session.dismiss()
    assert await say(session, "hello") == "Hello, world!"
    assert project.removed() == []


async def test_an_approval_does_not_carry_over(session, project):
    assert await say(session, "delete", "approve") == "DELETED"
    assert await say(session, "delete", "reject") == "KEPT"
    assert project.removed() == ["a.txt"]


@pytest.mark.parametrize("approved", [["a.txt", "b.txt"], [], ["a.txt"], ["b.txt"]], ids=["both", "none", "a", "b"])
async def test_each_of_two_calls_gets_its_own_answer(session, project, approved):
    def decide(question):
        return Answer("approve" if question.call.args["path"] in approved else "reject")

    run = await take_turn(session, "both", decide)
    assert run.status == "success", run.error
    assert project.removed() == approved
    expected = [(path, "done" if path in approved else "rejected") for path in ("a.txt", "b.txt")]
    assert sorted((call.args["path"], call.status) for call in calls(session)) == expected
    assert await say(session, "count") == "2"


async def test_a_call_beside_one_that_waits_runs_once(session, project):
    await say(session, "mixed", "approve")
    assert sorted(project.log()) == ["multiplied", "removed a.txt"]
    assert sorted(cards(session)) == [("delete_file", "done"), ("multiply", "done")]


async def test_an_edit_runs_as_edited_or_is_not_offered(session, project):
    await session.send("delete")
    (question,) = session.questions
    edit = Answer("edit", {"path": "c.txt"})
    if question.editable is None:
        with pytest.raises(UsageError):
            session.answer(question, edit)
        return
    session.answer(question, edit)
    assert (await session.resume()).status == "success"
    assert (project.removed(), cards(session)) == (["c.txt"], [("delete_file", "done")])


async def test_a_frontend_tool_is_offered_only_while_the_client_has_it(session):
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    assert "the user can see the table" in (await say(session, "frontend")).lower()
    assert cards(session) == [("show_table", "done")]
    assert await say(session, "count") == "2"
    session.tools = {}
    assert await say(session, "frontend") == "You said: frontend"


async def test_a_stop_cancels_the_model_and_the_chat_goes_on(session, project):
    await say(session, "hello")
    running = session.send("slow")
    await until(session, lambda: shown(session) == ["Thinking about it"])
    await eventually(lambda: "hanging" in project.log())
    session.stop()
    assert (await running).status == "stopped"
    await eventually(lambda: project.log() == ["hanging", "cancelled"])
    assert (await say(session, "recall")).startswith("user: hello | assistant: Hello, world!")


async def test_threads_run_at_once(session):
    other = Session(session.client)
    assert await asyncio.gather(say(session, "act meet"), say(other, "act meet")) == ["Result: met", "Result: met"]
    await say(other, "hello")
    assert await asyncio.gather(say(session, "count"), say(other, "count")) == ["2", "3"]


async def test_what_a_tool_prints_goes_to_its_own_run(session):
    async def printed_by(text):
        lines = []
        with collecting_printed(lines.append):
            await say(Session(session.client), text)
        return lines.count("printed by the tool")

    # With this run open, no line is taken for the work of the only one.
    session.send("slow")
    await until(session, lambda: shown(session) == ["Thinking about it"])
    assert await asyncio.gather(*map(printed_by, ["act print", "hello"] * 25)) == [1, 0] * 25


async def test_two_threads_keep_their_questions_apart(session, project):
    other = Session(session.client)
    replies = await asyncio.gather(say(session, "delete", "reject"), say(other, "delete", "approve"))
    assert (replies, project.removed()) == (["KEPT", "DELETED"], ["a.txt"])


async def test_the_work_of_a_second_agent_is_shown_under_its_name(own_project, host):
    session = host(own_project.target("team.py"))
    run = await session.send("delegate")
    assert run.status == "success", run.error
    items = session.conversation.items
    assert any("expert" in item.name for item in items if isinstance(item, Subagent | Step))
    assert cards(session).count(("multiply", "done")) == 1
    assert {status for _, status in cards(session)} == {"done"}
    assert "The expert says 5250." in shown(session)[-1]
    assert session.usage.input >= 30
    assert (await session.send("hello")).status == "success"


async def test_a_reload_keeps_the_conversation_and_its_open_question(own_project, host, notes):
    session = host(own_project.target(), reload=True)
    await say(session, "hello")
    await say(session, "tool")
    own_project.edit("scenario.py", 'GREETING = "Hello"', 'GREETING = "Howdy"')
    await notes.next("Reloaded scenario.py")
    assert await say(session, "recall") == HISTORY
    assert await say(session, "hello") == "Howdy, world!"
    await say(session, "remember")
    await session.send("delete")
    own_project.edit("scenario.py", 'GREETING = "Howdy"', 'GREETING = "Salut"')
    await notes.next("Reloaded scenario.py")
    session.answer(session.questions[0], Answer("approve"))
    assert (await session.resume()).status == "success"
    assert await say(session, "hello") == "Salut, world!"
    assert await say(session, "remember") == "Result: was teal"
    assert own_project.removed() == ["a.txt"]


async def test_the_thread_outlives_an_exit_and_a_stuck_tool(own_project, host, notes):
    session = host(own_project.target())
    await say(session, "hello")
    await say(session, "tool")
    assert await say(session, "act print") == "Result: done"
    await notes.next("printed by the tool")
    run = await session.send("act exit")
    assert run.status == "error"
    assert "about to exit" in str(run.error)

    running = session.send("act stick")
    await eventually(lambda: own_project.log()[-1].startswith("stuck"))
    await until(session, lambda: cards(session)[-1] == ("act", "running"))
    session.stop()
    assert (await running).status == "stopped"
    assert (await say(session, "recall")).startswith(HISTORY)
    assert not is_running(int(own_project.log()[-1].split()[-1]))


async def test_an_answer_to_a_question_from_before_a_restart_runs_only_what_it_approves(own_project, host, session):
    """A framework that keeps nothing can go on from the request. The others must say that the question has gone."""

    class Journal(Observer):
        def __init__(self):
            self.records = []

        def record(self, record):
            self.records.append(record)

    journal = Journal()
    session.observe(journal)
    await session.send("both")
    reopened = host(own_project.target())
    reopened.restore(journal.records)
    for question in reopened.questions:
        reopened.answer(question, Answer("approve" if question.call.args["path"] == "b.txt" else "reject"))
    run = await reopened.resume()
    if run.status == "success":
        assert own_project.removed() == ["b.txt"]
    else:
        assert own_project.removed() == []
        assert "no longer open" in str(run.error)
    assert await say(reopened, "count") == "2"
    assert [item for item in reopened.conversation.items if isinstance(item, Message) and item.dropped] == []


@needs_index
async def test_nothing_is_written_in_the_project(own_project, host):
    before = (fingerprint(own_project.folder / ".venv"), fingerprint(own_project.folder))
    session = host(own_project.target())
    await say(session, "hello")
    await session.aclose()
    assert ".venv" in session.client.label
    own_project.clear_log()
    assert (fingerprint(own_project.folder / ".venv"), fingerprint(own_project.folder)) == before
