"""A test saved in the app passes an agent whose wording varies, and fails one that is broken."""

import json
from pathlib import Path

from tests.hosting.environments import make_project
from tests.hosting.helpers import gentui
from tests.support.driver import app_started_by, driving

BROKEN = {
    "another_amount": "99999",
    "another_order": "A-10011",
    "no_approval": "nothing was asked",
    "throwing_tool": "payment_method",
    "second_refund": "(waiting)",
    "wrong_reply": "1129.55",
}


async def test_a_saved_refund_passes_every_time_and_fails_each_broken_agent(shared, tmp_path):
    project = make_project("strands", tmp_path / "project", shared)
    async with driving(app_started_by(project.target("refunds.py:agent"))) as ui:
        await ui.say("Please refund order A-1001, it arrived broken")
        await ui.until(lambda: ui.app.chat.open_question, limit=120)
        await ui.answer("y")
        await ui.until(lambda: ui.app.session.last_run.status == "success")
        await ui.say("/save_test suite.yaml")
        await ui.see("tool_errors: false", "refund.reason: the model's own wording")
        await ui.press("enter")
        await ui.toast("Saved")

    passed = gentui("test", "suite.yaml", "--repeat", "20", "--json", "results.json")
    assert passed.returncode == 0, passed.stdout + passed.stderr
    [test] = json.loads(Path("results.json").read_text())["tests"]
    assert [attempt["status"] for attempt in test["attempts"]] == ["passed"] * 20

    for name, shown in BROKEN.items():
        failed = gentui("test", "suite.yaml", "--target", project.target(f"refunds.py:{name}"))
        assert (name, failed.returncode, shown in failed.stdout) == (name, 1, True), failed.stdout + failed.stderr
