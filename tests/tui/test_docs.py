"""The examples in the README and in the pages about the app and core."""

import json
import os
import re
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.config import load_config
from gentui.demo import DemoClient
from gentui.tui.shell.commands import BUILT_IN
from gentui_core import Answer, Session
from gentui_core.contract import read_chart, read_table
from gentui_core.protocol.wire import to_wire
from gentui_core.testing import ScriptedClient
from tests.packaging.workspace import INSTALL_PAGE, commands
from tests.support.driver import driving
from tests.support.events import run, tool
from tests.support.terminal import GENTUI
from tests.tui.conftest import chat

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("*/README.md")])


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def blocks(page, label):
    found = re.findall(rf"^```{label}\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if not page.parent.name.startswith(".")],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_every_link_and_test_path_leads_somewhere(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert [path for path in re.findall(r"`((?:tests|docs)/[\w./-]+)`", text) if not (ROOT / path).exists()] == []


def test_every_page_is_in_an_index():
    indexes = ROOT.glob("docs/**/README.md")
    listed = {
        index.parent / name for index in indexes for name in re.findall(r"\]\(([^)#]+)", index.read_text("utf-8"))
    }
    assert set(ROOT.glob("docs/*/*.md")) - listed == set()


def test_the_readme_installs_with_a_command_that_is_tested():
    install, *_ = blocks("../README.md", "sh")[1].splitlines()
    assert install in commands(INSTALL_PAGE)


def test_the_manual_lists_every_command():
    assert [name for name in BUILT_IN if f"`/{name}" not in read("reference/keys-and-commands.md")] == []


def test_the_commands_with_no_screen():
    path = f"{Path(GENTUI).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", blocks("guides/using.md", "sh")[-1]],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Nothing was run." in done.stdout, '"status": "success"' in done.stdout) == (0, True, True)


async def test_the_tool_contract():
    [table], [chart], [frames], [resume] = (
        map(json.loads, blocks("reference/tool-contract.md", f"json {label}"))
        for label in ("show_table", "show_chart", "run", "resume")
    )
    assert (read_table(table).rows[1], read_chart(chart).series[0].values) == (["data", 512], [1, None, 2.5])
    session = Session(ScriptedClient(frames, "ok"))
    await session.send("delete a.txt")
    assert (session.warnings, session.questions[0].editable) == ([], {"path": "a.txt"})
    session.answer(session.questions[0], Answer("approve"))
    await session.resume()
    assert to_wire(session.client.inputs[1])["resume"] == resume


async def test_the_configuration():
    targets, theme = blocks("guides/configuration.md", "toml")
    Path("my.toml").write_text(theme + targets)
    assert (load_config("my.toml", url="staging").headers, load_config("my.toml", url="local").reload) == (
        {"X-Org": "acme"},
        True,
    )
    Path("my.tcss").write_text(blocks("guides/configuration.md", "css")[0])
    async with chat(run(tool("look", {}, "ok")), config="my.toml", css="my.tcss") as ui:
        await ui.turn("go")
        await ui.see("┏━", "█ ◆ look")
        assert (ui.app.theme, ui.toasts()) == ("ocean", "")


async def test_the_plugin():
    Path("sky.py").write_text(blocks("guides/plugins.md", "python")[0])
    async with driving(GentUI(DemoClient(pace=0), plugins=["sky.py"]).build(), (100, 50)) as ui:
        await ui.turn("/brief tool")
        await ui.see("In one sentence: tool", 'Lisbon: {"sky":"clear"')
        await ui.turn("fail")
        assert (ui.toasts(), list(ui.app.session.tools)) == (": The sky plugin is on.", ["screen_size"])


async def test_the_surface():
    async with chat(run(tool("ask", {}, blocks("guides/surfaces.md", "json")[0])), "Hello.") as ui:
        await ui.turn("go")
        await ui.see("Your name", "tab surface")
        assert "!" not in ui.screen()
        ui.burst("tab", *"Ada", "enter", "enter")
        await ui.see("❯ Say hello", "name: Ada", "Hello.")


async def test_the_plugins_component():
    Path("stars.py").write_text(blocks("guides/plugins.md", "python")[1])
    rating = {"id": "root", "component": "Rating", "value": {"path": "/n"}}
    render = run(tool("render_a2ui", {"surfaceId": "s", "components": [rating], "data": {"n": 2}}))
    async with chat(render, "Well?", plugins=["stars.py"], ui_tools=True) as ui:
        await ui.turn("go")
        await ui.see("★★☆☆☆", "✓ done", "Well?")
        await ui.click("☆☆ ")
        await ui.see("★★★★☆")


def test_the_client_and_its_entry_point(tmp_path):
    [code], [declaration] = (
        blocks("reference/architecture.md", "python"),
        blocks("reference/architecture.md", "toml pyproject"),
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "HELLO\n"
    (tmp_path / "shout.py").write_text(code.replace("asyncio.run(main())", "def connect(target): return Shout()"))
    [(group, points)] = tomllib.loads(declaration)["project"]["entry-points"].items()
    (info := tmp_path / "shout-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shout\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nshout = {points['shout']}\n")
    command = [GENTUI, "run", "shout://anything", "-m", "hi"]
    assert (
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True).stdout == b"HI\n"
    )


async def test_the_picture_can_be_made():
    svg = await runpy.run_path(str(ROOT / "docs/make_screenshot.py"))["screenshot"]()
    assert "Approve" in svg and "@font-face" not in svg
