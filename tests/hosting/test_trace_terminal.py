"""Three planted faults, found in a real terminal of 80 by 24."""

import re
import shutil

from tests.hosting.environments import PROJECTS
from tests.support.terminal import GENTUI, Terminal, needs_tmux


@needs_tmux
def test_each_fault_is_within_three_keys_of_the_reply_and_is_still_there_after_a_restart(tmp_path):
    shutil.copy(PROJECTS / "planted.py", tmp_path)
    with Terminal(GENTUI, "planted.py", size=(80, 24), cwd=tmp_path) as terminal:
        terminal.see("enter send")
        terminal.say("Where is A-17?")
        terminal.see("Your order has shipped.")
        terminal.see("● done")
        terminal.press("C-d")
        terminal.until(lambda: re.search(r"◆ export_orders .* 28\.5k chars", terminal.screen()))
        terminal.until(lambda: re.search(r"● claude-sonnet-4-5 +━{10,} +\d\.\ds", terminal.screen()))
        terminal.press("Enter")
        terminal.see("Largest part: result of export_orders in message 3, 98%")
        terminal.press("t")
        terminal.see("Use this for any question about where an order is.")
        terminal.see("Internal. Do not use.")
    with Terminal(GENTUI, "planted.py", "--continue", size=(80, 24), cwd=tmp_path) as terminal:
        terminal.see("Your order has shipped.")
        terminal.press("C-d")
        terminal.see("● claude-sonnet-4-5")
        terminal.press("Enter")
        terminal.see("Be brief, and never guess.")
