"""Core's Session against real frameworks."""

import pytest

from gentui_core import UI_TOOLS, Answer, HttpClient, Message, Session, ToolCall, UsageError
from gentui_core.conversation.chat import Chat
from gentui_core.headless import take_turn
from gentui_core.testing import check_client
from tests.interop.servers import NODE_FRAMEWORKS, only, with_approvals


@pytest.fixture
async def session(backend):
    session = Session(HttpClient(backend.url))
    yield session
    await session.aclose()


def shown(session, role="assistant"):
    """What the transcript has for the newest turn. A message that shows twice, or that was dropped, is caught here."""
    items = [item for item in session.conversation.items if item.turn == session.conversation.turn]
    messages = [item for item in items if isinstance(item, Message) and item.role == role]
    assert not [message.dropped for message in messages if message.dropped]
    return [message.text.strip() for message in messages]


def cards(session):
    return [(item.name, item.status) for item in session.conversation.items if isinstance(item, ToolCall)]


async def say(session, text, answer=None):
    run = await take_turn(session, text, lambda question: answer)
    assert run.status == "success", run.error
    assert shown(session, "user") == [text]
    return shown(session)


async def test_it_conforms(backend):
    await check_client(HttpClient(backend.url))


async def test_a_conversation_keeps_its_context(session, backend):
    assert await say(session, "hello") == ["Hello, world!"]
    assert await say(session, "count") == ["2"]
    assert await say(session, "tool") == ["Result: 5250"]
    assert cards(session) == [("multiply", "done")]
    assert await say(session, "think") == ["Thought it over."]
    thoughts = ["Let me think."] * (2 if backend.repeats_reasoning else 1)
    assert shown(session, "reasoning") == (thoughts if backend.reasoning else [])
    assert await say(session, "count") == ["6" if backend.results_as_user else "5"]
    assert session.warnings == []
    session.new_thread()
    assert await say(session, "count") == ["1"]


async def test_the_chat_outlives_a_failure(session):
    await say(session, "hello")
    run = await session.send("fail")
    assert run.status == "error"
    assert run.error.title.startswith("The agent failed")
    assert await say(session, "hello") == ["Hello, world!"]


@pytest.mark.parametrize(
    ("answer", "status", "reply", "removed"),
    [
        (Answer("approve"), "done", "DELETED", ["a.txt"]),
        (Answer("reject"), "rejected", "KEPT", []),
        (Answer("reject", "not today"), "rejected", "KEPT", []),
    ],
    ids=["approve", "reject", "reject with a reason"],
)
@with_approvals
async def test_a_delete_waits_for_its_answer(session, backend, answer, status, reply, removed):
    if answer.decision == "approve":
        reply, removed = backend.after_yes(*removed)
    assert (await session.send("delete")).status == "interrupt"
    (question,) = session.questions
    assert question.call.args == {"path": "a.txt"}
    assert (cards(session), backend.removed()) == ([("delete_file", "waiting")], [])
    session.answer(question, answer)
    run = await session.resume()
    assert run.status == "success", run.error
    assert [text.split()[0] for text in shown(session) if "[" in text] == [reply]
    assert cards(session) == [("delete_file", status)]
    assert await say(session, "count") == ["2"]
    assert backend.removed() == removed
    assert session.warnings == []


@with_approvals
async def test_a_cancelled_delete_does_not_run(session, backend):
    run = await take_turn(session, "delete", lambda question: Answer("cancel"))
    assert run.status in ("success", "cancelled"), run.error
    assert await say(session, "hello") == ["Hello, world!"]
    assert (cards(session), backend.removed()) == ([("delete_file", "rejected")], [])


@with_approvals
async def test_an_approval_does_not_carry_over(session, backend):
    await say(session, "delete", Answer("approve"))
    await say(session, "delete", Answer("reject"))
    assert cards(session) == [("delete_file", "done"), ("delete_file", "rejected")]
    assert backend.removed() == backend.after_yes("a.txt")[1]


@with_approvals
async def test_a_branch_runs_no_approved_tool_again(session, backend):
    chat = Chat(session)
    await say(session, "delete", Answer("approve"))
    await say(session, "delete", Answer("reject"))
    await say(session, "hello")
    for number in (3, 2, 1):
        await chat.branch(number)
        # A backend that keeps its own history has none for the new thread.
        assert await say(session, "count") == [str(number) if backend.takes_history else "1"]
    assert backend.removed() == backend.after_yes("a.txt")[1]


