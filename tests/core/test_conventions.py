"""Each framework's way of asking, as its server sends it. tests/interop runs the servers themselves."""

import json

import pytest

from gentui_core import Answer, Session, UsageError
from gentui_core.conversation.records import End, Received, Request
from gentui_core.testing import ScriptedClient
from tests.core.test_approvals import cards
from tests.core.test_session import answered, asked, sent
from tests.support.events import STARTED, event, result, run, text, tool

PATH = {"path": "a"}
DELETE = tool("delete", PATH, id="c")
ENDED = run(result("c", "ended"), text("ok"))


def results(request):
    return {wire["toolCallId"]: wire["content"] for wire in request["messages"] if wire["role"] == "tool"}


def feedback(*outcomes):
    schema = {"responseSchema": {"type": "string", "enum": list(outcomes)}} if outcomes else {}
    metadata = {"crewai": {"output": "a draft"}}
    return {"id": "flow", "reason": "crewai:human_feedback", "message": "Sure?", "metadata": metadata, **schema}


def crewai(interrupt, outcome=True):
    return run(DELETE, event("CUSTOM", name="on_interrupt", value=interrupt), interrupts=[interrupt] if outcome else ())


@pytest.mark.parametrize("outcome", [True, False])
@pytest.mark.parametrize(
    ("decision", "payload", "status"),
    [("approve", "approved", "done"), ("reject", "rejected", "rejected"), ("cancel", "rejected", "rejected")],
)
async def test_crewai_gets_its_outcome_and_never_a_cancel(outcome, decision, payload, status):
    session = await asked(crewai(feedback("approved", "rejected"), outcome), ENDED)
    assert session.questions[0].details == {"output": "a draft"}
    request = await answered(session, Answer(decision))
    (entry,) = request["resume"]
    assert (entry["interruptId"], entry["status"], entry["payload"]) == ("flow", "resolved", payload)
    assert (request["forwardedProps"], cards(session)) == ({}, [(PATH, status, True)])


@pytest.mark.parametrize("outcomes", [("publish", "revise"), ()])
@pytest.mark.parametrize("answer", [Answer("reject"), Answer("cancel"), Answer("custom"), Answer("custom", " ")])
async def test_crewai_is_sent_nothing_where_it_has_no_word_for_no(outcomes, answer):
    session = await asked(crewai(feedback(*outcomes)))
    with pytest.raises(UsageError, match="would go ahead"):
        session.answer(session.questions[0], answer)
    assert len(session.client.inputs) == 1


def test_a_stored_rejection_that_went_as_a_cancel_is_not_shown_as_one():
    def records(request, script):
        frames = [frame for step in script for frame in (step if isinstance(step, list) else [step])]
        return [request, *(Received(t=0, data=json.dumps(frame)) for frame in frames), End(t=0)]

    ids = {"t": 0, "thread_id": "t", "run_id": "r"}
    cancel = Request(**ids, answers={"flow": Answer("reject")}, resume=[{"interruptId": "flow", "status": "cancelled"}])
    session = Session(ScriptedClient())
    session.restore([*records(Request(**ids), crewai(feedback("approved", "rejected"))), *records(cancel, ENDED)])
    call = session.conversation.calls["c"]
    assert (call.status, call.question.answer) == ("done", Answer("cancel"))


async def test_a_graphs_value_that_looks_like_an_interrupt_is_still_the_graphs():
    session = await asked(run(event("CUSTOM", name="on_interrupt", value={"id": "order-1", "reason": "refund"})))
    request = await answered(session, Answer("reject"))
    assert request["forwardedProps"] == {"command": {"resume": {"approved": False}}}


def helper(call="c", args=PATH):
    original = {"id": call, "name": "delete", "args": args}
    arguments = {"originalFunctionCall": original, "toolConfirmation": {"hint": "Really?", "confirmed": False}}
    return tool("adk_request_confirmation", arguments, id=f"adk-{call}")


CONFIRMATION = {"id": "adk-c", "reason": "confirmation", "toolCallId": "adk-c"}
ADK_ANSWERS = [
    (Answer("approve"), True, "done"),
    (Answer("reject"), False, "rejected"),
    (Answer("custom", "no"), False, "rejected"),
    (Answer("custom", {"accepted": False}), False, "rejected"),
]


@pytest.mark.parametrize(("answer", "confirmed", "status"), ADK_ANSWERS)
async def test_adk_asks_once_on_the_real_call_and_only_its_helper_is_answered(answer, confirmed, status):
    session = await asked(run(DELETE, helper()), ENDED)
    assert [(question.call.id, question.message) for question in session.questions] == [("c", "Really?")]
    ((answered_call, content),) = results(await answered(session, answer)).items()
    assert (answered_call, json.loads(content)["confirmed"]) == ("adk-c", confirmed)
    assert (cards(session), session.questions) == ([(PATH, status, True)], [])


