"""Odd JSON, odd patches, damaged journals and failing observers leave a Session usable."""

import copy
import json
import random
from pathlib import Path

import jsonpatch
import pytest

from gentui_core import Observer, Session
from gentui_core.journal.reader import read_journal
from gentui_core.protocol.wire import RequestEncoder
from gentui_core.redact import redact_url, scrub, secrets_in
from gentui_core.testing import ScriptedClient
from gentui_core.transport.sse import read_sse
from tests.core.test_fold import folded, rules
from tests.support.events import event, run, text, tool


def next_body(session):
    return json.loads(RequestEncoder().encode(session.client.inputs[-1]), parse_constant=pytest.fail)


def delta(*operations):
    return event("STATE_DELTA", delta=list(operations))


@pytest.mark.parametrize("depth", [150, 300, 600, 100_000])
async def test_a_frame_that_is_nested_too_deeply_fails_only_its_own_run(depth):
    session = await folded(run(f'{{"type":"STATE_SNAPSHOT","snapshot":{"[" * depth}{"]" * depth}}}'), "ok")
    assert (session.runs[0].error.title, next_body(session)["state"]) == ("Frame 2 is nested too deeply", {})


async def test_a_number_too_large_for_a_float_is_null():
    session = await folded(run('{"type":"STATE_SNAPSHOT","snapshot":[1e999,1.5]}'), "ok")
    assert (rules(session), next_body(session)["state"]) == (["not-a-number"], [None, 1.5])


@pytest.mark.parametrize(
    "frames",
    [
        [delta({"op": "copy", "from": "", "path": f"/{n}"}) for n in range(40)],
        [delta({"op": "add", "path": "/a" * n, "value": {}}) for n in range(1, 400)],
    ],
    ids=["doubling", "deepening"],
)
async def test_patches_cannot_grow_the_state_without_bound(frames):
    session = await folded(run(frames), "ok")
    assert (session.runs[0].status, set(rules(session)), bool(next_body(session)["state"])) == (
        "success",
        {"patch-failed"},
        True,
    )


@pytest.mark.parametrize("seed", range(10))
async def test_a_patch_gives_what_the_library_gives_and_leaves_the_old_state_alone(seed):
    chance, start = random.Random(seed), {"a": [{"a": 1}, [2], {"b": []}], "b": {"a": {"b": 3}}}
    paths = ["/a", "/b", "/c", "/a/0", "/a/1", "/a/-", "/a/0/a", "/a/1/b", "/a/1/0", "/b/a", "/b/a/b", "/c/0", "/c/a"]
    for _ in range(30):
        patch = [
            {"op": op, "path": chance.choice(paths)}
            | ({"from": chance.choice(paths)} if op in ("move", "copy") else {} if op == "remove" else {"value": [{}]})
            for op in chance.choices(["add", "remove", "replace", "move", "copy"], k=chance.randint(1, 3))
        ]
        try:
            expected = jsonpatch.apply_patch(start, copy.deepcopy(patch))
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
            expected = start
        session = Session(ScriptedClient(run(delta(*patch))))
        old = session.conversation.state = copy.deepcopy(start)
        await session.send("go")
        assert (session.conversation.state, old) == (expected, start), patch


async def test_a_table_whose_rows_share_no_keys_is_refused_before_it_is_filled_in():
    session = await folded(run(tool("show_table", {"rows": [{f"k{n}": n} for n in range(3000)]}, "ok")))
    assert rules(session) == ["tool-contract"]


@pytest.mark.parametrize(
    "frame",
    [
        event("STATE_SNAPSHOT", snapshot={"\ud83d": "\ud83d"}),
        delta({"op": "add", "path": "/a", "value": {"\ud83d": 1}}),
        event("TEXT_MESSAGE_CHUNK", messageId="\ud83d", delta="x", metadata={"\ud83d": 1}),
        event("STEP_STARTED", stepName="s", **{"\ud83d": 1}),
        event("MESSAGES_SNAPSHOT", messages=[{"id": "1", "role": "\ud83d"}]),
        event("ACTIVITY_SNAPSHOT", messageId="a", activityType="k", content={"\ud83d": 1}),
    ],
    ids=range(6),
)
async def test_half_a_character_anywhere_leaves_the_thread_usable(frame):
    session = await folded(run(json.dumps(frame)), "ok")
    assert "failed with" not in str(session.runs[0].error)
    assert (session.last_run.status, next_body(session)["messages"][-1]["content"]) == ("success", "turn 1")


@pytest.mark.parametrize("method", ["record", "request", "event", "warning", "changed"])
async def test_an_observer_that_raises_is_named_and_harms_neither_the_thread_nor_other_observers(method):
    class Faulty(Observer):
        pass

    class Ends(Observer):
        def record(self, record):
            kinds.append(record.kind)

    setattr(Faulty, method, lambda self, value: 1 / 0)
    kinds, session = [], Session(ScriptedClient(run(event("FUTURE"), text("hi")), "ok"))
    forget = session.observe(Faulty())
    session.observe(Ends())
    assert (await session.send("go")).error.title == f"Faulty.{method} failed with ZeroDivisionError"
    forget()
    assert ((await session.send("again")).status, kinds.count("end")) == ("success", 2)


def test_odd_values_in_a_journal_are_read_or_skipped():
    request = {"kind": "request", "t": 1, "thread_id": "t", "run_id": "r"}
    nulls = {"id": "a", "role": "assistant", "content": "hi", "toolCalls": None, "metadata": None}
    lines = [{"format": "gentui-journal", "version": 1}, request | {"messages": [nulls]}, request | {"t": float("nan")}]
    Path("x").write_text("\n".join(map(json.dumps, lines)))
    recording, session = read_journal(Path("x")), Session(ScriptedClient())
    session.restore(recording.records)
    assert (recording.damaged, session.conversation.to_wire()) == (
        1,
        [{"id": "a", "role": "assistant", "content": "hi"}],
    )


@pytest.mark.parametrize(
    ("tail", "more"), [(b'data: {"a', []), (b'data: {"a":2}', ['{"a":2}']), (b"data:  \n\n", [])], ids=range(3)
)
async def test_an_event_that_was_cut_short_or_is_blank_is_not_a_frame(tail, more):
    async def body():
        yield b'data: {"a":1}\n\n' + tail

    assert [event.data async for event in read_sse(body())] == ['{"a":1}', *more]


@pytest.mark.parametrize(
    ("connection", "echo"),
    [
        ({"token": 'ab"cd\\ef'}, json.dumps('ab"cd\\ef')[1:-1]),
        ({"token": "abcdef", "headers": {"x-key": "abcdef-and-more"}}, "abcdef-and-more"),
        ({"url": "http://me:hunter2@host/"}, "bWU6aHVudGVyMg=="),
        ({"url": "http://only-a-token@host/"}, "only-a-token"),
        ({"url": "http://host/?key=abc%2Fde+f"}, "abc%2Fde+f"),
    ],
    ids=range(5),
)
def test_a_secret_is_scrubbed_in_the_form_in_which_it_comes_back(connection, echo):
    assert scrub(echo, secrets_in(**connection)) == "[redacted]"


def test_a_password_that_breaks_its_url_is_still_hidden():
    assert redact_url("http://me:pa/ss#1@host/agent") == "http://[redacted]@host/agent"
    assert redact_url("http://host:80/@me") == "http://host:80/@me"
