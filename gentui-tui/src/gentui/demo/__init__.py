"""A scripted agent that shows what Gentui can draw. It has no model, and runs nothing."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncGenerator

from ag_ui.core import RunAgentInput

from gentui.demo import scenes
from gentui_core import Emitter, Frame, Target


class DemoClient:
    label = "demo (scripted)"

    def __init__(self, pace: float = 1.0) -> None:
        """`pace` scales the pauses; 0 leaves them out."""
        self._pace = pace

    async def run(self, input: RunAgentInput) -> AsyncGenerator[Frame, None]:
        emit = Emitter(input)
        for event in emit.start():
            yield event
        for step in scenes.resumed(emit, input) if input.resume else _scene_for(input)(emit):
            if isinstance(step, float):
                await asyncio.sleep(step * self._pace)
                continue
            for event in step:
                yield event

    async def aclose(self) -> None:
        """There is nothing to free."""


def _scene_for(input: RunAgentInput) -> scenes.Scene:
    said = next((str(message.content) for message in reversed(input.messages) if message.role == "user"), "")
    words = [word.removesuffix("s") for word in re.findall(r"[a-z]+", said.lower())]
    if "chart" in words and "all" in words:
        return scenes.all_charts
    return next((scenes.BY_WORD[word] for word in words if word in scenes.BY_WORD), scenes.welcome)


def connect(target: Target) -> DemoClient:
    return DemoClient()
