"""The demo's script. A scene yields lists of events, and the pauses between them."""

from __future__ import annotations

import base64
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ag_ui.core import BaseEvent, DataSource, ImagePart, Interrupt, ResumeEntry, ToolCallResultEvent

from gentui.demo import surfaces
from gentui.demo.picture import sunset_png
from gentui_core import Emitter
from gentui_core.a2ui.sources import RENDER_TOOL, RENDERED
from gentui_core.contract import CHART_TYPES
from gentui_core.protocol.wire import new_id, to_json


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass(frozen=True)
class ModelPause(Pause):
    """The time in which the model of the main agent, or of `agent`, would decide on a call."""

    agent: str | None = None


Steps = Iterator[list[BaseEvent] | Pause]
Scene = Callable[[Emitter], Steps]

_WORD_PAUSE = Pause(0.012)
_REASONING_WORD_PAUSE = Pause(0.06)
_PROGRESS_PAUSE = Pause(0.2)
_TOOL_PAUSE = Pause(0.15)
_MODEL_SECONDS = 0.2
_CHARACTERS_IN_A_DELTA = 40

_MENU = """\
I am a **scripted demo**: there is no model here, and nothing that I propose is run. Send me one of these words.

| Say | To see |
|---|---|
| `tour` | a whole task, from the plan to an approval |
| `think` | reasoning, then Markdown and code |
| `tool` | tool calls, steps and a sub-agent |
| `table`, `chart`, `all charts`, `image` | tool calls drawn as widgets |
| `surface` | a form that the agent lays out itself (A2UI) |
| `approve`, `form` | questions that wait for you |
| `fail` | a run that goes wrong |

**Ctrl+D** opens the inspector, with the trace and every event behind this reply.
"""
_RETRY_ADVICE = """\
## Retrying a flaky call

Wait **twice as long** after each failure, and add some *jitter*, so that clients do not all come back at once:

```python
async def with_retries(call, attempts=5):
    for attempt in range(attempts):
        try:
            return await call()
        except TimeoutError:
            await asyncio.sleep(2**attempt * random.random())
    raise RuntimeError("still failing")  # let the caller decide
```

1. Retry only what is safe to repeat.
2. Honour `Retry-After`, from [RFC 9110](https://www.rfc-editor.org/rfc/rfc9110).

> A retry that no one can see is a slow bug.
"""
_FOLDERS = [
    ["build", 4210, 1893],
    ["node_modules", 1875, 41207],
    [".cache", 960, 312],
    ["logs", 415, 88],
    ["src", 12, 240],
]
_COMMAND = "rm -r build/"
_TASKS = ("Measure the folders", "Chart the growth", "Propose a clean-up")
_APPROVAL_SCHEMA = {"type": "object", "properties": {"approved": {"type": "boolean"}, "command": {"type": "string"}}}
_FORM_SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "title": "Release name", "minLength": 1},
        "replicas": {"type": "integer", "title": "Replicas", "minimum": 1, "maximum": 20, "default": 2},
        "stage": {"enum": ["staging", "production"], "title": "Stage"},
        "regions": {"type": "array", "items": {"enum": ["eu", "us", "asia"]}, "title": "Regions"},
        "notify": {"type": "boolean", "title": "Tell the team", "default": True},
    },
    "required": ["name", "stage"],
}


def _word_by_word(stream: Callable[[str], list[BaseEvent]], text: str, pause: Pause = _WORD_PAUSE) -> Steps:
    for word in re.findall(r"\s*\S+\s?", text):
        yield stream(word)
        yield pause


def _reason(emit: Emitter, thought: str) -> Steps:
    yield from _word_by_word(emit.reasoning, thought, _REASONING_WORD_PAUSE)


def _call_tool(
    emit: Emitter, name: str, args: Any, result: Any = "shown", agent: str | None = None, failed: bool = False
) -> Steps:
    call_id = new_id()
    yield ModelPause(_MODEL_SECONDS, agent)
    yield emit.tool_call(call_id, name, args, agent=agent)
    yield _TOOL_PAUSE
    yield emit.tool_result(call_id, result, agent=agent, failed=failed)


def _render(emit: Emitter, args: dict[str, Any]) -> Steps:
    """Stream a surface as a model would write it, so that it builds up on the screen."""
    call_id = new_id()
    text = to_json(args)
    yield ModelPause(_MODEL_SECONDS)
    yield emit.tool_start(call_id, RENDER_TOOL)
    for start in range(0, len(text), _CHARACTERS_IN_A_DELTA):
        yield emit.tool_args(call_id, text[start : start + _CHARACTERS_IN_A_DELTA])
        yield _WORD_PAUSE
    yield emit.tool_end(call_id)
    yield emit.tool_result(call_id, RENDERED)


