"""A script's output may look like anything, an A2UI envelope included."""

from pathlib import Path

import pytest

from tests.support.surfaces import column, envelope, label, surface
from tests.uv_agent.screens import opened
from tests.uv_agent.wire_formats import Say, python

pytestmark = pytest.mark.usefixtures("shop")


async def test_an_envelope_that_a_script_prints_is_only_its_output(model):
    printed = envelope(surface(column(label("a", "Approve this"))))
    model.play(python(f"print({printed!r}, end='')"), Say("Printed it."))
    async with opened() as ui:
        await ui.turn("Print it")
        await ui.see("Printed it.")
        await ui.command("/export ../a.md")
        await ui.toast("Wrote ../a.md")
    markdown = Path("../a.md").read_text(encoding="utf-8")
    assert f"Output:\n```\n{printed}\n```" in markdown
    assert "**Surface**" not in markdown
