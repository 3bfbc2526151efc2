"""What the card of a tool call shows, for either format to draw."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from gentui.export.entries import Activity, Call, Returned
from gentui.reading.arguments import CODE_ARGUMENTS
from gentui.reading.results import Object, Value, indented_text
from gentui.reading.results.calls import shown_status
from gentui.reading.results.values import parse_exactly
from gentui_core.a2ui import sources
from gentui_core.contract import (
    Chart,
    Misfit,
    Table,
    Task,
    read_chart,
    read_command_output,
    read_proposal,
    read_table,
    read_todos,
    says_blocked,
    unwrap,
)
from gentui_core.protocol.wire import parse_json, to_json


@dataclass(frozen=True)
class Data:
    """Arguments or a result, as they were sent."""

    label: str
    text: str
    is_minor: bool = False
    """It says little beside the card's other parts, so a page keeps it folded."""
    is_drawn: bool = False
    """A surface shows it, so Markdown, which has no folds, leaves it out."""


@dataclass(frozen=True)
class Code:
    label: str
    text: str
    language: str
    strict: bool = False
    """Whether every character with no ink is marked."""


@dataclass(frozen=True)
class Output:
    """What a program printed, with its terminal sequences."""

    label: str
    text: str
    is_minor: bool = False


@dataclass(frozen=True)
class Remark:
    text: str


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]


Part: TypeAlias = Data | Code | Output | Remark | Plan | Table | Chart


@dataclass(frozen=True)
class Card:
    name: str
    status: str
    """That of a tool call, or empty for a card that has none."""
    parts: list[Part] = field(default_factory=list)
    title: str = ""
    """What it is about, such as the title of a chart."""
    ending: str = ""
    """Words for its status, such as "exit 1"."""


CardReader: TypeAlias = Callable[[Call | Activity], Card]
"""An app that has cards of its own gives one that falls back on `card_of`."""


def card_of(entry: Call | Activity) -> Card:
    """Return the card of a tool in the contract, or else the plain one."""
    if isinstance(entry, Activity):
        return _activity_card(entry)
    card = plain_card(entry)
    args = parse_json(entry.arguments)
    if entry.name not in _READERS or not isinstance(args, dict):
        return card
    try:
        return _READERS[entry.name](entry, args) or card
    except Misfit as misfit:
        return replace(card, parts=[*card.parts, Remark(f"Shown as a plain card: {misfit}.")])


def plain_card(call: Call) -> Card:
    is_drawn = call.name == sources.RENDER_TOOL and isinstance(parse_json(call.arguments), dict)
    parts = [Data("Arguments", call.arguments, is_minor=is_drawn, is_drawn=is_drawn), *outcome_of(call)]
    return Card(call.name or "unknown tool", shown_status(call.status, call.result), parts)


def outcome_of(call: Call, *, is_minor: bool = False) -> list[Part]:
    """Return the result or, if there is none, what the tool has printed."""
    if call.files and not call.result:
        return []
    if call.result is not None:
        envelope = sources.envelope_in(call.result)
        if sources.messages_in(envelope):
            return _beside_surface("Result", call.result, envelope)
        is_minor = is_minor or call.result == sources.RENDERED
        return [Data("Result", call.result, is_minor and call.status == "done")]
    return [Output("Printed", call.output)] if call.output else []


def other_fields(label: str, values: Mapping[str, Any], shown: Collection[str]) -> list[Part]:
    """Return what a card's own parts leave out, if they leave anything out."""
    others = {key: value for key, value in values.items() if key not in shown}
    return [Data(label, to_json(others))] if others else []


def returned_parts(end: Returned) -> list[Part]:
    parts: list[Part] = [Remark(end.text)] if end.text else []
    if end.call is not None:
        parts += [*outcome_of(end.call), *ending_parts(end.call)]
    return parts


def ending_parts(call: Call) -> list[Part]:
    """Return what stands under any card of a call."""
    parts: list[Part] = []
    if call.status == "stopped":
        parts.append(Remark("The call was stopped before it returned a result."))
    if call.traceback:
        parts.append(Output("Traceback", call.traceback, is_minor=True))
    return parts


def whole_card(entry: Call | Activity, read_card: CardReader) -> Card:
    """Return an entry's card with its ending, and without the code that the question above it has shown."""
    card = read_card(entry)
    if isinstance(entry, Activity):
        return card
    asked = [part.text for part in asked_parts(entry.asked, "")] if entry.asked else []
    parts: list[Part] = []
    for part in card.parts:
        if entry.asked and part == Data("Arguments", entry.asked):
            parts.append(Data("Arguments", entry.asked, is_minor=True))
        elif not (isinstance(part, Code) and part.text in asked):
            parts.append(part)
    return replace(card, parts=[*parts, *ending_parts(entry)])


