"""Drafts a test from a conversation, and adds it to a suite once the user has seen it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ag_ui.core import RunAgentInput

from gentui.credentials import Credentials, credentials_in
from gentui.paths import user_path
from gentui.suite.load import parse_suite
from gentui.suite.model import VERSION, Suite
from gentui.suite.nodes import read_text
from gentui.suite.outcome import tool_calls
from gentui.suite.saving.actions import SurfaceWriter
from gentui.suite.saving.expectations import Expectations
from gentui.suite.saving.inputs import InputWriter, Sent, can_hold, move_shared_inputs, sent_by_message
from gentui.suite.saving.notes import Note, Notes
from gentui.suite.saving.turns import Turn, repeatable_turns, spelled
from gentui.suite.saving.write import append_yaml, has_content, insert_test, replace_file, to_yaml
from gentui.suite.tool_results import result_of
from gentui.targets import address_from_identity
from gentui_core import UI_TOOLS, Session, UsageError
from gentui_core.conversation.entries import Surface
from gentui_core.conversation.records import Record
from gentui_core.protocol.secret_input import InputWithSecrets
from gentui_core.protocol.wire import to_json
from gentui_core.redact import REDACTED, redact_url, secrets_in
from gentui_core.text import one_line

_LONGEST_NAME = 60


@dataclass(frozen=True)
class Draft:
    """A test of which nothing is written until `save` is called."""

    path: Path
    text: str
    """The YAML to add: a whole suite if `is_new_suite`, and otherwise one item of its list of tests."""
    is_new_suite: bool
    turn_count: int
    files: dict[str, bytes]
    """The attached files, by their paths from the suite's folder."""
    notes: list[Note]

    def save(self, edited: str | None = None) -> str:
        """Write the test, or the user's version of its text, and return a line that says so.

        Raises UsageError, and then leaves nothing behind.
        """
        text = self.text if edited is None else edited.rstrip("\n") + "\n"
        # The file is read again, since it may have been edited while the draft was shown.
        old_text, old_suite = _read(self.path)
        if self.is_new_suite != (old_suite is None):
            raise UsageError(f"{self.path} has changed since this draft", fix="Use /save_test again.")
        new_text = append_yaml(old_text, text) if old_suite is None else insert_test(old_text, self.path, text)
        created: list[Path] = []
        try:
            self._write_files(created)
            # A suite that could not be read back is never written.
            suite = parse_suite(new_text, self.path)
            if old_suite is not None and len(suite.cases) <= len(old_suite.cases):
                raise UsageError("The edited text holds no test", fix="Start it with - name:, as the draft did.")
            replace_file(self.path, new_text.encode())
        except UsageError:
            _remove(created)
            raise
        return f'Saved "{suite.cases[-1].name}" to {self.path}. Run it with: gentui test {self.path}'

    def _write_files(self, created: list[Path]) -> None:
        """Write the attached files, and add to `created` each file and folder that is new, the outermost first."""
        for place, data in self.files.items():
            path = self.path.parent / place
            if not can_hold(path, data):
                raise UsageError(f"{path} has changed since this draft", fix="Use /save_test again.")
            if not path.exists():
                created += [each for each in reversed([path, *path.parents]) if not each.exists()]
                replace_file(path, data)


def draft_test(
    session: Session,
    path: Path,
    target: str | None,
    *,
    secrets: Iterable[str] = (),
    records: Iterable[Record] = (),
    requests: Iterable[RunAgentInput] = (),
) -> Draft:
    """Draft a test of the session's conversation, for the suite at `path`. Raises UsageError.

    `target` is an address, or a target's `identity`, or None for a recording. `secrets` are the connection's
    credentials, to be taken out wherever the conversation repeats them. `records` and `requests` tell what the agent
    was given beside the messages.
    """
    if session.busy:
        raise UsageError("The agent is still working", fix="Wait for it, or stop it.")
    path = user_path(path)
    old_text, suite = _read(path)
    notes = Notes()
    turns = repeatable_turns(session, notes)
    if not turns:
        raise UsageError("There is no finished turn to save", fix="Send a message first.")
    records = list(records)
    requests = list(requests)
    sent_with = sent_by_message(records, requests, session.conversation)
    sent = [sent_with.get(turn.message) or Sent("" if turn.message.action else turn.message.text) for turn in turns]
    passwords = [secret for request in requests if isinstance(request, InputWithSecrets) for secret in request.secrets]
    in_target = secrets_in(target or "")
    credentials = Credentials([*secrets, *passwords, *in_target, *_credentials_used(session, turns, sent)])

    inputs = InputWriter(path, credentials, notes)
    has_surfaces = any(isinstance(entry, Surface) for entry in session.conversation.entries)
    surfaces = SurfaceWriter(records if has_surfaces else (), credentials, notes)
    written_turns = _written_turns(turns, sent, inputs, surfaces, credentials, notes)
    test: dict[str, Any] = {"name": _name(written_turns, inputs.altered_a_file, suite)}
    written_target = _as_written(target, path)
    if target is None:
        notes.warn("The target is left out, since this conversation is a recording. Run the test with --target.")
    elif written_target is None:
        notes.warn("The target is left out, since its URL holds a secret. Run the test with --target.")
    elif suite is not None and written_target != _as_written(suite.target, path):
        test["target"] = written_target
    if any(tool.name in session.tools for tool in UI_TOOLS):
        test["ui_tools"] = True
    test["tool_errors"] = False
    test.update(move_shared_inputs(written_turns))
    test["turns"] = written_turns

    text = to_yaml(_new_suite(written_target, test) if suite is None else [test])
    if suite is not None:
        # If the suite cannot take a test, the user hears of it before they have read this one.
        insert_test(old_text, path, text)
    return Draft(path, text, suite is None, len(turns), inputs.files, _scrubbed(notes.all(), credentials))


