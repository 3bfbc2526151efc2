"""The table of versions in docs/reference/frameworks.md."""

import re

import pytest

from tests.hosting.environments import FRAMEWORKS, PROJECTS, make_project
from tests.hosting.helpers import say
from tests.packaging.workspace import ROOT


def older_requirements(framework):
    """What the table names as older, in the row that has the versions of the framework's project."""
    requirements = (PROJECTS / framework / "requirements.txt").read_text().split()
    page = (ROOT / "docs/reference/frameworks.md").read_text()
    (row,) = [line for line in page.splitlines() if all(f"`{each}`" in line for each in requirements)]
    return re.findall(r"`(\S+==\S+)`", row.split("|")[3])


@pytest.mark.parametrize("framework", [name for name in FRAMEWORKS if older_requirements(name)])
async def test_the_older_version_chats_and_approves(framework, shared, tmp_path, host):
    project = make_project(framework, tmp_path, shared)
    project.use_environment(older_requirements(framework), shared)
    session = host(project.target())
    assert await say(session, "tool") == "Result: 5250"
    assert await say(session, "delete", "reject") == "KEPT"
    assert await say(session, "delete", "approve") == "DELETED"
    assert project.removed() == ["a.txt"]
