"""What a script's card says: its title, what is installed, what it changed, and how a stored thread shows."""

import re
import shutil
import socket
from pathlib import Path

import pytest

from tests.uv_agent.harness import KEY, needing, write
from tests.uv_agent.model_server import Cut
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")

EDIT = f"open('cart.py', 'w').write('a = 1\\nb = 3  # {KEY}\\n')"
CREATE = "open('list.txt', 'w').write(''.join(f'item {n}\\n' for n in range(9)))"


async def test_the_description_is_the_title_and_the_ids_wait_for_the_expanded_card(model):
    calls = [{"description": "Say [b]hello\x1b\nthere", "code": "print('hi')"}, {"code": "print(2)"}]
    model.play(Say(calls=calls), Say("Done."), Cut(Say(calls=[{"description": "Count", "code": "x" * 30}]), 3, True))
    async with opened() as ui:
        await ui.turn("go")
        await ui.see("python  Say [b]hello␛ there  ✓ exit 0", "python  print(2)  ✓")
        assert "run_" not in ui.screen() and "print('hi')" not in ui.screen()
        await ui.click("Say [b]")
        await ui.see("▾ python  Say [b]", "print('hi')", " · run_")
        await ui.command("/runs", "print(2)")
        await ui.press("tab")
        await ui.see("─ Runs", "Say [b]hello")
        await ui.close()
        await ui.command("/export ../a.md")
        await ui.toast("Wrote")
        assert "exit 0\n\n> Say " in Path("../a.md").read_text(encoding="utf-8")
        await ui.say("more")
        await ui.see("python  Count  • writing")


async def test_each_script_has_its_own_diff_live_and_reopened_and_outlives_its_snapshots(agent, model):
    write("cart.py", "a = 1\nb = 2\n")
    model.play(Say(calls=[{"code": EDIT, "description": "Edit"}, {"code": CREATE, "description": "Create"}]))
    short = ["± cart.py +1 −1", "2 - b = 2", "2 + b = 3  # [redacted]", "6 + item 5", "… 3 more lines"]
    async with opened((80, 40)) as ui:
        await ui.turn("go")
        await ui.see(*short)
    thread = ui.app.session.thread_id
    async with opened((80, 40), thread=thread) as ui:
        await ui.see(*short)
        assert ui.find("python  Edit")[1] < ui.find("b = 2")[1] < ui.find("python  Create")[1] < ui.find("item 0")[1]
        assert "a = 1" not in ui.screen()
        await ui.click("python  Create")
        await ui.see("± list.txt  created +9", "9 + item 8")
        await ui.command("/runs")
        await ui.toast("No script has run")
    shutil.rmtree(agent.state / "snapshots")
    async with opened((80, 40), thread=thread) as ui:
        await ui.see("± cart.py", "± list.txt")
        await ui.until(lambda: ui.screen().count("its snapshot is gone") == 2)


async def test_the_diff_of_an_ignored_file_is_withheld(model):
    write(".gitignore", ".env\n")
    write(".env", "PASSWORD=swordfish\n")
    model.play(python("open('.env', 'a').write('A=1')", description="Set A"))
    async with opened() as ui:
        await ui.turn("go")
        await ui.click("Set A")
        await ui.see("▾ python", "± .env  not shown, since it may hold secrets")
        assert "swordfish" not in ui.screen()


async def test_a_stopped_script_keeps_its_diff_and_the_call_that_never_ran_has_none(model):
    model.play(Say(calls=[{"code": f"{CREATE}\n{WAIT}"}, {"code": "print(1)"}]))
    async with opened((80, 40)) as ui:
        await ui.say("go")
        await ui.see("│ started")
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("● stopped", "1 + item 0")
    async with opened((80, 40), thread=ui.app.session.thread_id) as ui:
        await ui.see("1 + item 0")
        assert ui.find("1 + item 0")[1] < ui.find("python  print(1)")[1]


async def test_a_card_says_what_is_being_installed(agent, model, monkeypatch, wheels):
    agent.configure(runner={"default_uv_args": ["--no-index"]})
    model.play(python(needing("pillow") + "print(1)"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.delenv("UV_OFFLINE")
        monkeypatch.setenv("UV_FIND_LINKS", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        async with opened() as ui:
            await ui.say("go")
            await ui.see("• installing pillow")
            await ui.press("ctrl+c", "ctrl+c")
            await ui.see("● stopped")
            assert "installing" not in ui.screen()


async def test_a_reopened_thread_tells_of_a_bad_ending_once(model):
    model.play(Say("Half", ending="content_filter"), Cut(Say("The start"), 2, hang=True))
    async with opened() as ui:
        await ui.turn("one")
        await ui.say("two")
        await ui.see("● The")
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("● stopped")
    async with opened(thread=ui.app.session.thread_id) as ui:
        await ui.see("filter stopped the reply", "cut short (stopped)")
        assert ui.screen().count("content_filter") == 1


async def test_a_card_has_its_own_scripts_time_and_not_that_of_the_calls_before_it(model):
    model.play(Say(calls=[{"code": "print(1)"}, {"code": "print(2)"}]))
    async with opened() as ui:
        await ui.turn("go")
        _, second = ui.app.session.conversation.calls.values()
        # As if the call had waited for ten minutes.
        second.started -= 600
        await ui.click("print(2)")
        await ui.see("▾ python")
        times = re.findall(r"exit 0 · (\S+)", ui.screen())
        assert len(times) == 2 and all(re.fullmatch(r"\d\d?(\.\d)?s|\d+ms", time) for time in times)
