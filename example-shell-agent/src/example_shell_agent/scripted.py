"""`--scripted`: fixed rules in the model's place. The agent, tools and approvals around it are the real ones."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncGenerator, Generator
from typing import Any
from uuid import uuid4

from strands.models import Model
from strands.types.content import Messages
from strands.types.streaming import StreamEvent
from strands.types.tools import ToolSpec

Call = tuple[str, dict[str, Any]]
Script = Generator[Call, str, str]
"""Yields tool calls, is sent each one's result, and returns the reply."""

HELP = """\
I am a **scripted** stand-in for a model, and know only these:

- what are the five largest files here?
- show disk usage as a chart
- `$ ` and any command
- explain `COMMAND`
- remember that `FACT`
- what do you remember about `TOPIC`?
"""
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]


class ScriptedModel(Model):
    def get_config(self) -> dict[str, Any]:
        return {"model_id": "scripted"}

    def update_config(self, **config: Any) -> None:
        """There is nothing to configure."""

    def structured_output(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("The scripted model gives no structured output")

    async def stream(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, *args: Any, **kwargs: Any
    ) -> AsyncGenerator[StreamEvent, None]:
        step = _next_step(messages, {spec["name"] for spec in tool_specs or ()})
        yield {"messageStart": {"role": "assistant"}}
        if isinstance(step, str):
            yield {"contentBlockDelta": {"delta": {"text": step}}}
        else:
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": uuid4().hex, "name": step[0]}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(step[1])}}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn" if isinstance(step, str) else "tool_use"}}


def _next_step(messages: Messages, tools: set[str]) -> Call | str:
    """Play the turn's script from its start, with the results so far."""
    text, results = "", []
    for block in (block for message in messages if message["role"] == "user" for block in message["content"]):
        if "toolResult" in block:
            results.append("".join(part.get("text", "") for part in block["toolResult"]["content"]).strip())
        else:
            text, results = block.get("text", "").strip(), []
    if not tools:
        return f"A real model would explain `{text}` here, part by part. This one is scripted."
    if "propose_command" in tools:
        return "propose_command", _proposal(text)
    script = _main(text, tools)
    try:
        step = next(script)
        for result in results:
            step = script.send(result)
    except StopIteration as end:
        return str(end.value)
    return step


def _proposal(task: str) -> dict[str, str]:
    if task.startswith("$ "):
        return {"command": task[2:], "explanation": "The command that you typed.", "risk": "caution"}
    if "largest" not in task.lower():
        command = "du -sk -- * | sort -rn | head -n 8"
        return {"command": command, "explanation": "Measures the biggest entries here, in KB.", "risk": "safe"}
    words = re.findall(r"\w+", task.lower())
    numbers = [word if word.isdecimal() else _NUMBERS.index(word) + 1 for word in words if _is_number(word)]
    count = numbers[0] if numbers else 5
    command = f"find . -type f -not -path '*/.*' -exec du -k {{}} + | sort -rn | head -n {count}"
    return {"command": command, "explanation": f"Lists the {count} largest files, hidden ones aside.", "risk": "safe"}


def _is_number(word: str) -> bool:
    return word.isdecimal() or word in _NUMBERS


def _main(text: str, tools: set[str]) -> Script:
    lower = text.lower()
    if text.startswith("$ "):
        return _summary((yield "shell", {"input": text}))
    if lower.startswith("explain "):
        return (yield "explain", {"input": text[8:]})
    if "remember" in lower:
        return (yield from _memory(text)) if "remember" in tools else "Memory is switched off."
    if "largest" in lower:
        return (yield from _largest(text))
    if "disk" in lower:
        return (yield from _disk_usage())
    return HELP


def _memory(text: str) -> Script:
    if fact := re.match(r"remember (?:that )?(.+)", text, re.IGNORECASE | re.DOTALL):
        return (yield "remember", {"fact": fact[1]})
    topic = re.split(r"remember(?: about)?", text, flags=re.IGNORECASE)[-1].strip(" ?")
    facts = yield "search_memory", {"query": topic}
    if not facts.startswith("["):
        return facts
    return "\n".join(f"- {fact}" for fact in json.loads(facts)) or "I remember nothing about that."


def _largest(task: str) -> Script:
    outcome = yield "shell", {"input": task}
    if not (sizes := _sizes(outcome)):
        return _summary(outcome)
    yield "show_table", {"title": "Largest files", "columns": ["File", "KB"], "rows": list(sizes.items())}
    return f"The largest is `{next(iter(sizes))}`."


def _disk_usage() -> Script:
    yield _plan("in_progress", "pending")
    outcome = yield "shell", {"input": "Measure the disk usage of this folder"}
    if not (sizes := _sizes(outcome)):
        yield "todo_write", {"todos": []}
        return _summary(outcome)
    yield _plan("completed", "in_progress")
    series = [{"name": "KB", "values": list(sizes.values())}]
    yield "show_chart", {"type": "hbar", "title": "Disk usage", "x": list(sizes), "series": series}
    yield _plan("completed", "completed")
    return f"`{next(iter(sizes))}` takes the most space."


def _plan(*statuses: str) -> Call:
    steps = zip(("Measure the folder", "Draw the chart"), statuses, strict=True)
    return "todo_write", {"todos": [{"content": content, "status": status} for content, status in steps]}


def _sizes(outcome: str) -> dict[str, int]:
    output = json.loads(outcome)["output"] if outcome.startswith("{") else ""
    return {name: int(size) for size, name in re.findall(r"^(\d{1,18})\t(.+)$", output, re.MULTILINE)}


def _summary(outcome: str) -> str:
    if not outcome.startswith("{"):
        return outcome
    result = json.loads(outcome)
    if result["exit_code"] is None:
        return "The command ran out of time and was killed." if result["timed_out"] else str(result["output"])
    return f"The command ended with exit code {result['exit_code']}."
