"""LangChain's approval middleware: one interrupt holds several actions, and wants one decision for each, in order."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from gentui_core.approvals.question import Answer, Question, Reply
from gentui_core.conversation.items import ToolCall
from gentui_core.errors import UsageError

if TYPE_CHECKING:
    from ag_ui.core import Interrupt

_DECISIONS = ["approve", "edit", "reject"]
_STOCK_DESCRIPTION = "Tool execution requires approval"


def ask(interrupt: Interrupt, value: Any, calls: list[ToolCall]) -> list[Question]:
    """Empty if `value` is not the middleware's. Takes from `calls` the ones that its questions are about."""
    actions = value.get("action_requests") if isinstance(value, dict) else None
    if not isinstance(actions, list) or not all(isinstance(action, dict) and "name" in action for action in actions):
        return []
    questions = []
    for index, action in enumerate(actions):
        name, args = action["name"], action.get("args", action.get("arguments", {}))
        call = next((call for call in calls if call.name == name and call.args == args), None)
        if call is not None:
            calls.remove(call)
        allowed = _allowed(value.get("review_configs"), name)
        description = str(action.get("description") or _STOCK_DESCRIPTION)
        questions.append(
            Question(
                id=f"{interrupt.id}/{index}",
                message=f"Run {name}?" if description.startswith(_STOCK_DESCRIPTION) else description,
                call=call,
                details=None if call else {"name": name, "args": args},
                interrupt=interrupt,
                editable=args if "edit" in allowed and isinstance(args, dict) else None,
                convention="langchain",
                check=partial(_check, name, allowed),
            )
        )
    return questions


def reply(questions: list[Question], into: Reply) -> None:
    decisions: dict[str, list[Any]] = {}
    for question in questions:
        assert question.answer is not None and question.interrupt is not None
        name = question.call.name if question.call else question.details["name"]
        decisions.setdefault(question.interrupt.id, []).append(_decision(name, question.answer))
    for id, made in decisions.items():
        into.resume.append({"interruptId": id, "status": "resolved", "payload": {"decisions": made}})


def _decision(name: str, answer: Answer) -> Any:
    if answer.decision == "custom":
        return answer.value
    if answer.decision == "approve":
        return {"type": "approve"}
    if answer.decision == "edit":
        return {"type": "edit", "edited_action": {"name": name, "args": answer.value}}
    return {"type": "reject", "message": answer.value or f"The user rejected running {name}."}


def _allowed(configs: Any, name: str) -> list[Any]:
    for config in configs if isinstance(configs, list) else ():
        if isinstance(config, dict) and config.get("action_name") == name:
            allowed = config.get("allowed_decisions")
            return allowed if isinstance(allowed, list) else _DECISIONS
    return _DECISIONS


def _check(name: str, allowed: list[Any], answer: Answer) -> None:
    """A decision of the wrong shape wedges the thread for good, so none is sent."""
    decision = _decision(name, answer)
    kind = decision.get("type") if isinstance(decision, dict) else None
    if kind not in allowed:
        kinds = ", ".join(map(str, allowed))
        raise UsageError(
            "The backend does not take this answer", fix=f'Give one decision whose "type" is one of: {kinds}.'
        )
    action = decision.get("edited_action")
    if kind == "edit" and not (isinstance(action, dict) and "name" in action and isinstance(action.get("args"), dict)):
        raise UsageError('An edit needs "edited_action"', fix='Write it as {"name": …, "args": {…}}.')
    if kind == "respond" and not isinstance(decision.get("message"), str):
        raise UsageError('A "respond" decision needs a "message"')
