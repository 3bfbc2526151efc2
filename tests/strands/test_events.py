import json
import sys

import ag_ui.core as ag
import pytest
from strands import Agent, ModelRetryStrategy, ToolContext, tool
from strands.hooks import AfterToolCallEvent, BeforeInvocationEvent, BeforeModelCallEvent
from strands.types.exceptions import ModelThrottledException

from gentui_core import Session, ToolCall
from gentui_core.testing import check_client
from gentui_strands import StrandsAGUIAdapter, show_chart, show_table
from tests.strands.helpers import Recorder, cards, items, multiply, notices, replies, until
from tests.support.strands_model import Call, Gate, ScriptedModel, Think, echo


@pytest.mark.parametrize("shared", [True, False])
async def test_it_is_a_client(shared):
    def make():
        return Agent(model=ScriptedModel(["Hel", "lo"]))

    await check_client(StrandsAGUIAdapter(make() if shared else make))


def test_anything_else_is_refused():
    with pytest.raises(TypeError, match="not str"):
        StrandsAGUIAdapter("agent.py")


async def test_a_turn_has_each_event_once_and_in_order(chat, capfd):
    model = ScriptedModel([Think("Hm."), "One ", "moment.", Call("multiply", {"a": 125, "b": 42}, id="c1")], echo)
    session = chat(Agent(model=model, tools=[multiply]))
    seen = Recorder(session)
    run = await session.send("125 * 42")
    assert [event.type.value for event in seen.events] == [
        "RUN_STARTED",
        *("REASONING_START", "REASONING_MESSAGE_START", "REASONING_MESSAGE_CONTENT"),
        *("REASONING_MESSAGE_END", "REASONING_END"),
        *("TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"),
        *("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_ARGS", "TOOL_CALL_END", "TOOL_CALL_RESULT"),
        *("TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END"),
        "RUN_FINISHED",
    ]
    assert (replies(session, "reasoning"), replies(session)) == (["Hm."], ["One moment.", "5250.0"])
    assert session.conversation.calls["c1"].args == {"a": 125, "b": 42}
    assert (run.usage.input, run.usage.output, run.usage.total) == (20, 10, 30)
    assert (await session.send("again")).usage.total == 15
    assert capfd.readouterr().out == ""


async def test_the_inspector_gets_strands_own_events_and_a_recording_plays_back(chat):
    session = chat(Agent(model=ScriptedModel(Call("multiply", {"a": 2, "b": 3}), "Six"), tools=[multiply]))
    seen = Recorder(session)
    await session.send("go")
    lines = [json.loads(line) for line in seen.traces("strands")]
    assert lines.count({"event": {"contentBlockDelta": {"delta": {"text": "Six"}}}}) == 1
    assert lines[-1] == {"result": {"stop_reason": "end_turn"}}
    copy = Session(session.client)
    copy.restore(seen.records)
    assert (cards(copy), replies(copy)) == ([("multiply", "done", "6.0")], ["Six"])


async def test_a_callback_handler_of_the_users_stays(chat):
    heard = []
    await chat(Agent(model=ScriptedModel("Hi"), callback_handler=lambda **event: heard.append(event))).send("go")
    assert "Hi" in [event.get("data") for event in heard]


async def test_a_card_finishes_with_its_tool_not_with_its_batch(chat):
    gate = Gate()

    @tool
    def slow() -> str:
        """Wait."""
        gate.block()
        return "late"

    model = ScriptedModel([Call("slow"), Call("multiply", {"a": 2, "b": 3})], Call("multiply", {"a": 6, "b": 2}), echo)
    session = chat(Agent(model=model, tools=[slow, multiply]))
    run = session.send("go")
    await until(session, lambda: cards(session) == [("slow", "running", None), ("multiply", "done", "6.0")])
    gate.open()
    await run
    assert cards(session) == [("slow", "done", "late"), ("multiply", "done", "6.0"), ("multiply", "done", "12.0")]


async def test_a_failed_tool_shows_its_error_and_leaves_a_traceback_without_secrets(chat, monkeypatch):
    monkeypatch.setenv("SERVICE_API_KEY", "sk-123456789")

    @tool
    def broken() -> str:
        """Fail."""
        raise OSError("refused sk-" + "123456789")

    session = chat(Agent(model=ScriptedModel([Call("broken"), Call("missing")], "Sorry"), tools=[broken]))
    seen = Recorder(session)
    assert (await session.send("go")).status == "success"
    assert cards(session) == [
        ("broken", "failed", "Error: OSError - refused [redacted]"),
        ("missing", "failed", "Unknown tool: missing"),
    ]
    assert any("in broken" in text for text in seen.traces("traceback"))
    assert "sk-123456789" not in repr(seen.records)


