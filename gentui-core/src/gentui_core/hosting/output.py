"""Passes each line that the child prints to its owner, and keeps the last ones for the report of a crash."""

from __future__ import annotations

import os
import re
import signal
import threading
from collections import deque
from collections.abc import Callable
from typing import IO

from gentui_core.hosting.output_pipe import LineSplitter, Piece, split_records
from gentui_core.hosting.printed import PrintedSink
from gentui_host.printing import BEGIN, END, marker_for

_CHUNK_BYTES = 65_536
# At most one pipe's worth of output is ahead of a run's end mark, so only a reader that is stuck takes this long.
_END_MARK_SECONDS = 5.0
# After a fatal signal, Python prints up to 100 frames.
_LINES_KEPT = 150
_LINES_REPORTED = 15
_LONGEST_REPORTED_LINE = 300
_FATAL_FRAME = re.compile(r'  File "(?P<file>.*)", line \d+ in ')
_LIBRARY_FILE = re.compile(r"[/\\](site-packages|python\d\.\d+t?|gentui_(host|core|strands))[/\\]|^<frozen ")
_LIST_OF_EXTENSIONS = "Extension modules: "


class _Collector:
    """Gives one run's lines to its sink. Once it is closed, it refuses them."""

    def __init__(self, sink: PrintedSink) -> None:
        self._sink = sink
        self._splitter = LineSplitter()
        self._lock = threading.Lock()
        self.closed = threading.Event()

    def take_text(self, text: bytes) -> bool:
        with self._lock:
            if self.closed.is_set():
                return False
            for line in self._splitter.feed(text):
                self._sink(line)
            return True

    def take_line(self, line: str) -> bool:
        with self._lock:
            if self.closed.is_set():
                return False
            self._sink(line)
            return True

    def close(self) -> None:
        with self._lock:
            for line in self._splitter.flush():
                self._sink(line)
            self.closed.set()


class Output:
    """A line goes to the sink of the run that printed it, and otherwise to `on_line`.

    A line with no owner is taken for the work of the only open run, if there is just one. Sinks are called by the
    thread that reads the pipe, so a child that prints faster than they work has to wait.
    """

    def __init__(self, on_line: Callable[[str], None]) -> None:
        self.token = os.urandom(8).hex()
        """What the child makes its marker from."""
        self._on_line = on_line
        self._last_lines: deque[str] = deque(maxlen=_LINES_KEPT)
        self._collectors: dict[int, _Collector] = {}
        self._open_runs: set[int] = set()
        self._unowned = LineSplitter()
        self._late = LineSplitter()

    def read(self, pipe: IO[bytes]) -> None:
        """Pass on each line until the pipe closes."""
        with pipe:
            chunks = iter(lambda: os.read(pipe.fileno(), _CHUNK_BYTES), b"")
            for piece in split_records(chunks, marker_for(self.token)):
                self._take(piece)
        self._add_unowned(self._unowned.flush())
        for line in self._late.flush():
            self.add(line)
        for run in list(self._collectors):
            self.stop_collecting(run)

    def add(self, line: str) -> None:
        """Pass on a line that is no run's."""
        self._last_lines.append(line)
        self._on_line(line)

    def collect(self, run: int, sink: PrintedSink) -> None:
        def keep_and_pass_on(line: str) -> None:
            self._last_lines.append(line)
            sink(line)

        self._collectors[run] = _Collector(keep_and_pass_on)

    def wait_for_end(self, run: int) -> None:
        """Wait until the sink of a run that has ended has all of its lines."""
        if collector := self._collectors.get(run):
            collector.closed.wait(_END_MARK_SECONDS)

    def stop_collecting(self, run: int) -> None:
        """Give the run's sink its unfinished line, and nothing after that."""
        if collector := self._collectors.get(run):
            collector.close()
            self._collectors.pop(run, None)

    def forget(self) -> None:
        """Drop the lines so far, which have nothing to do with a later crash."""
        self._last_lines.clear()

    def ending(self, hide_secrets: Callable[[str], str]) -> str:
        """Return the last lines. Of the stack that follows a fatal signal, only the user's frames are kept."""
        lines = [line for line in list(self._last_lines) if _is_worth_reporting(line)]
        shown = [hide_secrets(line)[:_LONGEST_REPORTED_LINE] for line in lines[-_LINES_REPORTED:]]
        return "\n".join(shown)

    def _take(self, piece: Piece) -> None:
        if piece.run is None:
            self._add_unowned(self._unowned.feed(piece.text))
        elif piece.kind == BEGIN:
            self._open_runs.add(piece.run)
        elif piece.kind == END:
            self._end(piece.run)
        else:
            self._add_owned(piece.run, piece.text)

    def _end(self, run: int) -> None:
        if self._open_runs == {run} and run in self._collectors:
            self._add_unowned(self._unowned.flush())
        self._open_runs.discard(run)
        self.stop_collecting(run)

    def _add_owned(self, run: int, text: bytes) -> None:
        collector = self._collectors.get(run)
        if collector is None or not collector.take_text(text):
            # Work that has outlived its run must not be taken for another run's.
            for line in self._late.feed(text):
                self.add(line)

    def _add_unowned(self, lines: list[str]) -> None:
        collector = None
        if len(self._open_runs) == 1:
            (run,) = self._open_runs
            collector = self._collectors.get(run)
        for line in lines:
            if collector is None or not collector.take_line(line):
                self.add(line)


def describe_exit(code: int) -> str:
    """Say how a process ended, as in "exited with code 3"."""
    if code >= 0 or os.name != "posix":
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"


def _is_worth_reporting(line: str) -> bool:
    if frame := _FATAL_FRAME.match(line):
        return not _LIBRARY_FILE.search(frame["file"])
    return bool(line.strip()) and not line.startswith(_LIST_OF_EXTENSIONS)
