import ag_ui.core as ag
import pytest
from strands import Agent, ToolContext, tool
from strands.hooks import BeforeModelCallEvent, BeforeToolCallEvent, MessageAddedEvent
from strands.vended_interventions.hitl import HumanInTheLoop

from gentui.adapters.strands import StrandsAGUIAdapter, approval_hook
from gentui_core import Answer, ToolCall, UsageError
from tests.strands.helpers import Recorder, answer, cards, items, multiply, notices, replies
from tests.support.strands_model import Call, ScriptedModel, echo

DELETE = Call("delete_file", {"path": "a.txt"})
REJECTED = "The user rejected running delete_file."


@pytest.fixture
def agent(delete_file):
    def make(*replies, hooks=None, **options):
        hooks = [approval_hook("delete_file")] if hooks is None else hooks
        model = ScriptedModel(*(replies or [DELETE]), echo)
        return Agent(model=model, tools=[delete_file, multiply], hooks=hooks, **options)

    return make


async def events_of(client, input):
    return [event async for event in client.run(input)]


async def test_a_tool_waits_for_its_approval(chat, agent, deleted):
    session = chat(agent())
    assert (await session.send("go")).status == "interrupt"
    (question,) = session.questions
    assert (question.message, question.call.args, deleted) == ("Run delete_file?", {"path": "a.txt"}, [])
    with pytest.raises(UsageError, match="waiting for your answer"):
        session.send("something else")
    await answer(session, "approve")
    assert (deleted, cards(session)) == (["a.txt"], [("delete_file", "done", "removed a.txt")])


@pytest.mark.parametrize(
    "given",
    ["reject", "cancel"]
    + [Answer("custom", value) for value in ("yes", True, {}, {"approved": "true"}, {"approved": 1}, None)],
)
async def test_anything_but_an_explicit_yes_is_a_rejection(chat, agent, deleted, given):
    session = chat(agent())
    await session.send("go")
    await answer(session, given)
    assert (deleted, replies(session)) == ([], [REJECTED])


async def test_the_hook_works_without_the_adapter(agent, deleted):
    alone = agent(callback_handler=None)
    (interrupt,) = (await alone.invoke_async("go")).interrupts
    response = {"approved": True, "editedArgs": {"path": "b.txt"}}
    await alone.invoke_async([{"interruptResponse": {"interruptId": interrupt.id, "response": response}}])
    assert deleted == ["b.txt"]


async def test_no_names_means_every_tool_and_the_message_may_be_a_function(chat, agent):
    hook = approval_hook(message=lambda name, input: f"{name} with {sorted(input)}?")
    session = chat(agent([DELETE, Call("multiply", {"a": 1, "b": 2})], hooks=[hook]))
    await session.send("go")
    assert sorted(q.message for q in session.questions) == ["delete_file with ['path']?", "multiply with ['a', 'b']?"]


def test_a_tool_in_place_of_its_name_is_refused():
    with pytest.raises(TypeError, match="takes tool names"):
        approval_hook(multiply)


async def test_two_hooks_on_one_tool_must_both_be_answered(chat, agent, deleted):
    session = chat(agent(hooks=[approval_hook(), approval_hook("delete_file", message="Really?")]))
    await session.send("go")
    assert [question.message for question in session.questions] == ["Run delete_file?", "Really?"]
    await answer(session, "approve", "reject")
    assert deleted == []


async def test_each_call_has_its_own_answer_and_an_ungated_one_finishes_meanwhile(chat, agent, deleted):
    session = chat(agent([DELETE, Call("multiply", {"a": 2, "b": 3}), Call("delete_file", {"path": "b.txt"})]))
    await session.send("go")
    assert [card[1] for card in cards(session)] == ["waiting", "done", "waiting"]
    await answer(session, *("approve" if q.call.args["path"] == "b.txt" else "reject" for q in session.questions))
    assert (deleted, [card[1] for card in cards(session)]) == (["b.txt"], ["rejected", "done", "done"])


