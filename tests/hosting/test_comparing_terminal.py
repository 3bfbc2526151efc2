"""Two versions of one Strands project side by side, in a real terminal."""

import re
import shutil
from pathlib import Path

from tests.hosting.environments import PROJECTS
from tests.support.terminal import GENTUI, Terminal, needs_tmux


def save_version(folder, tool, reply):
    Path(folder).mkdir(exist_ok=True)
    prompt = f"You keep the shop. Use {tool}."
    no_token = "import os\nassert 'GENTUI_TOKEN' not in os.environ"
    Path(folder, "version.py").write_text(
        f"{no_token}\nPROMPT = {prompt!r}\nTOOL = {tool!r}\nREPLY = {reply!r}\nSECONDS = 0"
    )


@needs_tmux
def test_two_versions_of_a_project_answer_and_each_reloads_alone():
    for folder, tool in (("v1", "find_order"), ("v2", "track_parcel")):
        save_version(folder, tool, f"{folder} says: {{}}")
        shutil.copy(PROJECTS / "shop.py", Path(folder, "agent.py"))
    command = (GENTUI, "v1/agent.py", "--vs", "v2/agent.py", "--reload")
    with Terminal(*command, size=(160, 45), GENTUI_TOKEN="meant-for-a") as terminal:
        terminal.see("^o side B")
        terminal.say("Where is A-17?")
        terminal.until(lambda: re.search("v1 says: Shipped.*│.*v2 says: In the depot", terminal.screen()))
        terminal.until(lambda: re.search(r"find_order vs track_parcel · .* tokens · \$\S+ vs \$", terminal.screen()))

        save_version("v2", "track_parcel", "Edited: {}")
        terminal.until(lambda: re.search("│.*Reloaded .*version.py", terminal.screen()))
        assert terminal.screen().count("Reloaded") == 1

        terminal.tmux("resize-window", "-x", "80", "-y", "24")
        terminal.until(lambda: "Reloaded" not in terminal.screen())
        terminal.say("Please refund it")
        terminal.until(lambda: re.match(" A  v1/agent.py .*waiting.* B  v2/agent.py .*waiting", terminal.screen()))
        terminal.answer("y")
        terminal.see("v1 says: Refunded.")
        terminal.answer("y")
        terminal.see("Edited: Refunded.")
        terminal.see("#2 both refund")

        terminal.press("C-r")
        terminal.see("A v1 says: Refunded.")
        terminal.see("B Edited: Refunded.")
        terminal.press("Tab")
        terminal.see("B You keep the shop. Use track_parcel.")
        terminal.press("C-q")
        assert terminal.exit_code() == 0
