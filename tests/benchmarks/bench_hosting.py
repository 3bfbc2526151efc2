"""What the child process costs: at the start, for each event, and at a reload.

With TEST_ALL_BACKENDS=1 it installs and measures every framework, and otherwise Strands alone.
"""

import asyncio
import os
import pty
import queue
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path
from unittest import mock

from gentui_core import Observer, Session
from tests.hosting.environments import ALL_BACKENDS, FRAMEWORKS, QUIET, index_variables, make_project
from tests.hosting.helpers import connect
from tests.support.terminal import GENTUI

ROUNDS = 9
CLOCK = """
import asyncio, time

async def agent(text):
    for _ in range(1000):
        await asyncio.sleep(0.002)
        yield f"{time.time()} "
"""


def seconds_to_import(project):
    python = project.folder / ".venv" / "bin" / "python"
    start = time.perf_counter()
    subprocess.run([python if ALL_BACKENDS else sys.executable, "-c", "import agent"], cwd=project.folder, check=True)
    return time.perf_counter() - start


def seconds_to_reply_in_run(project):
    start = time.perf_counter()
    command = [GENTUI, "run", "agent.py", "-m", "hello"]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout.read(5) == b"Hello"
        seconds = time.perf_counter() - start
        run.stdout.read()
    return seconds


def seconds_to_reply_in_app(project):
    """This reads a bare pseudo-terminal. Polling tmux would take a core from the two processes that are timed."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 120))
    start = time.perf_counter()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([GENTUI, "agent.py"], cwd=project.folder, start_new_session=True, **streams) as app:
        os.close(theirs)
        read_until(ours, b"essage the agent")
        os.write(ours, b"hello\r")
        read_until(ours, b"Hello")
        seconds = time.perf_counter() - start
        app.kill()
    os.close(ours)
    return seconds


def read_until(terminal, wanted):
    output = b""
    while wanted not in output:
        output += os.read(terminal, 65536)


async def seconds_to_reload(project):
    notes = queue.Queue()
    session = Session(connect(project.target(), reload=True, notify=notes.put))
    file = project.folder / "agent.py"
    text = file.read_text()
    delays = []
    for version in range(10):
        await session.send("hello")
        start = time.perf_counter()
        file.write_text(f"{text}\nVERSION = {version}\n")
        while not notes.get(timeout=30).startswith("Reloaded"):
            pass
        delays.append(time.perf_counter() - start)
    await session.aclose()
    return statistics.median(delays)


def measure_framework(project):
    # This fills the caches.
    seconds_to_reply_in_run(project)
    rounds = [
        (seconds_to_import(project), seconds_to_reply_in_run(project), seconds_to_reply_in_app(project))
        for _ in range(ROUNDS)
    ]
    importing, run, app = map(statistics.median, zip(*rounds, strict=True))
    reload = asyncio.run(seconds_to_reload(project))
    figures = {"import_s": importing, "run_extra_s": run - importing, "app_extra_s": app - importing}
    return {**figures, "reload_s": reload}


async def event_delays(folder):
    delays = []

    class Clock(Observer):
        def event(self, event):
            if event.type == "TEXT_MESSAGE_CONTENT":
                delays.append((time.time() - float(event.delta)) * 1000)

    (folder / "clock.py").write_text(CLOCK)
    session = Session(connect(folder / "clock.py"))
    session.observe(Clock())
    await session.send("go")
    await session.aclose()
    return {"event_median_ms": statistics.median(delays), "event_p99_ms": statistics.quantiles(delays, n=100)[-1]}


def measure():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shared = Path(os.environ.get("TEST_SHARED_FOLDER") or folder)
        variables = {**QUIET, **index_variables(), "AWS_EC2_METADATA_DISABLED": "true", "HOME": temporary}
        variables |= {"XDG_CACHE_HOME": str(shared / "cache"), "XDG_STATE_HOME": temporary}
        with mock.patch.dict(os.environ, variables):
            figures = asyncio.run(event_delays(folder))
            for framework in FRAMEWORKS if ALL_BACKENDS else ["strands"]:
                project = make_project(framework, folder / framework, shared)
                for name, value in measure_framework(project).items():
                    figures[f"{framework}.{name}"] = value
    return figures
