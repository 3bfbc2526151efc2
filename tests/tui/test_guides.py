"""The opening examples of the guides to steering, comparing, tracing, surfaces and exporting."""

import os
import shlex
import subprocess
from pathlib import Path

from gentui import GentUI
from gentui.demo import DemoClient
from tests.packaging.workspace import ROOT, blocks
from tests.support.driver import app_started_by, driving
from tests.support.terminal import GENTUI


def first_block(guide, language):
    return blocks(ROOT / "docs/guides" / guide, language)[0]


def printed_by(commands):
    path = f"{Path(GENTUI).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["sh", "-ec", commands], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def demo():
    return driving(GentUI(DemoClient(pace=0)).build(), (100, 40))


def test_steering():
    Path("agent.py").write_text(first_block("steering.md", "python"))
    assert printed_by(first_block("steering.md", "sh")) == first_block("steering.md", "text")


def test_exporting():
    printed_by(first_block("exporting.md", "sh"))
    assert "| build | 4210 | 1893 |" in Path("tour.md").read_text(encoding="utf-8")
    assert "Conversation with demo" in Path("tour.html").read_text(encoding="utf-8")


async def test_comparing():
    Path("greet.py").write_text(first_block("comparing.md", "python"))
    _, *arguments = shlex.split(first_block("comparing.md", "sh"))
    async with driving(app_started_by(*arguments), (100, 24)) as ui:
        await ui.say("hello")
        await ui.see("s vs ")  # The line that compares the times comes when both sides have answered.
        await ui.press("ctrl+r")
        await ui.see(*first_block("comparing.md", "text").splitlines())


async def test_tracing():
    async with demo() as ui:
        await ui.turn("tool")
        await ui.press("ctrl+d")
        await ui.see("▾ tool", "◈ demo", "● scripted-demo", "◆ search_memory")


async def test_surfaces():
    async with demo() as ui:
        await ui.turn("surface")
        await ui.see("Report to", "tab surface")
        ui.burst(*["tab"] * 5, "enter")
        await ui.see("❯ Schedule", "I got your values")
