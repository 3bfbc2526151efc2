import asyncio
import json
from collections import Counter
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest
from ag_ui.core import Interrupt, TokenUsage

from gentui.cli import main
from gentui_core import Emitter
from gentui_core.attachments import text_in
from gentui_core.protocol.wire import new_id, to_wire
from gentui_core.transport.asgi import create_app
from tests.support.serving import serving

EDITABLE = {"type": "object", "properties": {"approved": {"type": "boolean"}, "editedArgs": {}, "reason": {}}}


class Agent:
    """Echoes, unless the first word is one that it knows."""

    def __init__(self):
        self.inputs, self.seen, self.three = [], Counter(), asyncio.Barrier(3)

    @property
    def payloads(self):
        return [entry.payload for input in self.inputs for entry in input.resume or ()]

    async def run(self, input):
        self.inputs.append(input)
        said = [text_in(to_wire(message)["content"]) for message in input.messages if message.role == "user"]
        word, _, rest = said[-1].partition(" ")
        self.seen[word] += 1
        emit, interrupts = Emitter(input), []
        events = emit.start()
        if input.resume:
            for entry in input.resume:
                events += emit.tool_result(entry.interrupt_id, "ok")
            events += emit.text("Answered")
        elif word == "delete":
            for path in rest.split():
                id = new_id()
                events += emit.tool_call(id, "delete_file", {"path": path})
                interrupts.append(
                    Interrupt(id=id, reason="tool_call", message="Sure?", tool_call_id=id, response_schema=EDITABLE)
                )
        elif word == "ask":
            interrupts.append(Interrupt(id=new_id(), reason="input", response_schema={"type": "string"}))
        elif word == "work":
            for name, args in json.loads(rest) if rest else [("search", {"q": "no", "n": 1}), ("read", {"ok": False})]:
                id = new_id()
                events += emit.tool_call(id, name, args) + emit.tool_result(id, "ok")
            events += emit.state({"user": {"name": "Ada", "age": 36}, "tags": ["a", "b"]}) + emit.text("Done")
        elif word == "hang":
            await asyncio.Event().wait()
        elif word == "meet":
            await self.three.wait()
        elif word == "fail":
            raise RuntimeError(rest or "no model")
        else:
            replies = {"count": str(len(said)), "flaky": "bad" if self.seen[word] % 4 == 0 else "good"}
            events += emit.text(replies.get(word, said[-1]))
        usage = [] if word == "count" else [TokenUsage(input_tokens=7, output_tokens=3)]
        for event in events + emit.finish(interrupts=interrupts, usage=usage):
            yield event

    async def aclose(self):
        pass


@pytest.fixture(scope="module")
def served():
    agent = Agent()
    with serving(create_app(agent)) as url:
        agent.url = f"{url}/agent"
        yield agent


@pytest.fixture
def agent(served):
    served.inputs.clear()
    served.seen.clear()
    return served


@pytest.fixture
def gentui(capfd):
    """The command, in this process."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
        out, err = capfd.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def turns(gentui, agent):
    """Runs a suite of one test, named `it`, that has these turns."""

    def run(text, *flags):
        body = "".join(f"      {line}\n" for line in dedent(text).strip().split("\n"))
        Path("suite.yaml").write_text(f"target: {agent.url}\ntests:\n  - name: it\n    turns:\n{body}", "utf-8")
        return gentui("test", "suite.yaml", *flags)

    return run
