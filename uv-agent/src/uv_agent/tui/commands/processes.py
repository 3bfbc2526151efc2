"""/ps: the background processes, with the latest output of one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from gentui.background import in_background
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import Line, clip, plain, span, spread, width_of
from gentui.tui.kit.draw.rows import RowList
from gentui.tui.kit.draw.terminal import terminal_excerpt, terminal_lines
from gentui.tui.kit.draw.view import LinesView, app_of
from gentui.tui.kit.picker import Dialog
from gentui_core.errors import UsageError
from gentui_core.text import one_line
from uv_agent.runner.process import BackgroundProcess
from uv_agent.runner.processes import BackgroundProcesses
from uv_agent.tui.context import Context
from uv_agent.tui.formatting import short_path
from uv_agent.tui.language import Say
from uv_agent.tui.panels import Page, RawOutput, heading, table

_REFRESH_SECONDS = 0.25
_LISTED_ROWS = 6
_NAME_CELLS = 16
_AGE_CELLS = 8
_MINUTE = 60
_HOUR = 3600


async def show_processes(context: Context, _: str) -> None:
    engine = context.agent.engine
    if not engine.processes.all:
        raise UsageError(context.app.say("No script has started a background process."))
    sandbox = await in_background(engine.sandbox.status)
    await context.app.push_screen_wait(ProcessPanel(engine.processes, has_sandbox=sandbox.holds))


class ProcessPanel(Dialog):
    """Lists the processes, and follows the output of the one under the cursor."""

    DEFAULT_CSS = """
    ProcessPanel .frame { width: 100%; max-width: 100%; height: 100%; }
    ProcessPanel .output { height: 1fr; padding: 0 1; border-top: solid $foreground 20%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+x", "stop")]

    def __init__(self, processes: BackgroundProcesses, *, has_sandbox: bool) -> None:
        super().__init__()
        self._processes = processes
        self._has_sandbox = has_sandbox
        self._say = app_of(self).say
        self._about_to_stop: BackgroundProcess | None = None
        """The process on which Ctrl+X has been pressed once."""
        self._list = RowList[BackgroundProcess](self._draw_row)
        self._output = LinesView(self._draw_latest_output, classes="output")

    def compose(self) -> ComposeResult:
        with self.frame(self._say("Background processes"), ""):
            yield self._list
            yield self._output

    def on_mount(self) -> None:
        # The cursor starts on the first that runs.
        self._list.set_entries(self._processes.running[:1])
        self._update()
        self.set_interval(_REFRESH_SECONDS, self._update)

    def on_key(self, event: events.Key) -> None:
        if event.key != "ctrl+x":
            self._about_to_stop = None

    def on_row_list_moved(self) -> None:
        self._update()

    def on_row_list_chosen(self, chosen: RowList.Chosen) -> None:
        """Open all the output that is kept, as it is now."""
        if not self.is_active:
            return
        process = chosen.row
        output = process.log.text
        draw = partial(_draw_page, app_of(self), process, output)
        raw = RawOutput(partial(draw, raw=True), output) if output else None
        self.app.push_screen(Page(process.name, draw, raw=raw))

    def action_stop(self) -> None:
        """Mark the process under the cursor at the first Ctrl+X, and stop it at the second."""
        process = self._list.current
        if process is None or not process.running:
            return
        if process is self._about_to_stop:
            process.stop("user")
            self._about_to_stop = None
        else:
            self._about_to_stop = process
        self._update()

    def _update(self) -> None:
        """Draw everything again, with the cursor on the process that it was on."""
        processes = self._processes.all
        current = self._list.current
        cursor = processes.index(current) if current in processes else self._list.cursor
        self._list.styles.height = min(len(processes), _LISTED_ROWS)
        self._list.set_entries(processes, cursor)
        self._output.redraw()
        self.query_one(".frame").border_subtitle = Content(self._key_hints())

    def _key_hints(self) -> str:
        say = self._say
        count = len(self._list.entries)
        hints = []
        if count > _LISTED_ROWS:
            hints.append(f"{self._list.cursor + 1}/{count}")
        hints.append(say("↑↓ move · enter all output"))
        if self._list.current and self._list.current.running:
            hints.append(f"^x ^x {say('stop')}")
        hints.append(say("esc close"))
        return " · ".join(hints)

    def _draw_row(self, process: BackgroundProcess, width: int, ink: Ink) -> Sequence[Segment]:
        name_cells = min(max(cell_len(each.name) for each in self._list.entries), _NAME_CELLS)
        name = clip([span(process.name, BOLD)], name_cells)
        gap = Segment(" " * (name_cells - width_of(name) + 2))
        color = _state_color(process, ink)
        left = [Segment(" ● ", color), *name, gap, span(one_line(process.line, width))]
        age = app_of(self).translate(_age(process))
        if process is self._about_to_stop and process.running:
            right = [Segment(f" {self._say('ctrl+x again to stop')} ", ink.error)]
        else:
            right = [
                Segment(f" {_state(self._say, process)}", color),
                Segment(" " * max(_AGE_CELLS - cell_len(age), 1) + f"{age} ", ink.muted),
            ]
            if self._has_sandbox and not process.confined:
                right.insert(0, Segment(f" {self._say('outside the sandbox')} ", ink.warning))
        return spread(left, right, width).segments

    def _draw_latest_output(self, width: int, ink: Ink) -> Sequence[Line]:
        process = self._list.current
        output = process.log.text if process else ""
        if not output.strip():
            return plain(self._say("No output."), width, ink.muted)
        rows = max(self._output.size.height - 1, 1)
        note = self._say("… more above · enter shows it")
        return terminal_excerpt(output, rows, width, ink, tail=True, note=note)


def _draw_page(
    app: SafeApp, process: BackgroundProcess, output: str, width: int, ink: Ink, *, raw: bool = False
) -> Sequence[Line]:
    say = app.say
    rows = [
        (say("command"), process.line),
        (say("folder"), short_path(process.folder)),
        (say("state"), f"{_state(say, process)} · {app.translate(_age(process))}"),
    ]
    lines = table(rows, width, ink)
    lines += heading(say("Output"))
    if raw:
        return lines + plain(output, width, strict=True)
    if not output.strip():
        return lines + plain(say("No output."), width, ink.muted)
    return lines + terminal_lines(output, width, ink)


def _state(say: Say, process: BackgroundProcess) -> str:
    if process.running:
        return say("stopping") if process.stopped_by else say("running")
    if process.stopped_by:
        return say("stopped")
    return process.signal_name or say("exit {}", process.returncode)


def _state_color(process: BackgroundProcess, ink: Ink) -> Style:
    if process.running:
        return ink.warning if process.stopped_by else ink.success
    if process.returncode and not process.stopped_by:
        return ink.error
    return ink.muted


def _age(process: BackgroundProcess) -> str:
    """Write how long a process has run, as in "45s", "2m 05s" and "3h 20m"."""
    seconds = int(process.seconds)
    if seconds < _MINUTE:
        return f"{seconds}s"
    if seconds < _HOUR:
        return f"{seconds // _MINUTE}m {seconds % _MINUTE:02}s"
    return f"{seconds // _HOUR}h {seconds % _HOUR // _MINUTE:02}m"