async def test_a_result_is_shown_as_hooks_left_it_with_marks_for_what_is_not_text(chat):
    @tool
    def look() -> dict:
        """Return many kinds."""
        image = {"image": {"format": "png", "source": {"bytes": b"\x89"}}}
        document = {"document": {"format": "txt", "name": "a", "source": {"bytes": b"a"}}}
        return {"status": "success", "content": [{"text": "raw"}, {"json": {"a": 1}}, image, document]}

    def censor(event: AfterToolCallEvent):
        event.result["content"][0]["text"] = "censored"

    session = chat(Agent(model=ScriptedModel(Call("look"), "Seen"), tools=[look], hooks=[censor]))
    await session.send("go")
    assert cards(session) == [("look", "done", 'censored\n{"a":1}\n[image]\n[document]')]


async def test_a_tool_can_yield_progress_and_events(chat):
    @tool
    async def work():
        """Report progress."""
        yield "half way"
        yield {"message": "a dictionary of its own"}
        yield ag.CustomEvent(name="mine", value=1)
        yield "done"

    session = chat(Agent(model=ScriptedModel(Call("work"), "Finished"), tools=[work]))
    seen = Recorder(session)
    await session.send("go")
    assert items(session, ToolCall)[0].output.startswith("half way\n")
    assert "mine" in [event.name for event in seen.events if event.type == "CUSTOM"]
    assert cards(session) == [("work", "done", "done")]


async def test_state_is_mirrored_as_soon_as_a_tool_has_changed_it(chat):
    plan, gate = [{"content": "Read", "status": "in_progress"}], Gate()

    @tool(context=True)
    def todo_write(tool_context: ToolContext) -> str:
        """Plan."""
        tool_context.agent.state.set("plan", plan)
        return "ok"

    agent = Agent(model=ScriptedModel(Call("todo_write"), [gate, "Done"]), tools=[todo_write], state={"n": 1})
    session = chat(agent)
    seen = Recorder(session)
    run = session.send("go")
    await until(session, lambda: session.conversation.state == {"n": 1, "plan": plan})
    gate.open()
    await run
    await session.send("again")
    assert [event.type for event in seen.events].count("STATE_SNAPSHOT") == 2


async def test_the_harness_todos_become_the_plan(chat):
    from strands_harness import create_harness

    todos = [{"content": "Read", "activeForm": "Reading", "status": "pending"}]
    model = ScriptedModel(Call("todo_write", {"todos": todos}), "Planned")
    session = chat(create_harness(model=model, builtin_tools=[], session=False, memory=False, skills=False))
    await session.send("go")
    assert session.conversation.state["plan"] == todos
    session.new_thread()
    assert (await session.send("again")).status == "success"
    assert "plan" not in session.conversation.state


async def test_the_ready_made_tools_tell_the_model_what_could_be_drawn(chat):
    calls = [
        Call("show_table", {"columns": ["a"], "rows": [[1], [2]]}),
        Call("show_chart", {"type": "bar", "x": ["a"], "series": [{"name": "n", "values": [1]}]}),
        Call("show_chart", {"type": "bar", "series": []}),
    ]
    session = chat(Agent(model=ScriptedModel(calls, "There"), tools=[show_table, show_chart]))
    await session.send("go")
    assert cards(session) == [
        ("show_table", "done", "The user can see the table (2 rows)."),
        ("show_chart", "done", "The user can see the bar chart."),
        ("show_chart", "failed", 'Error: "series" holds no numbers'),
    ]


@pytest.mark.parametrize("kind", [BeforeInvocationEvent, BeforeModelCallEvent])
async def test_a_hooks_refusal_is_the_reply(chat, kind):
    agent = Agent(model=ScriptedModel())
    agent.add_hook(lambda event: setattr(event, "cancel", "Not today."), kind)
    session = chat(agent)
    await session.send("go")
    assert replies(session) == ["Not today."]


async def test_throttling_is_announced_before_the_wait(chat):
    session = chat(Agent(model=ScriptedModel(ModelThrottledException("slow down"))))
    run = session.send("go")
    await until(session, lambda: any("throttled" in text for text in notices(session)))
    session.stop()
    assert (await run).status == "stopped"


async def test_a_call_from_a_discarded_reply_is_closed_and_asks_nothing(chat):
    model = ScriptedModel([Call("multiply", {"a": 1, "b": 1}), ModelThrottledException("slow down")], "Fine")
    session = chat(Agent(model=model, tools=[multiply], retry_strategy=ModelRetryStrategy(initial_delay=0)))
    assert (await session.send("go")).status == "success"
    assert [card[:2] for card in cards(session)] == [("multiply", "failed")]


@pytest.mark.parametrize("where", ["model", "tool", "async tool"])
async def test_a_crash_fails_the_run_and_the_next_message_works(chat, where):
    @tool
    def leave() -> str:
        """Exit."""
        sys.exit(3)

    @tool
    async def leave_async() -> str:
        """Exit."""
        sys.exit(3)

    first = {"model": ["Part", RuntimeError("boom")], "tool": Call("leave"), "async tool": Call("leave_async")}[where]
    session = chat(Agent(model=ScriptedModel(first, echo), tools=[leave, leave_async]))
    run = await session.send("one")
    assert run.error.detail == ("boom" if where == "model" else "It called sys.exit(3).")
    await session.send("two")
    assert replies(session)[-1] == "one | two"
