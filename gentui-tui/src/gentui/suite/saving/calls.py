"""Turns a turn's tool calls into expectations."""

from __future__ import annotations

import re
from typing import Any

from gentui.credentials import Credentials
from gentui.suite.saving import names
from gentui.suite.saving.notes import Notes
from gentui.suite.saving.sources import Sources
from gentui.suite.saving.values import ValuePicker
from gentui.suite.tool_results import result_of
from gentui_core import ToolCall
from gentui_core.a2ui.sources import GENERATE_TOOL, RENDER_TOOL
from gentui_core.approvals.langgraph import is_left_to_the_graph
from gentui_core.text import one_line

_LONGEST_COMMAND = 200
_LONGEST_REFUSAL = 120
_SUCCESS_KEYS = ("ok", "success", "found")
_STATUS_WORD = re.compile(r"[A-Za-z_ ]{1,30}")

Expected = dict[str, Any]
"""A call as a suite spells it: its name, and perhaps `args`, a `status` and a `result`."""


class CallPicker:
    """Writes down what a test can expect of a call."""

    def __init__(self, sources: Sources, credentials: Credentials, notes: Notes) -> None:
        self._sources = sources
        self._credentials = credentials
        self._notes = notes

    def pick(self, call: ToolCall, status: str) -> Expected:
        expected: Expected = {"name": call.name}
        if args := self._arguments(call):
            expected["args"] = args
        if status == "failed":
            expected["status"] = "failed"
            self._notes.warn(
                f"{one_line(call.name)} failed, and the test expects it to fail again. "
                "If that is a bug, fix it and save the test again."
            )
        elif (call.question is not None or names.acts(call)) and status in ("done", "rejected"):
            expected["status"] = status
        if status == "done" and (signs := _signs_of_success(call)):
            expected["result"] = signs
        if status == "rejected" and is_left_to_the_graph(call.question):
            expected.update(self._sign_of_obeying(call))
        return expected

    def _sign_of_obeying(self, call: ToolCall) -> Expected:
        """Keep what a rejected tool returned. Its own code reads the no, so nothing else shows that it obeyed."""
        text = (call.result_text or "").strip()
        is_short = 0 < len(text) <= _LONGEST_REFUSAL and "\n" not in text
        if not is_short or self._credentials.hidden(text, "result") != text:
            return {}
        self._notes.kept(f"the result of {call.name}", "only this shows that the tool obeyed your rejection")
        return {"result": text}

    def _arguments(self, call: ToolCall) -> dict[str, Any]:
        if call.name in (RENDER_TOOL, GENERATE_TOOL):
            self._notes.left_out(f"the arguments of {call.name}", "the model designed this itself, so it may vary")
            return {}
        args = call.args
        if args is None:
            self._notes.left_out(f"the arguments of {call.name}", "not a JSON object")
            return {}
        commands = self._approved_commands(call, args)
        others = {key: value for key, value in args.items() if key not in commands}
        values = ValuePicker(self._sources, self._credentials, self._notes, call)
        picked = values.pick(others, call.name) if others else None
        return {**commands, **(picked or {})}

    def _approved_commands(self, call: ToolCall, args: dict[str, Any]) -> dict[str, str]:
        """Return the short commands that the user approved. The model wrote them, but they are what the call does."""
        question = call.question
        if question is None or question.answer is None or question.denied:
            return {}
        commands = {}
        for key, value in args.items():
            if not names.is_code(key) or not isinstance(value, str) or " " not in value.strip():
                continue
            if question.answer.decision == "approve":
                self._notes.warn(f"The test approves {one_line(call.name)} before it checks the {one_line(key)}.")
            is_short = len(value) <= _LONGEST_COMMAND and "\n" not in value
            if is_short and self._credentials.hidden(value, key) == value:
                commands[key] = value
                self._notes.kept(f"{call.name}.{key}", "you approved exactly this, so the test fails if it changes")
        return commands


def call_expectations(expected: dict[ToolCall, Expected]) -> dict[str, Any]:
    """Return `tools` and, for calls that have no fixed order among themselves, `tools_any_order`."""
    in_order: list[Expected] = []
    any_order: list[Expected] = []
    groups = _groups(list(expected))
    for group in groups:
        calls = _without_repeated_reads(group, expected)
        if len(calls) == 1:
            in_order += calls
            continue
        any_order += calls
        if len(groups) > 1:
            # This keeps the group in its place among the others.
            in_order.append({"name": group[0].name})
    keys = {"tools": in_order, "tools_any_order": any_order}
    return {key: [_shortest_form(call) for call in calls] for key, calls in keys.items() if calls}


def _signs_of_success(call: ToolCall) -> dict[str, Any]:
    """Return the fields of a result that say how the call went. Many tools return a failure, and do not raise it."""
    result = result_of(call)
    if not isinstance(result, dict):
        return {}
    signs: dict[str, Any] = {}
    for key, value in result.items():
        is_flag = isinstance(value, bool) and key.lower() in _SUCCESS_KEYS
        is_status = key.lower() == "status" and isinstance(value, str) and _STATUS_WORD.fullmatch(value)
        if is_flag or (names.acts(call) and (is_status or isinstance(value, bool))):
            signs[key] = value
    return signs


def _groups(calls: list[ToolCall]) -> list[list[ToolCall]]:
    """Split calls into groups, inside each of which they may come in another order the next time."""
    groups: list[list[ToolCall]] = []
    for call in calls:
        if groups and any(_may_swap(earlier, call) for earlier in groups[-1]):
            groups[-1].append(call)
        else:
            groups.append([call])
    return groups


def _may_swap(earlier: ToolCall, call: ToolCall) -> bool:
    """Say whether two calls were made together, or are of one tool, such as the weather in two cities."""
    if earlier.name == call.name:
        return True
    if earlier.result is None:
        return earlier.parent is call.parent
    return earlier.ended is not None and earlier.ended > call.started


def _without_repeated_reads(group: list[ToolCall], expected: dict[ToolCall, Expected]) -> list[Expected]:
    """Expect one of the look-ups that a test cannot tell apart. A model that searched three times may need two."""
    calls: list[Expected] = []
    for call in group:
        if names.acts(call) or expected[call] not in calls:
            calls.append(expected[call])
    return calls


def _shortest_form(call: Expected) -> Expected | str:
    return call if len(call) > 1 else call["name"]
