"""Turns a conversation into a test, and adds it to a suite."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from gentui.paths import user_path
from gentui.suite.checks import calls, replies
from gentui.suite.load import ANSWER_FORMS, parse_suite
from gentui.suite.model import VERSION
from gentui.suite.nodes import Document, read_text
from gentui.targets import address_from_identity
from gentui_core import UI_TOOLS, Answer, Item, Message, Notice, Question, Session, ToolCall, UsageError
from gentui_core.conversation.items import NOT_IN_SNAPSHOT
from gentui_core.protocol.wire import new_id
from gentui_core.redact import REDACTED, is_secret, redact, redact_url, scrub, secrets_in
from gentui_core.text import count, one_line

_LONGEST_ARGUMENT = 200
_REPLY_WORDS = 8
# An id or a time, which would be another in the next run.
_FLEETING = re.compile(r"(?=[a-f]*\d)[0-9a-f]{8}|\d\d:\d\d|\d{4}-\d\d-\d\d")


def save_test(session: Session, path: Path, target: str, *, secrets: Iterable[str] = ()) -> str:
    """Add the session's conversation to the suite at `path`, and return a line that says so. Raises UsageError.

    `secrets` are the connection's credentials, to be taken out wherever the conversation repeats them.
    """
    if session.busy:
        raise UsageError("The agent is still working", fix="Wait for it, or stop it.")
    path = user_path(path)
    hidden = [*secrets, *secrets_in(target), *_secret_values(session.forwarded_props)]
    turns, left_out = _turns(session, hidden)
    if not turns:
        raise UsageError("There is no finished turn to save", fix="Send a message first.")
    old = read_text(path) if path.exists() else ""
    suite = parse_suite(old, path) if _has_content(old) else None
    name = _unused(one_line(turns[0]["say"], 60), {case.name for case in suite.cases} if suite else set())
    where = _target(target, path)
    test: dict[str, Any] = {"name": name}
    if suite and where and where != (suite.target and _target(suite.target, path)):
        test |= where
    if any(tool.name in session.tools for tool in UI_TOOLS):
        test["ui_tools"] = True
    test["turns"] = turns
    new = _inserted(old, path, test) if suite else _joined(old, _dump({"version": VERSION, **where, "tests": [test]}))
    parse_suite(new, path)
    _replace(path, new)
    notes = [f'Saved "{name}" ({count(len(turns), "turn")}) to {path}. Run it with: gentui test {path}']
    if not where:
        notes.append("Pass --target too: this one's URL holds a secret.")
    if left_out:
        notes.append(f"Left out {count(left_out, 'turn')} that a test cannot repeat.")
    if REDACTED in _dump(test):
        notes.append(f"A secret was replaced by {REDACTED}.")
    return " ".join(notes)


def _turns(session: Session, secrets: list[str]) -> tuple[list[dict[str, Any]], int]:
    """The turns that can be repeated, and how many others there were."""
    by_turn: dict[int, list[Item]] = {}
    for item in session.conversation.items:
        by_turn.setdefault(item.turn, []).append(item)
    turns: list[dict[str, Any]] = []
    left_out, waiting = 0, False
    for items in by_turn.values():
        said = next((item for item in items if isinstance(item, Message) and item.local and item.role == "user"), None)
        if said is None or said.dropped not in ("", NOT_IN_SNAPSHOT):
            continue
        ending = items[-1] if isinstance(items[-1], Notice) else None
        if waiting or (ending and ending.kind in ("stopped", "cancelled")):
            left_out += 1
            continue
        asked = [item.question if isinstance(item, ToolCall) else item for item in items]
        questions = [question for question in asked if isinstance(question, Question)]
        answers = [_answer(question.answer) for question in questions if question.answer and not question.open]
        waiting = len(answers) < len(questions)
        turn: dict[str, Any] = {"say": said.text}
        if answers:
            turn |= {"answer": answers[0]} if len(questions) == 1 else {"answers": answers}
        expect = _expectations(items, secrets) | ({"asked": True} if questions else {})
        if ending and ending.error:
            expect["error"] = ending.error.title
        turns.append(_scrubbed(turn | {"expect": expect} if expect else turn, secrets))
    return turns, left_out


def _expectations(items: list[Item], secrets: list[str]) -> dict[str, Any]:
    def lasting(value: Any) -> bool:
        text = str(value)
        return not _FLEETING.search(text) and scrub(text, secrets) == text

    tools: list[Any] = []
    for call in filter(lambda call: call.name, calls(items)):
        args = {
            key: value
            for key, value in (call.args or {}).items()
            if isinstance(value, str | int) and len(str(value)) <= _LONGEST_ARGUMENT and lasting(value)
            if key.strip() and not is_secret(key) and not re.search(r"(^|_)id$|Id$", key)
        }
        tools.append({"name": call.name, "args": args} if args else call.name)
    # A result with no call before it has no name to expect, but does show that a tool ran.
    expect: dict[str, Any] = {"tools": tools} if tools or not calls(items) else {}
    reply = next(reversed(replies(items)), "")
    opening = re.match(rf"\S+( \S+){{0,{_REPLY_WORDS - 1}}}", reply)
    hidden = [*secrets, *(value for call in calls(items) for value in _secret_values(call.args))]
    if opening and lasting(opening[0]) and scrub(reply, hidden) == reply:
        expect["contains"] = opening[0][:_LONGEST_ARGUMENT]
    return expect


def _answer(answer: Answer) -> Any:
    value = redact(answer.value)
    if answer.decision != "custom":
        return {answer.decision: value} if value or answer.decision == "edit" else answer.decision
    unmistakable = isinstance(value, dict) and not (len(value) == 1 and next(iter(value)).lower() in ANSWER_FORMS)
    return value if unmistakable else {"payload": value}


def _secret_values(data: Any) -> list[str]:
    if not isinstance(data, dict):
        return []
    own = [value for key, value in data.items() if is_secret(key) and isinstance(value, str)]
    return own + [secret for value in data.values() for secret in _secret_values(value)]


def _scrubbed(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, secrets) for item in value]
    return scrub(value, secrets) if isinstance(value, str) else value


def _target(target: str, path: Path) -> dict[str, str]:
    """The `target` key as the suite at `path` should have it, or nothing if it cannot be written down."""
    if REDACTED in redact_url(target):
        return {}
    return {"target": address_from_identity(target).relative_to(path.parent)}


def _unused(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name} ({number})" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """PyYAML leaves bare some texts that our reader would take for more, such as 1e3 or nO."""
        bare = re.match(r"[^\W\d]", text) and text.isprintable()
        bare = bare and text.lower() not in ("yes", "no", "on", "off", "true", "false", "null")
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if bare else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def _dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def _has_content(text: str) -> bool:
    return any(line.strip()[:1] not in ("", "#") for line in text.removeprefix("\ufeff").splitlines())


def _inserted(old: str, path: Path, test: dict[str, Any]) -> str:
    """The text is added to, not dumped again, so that comments and layout stay."""
    root = Document(old, path).root
    assert root is not None
    tests = next(value for key, value in root.value if key.value.lower() == "tests")
    if not isinstance(tests, yaml.SequenceNode) or tests.flow_style:
        fix = "Start each of its tests with a dash on a new line, or save to another file."
        raise UsageError(f"Cannot add to the tests of {path}", fix=fix)
    end = tests.end_mark.index
    if end < len(old):
        end -= tests.end_mark.column
    return _joined(old[:end], textwrap.indent(_dump([test]), " " * tests.start_mark.column)) + old[end:]


def _joined(old: str, added: str) -> str:
    if old.removeprefix("\ufeff") and not old.endswith("\n"):
        added = f"\n{added}"
    return old + (added.replace("\n", "\r\n") if "\r\n" in old else added)


def _replace(path: Path, text: str) -> None:
    """A full disk or a crash leaves the old file whole."""
    real = path.resolve()
    draft = real.with_name(f".{new_id()}.tmp")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(text.encode())
            if real.exists():
                # A rename would get past a file that is read-only.
                real.open("ab").close()
                shutil.copymode(real, draft)
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}", error.strerror or "", "Choose a place that you can write to."
        ) from None
