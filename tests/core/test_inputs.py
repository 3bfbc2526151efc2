import base64
import os
import random
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import Answer, Attachment, Session, UsageError
from gentui_core.attachments import MAX_ATTACHED_BYTES, attachments_in
from gentui_core.conversation.shared_files import split_at
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.core.test_journal import SAMPLES
from tests.support.events import event, interrupt, run, text

PHOTO = Attachment("photo.png", "image/png", random.Random(1).randbytes(3000))
ENCODED = base64.b64encode(PHOTO.data).decode()


def echo_history(input):
    snapshot = event("MESSAGES_SNAPSHOT", messages=[to_wire(message) for message in input.messages])
    return run(snapshot, text("Seen."))


def files_sent(client, index=0):
    return attachments_in(to_wire(client.inputs[-1].messages[index])["content"])


@pytest.mark.parametrize(
    ("name", "data", "part", "mime_type", "sent"),
    [
        ("a.JPG", b"\xff\xd8", "image", "image/jpeg", b"\xff\xd8"),
        ("a.pdf", b"%PDF\0", "document", "application/pdf", b"%PDF\0"),
        ("a.wav", b"RIFF", "audio", "audio/wav", b"RIFF"),
        ("a.ts", b"\xef\xbb\xbflet a", "document", "text/plain", b"let a"),
    ],
)
async def test_a_file_goes_as_the_part_for_its_kind(name, data, part, mime_type, sent):
    Path(name).write_bytes(data)
    client = ScriptedClient("ok")
    await Session(client).send("look", attachments=[Attachment.from_file(name)])
    source = {"type": "data", "value": base64.b64encode(sent).decode(), "mimeType": mime_type}
    assert to_wire(client.inputs[0].messages[0])["content"] == [
        {"type": "text", "text": "look"},
        {"type": part, "source": source, "metadata": {"filename": name}},
    ]


async def test_what_cannot_be_attached_is_refused_with_its_cause():
    Path("empty.png").touch()
    Path("a.zip").write_bytes(b"PK\0\1")
    Path("wide.txt").write_text("hello", encoding="utf-16")
    Path("huge.pdf").touch()
    os.truncate("huge.pdf", MAX_ATTACHED_BYTES + 1)
    os.mkfifo("pipe")
    causes = {"empty.png": "empty", "a.zip": "not an image", "wide.txt": "UTF-8", "huge.pdf": "20 MB of files at most"}
    causes |= {"pipe": "not a file", ".": "not a file", "none.png": "Cannot read", "a\0b": "Cannot read"}
    for name, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            Attachment.from_file(name)
    half = Attachment("a.png", "image/png", bytes(MAX_ATTACHED_BYTES // 2 + 1))
    with pytest.raises(UsageError, match="these files are too large"):
        Session(ScriptedClient("ok")).send("", attachments=[half, half])


async def test_the_first_state_begins_each_thread_and_an_edit_survives_a_retry():
    client = ScriptedClient(run(event("STATE_SNAPSHOT", snapshot={"n": 9}), text("ok")))
    session = Session(client, state={"n": 1}, context={"customer": "u-42"})
    await session.send("a")
    await session.retry()
    session.set_state({})
    await session.retry()
    session.new_thread()
    await session.send("b")
    assert [input.state for input in client.inputs] == [{"n": 1}, {"n": 1}, {}, {"n": 1}]
    assert to_wire(client.inputs[-1])["context"] == [{"description": "customer", "value": "u-42"}]


async def test_a_retry_sends_the_file_even_if_a_snapshot_has_left_it_out():
    def without_files(input):
        return run(event("MESSAGES_SNAPSHOT", messages=[{"id": input.messages[0].id, "role": "user", "content": "a"}]))

    client = ScriptedClient(without_files)
    session = Session(client)
    await session.send("a", attachments=[PHOTO])
    await session.retry()
    assert files_sent(client) == [PHOTO]


async def test_an_answer_can_be_changed_until_it_is_sent():
    client = ScriptedClient(run(interrupts=[interrupt("a"), interrupt("b")]), "ok")
    session = Session(client)
    await session.send("go")
    first, second = session.questions
    session.answer(first, Answer("approve"))
    session.withdraw_answer(first)
    session.answer(second, Answer("approve"))
    assert not session.ready
    session.answer(first, Answer("reject"))
    await session.resume()
    assert [entry.payload["approved"] for entry in client.inputs[1].resume] == [False, True]
    with pytest.raises(UsageError, match="already been sent"):
        session.withdraw_answer(first)


@pytest.mark.parametrize("shares_files", [False, True])
async def test_a_journal_stores_a_file_once_and_gives_every_frame_back_as_it_came(shares_files):
    path = Path("threads/a.jsonl")
    client = ScriptedClient(echo_history)
    session = Session(client)
    with closing(Journal(path, shares_files=shares_files)) as journal:
        session.observe(journal)
        await session.send("a", attachments=[PHOTO])
        await session.retry()
        await session.send("b", attachments=[PHOTO])

    beside = [file.read_bytes() for file in path.parent.glob("files/*")]
    assert (path.read_text().count(ENCODED), beside) == ((0, [PHOTO.data]) if shares_files else (1, []))
    recording = read_journal(path)
    assert sum(record.data.count(ENCODED) for record in recording.records if record.kind == "frame") == 4
    again = Session(client)
    again.restore(recording.records)
    assert again.conversation.to_wire() == session.conversation.to_wire()
    await again.retry()
    assert files_sent(client, -1) == [PHOTO]


async def test_a_missing_file_is_named_and_a_secret_in_a_text_file_is_not_stored():
    path = Path("a.jsonl")
    keys = Attachment("keys.txt", "text/plain", b"The token for staging is sk-very-secret.")
    session = Session(ScriptedClient("ok"), context={"api key": "sk-other-secret"})
    with closing(Journal(path, secrets=["sk-very-secret"], shares_files=True)) as journal:
        session.observe(journal)
        await session.send("a", attachments=[keys])
    [stored] = Path("files").iterdir()
    assert stored.read_bytes() == b"The token for staging is [redacted]."
    assert "secret" not in path.read_text()

    stored.unlink()
    again = Session(ScriptedClient("ok"))
    again.restore(read_journal(path).records)
    assert [item.text for item in again.conversation.items[:2]] == [
        "a\n[keys.txt is missing]",
        "The attached file keys.txt is missing, so it is no longer sent.",
    ]


async def test_the_stored_sample_with_inputs_opens_whole():
    recording = read_journal(SAMPLES / "journal-1-inputs.jsonl")
    client = ScriptedClient("ok")
    session = Session(client)
    session.restore(recording.records)
    await session.send("more")
    request = client.inputs[0]
    assert (recording.damaged, session.warnings) == (0, [])
    assert (request.state, request.context[0].value) == ({"cart": ["tea"]}, "u-42")
    assert files_sent(client) == [Attachment("list.txt", "text/plain", b"Two kinds of tea, and one kind of milk.")]
    assert [message.content for message in request.messages[1:]] == ["Seen.", "instead", "Seen.", "more"]


def test_a_frame_that_is_cut_at_its_files_joins_up_again():
    rng = random.Random(3)
    words = ["AAAAAAAA", "AAAABBBB", ","]
    for _ in range(500):
        values = ["".join(rng.choices(words[:2], k=rng.randint(1, 3))) for _ in range(3)]
        whole = "".join(rng.choices(words, k=rng.randint(0, 30)))
        pieces = split_at(whole, values)
        assert "".join(pieces) == whole
        assert set(pieces[1::2]) <= set(values)
        assert not any(value in piece for piece in pieces[::2] for value in values)