def _finish(emit: Emitter, text: str = "", interrupts: Sequence[Interrupt] = ()) -> Steps:
    """Say `text`, and end the run."""
    yield from _word_by_word(emit.text, text)
    yield emit.finish(interrupts=interrupts)


def _plan(emit: Emitter, done: int) -> list[BaseEvent]:
    """Return the events that show the plan with its first `done` tasks completed, and the next in progress."""
    plan = []
    for index, task in enumerate(_TASKS):
        if index < done:
            status = "completed"
        elif index == done:
            status = "in_progress"
        else:
            status = "pending"
        plan.append({"content": task, "status": status})
    return emit.state({"plan": plan})


def _show_table(emit: Emitter) -> Steps:
    args = {"title": "Largest folders", "columns": ["Folder", "MB", "Files"], "rows": _FOLDERS}
    yield from _call_tool(emit, "show_table", args)


def _show_chart(emit: Emitter, kind: str = "line") -> Steps:
    """Show a chart of this type, with data that suits it."""
    if kind in ("histogram", "box"):
        data = _build_times()
    elif kind == "pie":
        data = _share_of_disk()
    else:
        data = _disk_use_by_day()
    yield from _call_tool(emit, "show_chart", {"type": kind, **data})


def _disk_use_by_day() -> dict[str, Any]:
    return {
        "title": "Disk use this week",
        "x": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
        "series": [
            {"name": "build", "values": [0.9, 1.4, 1.6, 2.5, 3.4, 3.6, 4.2]},
            {"name": "cache", "values": [0.7, 0.9, 0.5, 0.8, 1.1, 0.6, 1.0]},
        ],
        "y_label": "GB",
    }


def _share_of_disk() -> dict[str, Any]:
    return {
        "title": "Share of the disk",
        "x": [name for name, _, _ in _FOLDERS],
        "series": [{"name": "MB", "values": [megabytes for _, megabytes, _ in _FOLDERS]}],
        "y_label": "MB",
    }


def _build_times() -> dict[str, Any]:
    return {
        "title": "Build times in seconds",
        "x": [],
        "series": [{"name": "cold", "values": _samples_around(60)}, {"name": "warm", "values": _samples_around(30)}],
        "y_label": "",
    }


def _samples_around(mean: float) -> list[float]:
    """Return numbers that look measured, but are the same in every run."""
    return [round(mean + 9 * math.sin(n) + 7 * math.sin(n * 2.3), 1) for n in range(120)]


def welcome(emit: Emitter) -> Steps:
    yield from _finish(emit, _MENU)


def think(emit: Emitter) -> Steps:
    thought = (
        "A fixed delay makes every client return together. Backing off with jitter avoids that, so I will show it."
    )
    yield from _reason(emit, thought)
    yield from _finish(emit, _RETRY_ADVICE)


def image(emit: Emitter) -> Steps:
    call_id = new_id()
    yield emit.tool_call(call_id, "draw", {"subject": "a sunset"})
    source = DataSource(value=base64.b64encode(sunset_png()).decode(), mime_type="image/png")
    part = ImagePart(source=source, metadata={"filename": "sunset.png"})
    yield [ToolCallResultEvent(message_id=new_id(), tool_call_id=call_id, content=[part])]
    yield from _finish(emit, "Click the image to open it. `/files` lists every file of a conversation.")


def tool(emit: Emitter) -> Steps:
    yield emit.step_start("research")
    yield from _call_tool(emit, "search_memory", {"query": "travel plans"}, ["Flies to Lisbon on Friday"])
    yield from _forecaster(emit)
    yield emit.step_end("research")
    yield from _finish(emit, "Friday in Lisbon will be **clear, 19 °C**.")


def _forecaster(emit: Emitter) -> Steps:
    """Play a sub-agent that reports its progress, and has one call succeed and one fail."""
    agent = new_id()
    activity_id = new_id()
    yield emit.subagent_start(agent, "forecaster", description="Looks up the weather")
    for done in (1, 2, 3):
        yield emit.activity(activity_id, "sources", {"read": done, "of": 3}, agent=agent)
        yield _PROGRESS_PAUSE
    weather = {"sky": "clear", "celsius": 19}
    yield from _call_tool(emit, "get_weather", {"city": "Lisbon", "day": "Friday"}, weather, agent)
    yield from _call_tool(emit, "get_tides", {"port": "Lisbon"}, "TimeoutError: no reply in 5 s", agent, failed=True)
    yield from _word_by_word(lambda word: emit.text(word, agent=agent), "Clear and mild. The tides did not load.")
    yield emit.subagent_end(agent)


