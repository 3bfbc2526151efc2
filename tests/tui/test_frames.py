"""A frame writes only what has changed, and leaves the terminal as a whole frame would."""

import asyncio
import random

import pytest
from textual import events
from textual.geometry import Region, Size

from gentui.tui.kit.draw.lines import plain
from gentui.tui.kit.draw.view import LinesView
from gentui.tui.kit.frames import find_uncovered
from tests.support.events import FINISHED, STARTED, text, tool
from tests.support.shown import ShownScreen
from tests.tui.conftest import chat

PIECES = [
    "word ",
    "**bold** ",
    "宽字符" * 15,
    "\n\n",
    "\n- item ",
    "\n```py\nx = 1\n",
    "\n```\n",
    "\n===\n",
    "| a |\n|-|\n",
]


def cells_in(region):
    return [(x, y) for x in region.column_range for y in region.line_range]


def random_region(rng):
    return Region(rng.randint(-3, 12), rng.randint(-3, 8), rng.randint(0, 12), rng.randint(0, 8))


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_goes_to_the_frontmost_widget_that_holds_it(seed):
    rng = random.Random(seed)
    screen = Region(0, 0, 12, 8)
    for _ in range(40):
        widgets = {name: (random_region(rng), random_region(rng)) for name in "abcdef"} | {"back": (screen, screen)}
        owners = [
            (cell, uncovered.widget)
            for uncovered in find_uncovered(widgets, screen)
            for area in uncovered.areas
            for cell in cells_in(area)
        ]
        expected = []
        for cell in cells_in(screen):
            holders = [name for name, (region, clip) in widgets.items() if cell in region and cell in clip]
            expected.append((cell, holders[0]))
        assert sorted(owners) == expected


async def is_up_to_date(ui, shown):
    await ui.until(lambda: not ui.app.view.pacer.paint_is_due)
    await ui.until(lambda: not shown.differences(), limit=5)


@pytest.mark.parametrize("seed", range(2))
async def test_the_terminal_is_up_to_date_after_any_mix_of_deltas_keys_and_toasts(seed):
    rng = random.Random(seed)
    frames = asyncio.Queue()

    async def script(input):
        while True:
            yield await frames.get()

    start, *deltas, end = text(*rng.choices(PIECES, k=48))
    async with chat(script, size=(60, 16)) as ui:
        shown = ShownScreen(ui.app)
        await ui.say("go")
        frames.put_nowait([STARTED, *tool("look", {"at": "宽"}, "ok"), start])
        disturbances = [
            lambda: ui.burst("x"),
            lambda: ui.burst("ctrl+j"),
            lambda: ui.burst("pageup"),
            lambda: ui.burst("ctrl+end"),
            lambda: ui.app.notify("宽" * rng.randint(3, 9)),
            lambda: ui.app.post_message(events.Resize(Size(57, 18), Size(57, 18))),
        ]
        rng.shuffle(disturbances)
        for first in range(0, len(deltas), 4):
            frames.put_nowait(deltas[first : first + 4])
            disturbances[first // 4 % len(disturbances)]()
            await ui.until(frames.empty)
            await is_up_to_date(ui, shown)
        frames.put_nowait([end, FINISHED])
        await ui.until(frames.empty)
        await is_up_to_date(ui, shown)


async def test_a_word_at_the_end_of_a_long_reply_writes_one_row_of_it():
    gate = asyncio.Event()
    start, first, second, _ = text("A paragraph.\n\n" * 30 + "So", " far")
    async with chat([STARTED, start, first, gate, second, asyncio.Event()]) as ui:
        shown = ShownScreen(ui.app)
        await ui.say("go")
        await ui.see("  So")
        # The views above the reply leave the window at the next paint.
        ui.app.view.request_paint()
        await ui.settle()
        await is_up_to_date(ui, shown)
        shown.written_rows.clear()
        gate.set()
        await ui.see("So far")
        await is_up_to_date(ui, shown)
        transcript_rows = set(ui.app.view.transcript.region.line_range)
        assert set().union(*shown.written_rows) & transcript_rows == {ui.find("So far")[1]}


@pytest.mark.parametrize("frame", ["border: round red", "outline: round red", "padding: 1"])
async def test_the_bottom_of_a_framed_view_moves_with_its_height(frame):
    lines = ["one"]
    view = LinesView(lambda width, ink: plain("\n".join(lines), width))
    view.set_styles(f"{frame};")
    async with chat() as ui:
        shown = ShownScreen(ui.app)
        await ui.app.view.add(view)
        for height in (4, 6, 3, 5):
            lines[:] = [f" row {number}" for number in range(height)]
            view.redraw()
            await ui.until(lambda height=height: view.size.height == height)
            await is_up_to_date(ui, shown)
        assert "row 3" in ui.screen()
