"""What long frames repeat is stored once, and each frame still comes back exactly."""

import json
import random
import resource
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from gentui_core import Attachment, Session, UsageError
from gentui_core.conversation.records import Received
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.core.test_journal import SAMPLES, restored, view
from tests.support.events import event, run, text

PATH = Path("thread.jsonl")
SPELLINGS = {
    "compact": {"separators": (",", ":"), "ensure_ascii": False},
    "escaped": {},
    "indented": {"indent": 2, "sort_keys": True},
}


def history(turns):
    return [
        {"id": f"{role}-{turn}", "role": role, "content": f'Été {turn}: "{role}" 🙂\n' * 12}
        for turn in range(turns)
        for role in ("user", "assistant")
    ]


def snapshot(turns):
    return json.dumps(event("MESSAGES_SNAPSHOT", messages=history(turns)))


def lines_of(turns):
    return [f"line {number} of turn {turn}" for turn in range(turns) for number in range(30)]


GROWING = {
    "messages": lambda turn: [event("MESSAGES_SNAPSHOT", messages=history(turn))],
    "one history in many events": lambda turn: [
        event("RUN_STARTED", runId=f"run-{turn}", input={"messages": history(turn)}),
        event("RAW", event={"step": turn, "messages": [{"content": "Be brief. " * 600}, *history(turn)]}),
        event("TEXT_MESSAGE_END", rawEvent={"input": history(turn), "output": history(turn)}),
        event("STATE_SNAPSHOT", snapshot={"messages": history(turn)}),
    ],
    "two growing lists": lambda turn: [event("STATE_SNAPSHOT", snapshot={"a": history(turn), "b": lines_of(turn)})],
    "a growing text": lambda turn: [event("STATE_SNAPSHOT", snapshot={"at": turn, "doc": " ".join(lines_of(turn))})],
    "JSON in a string": lambda turn: [event("CUSTOM", value=json.dumps({"at": turn, "all": history(turn)}))],
    "a changed message": lambda turn: [event("RAW", event=[*history(turn // 2), turn, *history(turn)[turn:]])],
    "behind something new": lambda turn: [
        event("RAW", event={"new": [{"n": turn * 1000 + number} for number in range(300)], "old": history(turn)})
    ],
}


def store(frames, path=PATH, **options):
    """Append frames as a Gentui does that has just opened the thread."""
    with closing(Journal(path, **options)) as journal:
        journal.note_earlier(read_journal(path))
        for frame in frames:
            journal.record(Received(t=1, data=frame))


def frames_in(path=PATH):
    return [record.data for record in read_journal(path).records if isinstance(record, Received)]


def echoing(input):
    """A backend that ends each run with the whole history."""
    reply = {
        "id": f"reply-{len(input.messages)}",
        "role": "assistant",
        "content": f"Reply {len(input.messages)}. " * 60,
    }
    messages = [*map(to_wire, input.messages), reply]
    return run(text(reply["content"], id=reply["id"]), event("MESSAGES_SNAPSHOT", messages=messages))


@pytest.mark.parametrize(
    ("kind", "spelling"),
    [*((kind, "compact") for kind in GROWING), ("messages", "escaped"), ("messages", "indented")],
)
def test_a_journal_grows_in_step_with_its_turns(kind, spelling):
    frames = [json.dumps(frame, **SPELLINGS[spelling]) for turn in range(1, 101) for frame in GROWING[kind](turn)]
    first_tenth = len(frames) // 10
    store(frames[:first_tenth])
    early = PATH.stat().st_size
    store(frames[first_tenth:])
    assert PATH.stat().st_size < 12 * early
    assert frames_in() == frames


def test_a_thread_that_is_reopened_for_each_turn_is_stored_as_one_that_is_not():
    frames = [snapshot(turn) for turn in range(1, 30)]
    store(frames, Path("at-once.jsonl"))
    for frame in frames:
        store([frame])
    assert PATH.read_bytes() == Path("at-once.jsonl").read_bytes()


@pytest.mark.parametrize("seed", range(10))
def test_any_text_comes_back_exactly(seed):
    chance = random.Random(seed)
    alphabet = [*':::{}[]",\\ \n\r\0\u2028é🙂', "\ud83d ", "a" * 200, ":b" * 100]
    frames = ["".join(chance.choices(alphabet, k=400))]
    for _ in range(40):
        pieces = []
        for _ in range(chance.randint(1, 4)):
            earlier = chance.choice(frames)
            start, end = sorted(chance.choices([0, len(earlier), chance.randint(0, len(earlier))], k=2))
            pieces += [earlier[start:end], *chance.choices(alphabet, k=chance.randint(0, 30))]
        frames.append("".join(pieces)[:30_000])
    store(frames[:20])
    store(frames[20:])
    assert frames_in() == frames
    assert b'"parts":' in PATH.read_bytes()


def test_a_character_that_came_in_two_halves_does_not_shift_what_follows():
    frames = ["\ud83d" + "\ude42" + snapshot(turn) for turn in (8, 9)]
    store(frames)
    assert frames_in() == ["🙂" + snapshot(turn) for turn in (8, 9)]


def test_a_file_cut_at_any_byte_keeps_its_whole_lines_and_can_be_carried_on():
    frames = [snapshot(turn) for turn in range(6, 10)]
    store(frames)
    whole = PATH.read_bytes()
    line_ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for size in [*range(line_ends[0] + 1, len(whole), 173), *line_ends]:
        PATH.write_bytes(whole[:size])
        kept = sum(end <= size for end in line_ends[1:])
        store([snapshot(10), snapshot(11)])
        assert frames_in() == [*frames[:kept], snapshot(10), snapshot(11)]
        assert read_journal(PATH).damaged <= 1


@pytest.mark.parametrize(("old", "new"), [("user-7", "user-X"), ("user-7", "u"), ('"parts":[', '"parts":[7,')])
def test_a_frame_that_repeats_a_changed_line_is_counted_as_damaged_and_never_shown_wrong(old, new):
    store([snapshot(7), snapshot(8), "short", snapshot(9)])
    lines = PATH.read_text(encoding="utf-8").split("\n")
    assert old in lines[2]
    lines[2] = lines[2].replace(old, new)
    PATH.write_text("\n".join(lines), encoding="utf-8")
    store([snapshot(10)])
    assert (frames_in(), read_journal(PATH).damaged) == ([snapshot(7), "short", snapshot(10)], 2)


def test_a_full_disk_loses_no_long_frame():
    frames = [snapshot(turn) for turn in range(6, 12)]
    errors = []
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with closing(Journal(PATH, on_error=errors.append)) as journal:
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(frames[0]) * 3 // 2, limits[1]))
        try:
            for frame in frames:
                journal.record(Received(t=1, data=frame))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (frames_in(), read_journal(PATH).damaged, len(errors)) == (frames, 0, 1)


def test_a_secret_is_in_no_part_and_in_no_frame_that_is_put_together():
    secret = "assistant-3"
    store([snapshot(8)])
    size = PATH.stat().st_size
    store([snapshot(9), snapshot(10)], secrets=[secret])
    assert secret.encode() not in PATH.read_bytes()[size:]
    expected = [json.loads(snapshot(turn).replace(secret, "[redacted]")) for turn in (9, 10)]
    assert [json.loads(frame) for frame in frames_in()[1:]] == expected


def test_a_secret_that_streams_in_long_frames_is_not_stored():
    padding = {"history": history(8)}
    deltas = [event("TEXT_MESSAGE_CONTENT", messageId="m", delta=piece, rawEvent=padding) for piece in ("tok9f", "8e7")]
    store([snapshot(8), *map(json.dumps, deltas), snapshot(9)], secrets=["tok9f8e7"])
    first, delta, last = frames_in()
    assert (first, json.loads(delta)["delta"], last) == (snapshot(8), "[redacted]", snapshot(9))


async def test_an_attached_file_in_a_repeated_history_comes_back():
    session = Session(ScriptedClient(echoing))
    with closing(Journal(PATH)) as journal:
        session.observe(journal)
        await session.send("look", attachments=[Attachment("a.png", "image/png", b"not really a picture" * 99)])
        for _ in range(8):
            await session.send("more")
    assert view(restored(PATH)) == view(session)
    assert any('"parts":' in line and '"files":true' in line for line in PATH.read_text().split("\n"))


async def test_a_journal_of_version_1_is_carried_on_and_none_of_its_bytes_change():
    sample = SAMPLES / "journal-1.jsonl"
    shutil.copy(sample, PATH)
    for _ in range(2):
        session = restored(PATH, echoing)
        with closing(Journal(PATH)) as journal:
            journal.note_earlier(read_journal(PATH))
            session.observe(journal)
            session.dismiss()
            for _ in range(5):
                await session.send("more")
    stored = PATH.read_bytes()
    assert stored.startswith(sample.read_bytes())
    assert stored.count(b'{"format":"gentui-journal","version":2}\n') == 1
    assert stored.index(b'"version":2') < stored.index(b'"parts":')
    assert view(restored(PATH)) == view(session)


def test_a_journal_that_a_later_version_has_carried_on_is_refused():
    PATH.write_bytes((SAMPLES / "journal-1.jsonl").read_bytes() + b'{"format":"gentui-journal","version":3}\n')
    with pytest.raises(UsageError, match="newer Gentui"):
        read_journal(PATH)


def test_the_sample_of_version_2_opens_whole():
    sample = SAMPLES / "journal-2.jsonl"
    snapshots = [json.loads(frame)["messages"] for frame in frames_in(sample) if "MESSAGES_SNAPSHOT" in frame]
    assert read_journal(sample).damaged == 0
    assert [len(messages) for messages in snapshots] == [2, 4, 6, 8, 10, 12]
    assert restored(sample).conversation.to_wire() == snapshots[-1]
    assert [message["content"] for message in snapshots[-1][::2]] == [f"Question {turn} é" for turn in range(6)]