@with_approvals
async def test_an_edit_runs_as_edited_or_is_not_offered(session, backend):
    await session.send("delete")
    (question,) = session.questions
    edit = Answer("edit", {"path": "c.txt"})
    if not backend.edits:
        with pytest.raises(UsageError, match="ignore an edit"):
            session.answer(question, edit)
        return
    session.answer(question, edit)
    assert (await session.resume()).status == "success"
    assert backend.removed() == ["c.txt"]
    assert "removed c.txt" in shown(session)[0]
    assert cards(session) == [("delete_file", "done")]
    assert await say(session, "count") == ["2"]


@only(lambda backend: backend.approvals and backend.asks_for_each_call and backend.parallel_calls)
@pytest.mark.parametrize("approved", [["a.txt", "b.txt"], [], ["a.txt"], ["b.txt"]], ids=["both", "none", "a", "b"])
async def test_each_of_two_calls_gets_its_own_answer(session, backend, approved):
    def decide(question):
        return Answer("approve" if question.call.args["path"] in approved else "reject")

    run = await take_turn(session, "both", decide)
    if len(approved) == 1 and not backend.mixed_answers:
        assert (run.status, backend.removed()) == ("error", [])
        assert [question.refused for question in session.questions] == [True]
        session.new_thread()
        assert await say(session, "count") == ["1"]
        return
    assert run.status == "success", run.error
    assert backend.removed() == backend.after_yes(*approved)[1]
    calls = [item for item in session.conversation.items if isinstance(item, ToolCall)]
    assert sorted((call.args["path"], call.status) for call in calls) == [
        (path, "done" if path in approved else "rejected") for path in ("a.txt", "b.txt")
    ]
    assert await say(session, "count") == ["2"]


@only(lambda backend: backend.approvals and backend.asks_for_each_call)
async def test_a_question_warns_where_its_answer_may_reach_another_call(session, backend):
    await session.send("both")
    question = session.questions[0]
    other = {"a.txt": "b.txt", "b.txt": "a.txt"}[question.call.args["path"]]
    assert ("parallel call" in question.message and other in question.message) != backend.parallel_calls
    assert backend.removed() == []
    session.new_thread()
    await session.send("delete")
    assert "parallel call" not in session.questions[0].message


async def test_a_frontend_tool_is_answered(session, backend):
    session.tools = {tool.name: tool for tool in UI_TOOLS}
    (reply,) = await say(session, "frontend")
    assert ("the user can see the table" in reply.lower()) == backend.frontend_tools
    assert cards(session) == [("show_table", "done" if backend.frontend_tools else "failed")]
    assert await say(session, "count") == ["3" if backend.results_as_user else "2"]


@only(lambda backend: not backend.asks_for_each_call)
@pytest.mark.parametrize(("decision", "removed"), [("approve", ["a.txt", "b.txt"]), ("reject", []), ("cancel", [])])
async def test_one_question_about_two_calls_shows_both_and_decides_both(session, backend, decision, removed):
    await session.send("both")
    (question,) = session.questions
    assert (question.call, question.details) == (None, {"output": [{"path": "a.txt"}, {"path": "b.txt"}]})
    session.answer(question, Answer(decision))
    assert ((await session.resume()).status, backend.removed()) == ("success", removed)


@only(lambda backend: backend.framework in NODE_FRAMEWORKS)
@pytest.mark.parametrize("decision", ["approve", "reject"])
async def test_the_model_keeps_seeing_a_calls_one_result(session, backend, decision):
    (reply,) = await say(session, "delete", Answer(decision))
    result = reply.partition(" [")[2].removesuffix("]")
    assert await say(session, "recall") == [f"Seen: {result}"]


@only(lambda backend: not backend.runs_approved)
async def test_an_answer_that_is_the_result_is_on_the_card(session, backend):
    await say(session, "delete", Answer("approve"))
    assert [call.result_text for call in session.conversation.calls.values()] == ['{"approved":true}']


@only(lambda backend: backend.name == "llamaindex")
async def test_a_tool_that_the_server_leaves_to_the_client_asks_for_its_result(session, backend):
    await session.send("delete")
    (question,) = session.questions
    assert (question.call.name, question.yes_or_no) == ("delete_file", False)
    # The adapter calls the function itself, before anyone is asked, and discards what it returns.
    assert backend.removed() == ["a.txt"]
    with pytest.raises(UsageError, match="more than yes or no"):
        session.answer(question, Answer("approve"))
    session.answer(question, Answer("custom", "gone"))
    await session.resume()
    assert (shown(session), cards(session)) == (["You said: gone"], [("delete_file", "done")])


@only(lambda backend: backend.framework == "adk")
async def test_an_answer_reaches_adk_with_no_history(session, backend):
    session.send_history = False
    await say(session, "delete", Answer("approve"))
    assert (cards(session), backend.removed()) == ([("delete_file", "done")], ["a.txt"])
