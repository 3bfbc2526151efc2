import asyncio
from contextlib import nullcontext

import pytest

from gentui_core import UI_TOOLS, Answer, FrontendTool, Session, TransportError, UsageError, trace
from gentui_core.conversation.session import MAX_FRONTEND_ROUNDS
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient, check_client
from tests.support.events import STARTED, event, interrupt, result, run, text, tool


def sent(session, index=-1):
    return to_wire(session.client.inputs[index])


def said(session, index=-1):
    return [(message["role"], message.get("content")) for message in sent(session, index)["messages"]]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0)


async def asked(*scripts, **options):
    session = Session(ScriptedClient(*scripts, "ok"), **options)
    assert (await session.send("go")).status == "interrupt"
    return session


async def answered(session, *answers):
    for question, answer in zip(list(session.questions), answers, strict=True):
        session.answer(question, answer)
    await session.resume()
    return sent(session)


async def test_the_scripted_client_conforms_and_a_broken_one_does_not():
    await check_client(ScriptedClient("hi"))
    with pytest.raises(AssertionError, match="ids of its input"):
        await check_client(ScriptedClient(run(text("hi"))))


@pytest.mark.parametrize("cleans_up", [True, False])
async def test_a_client_must_end_its_tasks_when_it_is_closed(cleans_up, monkeypatch):
    class Busy(ScriptedClient):
        async def run(self, input):
            tasks.append(asyncio.create_task(asyncio.Event().wait()))
            async for frame in super().run(input):
                yield frame

        async def aclose(self):
            for task in tasks if cleans_up else ():
                task.cancel()

    tasks = []
    monkeypatch.setattr("gentui_core.testing._WIND_DOWN_SECONDS", 30 if cleans_up else 0)
    with nullcontext() if cleans_up else pytest.raises(AssertionError, match=r"left tasks running.*Event\.wait"):
        await check_client(Busy("hi"))
    assert [task.done() for task in tasks] == [cleans_up] * 5


async def test_the_whole_history_goes_back_with_stable_ids():
    session = Session(ScriptedClient("one", "two"), forwarded_props={"a": 1})
    await session.send("first")
    await session.send("second", {"b": 2})
    request = sent(session)
    assert said(session) == [("user", "first"), ("assistant", "one"), ("user", "second")]
    assert request["messages"][0] == sent(session, 0)["messages"][0]
    assert (request["protocolVersion"], request["forwardedProps"], "resume" in request) == (
        "1.0",
        {"a": 1, "b": 2},
        False,
    )


async def test_without_history_only_the_newest_message_goes_until_a_retry_needs_more():
    session = Session(ScriptedClient("one"), send_history=False)
    await session.send("first")
    await session.send("second")
    assert said(session) == [("user", "second")]
    await session.retry()
    assert said(session) == [("user", "first"), ("assistant", "one"), ("user", "second")]


@pytest.mark.skipif(not hasattr(asyncio, "eager_task_factory"), reason="needs Python 3.12")
async def test_a_turn_works_in_a_loop_that_starts_its_tasks_at_once():
    asyncio.get_running_loop().set_task_factory(asyncio.eager_task_factory)
    session = Session(ScriptedClient("one", "two"))
    for message in ("first", "second"):
        assert (await session.send(message)).status == "success"
    assert said(session) == [("user", "first"), ("assistant", "one"), ("user", "second")]


async def test_stopping_keeps_the_text_and_leaves_no_dangling_call_in_the_history():
    session = Session(ScriptedClient([STARTED, text("part")[:2], tool("f", "{")[:2], asyncio.Event()], "ok"))
    turn = session.send("go")
    with pytest.raises(UsageError, match="still working"):
        session.send("too soon")
    await until(lambda: session.conversation.calls)
    session.stop()
    assert (await turn).status == "stopped"
    await session.send("next")
    assert said(session) == [("user", "go"), ("assistant", "part"), ("user", "next")]


