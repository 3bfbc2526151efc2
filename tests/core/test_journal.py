import json
import random
import re
import resource
import stat
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import UI_TOOLS, Answer, HttpClient, Session, UsageError
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from gentui_core.trust import TrustStore
from tests.support.events import STARTED, event, interrupt, result, run, text, tool
from tests.support.stress import Page, stress_backend

SAMPLES = Path(__file__).with_name("samples")
PATH = Path("deep/thread.jsonl")


def restored(path, *scripts):
    session = Session(ScriptedClient(*scripts))
    session.restore(read_journal(path).records)
    return session


def view(session):
    items = [
        (type(item).__name__, getattr(item, "text", None), getattr(item, "status", None))
        for item in session.conversation.items
    ]
    return session.thread_id, session.conversation.to_wire(), session.conversation.state, items


async def eventful(path):
    """A thread with every kind of record, which ends on an open question."""
    session = Session(
        ScriptedClient(
            run(text("half \ud83d"), '{"type": oops'),
            run(event("STATE_SNAPSHOT", snapshot={"n": 1}), tool("show_table", {"rows": [[1]]})),
            run(tool("delete", {"path": "a"}, id="c1"), interrupts=[interrupt("i1", "c1", "editedArgs")]),
            run(result("c1", "gone"), tool("ask", {}, id="c2"), interrupts=[interrupt("i2", "c2")]),
            run(text("One more."), tool("delete", {"path": "z"}, id="c3"), interrupts=[interrupt("i3", "c3")]),
        ),
        tools=UI_TOOLS,
    )
    with closing(Journal(path, target="demo")) as journal:
        session.observe(journal)
        session.new_thread()
        await session.send("first")
        await session.retry()
        session.answer(session.questions[0], Answer("edit", {"path": "b"}))
        await session.resume()
        session.dismiss()
        await session.send("second")
    return session


async def test_reading_a_journal_back_repeats_the_thread_and_its_question_can_be_answered():
    live = await eventful(PATH)
    again = restored(PATH, run(result("c3", "gone")))
    assert view(again) == view(live)
    assert again.client.inputs == []
    again.answer(again.questions[0], Answer("approve"))
    await again.resume()
    assert (again.client.inputs[0].thread_id, again.client.inputs[0].resume[0].interrupt_id) == (live.thread_id, "i3")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (PATH, PATH.parent)] == [0o600, 0o700]


def test_the_sample_of_version_1_opens_whole():
    recording = read_journal(SAMPLES / "journal-1.jsonl")
    session = restored(SAMPLES / "journal-1.jsonl")
    assert (recording.target, recording.damaged, session.conversation.state) == ("demo", 0, {"n": 1})
    assert [call.status for call in session.conversation.calls.values()] == ["done", "stopped", "waiting"]
    assert session.conversation.calls["c1"].question.answer == Answer("edit", {"path": "b"})
    assert "is not JSON" in session.runs[0].error.title


def test_a_recording_of_gentui_0_1_opens():
    session = restored(SAMPLES / "gentui-0.1.9.json")
    assert [message.text for message in session.conversation.messages if message.role != "tool" and message.text] == [
        "hello",
        "Hello, world!",
        "delete",
        "DELETED [removed a.txt] ",
    ]
    assert [(call.status, call.question.answer) for call in session.conversation.calls.values()] == [
        ("done", Answer("approve"))
    ]


async def test_a_file_cut_at_any_byte_opens_and_can_be_carried_on():
    await eventful(PATH)
    whole = PATH.read_bytes()
    for size in range(whole.index(b"\n") + 1, len(whole), 53):
        PATH.write_bytes(whole[:size])
        assert read_journal(PATH).damaged <= 1
        session = restored(PATH, "after")
        with closing(Journal(PATH)) as journal:
            session.observe(journal)
            session.dismiss()
            await session.send("more")
        assert restored(PATH).conversation.to_wire() == session.conversation.to_wire()


async def test_a_full_disk_warns_once_and_loses_nothing_when_there_is_room_again():
    errors, session = [], Session(ScriptedClient(lambda input: run(text(*"abcdefghij"))))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(Journal(PATH, on_error=errors.append)) as journal:
        session.observe(journal)
        resource.setrlimit(resource.RLIMIT_FSIZE, (700, limits[1]))
        try:
            status = (await session.send("first")).status
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        await session.send("second")
    assert (status, len(errors)) == ("success", 1)
    assert view(restored(PATH)) == view(session)


