"""The app's CPU for a turn after 10,000 messages, against a turn in a new thread. Two apps take turns."""

import itertools
import json
import os
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from tests.benchmarks.app_cpu import app_with, cpu_of_reply
from tests.benchmarks.bench_tui import Measured
from tests.benchmarks.bench_uv_agent_app import UV_AGENT
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event, text, tool
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say, python
from uv_agent.paths import project_state
from uv_agent.threads.records import Call, Compaction, Reply, Result, Usage, User
from uv_agent.threads.store import ThreadStore

MESSAGES = 10_000
TURNS = 11


def plain(request, words):
    name, number = words
    if name == "history":
        return [one for index in range(int(number)) for one in text(f"Message **{index}**")] + text("ENDMARK")
    return tool("lookup", {"q": number}, "ok") + text("An **answer**.\n\n", "- one\n- two\n\n", f"DONE{number}X")


def echoing(request, words):
    """Repeat the request in RUN_STARTED."""
    started = event("RUN_STARTED", threadId=request["threadId"], runId=request["runId"], input=request)
    return [started, *plain(request, words)]


def with_snapshot(request, words):
    """End each run with the whole history, as LangGraph does."""
    events = plain(request, words)
    return [*events, event("MESSAGES_SNAPSHOT", messages=request["messages"] + _messages_in(events))]


def _messages_in(events):
    messages = []
    for one in events:
        if one["type"] == "TEXT_MESSAGE_START":
            messages.append({"id": one["messageId"], "role": "assistant", "content": ""})
        elif one["type"] == "TEXT_MESSAGE_CONTENT":
            messages[-1]["content"] += one["delta"]
        elif one["type"] == "TOOL_CALL_ARGS":
            function = {"name": "lookup", "arguments": one["delta"]}
            call = {"id": one["toolCallId"], "type": "function", "function": function}
            messages.append({"id": one["toolCallId"], "role": "assistant", "toolCalls": [call]})
        elif one["type"] == "TOOL_CALL_RESULT":
            messages.append({"id": one["messageId"], "role": "tool", "toolCallId": one["toolCallId"], "content": "ok"})
    return messages


def turns_compared(fresh, old, send="Enter"):
    """Return the median CPU milliseconds of a turn in each of two apps, and their ratio."""
    numbers = itertools.count()

    def turn(terminal):
        number = next(numbers)
        return 1000 * cpu_of_reply(terminal, f"turn {number}", f"DONE{number}X", send)

    # Both screens fill up, and each backend repeats its history for the first time.
    medians_in_turns(4, fresh=partial(turn, fresh), old=partial(turn, old))
    figures = medians_in_turns(TURNS, fresh_ms=partial(turn, fresh), old_ms=partial(turn, old))
    return figures | {"ratio": figures["old_ms"] / figures["fresh_ms"], "peak_mb": old.peak_mb()}


def figures_for(backend, *, traced=False):
    with app_with(backend, traced=traced) as fresh, app_with(backend, traced=traced) as old:
        cpu_of_reply(old, f"history {MESSAGES}")
        figures = turns_compared(fresh, old)
        assert len(old.backend.last[1]["messages"]) > MESSAGES
    return figures


def write_uv_agent_thread(home, workspace, turns, kept):
    """Store a thread with four messages in each turn. A summary stands for all but the last `kept` turns."""
    with mock.patch.dict(os.environ, HOME=home, UV_AGENT_HOME=""):
        store = ThreadStore(project_state(workspace))
    records = []
    for number in range(turns):
        call = Call(id=f"call_{number}", provider_id=f"c{number}", name="run_python", arguments='{"code": "print(1)"}')
        outcome = {"run_id": f"run_{number:016x}", "returncode": 0, "stdout": "A line of output.\n" * 5, "stderr": ""}
        records += [
            User(text=f"Question {number}"),
            Reply(calls=[call]),
            Result(call_id=call.id, content=json.dumps(outcome)),
            Reply(text=f"Answer **{number}** ENDMARK", usage=Usage(input_tokens=100, output_tokens=10)),
        ]
    if kept < turns:
        records.append(Compaction(summary="A summary.", kept=[record.id for record in records[-4 * kept :]]))
    with store.open("long", title="Long", workspace=workspace) as thread:
        for record in records:
            thread.append(record)


def scripted_model(request):
    last = request.items[-1]
    if last["role"] == "user":
        return python(f"print({last['content'].rpartition('turn ')[2].split()[0]})")
    return Say(f"An **answer**.\n\n- one\n- two\n\nDONE{last['content'].split()[-1]}X")


@contextmanager
def uv_agent_after(turns, kept):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace, ModelServer() as model:
        settings = settings_for(model.url, providers={"test": {"api_key": "dummy"}})
        write(Path(home, ".uv-agent/config.json"), settings | {"runtime": {"default_level": "chat_completions"}})
        write_uv_agent_thread(home, Path(workspace).resolve(), turns, kept)
        model.default = scripted_model
        with Measured(UV_AGENT, "--continue", cwd=workspace, HOME=home, UV_AGENT_HOME="") as terminal:
            terminal.see("ENDMARK")
            yield terminal
        assert len(model.last.results) > kept


def figures_for_uv_agent(kept):
    """Each turn runs a script, whose CPU is not counted. The model is sent the last `kept` turns."""
    with uv_agent_after(1, 1) as fresh, uv_agent_after(MESSAGES // 4, kept) as old:
        return turns_compared(fresh, old, "C-j")


CASES = {
    "plain": partial(figures_for, plain),
    "echo": partial(figures_for, echoing),
    "snapshot": partial(figures_for, with_snapshot),
    "traced": partial(figures_for, plain, traced=True),
    "uv_agent": partial(figures_for_uv_agent, 25),
    "uv_agent_whole": partial(figures_for_uv_agent, MESSAGES // 4),
}


def measure() -> dict[str, float]:
    return {f"{name}_{key}": value for name, case in CASES.items() for key, value in case().items()}
