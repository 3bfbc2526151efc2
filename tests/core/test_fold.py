import json
import random

import pytest

from gentui_core import Message, Notice, Observer, Session, Step, Subagent, ToolCall
from gentui_core.events import EventType
from gentui_core.protocol.decode import EVENT_CLASSES
from gentui_core.testing import ScriptedClient
from tests.support.events import FINISHED, STARTED, event, result, run, text, tool


async def folded(*scripts):
    session = Session(ScriptedClient(*scripts))
    for number in range(len(scripts)):
        await session.send(f"turn {number}")
    return session


def shown(session, kind=Message):
    return [
        item for item in session.conversation.items if isinstance(item, kind) and getattr(item, "role", "") != "user"
    ]


def texts(session):
    return [message.text for message in shown(session)]


def rules(session):
    return [warning.rule for warning in session.warnings]


def test_all_31_event_types_are_known():
    assert set(EVENT_CLASSES) == {kind.value for kind in EventType}
    assert len(EVENT_CLASSES) == 31


async def test_chunks_become_messages_calls_and_reasoning():
    session = await folded(
        run(
            event("REASONING_MESSAGE_CHUNK", messageId="t", delta="hm"),
            event("REASONING_MESSAGE_CHUNK", delta="m"),
            event("TEXT_MESSAGE_CHUNK", messageId="a", delta="one"),
            event("RAW", event={}),
            event("TEXT_MESSAGE_CHUNK", delta=" two"),
            event("TOOL_CALL_CHUNK", toolCallId="c", toolCallName="add", parentMessageId="a", delta='{"x"'),
            event("TOOL_CALL_CHUNK", delta=":1}"),
            result("c", "2"),
        )
    )
    assert texts(session) == ["hmm", "one two"]
    [call] = shown(session, ToolCall)
    assert (call.name, call.args, call.status, call.parent.id) == ("add", {"x": 1}, "done", "a")
    assert rules(session) == []


async def test_each_subagent_has_its_own_chunk_stream_and_its_own_group():
    def chunk(agent, delta, **id):
        return event("TEXT_MESSAGE_CHUNK", subagentRunId=agent, delta=delta, **id)

    session = await folded(
        run(
            event("SUBAGENT_STARTED", subagentRunId="a", name="Ann"),
            event("SUBAGENT_STARTED", subagentRunId="b", name="Bo"),
            chunk("b", "b1", messageId="mb"),
            chunk("a", "a1", messageId="ma"),
            chunk("b", "b2"),
            chunk("a", "a2"),
            tool("look", {}, "ok", subagentRunId="a"),
            event("SUBAGENT_FINISHED", subagentRunId="a", result={"n": 1}),
            event("SUBAGENT_ERROR", subagentRunId="b", message="lost"),
        )
    )
    order = [getattr(item, "name", None) or item.text for item in session.conversation.items[1:]]
    assert order == ["Ann", "a1a2", "look", "Bo", "b1b2"]
    assert [(agent.status, agent.result) for agent in shown(session, Subagent)] == [
        ("done", '{"n":1}'),
        ("failed", "lost"),
    ]
    assert rules(session) == []


async def test_retired_thinking_events_are_read_as_reasoning():
    kinds = ["START", "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END", "END"]
    frames = [event(f"THINKING_{kind}", **({"delta": "old"} if "CONTENT" in kind else {})) for kind in kinds]
    session = await folded(run(frames, frames))
    assert [(message.role, message.text) for message in shown(session)] == [("reasoning", "old")] * 2
    assert set(rules(session)) == {"retired-event"}


@pytest.mark.parametrize(
    ("frames", "rule"),
    [
        (text("hi")[:2], "not-ended"),
        (text("hi")[1:], "not-started"),
        ([text("hi", id="x")[0], *text("hi", id="x")], "already-started"),
        ([event("FUTURE"), *text("hi")], "unknown-event"),
        (text("hi", colour="red"), "unknown-field"),
        (text("hi", subagentRunId=None), "null-field"),
        ([STARTED, *text("hi")], "run-already-started"),
        ([event("TEXT_MESSAGE_CHUNK", delta="hi")], "chunk-without-id"),
        ([event("STATE_DELTA", delta=[{"op": "replace", "path": "/steps", "value": 1}]), *text("hi")], "patch-failed"),
        ([event("ACTIVITY_DELTA", messageId="no", activityType="x", patch=[]), *text("hi")], "patch-failed"),
        (['{"type":"STATE_SNAPSHOT","snapshot":{"n":NaN}}', *text("hi")], "not-a-number"),
        (result("nobody", "lost") + text("hi"), "unknown-target"),
        (tool("show_table", {"rows": 3}, "ok") + text("hi"), "tool-contract"),
        (tool("x", "{oops", "ok") + text("hi"), "arguments-not-json"),
    ],
)
async def test_a_slip_is_mended_with_a_warning(frames, rule):
    session = await folded(run(frames))
    assert (session.last_run.status, texts(session), set(rules(session))) == ("success", ["hi"], {rule})
    assert not shown(session)[0].streaming