async def test_no_credential_reaches_a_journal_even_if_the_backend_echoes_it():
    answers = iter([Page(401, "token-12345 is wrong"), run(*text("you sent token-12345"))])
    with (
        stress_backend(lambda request: next(answers)) as server,
        closing(Journal(PATH, secrets=["token-12345"])) as journal,
    ):
        client = HttpClient(server.url, token="token-12345", headers={"X-Acme": "odd-secret"})
        session = Session(client, forwarded_props={"api_key": "props-secret", "mode": "fast"})
        session.observe(journal)
        await session.send("one")
        await session.send("my token is token-12345")
        await session.aclose()
    stored = PATH.read_text().lower()
    assert [word for word in ("token-12345", "odd-secret", "props-secret", "authorization") if word in stored] == []
    assert "fast" in stored


def test_a_journal_has_one_writer():
    with closing(Journal(PATH)), pytest.raises(UsageError, match="in use"):
        Journal(PATH)
    Journal(PATH).close()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a Gentui recording"),
        ("hello", "not a Gentui recording"),
        ('{"format":"gentui-journal","version":3}', "newer Gentui"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(content, message):
    Path("x").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_journal(Path("x"))


def test_a_journal_that_an_editor_saved_reads_the_same():
    sample = (SAMPLES / "journal-1.jsonl").read_bytes()
    Path("x").write_bytes(b"\xef\xbb\xbf" + sample.replace(b"\n", b"\r\n\r\n"))
    assert read_journal(Path("x")) == read_journal(SAMPLES / "journal-1.jsonl")


def test_a_run_that_never_ended_is_shown_as_interrupted():
    lines = [{"format": "gentui-journal", "version": 1}, {"kind": "request", "t": 1, "thread_id": "t", "run_id": "r"}]
    lines += [{"kind": "frame", "t": 1, "data": json.dumps(frame)} for frame in (STARTED, *text("so far")[:2])]
    Path("x").write_text("\n".join(map(json.dumps, lines)))
    assert [item.text for item in restored(Path("x")).conversation.items] == ["so far", "The run was interrupted"]


def test_trust_is_for_one_folder_and_the_last_decision_holds(tmp_path):
    store = TrustStore(tmp_path / "trust.jsonl")
    store.remember(tmp_path)
    assert (store.decision(tmp_path), store.decision(tmp_path / "inner")) == (True, None)
    store.remember(tmp_path, False)
    assert store.decision(tmp_path) is False
    sample = TrustStore(SAMPLES / "trust-1.jsonl")
    assert (sample.decision(Path("/projects/yes")), sample.decision(Path("/projects/no"))) == (True, False)


SECRET = "tok9f8e7d6c5b"


def in_pieces(chance, words):
    cuts = sorted(chance.sample(range(1, len(words)), chance.randint(1, len(words) - 1)))
    return [words[start:end] for start, end in zip([0, *cuts], [*cuts, len(words)], strict=True)]


@pytest.mark.parametrize("seed", range(30))
async def test_a_secret_that_streams_in_pieces_is_not_stored_and_all_else_is(seed):
    chance = random.Random(seed)
    said = f"not tok9f8, tok9{SECRET} or {SECRET}, but tok9f"
    start, _, end = tool("login", "", id="c")
    arguments = [
        event("TOOL_CALL_ARGS", toolCallId="c", delta=piece) for piece in in_pieces(chance, f'{{"a": "{said}"}}')
    ]
    frames = [*text(*in_pieces(chance, said), id="m"), start, *arguments, end]
    with_others_between = [each for frame in frames for each in (frame, event("RAW", event={}))]
    with closing(Journal(PATH, secrets=[SECRET])) as journal:
        session = Session(ScriptedClient(run(with_others_between)))
        session.observe(journal)
        await session.send("go")
        _, message, call = restored(PATH).conversation.items
    for stored in (message.text, call.args["a"]):
        assert re.fullmatch(r"not tok9f8, tok9(t|to|tok)?\[redacted\] or (t|to|tok)?\[redacted\], but tok9f", stored)