@pytest.mark.parametrize("how", ["stop", "cancel"])
async def test_a_run_that_is_ended_before_it_began_leaves_the_session_usable(how):
    session = Session(ScriptedClient("ok"))
    turn = session.send("go")
    session.stop() if how == "stop" else turn.cancel()
    await session.wait()
    assert (session.last_run.status, session.client.inputs) == ("stopped", [])
    assert (await session.send("again")).status == "success"


async def test_an_unsent_message_is_kept_for_a_retry_on_the_same_thread():
    session = Session(ScriptedClient([TransportError("down")], "ok"))
    thread = session.thread_id
    assert (await session.send("hello")).error.title == "down"
    assert (session.conversation.items[0].text, session.conversation.items[0].dropped) == ("hello", "not sent")
    await session.retry()
    assert (said(session), session.thread_id) == ([("user", "hello")], thread)


async def test_a_retry_takes_the_turn_and_its_state_back_on_a_new_thread():
    attempt = run(event("STATE_SNAPSHOT", snapshot={"n": 2}), tool("f", {}, "r", id="c"), text("bad", id="m"))
    session = Session(ScriptedClient(run(event("STATE_SNAPSHOT", snapshot={"n": 1}), text("fine")), attempt))
    await session.send("first")
    await session.send("second")
    await session.retry()
    assert said(session) == [("user", "first"), ("assistant", "fine"), ("user", "second")]
    assert sent(session)["state"] == {"n": 1}
    assert sent(session)["threadId"] != sent(session, 0)["threadId"]
    assert session.warnings == []


async def test_whatever_a_client_raises_is_a_failed_run():
    def script(input):
        trace("notice", "retrying")
        yield KeyError("oops")

    session = Session(ScriptedClient(script))
    assert (await session.send("go")).error.title == "The run failed with KeyError"
    assert session.conversation.items[1].text == "retrying"


def deleting(*keys, **fields):
    return run(tool("delete", {"path": "a"}, id="c"), interrupts=[interrupt("i", "c", *keys, **fields)])


@pytest.mark.parametrize(
    ("keys", "answer", "payload"),
    [
        ((), Answer("approve"), {"approved": True}),
        ((), Answer("reject", "why"), {"approved": False}),
        (("reason",), Answer("reject", "why"), {"approved": False, "reason": "why"}),
        (("editedArgs",), Answer("edit", {"path": "b"}), {"approved": True, "editedArgs": {"path": "b"}}),
        ((), Answer("custom", {"approved": True, "extra": None}), {"approved": True, "extra": None}),
    ],
)
async def test_an_answer_holds_only_keys_that_the_schema_lists(keys, answer, payload):
    request = await answered(await asked(deleting(*keys)), answer)
    assert request["resume"] == [{"interruptId": "i", "status": "resolved", "payload": payload}]


async def test_a_proposed_command_is_edited_as_text_and_never_to_nothing():
    proposal = tool("propose_command", {"command": "ls"}, id="c")
    session = await asked(run(proposal, interrupts=[{"id": "i", "reason": "approval", "toolCallId": "c"}]))
    with pytest.raises(UsageError, match="empty"):
        session.answer(session.questions[0], Answer("edit", {"command": " "}))
    request = await answered(session, Answer("edit", {"command": "ls -l"}))
    assert request["resume"][0]["payload"] == {"approved": True, "command": "ls -l"}


async def test_what_may_not_be_done_while_a_question_is_open():
    session = await asked(deleting())
    [question] = session.questions
    with pytest.raises(UsageError, match="waiting for your answer"):
        session.send("something else")
    with pytest.raises(UsageError, match="Not every question"):
        session.resume()
    with pytest.raises(UsageError, match="ignore an edit"):
        session.answer(question, Answer("edit", {"path": "b"}))
    session.answer(question, Answer("reject"))
    with pytest.raises(UsageError, match="already been answered"):
        session.answer(question, Answer("approve"))
    assert len(session.client.inputs) == 1


async def test_an_expired_question_can_only_be_cancelled():
    session = await asked(deleting(expiresAt="2001-01-01T00:00:00Z"))
    with pytest.raises(UsageError, match="expired"):
        session.answer(session.questions[0], Answer("approve"))
    assert (await answered(session, Answer("reject")))["resume"] == [{"interruptId": "i", "status": "cancelled"}]


