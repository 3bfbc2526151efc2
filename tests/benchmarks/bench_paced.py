"""What a reply at a model's pace costs in each app, against reading it with httpx and json alone. Needs Linux.

The reply is 1,000 deltas of Markdown at 100 a second. A key's echo is measured at twice that pace, and includes
starting tmux's client twice.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.benchmarks.bench_tui import key_delays, launched
from tests.benchmarks.in_turns import medians_in_turns
from tests.core.otlp_backend import export, free_port, sample
from tests.support.stress import markdown, reply, stress_backend
from tests.support.terminal import GENTUI
from tests.uv_agent.harness import settings_for, write

UV_AGENT = str(Path(GENTUI).with_name("uv-agent"))
PACED = "paced 1000 100"
QUICKER = "paced 1500 200"
READING_ALONE = """
import asyncio, json, sys, time
import httpx

async def read(client, said):
    request = {"threadId": "t", "runId": "r", "messages": [{"role": "user", "content": said}]}
    async with client.stream("POST", sys.argv[1], json=request) as response:
        async for line in response.aiter_lines():
            if line:
                json.loads(line.removeprefix("data: "))

async def main():
    async with httpx.AsyncClient() as client:
        await read(client, "turn 0")
        began = time.process_time()
        await read(client, sys.argv[2])
        print(time.process_time() - began)

asyncio.run(main())
"""


def reading_alone(url):
    return float(subprocess.check_output([sys.executable, "-c", READING_ALONE, url, PACED]))


@contextmanager
def gentui():
    with stress_backend() as server, launched([GENTUI, server.url]) as terminal:
        terminal.ready()
        terminal.exchange("turn 0", "DONE0X")
        yield terminal


@contextmanager
def traced_gentui():
    """The backend exports the spans of a real framework's turn as each reply begins."""
    port = free_port()

    def traced_reply(request):
        headers, _ = server.last
        export(port, sample("pydantic-ai", headers["traceparent"]))
        return reply(request)

    with stress_backend(traced_reply) as server, launched([GENTUI, server.url, "--otel", str(port)]) as terminal:
        terminal.ready()
        terminal.exchange("turn 0", "DONE0X")
        terminal.see(" tokens")
        yield terminal


def model_reply(request):
    """The same deltas, from a Chat Completions server."""
    said = request["messages"][-1]["content"]
    count, rate = map(int, said.split()[-2:])
    frames = []
    for delta in markdown(count):
        frames += [{"choices": [{"index": 0, "delta": {"content": delta}}]}, 1 / rate]
    return [*frames, {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}, b"data: [DONE]\n\n"]


@contextmanager
def uv_agent():
    """uv-agent always traces."""
    with tempfile.TemporaryDirectory() as home, stress_backend(model_reply) as model:
        settings = settings_for(model.url, providers={"test": {"api_key": "dummy"}})
        write(Path(home, ".uv-agent/config.json"), settings | {"runtime": {"default_level": "chat_completions"}})
        with launched([UV_AGENT], home, send_key="C-j") as terminal:
            terminal.see("● ready")
            terminal.exchange("paced 10 100")
            terminal.say("/clear")
            terminal.until(lambda: "ENDMARK" not in terminal.screen())
            yield terminal


def cpu_of_reply(app):
    with app() as terminal:
        time.sleep(1)
        return terminal.exchange(PACED)["cpu_s"]


def echo(app, slowest):
    """The median delay of 15 keys, in milliseconds, once the screen is full. `slowest` gets the longest."""
    with app() as terminal:
        terminal.say(QUICKER)
        terminal.see("Section 3")
        delays = key_delays(terminal, "Z")
        assert "ENDMARK" not in terminal.screen(), "The reply ended before the last key."
        slowest.append(max(delays))
        return statistics.median(delays)


APPS = {"gentui": gentui, "traced": traced_gentui, "uv_agent": uv_agent}


def measure() -> dict[str, float]:
    with stress_backend() as server:
        replies = {name: partial(cpu_of_reply, app) for name, app in APPS.items()}
        cpu = medians_in_turns(reading=partial(reading_alone, server.url), **replies)
    slowest = {name: [] for name in APPS}
    echoes = medians_in_turns(**{name: partial(echo, app, slowest[name]) for name, app in APPS.items()})
    figures = {"reading_cpu_s": cpu["reading"]}
    for name in APPS:
        figures[f"{name}_cpu_s"] = cpu[name]
        figures[f"{name}_times"] = cpu[name] / cpu["reading"]
        figures[f"{name}_echo_ms"] = echoes[name]
        figures[f"{name}_slowest_echo_ms"] = statistics.median(slowest[name])
    return figures
