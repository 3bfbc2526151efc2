"""No record, secret or full disk keeps a stored thread from opening whole."""

import json
import resource
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import Answer, GentuiError, ProtocolError, Session, ToolCall, TransportError, UsageError
from gentui_core.conversation.fold import Fold
from gentui_core.conversation.records import End, Received, Request
from gentui_core.journal.reader import read_journal
from gentui_core.journal.replay import ReplayClient
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from tests.core.test_fold import folded, rules, shown, texts
from tests.core.test_journal import restored, view
from tests.core.test_session import answered
from tests.support.events import STARTED, event, interrupt, result, run, text, tool

PATH = Path("thread.jsonl")


async def journaled(*scripts, secrets=()):
    session = Session(ScriptedClient(*scripts))
    with closing(Journal(PATH, secrets=secrets)) as journal:
        session.observe(journal)
        await session.send("go")
        if session.questions:
            await answered(session, Answer("approve"))
    return session


async def test_a_call_with_an_empty_id_is_shown_and_the_thread_goes_on():
    nameless = [frame | {"toolCallId": ""} for frame in tool("f", {"n": 1}, "r")]
    live = await journaled(run(nameless, text("hi")))
    again = restored(PATH, "more")
    assert view(again) == view(live)
    await again.send("next")
    assert [(call.args, call.result_text) for call in shown(again, ToolCall)] == [({"n": 1}, "r")]
    assert (rules(again), texts(again)) == (["empty-id"], ["hi", "more"])


def test_a_thread_that_an_empty_id_has_already_failed_opens():
    frames = [STARTED, *text("before"), event("TOOL_CALL_START", toolCallId="", toolCallName="f")]
    lines = [
        {"format": "gentui-journal", "version": 1},
        {"kind": "request", "t": 1, "thread_id": "t", "run_id": "r"},
        *({"kind": "frame", "t": 1, "data": json.dumps(frame)} for frame in frames),
        {"kind": "end", "t": 1, "error": ["The run failed with AttributeError", "", ""]},
    ]
    PATH.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    session = restored(PATH)
    assert (texts(session), session.last_run.error.title) == (["before"], "The run failed with AttributeError")


async def test_a_frame_that_the_fold_cannot_take_is_skipped_live_and_on_reopening(monkeypatch):
    monkeypatch.setattr(Fold, "_on_state_snapshot", lambda self, event: 1 / 0)
    live = await journaled(run(text("before"), event("STATE_SNAPSHOT", snapshot={}), text("after")))
    for session in (live, restored(PATH)):
        assert (session.last_run.status, texts(session)) == ("success", ["before", "after"])
        assert [(warning.rule, warning.frame) for warning in session.warnings] == [("skipped-record", 5)]


async def test_an_event_that_cannot_be_folded_does_not_cost_the_question_in_its_frame(monkeypatch):
    monkeypatch.setattr(Fold, "_on_text_message_end", lambda self, event: 1 / 0)
    chunk = event("TEXT_MESSAGE_CHUNK", messageId="m", delta="hi")
    session = await folded(run(chunk, interrupts=[interrupt("i")]))
    assert (session.last_run.status, rules(session)) == ("interrupt", ["skipped-record"])


async def test_an_ending_that_cannot_be_read_fails_its_run_and_frees_the_thread(monkeypatch):
    session = Session(ScriptedClient("one", "two"))
    with monkeypatch.context() as patch:
        patch.setattr(Fold, "close", lambda self, completed: 1 / 0)
        assert (await session.send("go")).status == "error"
    assert ((await session.send("again")).status, rules(session)) == ("success", ["skipped-record"])


def test_a_request_that_cannot_be_read_keeps_its_response():
    frames = [Received(t=0, data=json.dumps(frame)) for frame in run(*text("kept"))]
    session = Session(ScriptedClient())
    session.restore([Request(t=0, thread_id="t", run_id="r", messages=[{"id": "no role"}]), *frames, End(t=0)])
    assert (texts(session), rules(session)[0]) == (["kept"], "skipped-record")


@pytest.mark.parametrize(
    "secret",
    [
        *("assistant", "assist", "message", "messageId", "content", "RUN_STARTED", "request", "thread", "interrupt"),
        *("approve", "approved", "resolved", "replace", "properties", "boolean", "answers", "function"),
    ],
)
async def test_a_secret_that_is_one_of_the_protocols_words_leaves_the_structure_alone(secret):
    state = [
        event("STATE_SNAPSHOT", snapshot={"assistant": 1}),
        event("STATE_DELTA", delta=[{"op": "replace", "path": "/assistant", "value": 2}]),
    ]
    live = await journaled(
        run(state, text(f"It is {secret}."), tool("delete", {}, id="c"), interrupts=[interrupt("i", "c")]),
        run(result("c", "gone")),
        secrets=[secret],
    )
    again = restored(PATH)
    assert (read_journal(PATH).damaged, again.warnings, texts(again)) == (0, [], ["It is [redacted]."])
    assert (again.thread_id, again.conversation.state) == (live.thread_id, {"assistant": 2})
    call = again.conversation.calls["c"]
    assert (call.status, call.question.yes_or_no, call.question.answer) == ("done", True, Answer("approve"))


