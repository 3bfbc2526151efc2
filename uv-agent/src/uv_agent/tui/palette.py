"""The commands' names and meanings, and the picker that lists them. It can open before the engine has loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from gentui.tui.chat.command_line import CommandLine
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.palette import Entry, Palette, matching_entries
from uv_agent.tui.language import Say
from uv_agent.tui.panels import FullPicker

MEANINGS = {
    "/help": "List the keys and commands",
    "/new [title]": "Start a new thread",
    "/threads": "Resume an earlier thread",
    "/clear": "Start a new thread, as /new does",
    "/compact [focus]": "Summarise the thread now, to free up context",
    "/diff": "Show what the last turn changed in your files",
    "/undo": "Put the files back as they were before the last turn",
    "/redo": "Reverse the last /undo",
    "/level [name]": "Switch to another level's model, until you quit",
    "/approval [ask|auto]": "Choose whether each script needs your approval",
    "/sandbox [mode]": "Show or change where scripts may write",
    "/ps": "List the background processes, or stop one",
    "/raw": "Show replies as they were sent, or formatted again",
    "/status": "Show the thread, model, tokens, cost and disk use",
    "/context": "Show how much of the context budget is used",
    "/trace": "Show each model request, with its time and cost",
    "/export [file]": "Save the thread as a web page, or as FILE.md",
    "/runs": "Show the latest script and its output",
    "/scripts": "List the saved scripts",
    "/rules": "Show the rules from AGENTS.md files",
    "/skills": "List the skills that the model can read",
    "/skill [name]": "Read one skill",
    "/mcp": "List the MCP servers that scripts can use",
    "/models": "List the models in the config",
    "/config": "Edit settings, and see where they come from",
    "/panel": "Show how to close a panel",
    "/quit": "Quit (give the command twice)",
}


class FullPalette(Palette, FullPicker):
    """The palette as one of the full-screen panels."""

    DEFAULT_CSS = "FullPalette .frame { width: 100%; max-width: 100%; height: 100%; }"


async def open_palette(
    app: SafeApp,
    run_command: Callable[[CommandLine], None],
    insert: Callable[[str], object],
    keys: Mapping[str, Mapping[str, str]],
) -> None:
    """Let the user choose a command, and run it. A key opens /help, and text that is neither goes to `insert`.

    `keys` has each key's meaning, by the place where the key works.
    """

    def use(entry: Entry | None) -> None:
        if entry is None:
            return
        if entry.value is None:
            insert(entry.name)
        else:
            run_command(CommandLine(entry.value, entry.argument if entry.is_typed_out else ""))

    palette = FullPalette(app.say("Commands and keys"), partial(_search, app.say, _key_entries(app.say, keys)))
    await app.push_screen(palette, use)
    palette.set_focus(palette.input)


def _key_entries(say: Say, keys: Mapping[str, Mapping[str, str]]) -> list[Entry]:
    entries = []
    for place, meanings in keys.items():
        entries += [Entry(key, say(meaning), place=say(place), value="help") for key, meaning in meanings.items()]
    return entries


def _search(say: Say, keys: list[Entry], query: str) -> list[Entry]:
    """Return the commands and keys that match, each with a command's name as its value, or else the query as text."""
    # The slash that opened the palette is not in the query.
    typed = "/" + query.lstrip().removeprefix("/")
    commands = []
    for usage, meaning in MEANINGS.items():
        name, _, argument = say(usage).partition(" ")
        commands.append(Entry(name, say(meaning), argument, value=name.removeprefix("/")))
    # Commands come first, so that "n" and Enter run /new, although there is also a key n.
    found = matching_entries(commands, typed) + matching_entries(keys, typed)
    return found or [Entry(typed, say("Not a command. Enter puts it in the prompt"))]