async def test_an_unknown_outcome_or_part_is_dropped():
    parts = [{"type": "hologram"}, {"type": "text", "text": "kept"}, {"type": "image", "source": {"type": "beam"}}]
    session = await folded(run(tool("look", {}, parts), outcome={"type": "teleported"}))
    assert (session.last_run.status, shown(session, ToolCall)[0].result_text) == ("success", "kept")
    assert rules(session) == ["unknown-variant"] * 3


@pytest.mark.parametrize(
    ("frame", "said"),
    [
        ('{"type": oops', "Frame 5 is not JSON"),
        ("[" * 100_000, "Frame 5 is nested too deeply"),
        ("[1]", 'Frame 5 has no "type"'),
        (
            event("TEXT_MESSAGE_CONTENT", messageId="m", delta=7),
            "Frame 5 has a wrong value in TEXT_MESSAGE_CONTENT.delta",
        ),
        (event("STEP_STARTED", stepName="s", timestamp="12"), "wrong value in STEP_STARTED.timestamp"),
        (event("TEXT_MESSAGE_START", message_id="m"), "send messageId, not message_id"),
        (event("MESSAGES_SNAPSHOT", messages=[{"id": "1", "role": "tool", "content": ""}]), "messages[0].toolCallId"),
    ],
    ids=range(7),
)
async def test_a_broken_frame_fails_the_run_and_is_named(frame, said):
    session = await folded(run(text("before"), frame, text("after")), "next")
    assert said in str(session.runs[0].error)
    assert (texts(session), session.last_run.status) == (["before", "next"], "success")


@pytest.mark.parametrize(
    ("frames", "status"),
    [
        ([STARTED, event("RUN_ERROR", message="no"), FINISHED], "error"),
        ([event("RUN_ERROR", message="no")], "error"),
        ([STARTED, FINISHED, event("RUN_ERROR", message="no")], "error"),
        ([STARTED, *text("cut")], "error"),
        ([], "error"),
        ([*run(text("one")), STARTED], "error"),
        (run(text("one")) + run(text("two")), "success"),
        (run(outcome={"type": "cancelled"}), "cancelled"),
        ([*run(text("whole")), ConnectionResetError()], "success"),
    ],
)
async def test_how_a_response_ends(frames, status):
    assert (await folded(frames)).last_run.status == status


async def test_a_run_with_nothing_in_it_says_so():
    session = await folded(run(text()))
    assert [notice.text for notice in shown(session, Notice)] == ["The run finished without a reply."]


@pytest.mark.parametrize(
    ("steps", "value", "answers", "notices"),
    [
        ([], {"n": 1}, ['{\n  "n": 1\n}'], []),
        ([], "words", ["words"], []),
        ([], 0, ["0"], []),
        ([text("Looking."), tool("f", {}, "r")], [1], ["Looking.", "[\n  1\n]"], []),
        ([text('{"n": 1}')], {"n": 1}, ['{"n": 1}'], []),
        ([text("Hi.")], {"traceId": "t"}, ["Hi."], ['Result: {"traceId":"t"}']),
    ],
)
async def test_a_result_is_the_answer_unless_the_agent_ended_with_words(steps, value, answers, notices):
    session = await folded(run(*steps, result=value))
    assert (texts(session), [notice.text for notice in shown(session, Notice)]) == (answers, notices)


async def test_state_is_patched_whole_or_not_at_all_and_goes_back():
    half = [{"op": "add", "path": "/b", "value": 1}, {"op": "remove", "path": "/missing"}]
    to_null = [{"op": "replace", "path": "/a", "value": None}]
    frames = [
        event("STATE_SNAPSHOT", snapshot={"a": 1}),
        event("STATE_DELTA", delta=half),
        event("STATE_DELTA", delta=to_null),
    ]
    session = await folded(run(frames), "ok")
    assert session.conversation.state == session.client.inputs[1].state == {"a": None}


async def test_activity_is_shown_and_patched_but_not_sent_back():
    def snapshot(content, **more):
        return event("ACTIVITY_SNAPSHOT", messageId="a", activityType="search", content=content, **more)

    patch = event(
        "ACTIVITY_DELTA", messageId="a", activityType="search", patch=[{"op": "add", "path": "/m", "value": 2}]
    )
    session = await folded(run(snapshot({"n": 1}), snapshot({"n": 9}, replace=False), patch), "ok")
    assert shown(session)[0].body == {"n": 1, "m": 2}
    assert [message.role for message in session.client.inputs[1].messages] == ["user", "user"]