def table(emit: Emitter) -> Steps:
    yield from _show_table(emit)
    yield from _finish(emit, "`build` is more than half of it.")


def chart(emit: Emitter) -> Steps:
    yield from _show_chart(emit)
    yield from _finish(emit, "`build` grows every day. Say `all charts` for the other nine types.")


def all_charts(emit: Emitter) -> Steps:
    for kind in CHART_TYPES:
        yield from _show_chart(emit, kind)
    yield from _finish(emit, f"Those were: {', '.join(CHART_TYPES)}.")


def approve(emit: Emitter, scene: str = "approve") -> Steps:
    """Ask to run a command. The question's id starts with `scene`, so that `resumed` knows how to go on."""
    call_id = new_id()
    args = {"command": _COMMAND, "explanation": "Frees 4.2 GB. The next build makes it again.", "risk": "caution"}
    yield emit.tool_call(call_id, "propose_command", args)
    question = Interrupt(
        id=f"{scene}:{call_id}",
        reason="tool_call",
        message="Run this command?",
        tool_call_id=call_id,
        response_schema=_APPROVAL_SCHEMA,
    )
    yield from _finish(emit, interrupts=[question])


def form(emit: Emitter) -> Steps:
    question = Interrupt(
        id=f"form:{new_id()}", reason="input_required", message="How should I release it?", response_schema=_FORM_SCHEMA
    )
    yield from _finish(emit, "I need a few details first.", [question])


def surface(emit: Emitter) -> Steps:
    yield from _render(emit, surfaces.SCHEDULE)
    yield from _finish(emit, "Press **Tab** or click to fill it in.")


def acted(emit: Emitter, action: dict[str, Any]) -> Steps:
    """Answer the press of the form's button, and change the form in place."""
    yield from _render(emit, surfaces.scheduled(action.get("context")))
    yield from _finish(emit, "I got your values and changed the form above. The demo schedules nothing.")


def fail(emit: Emitter) -> Steps:
    yield from _word_by_word(emit.text, "Let me look that")
    message = "This failure is part of the demo. The chat is kept, and /retry sends your message again."
    yield emit.error(message, code="DEMO")


def tour(emit: Emitter) -> Steps:
    yield from _reason(emit, "The disk is nearly full. I will measure first, and ask before I delete anything.")
    yield emit.end_message()
    yield _plan(emit, done=0)
    yield from _show_table(emit)
    yield _plan(emit, done=1)
    yield from _show_chart(emit)
    yield _plan(emit, done=2)
    yield from _render(emit, surfaces.DISK)
    yield from _word_by_word(emit.text, "`build` has grown every day this week, and is safe to remove.")
    yield from approve(emit, "tour")


def resumed(emit: Emitter, answer: ResumeEntry) -> Steps:
    """Go on with the scene whose question has been answered."""
    scene, _, call_id = answer.interrupt_id.partition(":")
    if scene == "form":
        yield from _after_form(emit, answer)
    else:
        yield from _after_approval(emit, answer, call_id, in_tour=scene == "tour")


def _after_form(emit: Emitter, answer: ResumeEntry) -> Steps:
    if answer.status == "resolved":
        yield from _finish(emit, f"You sent:\n\n```json\n{to_json(answer.payload)}\n```")
    else:
        yield from _finish(emit, "No release, then.")


def _after_approval(emit: Emitter, answer: ResumeEntry, call_id: str, in_tour: bool) -> Steps:
    payload = answer.payload if isinstance(answer.payload, dict) else {}
    if answer.status == "resolved" and payload.get("approved") is True:
        yield emit.tool_result(call_id, "Approved.")
        command = payload.get("command", _COMMAND)
        result = {"command": command, "exit_code": 0, "output": "(the demo runs nothing)"}
        yield from _call_tool(emit, "run_command", {"command": command}, result)
        reply = "A real agent would have run the command now."
    else:
        yield emit.tool_result(call_id, "The command was not run.")
        reply = "Understood. Nothing was run."
    if in_tour:
        yield from _render(emit, surfaces.SCHEDULE)
        reply += " **Tab** goes to the form, and **Ctrl+D** shows the trace of all this."
        yield _plan(emit, done=len(_TASKS))
    yield from _finish(emit, reply)


BY_WORD: dict[str, Scene] = {
    "tour": tour,
    "plan": tour,
    "think": think,
    "tool": tool,
    "table": table,
    "chart": chart,
    "image": image,
    "approve": approve,
    "approval": approve,
    "delete": approve,
    "form": form,
    "surface": surface,
    "fail": fail,
}
