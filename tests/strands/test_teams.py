import asyncio

import pytest
from strands import Agent, tool
from strands.hooks import BeforeNodeCallEvent
from strands.multiagent import GraphBuilder, Swarm

from gentui_core import Answer, Message, ToolCall
from gentui_core.testing import check_client
from gentui_strands import StrandsAGUIAdapter, approval_hook
from tests.strands.helpers import answer, cards, items, multiply, replies, subagents
from tests.support.strands_model import Call, Gate, ScriptedModel, Think, echo, results, said

DELETE = Call("delete_file", {"path": "a.txt"})
HANDOFF = Call("handoff_to_agent", {"agent_name": "second", "message": "Yours"})


def node(name, *replies, **options):
    return Agent(name=name, model=ScriptedModel(*replies), **options)


def graph(*agents, edges=(("first", "second"),)):
    builder = GraphBuilder()
    for agent in agents:
        builder.add_node(agent, getattr(agent, "name", "inner"))
    for edge in edges:
        builder.add_edge(*edge)
    builder.set_max_node_executions(10)
    return builder.build()


def team(kind, second):
    if kind == "graph":
        return graph(node("first", "Draft"), second)
    return Swarm([node("first", lambda messages: "Draft" if results(messages) else HANDOFF), second])


def owned(session):
    return [(message.owner.name, message.text) for message in items(session, Message) if message.owner]


@pytest.mark.parametrize("style", ["as_tool", "generator"])
async def test_a_sub_agents_calls_are_shown_under_it_and_its_text_is_not(chat, style, capfd):
    inner = node("maths", ["Private", Call("multiply", {"a": 2, "b": 3}, id="c")], "Six", tools=[multiply])

    @tool
    async def maths(input: str):
        """Ask the sub-agent."""
        inner.callback_handler = lambda **event: None
        async for event in inner.stream_async(input):
            yield event
        yield str(event["result"])

    tools = [inner.as_tool() if style == "as_tool" else maths]
    session = chat(node("main", Call("maths", {"input": "2*3"}, id="c"), "It is six", tools=tools))
    run = await session.send("go")
    assert cards(session) == [("maths", "done", "Six\n"), ("multiply", "done", "6.0")]
    assert [call.owner and call.owner.name for call in items(session, ToolCall)] == [None, "maths"]
    assert (subagents(session), replies(session), owned(session)) == ([("maths", "done")], ["It is six"], [])
    assert (run.usage.total, capfd.readouterr().out) == (60, "")


async def test_a_delegates_answer_is_the_reply_once(chat):
    inner = node("expert", "The answer")
    session = chat(node("main", Call("expert", {"input": "?"}), tools=[inner.as_tool(delegate=True)]))
    await session.send("go")
    assert replies(session) == ["The answer"]


async def test_a_sub_agents_approval_is_on_its_own_card_and_can_be_answered_at_once(chat, delete_file, deleted):
    def asks(call):
        return lambda messages: echo(messages) if results(messages) else call

    inner = node("files", asks(DELETE), tools=[delete_file], hooks=[approval_hook()])
    session = chat(node("main", asks(Call("files", {"input": "tidy"})), tools=[inner.as_tool()]))
    for given in ["approve", "reject", Answer("edit", {"path": "b.txt"})] * 3:
        await session.send("go")
        assert [question.call.name for question in session.questions] == ["delete_file"]
        assert subagents(session)[-1] == ("files", "waiting")
        await answer(session, given)
        assert subagents(session)[-1] == ("files", "done")
    assert deleted == ["a.txt", "b.txt"] * 3


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_a_team_is_a_client(kind):
    await check_client(StrandsAGUIAdapter(team(kind, node("second", "Final"))))


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_each_node_is_a_sub_agent_and_the_last_gives_the_reply(chat, kind, capfd):
    session = chat(team(kind, node("second", Call("multiply", {"a": 2, "b": 3}), "Final", tools=[multiply])))
    assert (await session.send("go")).status == "success"
    assert subagents(session) == [("first", "done"), ("second", "done")]
    assert (owned(session)[0], replies(session)) == (("first", "Draft"), ["Final"])
    assert (cards(session)[-1], items(session, ToolCall)[-1].owner.name) == (("multiply", "done", "6.0"), "second")
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_a_node_pauses_for_approval_while_another_thread_uses_the_team(chat, kind, delete_file, deleted):
    def reply(messages):
        path = "a.txt" if "alpha" in str(said(messages)) else "b.txt"
        return echo(messages) if results(messages) else Call("delete_file", {"path": path}, id="c")

    client = StrandsAGUIAdapter(team(kind, node("second", reply, tools=[delete_file], hooks=[approval_hook()])))
    one, two = chat(client), chat(client)
    await one.send("alpha")
    await two.send("beta")
    assert subagents(one) == subagents(two) == [("first", "done"), ("second", "waiting")]
    await answer(one, "approve")
    await answer(two, "reject")
    assert (deleted, replies(one)) == (["a.txt"], ["removed a.txt"])
    assert subagents(one) == subagents(two) == [("first", "done"), ("second", "done")]


