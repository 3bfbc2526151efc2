"""What the sandbox adds to a warm step: the time from one model request to the next, around one script.

Each case has an agent of its own, and they take turns, so that all meet the same load. A confined script is started
without `uv run` unless it has options for uv, so the second set of cases, which has one, compares like with like.
"""

import asyncio
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

from gentui_core import Session
from tests.benchmarks.bench_uv_agent import SCRIPT
from tests.uv_agent.harness import make_wheel, needing, settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import python
from uv_agent import UvAgentClient

STEPS = 50
CASES = {
    "off": {"sandbox": "off"},
    "workspace": {"sandbox": "workspace"},
    "no_network": {"sandbox": "workspace", "network": False},
    "off_with_uv_args": {"sandbox": "off", "default_uv_args": ["--no-config"]},
    "workspace_with_uv_args": {"sandbox": "workspace", "default_uv_args": ["--no-config"]},
}


async def step_times(model, work):
    clients = {}
    for name, runner in CASES.items():
        write("~/.uv-agent/config.json", settings_for(model.url, runner=runner))
        clients[name] = UvAgentClient(work)
    sessions = {name: Session(client) for name, client in clients.items()}
    times = {name: [] for name in CASES}
    for number in range(STEPS + 1):
        for name, session in sessions.items():
            model.play(python(needing("shared") + SCRIPT.format(number)))
            await session.send("go")
            assert model.last.printed[-1] == f"step {number}", model.last.results[-1]
            times[name].append(model.requests[-1].arrived - model.requests[-2].arrived)
    for session in sessions.values():
        await session.aclose()
    return times


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        home = Path(folder)
        make_wheel(home / "wheels", "shared", "")
        write(home / "work/note.txt", "step")
        subprocess.run(["git", "init", "-q", home / "work"], check=True)
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TEST_MODEL_KEY": "dummy"}
        env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(home / "wheels")}
        with patch.dict(os.environ, env, clear=True):
            times = asyncio.run(step_times(model, home / "work"))
    warm = {name: 1000 * statistics.median(each[1:]) for name, each in times.items()}
    return {
        **{f"{name}_ms": value for name, value in warm.items()},
        "added_ms": warm["workspace"] - warm["off"],
        "added_with_no_network_ms": warm["no_network"] - warm["off"],
        "added_with_uv_args_ms": warm["workspace_with_uv_args"] - warm["off_with_uv_args"],
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {value:.2f}")
