"""The app, in a real terminal, against each real framework."""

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
        assert "warning" not in screen and "not in the backend's history" not in screen
        turn(terminal, "fail", "✗ The agent failed")


def test_approve_reject_and_edit(backend):
    with Terminal(GENTUI, backend.url, size=(120, 80)) as terminal:
        for key, outcome, removed in (("y", "DELETED", ["a.txt"]), ("n", "KEPT", [])):
            terminal.see("● ready")
            turn(terminal, "delete", "Approve")
            assert ("Edit e" in terminal.screen(), backend.removed()) == (backend.edits, [])
            assert "confirm_changes" not in terminal.screen()
            terminal.answer(key)
            terminal.see(outcome)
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
            turn(terminal, "frontend", "Result: The user can see the table")
        if backend.parallel_calls:
            start_over(terminal)
            turn(terminal, "both", "Approve")
            terminal.answer("y")
            terminal.see("sent when the rest are answered")
            terminal.until(terminal.button_ready)
            terminal.press("y")
            terminal.see("DELETED")
            assert backend.removed() == ["a.txt", "b.txt"]
