"""What the tests of inputs and of branches share. They run each framework's `steered.py`."""

import json

import pytest

from gentui_core import Notice
from tests.hosting.environments import FRAMEWORKS, PROJECTS
from tests.hosting.helpers import say

STEERED = [framework for framework in FRAMEWORKS if (PROJECTS / framework / "steered.py").exists()]
on_each_framework = pytest.mark.parametrize("framework", STEERED, scope="module")


def found(project):
    """What the last tool that looked has found."""
    reports = [line.removeprefix("found ") for line in project.log() if line.startswith("found ")]
    return json.loads(reports[-1])


async def look(session, project):
    before = len(project.log())
    await say(session, "look")
    assert len(project.log()) == before + 1
    return found(project)


def notices(session):
    return [item.text for item in session.conversation.items if isinstance(item, Notice) and item.level != "info"]
