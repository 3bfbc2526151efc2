"""The commands that set what the agent is given beside the messages: /state, /context, /props and /attach."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from gentui.inputs import as_props, context_from, json_or_file, strict_json
from gentui.tui.chat.typed_paths import typed_files
from gentui.tui.shell.context import Context
from gentui_core.errors import UsageError
from gentui_core.redact import REDACTED, redact
from gentui_core.text import one_line

_LONGEST_EDITED = 500_000


def edit_state(context: Context, argument: str) -> None:
    session = context.session
    if session.busy:
        raise UsageError("The agent is still working", fix="The state can be changed between runs. Ctrl+D shows it.")
    if context.prompt.editing is not None:
        fix = "A branch starts with the state that the edited message had. Send the edit, then use /state and /retry."
        raise UsageError("You are editing a message", fix=fix)

    def save(state: Any) -> None:
        session.set_state(state)
        if not session.runs:
            context.app.notify("The state is set.")

    if argument:
        save(json_or_file(argument, "The state"))
        return
    about = "The agent can change this state too. It is sent with the next run."
    _open_editor(context, "state", about, session.conversation.state, save)


def edit_props(context: Context, argument: str) -> None:
    session = context.session

    def save(props: Any) -> None:
        session.forwarded_props = as_props(props, "The props")
        context.app.notify("The props are set.")

    if argument:
        save(json_or_file(argument, "The value of the props"))
        return
    about = "Sent with each run as forwardedProps, until you quit."
    _open_editor(context, "props", about, session.forwarded_props, save, hides_secrets=True)


def edit_context(context: Context, argument: str) -> None:
    session = context.session

    def save(entries: Any) -> None:
        if not isinstance(entries, dict) or not all(isinstance(value, str) for value in entries.values()):
            fix = 'Give each description a value in quotes, as in {"customer": "u-42"}.'
            raise UsageError("The context must be a JSON object whose values are strings", fix=fix)
        session.context = entries
        context.app.notify(f"The context is: {one_line(', '.join(entries))}." if entries else "The context is empty.")

    if argument.startswith(("{", "@")):
        save(json_or_file(argument, "The context"))
    elif argument:
        save(with_entry(session.context, argument))
    else:
        about = 'A value for each description, as in {"customer": "u-42"}. Sent with each run.'
        _open_editor(context, "context", about, session.context, save, hides_secrets=True)


def attach(context: Context, argument: str) -> None:
    if not argument:
        raise UsageError("Name the file", fix="Like this: /attach photo.png. Tab completes the name.")
    context.prompt.tray.add_files(typed_files(argument.removeprefix("@")))


def detach(context: Context, name: str) -> None:
    if name:
        context.prompt.tray.remove_named(name)
    else:
        context.prompt.tray.clear()


def with_entry(entries: dict[str, str], typed: str) -> dict[str, str]:
    """Return the context with one DESCRIPTION=VALUE set, or taken out if the value is empty."""
    if "\n" in typed:
        raise UsageError("A context entry is one line", fix="For a longer value, use /context alone, and write \\n.")
    [(description, value)] = context_from([typed]).items()
    changed = {**entries, description: value}
    if not value:
        del changed[description]
    return changed


def _open_editor(
    context: Context, name: str, about: str, value: Any, save: Callable[[Any], None], *, hides_secrets: bool = False
) -> None:
    from gentui.tui.kit.draw.data import visible_json
    from gentui.tui.kit.json_dialog import JsonDialog

    def save_text(text: str) -> None:
        edited = strict_json(text, "This")
        save(_with_secrets_back(edited, value) if hides_secrets else edited)

    shown = redact(value) if hides_secrets else value
    text = visible_json(shown)
    if len(text) > _LONGEST_EDITED:
        fix = f"The editor takes {_LONGEST_EDITED:,} characters. Set it from a file: /{name} @FILE"
        raise UsageError("This is too large to edit here", fix=fix)
    if context.comparing is not None:
        about += f" This changes {context.side.letter} alone, and /{name} JSON changes both."
    context.app.push_screen(JsonDialog(context.side.titled(name.capitalize()), about, text, save_text))


def _with_secrets_back(edited: Any, original: Any) -> Any:
    """Put back each secret whose `[redacted]` the user has left in its place."""
    if edited == REDACTED:
        if original is None:
            raise UsageError(f"A {REDACTED} has been moved", fix="Put it back under its name, or type the value.")
        return original
    if isinstance(edited, dict):
        known = original if isinstance(original, dict) else {}
        return {key: _with_secrets_back(value, known.get(key)) for key, value in edited.items()}
    if isinstance(edited, list):
        by_index = dict(enumerate(original)) if isinstance(original, list) else {}
        return [_with_secrets_back(item, by_index.get(index)) for index, item in enumerate(edited)]
    return edited
