"""The built-in slash commands. Each takes a Context and the text after its name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from rich.segment import Segment

from gentui.paths import user_path
from gentui.plugins import Command, registry
from gentui.targets import identity
from gentui.tui.kit.draw.ink import Ink
from gentui.tui.kit.draw.lines import Line, indent
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.shell import export_commands, file_commands, input_commands, thread_commands
from gentui.tui.shell.context import Comparing, Context
from gentui_core.conversation.items import Message
from gentui_core.errors import UsageError
from gentui_core.files.contents import readable_text

_MATCHES_LISTED = 1000


def own_commands(comparing: Comparing | None) -> dict[str, Command]:
    """The commands that are no plugin's, by name."""
    return BUILT_IN if comparing is None else {**BUILT_IN, **comparing.commands}


def command_help(comparing: Comparing | None) -> dict[str, str]:
    """What each command does, by its name. A plugin's replaces a built-in one of the same name."""
    commands = {**own_commands(comparing), **registry.commands}
    return {name: command.help for name, command in commands.items()}


def show_help(context: Context, _: str) -> None:
    from gentui.tui.shell.help import all_entries, help_lines

    entries = all_entries(context, command_help(context.comparing))

    def draw(width: int, ink: Ink) -> Sequence[Line]:
        return indent(help_lines(entries, width - 2, ink), Segment("  "))

    page = LinesView(draw, classes="help")
    context.view.add(page)
    context.view.transcript.reveal_extra(page)


def new_thread(context: Context, _: str) -> None:
    context.prompt.end_editing()
    context.view.chat.new_thread()


async def retry(context: Context, _: str) -> None:
    await context.view.chat.retry()


def reload_agent(context: Context, _: str) -> None:
    context.connection.reload()


def toggle_reasoning(context: Context, _: str) -> None:
    settings = context.view.settings
    settings.show_reasoning = not settings.show_reasoning
    context.view.request_paint()
    context.app.notify("Reasoning is shown." if settings.show_reasoning else "Reasoning is hidden.")


def toggle_raw(context: Context, _: str) -> None:
    raw = not context.view.settings.raw_replies
    context.view.show_raw_replies(raw)
    context.app.notify("Replies are shown as they were sent." if raw else "Replies are formatted.")


def choose_theme(context: Context, name: str) -> None:
    from gentui.tui.kit.picker import Choice, Picker

    app = context.app
    if name:
        app.use_theme(name)
        return
    before = app.theme
    themes = app.available_themes
    names = sorted(themes)
    choices = [Choice(name, name, "dark" if themes[name].dark else "light") for name in names]
    picker = Picker("Theme", choices, start=names.index(before), preview=app.use_theme)
    app.push_screen(picker, lambda chosen: app.use_theme(chosen or before))


async def find(context: Context, query: str) -> None:
    from gentui.search import search
    from gentui.tui.kit.picker import Choice, Picker

    view = context.view

    def matching(text: str) -> list[Choice]:
        found = islice(search(view.transcript.conversation, text), _MATCHES_LISTED)
        return [Choice(around, (item, text), label) for item, label, around in found]

    title = f"Find in {context.side.letter}" if context.side.letter else "Find"
    chosen = await context.app.push_screen_wait(Picker(title, matching, query=query))
    if chosen is None:
        return
    item, text = chosen
    view.settings.of(item).expanded = True
    if isinstance(item, Message) and item.role == "reasoning":
        view.settings.show_reasoning = True
    view.transcript.rebuild()
    view.transcript.reveal(item, text)


async def save_test(context: Context, name: str) -> None:
    if not name:
        raise UsageError("Name the file", fix="Like this: /save_test tests.yaml")
    from ag_ui.core import RunAgentInput

    from gentui.config.credentials import credentials_of
    from gentui.suite.saving.draft import draft_test
    from gentui.tui.shell.save_test_dialog import SaveTestDialog, draft_in_background

    side = context.side
    session = await side.chat.started()
    secrets = credentials_of(side.config)
    if side.launch.role is not None:
        secrets += side.launch.role.other_secrets
    requests = [entry.request for entry in side.log.entries if isinstance(entry.request, RunAgentInput)]
    make_draft = partial(
        draft_test,
        session,
        _typed_path(name),
        None if side.chat.read_only else identity(side.config),
        secrets=secrets,
        records=side.chat.log.records,
        requests=requests,
    )
    title = side.titled("Test")
    draft = await draft_in_background(context.app, title, make_draft)
    report = None if draft is None else await context.app.push_screen_wait(SaveTestDialog(title, draft))
    context.app.notify(report or "The test was not saved.")


def copy_reply(context: Context, _: str) -> None:
    for item in reversed(context.view.transcript.conversation.items):
        if isinstance(item, Message) and item.role == "assistant":
            context.app.copy_and_tell(readable_text(item))
            return
    raise UsageError("There is no reply to copy", fix="Send a message first.")


def toggle_inspector(context: Context, _: str) -> None:
    context.toggle_inspector()


def quit_app(context: Context, _: str) -> None:
    context.app.exit()


def _typed_path(name: str) -> Path:
    """The path that follows a command, which a terminal puts in quotes when a file is dropped on it."""
    return user_path(name.strip("\"'"))


BUILT_IN = {
    command.name: command
    for command in (
        Command("help", "list the commands and keys", show_help),
        Command("new", "start a new thread", new_thread),
        Command("clear", "start a new thread, as /new does", new_thread),
        Command("retry", "send the last message again", retry),
        Command("reload", "load the Python agent again", reload_agent),
        Command("threads", "open or delete a saved thread", thread_commands.pick_thread),
        Command("edit", "change an earlier message, on a new branch", thread_commands.edit),
        Command("branch", "go to the next branch of this thread", thread_commands.next_branch),
        Command("state", "edit the state that the agent shares", input_commands.edit_state),
        Command("context", "edit the context sent with each run", input_commands.edit_context),
        Command("props", "edit the forwardedProps sent with each run", input_commands.edit_props),
        Command("attach", "add a file to the next message", input_commands.attach),
        Command("detach", "remove an attached file", input_commands.detach),
        Command("files", "list the conversation's files, and save one", file_commands.files),
        Command("find", "search the whole conversation", find),
        Command("copy", "copy the last reply", copy_reply),
        Command("export", "write the conversation to a web page", export_commands.export),
        Command("export_md", "write the conversation to a Markdown file", export_commands.export_markdown),
        Command("save_test", "save the conversation as a test", save_test),
        Command("reasoning", "show or hide the model's reasoning", toggle_reasoning),
        Command("raw", "show replies as they were sent, or formatted", toggle_raw),
        Command("theme", "choose a theme", choose_theme),
        Command("dev", "open or close the inspector", toggle_inspector),
        Command("quit", "quit Gentui", quit_app),
    )
}
