"""What the next request holds. A model's API wants each call followed by exactly one result."""

import json
import random
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import UI_TOOLS, Answer, FrontendTool, Observer, Session, TransportError
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.core.test_session import answered, asked, deleting, said, sent
from tests.support.events import STARTED, event, interrupt, result, run, text, tool

CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}


def outline(session):
    """Each message as its calls' arguments, or else its content."""
    return [
        [json.loads(call["function"]["arguments"]) for call in message.get("toolCalls", ())] or message["content"]
        for message in sent(session)["messages"]
    ]


def snapshot(*messages):
    return event("MESSAGES_SNAPSHOT", messages=[{"id": "u", "role": "user", "content": "go"}, *messages])


def asking(id, args):
    call = {**CALL, "function": {"name": "f", "arguments": json.dumps(args)}}
    return {"id": id, "role": "assistant", "toolCalls": [call]}


def answering(id, content):
    return {"id": id, "role": "tool", "toolCallId": "c", "content": content}


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        ([tool("f", {}), text("done")], ["done"]),
        ([tool("show_table", {"rows": []})], []),
        ([result("nobody", "lost"), text("done")], ["done"]),
        ([tool("f", {}, "first", id="c"), result("c", "second")], [[{}], "second"]),
        ([tool("f", {}, "r", id="c"), snapshot(asking("c", {}))], []),
        (
            [tool("f", {}, "r", id="c"), snapshot({**asking("a", {}), "content": "so"}, answering("b", "r"))],
            [[{}], "r"],
        ),
        ([tool("f", {"n": n}, f"r{n}", id="c") for n in (1, 2)], [[{"n": 1}], "r1", [{"n": 2}], "r2"]),
        (
            [snapshot(asking("a", {"n": 1}), answering("b", "r1"), asking("d", {"n": 2}), answering("e", "r2"))],
            [[{"n": 1}], "r1", [{"n": 2}], "r2"],
        ),
        ([tool("f", '{"n"', id="c"), tool("f", ":1}", "r", id="c")], [[{"n": 1}], "r"]),
        ([tool("f", {"n": 1}, id="c"), tool("f", "", "r", id="c")], [[{"n": 1}], "r"]),
        ([tool("f", {"n": 1}, id="c"), tool("f", {"n": 2}, "r", id="c")], [[{"n": 2}], "r"]),
    ],
    ids=range(11),
)
async def test_calls_and_results_go_back_in_pairs(frames, expected):
    session = Session(ScriptedClient(run(*frames), "ok"))
    await session.send("go")
    await session.send("next")
    assert outline(session) == ["go", *expected, "next"]


async def test_a_call_with_the_id_of_an_earlier_turn_stays_in_its_own_turn():
    session = Session(ScriptedClient(*(run(tool("f", {"n": n}, f"r{n}", id="c")) for n in (1, 2)), "ok"))
    for message in "abc":
        await session.send(message)
    assert outline(session) == ["a", [{"n": 1}], "r1", "b", [{"n": 2}], "r2", "c"]


async def test_a_rejected_call_goes_with_its_answer_and_not_again_if_it_gets_no_result():
    session = await asked(deleting())
    await answered(session, Answer("reject"))
    assert outline(session) == ["go", [{"path": "a"}]]
    await session.send("next")
    assert outline(session) == ["go", "ok", "next"]


async def test_a_frontend_result_is_sent_even_if_a_snapshot_has_lost_its_call():
    session = Session(ScriptedClient(run(tool("show_table", {"rows": []}), snapshot()), "ok"), tools=UI_TOOLS)
    await session.send("go")
    assert [role for role, _ in said(session)] == ["user", "tool"]


async def test_a_new_thread_gets_the_whole_history_until_the_backend_has_heard_it():
    session = Session(ScriptedClient("one", "two", [TransportError("down")], "three"), send_history=False)
    await session.send("first")
    await session.send("second")
    await session.retry()
    await session.retry()
    assert outline(session) == ["first", "one", "second"]


async def test_a_restored_turn_goes_on_with_its_props():
    live = Session(ScriptedClient(deleting()), forwarded_props={"mode": "old"})
    with closing(Journal(Path("j"))) as journal:
        live.observe(journal)
        await live.send("go", {"level": "high", "api_key": "hidden"})
    again = Session(ScriptedClient("ok"), forwarded_props={"mode": "new"})
    again.restore(read_journal(Path("j")).records)
    assert (await answered(again, Answer("approve")))["forwardedProps"] == {"mode": "new", "level": "high"}


async def test_a_thread_that_was_closed_during_a_frontend_tool_has_nothing_running():
    live = Session(ScriptedClient(run(tool("show_table", {"rows": []}, id="c")), "ok"), tools=UI_TOOLS)
    with closing(Journal(Path("j"))) as journal:
        live.observe(journal)
        await live.send("go")
    records = read_journal(Path("j")).records
    again = Session(ScriptedClient("ok"), tools=UI_TOOLS)
    again.restore(records[: [record.kind for record in records].index("end") + 1])
    assert again.conversation.calls["c"].status == "stopped"


@pytest.mark.parametrize("seed", range(40))
async def test_whatever_happened_a_restored_thread_sends_the_same_valid_history(seed):
    chance = random.Random(seed)

    def script(input):
        def step():
            id, name, args = chance.choice("cd"), chance.choice(["f", "front"]), {"n": chance.randrange(2)}
            kept = [to_wire(message) for message in input.messages if chance.random() < 0.9]
            return chance.choice(
                [
                    tool(name, args, id=id),
                    tool(name, args, id=id)[: chance.randint(1, 2)],
                    tool(name, args, "r", id=id),
                    result(id, "r"),
                    text("t"),
                    event("MESSAGES_SNAPSHOT", messages=kept),
                    event("STATE_DELTA", delta=[{"op": "add", "path": f"/{id}", "value": args}]),
                ]
            )

        steps = [step() for _ in range(chance.randrange(5))]
        asks = [interrupt(chance.choice("ij"), chance.choice("cd")) for _ in range(chance.randrange(3))]
        return chance.choice([run(*steps), run(*steps, interrupts=asks), [STARTED, *steps], [TransportError("down")]])

    class Tape(Observer):
        def record(self, record):
            records.append(record)

    records, live, again = [], Session(ScriptedClient(script), tools=[FrontendTool("front", "")]), Session(None)
    live.observe(Tape())
    for _ in range(12):
        if live.questions:
            await answered(live, *(Answer(chance.choice(["approve", "reject"])) for _ in live.questions))
        else:
            await (live.retry() if live.runs and chance.random() < 0.2 else live.send("go"))
    live.dismiss()
    again.restore(records)
    for session in (live, again):
        session.client = ScriptedClient("ok")
        await session.send("last")
    messages = sent(live)["messages"][:-1]
    assert (sent(again)["messages"][:-1], sent(again)["state"]) == (messages, sent(live)["state"])
    owed = []
    for message in messages:
        assert message.get("toolCallId") == (owed.pop(0) if owed else None)
        owed += [call["id"] for call in message.get("toolCalls", ())]
    assert owed == []
    assert not {getattr(item, "status", "") for item in live.conversation.items} & {"streaming", "running", "waiting"}
