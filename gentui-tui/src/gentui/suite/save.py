"""Saves a conversation as a test in a suite, for `/save_test`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gentui.paths import user_path
from gentui.suite.capture import capture_turns
from gentui.suite.capture_inputs import Sent, move_shared_inputs, notes_on, opening_keys, sent_by_message
from gentui.suite.load import parse_suite
from gentui.suite.model import VERSION, Suite
from gentui.suite.nodes import read_text
from gentui.suite.write import append_yaml, has_content, insert_test, replace_file, to_yaml
from gentui.targets import address_from_identity
from gentui_core import UI_TOOLS, Message, Session, UsageError
from gentui_core.conversation.records import Record
from gentui_core.redact import REDACTED, redact_url, secret_values, secrets_in
from gentui_core.text import count, one_line

_LONGEST_NAME = 60


def save_test(
    session: Session, path: Path, target: str, *, secrets: Iterable[str] = (), records: Iterable[Record] = ()
) -> str:
    """Add the session's conversation to the suite at `path`, and return a line that says so. Raises UsageError.

    `target` is an address, or a target's `identity`. `secrets` are the connection's credentials, to be taken out
    wherever the conversation repeats them. The thread's `records` tell what the agent was given beside the messages.
    """
    if session.busy:
        raise UsageError("The agent is still working", fix="Wait for it, or stop it.")
    path = user_path(path)
    all_secrets = [*secrets, *secrets_in(target), *secret_values(session.forwarded_props)]
    all_secrets += secret_values(session.context)
    old_text = read_text(path) if path.exists() else ""
    suite = parse_suite(old_text, path) if has_content(old_text) else None
    sent = sent_by_message(records, session.conversation)

    def opening_of(message: Message) -> dict[str, Any]:
        return opening_keys(sent.get(message) or Sent(message.text), path, all_secrets)

    turns, left_out = capture_turns(session.conversation.items, all_secrets, opening_of)
    if not turns:
        raise UsageError("There is no finished turn to save", fix="Send a message first.")

    written_target = _as_written(target, path)
    name = _unused_name(one_line(turns[0].get("say") or turns[0]["attach"][0], _LONGEST_NAME), suite)
    test: dict[str, Any] = {"name": name}
    if suite is not None and written_target is not None and written_target != _as_written(suite.target, path):
        test["target"] = written_target
    if any(tool.name in session.tools for tool in UI_TOOLS):
        test["ui_tools"] = True
    test.update(move_shared_inputs(turns))
    test["turns"] = turns

    if suite is None:
        new_text = append_yaml(old_text, to_yaml(_new_suite(written_target, test)))
    else:
        new_text = insert_test(old_text, path, test)
    # A suite that could not be read back is never written.
    parse_suite(new_text, path)
    replace_file(path, new_text.encode())

    notes = [f'Saved "{name}" ({count(len(turns), "turn")}) to {path}. Run it with: gentui test {path}']
    if written_target is None:
        notes.append("Pass --target too: this one's URL holds a secret.")
    if left_out:
        notes.append(f"Left out {count(left_out, 'turn')} that a test cannot repeat.")
    if REDACTED in to_yaml(test):
        notes.append(f"A secret was replaced by {REDACTED}.")
    return " ".join([*notes, *notes_on(sent.values())])


def _as_written(target: str | None, path: Path) -> str | None:
    """Return the target as the suite at `path` should spell it, or None if there is none or it holds a secret."""
    if target is None or REDACTED in redact_url(target):
        return None
    return address_from_identity(target).relative_to(path.parent)


def _unused_name(wanted: str, suite: Suite | None) -> str:
    """Return `wanted`, with a number after it if a test of the suite already has that name."""
    if suite is None:
        return wanted
    taken = {case.name for case in suite.cases}
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})"
    return name


def _new_suite(target: str | None, test: dict[str, Any]) -> dict[str, Any]:
    suite: dict[str, Any] = {"version": VERSION}
    if target is not None:
        suite["target"] = target
    suite["tests"] = [test]
    return suite
