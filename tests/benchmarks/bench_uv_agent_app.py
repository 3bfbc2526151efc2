"""uv-agent's app from outside, in a 120x40 tmux: its start beside gentui's, and typing under load. Needs Linux.

An echo is the time from sending a key to reading it off the screen, which includes starting tmux's client twice.
"""

import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.bench_tui import Measured, launched
from tests.support.terminal import GENTUI
from tests.uv_agent.harness import settings_for, write
from tests.uv_agent.model_server import Events, ModelServer
from tests.uv_agent.wire_formats import Say, python

UV_AGENT = str(Path(GENTUI).with_name("uv-agent"))
STARTS = 11
FLOOD = "import sys\nfor _ in range(2000):\n    sys.stdout.write(('x' * 99 + '\\n') * 1000)"


def long_reply():
    words = [f"**word{n}**{chr(10) * 2 if n % 40 == 39 else ' '}" for n in range(20_000)]
    deltas = [{"choices": [{"index": 0, "delta": {"content": word}}]} for word in [*words, "ENDMARK"]]
    return Events([*deltas, {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}, "[DONE]"])


def typing_during(terminal: Measured, name):
    cpu, began, echoes = terminal.cpu(), time.monotonic(), []
    terminal.type("go")
    terminal.press("C-j")
    while not echoes or "ENDMARK" not in terminal.screen():
        sent = time.monotonic()
        terminal.type(f"Z{len(echoes) % 10}")
        terminal.see(f"Z{len(echoes) % 10}", 30, 0.003)
        echoes.append(1000 * (time.monotonic() - sent))
        terminal.press("C-u")
        time.sleep(0.03)
    return {
        f"{name}_wall_s": time.monotonic() - began,
        f"{name}_cpu_s": terminal.cpu() - cpu,
        f"{name}_peak_mb": terminal.peak_mb(),
        f"{name}_echoes": len(echoes),
        f"{name}_echo_median_ms": statistics.median(echoes),
        f"{name}_echo_max_ms": max(echoes),
    }


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home, ModelServer() as model:
        settings = settings_for(model.url, providers={"test": {"api_key": "dummy"}})
        write(Path(home, ".uv-agent/config.json"), settings | {"runtime": {"default_level": "chat_completions"}})
        starts = {"uv_agent": [], "gentui": []}
        for _ in range(STARTS):
            for name, command in (("uv_agent", [UV_AGENT]), ("gentui", [GENTUI, model.url])):
                with launched(command, home) as terminal:
                    starts[name].append(terminal.ready())
        figures = {f"{name}_start_s": statistics.median(seconds) for name, seconds in starts.items()}
        for name, steps in (("deltas_20000", [long_reply()]), ("output_200mb", [python(FLOOD), Say("ENDMARK")])):
            with launched([UV_AGENT], home) as terminal:
                terminal.see("● ready")
                model.play(*steps)
                figures |= typing_during(terminal, name)
        assert model.last.results[0].startswith("Exit 0") and "[Left out: " in model.last.results[0]
    return figures


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name}: {value:.2f}")
