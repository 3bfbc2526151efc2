"""What an export shows of a Python run, and of the files that a turn changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gentui.export.cards import Card, Code, Output, Part, Remark, card_of, other_fields, outcome_of
from gentui.export.entries import Activity, Call
from gentui_core.contract import Table, as_text
from gentui_core.protocol.wire import parse_json
from uv_agent.engine.tool import RUN_PYTHON
from uv_agent.english import in_english
from uv_agent.threads.views import CHANGES_ACTIVITY
from uv_agent.tui.run_card import description_in, ending_in

_STREAMS = {"stdout": "Output", "stderr": "Standard error", "error": "Error"}
_SHOWN_OF_A_RESULT = (*_STREAMS, "edited_by_user", "returncode", "timed_out", "interrupted", "script_id", "run_id")


def read_card(entry: Call | Activity) -> Card:
    if isinstance(entry, Activity):
        return _changes_card(entry.data) if entry.name == CHANGES_ACTIVITY else card_of(entry)
    args = parse_json(entry.arguments)
    if entry.name == RUN_PYTHON.name and isinstance(args, dict):
        return _run_card(entry, args)
    return card_of(entry)


def _run_card(call: Call, args: dict[str, Any]) -> Card:
    code = as_text(args.get("code"))
    parts: list[Part] = [Code("Script", code, "python")] if code else []
    result = parse_json(call.result or "")
    # The whole description is the title. One that is cut short could leave half of a credential unrecognised.
    has_title = description_in(args, result if isinstance(result, dict) else {})
    title = args["description"] if has_title else ""
    parts += other_fields("Other arguments", _without_empty(args), ["code", "description"] if title else ["code"])
    if not isinstance(result, dict):
        return Card("python", call.status, [*parts, *outcome_of(call)], title)

    if edited := as_text(result.get("edited_by_user")):
        parts.append(Code("The script that ran, as the user edited it", edited, "python"))
    parts += [Output(label, as_text(result[key])) for key, label in _STREAMS.items() if result.get(key)]
    parts += other_fields("Rest of the result", _without_empty(result), _SHOWN_OF_A_RESULT)
    status, ending = ending_in(result, call.status, in_english)
    return Card("python", status, parts, title, ending)


def _without_empty(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _changes_card(tally: Mapping[str, Any]) -> Card:
    rows = []
    for file in tally["files"]:
        name = f"{file['source']} → {file['path']}" if file.get("source") else file["path"]
        rows.append([name, file["status"], file.get("added"), file.get("removed")])
    parts: list[Part] = [Table("", ["File", "Change", "Added", "Removed"], rows)]
    if tally["count"] > len(rows):
        parts.append(Remark(f"… and {tally['count'] - len(rows):,} more"))
    if tally.get("diff"):
        parts.append(Code("Diff", tally["diff"], "diff"))
    if tally.get("note"):
        parts.append(Remark(tally["note"]))
    return Card("changes", "", parts)
