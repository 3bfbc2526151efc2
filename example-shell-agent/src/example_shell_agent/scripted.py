"""`--scripted`: fixed rules in the model's place. The agent, tools and approvals around it are the real ones."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncGenerator, Generator
from typing import Any, NamedTuple
from uuid import uuid4

from strands.models import Model
from strands.types.content import Messages
from strands.types.streaming import StreamEvent
from strands.types.tools import ToolSpec


class Call(NamedTuple):
    tool: str
    input: dict[str, Any]


Script = Generator[Call, str, str]
"""A script yields tool calls, is sent each one's result, and returns the reply."""

HELP = """\
I am a **scripted** stand-in for a model, and know only these:

- what are the five largest files here?
- show disk usage as a chart
- `$ ` and any command
- explain `COMMAND`
- remember that `FACT`
- what do you remember about `TOPIC`?
"""
_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_DEFAULT_FILE_COUNT = 5
_COMMAND_PREFIX = "$ "
_EXPLAIN_PREFIX = "explain "


class ScriptedModel(Model):
    """Plays all three agents. It tells them apart by the tools that it is offered."""

    def get_config(self) -> dict[str, Any]:
        return {"model_id": "scripted"}

    def update_config(self, **config: Any) -> None:
        """There is nothing to configure."""

    def structured_output(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("The scripted model gives no structured output")

    async def stream(
        self, messages: Messages, tool_specs: list[ToolSpec] | None = None, *args: Any, **kwargs: Any
    ) -> AsyncGenerator[StreamEvent, None]:
        tools = {spec["name"] for spec in tool_specs or ()}
        step = _next_step(messages, tools)
        yield {"messageStart": {"role": "assistant"}}
        if isinstance(step, Call):
            yield {"contentBlockStart": {"start": {"toolUse": {"toolUseId": uuid4().hex, "name": step.tool}}}}
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": json.dumps(step.input)}}}}
            yield {"contentBlockStop": {}}
            yield {"messageStop": {"stopReason": "tool_use"}}
        else:
            yield {"contentBlockDelta": {"delta": {"text": step}}}
            yield {"contentBlockStop": {}}
            yield {"messageStop": {"stopReason": "end_turn"}}


def _next_step(messages: Messages, tools: set[str]) -> Call | str:
    """Return the next call or the reply. It plays the turn's script from its start, with the results so far."""
    text, results = _current_turn(messages)
    if not tools:
        return f"A real model would explain `{text}` here, part by part. This one is scripted."
    if "propose_command" in tools:
        return Call("propose_command", _proposal(text))
    script = _main_script(text, tools)
    try:
        step = next(script)
        for result in results:
            step = script.send(result)
    except StopIteration as end:
        return str(end.value)
    return step


def _current_turn(messages: Messages) -> tuple[str, list[str]]:
    """Return the user's last text, and the tool results that have come since."""
    text = ""
    results = []
    for message in messages:
        if message["role"] != "user":
            continue
        for block in message["content"]:
            if "toolResult" in block:
                parts = [part.get("text", "") for part in block["toolResult"]["content"]]
                results.append("".join(parts).strip())
            else:
                text = block.get("text", "").strip()
                results.clear()
    return text, results


def _proposal(task: str) -> dict[str, str]:
    """Return the shell sub-agent's arguments for `propose_command`."""
    if task.startswith(_COMMAND_PREFIX):
        command = task.removeprefix(_COMMAND_PREFIX)
        return {"command": command, "explanation": "The command that you typed.", "risk": "caution"}
    if "largest" in task.lower():
        count = _file_count(task)
        command = f"find . -type f -not -path '*/.*' -exec du -k {{}} + | sort -rn | head -n {count}"
        explanation = f"Lists the {count} largest files, hidden ones aside."
        return {"command": command, "explanation": explanation, "risk": "safe"}
    command = "du -sk -- * | sort -rn | head -n 8"
    return {"command": command, "explanation": "Measures the biggest entries here, in KB.", "risk": "safe"}


def _file_count(task: str) -> str:
    """Return in digits the first number in the task, which may be a word."""
    for word in re.findall(r"\w+", task.lower()):
        if word.isdecimal():
            return str(word)
        if word in _NUMBER_WORDS:
            return str(_NUMBER_WORDS.index(word) + 1)
    return str(_DEFAULT_FILE_COUNT)


def _main_script(text: str, tools: set[str]) -> Script:
    lower = text.lower()
    if text.startswith(_COMMAND_PREFIX):
        outcome = yield Call("shell", {"input": text})
        return _summary(outcome)
    if lower.startswith(_EXPLAIN_PREFIX):
        command = text[len(_EXPLAIN_PREFIX) :]
        return (yield Call("explain", {"input": command}))
    if "remember" in lower:
        if "remember" not in tools:
            return "Memory is switched off."
        return (yield from _memory_script(text))
    if "largest" in lower:
        return (yield from _largest_files_script(text))
    if "disk" in lower:
        return (yield from _disk_usage_script())
    return HELP


def _memory_script(text: str) -> Script:
    if fact := re.match(r"remember (?:that )?(.+)", text, re.IGNORECASE | re.DOTALL):
        return (yield Call("remember", {"fact": fact[1]}))
    topic = re.split(r"remember(?: about)?", text, flags=re.IGNORECASE)[-1].strip(" ?")
    result = yield Call("search_memory", {"query": topic})
    is_json_list = result.startswith("[")
    if not is_json_list:
        return result
    facts = json.loads(result)
    if not facts:
        return "I remember nothing about that."
    return "\n".join(f"- {fact}" for fact in facts)


def _largest_files_script(task: str) -> Script:
    outcome = yield Call("shell", {"input": task})
    sizes = _sizes(outcome)
    if not sizes:
        return _summary(outcome)
    yield Call("show_table", {"title": "Largest files", "columns": ["File", "KB"], "rows": list(sizes.items())})
    largest = next(iter(sizes))
    return f"The largest is `{largest}`."


def _disk_usage_script() -> Script:
    yield _plan(measure="in_progress", draw="pending")
    outcome = yield Call("shell", {"input": "Measure the disk usage of this folder"})
    sizes = _sizes(outcome)
    if not sizes:
        yield Call("todo_write", {"todos": []})
        return _summary(outcome)
    yield _plan(measure="completed", draw="in_progress")
    series = [{"name": "KB", "values": list(sizes.values())}]
    yield Call("show_chart", {"type": "hbar", "title": "Disk usage", "x": list(sizes), "series": series})
    yield _plan(measure="completed", draw="completed")
    largest = next(iter(sizes))
    return f"`{largest}` takes the most space."


def _plan(*, measure: str, draw: str) -> Call:
    """Return the call that shows the two steps with these statuses."""
    todos = [{"content": "Measure the folder", "status": measure}, {"content": "Draw the chart", "status": draw}]
    return Call("todo_write", {"todos": todos})


def _command_result(outcome: str) -> dict[str, Any] | None:
    """Return what `execute` reported, or None if the command never ran and `outcome` is a sentence that says why."""
    if not outcome.startswith("{"):
        return None
    result: dict[str, Any] = json.loads(outcome)
    return result


def _sizes(outcome: str) -> dict[str, int]:
    """Return the size of each name in the output of `du`, in its order."""
    result = _command_result(outcome)
    if result is None:
        return {}
    rows = re.findall(r"^(\d{1,18})\t(.+)$", result["output"], re.MULTILINE)
    return {name: int(size) for size, name in rows}


def _summary(outcome: str) -> str:
    result = _command_result(outcome)
    if result is None:
        return outcome
    if result["exit_code"] is not None:
        return f"The command ended with exit code {result['exit_code']}."
    if result["timed_out"]:
        return "The command ran out of time and was killed."
    return str(result["output"])
