"""The tools that have widgets, and how their arguments and results are read.

docs/reference/tool-contract.md describes them.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import one_line

CHART_TYPES = ("line", "bar", "scatter", "histogram", "hbar", "stacked_bar", "area", "box", "heatmap", "pie")
DEFAULT_BINS = 10
MAX_BINS = 200
# Rows that are objects are filled in to the full width, however few keys each has.
MAX_FILLED_CELLS = 2_000_000


class Misfit(ValueError):
    """The data does not have the shape that the widget draws. The message says how."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[Any]]
    """A row may be shorter than `columns`, never longer."""


@dataclass(frozen=True)
class Series:
    name: str
    values: list[float | None]
    """Finite numbers, and None for each gap."""


@dataclass(frozen=True)
class Chart:
    type: str
    title: str
    x: list[Any]
    series: list[Series]
    x_label: str
    y_label: str
    bins: int


@dataclass(frozen=True)
class Proposal:
    command: str
    explanation: str
    risk: str


@dataclass(frozen=True)
class CommandOutput:
    command: str
    output: str
    exit_code: int | None
    timed_out: bool
    truncated: bool


@dataclass(frozen=True)
class Task:
    content: str
    status: str


def as_text(value: Any) -> str:
    """Return text as it is, None as empty text, and anything else as JSON."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    return to_json(value)


def as_number(value: Any) -> float | None:
    """Return a finite number, even if it was sent as text. Anything else is a gap, and gives None."""
    if value is None:
        # This is the usual gap, and an exception for each would slow a long report.
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def unwrap(value: Any) -> Any:
    """Parse JSON that is inside a string. Frameworks and small models often send it so, at times twice over."""
    for _ in range(2):
        if isinstance(value, str):
            value = parse_json(value, value)
    return value


def read_table(args: dict[str, Any]) -> Table:
    """Read the arguments of `show_table`. A row is a list, an object or a single value."""
    rows = _list(args.get("rows"), "rows")
    columns = [as_text(column) for column in _list(args.get("columns") or [], "columns")]
    object_rows = [row for row in rows if isinstance(row, dict)]
    columns += _undeclared_columns(object_rows, columns)
    if len(columns) * len(object_rows) > MAX_FILLED_CELLS:
        raise Misfit(f'the objects in "rows" make more than {MAX_FILLED_CELLS:,} cells')
    cells = [_cells(row, columns) for row in rows]
    widest = max(map(len, cells), default=0)
    while len(columns) < widest:
        columns.append("")
    return Table(as_text(args.get("title")), columns, cells)


def _undeclared_columns(rows: list[dict[str, Any]], columns: list[str]) -> list[str]:
    """Return the keys of `rows` that are not among `columns`, in the order in which they first appear."""
    declared = set(columns)
    keys = dict.fromkeys(key for row in rows for key in row)
    return [key for key in keys if key not in declared]


def _cells(row: Any, columns: list[str]) -> list[Any]:
    if isinstance(row, list):
        return row
    if isinstance(row, dict):
        return [row.get(column) for column in columns]
    return [row]


def read_chart(args: dict[str, Any]) -> Chart:
    """Read the arguments of `show_chart`."""
    kind = as_text(args.get("type") or "line").strip().lower()
    if kind not in CHART_TYPES:
        raise Misfit(f'"type" is {one_line(kind, 30)}, not one of {", ".join(CHART_TYPES)}')
    series = _read_series(args.get("series"))
    bins = as_number(args.get("bins") or DEFAULT_BINS)
    if bins is None or not 1 <= bins <= MAX_BINS:
        raise Misfit(f'"bins" is not a number from 1 to {MAX_BINS}')
    return Chart(
        type=kind,
        title=as_text(args.get("title")),
        x=_list(args.get("x") or [], "x"),
        series=series,
        x_label=as_text(args.get("x_label")),
        y_label=as_text(args.get("y_label")),
        bins=int(bins),
    )


def _read_series(entries: Any) -> list[Series]:
    series = []
    for index, entry in enumerate(_list(entries, "series")):
        if not isinstance(entry, dict):
            raise Misfit(f'"series[{index}]" is not an object with a name and values')
        values = _list(entry.get("values"), f"series[{index}].values")
        series.append(Series(as_text(entry.get("name")), [as_number(value) for value in values]))
    if all(value is None for one in series for value in one.values):
        raise Misfit('"series" holds no numbers')
    return series


def read_proposal(args: dict[str, Any]) -> Proposal:
    """Read the arguments of `propose_command`."""
    if not isinstance(args.get("command"), str):
        raise Misfit('"command" is missing or is not text')
    return Proposal(
        command=args["command"],
        explanation=as_text(args.get("explanation")),
        risk=as_text(args.get("risk")).strip().lower(),
    )


def read_command_output(result: str) -> CommandOutput:
    """Read the result of `run_command`."""
    data = unwrap(result)
    if not isinstance(data, dict) or ("output" not in data and "exit_code" not in data):
        raise Misfit('the result is not a JSON object with "output" and "exit_code"')
    code = as_number(data.get("exit_code"))
    return CommandOutput(
        command=as_text(data.get("command")),
        output=as_text(data.get("output")),
        exit_code=None if code is None else int(code),
        timed_out=bool(data.get("timed_out")),
        truncated=bool(data.get("truncated")),
    )


def read_plan(value: Any) -> list[Task]:
    """Read a list of tasks. Each is an object with `content` and `status`, or only its content."""
    tasks = []
    for entry in _list(value, "plan"):
        fields = entry if isinstance(entry, dict) else {}
        status = as_text(fields.get("status") or "pending").lower()
        tasks.append(Task(as_text(fields.get("content", entry)), status))
    return tasks


def read_todos(args: dict[str, Any]) -> list[Task] | None:
    """Read the arguments of `todo_write`. None if they list no tasks: a backend may keep them in the state alone."""
    for key in ("todos", "plan", "tasks", "items"):
        value = unwrap(args.get(key))
        if isinstance(value, list):
            return read_plan(value)
    return None


def is_blocked(call: ToolCall) -> bool:
    """Whether the backend has already refused a proposed command."""
    return call.name == "propose_command" and says_blocked(call.result_text)


def says_blocked(result_text: str | None) -> bool:
    """Whether the result of a proposed command is a refusal.

    This matches the backend's own text, which is the only signal that the tool contract has for a refusal.
    """
    result = unwrap(result_text)
    return isinstance(result, str) and result.startswith(("BLOCKED", "Error"))


def _list(value: Any, name: str) -> list[Any]:
    """Return the argument `name` as a list, or raise Misfit."""
    value = unwrap(value)
    if value is None:
        raise Misfit(f'"{name}" is missing')
    if not isinstance(value, list):
        raise Misfit(f'"{name}" is not a list')
    return value


ARGUMENT_READERS: dict[str, Callable[[dict[str, Any]], object]] = {
    "show_table": read_table,
    "show_chart": read_chart,
    "propose_command": read_proposal,
}
RESULT_READERS: dict[str, Callable[[str], object]] = {"run_command": read_command_output}
