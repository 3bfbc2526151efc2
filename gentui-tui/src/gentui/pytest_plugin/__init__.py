"""Makes pytest collect `*.gentui.yaml` as tests. See docs/guides/ci.md.

Every run of pytest imports this module, so it imports no more of Gentui until it has met a suite.
"""

from __future__ import annotations

from pathlib import Path

import pytest

from gentui.pytest_plugin.settings import FLAGS_WITH_A_VALUE, GentuiWarning

__all__ = ["GentuiWarning"]

_SUFFIXES = (".gentui.yaml", ".gentui.yml")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gentui", "Gentui suites (*.gentui.yaml)")
    for name, (metavar, help) in FLAGS_WITH_A_VALUE.items():
        group.addoption(f"--gentui-{name}", metavar=metavar, help=help)
    group.addoption("--gentui-trust", action="store_true", help="trust this folder's config, this once")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gentui: a test of a Gentui suite")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not file_path.name.lower().endswith(_SUFFIXES):
        return None
    from gentui.pytest_plugin.collect import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)
