"""Ctrl+P, and the one list of commands and keys that it shares with /help."""

import ast
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest
from textual.binding import Binding
from textual.dom import DOMNode

import gentui.tui
from gentui.plugins import register_command
from gentui.tui.chat.questions import offers
from gentui.tui.chat.questions.buttons import Button
from gentui.tui.shell import keys
from gentui.tui.shell.commands import BUILT_IN
from gentui.tui.shell.palette import AppPalette
from gentui_core.testing import ScriptedClient
from tests.support.events import run, tool
from tests.tui.conftest import chat, inputs
from tests.tui.test_comparing import answers, asking, side_by_side
from tests.tui.test_threads import replaying

# Where the keys of each module's classes are listed. The first prefix that fits counts.
PLACES = {
    "shell.app": [keys.ANYWHERE, keys.PROMPT, keys.REPLAY],
    "shell.player": [keys.REPLAY],
    "shell.versus.view": [keys.COMPARISON, keys.ANYWHERE, keys.PROMPT],
    "shell.versus.recordings": [keys.PROMPT],
    "shell.versus.diff_dialog": [keys.DIFF, keys.DIALOG],
    "shell.inspector.detail": [keys.OPENED_ROW],
    "shell.inspector": [keys.INSPECTOR, keys.DIALOG],
    "shell.save_test_dialog": [keys.DIALOG],
    "shell.palette": [keys.DIALOG],
    "chat.trace.detail": [keys.OPENED_ROW],
    "chat.trace": [keys.INSPECTOR],
    "chat.transcript": [keys.CARD],
    "chat.questions": [keys.QUESTION, keys.FORM],
    "chat": [keys.ANYWHERE, keys.PROMPT],
    "widgets.a2ui": [keys.SURFACE],
    "widgets": [keys.CARD],
    "kit.pastes": [keys.PROMPT],
    "kit.paste_dialog": [keys.PROMPT],
    "kit": [keys.DIALOG],
}
# These are second spellings of a listed key.
SAME_AS = {"equals_sign": "plus", "alt+enter": "shift+enter"}
MODULES = [module.name for module in pkgutil.walk_packages(gentui.tui.__path__, "gentui.tui.")]


def bound_keys(module):
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, DOMNode) and value.__module__ == module.__name__:
            yield from (binding.key for binding in Binding.make_bindings(vars(value).get("BINDINGS", [])))


def compared_keys(module):
    """The keys that a module handles itself, as in `event.key == "e"`."""
    source = Path(module.__file__).read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare) and ast.unparse(node.left) == "event.key":
            yield from (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))


def listed_keys(places):
    return {name for place in places for key in place.keys for name in key.names.split()}


def test_every_key_is_listed_where_it_works():
    everywhere = listed_keys(keys.PLACES)
    missing = []
    for name in MODULES:
        module = import_module(name)
        places = next((PLACES[start] for start in PLACES if name.startswith(f"gentui.tui.{start}")), [])
        missing += [(name, key) for key in bound_keys(module) if SAME_AS.get(key, key) not in listed_keys(places)]
        missing += [(name, key) for key in compared_keys(module) if key not in everywhere]
    # The box for a reason is uv-agent's alone.
    assert missing == [("gentui.tui.chat.questions.writer", "ctrl+enter")]

    buttons = {button.key for button in vars(offers).values() if isinstance(button, Button)}
    assert buttons - listed_keys([keys.QUESTION, keys.FORM]) == {"esc", "r"}


def test_nothing_that_answers_can_be_run_from_the_palette():
    places = (keys.QUESTION, keys.FORM, keys.SURFACE, keys.CARD)
    assert [key for place in places for key in place.keys if key.action] == []
    assert [key.names for key in keys.PROMPT.keys if key.action] == ["ctrl+n"]


async def search(ui, query):
    ui.burst("ctrl+p", *query)
    await ui.until(lambda: isinstance(ui.app.screen, AppPalette) and ui.app.screen.input.value == query)
    await ui.settle()
    return [choice.value for choice in ui.app.screen.list.entries]


async def close(ui, key="escape"):
    ui.burst(key)
    await ui.until(lambda: not ui.app.has_dialog)
    await ui.settle()


async def choose(ui, query, key="enter"):
    await search(ui, query)
    await close(ui, key)


async def test_the_palette_and_help_have_every_command_and_key():
    register_command("ping", "ask whether it is there")(lambda app, argument: None)
    async with side_by_side(ScriptedClient(), ScriptedClient(), (220, 170)) as ui:
        await ui.see("Ctrl+P", "^p commands")
        entries = await search(ui, "")
        commands = {f"/{name}" for name in (*BUILT_IN, *ui.app.versus.commands, "ping")}
        assert {entry.name for entry in entries if entry.value.key is None} == commands
        assert len(entries) == len(commands) + sum(len(place.keys) for place in keys.PLACES)
        await close(ui, "ctrl+p")
        await ui.say("/help")
        await ui.see(*(entry.meaning for entry in entries if entry.place != "replay"))
        assert "play faster" not in ui.screen()


