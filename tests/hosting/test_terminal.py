"""A hosted agent in the app, in a real terminal."""

import os

import pytest

from tests.hosting.helpers import write
from tests.support.terminal import GENTUI, Terminal, needs_tmux

pytestmark = needs_tmux

DEBUGGED = """\
def agent(text):
    answer = 6 * 7
    breakpoint()
    print("past the breakpoint")
    return f"The answer is {answer}."
"""


def test_the_prompt_is_up_while_the_agent_loads_and_a_message_waits():
    os.mkfifo("gate")
    write("bot.py", "print('noise at import')\nopen('gate').read()\ndef agent(text): return f'echo: {text}'")
    with Terminal(GENTUI, "bot.py", size=(80, 24)) as terminal:
        terminal.see("importing bot.py")
        terminal.say("early")
        terminal.see("esc stop")
        assert "importing bot.py" in terminal.screen()
        write("gate", "")
        terminal.see("echo: early")
        terminal.see("bot.py in Gentui's environment")
        assert "noise" not in terminal.screen()
        terminal.press("C-d")
        terminal.see("Events")
        terminal.press("Right")
        terminal.type("/noise")
        terminal.see("stdout noise at import")


def test_an_import_error_is_shown_and_the_next_save_tries_again():
    write("bot.py", "import words\ndef agent(text): return words.WORD")
    write("words.py", "WORD = 1 / 0")
    with Terminal(GENTUI, "bot.py") as terminal:
        terminal.see("ZeroDivisionError")
        terminal.see("not loaded")
        assert "gentui_host" not in terminal.screen()
        write("words.py", "WORD = 'mended'")
        terminal.see("Loaded bot.py.")
        terminal.say("hi")
        terminal.see("mended")
        write("words.py", "WORD = 'by hand'")
        terminal.say("/reload")
        terminal.see("Reloaded bot.py.")
        terminal.say("hi")
        terminal.see("by hand")


def at_breakpoint(terminal):
    terminal.see("bot.py in ")
    terminal.say("go")
    terminal.see("(Pdb)")
    assert terminal.ask("alternate_on") == "0"


def test_a_breakpoint_suspends_the_app_and_continue_comes_back():
    write("bot.py", DEBUGGED)
    with Terminal(GENTUI, "bot.py") as terminal:
        at_breakpoint(terminal)
        terminal.say("print(answer + 1000)")
        terminal.see("1042")
        terminal.press("C-c")
        terminal.until(lambda: terminal.screen().count("(Pdb)") == 3)
        terminal.say("answer = 43")
        terminal.until(lambda: terminal.screen().count("(Pdb)") == 4)
        # From Python 3.13 pdb stops one line earlier, so `next` would not reach the same line in every version.
        terminal.say("until 5")
        terminal.see("past the breakpoint\n")
        terminal.say("continue")
        terminal.see("The answer is 43.")
        assert terminal.ask("alternate_on") == "1"
        terminal.press("C-q")
        assert terminal.exit_code() == 0


@pytest.mark.parametrize("keys", [("q", "Enter"), ("C-d",)])
def test_quitting_the_debugger_ends_the_run_and_not_the_app(keys):
    write("bot.py", DEBUGGED)
    with Terminal(GENTUI, "bot.py") as terminal:
        at_breakpoint(terminal)
        terminal.press(*keys)
        terminal.see("You quit the debugger")
        assert "The answer" not in terminal.screen()
        terminal.say("again")
        terminal.until(lambda: terminal.ask("alternate_on") == "0")


def test_gentui_run_has_the_debugger_too():
    write("bot.py", DEBUGGED)
    with Terminal(GENTUI, "run", "bot.py", "-m", "go") as terminal:
        terminal.see("(Pdb)")
        terminal.say("c")
        terminal.see("The answer is 42.")
        assert terminal.exit_code() == 0
