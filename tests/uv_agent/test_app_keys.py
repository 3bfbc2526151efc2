import re
import shutil
from pathlib import Path

import pytest
from textual import events

from tests.uv_agent.harness import KEY, is_dead, needing, write
from tests.uv_agent.model_server import Cut, Status
from tests.uv_agent.screens import WAIT, opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


async def test_enter_breaks_the_line_both_send_keys_send_and_escape_clears(model):
    async with opened() as ui:
        await ui.looks_like("welcome")
        ui.burst(*"a/b", "enter", *"two", "ctrl+enter")
        await ui.see("● done ")
        await ui.turn("three")
        assert model.last.said == ["a/b\ntwo", "three"]
        for keys, text in [(["up"], "three"), (["up"], "a/b\ntwo"), (["escape"], ""), (["ctrl+z"], "a/b\ntwo")]:
            await ui.press(*keys)
            await ui.until(lambda text=text: ui.text == text)


async def test_the_keys_that_open_panels(model):
    async with opened() as ui:
        await ui.turn("hello")
        for key, title in [
            ("ctrl+s", "─ Status"),
            ("ctrl+o", "─ Threads"),
            ("ctrl+p", "─ Commands"),
            ("/", "─ Commands"),
        ]:
            await ui.press(key)
            await ui.see(title)
            await ui.close()
        await ui.say("?")
        await ui.see("─ Help")
        await ui.looks_like("help")
        await ui.press("pagedown", "pagedown")
        await ui.see("/quit")
        assert len(model.requests) == 1


async def test_the_palette_filters_moves_and_gives_back_what_is_no_command():
    async with opened() as ui:
        await ui.press("/")
        await ui.looks_like("commands")
        for keys, label in [
            (["pagedown"], "/rules"),
            (["up"], "/scripts"),
            (["pageup", "down"], "/new"),
        ]:
            await ui.press(*keys)
            assert ui.app.screen.list.current.label.startswith(label)
        await ui.command("budget", "─ Context")
        await ui.close()
        ui.burst(*"/usr/bin is", "enter", *" full")
        await ui.until(lambda: ui.text == "/usr/bin is full")
        await ui.press("escape")
        await ui.say("/models")
        await ui.see("─ Models")
        await ui.close()
        await ui.say(" /stats")
        await ui.toast("Did you mean /status?")
        assert ui.text == "/stats"


async def test_selected_text_is_copied_after_a_moment():
    async with opened() as ui:
        ui.burst(*"copy me", "shift+left", "shift+left")
        await ui.toast("Copied 2 characters")
        assert (ui.app.clipboard, ui.text) == ("me", "copy me")


async def test_ctrl_c_twice_stops_the_script_and_then_twice_quits(model):
    model.play(python("import os\nopen('pid', 'w').write(str(os.getpid()))\n" + WAIT))
    async with opened() as ui:
        await ui.say("go")
        await ui.see("│ started", "running")
        await ui.say("later")
        await ui.see("queued  later")
        await ui.command("/new")
        await ui.toast("The agent is still working")
        await ui.press("ctrl+c")
        await ui.see("Ctrl+C again to stop")
        assert ui.app.session.busy
        await ui.press("ctrl+c")
        await ui.see("Stopped.", "– stopped", "1 file changed")
        await ui.until(lambda: ui.text == "later")
        assert is_dead(Path("pid").read_text()) and len(model.requests) == 1
        await ui.press("ctrl+c")
        await ui.see("Ctrl+C again to quit")
        ui.burst("ctrl+c")
        await ui.until(lambda: ui.app.return_code == 0)


async def test_a_second_ctrl_c_that_comes_after_the_turn_does_not_quit(model):
    model.play(python(WAIT))
    async with opened() as ui:
        await ui.say("go")
        await ui.see("│ started")
        await ui.press("ctrl+c")
        write("../go", "")
        await ui.see("● done")
        await ui.until(lambda: not ui.app.session.busy)
        await ui.press("ctrl+c")
        await ui.see("Ctrl+C again to quit")


