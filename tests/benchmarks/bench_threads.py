"""`/threads` with 2,000 saved threads against 20, in both real apps, in a 120x40 tmux. Needs Linux and 1 GB of disk.

A thread has six turns. In Gentui each is traced, and its reply is 300 deltas. Every 200th thread is of about 20 MB,
and every second journal has version 1. `first_screen` runs from Enter until the newest thread shows. The oldest is
then searched for, in Gentui by a word of its last message: `key` is the longest echo, and `found` runs from Enter too.
`continue` runs from the launch with `--continue` until the reply shows.
"""

import asyncio
import json
import os
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest import mock

from gentui.threads import ThreadStore
from gentui_core import Session
from gentui_core.adapter import Tracer
from gentui_core.journal.writer import Journal
from gentui_core.testing import ScriptedClient
from tests.benchmarks.bench_tui import Measured
from tests.benchmarks.bench_uv_agent_app import UV_AGENT
from tests.benchmarks.in_turns import medians_in_turns
from tests.support.events import event, run, text
from tests.support.stress import markdown, stress_backend
from tests.support.terminal import GENTUI
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.model_server import ModelServer
from uv_agent.paths import project_state
from uv_agent.threads.records import Header, Note, Reply, User

SIZES = {"20": 20, "2000": 2000}
TURNS = 6
RARE_WORD = "quokka"
LARGE_EVERY = 200


def messages_of_a_thread():
    return ["Topic NUMBER.", *["Go on, and say some more about it."] * (TURNS - 2), "And LASTWORD?"]


def filled_in(template, number, count):
    """Thread 0 is the newest, and only the oldest has the rare word."""
    return template.replace("NUMBER", str(number)).replace("LASTWORD", RARE_WORD if number == count - 1 else "then")


def write_aged(path, content, number):
    write(path, content)
    os.utime(path, (time.time() - 60 * number,) * 2)


async def journal_template(path):
    def agent(input):
        Tracer().start("model", "m", describe=lambda: {"system": "Be brief. " * 200}).end()
        return run(text(*markdown(300)))

    session = Session(ScriptedClient(agent))
    with closing(Journal(path)) as journal:
        session.observe(journal)
        for message in messages_of_a_thread():
            await session.send(message)
    return path.read_text()


def save_journals(home, url, count):
    template = asyncio.run(journal_template(home / "template.jsonl"))
    raw = {"kind": "frame", "t": 1, "data": json.dumps(event("RAW", event={"history": "word " * 40_000}))}
    with mock.patch.dict(os.environ, HOME=str(home), XDG_STATE_HOME=""):
        folder = ThreadStore(url, [], print, saving=True).folder
    for number in range(count):
        content = filled_in(template, number, count)
        if number % 2:
            content = content.replace('"version":2', '"version":1', 1)
        if number % LARGE_EVERY == 1:
            content += (json.dumps(raw) + "\n") * 100
        write_aged(folder / f"{number}.jsonl", content, number)


def save_uv_agent_threads(home, url, count):
    """The large ones began with a `!command`, so their first line has no title."""
    settings = settings_for(url, providers={"test": {"api_key": "dummy"}})
    write(home / ".uv-agent/config.json", settings | {"runtime": {"default_level": "chat_completions"}})
    with mock.patch.dict(os.environ, HOME=str(home), UV_AGENT_HOME=""):
        folder = project_state(home / "work") / "threads"
    reply = Reply(text="".join(markdown(300))).model_dump_json() + "\n"
    turns = "".join(User(text=message).model_dump_json() + "\n" + reply for message in messages_of_a_thread())
    for number in range(count):
        id = f"thr_{number:016x}"
        title = "Topic NUMBER. LASTWORD"
        body = turns
        if number % LARGE_EVERY == 1:
            title = ""
            body = Note(text="The user ran ls.").model_dump_json() + "\n" + turns + reply * 10_000
        content = Header(id=id, title=title).model_dump_json() + "\n" + body
        write_aged(folder / f"{id}.jsonl", filled_in(content, number, count), number)


def started(command, home):
    return Measured(*command, cwd=home / "work", HOME=home, XDG_STATE_HOME="", XDG_CONFIG_HOME="", UV_AGENT_HOME="")


def listing(command, send_key, home, count, others):
    """Return the seconds until the first screen, and add the other figures to `others`."""
    with started(command, home) as terminal:
        terminal.see("● ready")
        terminal.type("/threads")
        time.sleep(1)
        began = time.monotonic()
        terminal.press(send_key)
        terminal.see("Topic 0.", poll=0.005)
        first_screen = time.monotonic() - began
        echoes = []
        for length, letter in enumerate(RARE_WORD, 1):
            sent = time.monotonic()
            terminal.type(letter)
            terminal.see(f"│ {RARE_WORD[:length]} ", poll=0.003)
            echoes.append(time.monotonic() - sent)
        terminal.see(f"Topic {count - 1}.", poll=0.01)
        others["found_s"].append(time.monotonic() - began)
        others["key_ms"].append(1000 * max(echoes))
    with started([*command, "--continue"], home) as terminal:
        terminal.see("ENDMARK", poll=0.01)
        others["continue_s"].append(time.monotonic() - terminal.started)
    return first_screen


def measure_app(name, command, send_key, save):
    others = {size: defaultdict(list) for size in SIZES}
    with tempfile.TemporaryDirectory() as temporary:
        measures = {}
        for size, count in SIZES.items():
            home = Path(temporary, size)
            (home / "work").mkdir(parents=True)
            save(home, count=count)
            measures[size] = partial(listing, command, send_key, home, count, others[size])
        seconds = medians_in_turns(**measures)
    figures = {f"{name}_first_screen_{size}_s": seconds[size] for size in SIZES}
    figures[f"{name}_first_screen_times"] = seconds["2000"] / seconds["20"]
    for size in SIZES:
        for key, values in others[size].items():
            what, unit = key.split("_")
            figures[f"{name}_{what}_{size}_{unit}"] = statistics.median(values)
    return figures


def measure() -> dict[str, float]:
    with stress_backend() as server, ModelServer() as model:
        figures = measure_app("gentui", [GENTUI, server.url], "Enter", partial(save_journals, url=server.url))
        return figures | measure_app("uv_agent", [UV_AGENT], "C-j", partial(save_uv_agent_threads, url=model.url))
