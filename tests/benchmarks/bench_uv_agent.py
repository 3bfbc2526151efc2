"""What uv-agent adds to each step, beside the cost of starting Python at all.

A step is the time from one model request to the next, in a real `uv-agent ask` with a scripted model on loopback.
Each step runs a new script that imports the runtime and shares one PEP 723 dependency with the others.
"""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.uv_agent.harness import COMMAND, make_wheel, needing, settings_for, write
from tests.uv_agent.model_server import ModelServer
from tests.uv_agent.wire_formats import python

STEPS = 100
SCRIPT = "import shared\nfrom uv_agent_runtime import read_text, run_command\nprint(read_text('note.txt'), {})"


def measure() -> dict[str, float]:
    baseline, sent = [], []

    def step(number):
        def reply(request):
            # Taken between the steps, so that both figures meet the same load.
            started = time.perf_counter()
            subprocess.run([sys.executable, "-S", "-c", "import json, subprocess, pathlib"], check=True)
            baseline.append(time.perf_counter() - started)
            sent.append(time.monotonic())
            return python(needing("shared") + SCRIPT.format(number))

        return reply

    with tempfile.TemporaryDirectory() as folder, ModelServer() as model:
        home = Path(folder)
        make_wheel(home / "wheels", "shared", "")
        write(home / "work/note.txt", "step")
        write(home / ".uv-agent/config.json", settings_for(model.url, runtime={"max_agent_rounds": STEPS + 1}))
        env = {"PATH": os.environ["PATH"], "HOME": folder, "TEST_MODEL_KEY": "dummy"}
        env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(home / "wheels")}
        model.play(*map(step, range(STEPS)))
        started = time.monotonic()
        subprocess.run([*COMMAND, "ask", "go"], cwd=home / "work", env=env, input=b"", capture_output=True, check=True)
        assert model.last.printed == [f"step {number}" for number in range(STEPS)]
        environments = len(list((home / ".uv-agent/envs").iterdir()))

    later_requests = itertools.islice(model.requests, 1, None)
    cold, *warm = (request.arrived - moment for moment, request in zip(sent, later_requests, strict=True))
    return {
        "first_request_ms": 1000 * (model.requests[0].arrived - started),
        "cold_step_ms": 1000 * cold,
        "warm_step_ms": 1000 * statistics.median(warm),
        "python_start_ms": 1000 * statistics.median(baseline),
        "warm_step_over_python_start": statistics.median(warm) / statistics.median(baseline),
        "environments_for_100_scripts": environments,
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {value:.2f}")
