"""Works out what a test expects of each turn: what matters, and should hold in the next run too."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import Any

from gentui.credentials import Credentials
from gentui.suite.outcome import replies, tool_calls, without_code_fence
from gentui.suite.saving import names, patterns
from gentui.suite.saving.calls import CallPicker, Expected, call_expectations
from gentui.suite.saving.facts import FactPicker
from gentui.suite.saving.inputs import Sent
from gentui.suite.saving.notes import Notes
from gentui.suite.saving.sources import Sources, leaves
from gentui.suite.saving.turns import Turn
from gentui.suite.saving.values import ValuePicker
from gentui_core import Item, Question, ToolCall
from gentui_core.a2ui.sources import envelope_in
from gentui_core.protocol.wire import parse_json
from gentui_core.redact import REDACTED
from gentui_core.text import one_line

_ANY_REPLY = r"(?#any reply)\S"
_LONGEST_MESSAGE = 2000
_MANY_DIGITS = re.compile(r"\d{4}")


class Expectations:
    """Takes the turns in their order, since what a model was given in one it may use in the next."""

    def __init__(self, turns: list[Turn], credentials: Credentials, notes: Notes) -> None:
        self._credentials = credentials
        self._notes = notes
        self._sources = Sources()
        self._last_turn = turns[-1]
        calls = [call for turn in turns for call in tool_calls(turn.items)]
        self._acting_tools = list(dict.fromkeys(call.name for call in calls if call.name and names.acts(call)))

    def of_turn(self, turn: Turn, sent: Sent) -> dict[str, Any]:
        action = turn.message.action
        self._add_given(turn.message.text if action is None else action.filled)
        self._sources.add_given([sent.file_texts, sent.state, sent.context, sent.props])
        for question in turn.questions:
            if question.call is None:
                self._add_answer(question)
        expected_calls = self._expected_calls(turn)
        expect = call_expectations(expected_calls)
        expect.update(self._other_calls(tool_calls(turn.items)))
        if turn.has_a_failure_with_no_call:
            self._notes.warn("A sub-agent or a tool with no name failed, so this turn lets any tool fail.")
            expect["tool_errors"] = True
        self._add_questions(turn, expect)
        if turn.error is not None:
            self._notes.warn("The run failed, and the test expects it to fail again.")
            expect["error"] = self._lasting_part(turn.error.title)
        else:
            args = {call: expected.get("args") for call, expected in expected_calls.items()}
            expect.update(self._of_reply(turn, args))
        return expect

    def _expected_calls(self, turn: Turn) -> dict[ToolCall, Expected]:
        """Go through the calls in their order, so that each is judged by what the model had been given until then."""
        picker = CallPicker(self._sources, self._credentials, self._notes)
        expected = {}
        for call in tool_calls(turn.items):
            status = turn.status_of(call)
            if call.name:
                expected[call] = picker.pick(call, status)
            self._add_answer(call.question)
            # The names in a surface's JSON, such as Text and Button, are no facts.
            if not envelope_in(call.result_text or ""):
                self._sources.add_result(call, status)
        return expected

    def _add_answer(self, question: Question | None) -> None:
        if question is not None and question.answer is not None:
            self._add_given(question.answer.value)

    def _add_given(self, data: Any) -> None:
        """Add what the user wrote, and warn of an id in it that they copied from this run's results."""
        for _, value in leaves(data):
            for match in patterns.ids_in(self._credentials.scrub(str(value)[:_LONGEST_MESSAGE])):
                origin = self._sources.of_text(match[0])
                if origin is not None and origin.is_new:
                    self._notes.warn(f"The test sends {one_line(match[0])}, an id that may not exist in the next run.")
        self._sources.add_given(data)

    def _other_calls(self, calls: list[ToolCall]) -> dict[str, Any]:
        """Return the keys that fail a turn for doing more than this one did."""
        if not calls:
            return {"tools": []}
        keys: dict[str, Any] = {}
        used = {call.name for call in calls}
        if unused := [name for name in self._acting_tools if name not in used]:
            keys["not_tools"] = unused
        if any(names.acts(call) for call in calls):
            keys["max_tool_calls"] = len(calls)
            self._notes.kept("max_tool_calls", "any extra tool call fails the test, even a harmless one")
        return keys

    def _add_questions(self, turn: Turn, expect: dict[str, Any]) -> None:
        """Expect a question about each tool that had one, so that one about something else does not pass for it."""
        calls = [question.call for question in turn.questions if question.call is not None]
        tools = list(dict.fromkeys(call.name for call in calls if call.name))
        if len(turn.answers) < len(turn.questions):
            expect["asked"] = tools or True
        elif tools:
            expect["asked"] = tools
            if turn is self._last_turn:
                # `asked` lets the last turn end in a further question, such as one about a second refund.
                waiting = [{"name": name, "status": "waiting"} for name in tools]
                expect["not_tools"] = [*expect.get("not_tools", []), *waiting]

    def _of_reply(self, turn: Turn, args: dict[ToolCall, Any]) -> dict[str, Any]:
        texts = replies(_after_last_call(turn.items)) or replies(turn.items)
        if not texts:
            return {}
        data = parse_json(without_code_fence(texts[-1]))
        if isinstance(data, dict | list):
            return {"json": self._of_structured(data)}
        picker = FactPicker(self._sources, self._credentials, self._notes, args)
        if facts := picker.pick("\n".join(texts), turn.message.text):
            return {"matches": facts}
        if any(question.denied for question in turn.questions):
            self._notes.warn(
                "Any reply passes after your rejection, even one that claims success. "
                "To check what it says, add contains, not_contains or judge."
            )
        elif args or turn.questions:
            self._notes.left_out("the reply", "it repeats no fact from you or a tool, and its wording may vary")
        else:
            self._notes.warn(
                "Any reply passes, since this one repeats no fact from you or a tool. "
                "To check what it says, add contains or judge."
            )
        return {"matches": [_ANY_REPLY]}

    def _of_structured(self, data: dict[str, Any] | list[Any]) -> Any:
        """Return a partial value or, if none of its values can be expected, a schema for its shape."""
        picked = ValuePicker(self._sources, self._credentials, self._notes).pick(data, "answer")
        reads_as_a_schema = isinstance(picked, dict) and "schema" in picked
        if picked is not None and not reads_as_a_schema:
            return picked
        if isinstance(data, list):
            return {"schema": {"type": "array"}}
        keys = [key for key in data if not patterns.looks_random(key) and not self._credentials.are_in(key)]
        return {"schema": {"type": "object", "required": keys}}

    def _lasting_part(self, title: str) -> str:
        """Return the longest run of an error's words that has no id, time or credential."""
        runs = []
        words = self._credentials.scrub(title).split(" ")
        while words:
            run = list(takewhile(_will_last, words))
            runs.append(" ".join(run))
            words = words[len(run) + 1 :]
        return max(runs, key=len).strip() or self._credentials.scrub(title)


def _will_last(word: str) -> bool:
    return REDACTED not in word and not patterns.looks_random(word) and not _MANY_DIGITS.search(word)


def _after_last_call(items: list[Item]) -> list[Item]:
    """Return what follows the last call. What a model says before it, such as "Let me look", it may leave unsaid."""
    following = list(takewhile(lambda item: not isinstance(item, ToolCall), reversed(items)))
    return following[::-1]