async def test_a_secret_is_still_taken_out_of_keys_ids_and_arguments():
    secret = "sk-12345"
    frames = [*tool(secret, {secret: secret}, secret, id=secret), event("STATE_SNAPSHOT", snapshot={secret: [secret]})]
    await journaled(run(frames), secrets=[secret])
    assert secret not in PATH.read_text()
    assert [call.status for call in shown(restored(PATH), ToolCall)] == ["done"]


@pytest.mark.parametrize(
    ("pieces", "arguments"),
    [
        (['{"a":', '{"b":1}', "}"], '{"a":{"b":1}}'),
        (['{"a":', '{"a":1}', "}"], '{"a":{"a":1}}'),
        (['{"a":[', "{}", ",", "{}", "]}"], '{"a":[{},{}]}'),
        (['{"a":1}', "\n", ""], '{"a":1}\n'),
        (['{"a":1}', '{"a":1}'], '{"a":1}'),
        (['{"a":1}', '{"a":', "2}"], '{"a":2}'),
        (['{"a', '{"a":', "1}"], '{"a":1}'),
        (["{oops", "{}"], "{}"),
    ],
)
async def test_the_arguments_of_a_reopened_call_append_unless_they_repeat_or_correct_it(pieces, arguments):
    session = await folded(run(*(tool("f", piece, id="c") for piece in pieces), result("c", "ok")))
    assert ([call.arguments for call in shown(session, ToolCall)], rules(session)) == ([arguments], [])


@pytest.mark.parametrize(
    "frames",
    [
        [event("REASONING_ENCRYPTED_VALUE", subtype="future", entityId="m", encryptedValue="e"), *text("hi")],
        [text("hi", id="m")[0] | {"role": "[redacted]"}, *text("hi", id="m")[1:]],
        [event("TEXT_MESSAGE_CHUNK", messageId="m", role="narrator", delta="hi")],
    ],
    ids=["subtype", "role", "chunk"],
)
async def test_an_unknown_word_in_an_open_set_is_dropped(frames):
    session = await folded(run(frames))
    assert (session.last_run.status, texts(session), rules(session)) == ("success", ["hi"], ["unknown-variant"])


async def test_a_subtype_that_is_not_text_still_fails_the_run():
    session = await folded(run(event("REASONING_ENCRYPTED_VALUE", subtype=1, entityId="m", encryptedValue="e")))
    assert isinstance(session.last_run.error, ProtocolError)


async def test_a_disk_that_fills_at_any_byte_leaves_no_damaged_or_repeated_line():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in range(20, 560):
        PATH.unlink(missing_ok=True)
        session = Session(ScriptedClient(lambda input: run(text("é", "b"))))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            journal = Journal(PATH)
            session.observe(journal)
            await session.send("first")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        journal.close()
        assert all(json.loads(line) for line in PATH.read_bytes().splitlines())
        assert view(restored(PATH)) == view(session)


async def test_a_stored_line_that_was_cut_and_written_again_is_no_damage():
    live = await journaled(run(text("café")))
    lines = PATH.read_bytes().splitlines(keepends=True)
    index = next(index for index, line in enumerate(lines) if "é".encode() in line)
    whole = lines[index]
    cuts = [whole[:9] + b"\n", whole[: whole.index("é".encode()) + 1] + b"\n"]
    PATH.write_bytes(b"".join([*lines[:index], *cuts, *lines[index:]]))
    assert (read_journal(PATH).damaged, view(restored(PATH))) == (0, view(live))
    PATH.write_bytes(b"".join([*lines[:index], cuts[1], *lines[index + 1 :]]))
    assert read_journal(PATH).damaged == 1


@pytest.mark.parametrize(
    ("raised", "kept"),
    [
        (UsageError("no"), UsageError),
        (ProtocolError("no"), ProtocolError),
        (TransportError("no"), TransportError),
        (GentuiError("no"), GentuiError),
        (ConnectionResetError("no"), TransportError),
        (KeyError("no"), GentuiError),
    ],
)
async def test_what_a_client_raises_keeps_its_class_live_stored_and_replayed(raised, kept):
    live = await journaled([raised])
    replayed = Session(ReplayClient(read_journal(PATH)))
    await replayed.send("go")
    assert [type(session.last_run.error) for session in (live, restored(PATH), replayed)] == [kept] * 3
