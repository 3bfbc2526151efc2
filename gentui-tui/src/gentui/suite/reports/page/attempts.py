"""What the page shows of one attempt at a test."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any

from gentui.export.entries import Call, Decision, Entry, Note, Said
from gentui.export.page.conversation import describe_entry
from gentui.export.page.figures import joined, time_text, usage_text
from gentui.export.page.trace import describe_trace
from gentui.reading.terminal import without_styles
from gentui.suite.results.format import AttemptData, CheckData, EntryData, JudgementData, SimulatedUserData, VerdictData

_VERDICT_STATUSES = {"pass": "passed", "fail": "failed", "unsure": "error"}


def describe_attempt(attempt: AttemptData) -> dict[str, Any]:
    user = attempt["simulatedUser"]
    return {
        "number": attempt["number"],
        "status": attempt["status"],
        "figures": joined([time_text(attempt["seconds"]), usage_text(attempt["usage"])]),
        "checks": [_known_keys(check, CheckData) for check in attempt["checks"]],
        "warnings": attempt["warnings"],
        "judgements": [_judgement(judgement) for judgement in attempt["judgements"]],
        "simulatedUser": None if user is None else _simulated_user(user),
        "conversation": [_describe(entry) for entry in attempt["conversation"]],
        "printed": without_styles("\n".join(attempt["printed"])),
        "trace": describe_trace(attempt["trace"]),
        "replay": attempt["recording"] and f"gentui --replay {shlex.quote(attempt['recording'])}",
    }


def _describe(data: EntryData) -> dict[str, Any]:
    if data["type"] == "message" and data.get("role") == "surface":
        # A results file has a surface as the text that the checks read.
        return {"type": "surface", "turn": data["turn"], "name": data.get("surface", ""), "text": data.get("text", "")}
    return describe_entry(_entry(data))


def _entry(data: EntryData) -> Entry:
    """Return an entry of a results file as one of an export. A reply is not formatted, since checks read it as sent."""
    place: dict[str, Any] = {"turn": data["turn"], "agent": data.get("agent", "")}
    text = data.get("text", "")
    files = tuple(data.get("files", ()))
    match data["type"]:
        case "tool":
            return Call(
                name=data.get("name", ""),
                arguments=data.get("arguments", ""),
                result=data.get("result"),
                status=data.get("status", ""),
                traceback=data.get("traceback", ""),
                files=files,
                **place,
            )
        case "question":
            answer = data.get("answer")
            if answer is None:
                return Decision(message=text, verdict="It was left open.", status="waiting", **place)
            return Decision(message=text, verdict=f"Answer: {answer}", status="", **place)
        case "notice":
            return Note(level=data.get("level", "notice"), text=text, **place)
    return Said(role=data.get("role", "message"), text=text, files=files, **place)


def _known_keys(data: Mapping[str, Any], shape: type) -> dict[str, Any]:
    """Leave out the keys that the format does not have. In a baseline, nothing has checked their values."""
    return {key: data[key] for key in shape.__annotations__ if key in data}


def _judgement(judgement: JudgementData) -> dict[str, Any]:
    figures = [time_text(judgement["seconds"]), usage_text(judgement["usage"])]
    return {
        "turn": judgement["turn"],
        "about": joined([*_model_names(judgement), *figures]),
        "verdicts": [_verdict(verdict) for verdict in judgement["verdicts"]],
        "error": judgement["error"],
        "prompt": judgement["prompt"],
        "reply": judgement["reply"],
    }


def _verdict(verdict: VerdictData) -> dict[str, Any]:
    return {**_known_keys(verdict, VerdictData), "status": _VERDICT_STATUSES[verdict["verdict"]]}


def _simulated_user(user: SimulatedUserData) -> dict[str, Any]:
    about = joined([*_model_names(user), usage_text(user["usage"])])
    return {"about": about, "goal": user["goal"], "prompt": user["prompt"]}


def _model_names(speaker: JudgementData | SimulatedUserData) -> list[str]:
    """Return the target, and the model that answered unless the target ends in its name."""
    model = speaker["model"]
    if not model or speaker["target"].endswith(f"://{model}"):
        return [speaker["target"]]
    return [speaker["target"], model]
