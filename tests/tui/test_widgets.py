import json
from pathlib import Path

import pytest

from gentui import GentUI
from gentui.demo import DemoClient
from gentui.demo.scenes import BY_WORD
from gentui_core import Session
from gentui_core.contract import CHART_TYPES
from gentui_core.testing import check_client
from tests.support.driver import driving
from tests.support.events import event, interrupt, result, run, text, tool
from tests.tui.conftest import chat
from tests.tui.test_questions import FORM

SNAPSHOTS = Path(__file__).with_name("snapshots")
PLAN = [{"content": "Read", "status": "completed"}, {"content": "Write", "status": "in_progress"}, {"content": "Test"}]
OUTPUT = {"command": "make", "exit_code": 2, "timed_out": True, "truncated": True, "output": "cc a.c\nerror: [x]"}
PROPOSAL = {"command": "rm -r build/", "explanation": "Frees space.", "risk": "dangerous"}
SERIES = [{"name": "a", "values": [1, "3", None, 2]}, {"name": "b", "values": [2, 1, 4, 5]}]

SCENES = {
    "generic": run(
        tool("lookup", {"q": "cats"}, '"3 found"'),
        tool("fetch", {}, id="f"),
        result("f", "Timeout", rawEvent={"status": "error"}),
    ),
    "proposal": run(
        tool("propose_command", PROPOSAL, id="c"), interrupts=[interrupt("i", "c", "command", message="Run it?")]
    ),
    "output": run(tool("run_command", {}, json.dumps(OUTPUT))),
    "memory": run(tool("search_memory", {"query": "tea"}, '["green"]'), tool("search_memory", {"query": "jam"}, "[]")),
    "plan": run(tool("todo_write", {"todos": PLAN}, "ok")),
    "table": run(
        tool(
            "show_table",
            {"title": "x [/tmp]", "columns": ["a", "漢"], "rows": [[1, {"k": None}, True], [], {"a": 2.5}]},
            "ok",
        )
    ),
    "form": run(interrupts=[{"id": "i", "reason": "input", "message": "Details?", "responseSchema": FORM}]),
    "misfit": run(tool("show_chart", {"type": "radar"}, "ok"), tool("run_command", {"cmd": "echo 42"}, "42")),
    "subagent": run(
        event("SUBAGENT_STARTED", subagentRunId="s", name="scout"),
        event("ACTIVITY_SNAPSHOT", messageId="a", activityType="search", content={"page": 2}, subagentRunId="s"),
        text("Found it.", subagentRunId="s"),
        event("SUBAGENT_FINISHED", subagentRunId="s"),
    ),
    **{
        f"chart-{kind}": run(tool("show_chart", {"type": kind, "x": list("wxyz"), "series": SERIES}, "ok"))
        for kind in CHART_TYPES
    },
}


@pytest.mark.parametrize("name", SCENES)
async def test_snapshot(name):
    async with chat(SCENES[name], logo=False, welcome="", subtitle="test", size=(80, 30)) as ui:
        await ui.turn("go")
        await ui.becomes_snapshot(SNAPSHOTS / f"{name}.txt")


async def test_a_large_table_scrolls_both_ways_by_keyboard():
    rows = [[n, *(f"{letter * 20}{n}" for letter in "abcde")] for n in range(10_000)]
    async with chat(run(tool("show_table", {"columns": list("nABCDE"), "rows": rows}, "ok"))) as ui:
        await ui.turn("go")
        await ui.see("rows 1–12 of 10,000", "columns 1–3 of 6")
        await ui.press("shift+tab", "pagedown")
        await ui.see("rows 13–24")
        await ui.press("end", *["right"] * 6)
        await ui.see("e" * 20 + "9999")


async def test_the_plan_follows_the_state():
    done = event("STATE_DELTA", delta=[{"op": "replace", "path": "/plan/1/status", "value": "completed"}])
    async with chat(run(event("STATE_SNAPSHOT", snapshot={"plan": PLAN})), run(done)) as ui:
        await ui.turn("go")
        await ui.see("1 of 3 done", "▸ Write")
        await ui.turn("on")
        await ui.see("2 of 3 done", "✓ Write")
        await ui.say("/new")
        await ui.gone("Write")


async def test_a_chart_is_drawn_again_for_a_new_size():
    async with chat(SCENES["chart-line"], size=(60, 30)) as ui:
        await ui.turn("go")
        x, _ = ui.find(" z")
        await ui.pilot.resize_terminal(110, 30)
        await ui.until(lambda: " z" in ui.screen() and ui.find(" z")[0] > x + 30)


async def test_a_huge_result_shows_a_part_says_so_and_expands_to_the_end():
    output = "".join(f"line {n}\n" for n in range(50_000))
    async with chat(run(tool("run_command", {}, json.dumps({"exit_code": 0, "output": output})))) as ui:
        await ui.turn("go")
        await ui.click("the start of 50,000 lines")
        await ui.see("line 10")
        await ui.press("ctrl+end")
        await ui.see("line 49999", "exit 0")


async def test_the_demo_conforms_and_no_scene_has_a_slip():
    await check_client(DemoClient(pace=0))
    for word in [*BY_WORD, "all charts"]:
        session = Session(DemoClient(pace=0))
        status = (await session.send(word)).status
        assert (session.warnings, status == "error") == ([], word == "fail")


async def test_the_demo_tour():
    async with driving(GentUI(DemoClient(pace=0)).build(), (100, 70)) as ui:
        await ui.turn("tour")
        await ui.see("demo (scripted)", "Thought for", "node_modules", "Disk use this week", "2 of 3 done")
        await ui.answer("y")
        await ui.see("(the demo runs nothing)", "3 of 3 done")