async def test_a_message_typed_during_a_turn_reaches_the_next_step(model):
    model.play(python(WAIT))
    async with opened() as ui:
        await ui.say("go")
        await ui.see("│ started")
        await ui.say("and this")
        await ui.see("queued  and this")
        write("../go", "")
        await ui.see("❯ and this", "● done")
        await ui.gone("queued")
        assert [request.said for request in model.requests] == [["go"], ["go", "and this"]]


async def test_a_stop_keeps_half_a_reply_and_a_failure_says_why(model):
    model.play(Cut(Say("half a reply"), 2, hang=True), Status(401, "bad key"))
    async with opened() as ui:
        await ui.say("go")
        await ui.see("half a")
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("half a", "● stopped")
        await ui.turn("again")
        await ui.see("bad key", "● failed")


async def test_at_completes_paths():
    for name in ("src/cart.py", "src/scratch.py", "my notes.md", "node_modules/cart.js"):
        write(name, "")
    async with opened() as ui:
        ui.burst(*"see @car")
        await ui.see("@src/cart.py")
        assert "cart.js" not in ui.screen()
        ui.burst("tab", *"@notes")
        await ui.see("@my notes.md")
        ui.burst("enter", *"@src")
        await ui.see("@src/scratch.py")
        ui.burst("down", "tab", *"me@src", "enter", *"@s")
        await ui.until(lambda: ui.text == 'see @src/cart.py @"my notes.md" @src/scratch.py me@src\n@s')
        await ui.until(lambda: ui.app.query_one("Mentions").matches)
        await ui.press("escape")
        assert ui.text.endswith("@s") and not ui.app.query_one("Mentions").matches


async def test_run_cards(agent, model):
    agent.configure(runner={"max_output_bytes": 400})
    events = "from uv_agent_runtime import emit_progress\nemit_progress('half')"
    calls = [
        {"code": "for n in range(999): print(n)"},
        {"code": f"{events}\nexit('[b]no\\x1b')"},
        {"script_id": "scr_x"},
    ]
    model.play(Say("Let me see.", calls), Say("It is **fine**.", input_tokens=64_000))
    async with opened((100, 34)) as ui:
        await ui.turn("Check it")
        await ui.looks_like("runs")
        await ui.click("emit_progress('half')")
        await ui.see("from uv_agent_runtime import")
        assert ui.style_at("from uv_").color != ui.style_at("uv_agent_runtime").color
        await ui.press("ctrl+end", "shift+tab", "enter")
        await ui.see("script_id: scr_x")
        await ui.press("x")
        await ui.until(lambda: ui.text == "x")


async def test_trace_shows_what_the_model_was_sent(model):
    model.play(Say("Let me see.", [{"code": "print(6 * 7)"}]), Say("It is 42."))
    async with opened((100, 34)) as ui:
        await ui.turn("Work it out")
        await ui.command("/trace", "─ Trace", "▾ Work it out", "◆ run_python")
        await ui.press("enter")
        await ui.see("Run a Python script through uv")
        await ui.press("r")
        await ui.see("result of run_python", "It is 42.")
        await ui.press("escape")
        await ui.see("▾ Work it out")
        await ui.close()


async def test_approve_edit_and_reject(agent, model):
    write(agent.state / "scripts/scr_old.py", "print('saved')")
    model.play(
        python(needing("requests") + "print('fetch')"), python("print(1)"), Say(calls=[{"script_id": "scr_old"}])
    )
    async with opened(approval="ask") as ui:
        await ui.turn("Fetch it")
        await ui.looks_like("approval")
        await ui.say("use no packages")
        await ui.answer("n")
        await ui.see("✗ rejected", " print(1)")
        assert model.last.said[-1] == "use no packages"
        await ui.answer("y")
        await ui.see(" print('saved')")
        assert ui.app.chat.open_question.call.args == {"script_id": "scr_old"}
        await ui.answer("e")
        await ui.until(lambda: type(ui.app.focused).__name__ == "Editor")
        ui.burst(*"; print(2)", "ctrl+s")
        await ui.see("● done ")
        assert [result.get("stdout") for result in agent.results] == [None, "1\n", "saved\n2\n"]


