"""The app, in a real terminal, against each real framework."""

from tests.interop.servers import only, with_approvals
from tests.support.terminal import GENTUI, Terminal, needs_tmux

pytestmark = needs_tmux


def turn(terminal, message, wanted):
    terminal.say(message)
    terminal.see(wanted)
    terminal.until(lambda: "esc stop" not in terminal.screen())


def start_over(terminal):
    terminal.say("/new")
    terminal.see("● ready")


def test_chat(backend):
    with Terminal(GENTUI, backend.url, size=(120, 80)) as terminal:
        terminal.see("● ready")
        turn(terminal, "hello", "Hello, world!")
        turn(terminal, "count", "● 2")
        turn(terminal, "tool", "Result: 5250")
        turn(terminal, "think", "Thought it over.")
        screen = terminal.screen()
        assert ("multiply(a=125" in screen, "Thought for" in screen) == (True, backend.reasoning)
        assert "warning" not in screen and "out of its history" not in screen
        turn(terminal, "fail", "✗ The agent failed")


@with_approvals
def test_approve_reject_and_edit(backend):
    with Terminal(GENTUI, backend.url, size=(120, 80)) as terminal:
        for key, outcome, removed in (("y", *backend.after_yes("a.txt")), ("n", "KEPT", [])):
            terminal.see("● ready")
            turn(terminal, "delete", "Approve")
            assert ("Edit e" in terminal.screen(), backend.removed()) == (backend.edits, [])
            screen = terminal.screen()
            assert (screen.count("Approve y"), "◆ delete_file" in screen, "path: a.txt" in screen) == (1, True, True)
            assert "confirm_changes" not in screen and "adk_request" not in screen and "mastra" not in screen
            terminal.answer(key)
            terminal.see(outcome)
            terminal.see("✓ done" if key == "y" else "✗ rejected")
            assert backend.removed() == removed
            start_over(terminal)
        if backend.edits:
            turn(terminal, "delete", "Approve")
            terminal.answer("e")
            terminal.see("esc back")
            terminal.press("F7")
            terminal.type('{"path": "other.txt"}')
            terminal.press("C-s")
            terminal.see("DELETED")
            assert backend.removed() == ["other.txt"]


def test_two_calls_and_a_frontend_tool(backend):
    with Terminal(GENTUI, backend.url, "--ui-tools", size=(120, 80)) as terminal:
        terminal.see("● ready")
        if backend.frontend_tools:
            turn(
                terminal,
                "frontend",
                "You said: the user can" if backend.results_as_user else "Result: The user can see",
            )
        if backend.approvals and backend.parallel_calls and backend.asks_for_each_call:
            start_over(terminal)
            turn(terminal, "both", "Approve")
            terminal.answer("y")
            if backend.asks_in_turn:
                terminal.until(lambda: "Approved" in terminal.screen() and "Approve y" in terminal.screen())
                terminal.answer("y")
            else:
                terminal.see("sent when the rest are answered")
                terminal.until(terminal.button_ready)
                terminal.press("y")
            outcome, removed = backend.after_yes("a.txt", "b.txt")
            terminal.see(outcome)
            assert backend.removed() == removed


@only(lambda backend: backend.name == "llamaindex")
def test_a_result_is_typed(backend):
    with Terminal(GENTUI, backend.url, size=(80, 24)) as terminal:
        terminal.see("● ready")
        turn(terminal, "delete", "What is its result?")
        assert "Approve" not in terminal.screen()
        terminal.press("Tab")
        terminal.see("^s send")
        terminal.type("gone")
        terminal.press("C-s")
        terminal.see("You said: gone")