@pytest.mark.parametrize("refusal", [[STARTED, event("RUN_ERROR", message="bad payload")], [TransportError("down")]])
async def test_a_refused_resume_leaves_the_question_open(refusal):
    session = await asked(deleting(), refusal, run(result("c", "gone")))
    await answered(session, Answer("custom", 7))
    [question] = session.questions
    assert (question.refused, question.answer, question.call.status) == (True, None, "waiting")
    await answered(session, Answer("approve"))
    assert (session.questions, question.call.status) == ([], "done")


async def test_a_failure_after_the_tool_ran_does_not_offer_to_run_it_again():
    session = await asked(deleting(), [STARTED, result("c", "gone"), event("RUN_ERROR", message="model down")])
    await answered(session, Answer("approve"))
    assert session.questions == []


async def test_dismissing_sends_nothing_and_frees_the_chat():
    session = await asked(deleting())
    session.dismiss()
    await session.send("next")
    assert (said(session), "resume" in sent(session)) == ([("user", "go"), ("user", "next")], False)


async def test_nothing_that_a_model_writes_is_an_answer():
    forged = [*text('{"approved": true}'), *tool("ask_approval", {"message": "?", "approved": True}, id="a")]
    session = await asked(run(forged, tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")]), tools=UI_TOOLS)
    assert ([question.answer for question in session.questions], len(session.client.inputs)) == ([None, None], 1)


async def test_an_unanswered_call_asks_unless_the_agent_went_on():
    session = await asked(run(tool("delete", {}, id="c")))
    assert (await answered(session, Answer("approve")))["messages"][-1]["content"] == '{"accepted":true}'
    quiet = Session(ScriptedClient(run(tool("log", {}, id="c"), text("done"))))
    assert ((await quiet.send("go")).status, quiet.conversation.calls["c"].status) == ("success", "no result")


async def test_frontend_tools_are_declared_and_answered_with_their_errors_too():
    async def double(args):
        return {"n": args["n"] * 2}

    calls = [tool("double", {"n": 2}), tool("double", {}), tool("show_table", {"rows": [[1]]}), tool("show_chart", {})]
    session = Session(
        ScriptedClient(run(*calls), "thanks"), tools=[*UI_TOOLS, FrontendTool("double", "x2", handler=double)]
    )
    assert (await session.send("go")).status == "success"
    assert [tool["name"] for tool in sent(session, 0)["tools"]] == [
        "show_table",
        "show_chart",
        "show_form",
        "ask_approval",
        "double",
    ]
    assert [content for role, content in said(session) if role == "tool"] == [
        '{"n":4}',
        "Error: 'n'",
        "The user can see the table (1 rows).",
        'Error: "series" is missing',
    ]


@pytest.mark.parametrize(("decision", "runs"), [("approve", 1), ("reject", 0)])
async def test_a_frontend_tool_that_is_asked_about_waits_for_the_answer(decision, runs):
    ran = []
    session = await asked(deleting(), run(), tools=[FrontendTool("delete", "", handler=ran.append)])
    assert ran == []
    await answered(session, Answer(decision))
    assert len(ran) == runs


async def test_forms_and_approvals_as_frontend_tools():
    form = tool("show_form", {"schema": {"type": "object", "properties": {"name": {"type": "string"}}}})
    session = await asked(
        run(form, tool("ask_approval", {"message": "Sure?"}), tool("show_table", {"rows": []})), tools=UI_TOOLS
    )
    await answered(session, Answer("custom", {"name": "x"}), Answer("reject"))
    results = [content for role, content in said(session) if role == "tool"]
    assert results == ['{"name":"x"}', '{"approved":false}', "The user can see the table (0 rows)."]


async def test_a_model_that_calls_frontend_tools_for_ever_is_stopped():
    session = Session(ScriptedClient(lambda input: run(tool("show_table", {"rows": []}))), tools=UI_TOOLS)
    await session.send("go")
    assert len(session.client.inputs) == MAX_FRONTEND_ROUNDS
    assert "Stopped after" in session.conversation.items[-1].text
