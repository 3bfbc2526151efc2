"""AG-UI's own interrupts. Only keys that the interrupt's schema lists are sent: some backends fail on any other."""

from __future__ import annotations

from typing import Any

import ag_ui.core as ag

from gentui_core.approvals.answer import Answer
from gentui_core.approvals.convention import Convention, Pause, Reply
from gentui_core.approvals.options import Option, options_of, plainest, properties_of
from gentui_core.conversation.items import Question, ToolCall
from gentui_core.errors import UsageError

# More options, or longer ones, are easier to read as a form.
MAX_CHOICES = 6
LONGEST_CHOICE = 40


class Standard(Convention):
    name = "standard"
    words: tuple[str, ...] = ("editedArgs", "command", "propose_command")

    def ask_interrupt(self, interrupt: ag.Interrupt, pause: Pause) -> list[Question]:
        return [question_for(interrupt, named_call(interrupt, pause))]

    def reply(self, questions: list[Question], into: Reply) -> None:
        """Add a resume entry for each question.

        It takes its interrupt's metadata back. AG2 refuses one without the proof that it put there.
        """
        for question in questions:
            assert question.interrupt is not None
            entry = resume_entry(question)
            if question.interrupt.metadata:
                entry["metadata"] = question.interrupt.metadata
            into.resume.append(entry)


def named_call(interrupt: ag.Interrupt, pause: Pause) -> ToolCall | None:
    """Return the call that an interrupt names, if it has a card."""
    if interrupt.tool_call_id is None:
        return None
    call = pause.conversation.calls.get(interrupt.tool_call_id)
    if call is None or call.hidden:
        return None
    return call


def question_for(interrupt: ag.Interrupt, call: ToolCall | None) -> Question:
    """Make the question for an interrupt, with the answers that its schema allows."""
    schema = interrupt.response_schema or None
    question = Question(
        id=interrupt.id,
        message=interrupt.message or "",
        call=call,
        schema=schema,
        interrupt=interrupt,
        for_widgets=True,
    )
    if call is None:
        question.message = question.message or interrupt.reason
        question.details = interrupt.metadata or None
    offer(question, options_of(schema))
    if call is not None and question.yes_or_no:
        _offer_edit(question, call)
    return question


def offer(question: Question, options: list[Option]) -> None:
    """Give a question its yes, its no and its other choices."""
    question.yes = plainest(options, "yes")
    question.no = plainest(options, "no")
    question.yes_or_no = question.yes is not None and question.no is not None
    if question.yes_or_no:
        options = [option for option in options if option is not question.yes and option is not question.no]
    fits = len(options) <= MAX_CHOICES and all(len(option.label) <= LONGEST_CHOICE for option in options)
    question.choices = options if fits else []


def resume_entry(question: Question) -> dict[str, Any]:
    """Return the entry of `resume` that carries a question's answer.

    A rejection goes as a cancel only where the backend has given no way to spell one.
    """
    answer = question.answer
    assert answer is not None and question.interrupt is not None
    if answer.decision == "cancel" or (answer.decision == "reject" and question.no is None):
        return {"interruptId": question.interrupt.id, "status": "cancelled"}
    return {"interruptId": question.interrupt.id, "status": "resolved", "payload": _payload(question, answer)}


def _payload(question: Question, answer: Answer) -> Any:
    if answer.decision == "custom":
        return answer.value
    option = question.no if answer.decision == "reject" else question.yes
    assert option is not None
    payload = option.payload
    properties = properties_of(question.schema)
    if answer.decision == "edit" and "editedArgs" in properties:
        payload["editedArgs"] = answer.value
    elif answer.decision == "edit":
        payload["command"] = answer.value["command"]
    elif answer.decision == "reject" and answer.value and option.path and "reason" in properties:
        payload.setdefault("reason", answer.value)
    return payload


def _offer_edit(question: Question, call: ToolCall) -> None:
    """Let the user change the call's arguments, or only its command, if the answer has a place for that."""
    args = call.args
    if args is None or question.yes is None or not question.yes.path:
        return
    properties = properties_of(question.schema)
    takes_command = "command" in properties or (question.schema is None and call.name == "propose_command")
    if "editedArgs" in properties:
        question.editable = args
    elif takes_command and isinstance(args.get("command"), str):
        question.editable = {"command": args["command"]}
        question.check = _check_command


def _check_command(answer: Answer) -> None:
    if answer.decision != "edit":
        return
    command = answer.value.get("command")
    if not isinstance(command, str) or not command.strip():
        # A backend may read an empty edit as none, and run the original.
        raise UsageError("The command is empty", fix="Type a command, or reject it.")
