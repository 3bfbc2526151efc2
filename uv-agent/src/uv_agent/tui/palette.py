"""The commands' names and meanings, and the picker that lists them. It can open before the engine has loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.segment import Segment

from gentui.tui.chat.command_line import CommandLine
from gentui.tui.kit.app import SafeApp
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import span
from gentui.tui.kit.picker import Choice
from uv_agent.tui.panels import FullPicker

MEANINGS = {
    "/help": "The commands and keys",
    "/new [title]": "Start a thread",
    "/threads": "Go back to a thread",
    "/clear": "Clear the screen, and start a thread",
    "/diff": "What the last turn changed",
    "/undo": "Put the files back as they were before the last turn",
    "/redo": "Reverse the last /undo",
    "/level [name]": "Choose the level, until you quit",
    "/approval [ask|auto]": "Ask before each script, or not",
    "/status": "The thread, the model and the runner",
    "/context": "The context budget, and the rules in force",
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


class Palette(FullPicker):
    def _row(self, choice: Choice, width: int, ink: Ink) -> Sequence[Segment]:
        name, _, argument = choice.label.partition(" ")
        return [
            span(f" {name} ", ink.primary + BOLD),
            span(f"{argument:<{21 - len(name)}} ", ink.muted),
            span(choice.detail),
        ]


async def open_palette(
    app: SafeApp, run_command: Callable[[CommandLine], None], insert: Callable[[str], object]
) -> None:
    """A choice's value is whether to run it, and its text."""

    def matching(query: str) -> list[Choice]:
        typed = query.lstrip().removeprefix("/")
        name, _, argument = typed.partition(" ")
        choices = [Choice(usage, (True, usage.split()[0]), app.say(meaning)) for usage, meaning in MEANINGS.items()]
        if named := next((choice for choice in choices if choice.value[1] == f"/{name.lower()}"), None):
            rest = [choice for choice in choices if choice is not named and choice.label.startswith(f"/{typed}")]
            return [Choice(f"/{typed}", (True, f"/{typed}"), named.detail) if argument else named, *rest]
        words = typed.casefold().split()
        found = [c for c in choices if all(word in f"{c.label} {c.detail}".casefold() for word in words)]
        found.sort(key=lambda choice: not choice.label.startswith(f"/{name.lower()}"))
        return found or [Choice(f"/{typed}", (False, f"/{typed}"), app.say("Not a command: put it in the composer"))]

    def chosen(value: tuple[bool, str] | None) -> None:
        if value and value[0]:
            name, _, argument = value[1][1:].partition(" ")
            run_command(CommandLine(name.lower(), argument.strip()))
        elif value:
            insert(value[1])

    palette = Palette(app.say("Commands"), matching)
    await app.push_screen(palette, chosen)
    palette.set_focus(palette.input)
