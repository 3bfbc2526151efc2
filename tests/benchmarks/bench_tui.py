"""Measures an AG-UI terminal client from outside, in a 120x40 tmux with an empty HOME. Needs Linux.

The client is started as `COMMAND... URL`. Give its installed executable, not `uv run`: its CPU time is read.
"""

import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tests.support.stress import AWKWARD, stress_backend
from tests.support.terminal import GENTUI, Terminal

_LONGEST_EXCHANGE = 120


class Measured(Terminal):
    send_key = "Enter"

    def say(self, message):
        self.type(message)
        self.press(self.send_key)

    def ready(self):
        """Seconds from the launch until a typed character shows in the prompt."""

        def echoes():
            if self.ask("alternate_on") == "1":
                self.type("%")
                time.sleep(0.01)
            return "%%" in self.screen()

        self.until(echoes, 30, 0.02)
        seconds = time.monotonic() - self.started
        time.sleep(0.3)
        self.press("C-u")
        self.until(lambda: "%%" not in self.screen())
        return seconds

    def cpu(self):
        """Linux gives each process a clock whose number follows from its id."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def peak_mb(self):
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    def exchange(self, message, wanted="ENDMARK"):
        cpu, began = self.cpu(), time.monotonic()
        self.say(message)
        self.see(wanted, _LONGEST_EXCHANGE)
        return {"wall_s": time.monotonic() - began, "cpu_s": self.cpu() - cpu, "peak_mb": self.peak_mb()}


@contextmanager
def launched(command, home=None, send_key="Enter"):
    with tempfile.TemporaryDirectory() as empty:
        keys = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
        folders = {"HOME": home or empty, "XDG_STATE_HOME": "", "XDG_CONFIG_HOME": ""}
        with Measured(*command, cwd=empty, **folders, **keys) as terminal:
            terminal.send_key = send_key
            yield terminal


@contextmanager
def warmed(command, home=None):
    with launched(command, home) as terminal:
        terminal.ready()
        terminal.exchange("turn 0", "DONE0X")
        time.sleep(0.5)
        yield terminal


def start(command):
    runs = []
    for _ in range(6):
        with launched(command) as terminal:
            runs.append(terminal.ready())
    return {"wall_s": statistics.median(runs[1:])}


def one(message, command):
    """The middle one of three runs, by CPU time."""
    runs = []
    for _ in range(3):
        with warmed(command) as terminal:
            runs.append(terminal.exchange(message))
    return sorted(runs, key=lambda run: run["cpu_s"])[1]


def key_delays(terminal, letter, before=""):
    """The milliseconds until each of 15 keys shows, behind the text `before`."""
    delays = []
    for typed in range(1, 16):
        began = time.monotonic()
        terminal.type(letter)
        terminal.see(before + letter * typed, 10, 0.003)
        delays.append(1000 * (time.monotonic() - began))
        time.sleep(0.15)
    return delays


def echo(command):
    """Key-to-screen delay while a reply streams at 200 deltas a second."""
    with warmed(command) as terminal:
        terminal.say("paced 3000 200")
        time.sleep(3)
        delays = key_delays(terminal, "Z")
        return {"median_ms": statistics.median(delays), "max_ms": max(delays)}


def surface(command):
    """Key-to-screen delay with a surface of 1,000 rows: while it loads, in the prompt, and in its field."""
    with warmed(command) as terminal:
        terminal.say("surface 1000")
        terminal.see("agent's surface")
        delays = {"loading": key_delays(terminal, "X")}
        terminal.see("LISTEND")
        delays["prompt"] = key_delays(terminal, "Y")
        terminal.press("BTab")
        time.sleep(0.5)
        delays["field"] = key_delays(terminal, "Z", "LISTEND ")
    with warmed(command) as terminal:
        shown = terminal.exchange("surface 1000", "LISTEND")
    medians = {f"{name}_ms": statistics.median(values) for name, values in delays.items()}
    return {**medians, **{f"{name}_max_ms": max(values) for name, values in delays.items()}, **shown}


def reopen(command):
    """Receiving 10,000 messages, and `--continue` on them, counted from the launch."""
    with tempfile.TemporaryDirectory() as home:
        with warmed(command, home) as terminal:
            received = terminal.exchange("history 10000")["wall_s"]
        with launched([*command, "--continue"], home) as terminal:
            terminal.until(lambda: "ENDMARK" in terminal.screen() or not terminal.alive(), _LONGEST_EXCHANGE)
            terminal.see("ENDMARK", 0)
            return {"receive_s": received, "reopen_s": time.monotonic() - terminal.started}


def idle(command):
    with warmed(command) as terminal:
        time.sleep(3)
        cpu = terminal.cpu()
        time.sleep(5)
        return {"cpu_percent": 20 * (terminal.cpu() - cpu)}


def awkward(command):
    """For how many odd streams the reply shows, the terminal is left alone, and the next message works."""

    def survives(message):
        with launched(command) as terminal:
            terminal.ready()
            try:
                terminal.say(message)
                terminal.see("ENDMARK", 4)
                time.sleep(0.6)
                terminal.say("turn 1")
                terminal.see("DONE1X", 4)
            except TimeoutError:
                return False
            return "RETITLED" not in terminal.ask("pane_title")

    return {"passed": sum(map(survives, AWKWARD)), "of": len(AWKWARD)}


CASES = {
    "start": start,
    "md2k": partial(one, "md 2000"),
    "md20k": partial(one, "md 20000"),
    "fence": partial(one, "fence 1000"),
    "echo": echo,
    "surface1k": surface,
    "reopen10k": reopen,
    "table": partial(one, "table"),
    "bigoutput": partial(one, "bigoutput"),
    "idle": idle,
    "awkward": awkward,
}


def measure_case(name, command=(GENTUI,)):
    """Raises TimeoutError if the client does not finish."""
    with stress_backend() as server:
        return CASES[name]([*command, server.url])
