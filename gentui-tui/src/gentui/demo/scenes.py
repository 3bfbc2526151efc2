"""The demo's script. A scene yields lists of events, and pauses in seconds."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ag_ui.core import BaseEvent, Interrupt, RunAgentInput, TokenUsage

from gentui_core import Emitter
from gentui_core.contract import CHART_TYPES
from gentui_core.protocol.wire import new_id, to_json

Steps = Iterator[list[BaseEvent] | float]
Scene = Callable[[Emitter], Steps]

_MENU = """\
I am a **scripted demo**: there is no model here, and nothing that I propose is run. Send me one of these words.

| Say | To see |
|---|---|
| `tour` | a whole task, from the plan to an approval |
| `think` | reasoning, then Markdown and code |
| `tool` | tool calls, steps and a sub-agent |
| `table`, `chart`, `all charts` | tool calls drawn as widgets |
| `approve`, `form` | questions that wait for you |
| `fail` | a run that goes wrong |

**Ctrl+D** opens the inspector, with every event behind this reply.
"""
_ANSWER = """\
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
_APPROVAL = {"type": "object", "properties": {"approved": {"type": "boolean"}, "command": {"type": "string"}}}
_FORM = {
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


def _typed(stream: Callable[[str], list[BaseEvent]], text: str, pause: float = 0.012) -> Steps:
    for word in re.findall(r"\s*\S+\s?", text):
        yield stream(word)
        yield pause


def _call(
    emit: Emitter, name: str, args: Any, result: Any = "shown", agent: str | None = None, failed: bool = False
) -> Steps:
    id = new_id()
    yield emit.tool_call(id, name, args, agent=agent)
    yield 0.35
    yield emit.tool_result(id, result, agent=agent, failed=failed)


def _end(emit: Emitter, text: str = "", interrupts: Sequence[Interrupt] = ()) -> Steps:
    yield from _typed(emit.text, text)
    yield emit.finish(
        interrupts=interrupts, usage=[TokenUsage(provider="scripted", input_tokens=120, output_tokens=48)]
    )


def _plan(emit: Emitter, done: int) -> list[BaseEvent]:
    statuses = ["completed"] * done + ["in_progress"] + ["pending"] * len(_TASKS)
    return emit.state(
        {"plan": [{"content": task, "status": status} for task, status in zip(_TASKS, statuses, strict=False)]}
    )


def _table(emit: Emitter) -> Steps:
    yield from _call(
        emit, "show_table", {"title": "Largest folders", "columns": ["Folder", "MB", "Files"], "rows": _FOLDERS}
    )


def _chart(emit: Emitter, kind: str = "line") -> Steps:
    x: list[str] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    series: dict[str, list[Any]] = {
        "build": [0.9, 1.4, 1.6, 2.5, 3.4, 3.6, 4.2],
        "cache": [0.7, 0.9, 0.5, 0.8, 1.1, 0.6, 1.0],
    }
    title, y_label = "Disk use this week", "GB"
    if kind in ("histogram", "box"):
        x, title, y_label = [], "Build times in seconds", ""
        series = {
            name: [round(mean + 9 * math.sin(n) + 7 * math.sin(n * 2.3), 1) for n in range(120)]
            for name, mean in (("cold", 60), ("warm", 30))
        }
    elif kind == "pie":
        y_label = "MB"
        x, title, series = [str(row[0]) for row in _FOLDERS], "Share of the disk", {"MB": [row[1] for row in _FOLDERS]}
    entries = [{"name": name, "values": values} for name, values in series.items()]
    yield from _call(emit, "show_chart", {"type": kind, "title": title, "x": x, "series": entries, "y_label": y_label})


def welcome(emit: Emitter) -> Steps:
    yield from _end(emit, _MENU)


def think(emit: Emitter) -> Steps:
    thought = (
        "A fixed delay makes every client return together. Backing off with jitter avoids that, so I will show it."
    )
    yield from _typed(emit.reasoning, thought, 0.06)
    yield from _end(emit, _ANSWER)


def tool(emit: Emitter) -> Steps:
    yield emit.step_start("research")
    yield from _call(emit, "search_memory", {"query": "travel plans"}, ["Flies to Lisbon on Friday"])
    agent, progress = new_id(), new_id()
    yield emit.subagent_start(agent, "forecaster", description="Looks up the weather")
    for done in range(1, 4):
        yield emit.activity(progress, "sources", {"read": done, "of": 3}, agent=agent)
        yield 0.2
    yield from _call(emit, "get_weather", {"city": "Lisbon", "day": "Friday"}, {"sky": "clear", "celsius": 19}, agent)
    yield from _call(emit, "get_tides", {"port": "Lisbon"}, "TimeoutError: no reply in 5 s", agent, failed=True)
    yield from _typed(lambda word: emit.text(word, agent=agent), "Clear and mild. The tides did not load.")
    yield emit.subagent_end(agent) + emit.step_end("research")
    yield from _end(emit, "Friday in Lisbon will be **clear, 19 °C**.")


def table(emit: Emitter) -> Steps:
    yield from _table(emit)
    yield from _end(emit, "`build` is more than half of it.")


def chart(emit: Emitter) -> Steps:
    yield from _chart(emit)
    yield from _end(emit, "`build` grows every day. Say `all charts` for the other nine types.")


def all_charts(emit: Emitter) -> Steps:
    for kind in CHART_TYPES:
        yield from _chart(emit, kind)
    yield from _end(emit, f"Those were: {', '.join(CHART_TYPES)}.")


def approve(emit: Emitter, prefix: str = "approve") -> Steps:
    id = new_id()
    args = {"command": _COMMAND, "explanation": "Frees 4.2 GB. The next build makes it again.", "risk": "caution"}
    yield emit.tool_call(id, "propose_command", args)
    question = Interrupt(
        id=f"{prefix}:{id}", reason="tool_call", message="Run this command?", tool_call_id=id, response_schema=_APPROVAL
    )
    yield from _end(emit, interrupts=[question])


def form(emit: Emitter) -> Steps:
    question = Interrupt(
        id=f"form:{new_id()}", reason="input_required", message="How should I release it?", response_schema=_FORM
    )
    yield from _end(emit, "I need a few details first.", [question])


def fail(emit: Emitter) -> Steps:
    yield from _typed(emit.text, "Let me look that")
    yield emit.error(
        "This failure is part of the demo. The chat is kept, and /retry sends your message again.", code="DEMO"
    )


def tour(emit: Emitter) -> Steps:
    yield from _typed(
        emit.reasoning, "The disk is nearly full. I will measure first, and ask before I delete anything.", 0.06
    )
    yield emit.end_message() + _plan(emit, 0)
    yield from _table(emit)
    yield _plan(emit, 1)
    yield from _chart(emit)
    yield _plan(emit, 2)
    yield from _typed(emit.text, "`build` has grown every day this week, and is safe to remove.")
    yield from approve(emit, "tour")


def resumed(emit: Emitter, input: RunAgentInput) -> Steps:
    entry = (input.resume or [])[0]
    scene, _, call_id = entry.interrupt_id.partition(":")
    payload = entry.payload if isinstance(entry.payload, dict) else {}
    if scene == "form":
        said = (
            f"You sent:\n\n```json\n{to_json(entry.payload)}\n```"
            if entry.status == "resolved"
            else "No release, then."
        )
        yield from _end(emit, said)
        return
    approved = entry.status == "resolved" and payload.get("approved") is True
    yield emit.tool_result(call_id, "Approved." if approved else "The user rejected the command.")
    if approved:
        command = payload.get("command", _COMMAND)
        result = {"command": command, "exit_code": 0, "output": "(the demo runs nothing)"}
        yield from _call(emit, "run_command", {"command": command}, result)
    if scene == "tour":
        yield _plan(emit, len(_TASKS))
    yield from _end(emit, "A real agent would have run it just then." if approved else "Understood. Nothing was run.")


BY_WORD: dict[str, Scene] = {
    "tour": tour,
    "plan": tour,
    "think": think,
    "tool": tool,
    "table": table,
    "chart": chart,
    "approve": approve,
    "approval": approve,
    "delete": approve,
    "form": form,
    "fail": fail,
}