def _read(path: Path) -> tuple[str, Suite | None]:
    text = read_text(path) if path.exists() else ""
    return text, parse_suite(text, path) if has_content(text) else None


def _remove(created: list[Path]) -> None:
    for path in reversed(created):
        if path.is_dir():
            path.rmdir()
        elif path.exists():
            path.unlink()


def _credentials_used(session: Session, turns: list[Turn], sent: list[Sent]) -> list[str]:
    """Return the credentials that have a field of their own anywhere, since a message or a reply may repeat them."""
    data: list[Any] = [session.forwarded_props, session.context]
    data += [[each.state, each.context, each.props] for each in sent]
    for turn in turns:
        data += [answer.value for answer in turn.answers]
        data += [[call.args, result_of(call)] for call in tool_calls(turn.items)]
    return list(credentials_in(data))


def _written_turns(
    turns: list[Turn],
    sent: list[Sent],
    inputs: InputWriter,
    surfaces: SurfaceWriter,
    credentials: Credentials,
    notes: Notes,
) -> list[dict[str, Any]]:
    expectations = Expectations(turns, credentials, notes)
    written_turns = []
    for number, (turn, its_inputs) in enumerate(zip(turns, sent, strict=True), start=1):
        notes.go_to_turn(number)
        written = surfaces.keys(turn.message) | inputs.keys(its_inputs)
        # With `answers`, unlike `answer`, a further question fails the test and is never approved.
        if answers := [spelled(answer, credentials.hidden(answer.value)) for answer in turn.answers]:
            written["answers"] = answers
        for key, value in written.items():
            if REDACTED in to_json(value):
                notes.warn(f"The test sends {REDACTED} in place of a credential, under {key}. Edit it first.")
        if expect := surfaces.expectations(turn.message) | expectations.of_turn(turn, its_inputs):
            written["expect"] = expect
        written_turns.append(written)
    notes.go_to_turn(0)
    return written_turns


def _name(turns: list[dict[str, Any]], altered_a_file: bool, suite: Suite | None) -> str:
    """Name the test for its first message that led to a call, or else its first.

    If it sends a placeholder, the name says so in every report.
    """
    messages = [turn for turn in turns if "press" not in turn]
    first = next((turn for turn in messages if turn.get("expect", {}).get("tools") != []), turns[0])
    wanted = one_line(first.get("say") or first.get("press") or first["attach"][0], _LONGEST_NAME)
    if altered_a_file or REDACTED in to_json(turns):
        wanted += f" (sends {REDACTED})"
    taken = set() if suite is None else {case.name for case in suite.cases}
    name = wanted
    number = 1
    while name in taken:
        number += 1
        name = f"{wanted} ({number})"
    return name


def _as_written(target: str | None, path: Path) -> str | None:
    """Return the target as the suite at `path` should spell it, or None if there is none or it holds a secret."""
    if target is None or REDACTED in redact_url(target):
        return None
    return address_from_identity(target).relative_to(path.parent)


def _new_suite(target: str | None, test: dict[str, Any]) -> dict[str, Any]:
    suite: dict[str, Any] = {"version": VERSION}
    if target is not None:
        suite["target"] = target
    suite["tests"] = [test]
    return suite


def _scrubbed(notes: list[Note], credentials: Credentials) -> list[Note]:
    return [
        replace(note, reason=credentials.scrub(note.reason), subjects=credentials.hidden(note.subjects))
        for note in notes
    ]