async def test_a_question_outlives_the_app_and_ctrl_c_twice_drops_it(model):
    model.play(python("open('ran', 'w')"))
    async with opened(approval="ask") as ui:
        await ui.turn("go")
    async with opened(thread=ui.app.session.thread_id) as ui:
        await ui.see("Run this script?", "waiting for you")
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("Not answered")
        await ui.turn("never mind")
        assert "without approving" in model.last.results[0] and not Path("ran").exists()


async def test_with_enter_sends_enter_sends_and_esc_stops(agent, model):
    agent.configure(ui={"enter_sends": True})
    write("cart.py", "")
    model.play(python(WAIT))
    async with opened() as ui:
        await ui.see("enter send  ^j new line")
        ui.burst(*"one", "ctrl+j", *"two", "shift+enter", *"@car")
        await ui.see("cart.py")
        await ui.press("enter", "enter")
        await ui.see("│ started", "enter queue", "esc stop")
        assert model.last.said == ["one\ntwo\n@cart.py "]
        await ui.command("/help", "Stop the turn, clear the prompt")
        await ui.close()
        assert ui.app.chat.busy
        ui.burst(*"draft", "escape")
        await ui.see("● stopped")
        assert ui.text == "draft"
        await ui.press("escape")
        assert ui.text == ""


async def test_a_shell_command_is_shown_stored_and_told_with_the_next_message(agent, model, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")
    agent.configure(runner={"max_output_bytes": 200})
    async with opened(approval="ask", sandbox="read-only") as ui:
        ui.burst("!")
        await ui.see("run in your shell")
        await ui.turn(f"echo $TEST_MODEL_KEY {KEY} >&2; seq 9000; touch ../made; exit 3")
        await ui.see("│ 9000", "exit 3")
        assert Path("../made").exists() and not model.requests
        await ui.turn("why?")
        thread = ui.app.session.thread_id
    note, message = model.last.said
    assert "exit code was 3" in note and "<output>\n[redacted] [redacted]\n1\n" in note
    assert len(note) < 600 and message == "why?"
    assert KEY not in (agent.state / "threads" / f"{thread}.jsonl").read_text()
    async with opened((80, 40), thread=thread) as ui:
        await ui.see("❯ !echo $TEST_MODEL_KEY", "run by you", "│ 9000", "exit 3", "─ why?")


async def test_a_shell_command_streams_can_be_stopped_and_waits_for_no_turn(agent, model):
    async with opened() as ui:
        await ui.say("!echo pid $$; sleep 600")
        await ui.see("│ pid")
        pid = int(re.search(r"│ pid (\d+)", ui.screen())[1])
        await ui.say("!echo again")
        await ui.toast("The agent is still working")
        await ui.press("ctrl+c", "ctrl+c")
        await ui.see("● stopped")
        assert is_dead(pid) and ui.text == "!echo again"
        await ui.turn("")
        await ui.turn("go")
    assert "They stopped it" in model.last.said[0] and f"pid {pid}" in model.last.said[0]
    assert "<output>\nagain\n" in model.last.said[1]


async def test_only_a_bang_that_is_typed_in_the_composer_runs_anything(agent, model):
    await agent.start().send("!touch ran", {"command": "touch ran"})
    async with opened(thread="thr_test") as ui:
        await ui.press("up")
        await ui.turn("")
        ui.app.post_message(events.Paste("!touch ran"))
        await ui.until(lambda: ui.text)
        await ui.press("escape", "!", "ctrl+z", "ctrl+z")
        await ui.turn("")
        await ui.turn(" !touch ran")
        await ui.turn("![a](b.png); touch ran")
    assert model.last.said == [*["!touch ran"] * 3, " !touch ran", "![a](b.png); touch ran"]
    assert not Path("ran").exists()


async def test_a_stored_shell_command_opens(agent, model):
    shutil.copytree(Path(__file__).parent / "samples" / "v1-everyday", agent.state)
    async with opened(latest=True) as ui:
        await ui.see("❯ !echo hello", "│ hello", "exit 0")
        await ui.turn("go")
    assert "<output>\nhello\n" in model.last.said[0]


async def test_a_typed_full_width_bang_starts_a_command(model):
    async with opened() as ui:
        ui.burst("！")
        await ui.see("run in your shell")
        await ui.turn("touch made")
        await ui.see("exit 0")
        assert Path("made").exists() and not model.requests
