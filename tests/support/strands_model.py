"""A Strands model that follows a script, so that everything around it can be real."""

import asyncio
import json
import threading
from copy import deepcopy
from dataclasses import dataclass
from uuid import uuid4

from strands.models import Model


@dataclass
class Call:
    """`input` is data, or JSON text to be sent as it is."""

    name: str
    input: object = "{}"
    id: str | None = None


@dataclass
class Think:
    text: str


class Gate:
    """Holds a model or tool until the test opens it. The two sides may be on different threads."""

    def __init__(self):
        self._reached, self._opened = threading.Event(), threading.Event()

    def open(self):
        self._opened.set()

    async def reached(self):
        assert await asyncio.to_thread(self._reached.wait, 60), "Nothing came to the gate"

    def block(self):
        self._reached.set()
        self._opened.wait(60)

    async def wait(self):
        await asyncio.to_thread(self.block)


class ScriptedModel(Model):
    """Gives one reply for each model call, and the last one again when they run out. `seen` keeps what it was sent.

    A reply is a step, a list of steps, or a function from the messages to either. A step is text, a `Call`, a `Think`,
    a `Gate`, an exception to raise, or a raw chunk. Like a real model's API, it refuses a malformed history.
    """

    def __init__(self, *replies):
        self.replies = replies or ("Hello.",)
        self.seen = []
        self.config = {"model_id": "scripted"}

    def update_config(self, **config):
        self.config.update(config)

    def get_config(self):
        return self.config

    async def structured_output(self, *args, **kwargs):
        raise NotImplementedError
        yield

    def check_history(self, messages):
        check_history(messages)

    async def stream(self, messages, tool_specs=None, system_prompt=None, **kwargs):
        self.check_history(messages)
        reply = self.replies[min(len(self.seen), len(self.replies) - 1)]
        self.seen.append(deepcopy(messages))
        reply = reply(messages) if callable(reply) else reply
        steps = reply if isinstance(reply, list) else [reply]
        yield {"messageStart": {"role": "assistant"}}
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            if isinstance(step, BaseException):
                raise step
            if isinstance(step, Gate):
                await step.wait()
            elif isinstance(step, dict):
                yield step
            else:
                for chunk in _chunks(step):
                    yield chunk
                if not (isinstance(step, str) and isinstance(following, str | Gate)):
                    yield {"contentBlockStop": {}}
        called = any(isinstance(step, Call) for step in steps)
        yield {"messageStop": {"stopReason": "tool_use" if called else "end_turn"}}
        usage = {"inputTokens": 10, "outputTokens": 5, "totalTokens": 15}
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}


def _chunks(step):
    if isinstance(step, str):
        return [{"contentBlockDelta": {"delta": {"text": step}}}]
    if isinstance(step, Think):
        return [{"contentBlockDelta": {"delta": {"reasoningContent": {"text": step.text}}}}]
    text = step.input if isinstance(step.input, str) else json.dumps(step.input)
    use = {"toolUseId": step.id or f"call_{uuid4().hex[:8]}", "name": step.name}
    pieces = [{"contentBlockDelta": {"delta": {"toolUse": {"input": piece}}}} for piece in (text[:6], text[6:])]
    return [{"contentBlockStart": {"start": {"toolUse": use}}}, *pieces]


def check_history(messages):
    roles = [message["role"] for message in messages]
    assert roles == [*["user", "assistant"] * (len(roles) // 2), "user"], f"The roles do not alternate: {roles}"
    for asked, answered in zip(messages[1::2], messages[2::2], strict=True):
        calls = [block["toolUse"]["toolUseId"] for block in asked["content"] if "toolUse" in block]
        results = [block["toolResult"]["toolUseId"] for block in answered["content"] if "toolResult" in block]
        assert sorted(calls) == sorted(results), f"The calls {calls} have the results {results}"


def said(messages):
    """What the user has said."""
    return [block["text"] for m in messages if m["role"] == "user" for block in m["content"] if "text" in block]


def results(messages):
    """The text of each tool result in the newest message."""
    blocks = [block["toolResult"] for block in messages[-1]["content"] if "toolResult" in block]
    return ["".join(part.get("text", "") for part in block["content"]) for block in blocks]


def echo(messages):
    """A reply that shows what the model was told: the newest results, or else all of the user's messages."""
    return " | ".join(results(messages) or said(messages))
