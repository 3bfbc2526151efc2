"""Responses of five real frameworks fold to what the protocol's reference client, @ag-ui/client 1.0.5, made of them."""

import json
import random
from pathlib import Path

import pytest

from gentui_core import Session
from gentui_core.conversation.records import End, Received, Request
from gentui_core.transport.sse import read_sse

FOLDER = Path(__file__).with_name("captures")
NAMES = sorted(path.name.removesuffix(".folded.json") for path in FOLDER.glob("*.folded.json"))
OTHER_ORDER = {
    "agno-delete-approve-then-count": "a result in the request is put straight after its call, as model APIs demand",
    "langgraph-frontend-result-newest": "a result that the snapshot gives a new id keeps its place",
}
# Here the tool's real result replaces the client's {"accepted": true}, since a model's API takes one result for a call.
ONE_RESULT = {"agno-both-partial", "agno-delete-approve", "agno-delete-edit"}


class Bytes:
    def __init__(self, chunks):
        self.chunks = chunks

    async def run(self, input):
        async def body():
            for chunk in self.chunks:
                yield chunk

        async for event in read_sse(body()):
            yield event.data


async def fold(name, split=lambda body: [body]):
    request = json.loads((FOLDER / f"{name}.request.json").read_bytes())
    session = Session(Bytes(split((FOLDER / f"{name}.sse").read_bytes())))
    session.conversation.state = request.get("state")
    records = [Request(t=0, thread_id=request["threadId"], run_id=request["runId"], messages=request["messages"])]
    records += [Received(t=0, data=frame) async for frame in session.client.run(None)]
    session.restore([*records, End(t=0)])
    return session


@pytest.mark.parametrize("name", NAMES)
async def test_a_capture_folds_like_the_reference(name):
    session = await fold(name)
    expected = json.loads((FOLDER / f"{name}.folded.json").read_bytes())
    messages = session.conversation.to_wire()
    if name in OTHER_ORDER:
        assert messages != expected["messages"]
        assert sorted(messages, key=lambda m: m["id"]) == sorted(expected["messages"], key=lambda m: m["id"])
    elif name in ONE_RESULT:
        kept = [message for message in expected["messages"] if "accepted" not in message.get("content", "")]
        assert messages == kept != expected["messages"]
    else:
        assert messages == expected["messages"]
    assert session.conversation.state == expected["state"]
    assert session.warnings == []


@pytest.mark.parametrize("seed", range(25))
async def test_any_split_of_the_bytes_gives_the_same_conversation(seed):
    chance = random.Random(seed)
    name = chance.choice(NAMES)

    def split(body):
        cuts = sorted(chance.sample(range(len(body)), min(len(body), chance.choice([3, 50, 600]))))
        return [body[start:end] for start, end in zip([0, *cuts], [*cuts, len(body)], strict=True)]

    whole, pieces = await fold(name), await fold(name, split)
    assert pieces.conversation.to_wire() == whole.conversation.to_wire()
    assert pieces.conversation.state == whole.conversation.state