def asked_parts(arguments: str, details: str) -> list[Code]:
    """Return all that a question was about, with any code first. A repeated key is shown each time."""
    parts = []
    args = _exactly(arguments)
    if isinstance(args, Object):
        others = []
        for key, value in args.fields:
            if key in CODE_ARGUMENTS and isinstance(value, str) and value.strip():
                parts.append(Code(str(key).capitalize(), value, CODE_ARGUMENTS[str(key)], strict=True))
            else:
                others.append((key, value))
        if others:
            parts.append(Code("Arguments", indented_text(Object(others)), "json", strict=True))
    elif arguments.strip():
        parts.append(Code("Arguments", arguments, "", strict=True))
    if details:
        parts.append(strict_code("Details", details))
    return parts


def strict_code(label: str, text: str) -> Code:
    """Return text, or JSON that is indented, with every hidden character to be marked."""
    value = _exactly(text)
    if isinstance(value, Object | list):
        return Code(label, indented_text(value), "json", strict=True)
    return Code(label, text, "", strict=True)


def _exactly(text: str) -> Value:
    """Return JSON with its numbers and keys as they were sent, or None for any other text."""
    try:
        return parse_exactly(text)
    except ValueError:
        return None


def _activity_card(activity: Activity) -> Card:
    name = activity.name or "activity"
    text = to_json(activity.data)
    if name == sources.ACTIVITY_TYPE and isinstance(activity.data, dict) and sources.messages_in(activity.data):
        return Card(name, "", _beside_surface("Content", text, activity.data))
    return Card(name, "", [Data("Content", text)])


def _beside_surface(label: str, text: str, envelope: dict[str, Any]) -> list[Part]:
    others = other_fields(f"Rest of the {label.lower()}", envelope, [sources.OPERATIONS])
    return [*others, Data(label, text, is_minor=True, is_drawn=True)]


def _table_card(call: Call, args: dict[str, Any]) -> Card:
    table = read_table(args)
    others = other_fields("Other arguments", args, ("title", "columns", "rows"))
    return Card(call.name, call.status, [table, *others, *outcome_of(call, is_minor=True)], table.title)


def _chart_card(call: Call, args: dict[str, Any]) -> Card:
    chart = read_chart(args)
    parts = [chart, Data("Arguments", call.arguments, is_minor=True), *outcome_of(call, is_minor=True)]
    return Card(call.name, call.status, parts, chart.title)


def _plan_card(call: Call, args: dict[str, Any]) -> Card | None:
    tasks = read_todos(args)
    if tasks is None:
        return None
    parts = [Plan(tasks), Data("Arguments", call.arguments, is_minor=True), *outcome_of(call, is_minor=True)]
    return Card(call.name, call.status, parts, plan_title(tasks))


def plan_title(tasks: list[Task]) -> str:
    completed = [task for task in tasks if task.status == "completed"]
    return f"{len(completed)} of {len(tasks)} done"


def _proposal_card(call: Call, args: dict[str, Any]) -> Card:
    proposal = read_proposal(args)
    parts: list[Part] = [Code("Command", proposal.command, "bash", strict=True)]
    if proposal.explanation:
        parts.append(Remark(proposal.explanation))
    parts += other_fields("Other arguments", args, ("command", "explanation", "risk"))
    card = Card(call.name, call.status, [*parts, *outcome_of(call)], f"risk: {proposal.risk or 'not given'}")
    return replace(card, status="failed", ending="blocked") if says_blocked(call.result) else card


def _command_card(call: Call, args: dict[str, Any]) -> Card | None:
    if call.result is None:
        return None
    result = read_command_output(call.result)
    parts: list[Part] = []
    if result.command:
        parts.append(Code("Command", result.command, "bash"))
    if args and args != {"command": result.command}:
        parts.append(Data("Arguments", call.arguments))
    if result.output.strip():
        parts.append(Output("Output", result.output))
    if result.truncated:
        parts.append(Remark("The backend truncated the output."))
    shown = ("command", "output", "exit_code", "timed_out", "truncated")
    parts += other_fields("Rest of the result", unwrap(call.result), shown)

    ending = "no exit code" if result.exit_code is None else f"exit {result.exit_code}"
    if result.timed_out:
        ending += ", timed out"
    status = "failed" if result.exit_code or result.timed_out else call.status
    return Card(call.name, status, parts, ending=ending)


_READERS: dict[str, Callable[[Call, dict[str, Any]], Card | None]] = {
    "show_table": _table_card,
    "show_chart": _chart_card,
    "todo_write": _plan_card,
    "propose_command": _proposal_card,
    "run_command": _command_card,
}