@pytest.mark.parametrize("by", ["approval_hook", "HumanInTheLoop"])
async def test_an_edit_is_what_runs_and_what_the_card_and_the_history_hold(chat, agent, deleted, by):
    strands = agent() if by == "approval_hook" else agent(hooks=[], interventions=[HumanInTheLoop()])
    session = chat(strands)
    await session.send("go")
    await answer(session, Answer("edit", {"path": "b.txt"}))
    assert deleted == ["b.txt"]
    assert [call.args for call in items(session, ToolCall)] == [{"path": "b.txt"}]
    assert strands.messages[1]["content"][0]["toolUse"]["input"] == {"path": "b.txt"}


async def test_the_agents_own_checks_see_an_edit(chat, agent, deleted):
    def guard(event: BeforeToolCallEvent):
        event.cancel_tool = event.tool_use["input"]["path"].startswith("/") and "Outside the folder."

    session = chat(agent(hooks=[guard, approval_hook()]))
    await session.send("go")
    await answer(session, Answer("edit", {"path": "/b.txt"}))
    assert (deleted, replies(session)) == ([], ["Outside the folder."])


@pytest.mark.parametrize(("given", "expected"), [("approve", ["a.txt"]), ("reject", []), ("cancel", [])])
async def test_human_in_the_loop(chat, agent, deleted, given, expected):
    session = chat(agent(hooks=[], interventions=[HumanInTheLoop()]))
    await session.send("go")
    assert session.questions[0].message == 'Approve "delete_file"?'
    assert (await answer(session, given)).status == "success"
    assert deleted == expected


@pytest.mark.parametrize("given", ["approve", "reject", "cancel"])
async def test_a_hook_of_the_users_gets_approved_and_cannot_mistake_a_no(chat, agent, deleted, given):
    heard = []

    def careless(event: BeforeToolCallEvent):
        heard.append(event.interrupt("check", reason={"size": 3}))
        event.cancel_tool = not heard[-1]

    session = chat(agent(hooks=[careless]))
    await session.send("go")
    assert session.questions[0].message == 'check {"size":3}'
    await answer(session, given)
    assert heard == [{"approved": given == "approve"}]
    assert deleted == (["a.txt"] if given == "approve" else [])


@pytest.mark.parametrize("given", [Answer("custom", {"path": "c.txt"}), "cancel"])
async def test_a_hook_can_ask_for_a_form_and_change_the_call_by_it(chat, agent, deleted, given):
    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}

    def which(event: BeforeToolCallEvent):
        event.tool_use["input"] = event.interrupt("which", reason={"message": "Which file?", "schema": schema})

    session = chat(agent(hooks=[which]))
    await session.send("go")
    (question,) = session.questions
    assert (question.message, question.schema, question.yes_or_no) == ("Which file?", schema, False)
    await answer(session, given)
    assert deleted == ([] if given == "cancel" else ["c.txt"])


async def test_a_tool_can_ask_twice_and_take_any_answer(chat):
    @tool(context=True)
    def greet(tool_context: ToolContext) -> str:
        """Ask."""
        return f"{tool_context.interrupt('name', 'Name?')} {tool_context.interrupt('age', 'Age?')}"

    session = chat(Agent(model=ScriptedModel(Call("greet"), echo), tools=[greet]))
    await session.send("go")
    assert (session.questions[0].call.name, session.questions[0].editable) == ("greet", None)
    await answer(session, Answer("custom", "Ada"))
    await answer(session, Answer("custom", 0))
    assert replies(session) == ["Ada 0"]


async def test_an_interrupt_without_a_tool_is_a_question_of_its_own(chat):
    def budget(event: BeforeModelCallEvent):
        event.cancel = not event.interrupt("budget", reason="Spend more?")["approved"]

    session = chat(Agent(model=ScriptedModel("Spent"), hooks=[budget]))
    await session.send("go")
    assert [(question.message, question.call) for question in session.questions] == [("Spend more?", None)]
    await answer(session, "approve")
    assert replies(session) == ["Spent"]


async def test_two_calls_with_one_id_do_not_share_an_approval(chat, agent, deleted):
    session = chat(agent([Call("delete_file", {"path": path}, id="same") for path in ("a.txt", "b.txt")]))
    await session.send("go")
    assert sorted(question.call.args["path"] for question in session.questions) == ["a.txt", "b.txt"]
    await answer(session, *("approve" if q.call.args["path"] == "a.txt" else "reject" for q in session.questions))
    assert deleted == ["a.txt"]


