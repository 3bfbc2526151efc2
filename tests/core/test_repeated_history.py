"""A history that a backend repeats is read only where it is new. That must give what reading all of it gives."""

import json
import random

import pytest

from gentui_core import Observer, Session
from gentui_core.protocol import decode
from gentui_core.protocol.repeated_list import RepeatedList, Unusual
from gentui_core.protocol.wire import to_json, to_wire
from gentui_core.testing import ScriptedClient
from tests.support.entries import outline
from tests.support.events import FINISHED, STARTED, event, text, tool

VALUES = [1, 12, 1.5, "a", "a]", None, [], [1], {"messages": [2]}, {"a": '"messages":['}]


@pytest.mark.parametrize("seed", range(5))
def test_any_series_of_lists_is_read_as_json_reads_it(seed):
    chance = random.Random(seed)
    reader = RepeatedList(lambda value: value)
    members = []
    read = 0
    for _ in range(300):
        members = members[: chance.randint(0, len(members) + 9)] + chance.choices(VALUES, k=chance.randint(0, 3))
        fields = [("before", chance.choice(VALUES)), ("messages", members), ("after", chance.choice(VALUES))]
        written = json.dumps(dict(fields), indent=1 if chance.random() < 0.1 else None)
        is_damaged = chance.random() < 0.3
        if is_damaged:
            at = chance.randrange(len(written))
            written = written[:at] + chance.choice(["", ",", "]", "1"]) + written[at + chance.randint(0, 1) :]
        try:
            document, found = reader.read_inside(written, "messages")
        except Unusual:
            assert is_damaged
            continue
        read += 1
        assert document | {"messages": found} == json.loads(written)
    assert read > 200


def test_a_member_that_comes_again_is_not_converted_again():
    converted = []
    reader = RepeatedList(converted.append)
    for written in ('["a", "b"]', '["a", "b", "c"]', '["a", "B", "c"]'):
        reader.read(written)
    assert converted == ["a", "b", "c", "B", "c"]


class Backend:
    """Repeats the history, which it now and then changes, cuts or writes wrongly."""

    def __init__(self, seed):
        self._chance = random.Random(seed)
        self._history = []
        self._turn = 0

    def frames(self, input):
        self._turn += 1
        turn = self._turn
        self._history.append({"id": f"u{turn}", "role": "user", "content": "go"})
        started = STARTED | {"input": {"threadId": "t", "runId": "r", "messages": list(self._history)}}
        call = {"id": f"c{turn}", "type": "function", "function": {"name": "look", "arguments": "{}"}}
        self._history += [
            {"id": f"c{turn}", "role": "assistant", "toolCalls": [call]},
            {"id": f"r{turn}", "role": "tool", "toolCallId": f"c{turn}", "content": "ok"},
        ]
        spoken_id = f"m{self._chance.randint(1, turn)}"
        streamed = [*tool("look", {}, id=f"c{turn}"), *text("words", id=spoken_id)]
        self._history.append({"id": f"m{turn}", "role": "assistant", "content": "words"})
        snapshots = [self._snapshot() for _ in range(self._chance.randint(0, 2))]
        return [json.dumps(frame) for frame in (started, *streamed, *snapshots, FINISHED)]

    def _snapshot(self):
        chance = self._chance
        messages = list(self._history)
        at = chance.randrange(len(messages))
        changes = [{"content": "other"}, {"id": "m1"}, {"name": None}, {"odd": 1}, {"toolCalls": []}]
        changes += [{"role": "future"}, {"id": 1}, {"metadata": {"n": float("nan")}}]
        roll = chance.random()
        if roll < 0.3:
            messages[at] = messages[at] | chance.choice(changes)
        elif roll < 0.4:
            del messages[at]
        elif roll < 0.5:
            self._history[at] = messages[at] | chance.choice(changes[:5])
        return event("MESSAGES_SNAPSHOT", messages=messages, **chance.choice([{}, {"rawEvent": None}, {"odd": 1}]))


class Transcriber(Observer):
    def __init__(self):
        self.heard = []

    def event(self, event):
        self.heard.append(to_json(event))

    def warning(self, warning):
        self.heard.append(warning.message)


async def all_that_happens(seed):
    chance = random.Random(seed)
    session = Session(ScriptedClient(Backend(seed).frames))
    transcriber = Transcriber()
    session.observe(transcriber)
    for turn in range(12):
        session.dismiss()
        await (session.retry() if turn and chance.random() < 0.15 else session.send("go"))
        sent = [to_wire(message) for message in session.client.inputs[-1].messages]
        for wire in [*sent, *session.conversation.to_wire()]:
            # The client's own ids are random.
            transcriber.heard.append(wire | {"id": wire["id"] if len(wire["id"]) < 9 else ""})
    dropped = [item.dropped for item in session.conversation.items]
    return transcriber.heard, outline(session.conversation), dropped, [str(run.error) for run in session.runs]


@pytest.mark.parametrize("seed", range(20))
async def test_a_repeated_history_gives_the_same_events_warnings_and_messages(seed, monkeypatch):
    in_the_plain_way = await all_that_happens(seed)
    monkeypatch.setattr(decode, "LONG_TEXT", 0)
    assert await all_that_happens(seed) == in_the_plain_way
