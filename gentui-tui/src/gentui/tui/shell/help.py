"""The one list of commands and keys that the palette searches, and that /help shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from gentui.plugins import registry
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui.tui.kit.palette import Entry
from gentui.tui.shell import keys
from gentui.tui.shell.context import COMPARISON_COMMANDS, Context
from gentui.tui.shell.keys import Key, Place

_ARGUMENTS = {
    "threads": "[text]",
    "edit": "[N [text]]",
    "state": "[JSON]",
    "context": "[JSON]",
    "props": "[JSON]",
    "attach": "FILE",
    "detach": "[name]",
    "files": "[text]",
    "find": "[text]",
    "export": "[file]",
    "export_md": "[file]",
    "save_test": "FILE",
    "theme": "[name]",
    "diff": "[N]",
}
_KEYWORDS = {
    "help": "shortcuts",
    "new": "chat conversation reset",
    "retry": "regenerate resend",
    "reload": "restart code",
    "threads": "history resume continue sessions chats conversations",
    "edit": "fork rewind undo",
    "branch": "fork",
    "attach": "upload image picture",
    "files": "download image picture",
    "copy": "clipboard answer",
    "export": "save share html",
    "export_md": "save share",
    "save_test": "suite yaml run tests",
    "reasoning": "thinking",
    "raw": "markdown plain source",
    "theme": "colours colors dark light",
    "dev": "trace events cost tokens debug print output logs stdout",
    "quit": "exit",
    "diff": "compare versus",
    "side": "switch versus",
}
# These send nothing and leave the thread as it is.
_COMMANDS_OF_A_REPLAY = frozenset(
    {"help", "files", "find", "copy", "export", "export_md", "reasoning", "raw", "theme", "dev", "quit"}
)
_LIVE_CHAT = Place("live chat", "in a live chat, and not in a replay", "", ())
_NAME_CELLS = 18


class Use(NamedTuple):
    """The value of an Entry: what is needed to run it, or to say why that cannot be done."""

    place: Place
    is_available: bool
    """False if the app was not started in the way that the entry needs."""
    key: Key | None = None
    """None for a command."""


def all_entries(context: Context, commands: Mapping[str, str]) -> list[Entry]:
    """List every command and key. Those that the app's mode rules out come last."""
    entries = [_command_entry(context, name, meaning) for name, meaning in commands.items()]
    for name, meaning in COMPARISON_COMMANDS.items():
        if name not in commands:
            entries.append(_command_entry(context, name, meaning))
    for place in keys.PLACES:
        for key in place.keys:
            use = Use(place, _exists(context, place), key)
            keywords = f"{key.keywords} {key.names}"
            entries.append(Entry(key.label, key.meaning, place=place.name, keywords=keywords, value=use))
    return sorted(entries, key=lambda entry: not entry.value.is_available)


def help_lines(entries: Sequence[Entry], width: int, ink: Ink) -> list[Line]:
    """Draw the entries that are available, with a heading for the commands and one for each place of the keys."""
    lines = plain("Ctrl+P searches this list, and runs what you choose.", width, ink.muted)
    available = [entry for entry in entries if entry.value.is_available]
    for heading, section in groupby(available, _heading):
        lines += [BLANK, *plain(heading, width, BOLD)]
        for entry in section:
            name = span(entry.usage + " " * (_NAME_CELLS - cell_len(entry.usage)) + " ", ink.primary)
            lines += indent(plain(entry.meaning, width - cell_len(name.text), ink.muted), name, copied=True)
    return lines


def _heading(entry: Entry) -> str:
    use: Use = entry.value
    return "Commands" if use.key is None else f"Keys that work {use.place.where}"


def _command_entry(context: Context, name: str, meaning: str) -> Entry:
    if name in registry.commands:
        return Entry(f"/{name}", meaning, place="plugin", value=Use(keys.ANYWHERE, is_available=True))
    if name in COMPARISON_COMMANDS:
        place = keys.COMPARISON
    elif context.is_replay and name not in _COMMANDS_OF_A_REPLAY:
        place = _LIVE_CHAT
    else:
        place = keys.ANYWHERE
    use = Use(place, _exists(context, place))
    return Entry(f"/{name}", meaning, _ARGUMENTS.get(name, ""), place.name, _KEYWORDS.get(name, ""), value=use)


def _exists(context: Context, place: Place) -> bool:
    """Whether the app has this place, in the way that it was started."""
    if place in (keys.COMPARISON, keys.DIFF):
        return context.comparing is not None
    if place is keys.REPLAY:
        return context.is_replay
    if place in (_LIVE_CHAT, keys.PROMPT, keys.QUESTION, keys.FORM):
        return not context.is_replay
    return True