@pytest.mark.parametrize(("answer", "confirmed", "status"), ADK_ANSWERS)
async def test_adks_interrupt_is_about_the_real_call_even_after_a_result_that_only_waits(answer, confirmed, status):
    start, arguments, end = helper()
    session = await asked(run(DELETE, start, arguments, result("c", "wait"), end, interrupts=[CONFIRMATION]), ENDED)
    call = session.conversation.calls["c"]
    assert (call.status, call.result_text, call.output) == ("waiting", None, "wait")
    request = await answered(session, answer)
    assert ([entry["payload"]["confirmed"] for entry in request["resume"]], results(request)) == ([confirmed], {})
    assert (cards(session), session.questions) == ([(PATH, status, True)], [])


@pytest.mark.parametrize("value", [None, "later", {"confirmed": None}])
async def test_adk_is_sent_nothing_unclear(value):
    session = await asked(run(DELETE, helper(), interrupts=[CONFIRMATION]))
    with pytest.raises(UsageError, match="for a yes"):
        session.answer(session.questions[0], Answer("custom", value))


async def test_adks_answers_stand_together_at_the_end_of_the_history():
    session = await asked(run(DELETE, tool("delete", PATH, id="d"), helper(), helper("d")))
    request = await answered(session, Answer("approve"), Answer("reject"))
    assert [wire.get("content") for wire in request["messages"][-2:]] == ['{"confirmed":true}', '{"confirmed":false}']


async def test_a_helper_that_describes_other_arguments_is_not_put_on_the_card():
    (question,) = (await asked(run(DELETE, helper(args={"path": "/"})))).questions
    assert (question.call, question.details) == (None, {"name": "delete", "args": {"path": "/"}})


@pytest.mark.parametrize(("decision", "payload"), [("approve", True), ("reject", False)])
async def test_ag2_gets_a_boolean_and_its_proof_back(decision, payload):
    proof = {"ag2": {"proof": "p"}}
    schema = {"type": ["string", "boolean"]}
    question = {"id": "i", "reason": "tool_call", "toolCallId": "c", "responseSchema": schema, "metadata": proof}
    request = await answered(await asked(run(DELETE, interrupts=[question])), Answer(decision))
    assert request["resume"] == [{"interruptId": "i", "status": "resolved", "payload": payload, "metadata": proof}]


@pytest.mark.parametrize(
    ("decision", "content", "status"),
    [
        ("approve", '{"approved":true}', "done"),
        ("reject", '{"approved":false}', "rejected"),
        ("cancel", '{"status":"cancelled"}', "rejected"),
    ],
)
async def test_copilotkits_answer_stays_as_the_result(decision, content, status):
    session = await asked(run(DELETE, interrupts=[{"id": "c", "reason": "tool_call", "toolCallId": "c"}]))
    assert results(await answered(session, Answer(decision))) == {}
    await session.send("next")
    assert (results(sent(session)), cards(session)) == ({"c": content}, [(PATH, status, True)])


def mastra(reason):
    metadata = {"mastra": {"toolName": "delete", "args": PATH, "runId": "r"}}
    return run(interrupts=[{"id": "i", "reason": reason, "toolCallId": "c", "metadata": metadata}])


async def test_mastras_call_gets_one_card_though_it_is_announced_only_after_the_answer():
    session = await asked(mastra("mastra:tool_approval"), run(tool("delete", PATH, "gone", id="c")))
    (question,) = session.questions
    assert (question.message, question.details, cards(session)) == ("Run delete?", None, [(PATH, "waiting", True)])
    await answered(session, Answer("approve"))
    assert (cards(session), session.warnings) == ([(PATH, "done", True)], [])


async def test_a_suspended_mastra_tool_is_not_resumed_by_a_no():
    request = await answered(await asked(mastra("mastra:tool_suspend")), Answer("reject"))
    assert [entry["status"] for entry in request["resume"]] == ["cancelled"]


CALL = {"id": "c", "type": "function", "function": {"name": "delete", "arguments": json.dumps(PATH)}}
STORED = event("MESSAGES_SNAPSHOT", messages=[{"id": "m", "role": "assistant", "toolCalls": [CALL]}])
PENDING = {"type": "success", "pendingToolCallIds": ["c"]}


@pytest.mark.parametrize("script", [run(DELETE, STORED), run(DELETE, outcome=PENDING)], ids=["snapshot", "pending"])
@pytest.mark.parametrize(
    ("answer", "content", "status"),
    [
        (Answer("custom", "no"), "no", "done"),
        (Answer("reject"), "Error: The user declined to run this tool.", "rejected"),
    ],
)
async def test_a_tool_that_is_left_to_the_client_asks_for_a_result(script, answer, content, status):
    session = await asked(script)
    with pytest.raises(UsageError, match="more than yes or no"):
        session.answer(session.questions[0], Answer("approve"))
    assert (results(await answered(session, answer)), cards(session)) == ({"c": content}, [(PATH, status, True)])


async def test_agno_asks_for_approval_whatever_else_it_sends():
    session = await asked(run(event("RAW", event={}, source="agno"), DELETE, outcome=PENDING))
    assert results(await answered(session, Answer("approve"))) == {"c": '{"accepted":true}'}


async def test_a_refused_answer_to_adk_can_be_given_again():
    session = await asked(run(DELETE, helper()), [STARTED, event("RUN_ERROR", message="down")], ENDED)
    await answered(session, Answer("approve"))
    assert results(await answered(session, Answer("reject"))) == {"adk-c": '{"confirmed":false}'}
