import asyncio
import gc
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from strands import Agent, ToolContext, tool
from strands.session import SnapshotSessionManager
from strands.storage import InMemoryStorage

from gentui_strands import StrandsAGUIAdapter, approval_hook
from tests.strands.helpers import Recorder, answer, cards, multiply, notices, replies, until
from tests.support.strands_model import Call, Gate, ScriptedModel, echo, results, said


def earlier():
    return [{"role": "user", "content": [{"text": "old"}]}, {"role": "assistant", "content": [{"text": "reply"}]}]


def echoing(**options):
    return Agent(model=ScriptedModel(echo), **options)


@pytest.mark.parametrize("send_history", [True, False])
async def test_existing_history_is_kept_for_the_first_chat_and_its_retries(chat, send_history):
    agent = echoing(messages=earlier())
    session = chat(agent, send_history=send_history)
    await session.send("one")
    await session.send("two")
    assert replies(session)[-1] == "old | one | two"
    await session.retry()
    assert replies(session)[-1] == "old | one | two"
    session.new_thread()
    await session.send("three")
    assert (replies(session), len(agent.messages)) == (["three"], 2)


async def test_an_unknown_thread_is_rebuilt_from_its_history_and_state(chat):
    model = ScriptedModel(Call("multiply", {"a": 2, "b": 3}), "Six", RuntimeError("boom"))
    old = chat(Agent(model=model, tools=[multiply], state={"count": 7}))
    seen = Recorder(old)
    await old.send("one")
    await old.send("two")
    agent = echoing(state={"count": 0, "fresh": True})
    session = chat(agent, thread_id=old.thread_id)
    session.restore(seen.records)
    await session.send("three")
    assert replies(session)[-1] == "one | two | three"
    assert results(agent.messages[:3]) == ["6.0"]
    assert session.conversation.state == {"count": 7, "fresh": True}


async def test_history_that_a_session_manager_restored_is_not_added_twice(chat):
    storage = InMemoryStorage()
    old = chat(echoing(session_manager=SnapshotSessionManager("s", storage=storage)))
    seen = Recorder(old)
    await old.send("one")
    session = chat(echoing(session_manager=SnapshotSessionManager("s", storage=storage)), thread_id=old.thread_id)
    session.restore(seen.records)
    await session.send("two")
    assert replies(session)[-1] == "one | two"


async def test_a_stop_in_mid_reply_keeps_what_was_said(chat):
    agent = Agent(model=ScriptedModel(["Once upon", Gate()], echo))
    session = chat(agent)
    run = session.send("one")
    await until(session, lambda: replies(session) == ["Once upon"])
    session.stop()
    assert (await run).status == "stopped"
    await session.send("two")
    assert replies(session)[-1] == "one | two"
    assert agent.messages[1]["content"] == [{"text": "Once upon\n\n[Stopped by the user.]"}]


@pytest.mark.parametrize("approved_first", [False, True])
@pytest.mark.parametrize("kind", ["synchronous", "asynchronous"])
async def test_a_stop_does_not_wait_for_a_tool(chat, kind, approved_first):
    gate, ended = Gate(), []

    @tool
    def synchronous() -> None:
        """Wait."""
        gate.block()

    @tool
    async def asynchronous() -> None:
        """Wait."""
        try:
            await gate.wait()
        finally:
            ended.append(True)

    hooks = [approval_hook()] if approved_first else []
    session = chat(Agent(model=ScriptedModel(Call(kind), echo), tools=[synchronous, asynchronous], hooks=hooks))
    run = session.send("one")
    if approved_first:
        await run
        run = asyncio.create_task(answer(session, "approve"))
    await gate.reached()
    session.stop()
    assert (await run).status == "stopped"
    await session.send("two")
    assert (replies(session), cards(session)[0][1]) == (["one | two"], "stopped")
    assert ended == ([True] if kind == "asynchronous" else [])
    gate.open()


async def test_a_tool_that_ignores_a_stop_is_stopped_again(chat):
    gate = Gate()

    @tool
    async def stubborn() -> None:
        """Wait, and wait again."""
        try:
            await gate.wait()
        except asyncio.CancelledError:
            await gate.wait()

    session = chat(Agent(model=ScriptedModel(Call("stubborn"), echo), tools=[stubborn]))
    run = session.send("one")
    await gate.reached()
    session.stop()
    await run
    await asyncio.wait_for(session.send("two"), 30)
    assert replies(session) == ["one | two"]
    gate.open()


