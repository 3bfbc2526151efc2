"""What a plain function and a Client get beside the text."""

import hashlib

from gentui_core import Attachment
from gentui_core.attachments import MAX_ATTACHED_BYTES
from tests.hosting.helpers import say, shown, write
from tests.hosting.steered import notices

GIVEN = {"state": {"turns": 5}, "context": {"Page": "home"}, "forwarded_props": {"customer": "u-42"}}
FILES = [Attachment("a.txt", "text/plain", b"tea"), Attachment("dot.png", "image/png", b"dot")]

TAKES_ALL = """
import hashlib

def agent(text, state, context, files, props="none"):
    state["turns"] = state.get("turns", 0) + 1
    digests = [(file["name"], hashlib.sha256(file["data"]).hexdigest()) for file in files]
    yield repr([text, context, props, digests])
"""

CLIENT = """
from gentui_core import Emitter

class Show:
    async def run(self, input):
        emit = Emitter(input)
        names = [part.metadata["filename"] for part in input.messages[-1].content]
        seen = [input.state, input.context[0].value, input.forwarded_props, names]
        for event in emit.start() + emit.text(repr(seen)) + emit.finish():
            yield event

client = Show()
"""


def steer(session):
    session.set_state(GIVEN["state"])
    session.context = GIVEN["context"]
    session.forwarded_props = GIVEN["forwarded_props"]


async def test_a_function_gets_each_input_that_it_names_and_the_largest_file(host):
    write("agent.py", TAKES_ALL)
    session = host("agent.py")
    assert await say(session, "hi") == repr(["hi", {}, "none", []])
    assert session.conversation.state == {"turns": 1}

    steer(session)
    data = bytes(MAX_ATTACHED_BYTES)
    await session.send("see", attachments=[Attachment("big.png", "image/png", data)])
    digests = [("big.png", hashlib.sha256(data).hexdigest())]
    assert shown(session) == [repr(["see", GIVEN["context"], GIVEN["forwarded_props"], digests])]
    assert session.conversation.state == {"turns": 6}
    assert notices(session) == []


async def test_a_function_of_text_alone_gets_text_files_and_the_rest_is_noticed_once(host):
    write("agent.py", "def agent(context): return context")
    session = host("agent.py")
    assert await say(session, "hi") == "hi"
    assert notices(session) == []

    steer(session)
    for _ in range(2):
        await session.send("see", attachments=FILES)
        assert shown(session) == ['see\n<file name="a.txt">\ntea\n</file>']
    assert [notice.split("`")[1] for notice in notices(session)] == ["state", "context", "props", "files"]


async def test_a_client_gets_the_whole_request(host):
    write("agent.py", CLIENT)
    session = host("agent.py")
    steer(session)
    await session.send("", attachments=FILES)
    assert shown(session) == [repr([GIVEN["state"], "home", GIVEN["forwarded_props"], ["a.txt", "dot.png"]])]
