"""The guides to testing, checking and serving print what they say that they print."""

import json
import re
import shlex
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import Response

from tests.interop.own_servers import listening
from tests.packaging.workspace import blocks, commands
from tests.support.serving import serving

GUIDES = Path(__file__).parents[3] / "docs/guides"


def arguments(command):
    return shlex.split(command)[1:]


def without_figures(report):
    return re.sub(r"[\d.]+m?s\b|[\d,]+ tokens", "FIGURE", report)


def test_the_first_suite_and_its_failure(gentui):
    page = GUIDES / "testing-agents.md"
    (suite,) = blocks(page, "yaml")
    passing, failing = blocks(page, "text")
    Path("suite.yaml").write_text(suite)
    assert without_figures(gentui("test", "suite.yaml").out) == without_figures(passing)
    Path("suite.yaml").write_text(suite.replace("Lisbon", "Porto"))
    result = gentui("test", "suite.yaml")
    assert result.code == 1
    assert f"{failing}  replay: " in result.out


def test_repeating_and_comparing(gentui):
    Path("suite.yaml").write_text(blocks(GUIDES / "testing-agents.md", "yaml")[0])
    repeated, saved, compared = (gentui(*arguments(each)) for each in commands(GUIDES / "test-results.md"))
    assert [repeated.code, saved.code, compared.code] == [0, 0, 0]
    assert "3/3 passed" in repeated.out and Path("report.html").is_file()
    assert "\n  2 the same\n" in compared.out


def test_checking_the_demo(gentui):
    first, second = (gentui(*arguments(each)) for each in commands(GUIDES / "checking.md"))
    assert first.out.startswith("No findings") and second.out.startswith("No findings")


def test_the_finding_that_is_shown(gentui):
    app = FastAPI()

    @app.post("/agent")
    async def run(request: Request):
        sent = await request.json()
        ids = {"threadId": sent["threadId"], "runId": sent["runId"]}
        events = [
            {"type": "RUN_STARTED", **ids},
            {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m1", "delta": "Hi"},
            {"type": "TEXT_MESSAGE_END", "messageId": "m1"},
            {"type": "RUN_FINISHED", **ids},
        ]
        return Response("".join(f"data: {json.dumps(event)}\n\n" for event in events), media_type="text/event-stream")

    with serving(app) as root:
        result = gentui("check", f"{root}/agent")
    assert result.out.startswith(blocks(GUIDES / "checking.md", "text")[0]), result.out


def test_serving_a_function(gentui):
    Path("agent.py").write_text(blocks(GUIDES / "serving.md", "python")[0])
    with listening("gentui", "serve", "agent.py") as url:
        assert gentui("run", url, "-m", "hello").out == "You said: hello\n"
