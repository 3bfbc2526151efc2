"""What the page shows of one attempt at a test."""

from __future__ import annotations

from typing import Any

from gentui.suite.reports.page.figures import joined, time_text, usage_text
from gentui.suite.reports.page.trace import describe_trace
from gentui.suite.results.format import AttemptData, JudgementData, SimulatedUserData

_VERDICT_STATUSES = {"pass": "passed", "fail": "failed", "unsure": "error"}


def describe_attempt(attempt: AttemptData) -> dict[str, Any]:
    user = attempt["simulatedUser"]
    return {
        "number": attempt["number"],
        "status": attempt["status"],
        "figures": joined([time_text(attempt["seconds"]), usage_text(attempt["usage"])]),
        "checks": attempt["checks"],
        "warnings": attempt["warnings"],
        "judgements": [_judgement(judgement) for judgement in attempt["judgements"]],
        "simulatedUser": None if user is None else _simulated_user(user),
        "conversation": attempt["conversation"],
        "printed": "\n".join(attempt["printed"]),
        "trace": describe_trace(attempt["trace"]),
        "recording": attempt["recording"],
    }


def _judgement(judgement: JudgementData) -> dict[str, Any]:
    figures = [time_text(judgement["seconds"]), usage_text(judgement["usage"])]
    return {
        "turn": judgement["turn"],
        "about": joined([*_model_names(judgement), *figures]),
        "verdicts": [{**verdict, "status": _VERDICT_STATUSES[verdict["verdict"]]} for verdict in judgement["verdicts"]],
        "error": judgement["error"],
        "prompt": judgement["prompt"],
        "reply": judgement["reply"],
    }


def _simulated_user(user: SimulatedUserData) -> dict[str, Any]:
    about = joined([*_model_names(user), usage_text(user["usage"])])
    return {"about": about, "goal": user["goal"], "prompt": user["prompt"]}


def _model_names(speaker: JudgementData | SimulatedUserData) -> list[str]:
    """Return the target, and the model that answered unless the target ends in its name."""
    model = speaker["model"]
    if not model or speaker["target"].endswith(f"://{model}"):
        return [speaker["target"]]
    return [speaker["target"], model]
