"""uv-agent's CPU for a turn after 10,000 messages, against a turn in a new thread. Two apps take turns.

In one case a summary stands for all but the last 100 messages. In the other, the model is sent them all.
"""

import json
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from tests.benchmarks.bench_long_thread import MESSAGES, turns_compared
from tests.benchmarks.bench_tui import Measured
from tests.benchmarks.bench_uv_agent_app import UV_AGENT
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import Say, python
from uv_agent.paths import project_state
from uv_agent.threads.records import Call, Compaction, Reply, Result, Usage, User
from uv_agent.threads.store import ThreadStore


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
    """Run a script that prints the turn's number, and then repeat what it has printed."""
    last = request.items[-1]
    if last["role"] == "user":
        number = last["content"].rpartition("turn ")[2].split()[0]
        return python(f"print({number})")
    printed = last["content"].split()[-1]
    return Say(f"An **answer**.\n\n- one\n- two\n\nDONE{printed}X")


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


def figures_for(kept):
    """Each turn runs a script, whose CPU is not counted. The model is sent the last `kept` turns."""
    with uv_agent_after(1, 1) as fresh, uv_agent_after(MESSAGES // 4, kept) as old:
        return turns_compared(fresh, old, "C-j")


def measure() -> dict[str, float]:
    cases = {"summarised": 25, "whole": MESSAGES // 4}
    return {f"{name}_{key}": value for name, kept in cases.items() for key, value in figures_for(kept).items()}
