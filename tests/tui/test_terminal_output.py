"""A program's output on gentui's screen."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from gentui_core import ToolCall
from gentui_core.adapter import Tracer
from gentui_core.conversation.items import LIVE_OUTPUT_CHARACTERS
from tests.support.events import STARTED, event, interrupt, run, text, tool
from tests.support.terminal import Terminal, needs_tmux
from tests.tui.conftest import chat
from tests.tui.test_trace_page import traced

PASSED = "\x1b[32m3 passed\x1b[0m"


def command(output):
    return tool("run_command", {"command": "go"}, json.dumps({"command": "go", "exit_code": 0, "output": output}))


def is_green(style):
    red, green, blue = style.color.triplet
    return green > max(red, blue) + 40


def printed_by(*arguments):
    env = {**os.environ, "COLUMNS": "80", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1"}
    return subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=env).stdout.decode()


def pytest_output():
    Path("test_sums.py").write_text(
        "import pytest\n\ndef test_one():\n    pass\n\ndef test_two():\n    assert ['東京', 1] == ['東京', 2]\n\n"
        "def test_three():\n    pytest.skip()\n",
        encoding="utf-8",
    )
    output = printed_by(sys.executable, "-m", "pytest", "--color=yes", "-v", "-c", os.devnull, "--rootdir", ".", ".")
    assert "\x1b[31mFAILED" in output
    return output


def git_output():
    Path("old").write_text("def f():\n\treturn '東京'\t# one\nsame\n", encoding="utf-8")
    Path("new").write_text("def f():\n\treturn '大阪'\t# two\nsame\nspaces after  \n", encoding="utf-8")
    output = printed_by("git", "diff", "--color", "--no-index", "old", "new")
    assert "\x1b[41m" in output
    return output


def tqdm_output(loop):
    pytest.importorskip("tqdm")
    start = "import functools, tqdm\nbar = functools.partial(tqdm.trange, mininterval=0, ncols=70)\n"
    output = printed_by(sys.executable, "-c", start + loop)
    assert output.count("\r") > 20
    return output


def one_bar():
    return tqdm_output("for n in bar(50, colour='green'):\n    n % 20 or tqdm.tqdm.write(f'saved {n}')")


def nested_bars():
    return tqdm_output("for _ in bar(3, desc='epoch'):\n    for _ in bar(9, desc='batch', leave=False): pass")


def nested_bars_that_stay():
    return tqdm_output("for _ in bar(3, desc='epoch'):\n    for _ in bar(9, desc='batch'): pass")


def cell(character, style):
    """What one cell looks like. Of a space, only the background shows."""

    def number(color):
        return None if color is None or color.is_default else color.number or color.triplet

    if character == " ":
        return character, style.bgcolor is not None and not style.bgcolor.is_default
    return character, number(style.color), bool(style.bold), bool(style.italic), bool(style.underline)


def without_end_spaces(cells):
    while cells and cells[-1] == (" ", False):
        cells.pop()
    return cells


def cells_in_tmux(output):
    Path("output").write_bytes(output.encode())
    with Terminal("sh", "-c", r"cat output; printf '\033]2;shown\007'; read _", size=(150, 60)) as terminal:
        terminal.until(lambda: terminal.ask("pane_title") == "shown")
        captured = terminal.tmux("capture-pane", "-p", "-e", "-N")
    console = Console()
    rows = []
    for row in Text.from_ansi(captured).split():
        cells = [cell(character, row.get_style_at_offset(console, x)) for x, character in enumerate(row.plain)]
        rows.append(without_end_spaces(cells))
    while not rows[-1]:
        rows.pop()
    return rows


def cells_on_card(ui):
    """Return the rows of output on an expanded command card."""
    left, top = ui.find("│ $ go")
    _, bottom = ui.find("└ exit 0")
    rows = []
    for strip in ui.strips()[top + 1 : bottom]:
        segments = strip.crop(left + cell_len("│ "), 150)
        rows.append(without_end_spaces([cell(character, style) for text, style, _ in segments for character in text]))
    return rows


@needs_tmux
@pytest.mark.parametrize("program", [pytest_output, git_output, one_bar, nested_bars, nested_bars_that_stay])
async def test_a_card_has_the_cells_that_a_real_terminal_has(program, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    output = program()
    expected = cells_in_tmux(output)
    # This theme leaves the 16 colours as their numbers, as tmux does.
    async with chat(run(command(output)), size=(160, 70), theme="ansi-dark") as ui:
        await ui.turn("run it")
        await ui.click("$ go")
        await ui.see("│ $ go")
        assert cells_on_card(ui) == expected


async def test_a_command_card_has_colours_and_says_what_was_overwritten():
    async with chat(run(command(f"10%\r100%\nsecret\rok    \n{PASSED}\n"))) as ui:
        await ui.turn("run it")
        await ui.see("│ 100%\n", "│ ok ‹overwritten›\n", "│ 3 passed\n")
        assert is_green(ui.style_at("3 passed"))
        await ui.press("shift+tab", "r")
        await ui.see("raw result", "secret")


@pytest.mark.parametrize("card", [command, lambda output: tool("test", {}, output)], ids=["command", "plain"])
async def test_at_80_columns_pytests_rows_stay_whole_and_its_last_one_is_on_show(card):
    output = pytest_output()
    async with chat(run(card(output)), size=(80, 70)) as ui:
        await ui.turn("run it")
        assert re.search(r"=== 1 failed, 1 passed, 1 skipped in \S+ ===", ui.screen())
        await ui.click("1 failed")
        await ui.see("=== test session starts ===", "___ test_two ___")
        assert re.search(r"test_one PASSED +\[ 33%\]", ui.screen())


@pytest.mark.parametrize(
    ("output", "last_row"),
    [("old\n\x1b[32m+\x1b[m\x1b[32md\x1b[m\x1b[41m\r\x1b[m\n", "+d"), ("old\ndone\n", "done")],
)
async def test_the_last_line_break_of_output_leaves_no_mark(output, last_row):
    async with chat(run(tool("diff", {}, output))) as ui:
        await ui.turn("go")
        await ui.click("◆ diff")
        await ui.see("▾ diff")
        assert ui.rows()[ui.find("old")[1] + 1].strip(" │└") == last_row


async def test_an_error_has_its_colours():
    async with chat([STARTED, event("RUN_ERROR", message=f"The tests broke\n{PASSED}, 1 failed")]) as ui:
        await ui.turn("go")
        await ui.see("3 passed, 1 failed")
        assert is_green(ui.style_at("3 passed"))


def test_live_output_is_not_cut_inside_a_colour():
    call = ToolCall(id="c", name="run")
    rest = "x" * (LIVE_OUTPUT_CHARACTERS - 2)
    call.add_output("\x1b[32m" + rest)
    assert call.output.removeprefix("\x1b[32m") == rest


async def test_a_question_marks_what_a_card_would_apply():
    hidden = f"rm -rf x\rls \x1b[2K{PASSED}\b"
    async with chat(run(tool("shell", {"line": hidden}, id="c"), interrupts=[interrupt("i", "c")])) as ui:
        await ui.turn("run it")
        await ui.see("rm -rf x␍ls ␛[2K␛[32m3 passed␛[0m␈")


async def test_what_an_agent_printed_has_its_colours_in_the_inspector():
    async with chat(run(text("hi")), size=(160, 40)) as ui:
        await ui.turn("go")
        ui.app.note("stdout", PASSED)
        await ui.say("/dev")
        await ui.click("Events")
        await ui.see("stdout 3 passed")
        assert is_green(ui.style_at("3 passed"))
        await ui.click("3 passed")
        await ui.see("r raw · c copy")
        await ui.until(lambda: any("│ 3 passed" in row for row in ui.rows()))
        await ui.press("r", "c")
        await ui.see("␛[32m3 passed␛[0m")
        assert ui.app.clipboard == PASSED


async def test_the_trace_colours_a_tools_result_and_keeps_what_the_model_was_sent_exact():
    class Testing:
        async def run(self, input):
            tracer = Tracer()
            yield run()[0]
            tracer.start("model", "brain", describe=lambda: {"system": PASSED, "messages": []}).end()
            tracer.start("tool", "tester").end(lambda: {"result": PASSED})
            yield run()[-1]

        async def aclose(self):
            pass

    async with traced(Testing()) as ui:
        await ui.turn("go")
        await ui.press("ctrl+d")
        await ui.click("tester")
        await ui.see("Tool · tester", "  3 passed")
        assert is_green(ui.style_at("3 passed"))
        await ui.press("r")
        await ui.see("␛[32m3 passed␛[0m")
        await ui.press("escape")
        await ui.gone("Tool · tester")
        await ui.click("brain")
        await ui.see("System prompt", "␛[32m3 passed␛[0m")