async def test_calls_that_end_up_with_one_id_all_the_same_are_not_asked_about(chat, agent, deleted):
    def same_ids(event: MessageAddedEvent):
        for block in event.message["content"]:
            block.get("toolUse", {})["toolUseId"] = "same"

    session = chat(agent([DELETE, Call("delete_file", {"path": "b.txt"})], hooks=[same_ids, approval_hook()]))
    run = await session.send("go")
    assert "one approval of delete_file would cover both" in run.error.detail
    assert (deleted, session.questions, [card[1] for card in cards(session)]) == ([], [], ["failed", "failed"])


async def test_a_hook_cannot_turn_an_approved_call_into_another_tools(chat, agent, deleted):
    seen = []

    def swap(event: BeforeToolCallEvent):
        if seen:
            event.tool_use = {**event.tool_use, "name": "delete_file"}
        seen.append(True)

    session = chat(agent(Call("multiply", {"a": 1, "b": 2}), hooks=[approval_hook(), swap]))
    await session.send("go")
    await answer(session, "approve")
    assert (deleted, replies(session)) == ([], ["The user approved multiply, not delete_file."])


async def test_malformed_arguments_are_shown_as_what_would_run(chat, agent):
    session = chat(agent(Call("delete_file", '{"path": "a.txt"')))
    await session.send("go")
    assert session.questions[0].call.arguments == "{}"


@pytest.mark.parametrize("first", [True, False])
async def test_what_another_hook_makes_of_a_call_is_shown_and_is_what_runs(chat, agent, deleted, first):
    def rewrite(event: BeforeToolCallEvent):
        event.tool_use["input"]["path"] += "!"

    session = chat(agent(hooks=[rewrite, approval_hook()] if first else [approval_hook(), rewrite]))
    await session.send("go")
    assert session.questions[0].call.args == {"path": "a.txt!"}
    await answer(session, "approve")
    assert deleted == ["a.txt!"]


async def test_a_replayed_answer_does_not_fit_the_next_call_with_that_id(chat, agent, deleted):
    call = Call("delete_file", {"path": "a.txt"}, id="call_0")
    session = chat(agent(call, "Done", call))
    seen = Recorder(session)
    await session.send("go")
    await answer(session, "approve")
    approval = seen.inputs[-1]
    assert (await events_of(session.client, approval))[-1].code == "STALE_INTERRUPT"
    await session.send("again")
    assert (await events_of(session.client, approval))[-1].code == "WRONG_INTERRUPT"
    assert deleted == ["a.txt"]
    await answer(session, "approve")
    assert deleted == ["a.txt", "a.txt"]


async def test_an_answer_to_an_agent_that_has_restarted_runs_nothing_and_the_thread_goes_on(chat, agent, deleted):
    old = chat(agent())
    seen = Recorder(old)
    await old.send("one")
    session = chat(agent(echo), thread_id=old.thread_id)
    session.restore(seen.records)
    run = await answer(session, "approve")
    assert "ran nothing" in run.error.detail
    assert (deleted, session.questions, cards(session)[0][1]) == ([], [], "failed")
    await session.send("two")
    assert replies(session) == ["one | two"]


async def test_a_message_after_a_dismissed_question_drops_it(chat, agent, deleted):
    strands = agent([DELETE, Call("multiply", {"a": 2, "b": 3})])
    session = chat(strands)
    await session.send("one")
    session.dismiss()
    await session.send("two")
    assert (deleted, replies(session)) == ([], ["one | two"])
    assert "has not run" in notices(session)[0]
    assert [block["toolResult"]["status"] for block in strands.messages[2]["content"]] == ["error", "success"]


async def test_a_new_thread_while_paused_starts_afresh(chat, agent, deleted):
    session = chat(agent())
    await session.send("one")
    session.new_thread()
    await session.send("two")
    assert (deleted, replies(session), notices(session)) == ([], ["two"], [])


async def test_a_request_without_a_message_is_an_error(agent):
    input = ag.RunAgentInput(thread_id="t", run_id="r", messages=[])
    assert (await events_of(StrandsAGUIAdapter(agent()), input))[-1].code == "NO_MESSAGE"
