"""No stream raises, and a journal gives back what the live fold made of it. TEST_STREAMS says how many to try."""

import json
import os
import random
from contextlib import closing, suppress
from pathlib import Path

import pytest

from gentui_core import UI_TOOLS, Answer, FrontendTool, Session, UsageError
from gentui_core.journal.reader import read_journal
from gentui_core.journal.writer import Journal
from gentui_core.protocol.wire import RequestEncoder
from gentui_core.testing import ScriptedClient
from tests.support.entries import check_entries, outline
from tests.support.streams import Streams

STREAMS = int(os.environ.get("TEST_STREAMS", 1800))
STREAMS_IN_A_TEST = 300
KINDS = ("valid", "shuffled", "mutated")
TOOLS = [*UI_TOOLS, FrontendTool("front", "")]
ANSWERS = [Answer("approve"), Answer("reject"), Answer("cancel"), Answer("edit", {"n": 1}), Answer("custom", "no")]
SHOWN = ("id", "text", "name", "status", "arguments", "result_text", "output", "dropped", "message", "answer", "depth")


def view(session):
    items = [[getattr(item, name, None) for name in SHOWN] for item in session.conversation.items]
    runs = [(run.status, type(run.error), str(run.error)) for run in session.runs]
    questions = [(question.id, question.message, question.refused) for question in session.questions]
    conversation = session.conversation
    return items, runs, questions, conversation.to_wire(), conversation.state, session.warnings, session.usage


async def act(session, chance):
    """One thing that a user might do next."""
    if session.runs and chance.random() < 0.1:
        return await session.retry()
    for question in session.questions:
        for answer in chance.sample(ANSWERS, len(ANSWERS)):
            with suppress(UsageError):
                session.answer(question, answer)
    if session.ready and chance.random() < 0.9:
        return await session.resume()
    if session.questions:
        for question in session.questions:
            question.answer = None
        session.dismiss()
    return await session.send("go")


async def try_a_thread(kind, seed):
    """Returns how many streams it took."""
    chance = random.Random(seed)
    make = getattr(Streams(chance), kind)
    live = Session(ScriptedClient(lambda input: [json.dumps(frame) for frame in make(input)]), tools=TOOLS)
    path = Path("thread.jsonl")
    with closing(Journal(path)) as journal:
        live.observe(journal)
        for _ in range(4):
            await act(live, chance)
    for run in live.runs:
        assert "failed with" not in str(run.error), seed
    for input in live.client.inputs:
        assert json.loads(RequestEncoder().encode(input))["runId"] == input.run_id, seed
    assert [warning for warning in live.warnings if warning.rule == "skipped-record"] == [], seed
    if kind == "valid":
        assert [warning for warning in live.warnings if warning.severity == "break"] == [], seed

    recording = read_journal(path)
    path.unlink()
    again = Session(ScriptedClient(), tools=TOOLS)
    again.restore(recording.records)
    assert recording.damaged == 0, seed
    assert view(again) == view(live), seed
    assert outline(again.conversation) == outline(live.conversation), seed
    check_entries(live.conversation)
    return len(live.runs)


@pytest.mark.parametrize("batch", range(-(-STREAMS // STREAMS_IN_A_TEST)))
async def test_no_stream_raises_and_its_replay_equals_the_live_fold(batch):
    tried = 0
    while tried < STREAMS_IN_A_TEST:
        tried += await try_a_thread(KINDS[batch % len(KINDS)], f"{batch}/{tried}")
