"""A scripted agent that shows what Gentui can draw. It has no model, and runs nothing."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncGenerator

from ag_ui.core import RunAgentInput

from gentui.demo import scenes
from gentui.demo.trace import DemoTrace
from gentui_core import Emitter, Frame, Target
from gentui_core.a2ui.action import event_in
from gentui_core.attachments import text_in
from gentui_core.protocol.wire import to_wire


class DemoClient:
    """A Client that plays the scene that the user's message names. `pace` scales its pauses, and 0 leaves them out."""

    label = "demo (scripted)"

    def __init__(self, pace: float = 1.0) -> None:
        self._pace = pace

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        emit = Emitter(input)
        for event in emit.start():
            yield event
        trace = DemoTrace(input)
        if input.resume:
            steps = scenes.resumed(emit, input.resume[0])
        elif action := event_in(input.forwarded_props):
            steps = scenes.acted(emit, action)
        else:
            scene = _scene_for(_last_user_message(input))
            steps = scene(emit)
        for step in steps:
            if isinstance(step, scenes.ModelPause):
                trace.begin_call(step.agent)
            if isinstance(step, scenes.Pause):
                await asyncio.sleep(step.seconds * self._pace)
            else:
                for event in step:
                    trace.follow(event)
                    yield event

    async def aclose(self) -> None:
        """There is nothing to free."""


def connect(target: Target) -> DemoClient:
    """Return the Client for the `demo` entry point of `gentui.targets`."""
    return DemoClient()


def _last_user_message(input: RunAgentInput) -> str:
    for message in reversed(input.messages):
        if message.role == "user":
            return text_in(to_wire(message)["content"])
    return ""


def _scene_for(message: str) -> scenes.Scene:
    """Return the scene of the first word in `message` that names one, in the singular or the plural."""
    words = [word.removesuffix("s") for word in re.findall(r"[a-z]+", message.lower())]
    if "chart" in words and "all" in words:
        return scenes.all_charts
    for word in words:
        if word in scenes.BY_WORD:
            return scenes.BY_WORD[word]
    return scenes.welcome