async def test_help_opens_at_its_top():
    async with chat("Hello.") as ui:
        await ui.say("/help")
        await ui.see("Ctrl+P searches this list", "/retry")
        await ui.turn("hi")
        await ui.see("Hello.")
        await ui.press("ctrl+home")
        await ui.say("/help")
        await ui.see("Ctrl+P searches this list", "/retry")
        await ui.press("ctrl+end")
        await ui.see("close the dialog")


async def test_an_entry_is_found_by_its_name_or_by_what_it_does():
    firsts = {
        "retry": ("/retry", ""),
        "/EXPORT": ("/export", ""),
        "new line": ("ctrl+j", "prompt"),
        "copy result": ("c", "card"),
        "Ctrl-D": ("ctrl+d", ""),
        "^g": ("ctrl+g", "prompt"),
        "w": ("w", "inspector"),
        "system prompt": ("s", "opened row"),
        "dark": ("/theme", ""),
        "diff": ("/diff", "comparison"),
    }
    async with chat() as ui:
        for query, first in firsts.items():
            entry, *_ = await search(ui, query)
            assert (query, entry.name, entry.place) == (query, *first)
            await close(ui)
        assert await search(ui, "zzz") == []
        await ui.press("enter")
        await ui.see("No matches.")


async def test_enter_runs_an_entry_and_leaves_the_draft():
    pinged = []
    register_command("ping", "ask [b]whether\x1b[2J")(lambda app, argument: pinged.append(argument))
    async with chat(run(tool("look", {}, "ok"))) as ui:
        await ui.turn("go")
        ui.burst(*"my draft")
        await search(ui, "whether")
        await ui.see("ask [b]whether␛[2J", "plugin")
        await close(ui, "enter")
        await choose(ui, "/ping Some Text")
        await choose(ui, "copy result")
        await ui.toast("This key works on a card or a message. Shift+Tab")
        await choose(ui, "/side")
        await ui.toast("Start gentui with --vs TARGET.")
        await choose(ui, "ctrl+d")
        await choose(ui, "fill the screen")
        assert ui.app.inspector.is_maximized
        assert (pinged, ui.app.prompt.text, len(inputs(ui))) == (["", "Some Text"], "my draft", 1)


async def test_a_command_that_needs_an_argument_borrows_the_prompt():
    Path("notes.txt").write_text("hello")
    async with chat("ok") as ui:
        prompt = ui.app.prompt
        ui.burst(*"my draft")
        await choose(ui, "attach")
        await ui.see("/attach", "Your draft comes back")
        await ui.press("escape")
        assert prompt.text == "my draft"

        await choose(ui, "attach")
        await ui.say("missing.txt")
        await ui.toast("missing.txt")
        assert prompt.text == "/attach missing.txt"
        await choose(ui, "context", "tab")
        await ui.say("who=me")
        await ui.until(lambda: prompt.text == "my draft")
        await choose(ui, "attach")
        await ui.say("notes.txt")
        await ui.until(lambda: prompt.text == "my draft")
        await ui.gone("Your draft comes back")
        await ui.turn("")
        [sent] = inputs(ui)
        assert (sent.messages[0].content[0].text, len(sent.messages[0].content)) == ("my draft", 2)
        assert sent.context[0].value == "me"


@pytest.mark.parametrize("burst", [["y", "enter"], [*"approve", "enter"], [*"raw", "enter"], ["escape"], ["ctrl+p"]])
async def test_no_key_in_or_after_the_palette_answers_a_question(burst):
    client = asking("a.txt")
    async with side_by_side(client, asking("b.txt"), (120, 30)) as ui:
        await ui.say("clean")
        await ui.armed()
        await ui.press("tab")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Buttons" and ui.app.focused.armed)
        ui.burst("ctrl+p", *burst, "enter", "enter")
        await ui.settle()
        if ui.app.has_dialog:
            await close(ui)
        await ui.press("enter", "y", "enter")
        await ui.toast("Answer the agent first")
        assert (answers(client), ui.app.chat.open_question.answer) == ([], None)


async def test_a_replay_has_the_commands_that_only_read():
    async with replaying("gentui-0.1.9.json") as ui:
        await choose(ui, "end replay")
        await ui.see("ended", "DELETED", "^p commands")
        await choose(ui, "/new")
        await ui.toast("not in a replay")
        await ui.see("DELETED")
        await search(ui, "export_md")
        await ui.press("tab")
        await ui.until(lambda: ui.app.screen.input.value == "/export_md ")
        await ui.say("out.md")
        await ui.toast("Wrote")
        assert "DELETED" in Path("out.md").read_text(encoding="utf-8")
