"""A command that the user ran with `!`: the note that tells the model, and the call as which the screen shows it."""

from __future__ import annotations

from typing import Any

from gentui_core.protocol.wire import to_json
from uv_agent.paths import new_id
from uv_agent.threads.records import Call, Note, Record, Reply, Result, User, UserCommand
from uv_agent.threads.store import StoredThread

_CALL_PREFIX = "cmd"


def note_of(command: UserCommand, plain_output: str) -> Note:
    ending = "They stopped it." if command.exit_code is None else f"Its exit code was {command.exit_code}."
    text = (
        f"The user ran this command in their own shell, outside any sandbox. {ending}\n"
        f"<command>\n{command.line}\n</command>\n<output>\n{plain_output.rstrip()}\n</output>"
    )
    return Note(text=text, command=command)


def call_of(line: str) -> Call:
    """Make the call that stands for a command. Its name and its result are those of Gentui's tool contract."""
    return Call(id=new_id(_CALL_PREFIX), name="run_command", arguments=to_json({"command": line}))


def is_user_command(call_id: str) -> bool:
    """Tell such a call from the model's by its id, since a model can call any name."""
    return call_id.startswith(f"{_CALL_PREFIX}_")


def result_of(call: Call, command: UserCommand) -> Result:
    content: dict[str, Any] = {"command": command.line, "output": command.output, "exit_code": command.exit_code}
    if command.exit_code is None:
        content["interrupted"] = True
    return Result(call_id=call.id, content=to_json(content), failed=command.exit_code != 0)


def with_commands_as_calls(thread: StoredThread) -> StoredThread:
    """Return a copy for the screen, in which each command is as it was when it ran: a message, a call and a result."""
    records: list[Record] = []
    for record in thread.records:
        if isinstance(record, Note) and record.command:
            call = call_of(record.command.line)
            records += [User(text=f"!{record.command.line}"), Reply(calls=[call]), result_of(call, record.command)]
        else:
            records.append(record)
    return StoredThread.of(thread.header, records)
