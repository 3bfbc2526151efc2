"""Connects the child's pdb to the user's terminal."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from collections.abc import Callable
from typing import TextIO

from gentui_core.hosting.listener import HostListener
from gentui_core.text import visible
from gentui_host.channel import Message

# What a step prints comes through another pipe, and should be shown before the next prompt.
_OUTPUT_SECONDS = 0.02
_GREETING = "The agent is at a breakpoint. `continue` goes on, `quit` stops the run, and `help` lists the rest.\n"


class Debugger:
    """Borrows the terminal when pdb first writes, and gives it back when the agent goes on."""

    def __init__(self, listener: HostListener, send_line: Callable[[str], None], end_child: Callable[[], None]) -> None:
        self._listener = listener
        self._send_line = send_line
        self._end_child = end_child
        self._messages: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._is_relaying = False
        self._terminal: TextIO | None = None
        self.user_quit = False

    def receive(self, message: Message) -> None:
        """Take a `debugger` message of the child's."""
        if message["state"] == "quit":
            self.user_quit = True
        with self._lock:
            self._messages.put(message)
            if not self._is_relaying:
                self._is_relaying = True
                threading.Thread(target=self._relay, daemon=True).start()

    def show(self, line: str) -> None:
        """Put a line that the agent has printed on the terminal, if pdb has that."""
        terminal = self._terminal
        if terminal is not None:
            with contextlib.suppress(OSError):
                print(visible(line), file=terminal, flush=True)

    def release(self) -> None:
        """Give the terminal back, since the run or the child has ended. Stepping can lead there with no `continue`."""
        with self._lock:
            if self._is_relaying:
                self._messages.put({"state": "continued"})

    def _relay(self) -> None:
        """Hold a dialogue for each breakpoint, until no message is left."""
        while True:
            with self._lock:
                if self._messages.empty():
                    self._is_relaying = False
                    return
            first = self._messages.get()
            if first["state"] in ("writing", "reading"):
                self._stop_at_breakpoint(first)

    def _stop_at_breakpoint(self, first: Message) -> None:
        def dialogue(input: TextIO, output: TextIO) -> None:
            output.write(_GREETING)
            self._terminal = output
            try:
                self._converse(first, input, output)
            finally:
                self._terminal = None

        if not self._listener.lend_terminal(dialogue):
            self._listener.notify("Skipped a breakpoint(), because there is no terminal for pdb.")
            self._skip(first)

    def _converse(self, message: Message, input: TextIO, output: TextIO) -> None:
        try:
            while message["state"] in ("writing", "reading"):
                output.write(visible(message["text"]))
                output.flush()
                if message["state"] == "reading":
                    self._send_line(_read_command(input, output))
                    message = self._messages.get()
                    time.sleep(_OUTPUT_SECONDS)
                else:
                    message = self._messages.get()
        except (KeyboardInterrupt, OSError):
            # Ctrl+C while the agent runs a step, or a terminal that has closed.
            self.user_quit = True
            self._end_child()

    def _skip(self, message: Message) -> None:
        while message["state"] in ("writing", "reading"):
            if message["state"] == "reading":
                self._send_line("continue\n")
            message = self._messages.get()


def _read_command(input: TextIO, output: TextIO) -> str:
    """Return the next line, or "" at the end of the input. Ctrl+C drops the line, as it does in pdb."""
    try:
        return input.readline()
    except KeyboardInterrupt:
        output.write("\n")
        return "pass\n"