async def test_steps_usage_and_metadata():
    step = [event("STEP_STARTED", stepName="plan"), event("STEP_FINISHED", stepName="plan")]
    frames = text("hi", id="m", metadata={"a": 1})
    frames[2]["metadata"] = {"a": 2, "b": 3}
    session = await folded(run(step, frames, usage=[{"inputTokens": 3, "outputTokens": 4}, {"inputTokens": 1}]))
    assert [(step.name, step.status) for step in shown(session, Step)] == [("plan", "done")]
    assert vars(session.usage) == {"input": 4, "output": 4, "total": 8}
    assert session.conversation.to_wire()[1]["metadata"] == {"a": 2, "b": 3}


async def test_a_result_follows_its_call_and_a_failure_survives_a_snapshot():
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    messages = [
        {"id": "c", "role": "assistant", "toolCalls": [call]},
        {"id": "new", "role": "tool", "toolCallId": "c", "content": "boom"},
    ]
    session = await folded(
        run(tool("f", {}, id="c"), text("meanwhile"), result("c", "boom", rawEvent={"status": "error"}))
    )
    assert [message.role for message in session.conversation.messages] == ["user", "assistant", "tool", "assistant"]
    session.client = ScriptedClient(run(event("MESSAGES_SNAPSHOT", messages=messages)))
    await session.send("again")
    assert shown(session, ToolCall)[0].status == "failed"


async def test_a_snapshot_touches_only_what_changed_and_hides_nothing():
    def script(input):
        user = {"id": input.messages[0].id, "role": "user", "content": "turn 0"}
        yield [STARTED, *text("same", id="a"), *text("dropped", id="b"), *text("renamed", id="c")]
        yield event("REASONING_MESSAGE_CHUNK", messageId="t", delta="kept")
        yield event("STEP_STARTED", stepName="mark")
        touched.clear()
        kept = [
            {"id": id, "role": "assistant", "content": content} for id, content in (("a", "same"), ("c2", "renamed"))
        ]
        yield event("MESSAGES_SNAPSHOT", messages=[user, *kept])
        assert [item.id for item in touched if item] == ["b"]
        yield [event("STEP_FINISHED", stepName="mark"), FINISHED]

    class Touches(Observer):
        def changed(self, item):
            touched.append(item)

    touched, session = [], Session(ScriptedClient(script))
    session.observe(Touches())
    assert (await session.send("turn 0")).status == "success"
    assert [message["id"] for message in session.conversation.to_wire()[1:]] == ["a", "c2", "t"]
    assert [(message.text, bool(message.dropped)) for message in shown(session)] == [
        ("same", False),
        ("dropped", True),
        ("renamed", False),
        ("kept", False),
    ]


async def test_two_calls_under_one_id_are_kept_raw():
    first, second = tool("f", {"a": 1}, id="c"), tool("f", {"a": 2}, id="c")
    session = await folded(run(first[:2], second, result("c", "ok")))
    [call] = shown(session, ToolCall)
    assert (call.arguments, call.args) == ('{"a": 1}{"a": 2}', None)


async def test_ids_that_an_earlier_turn_used_still_show_the_new_reply_below():
    session = await folded(*(run(tool("f", {"n": n}, f"r{n}", id="c"), text(f"reply {n}", id="m")) for n in (1, 2)))
    assert texts(session) == ["reply 1", "reply 2"]
    assert [(call.args, call.result_text) for call in shown(session, ToolCall)] == [({"n": 1}, "r1"), ({"n": 2}, "r2")]
    assert set(rules(session)) == {"reused-id"}


@pytest.mark.parametrize("seed", range(20))
async def test_any_chunking_of_a_text_gives_the_same_message(seed):
    chance = random.Random(seed)
    whole = "".join(chance.choices(["a", " ", "\n", "é", "😀", "\u2028", "\r\n", "漢"], k=60)) + "."
    units = whole.encode("utf-16-le")
    cuts = sorted(chance.choices(range(0, len(units), 2), k=25))
    deltas = [
        units[a:b].decode("utf-16-le", "surrogatepass") for a, b in zip([0, *cuts], [*cuts, len(units)], strict=True)
    ]
    session = await folded(run([json.dumps(frame) for frame in text(*deltas)]))
    assert texts(session) == [whole]


