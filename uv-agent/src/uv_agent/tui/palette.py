"""The commands' names and meanings, and the picker that lists them. It can open before the engine has loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from rich.segment import Segment

from gentui.tui.chat.command_line import CommandLine
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import span
from gentui.tui.kit.picker import Choice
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

_USAGE_CELLS = 21


class _Entry(NamedTuple):
    """The value of a choice in the palette."""

    text: str
    is_command: bool = True


class Palette(FullPicker):
    """A picker whose rows show a command's name, its argument and its meaning, in columns."""

    def draw_row(self, choice: Choice, width: int, ink: Ink) -> Sequence[Segment]:
        name, _, argument = choice.label.partition(" ")
        argument = argument.ljust(_USAGE_CELLS - len(name))
        return [span(f" {name} ", ink.primary + BOLD), span(f"{argument} ", ink.muted), span(choice.detail)]


async def open_palette(
    app: SafeApp, run_command: Callable[[CommandLine], None], insert: Callable[[str], object]
) -> None:
    """Let the user choose a command, and run it. Text that is no command goes to `insert`."""

    def use(entry: _Entry | None) -> None:
        if entry is None:
            return
        if entry.is_command:
            name, _, argument = entry.text.removeprefix("/").partition(" ")
            run_command(CommandLine(name.lower(), argument.strip()))
        else:
            insert(entry.text)

    palette = Palette(app.say("Commands"), partial(_matching_choices, app.say))
    await app.push_screen(palette, use)
    palette.set_focus(palette.input)


def _matching_choices(say: Say, query: str) -> list[Choice]:
    """The command that the query names, or else those that hold its words, or else the query as plain text."""
    typed = "/" + query.lstrip().removeprefix("/")
    name, _, argument = typed.partition(" ")
    name = name.lower()
    commands: dict[str, Choice] = {}
    for usage, meaning in MEANINGS.items():
        command = usage.split()[0]
        commands[command] = Choice(say(usage), _Entry(command), say(meaning))

    if name in commands:
        named = commands.pop(name)
        if argument:
            named = Choice(typed, _Entry(typed), named.detail)
        longer_names = [choice for choice in commands.values() if choice.label.startswith(typed)]
        return [named, *longer_names]

    words = typed.removeprefix("/").casefold().split()
    found = [choice for choice in commands.values() if _holds_all(choice, words)]
    if not found:
        return [Choice(typed, _Entry(typed, is_command=False), say("Not a command: put it in the composer"))]
    # Those whose name starts with what was typed come first.
    return sorted(found, key=lambda choice: not choice.label.startswith(name))


def _holds_all(choice: Choice, words: list[str]) -> bool:
    text = f"{choice.label} {choice.detail}".casefold()
    return all(word in text for word in words)
