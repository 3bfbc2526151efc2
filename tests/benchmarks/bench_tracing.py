"""What tracing costs: the CPU that it adds to a turn, and how a traced thread's journal grows.

With TEST_ALL_BACKENDS=1 it installs and measures every framework, and otherwise Strands alone.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, aclosing, closing
from pathlib import Path
from unittest import mock

from gentui_core import Session
from gentui_core.journal.writer import Journal
from gentui_host.spans import collecting_spans
from tests.hosting.environments import ALL_BACKENDS, FRAMEWORKS, QUIET, index_variables, make_project
from tests.hosting.helpers import connect
from tests.support.terminal import Terminal
from tests.support.traces import model_calls

THREADS = 5
TURNS = 20
PAIRS_IN_THE_APP = 40
SETUP = """
import os, pathlib, scenario
scenario.KEEPS_LOG = False
pathlib.Path(__file__).with_name("pid").write_text(str(os.getpid()))
"""
# The app, except that no one listens for the spans of a message in capitals.
APP = """
from gentui.cli import main
from gentui_core import Session

span_sink = Session._span_sink
Session._span_sink = lambda self, run: None if self.last_user_message.text.isupper() else span_sink(self, run)
main()
"""


class Untraced:
    """The same Client, with no one listening for its spans."""

    def __init__(self, client):
        self._client = client

    async def run(self, input):
        async with aclosing(self._client.run(input)) as frames:
            with collecting_spans(None):
                first = await anext(frames)
            yield first
            async for frame in frames:
                yield frame


def cpu_seconds(*processes):
    """Linux gives each process a clock whose number follows from its id."""
    return sum(time.clock_gettime((~process << 3) | 2) for process in processes)


def medians(pairs):
    """Of (untraced, traced) pairs: the median of the first, and the median of the difference."""
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] - pair[0] for pair in pairs)


def cpu_in_the_app(project):
    """Traced and untraced turns alternate in one real app, so that a change in the machine's speed hits both."""
    pairs = []
    with Terminal(sys.executable, "-c", APP, "agent.py", cwd=project.folder) as terminal:
        terminal.see("● ready")
        # The first turn also loads the price list.
        cpu_of_app_turn(terminal, project, "paced")
        for turn in range(PAIRS_IN_THE_APP):
            order = ("PACED", "paced") if turn % 2 else ("paced", "PACED")
            seconds = {message: cpu_of_app_turn(terminal, project, message) for message in order}
            pairs.append((seconds["PACED"], seconds["paced"]))
    return medians(pairs)


def cpu_of_app_turn(terminal, project, message):
    """Return the CPU of the app and its child from Enter until both are idle again. The typing is not counted."""
    terminal.type(message)
    terminal.see(f"│ {message}")
    terminal.until((project.folder / "pid").exists)
    processes = (terminal.pid, int((project.folder / "pid").read_text()))
    start = cpu_when_idle(processes)
    terminal.press("Enter")
    terminal.until(lambda: f"│ {message}" not in terminal.screen())
    terminal.see("● done", poll=0.1)
    return cpu_when_idle(processes) - start


def cpu_when_idle(processes):
    while True:
        before = cpu_seconds(*processes)
        time.sleep(0.08)
        if cpu_seconds(*processes) - before < 0.001:
            return before


async def cpu_with_no_screen(client, child, folder):
    """Traced and untraced turns alternate in one child, each in a Session of its own with a journal."""
    pairs = []
    for _ in range(THREADS):
        with ExitStack() as stack:
            untraced = Session(Untraced(client))
            traced = Session(client)
            for session in (untraced, traced):
                session.observe(stack.enter_context(closing(Journal(folder / f"{session.thread_id}.jsonl"))))
            for turn in range(TURNS):
                seconds = {}
                for session in (untraced, traced) if turn % 2 else (traced, untraced):
                    start = cpu_seconds(os.getpid(), child)
                    assert (await session.send("instant")).status == "success"
                    seconds[session] = cpu_seconds(os.getpid(), child) - start
                pairs.append((seconds[untraced], seconds[traced]))
            assert (len(model_calls(untraced)), len(model_calls(traced))) == (0, 2 * TURNS)
    return medians(pairs)


async def journal_growth(client, path):
    """Return how many times larger the journal of 200 turns is than that of 20: all of it, and its spans alone."""
    session = Session(client)
    sizes = {}
    with closing(Journal(path)) as journal:
        session.observe(journal)
        for turn in range(1, 201):
            assert (await session.send("tool")).status == "success"
            if turn in (20, 200):
                lines = path.read_bytes().splitlines()
                spans = [line for line in lines if line.startswith(b'{"kind":"span"')]
                sizes[turn] = (sum(map(len, lines)), sum(map(len, spans)))
    return [late / early for early, late in zip(sizes[20], sizes[200], strict=True)]


async def measure_framework(project):
    with (project.folder / "agent.py").open("a") as file:
        file.write(SETUP)
    costs = {"paced": cpu_in_the_app(project)}
    client = connect(project.target())
    child = int((project.folder / "pid").read_text())
    costs["instant"] = await cpu_with_no_screen(client, child, project.folder)
    figures = {}
    for name, (untraced, added) in costs.items():
        figures[f"{name}_ms"] = untraced * 1000
        figures[f"{name}_added_percent"] = 100 * added / untraced
    figures["journal_times"], figures["spans_times"] = await journal_growth(client, project.folder / "long.jsonl")
    await client.aclose()
    return figures


def measure():
    figures = {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shared = Path(os.environ.get("TEST_SHARED_FOLDER") or folder)
        variables = {**QUIET, **index_variables(), "AWS_EC2_METADATA_DISABLED": "true", "HOME": temporary}
        variables["XDG_CACHE_HOME"] = str(shared / "cache")
        with mock.patch.dict(os.environ, variables):
            for framework in FRAMEWORKS if ALL_BACKENDS else ["strands"]:
                project = make_project(framework, folder / framework, shared)
                for name, value in asyncio.run(measure_framework(project)).items():
                    figures[f"{framework}.{name}"] = value
    return figures
