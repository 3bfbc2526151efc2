"""A script that asks for a Python that is not there."""

import os
import platform
import sys

import pytest


@pytest.fixture(autouse=True)
def few_pythons(monkeypatch):
    """Version managers' shims on the real PATH are slow to ask, and differ from machine to machine."""
    monkeypatch.setenv("PATH", os.defpath)


def requiring(version, dependencies="[]"):
    return f'# /// script\n# requires-python = "{version}"\n# dependencies = {dependencies}\n# ///\n'


@pytest.mark.parametrize(
    ("code", "uv_args", "setting"),
    [(requiring(">=3.99"), [], 'requires-python = ">=3.99"'), ("pass", ["-p", "3.98"], "--python 3.98")],
)
async def test_the_request_and_the_installed_versions_are_named(agent, code, uv_args, setting):
    report = (await agent.run(code, uv_args=uv_args))["stderr"]
    assert f"No installed Python fits {setting}" in report
    assert platform.python_version() in report
    assert "uv python install" in report
    assert "venv" not in report
    assert setting in agent.live_output


async def test_a_failed_download_keeps_its_cause(agent, monkeypatch, tmp_path):
    monkeypatch.delenv("UV_OFFLINE")
    monkeypatch.setenv("UV_PYTHON_INSTALL_MIRROR", (tmp_path / "no-downloads").as_uri())
    report = (await agent.run(requiring("==3.8.2")))["stderr"]
    assert 'fits requires-python = "==3.8.2"' in report
    assert "no-downloads" in report


async def test_another_failure_is_not_blamed_on_python(agent):
    version = "=={}.{}.*".format(*sys.version_info)
    missing_package = await agent.run(requiring(version, '["absent"]'))
    wrong_flag = await agent.run(requiring(version), uv_args=["--absent"])
    for result in (missing_package, wrong_flag):
        assert "absent" in result["stderr"]
        assert "No installed Python" not in result["stderr"]