async def test_parallel_nodes_with_one_call_id_do_not_share_an_approval(chat, delete_file, deleted):
    def deleter(name):
        call = Call("delete_file", {"path": name}, id="call_0")
        return node(name, call, echo, tools=[delete_file], hooks=[approval_hook()])

    session = chat(graph(deleter("left"), deleter("right"), edges=()))
    await session.send("go")
    assert sorted((q.call.owner.name, q.call.args["path"]) for q in session.questions) == [
        ("left",) * 2,
        ("right",) * 2,
    ]
    await answer(session, *("approve" if q.call.owner.name == "right" else "reject" for q in session.questions))
    assert deleted == ["right"]


async def test_a_nested_graph_is_a_group_of_sub_agents(chat):
    inner = graph(node("first", "A"), node("second", "B"))
    session = chat(graph(inner, node("last", "C"), edges=[("inner", "last")]))
    await session.send("go")
    assert [name for name, _ in subagents(session)] == ["inner", "first", "second", "last"]
    assert (owned(session), replies(session)) == ([("first", "A"), ("second", "B")], ["C"])


async def test_a_teams_own_hook_can_ask(chat):
    def ask(event: BeforeNodeCallEvent):
        if event.node_id == "second":
            event.cancel_node = not event.interrupt("go-on", reason="Publish?")["approved"]

    pipeline = team("graph", node("second", "Final"))
    pipeline.add_hook(ask)
    session = chat(pipeline)
    await session.send("go")
    assert [question.message for question in session.questions] == ["Publish?"]
    await answer(session, "approve")
    assert replies(session) == ["Final"]


@pytest.mark.parametrize("kind", ["graph", "swarm"])
async def test_a_failed_node_fails_the_run_and_the_next_message_works(chat, kind):
    session = chat(team(kind, node("second", RuntimeError("boom"), "Final")))
    assert (await session.send("one")).error.detail == "boom"
    assert subagents(session) == [("first", "done"), ("second", "failed")]
    await session.send("two")
    assert replies(session) == ["Final"]


@pytest.mark.parametrize("kind", ["graph", "swarm", "nested graph"])
async def test_a_team_can_be_stopped_even_as_an_event_arrives(chat, kind):
    start = Gate()
    # On Python 3.11 a graph loses a cancellation that comes together with an event.
    busy = [step for _ in range(50) for step in (start, Think("Hm."))]
    gate = Gate()
    second = node("second", [*busy, gate], "Final")
    session = chat(graph(team("graph", second), edges=()) if kind == "nested graph" else team(kind, second))
    run = session.send("one")
    await start.reached()
    start.open()
    session.stop()
    assert (await run).status == "stopped"
    await asyncio.wait_for(session.send("two"), 30)
    assert replies(session) == ["Final"]
    gate.open()
