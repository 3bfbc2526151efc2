"""A program in a real terminal, through a tmux server of its own."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

GENTUI = str(Path(sys.executable).with_name("gentui"))
needs_tmux = pytest.mark.skipif(shutil.which("tmux") is None, reason="tmux is not installed")


class Terminal:
    def __init__(self, *command, size=(120, 40), cwd=None, **variables):
        # A socket's path must be short, and pytest's folders are not.
        self._folder = tempfile.mkdtemp()
        env = [
            "env",
            "-u",
            "PYTHONDONTWRITEBYTECODE",
            "-u",
            "COLUMNS",
            "-u",
            "LINES",
            "LANG=C.UTF-8",
            *(f"{name}={value}" for name, value in variables.items()),
        ]
        self.started = time.monotonic()
        place = ("-x", str(size[0]), "-y", str(size[1]), "-c", str(cwd or Path.cwd()))
        start = (
            "new-session",
            "-d",
            "-P",
            "-F",
            "#{pane_pid}",
            *place,
            "exec " + shlex.join([*env, *map(str, command)]),
        )
        self.pid = int(self.tmux("start-server", ";", "set", "-g", "remain-on-exit", "on", ";", *start))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.tmux("kill-server")
        shutil.rmtree(self._folder, ignore_errors=True)

    def tmux(self, *arguments):
        command = ["tmux", "-S", f"{self._folder}/tmux", "-u", "-f", "/dev/null", *arguments]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    def ask(self, variable):
        return self.tmux("display", "-p", f"#{{{variable}}}").strip()

    def alive(self):
        return self.ask("pane_dead") == "0"

    def kill(self):
        if self.alive():
            os.kill(self.pid, signal.SIGKILL)
            self.until(lambda: not self.alive())

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def until(self, condition, limit=60, poll=0.03):
        deadline = time.monotonic() + limit
        while not condition():
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still waiting after {limit} s, on this screen:\n{self.screen()}")
            time.sleep(poll)

    def see(self, wanted, limit=60, poll=0.03):
        self.until(lambda: wanted in self.screen(), limit, poll)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    def say(self, message):
        self.type(message)
        self.press("Enter")

    def button_ready(self):
        """Whether the button under the cursor works yet. It is in reverse video, and bold from then on."""
        return "\x1b[1;7m" in "".join(
            row
            for row in self.tmux("capture-pane", "-p", "-e").split("\n")
            if "Approve y" in re.sub(r"\x1b\[[\d;]*m", "", row)
        )

    def answer(self, key):
        """Go to the open question, and press a button's key."""
        self.see("tab answer")
        self.press("Tab")
        self.until(self.button_ready)
        self.press(key)

    def exit_code(self):
        def reaped():
            # tmux 3.3 often misses its child's end, and looks again on this signal.
            os.kill(int(self.ask("pid")), signal.SIGCHLD)
            return self.ask("pane_dead_status") != ""

        self.until(reaped)
        return int(self.ask("pane_dead_status"))
