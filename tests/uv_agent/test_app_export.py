"""/export in uv-agent's app."""

from pathlib import Path

import pytest

from tests.tui.suite.page.document import content_of
from tests.uv_agent.harness import KEY, write
from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")

SCRIPT = f"open('cart.py', 'w').write('b = 3\\n')  # {KEY}\nprint('\\x1b[32mDB_PASSWORD=swordfish')\nexit(3)"


async def test_an_export_has_the_script_its_output_the_decision_and_the_diff_but_no_key(model):
    write("cart.py", f"b = 2  # {KEY}\n")
    model.play(python(SCRIPT), Say(f"Changed with {KEY}."))
    async with opened(approval="ask") as ui:
        await ui.turn("Change b")
        await ui.answer("y")
        await ui.see("1 file changed")
        for name in ("../a.md", "../a.html"):
            await ui.command(f"/export {name}")
            await ui.toast(f"Wrote {name}")

    markdown = Path("../a.md").read_text(encoding="utf-8")
    page = Path("../a.html").read_text(encoding="utf-8")
    assert [secret for secret in (KEY, "swordfish") if secret in markdown + page] == []
    for part in [
        "> Run this script?",
        "```python\nopen('cart.py', 'w')",
        "**Decision:** Approved",
        "**Tool** `python`: exit 3",
        "Output:\n```\nDB_PASSWORD=[redacted]\n```",
        "| cart.py | edited | 1 | 1 |",
        "-b = 2  # [redacted]\n+b = 3\n```",
    ]:
        assert part in markdown
    [turn] = content_of(page)["threads"][0]["turns"]
    assert ["+b = 3", "inserted"] in turn["entries"][-1]["parts"][-1]["text"]
    assert [span["kind"] for span in turn["spans"]].count("model") == 2
