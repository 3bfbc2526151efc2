"""The six packages, as their files describe them."""

import os
import re
import subprocess
import tomllib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
INSTALL_PAGE = ROOT / "docs/guides/install.md"
BUNDLE = tomllib.loads((ROOT / "pyproject.toml").read_text())
VERSION = BUNDLE["project"]["version"]

needs_registry = pytest.mark.skipif(not os.environ.get("TEST_INSTALLS"), reason="set TEST_INSTALLS=1 to download")


@dataclass
class Package:
    folder: Path

    @cached_property
    def project(self):
        return tomllib.loads((self.folder / "pyproject.toml").read_text())["project"]

    @property
    def name(self):
        return self.project["name"]

    @property
    def extras(self):
        return self.project.get("optional-dependencies", {})

    @property
    def required(self):
        return [Requirement(line) for line in self.project["dependencies"]]

    @property
    def optional(self):
        return [Requirement(line) for lines in self.extras.values() for line in lines]


PACKAGES = [Package(ROOT / member) for member in BUNDLE["tool"]["uv"]["workspace"]["members"]]
OURS = {package.name for package in PACKAGES}
each_package = pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)


def lower_bounds():
    """Pairs of a third-party name and the lowest version that one of our packages allows."""
    return {
        (requirement.name, specifier.version)
        for package in PACKAGES
        for requirement in package.required + package.optional
        for specifier in requirement.specifier
        if specifier.operator == ">="
    }


def project_files(folder=ROOT):
    """What a commit of the whole work tree would hold, as paths relative to `folder`."""
    command = ["git", "-c", f"safe.directory={ROOT}", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.split("\0")
    return sorted(Path(name) for name in names if (folder / name).is_file())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return [line.split("  #")[0].strip() for block in blocks(page, "sh") for line in block.splitlines()]
