"""A yes counts only for what was shown, however the backend asks."""

import pytest

from gentui_core import Answer, FrontendTool, Session, ToolCall, UsageError
from gentui_core.testing import ScriptedClient
from tests.core.test_session import answered, asked, deleting
from tests.support.events import STARTED, event, interrupt, run, text, tool

FAILURE = event("RUN_ERROR", message="down")


def cards(session):
    calls = [item for item in session.conversation.items if isinstance(item, ToolCall)]
    return [(call.args, call.status, call.question is not None) for call in calls]


def recorder(ran):
    return [FrontendTool("delete", "", handler=ran.append)]


@pytest.mark.parametrize("answer", [Answer("edit", {"path": "b"}), Answer("custom", {"editedArgs": {"path": "b"}})])
async def test_a_frontend_tool_runs_with_the_edited_arguments(answer):
    ran = []
    await answered(await asked(deleting("editedArgs"), run(), tools=recorder(ran)), answer)
    assert ran == [{"path": "b"}]


@pytest.mark.parametrize("no", [False, {"confirmed": False}, {"approve": False}, {"confirm": False}])
async def test_every_way_to_write_no_keeps_a_frontend_tool_from_running(no):
    ran = []
    session = await asked(deleting(), run(), tools=recorder(ran))
    await answered(session, Answer("custom", no))
    assert (ran, session.conversation.calls["c"].status) == ([], "rejected")


async def test_one_no_among_the_questions_about_a_call_rejects_it():
    ran, twice = [], run(tool("delete", {}, id="c"), interrupts=[interrupt("i", "c"), interrupt("j", "c")])
    session = await asked(twice, run(), tools=recorder(ran))
    await answered(session, Answer("approve"), Answer("reject"))
    assert (ran, session.conversation.calls["c"].status) == ([], "rejected")


async def test_a_misspelt_decision_is_refused():
    session = await asked(deleting())
    with pytest.raises(UsageError, match="not a decision"):
        session.answer(session.questions[0], Answer("deny"))


async def test_a_frontend_call_that_never_ended_does_not_run():
    ran = []
    session = Session(ScriptedClient([*run(), tool("delete", {})[0]], "ok"), tools=recorder(ran))
    await session.send("go")
    assert (ran, cards(session)) == ([], [({}, "no result", False)])


@pytest.mark.parametrize("decisions", [("reject", "approve"), ("approve", "reject"), ("approve", "approve")])
async def test_questions_that_share_one_answer_are_all_shown_and_a_no_wins(decisions):
    answers, payload = [Answer(decision) for decision in decisions], {"approved": "reject" not in decisions}
    calls = [tool("delete", {"path": id}, id=id) for id in "ab"]
    same_id = await asked(run(*calls, interrupts=[interrupt("i", "a"), interrupt("i", "b"), interrupt("i", "b")]))
    assert [entry["payload"] for entry in (await answered(same_id, *answers))["resume"]] == [payload]
    no_id = await asked(run([event("CUSTOM", name="on_interrupt", value=f"Delete {id}?") for id in "ab"]))
    assert (await answered(no_id, *answers))["forwardedProps"] == {"command": {"resume": payload}}


async def test_a_resume_that_breaks_while_it_repeats_the_call_asks_about_the_whole_call_again():
    session = await asked(deleting(), [STARTED, tool("delete", '{"pa', id="c")[:2], FAILURE])
    await answered(session, Answer("approve"))
    assert cards(session) == [({"path": "a"}, "waiting", True)]


@pytest.mark.parametrize(
    ("answer", "path", "expected"),
    [
        (Answer("approve"), "a", [({"path": "a"}, "done", True)]),
        (Answer("edit", {"path": "b"}), "b", [({"path": "b"}, "done", True)]),
        (Answer("approve"), "b", [({"path": "a"}, "no result", True), ({"path": "b"}, "done", False)]),
        (Answer("reject"), "b", [({"path": "a"}, "rejected", True), ({"path": "b"}, "done", False)]),
    ],
)
async def test_an_answer_is_never_shown_on_another_call_with_the_same_id(answer, path, expected):
    session = await asked(deleting("editedArgs"), run(tool("delete", {"path": path}, "gone", id="c")))
    await answered(session, answer)
    assert cards(session) == expected


async def test_a_call_whose_result_came_in_a_snapshot_is_not_offered_again():
    ran = event("MESSAGES_SNAPSHOT", messages=[{"id": "r", "role": "tool", "toolCallId": "c", "content": "gone"}])
    session = await asked(deleting(), [STARTED, ran, FAILURE])
    await answered(session, Answer("approve"))
    assert (session.questions, session.conversation.calls["c"].status) == ([], "done")


async def test_a_permission_is_not_shown_as_a_finished_call():
    session = await asked(run(tool("delete", {}, id="c")), [STARTED, text("Deleting"), FAILURE])
    await answered(session, Answer("approve"))
    assert session.conversation.calls["c"].status == "stopped"


async def test_a_closing_done_does_not_cost_the_question():
    session = await asked([*deleting(), "[DONE]"])
    assert [warning.rule for warning in session.warnings] == ["after-run-end"]


@pytest.mark.parametrize(("answers", "status"), [([], "stopped"), ([Answer("approve")], "done")])
async def test_a_suspended_subagent_waits_no_longer_than_its_question(answers, status):
    started = event("SUBAGENT_STARTED", subagentRunId="a", name="Ann")
    suspended = event("SUBAGENT_FINISHED", subagentRunId="a", outcome={"type": "suspended"})
    session = await asked(run(started, suspended, interrupts=[interrupt("i")]))
    assert session.conversation.subagents["a"].status == "waiting"
    await answered(session, *answers) if answers else session.dismiss()
    assert session.conversation.subagents["a"].status == status
