"""Generated surfaces: a journal gives back the same ones, chunking changes none, and junk skips nothing."""

import json
import os
import random
from contextlib import closing, suppress
from pathlib import Path

import pytest

from gentui_core import FrontendTool, Session, UsageError
from gentui_core.conversation.entries import Surface
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.support.entries import agent_finished, agent_started, check_entries, outline
from tests.support.events import FINISHED, STARTED, event, text, tool
from tests.support.presses import press
from tests.support.surfaces import activity, column, create, delete, envelope, label, set_data, update

THREADS = int(os.environ.get("TEST_STREAMS", 1800)) // 60
JUNK = (None, True, 0, 1.5, "", "x", "[", "\ud83d", [], {}, [None], [[]], {"surfaceId": 1}, {"surfaceId": "s"})


class Backend:
    """`chance` decides what is said, and `chunking` only where arguments are cut."""

    def __init__(self, seed, chunking, junk):
        self.chance = random.Random(seed)
        self.chunking = random.Random(chunking)
        self.junk = junk
        self.count = 0

    def __call__(self, input):
        kinds = [self.result, self.render, self.generate, self.activity, self.delta, self.sub_agent, self.words]
        frames = [frame for make in self.chance.choices(kinds, k=self.chance.randint(1, 4)) for frame in make()]
        if self.chance.random() < 0.2:
            frames.insert(0, event("MESSAGES_SNAPSHOT", messages=[to_wire(message) for message in input.messages]))
        ending = self.render(is_cut=True) if self.chance.random() < 0.15 else [FINISHED]
        return [json.dumps(frame) for frame in (STARTED, *frames, *ending)]

    def id(self):
        self.count += 1
        return f"id{self.count}"

    def spoilt(self, value):
        if self.chance.random() < self.junk:
            return self.chance.choice(JUNK)
        if isinstance(value, dict):
            return {key: self.spoilt(each) for key, each in value.items()}
        return [self.spoilt(each) for each in value] if isinstance(value, list) else value

    def components(self):
        return column(*(label(f"n{number}", self.id()) for number in range(self.chance.randint(0, 3))))

    def messages(self):
        id = self.chance.choice("st")
        whole = [create(id), update(self.components(), id)]
        choices = [whole, whole, [set_data(self.id(), "/n", id)], [delete(id)]]
        return self.spoilt([each for some in self.chance.choices(choices, k=2) for each in some])

    def words(self):
        return text("Some words.", id=self.id())

    def result(self, id=None, **tags):
        call = [] if id else tool("show", {}, id=(id := self.id()), **tags)
        content = envelope(self.messages())
        return [*call, event("TOOL_CALL_RESULT", messageId=self.id(), toolCallId=id, content=content, **tags)]

    def render(self, is_cut=False):
        fields = [("surfaceId", self.chance.choice("st")), ("components", self.components()), ("data", {"n": 12})]
        rest = json.dumps(self.spoilt(dict(self.chance.sample(fields, 3))))
        if is_cut or self.chance.random() < self.junk:
            rest = rest[: self.chance.randrange(len(rest))] + self.chance.choice(("", "", "}]x"))
        start, _, end = tool("render_a2ui", "", id=self.id())
        frames = [start]
        while rest:
            size = self.chunking.choice((3, 20, 60, 1000))
            frames.append(event("TOOL_CALL_ARGS", toolCallId=start["toolCallId"], delta=rest[:size]))
            rest = rest[size:]
        return frames if is_cut else [*frames, end]

    def generate(self):
        id = self.id()
        return [*tool("generate_a2ui", {}, id=id), *self.render(), *self.activity(), *self.render(), *self.result(id)]

    def activity(self):
        snapshot = activity(self.messages(), self.chance.choice(("a", "b", self.id())))
        return [snapshot if self.chance.random() < 0.8 else {**snapshot, "content": {"status": "retrying"}}]

    def delta(self):
        change = {"op": self.chance.choice(("add", "remove")), "path": "/a2ui_operations/0", "value": self.messages()}
        return [event("ACTIVITY_DELTA", messageId="a", activityType="a2ui-surface", patch=[change])]

    def sub_agent(self):
        id = self.id()
        return [agent_started(id), *self.result(subagentRunId=id), agent_finished(id)]


def surfaces_of(session):
    found = [entry for entry in session.conversation.entries if isinstance(entry, Surface)]
    in_use = {each.id: each for each in found if not each.deleted and not each.dropped}
    assert session.conversation.surfaces.by_id == in_use
    assert len(in_use) == sum(not each.deleted and not each.dropped for each in found)
    assert all(each.messages and not each.building for each in in_use.values())
    return [(each.id, each.messages, each.deleted, each.dropped, each.turn) for each in found]


async def talk(seed, chunking, junk, journal=None):
    chance = random.Random(f"user {seed}")
    tools = [FrontendTool("render_a2ui", "")] if chance.random() < 0.2 else []
    session = Session(ScriptedClient(Backend(seed, chunking, junk)), tools=tools)
    if journal is not None:
        session.observe(journal)
    await session.send("go")
    for number in range(3):
        moves = [session.retry, lambda: session.send("go"), lambda number=number: session.act(press(str(number)))]
        with suppress(UsageError):
            await chance.choice(moves)()
        surfaces_of(session)
    assert [warning for warning in session.warnings if warning.rule == "skipped-record"] == []
    assert not any("failed with" in str(run.error) for run in session.runs)
    check_entries(session.conversation)
    return session


@pytest.mark.parametrize("junk", [0, 0.06])
async def test_surfaces_depend_only_on_what_was_said(junk, monkeypatch):
    monkeypatch.setattr("gentui_core.conversation.session.MAX_FRONTEND_ROUNDS", 3)
    path = Path("thread.jsonl")
    for seed in range(THREADS // 2):
        print("seed", seed)
        with closing(Journal(path)) as journal:
            live = await talk(seed, "one way", junk, journal)
        again = Session(ScriptedClient())
        again.restore(read_journal(path).records)
        path.unlink()
        assert surfaces_of(again) == surfaces_of(live)
        assert outline(again.conversation) == outline(live.conversation)
        assert surfaces_of(await talk(seed, "another", junk)) == surfaces_of(live)
