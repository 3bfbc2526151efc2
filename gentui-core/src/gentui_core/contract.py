"""The tools that have widgets, and how their arguments and results are read. docs/tool-contract.md describes them."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gentui_core.conversation.items import ToolCall
from gentui_core.protocol.wire import parse_json, to_json
from gentui_core.text import one_line

CHART_TYPES = ("line", "bar", "scatter", "histogram", "hbar", "stacked_bar", "area", "box", "heatmap", "pie")
RISKS = ("safe", "caution", "dangerous")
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
    return "" if value is None else value if isinstance(value, str) else to_json(value)


def as_number(value: Any) -> float | None:
    """A finite number, even if it was sent as text. Anything else is a gap."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def unwrap(value: Any) -> Any:
    """Frameworks and small models often send JSON inside a string, at times twice over."""
    for _ in range(2):
        if isinstance(value, str):
            value = parse_json(value, value)
    return value


def read_table(args: dict[str, Any]) -> Table:
    rows = _list(args.get("rows"), "rows")
    columns = [as_text(column) for column in _list(args.get("columns") or [], "columns")]
    keyed = (key for row in rows if isinstance(row, dict) for key in row)
    named = set(columns)
    columns += [key for key in dict.fromkeys(keyed) if key not in named]
    if len(columns) * sum(isinstance(row, dict) for row in rows) > MAX_FILLED_CELLS:
        raise Misfit(f'the objects in "rows" make more than {MAX_FILLED_CELLS:,} cells')
    cells = [
        [row.get(column) for column in columns] if isinstance(row, dict) else row if isinstance(row, list) else [row]
        for row in rows
    ]
    columns += [""] * (max(map(len, cells), default=0) - len(columns))
    return Table(as_text(args.get("title")), columns, cells)


def read_chart(args: dict[str, Any]) -> Chart:
    kind = as_text(args.get("type") or "line").strip().lower()
    if kind not in CHART_TYPES:
        raise Misfit(f'"type" is {one_line(kind, 30)}, not one of {", ".join(CHART_TYPES)}')
    series = []
    for index, entry in enumerate(_list(args.get("series"), "series")):
        if not isinstance(entry, dict):
            raise Misfit(f'"series[{index}]" is not an object with a name and values')
        values = _list(entry.get("values"), f"series[{index}].values")
        series.append(Series(as_text(entry.get("name")), [as_number(value) for value in values]))
    if all(value is None for one in series for value in one.values):
        raise Misfit('"series" holds no numbers')
    bins = as_number(args.get("bins") or 10)
    if bins is None or not 1 <= bins <= MAX_BINS:
        raise Misfit(f'"bins" is not a number from 1 to {MAX_BINS}')
    title, x_label, y_label = (as_text(args.get(key)) for key in ("title", "x_label", "y_label"))
    return Chart(kind, title, _list(args.get("x") or [], "x"), series, x_label, y_label, int(bins))


def read_proposal(args: dict[str, Any]) -> Proposal:
    if not isinstance(args.get("command"), str):
        raise Misfit('"command" is missing or is not text')
    return Proposal(args["command"], as_text(args.get("explanation")), as_text(args.get("risk")).strip().lower())


def read_command_output(result: str) -> CommandOutput:
    data = unwrap(result)
    if not isinstance(data, dict) or not {"output", "exit_code"} & data.keys():
        raise Misfit('the result is not a JSON object with "output" and "exit_code"')
    code = as_number(data.get("exit_code"))
    return CommandOutput(
        as_text(data.get("command")),
        as_text(data.get("output")),
        None if code is None else int(code),
        bool(data.get("timed_out")),
        bool(data.get("truncated")),
    )


def read_plan(value: Any) -> list[Task]:
    tasks = []
    for entry in _list(value, "plan"):
        fields = entry if isinstance(entry, dict) else {}
        status = as_text(fields.get("status") or "pending").lower()
        tasks.append(Task(as_text(fields.get("content", entry)), status))
    return tasks


def read_todos(args: dict[str, Any]) -> list[Task] | None:
    """None if `todo_write` has no list of tasks: a backend may keep the plan in the state alone."""
    lists = (unwrap(args.get(key)) for key in ("todos", "plan", "tasks", "items"))
    return next((read_plan(value) for value in lists if isinstance(value, list)), None)


def is_blocked(call: ToolCall) -> bool:
    """Whether the backend has already refused a proposed command."""
    result = unwrap(call.result_text) if call.name == "propose_command" else None
    return isinstance(result, str) and result.startswith(("BLOCKED", "Error"))


def _list(value: Any, name: str) -> list[Any]:
    value = unwrap(value)
    if not isinstance(value, list):
        raise Misfit(f'"{name}" is {"missing" if value is None else "not a list"}')
    return value


ARGUMENT_READERS: dict[str, Callable[[dict[str, Any]], object]] = {
    "show_table": read_table,
    "show_chart": read_chart,
    "propose_command": read_proposal,
}
RESULT_READERS: dict[str, Callable[[str], object]] = {"run_command": read_command_output}
