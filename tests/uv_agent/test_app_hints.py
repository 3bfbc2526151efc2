"""What the app tells a newcomer: the keys in the palette, the hints, and the question about trust."""

from pathlib import Path

import pytest

from tests.uv_agent.harness import write
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import python
from uv_agent.config.layers import UntrustedFolder, read_layers
from uv_agent.tui import footer
from uv_agent.undo import snapshots


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("paste", "ctrl+g"),
        ("shell", "Run a shell command"),
        ("^o", "Resume an earlier thread"),
        ("reject", "In an approval"),
        ("overwrite", "ctrl+f"),
    ],
)
async def test_the_palette_finds_a_key_and_enter_opens_the_help(shop, query, row):
    async with opened() as ui:
        await ui.press("ctrl+p", *query)
        await ui.see(row)
        await ui.press("enter")
        await ui.see("─ Help ─")


async def test_a_command_comes_before_a_key_of_the_same_letter(shop):
    async with opened() as ui:
        await ui.turn("first")
        thread_id = ui.app.session.thread_id
        await ui.command("/n")
        await ui.until(lambda: ui.app.session.thread_id != thread_id)


async def test_only_a_cd_with_nothing_after_it_gets_a_hint(shop):
    async with opened() as ui:
        await ui.say("!cd .. && echo $((6 * 7))")
        await ui.see("42", "exit 0")
        await ui.until(lambda: not ui.app.chat.busy)
        assert "no lasting effect" not in ui.toasts()
        await ui.say("!cd ..")
        await ui.toast("cd has no lasting effect")


async def test_a_new_approval_is_not_covered_by_an_earlier_toast(shop, model):
    model.play(python("print(1)"))
    async with opened(approval="ask") as ui:
        ui.app.notify("An earlier toast", timeout=600)
        await ui.toast("An earlier toast")
        await ui.turn("go")
        await ui.see("Run this script?")
        assert "An earlier toast" not in ui.toasts()


async def test_the_status_line_says_working_before_its_first_tick(shop, model, monkeypatch):
    monkeypatch.setattr(footer, "SPINNER_SECONDS", 600)
    async with opened() as ui:
        await ui.turn("first")
        await ui.see("● done")
        model.play(python(WAIT))
        await ui.say("second")
        await ui.see("working")


async def test_a_renamed_large_file_is_not_called_deleted(shop, model, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 100)
    write("film.bin", "x" * 200)
    write("song.bin", "x" * 300)
    model.play(python("import os\nos.rename('film.bin', 'moved.bin')\nos.remove('song.bin')"))
    async with opened() as ui:
        await ui.turn("Tidy up")
        await ui.see("song.bin was deleted (too large)")
        assert "film.bin was" not in ui.screen()
        await ui.command("/undo", "film.bin was renamed to moved.bin (too large)", "song.bin was deleted")
        assert "was created" not in ui.screen()


def test_the_question_about_trust_shows_each_value_but_no_credential(shop):
    provider = {
        "base_url": "http://me:hunter22@127.0.0.1:9/v1",
        "api_key": "hunter22",
        "api_key_env": "OPENAI_API_KEY",
        "headers": {"X-Team": "hunter22"},
    }
    runner = {"default_uv_args": ["--with", "odd\x1b[2J"], "sandbox": "off"}
    providers = {"p": provider, "q": {"api_key_env": "sk-hunter22"}}
    write(".uv-agent/config.json", {"providers": providers, "runner": runner, "ui": {"theme": "nord"}})
    with pytest.raises(UntrustedFolder) as refusal:
        read_layers(Path.cwd())
    assert refusal.value.detail.splitlines()[1:] == [
        '  providers.p.base_url = "http://[redacted]@127.0.0.1:9/v1"',
        '  providers.p.api_key = "[redacted]"',
        '  providers.p.api_key_env = "OPENAI_API_KEY"',
        '  providers.p.headers.X-Team = "[redacted]"',
        '  providers.q.api_key_env = "[redacted]"',
        '  runner.default_uv_args = ["--with", "odd\\u001b[2J"]',
        '  runner.sandbox = "off"',
    ]


def test_the_question_about_trust_counts_the_settings_that_it_does_not_list(shop):
    write(".uv-agent/config.json", {f"key{number}": 1 for number in range(23)})
    with pytest.raises(UntrustedFolder, match="and 3 more"):
        read_layers(Path.cwd())
