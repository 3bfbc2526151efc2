"""The `gentui` command in tmux."""

import os
import signal
import threading
from pathlib import Path

from tests.support.events import STARTED, text
from tests.support.stress import reply, stress_backend
from tests.support.terminal import GENTUI, Terminal, needs_tmux

pytestmark = needs_tmux


def test_typing_from_the_first_moment_a_paste_escapes_and_quitting():
    with stress_backend() as server, Terminal(GENTUI, server.url, "--record", "all") as terminal:
        terminal.until(lambda: terminal.ask("alternate_on") == "1")
        terminal.say("escapes")
        terminal.see("ENDMARK")
        terminal.tmux("set-buffer", "turn\n1", ";", "paste-buffer", "-p")
        terminal.press("Enter")
        terminal.see("DONE1X")
        assert server.last[1]["messages"][-1]["content"] == "turn\n1"
        assert "RETITLED" not in terminal.ask("pane_title")
        terminal.press("C-q")
        assert terminal.exit_code() == 0
    with Terminal(GENTUI, "--replay", "all") as terminal:
        terminal.see("DONE1X")
        os.kill(terminal.pid, signal.SIGTERM)
        assert (terminal.exit_code(), terminal.ask("alternate_on")) == (143, "0")


def test_after_kill_9_continue_shows_all_that_was_on_screen_and_two_instances_keep_apart():
    never = threading.Event()

    def answer(request):
        return (
            [STARTED, *text("half a ", "reply")[:3], never]
            if request["messages"][-1]["content"] == "hang"
            else reply(request)
        )

    with stress_backend(answer) as server:
        with Terminal(GENTUI, server.url, "--token", "sk-kept-out") as first:
            first.see("ready")
            first.say("hang")
            first.see("half a reply")
            with Terminal(GENTUI, server.url, "--continue") as second:
                second.see("Close that one first.")
        with Terminal(GENTUI, server.url, "--continue") as again:
            again.see("The run was interrupted")
            assert "half a reply" in again.screen()
            again.say("turn 1")
            again.see("DONE1X")
        never.set()
    assert [message["content"] for message in server.last[1]["messages"]] == ["hang", "half a reply", "turn 1"]
    assert [b"sk-kept-out" in path.read_bytes() for path in Path.home().rglob("*.jsonl")] == [False]


def test_the_trust_question_is_asked_once_and_a_plugins_output_stays_off_the_screen():
    Path("gentui_plugins").mkdir()
    Path("gentui_plugins/loud.py").write_text(
        "import os\ndef setup(app):\n  os.system('echo NOISE; cat')\n  app.notify('plugged in')"
    )
    with Terminal(GENTUI, "--demo") as terminal:
        terminal.see("Trust this folder?")
        terminal.say("y")
        terminal.see("plugged in")
        assert "NOISE" not in terminal.screen()
        terminal.press("C-d")
        terminal.see("Events")
        terminal.press("Right")
        terminal.see("stdout NOISE")
    with Terminal(GENTUI, "--demo") as terminal:
        terminal.see("plugged in")
