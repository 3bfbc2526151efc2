"""LangChain's approval middleware: one interrupt holds several actions, and wants one decision for each, in order."""

from __future__ import annotations

from functools import partial
from typing import Any

import ag_ui.core as ag

from gentui_core.approvals import langgraph
from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.approvals.options import Option
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.errors import UsageError

_DECISIONS = ["approve", "edit", "reject"]
_STOCK_DESCRIPTION = "Tool execution requires approval"


class LangChain(Convention):
    name = "langchain"
    words = ("action_requests", "review_configs", "action_name", "allowed_decisions", "decisions", "edited_action")

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        value = langgraph.value_of(interrupt)
        actions = value.get("action_requests") if isinstance(value, dict) else None
        if not isinstance(actions, list):
            return []
        if not all(isinstance(action, dict) and "name" in action for action in actions):
            return []
        return [_ask(interrupt, index, action, pause) for index, action in enumerate(actions)]

    def reply(self, questions: list[Question], into: Reply) -> None:
        decisions: dict[str, list[Any]] = {}
        for question in questions:
            assert question.answer is not None and question.interrupt is not None
            name = question.call.name if question.call else question.details["name"]
            decisions.setdefault(question.interrupt.id, []).append(_decision(name, question.answer))
        for id, made in decisions.items():
            langgraph.add_entry({"interruptId": id, "status": "resolved", "payload": {"decisions": made}}, into)


def _ask(interrupt: ag.Interrupt, index: int, action: dict[str, Any], pause: Pause) -> Question:
    """Make the question for one action of an interrupt."""
    name = action["name"]
    args = action.get("args", action.get("arguments", {}))
    call = _matching_call(pause, name, args)
    pause.take(call)
    allowed = _allowed_decisions(langgraph.value_of(interrupt).get("review_configs"), name)
    return Question(
        id=f"{interrupt.id}/{index}",
        message=_own_description(action) or f"Run {name}?",
        call=call,
        details=None if call else {"name": name, "args": args},
        interrupt=interrupt,
        no=Option("reject", ("type",), "no"),
        editable=args if "edit" in allowed and isinstance(args, dict) else None,
        check=partial(_check_answer, name, allowed),
    )


def _matching_call(pause: Pause, name: str, args: Any) -> ToolCall | None:
    """Return the first open call with this name and these arguments. An action does not have its call's id."""
    for call in pause.calls:
        if not call.hidden and call.name == name and call.args == args:
            return call
    return None


def _own_description(action: dict[str, Any]) -> str:
    """Return the description that the agent's author wrote, or empty text.

    This matches LangChain's own wording, which is the only sign that LangChain filled the description in.
    """
    description = str(action.get("description") or "")
    return "" if description.startswith(_STOCK_DESCRIPTION) else description


def _decision(name: str, answer: Answer) -> Any:
    """Return the middleware's decision for an answer about the tool `name`."""
    if answer.decision == "custom":
        return answer.value
    if answer.decision == "approve":
        return {"type": "approve"}
    if answer.decision == "edit":
        return {"type": "edit", "edited_action": {"name": name, "args": answer.value}}
    return {"type": "reject", "message": answer.value or f"The user rejected running {name}."}


def _allowed_decisions(configs: Any, name: str) -> list[Any]:
    if not isinstance(configs, list):
        return _DECISIONS
    for config in configs:
        if isinstance(config, dict) and config.get("action_name") == name:
            allowed = config.get("allowed_decisions")
            return allowed if isinstance(allowed, list) else _DECISIONS
    return _DECISIONS


def _check_answer(name: str, allowed: list[Any], answer: Answer) -> None:
    """Refuse a decision of the wrong kind or shape. After one, the thread could never go on."""
    decision = _decision(name, answer)
    kind = decision.get("type") if isinstance(decision, dict) else None
    if kind not in allowed:
        kinds = ", ".join(map(str, allowed))
        raise UsageError(
            "The backend does not take this answer", fix=f'Give one decision whose "type" is one of: {kinds}.'
        )
    action = decision.get("edited_action")
    has_action = isinstance(action, dict) and "name" in action and isinstance(action.get("args"), dict)
    if kind == "edit" and not has_action:
        raise UsageError('An edit needs "edited_action"', fix='Write it as {"name": …, "args": {…}}.')
    if kind == "respond" and not isinstance(decision.get("message"), str):
        raise UsageError('A "respond" decision needs a "message"')
