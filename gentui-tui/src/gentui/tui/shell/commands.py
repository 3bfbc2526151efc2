"""The built-in slash commands. Each takes the app and the text after its name, as a plugin's does."""

from __future__ import annotations

import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from rich.segment import Segment

from gentui.background import in_background
from gentui.paths import user_path
from gentui.plugins import Command
from gentui.targets import identity
from gentui.tui.kit.draw.ink import BOLD, Ink
from gentui.tui.kit.draw.lines import BLANK, Line, indent, plain, span
from gentui.tui.kit.draw.view import LinesView
from gentui_core.conversation.items import Message
from gentui_core.errors import UsageError
from gentui_core.redact import scrub
from gentui_core.text import count

if TYPE_CHECKING:
    from gentui.tui.shell.app import GentuiApp

_MATCHES_LISTED = 1000
_KEYS = {
    "enter": "send; ctrl+j or shift+enter breaks the line",
    "↑ ↓": "earlier messages",
    "esc": "stop the run, or go back to the prompt",
    "tab": "complete a command, or go to the open question",
    "shift+tab": "go back through the cards; enter expands one",
    "pgup pgdn": "scroll; ctrl+home and ctrl+end go to the ends",
    "ctrl+c": "copy the text selected with the mouse",
    "ctrl+d": "the inspector",
    "ctrl+q": "quit",
}


def show_help(app: GentuiApp, _: str) -> None:
    commands = {f"/{name}": command.help for name, command in app.slash_commands.items()}

    def draw(width: int, ink: Ink) -> Sequence[Line]:
        lines: list[Line] = []
        for title, rows in (("Commands", commands), ("Keys", _KEYS)):
            lines += [*[BLANK] * bool(lines), Line([Segment(title, BOLD)])]
            for name, meaning in rows.items():
                lines += indent(plain(meaning, width - 15, ink.muted), span(f"{name:<12} ", ink.primary), copied=True)
        return indent(lines, Segment("  "))

    app.mount_chat(LinesView(draw, classes="help"))
    app.transcript.follow()


def new_thread(app: GentuiApp, _: str) -> None:
    app.new_thread()


async def retry(app: GentuiApp, _: str) -> None:
    (await app.started()).retry()
    app.transcript.follow()


def toggle_reasoning(app: GentuiApp, _: str) -> None:
    settings = app.transcript.settings
    settings.show_reasoning = not settings.show_reasoning
    app.request_paint()
    app.notify(f"Reasoning is {'shown' if settings.show_reasoning else 'hidden'}.")


def choose_theme(app: GentuiApp, name: str) -> None:
    from gentui.tui.kit.picker import Choice, Picker

    if name:
        app.use_theme(name)
        return
    before, themes = app.theme, app.available_themes
    choices = [Choice(name, name, "dark" if themes[name].dark else "light") for name in sorted(themes)]
    picker = Picker("Theme", choices, start=sorted(themes).index(before), preview=app.use_theme)
    app.push_screen(picker, lambda chosen: app.use_theme(chosen or before))


async def pick_thread(app: GentuiApp, query: str) -> None:
    from gentui.tui.kit.picker import Choice, Picker

    await app.started()
    store = app.threads
    choices = []
    for thread in await in_background(store.saved):
        is_open = store.journal is not None and store.journal.path == thread.path
        when = "open · " * is_open + time.strftime("%Y-%m-%d %H:%M", time.localtime(thread.changed))
        choices.append(
            Choice(thread.said[0] if thread.said else thread.path.stem, thread.path, when, " ".join(thread.said))
        )
    if not choices:
        raise UsageError("No thread is saved for this target", fix="A thread is saved from its first message on.")

    def delete(path: Path) -> bool:
        try:
            store.delete(path)
        except UsageError as refusal:
            app.refuse(refusal)
            return False
        return True

    if path := await app.push_screen_wait(Picker("Threads", choices, query=query, delete=delete)):
        await app.open_thread(path)


async def find(app: GentuiApp, query: str) -> None:
    from gentui.export import search
    from gentui.tui.kit.picker import Choice, Picker

    def matching(text: str) -> list[Choice]:
        found = islice(search(app.transcript.conversation, text), _MATCHES_LISTED)
        return [Choice(around, (item, text), label) for item, label, around in found]

    if chosen := await app.push_screen_wait(Picker("Find", matching, query=query)):
        item, text = chosen
        settings = app.transcript.settings
        settings.of(item).expanded = True
        settings.show_reasoning |= isinstance(item, Message) and item.role == "reasoning"
        app.transcript.rebuild()
        app.transcript.reveal(item, text)


def export_markdown(app: GentuiApp, name: str) -> None:
    from gentui.export import to_markdown

    default = time.strftime("gentui-%Y%m%d-%H%M%S.md")
    path = _path(name or default)
    path = path / default if path.is_dir() else path
    text = scrub(to_markdown(app.transcript.conversation, f"Conversation with {app.target}"), app.config.secrets)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}", fix=f"{error.strerror}. Give another name.") from None
    app.notify(f"Wrote {path}.")


async def save_test(app: GentuiApp, name: str) -> None:
    if not name:
        raise UsageError("Name the file", fix="Like this: /save_test tests.yaml")
    from gentui.suite.save import save_test

    app.notify(save_test(await app.started(), _path(name), identity(app.config), secrets=app.config.secrets))


def copy_reply(app: GentuiApp, _: str) -> None:
    items = reversed(app.transcript.conversation.items)
    reply = next((item.text for item in items if isinstance(item, Message) and item.role == "assistant"), None)
    if reply is None:
        raise UsageError("There is no reply to copy", fix="Send a message first.")
    app.copy_to_clipboard(reply)
    app.notify(f"Copied {count(len(reply), 'character')}.")


def _path(name: str) -> Path:
    return user_path(name.strip("\"'"))


BUILT_IN = {
    command.name: command
    for command in (
        Command("help", "the commands and keys", show_help),
        Command("new", "start a new thread", new_thread),
        Command("clear", "the same as /new", new_thread),
        Command("retry", "send the last message again", retry),
        Command("threads", "open or delete a saved thread", pick_thread),
        Command("find", "search the whole conversation", find),
        Command("copy", "copy the last reply", copy_reply),
        Command("export_md", "write the conversation to a Markdown file", export_markdown),
        Command("save_test", "turn the conversation into a test for `gentui test`", save_test),
        Command("reasoning", "show or hide the model's reasoning", toggle_reasoning),
        Command("theme", "choose a theme", choose_theme),
        Command("dev", "open or close the inspector", lambda app, _: app.action_inspect()),
        Command("quit", "leave", lambda app, _: app.exit()),
    )
}
