"""A user's own node classes, structured answers, and token counts."""

import json

import pytest
from pydantic import BaseModel
from strands import Agent
from strands.agent import AgentResult
from strands.hooks import BeforeToolCallEvent
from strands.multiagent import MultiAgentBase, MultiAgentResult, Status
from strands.multiagent.base import NodeResult
from strands.telemetry.metrics import EventLoopMetrics

from tests.strands.helpers import answer, cards, replies
from tests.strands.test_teams import graph, node
from tests.support.strands_model import Call, ScriptedModel, echo


class Function(MultiAgentBase):
    """As Strands' guide writes one, with no call to the base's constructor."""

    def __init__(self, name, agent=None):
        self.name = name
        self.agent = agent
        self.nodes = ["not", "a", "graph's"]

    async def invoke_async(self, task, invocation_state=None, **options):
        if self.agent is None:
            message = {"role": "assistant", "content": [{"text": "Checked"}]}
            result = AgentResult("end_turn", message, EventLoopMetrics(), {})
        else:
            result = await self.agent.invoke_async(task)
        return MultiAgentResult(status=Status.COMPLETED, results={self.name: NodeResult(result)})


@pytest.mark.parametrize(
    ("make", "reply"),
    [
        (lambda: graph(Function("first"), node("second", "Done")), "Done"),
        (lambda: graph(node("first", "Draft"), Function("second")), "Checked"),
        (lambda: Function("alone"), "Checked"),
    ],
    ids=["first", "last", "alone"],
)
async def test_a_users_own_node_runs(chat, make, reply):
    session = chat(make())
    for _ in range(2):
        session.new_thread()
        assert (await session.send("go")).error is None
        assert (await session.send("again")).error is None
        assert replies(session) == [reply, reply]


async def test_a_graph_with_a_users_own_node_outlives_a_failure(chat):
    session = chat(graph(Function("first"), node("second", RuntimeError("down"), "Done")))
    assert "down" in str((await session.send("go")).error)
    assert (await session.send("again")).status == "success"


async def test_an_agent_inside_a_users_own_node_starts_afresh_on_a_new_thread(chat):
    session = chat(Function("alone", node("inner", echo)))
    await session.send("one")
    await session.send("two")
    assert replies(session) == ["one", "one | two"]
    session.new_thread()
    await session.send("three")
    assert replies(session) == ["three"]


class Person(BaseModel):
    name: str
    age: int


ADA = {"name": "__Ada__", "age": 36}


@pytest.mark.parametrize("in_a_graph", [False, True])
async def test_a_structured_output_is_the_answer(chat, in_a_graph):
    agent = node("second", Call("Person", ADA), structured_output_model=Person)
    session = chat(graph(node("first", "Draft"), agent) if in_a_graph else agent)
    assert (await session.send("who?")).status == "success"
    assert [json.loads(reply) for reply in replies(session)] == [ADA]


@pytest.mark.parametrize(
    "counts",
    [
        {"inputTokens": 10, "totalTokens": 9015, "cacheReadInputTokens": 8000, "cacheWriteInputTokens": 1000},
        {"inputTokens": 10, "totalTokens": 15, "cacheReadInputTokens": 9000},
        {"inputTokens": 9010, "totalTokens": 9015, "cacheReadInputTokens": 9000},
    ],
    ids=["beside the input", "beside the total too", "inside the input"],
)
async def test_cached_tokens_are_counted_in_the_input_once(chat, counts):
    class Caching(ScriptedModel):
        async def stream(self, *args, **options):
            async for chunk in super().stream(*args, **options):
                if "metadata" in chunk:
                    chunk["metadata"]["usage"] = {"outputTokens": 5, **counts}
                yield chunk

    run = await chat(Agent(model=Caching("Hi"))).send("go")
    assert vars(run.usage) == {"input": 9010, "output": 5, "total": 9015}


@pytest.mark.parametrize(("decision", "removed"), [("approve", ["a.txt"]), ("reject", [])])
async def test_a_no_in_a_hooks_own_words_stops_the_call(chat, delete_file, deleted, decision, removed):
    def ask(event: BeforeToolCallEvent):
        event.interrupt("gate", reason={"message": "Sure?", "schema": {"enum": ["allow", "deny"]}})

    agent = Agent(model=ScriptedModel(Call("delete_file", {"path": "a.txt"}), "Done"), tools=[delete_file])
    agent.add_hook(ask)
    session = chat(agent)
    await session.send("go")
    await answer(session, decision)
    assert (deleted, cards(session)[0][1]) == (removed, "done" if removed else "rejected")