@pytest.mark.parametrize("seed", range(150))
async def test_no_order_of_valid_events_breaks_the_fold_or_the_next_request(seed):
    chance = random.Random(seed)

    def any_event():
        id, other = chance.choice("abc"), chance.choice("abc")
        call = {"id": other, "type": "function", "function": {"name": "f", "arguments": "{}"}}
        message = chance.choice(
            [
                {"id": id, "role": "assistant", "toolCalls": [call]},
                {"id": id, "role": "assistant", "content": "s"},
                {"id": id, "role": "user", "content": [{"type": "text", "text": "p"}]},
                {"id": id, "role": "tool", "toolCallId": other, "content": "r"},
                {"id": id, "role": "reasoning", "content": "t"},
                {"id": id, "role": "activity", "activityType": "k", "content": {}},
            ]
        )
        frame = chance.choice(
            [
                *text("x", id=id),
                *tool("f", {}, "r", id=id),
                event("TEXT_MESSAGE_START", messageId=id, role=chance.choice(["user", "system"])),
                event("TOOL_CALL_START", toolCallId=id, toolCallName="f", parentMessageId=other),
                event("TEXT_MESSAGE_CHUNK", delta="x"),
                event("TOOL_CALL_CHUNK", toolCallId=id, delta="{"),
                event("REASONING_MESSAGE_CONTENT", messageId=id, delta="t"),
                event(
                    "REASONING_ENCRYPTED_VALUE",
                    subtype=chance.choice(["message", "tool-call"]),
                    entityId=id,
                    encryptedValue="e",
                ),
                event("ACTIVITY_SNAPSHOT", messageId=id, activityType="k", content={"n": [1]}),
                event(
                    "ACTIVITY_DELTA", messageId=id, activityType="k", patch=[{"op": "move", "from": "/n/0", "path": ""}]
                ),
                event("STATE_SNAPSHOT", snapshot=chance.choice([None, 3, "s", [], {"a": {}}])),
                event(
                    "STATE_DELTA",
                    delta=[
                        {
                            "op": chance.choice(["add", "test", "replace"]),
                            "path": chance.choice(["", "/a/0", "/-", "/0/a"]),
                            "value": 1,
                        }
                    ],
                ),
                event("STATE_DELTA", delta=[{"op": "remove", "path": chance.choice(["", "/0", "/a"])}]),
                event("MESSAGES_SNAPSHOT", messages=[message]),
                event("SUBAGENT_STARTED", subagentRunId=id, name="n", parentSubagentRunId=other),
                event("SUBAGENT_FINISHED", subagentRunId=id),
                event("STEP_STARTED", stepName=id),
                event("RUN_ERROR", message="e"),
                STARTED,
                FINISHED,
            ]
        )
        return {"subagentRunId": other, **frame} if chance.random() < 0.2 else frame

    session = Session(ScriptedClient(lambda input: [any_event() for _ in range(40)]))
    for _ in range(3):
        error = (await (session.retry() if session.runs and chance.random() < 0.3 else session.send("hi"))).error
        assert "failed with" not in str(error)
        session.dismiss()
    items = session.conversation.items
    assert len(set(items)) == len(items)
    assert not any(
        getattr(item, "streaming", False) or getattr(item, "status", "") in ("running", "streaming") for item in items
    )
    assert all(item.depth < 10 for item in items)


async def test_a_failure_in_replayed_history_does_not_fail_the_run_that_was_asked_for():
    def script(input):
        return [
            STARTED,
            event("RUN_ERROR", message="long ago"),
            {**STARTED, "runId": input.run_id},
            text("hi"),
            FINISHED,
        ]

    assert (await folded(script)).last_run.status == "success"


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ({"toolCallId": "", "toolCallName": ""}, []),
        ({"toolCallName": "f"}, []),
        ({"toolCallName": "g"}, ["chunk-conflict"]),
    ],
)
async def test_a_later_chunk_may_repeat_or_blank_its_fields_but_not_change_them(later, expected):
    first = event("TOOL_CALL_CHUNK", toolCallId="c", toolCallName="f", delta='{"n"')
    session = await folded(run(first, event("TOOL_CALL_CHUNK", delta=":1}", **later), result("c", "ok")))
    assert ([call.args for call in shown(session, ToolCall)], rules(session)) == ([{"n": 1}], expected)


async def test_the_chunks_of_parallel_calls_may_take_turns():
    deltas = [("a", '{"n"'), ("b", '{"n"'), ("a", ":1}"), ("b", ":2}")]
    session = await folded(
        run([event("TOOL_CALL_CHUNK", toolCallId=id, toolCallName="f", delta=d) for id, d in deltas])
    )
    assert [call.args for call in shown(session, ToolCall)] == [{"n": 1}, {"n": 2}]