async def test_a_tool_that_blocks_its_loop_freezes_neither_the_caller_nor_a_stop(chat):
    gate = Gate()

    @tool
    async def careless() -> None:
        """Block."""
        gate.block()

    session = chat(Agent(model=ScriptedModel(Call("careless"), echo), tools=[careless]))
    run = session.send("one")
    await gate.reached()
    session.stop()
    assert (await run).status == "stopped"
    run = session.send("two")
    gate.open()
    await run
    assert replies(session) == ["one | two"]


def test_a_tool_that_hangs_does_not_keep_the_program_alive():
    program = """
import asyncio
from strands import Agent, tool
from gentui_core import Session
from gentui_strands import StrandsAGUIAdapter
from tests.support.strands_model import Call, Gate, ScriptedModel
gate = Gate()
@tool
def hang() -> None:
    "Wait for ever."
    while True:
        gate.block()
async def main():
    session = Session(StrandsAGUIAdapter(Agent(model=ScriptedModel(Call("hang")), tools=[hang])))
    session.send("go")
    await gate.reached()
    await session.aclose()
asyncio.run(main())
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=Path(__file__).parents[2], capture_output=True, timeout=90
    )
    assert (done.returncode, done.stderr) == (0, b"")


async def test_a_factory_gives_each_thread_an_agent_and_they_run_at_once(chat):
    gates = [Gate(), Gate()]
    unused = list(gates)

    async def make():
        return Agent(model=ScriptedModel([unused.pop(), "Through"]))

    client = StrandsAGUIAdapter(make)
    runs = [chat(client).send("go") for _ in gates]
    for gate in gates:
        await gate.reached()
    for gate in gates:
        gate.open()
    assert [run.status for run in await asyncio.gather(*runs)] == ["success", "success"]


async def test_threads_that_share_an_agent_keep_their_own_messages_state_and_questions(chat):
    @tool(context=True)
    def note(text: str, tool_context: ToolContext) -> str:
        """Keep a note."""
        tool_context.agent.state.set(text, True)
        return text

    def reply(messages):
        return " ".join(said(messages)) if results(messages) else Call("note", {"text": said(messages)[-1]}, id="c")

    client = StrandsAGUIAdapter(Agent(model=ScriptedModel(reply), tools=[note], hooks=[approval_hook()]))

    async def talk(name):
        session = chat(client, send_history=False)
        for turn in "12":
            await session.send(name + turn)
            await answer(session, "approve")
        assert replies(session)[-1] == f"{name}1 {name}2"
        assert session.conversation.state == {f"{name}1": True, f"{name}2": True}

    await asyncio.gather(*map(talk, "abcd"))


async def test_a_second_run_of_one_thread_waits_for_the_first(chat):
    gate = Gate()
    client = StrandsAGUIAdapter(lambda: Agent(model=ScriptedModel([gate, "First"], echo)))
    first, second = chat(client, thread_id="t"), chat(client, thread_id="t")
    first.send("one")
    await gate.reached()
    run = second.send("two")
    await until(second, lambda: notices(second))
    gate.open()
    await run
    assert replies(second) == ["one | two"]


@pytest.mark.parametrize("limit", [{"max_threads": 1}, {"idle_seconds": 0}])
async def test_an_evicted_thread_frees_its_agent_and_comes_back_from_its_history(chat, limit):
    made = []

    def make():
        made.append(weakref.ref(agent := echoing()))
        return agent

    client = StrandsAGUIAdapter(make, **limit)
    first, second = chat(client), chat(client)
    await first.send("one")
    await second.send("other")
    gc.collect()
    assert [agent() is None for agent in made] == [True, False]
    await first.send("two")
    assert replies(first)[-1] == "one | two"


async def test_an_evicted_thread_leaves_nothing_in_an_agent_that_a_factory_hands_out_again(chat):
    agent = echoing()
    client = StrandsAGUIAdapter(lambda: agent, idle_seconds=0)
    await chat(client).send("private")
    session = chat(client)
    await session.send("two")
    assert replies(session) == ["two"]


async def test_a_factory_that_returns_something_else_fails_the_run(chat):
    run = await chat(lambda: None).send("go")
    assert run.error.detail == "<lambda>() returned NoneType\nReturn a Strands Agent, Graph or Swarm."
