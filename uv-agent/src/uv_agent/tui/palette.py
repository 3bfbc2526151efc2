"""The commands' names and meanings, and the picker that lists them. It can open before the engine has loaded."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gentui.tui.chat.command_line import CommandLine
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.palette import Entry, Palette, matching_entries
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker

MEANINGS = {
    "/help": "The commands and keys",
    "/new [title]": "Start a thread",
    "/threads": "Go back to a thread",
    "/clear": "Clear the screen, and start a thread",
    "/compact [focus]": "Summarise the thread now, to free up context",
    "/diff": "What the last turn changed",
    "/undo": "Put the files back as they were before the last turn",
    "/redo": "Reverse the last /undo",
    "/level [name]": "Choose the level, until you quit",
    "/approval [ask|auto]": "Ask before each script, or not",
    "/sandbox [mode]": "Where scripts may write",
    "/ps": "The background processes; stop one",
    "/raw": "Show replies as they were sent, or formatted again",
    "/status": "The thread, the model and the runner",
    "/context": "The context budget, and the rules in force",
    "/trace": "What the model was sent, the time and the cost",
    "/export [file]": "Write the thread to a web page, or to FILE.md",
    "/runs": "The latest Python run, with its output",
    "/scripts": "The saved scripts",
    "/rules": "The AGENTS.md files",
    "/skills": "The skills",
    "/skill [name]": "Read one skill",
    "/mcp": "The MCP servers that are declared",
    "/models": "The models in the config",
    "/config": "Edit settings, and see where they come from",
    "/panel": "How to close a panel",
    "/quit": "Leave, after a second /quit",
}


class FullPalette(Palette, FullPicker):
    """The palette as one of the full-screen panels."""

    DEFAULT_CSS = "FullPalette .frame { width: 100%; max-width: 100%; height: 100%; }"


async def open_palette(
    app: SafeApp, run_command: Callable[[CommandLine], None], insert: Callable[[str], object]
) -> None:
    """Let the user choose a command, and run it. Text that is no command goes to `insert`."""

    def use(entry: Entry | None) -> None:
        if entry is None:
            return
        if entry.value is None:
            insert(entry.name)
        else:
            run_command(CommandLine(entry.value, entry.argument if entry.is_typed_out else ""))

    palette = FullPalette(app.say("Commands"), partial(_search, app.say))
    await app.push_screen(palette, use)
    palette.set_focus(palette.input)


def _search(say: Say, query: str) -> list[Entry]:
    """Return the commands that match, each with its name as its value, or else the query as plain text."""
    # The slash that opened the palette is not in the query.
    typed = "/" + query.lstrip().removeprefix("/")
    commands = []
    for usage, meaning in MEANINGS.items():
        name, _, argument = say(usage).partition(" ")
        commands.append(Entry(name, say(meaning), argument, value=name.removeprefix("/")))
    return matching_entries(commands, typed) or [Entry(typed, say("Not a command: put it in the composer"))]
