"""Installs in our cache the adapter that an environment lacks."""

from __future__ import annotations

import json
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gentui_core.errors import UsageError
from gentui_core.hosting.cache import cache_folder, name_for
from gentui_core.hosting.environment import Environment
from gentui_core.hosting.listener import HostListener
from gentui_core.hosting.uv_command import UvError, run_uv
from gentui_core.text import count

_BASIS_FILE = "basis.json"
_PACKAGES_FOLDER = "site-packages"
_PIN = re.compile(r"^(?P<name>[\w.-]+)==(?P<version>\S+)", re.MULTILINE)


@dataclass(frozen=True)
class AdapterRequest:
    """What a child needs, and what its environment has."""

    requirements: list[str]
    installed: dict[str, str]
    python_tag: str
    environment: Environment
    project_folder: Path

    @property
    def names(self) -> str:
        return ", ".join(re.split(r"[^\w.-]", requirement)[0] for requirement in self.requirements)


class AdapterCache:
    """Finds or installs the packages for one request.

    Each install is a folder with the packages that were missing. Its basis is the user's packages that they depend
    on, by version. It serves every environment that has that basis, so adding some other package needs no network.
    """

    def __init__(self, request: AdapterRequest, listener: HostListener) -> None:
        self._request = request
        self._listener = listener
        self._installed = {_normal_name(name): version for name, version in request.installed.items()}
        self._folder = cache_folder() / "adapters" / name_for([request.python_tag, sorted(request.requirements)])

    def packages_folder(self) -> Path:
        """Return the folder to put on the child's import path. Raises UsageError if it cannot be made."""
        for basis_file in sorted(self._folder.glob(f"[!.]*/{_BASIS_FILE}")):
            if self._fits(basis_file):
                return basis_file.with_name(_PACKAGES_FOLDER)
        request = self._request
        self._listener.working(f"resolving {request.names}")
        self._listener.notify(f"Installing {request.names} in Gentui's cache, once. Your environment is not changed.")
        try:
            return self._install() / _PACKAGES_FOLDER
        except (UvError, OSError) as error:
            command = shlex.join(["uv", "pip", "install", "--python", str(request.environment.python)])
            fix = f"Try again when you are online, or add it to your environment:\n{command} "
            fix += shlex.join(request.requirements)
            raise UsageError(
                f"Cannot install {request.names}, which Gentui needs to run this agent", str(error), fix
            ) from None

    def _fits(self, basis_file: Path) -> bool:
        try:
            basis = json.loads(basis_file.read_bytes())
        except (OSError, ValueError):
            return False
        return isinstance(basis, dict) and basis.items() <= self._installed.items()

    def _install(self) -> Path:
        """Install in a temporary folder and then rename it, so that no other Gentui finds half an install."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as temporary:
            work = Path(temporary)
            missing, basis = self._resolve(work)
            result = work / "result"
            pins = [f"{name}=={version}" for name, version in missing.items()]
            (result / _PACKAGES_FOLDER).mkdir(parents=True)
            if pins:
                self._listener.working(f"installing {count(len(pins), 'package')}")
                self._uv("install", "--no-deps", "--target", result / _PACKAGES_FOLDER, *pins)
            (result / _BASIS_FILE).write_text(json.dumps(basis))
            destination = self._folder / name_for(basis)
            if not self._fits(destination / _BASIS_FILE):
                shutil.rmtree(destination, ignore_errors=True)
            try:
                result.rename(destination)
            except OSError:
                # Another Gentui may have been quicker.
                if not self._fits(destination / _BASIS_FILE):
                    raise
            return destination

    def _resolve(self, work: Path) -> tuple[dict[str, str], dict[str, str]]:
        """Return the versions to install, and their basis."""
        wanted = _write_lines(work / "wanted.txt", self._request.requirements)
        pins = _write_lines(work / "pins.txt", [f"{name}=={version}" for name, version in self._installed.items()])
        try:
            resolved = self._compile(wanted, "--constraints", pins)
        except UvError as clash:
            # The adapter's pins may not admit the user's versions, and no index has one that is installed from source.
            # It often works with them all the same.
            resolved = self._compile(wanted, "--excludes", pins)
            warning = f"{self._request.names} may not work with the versions in your environment. Gentui will try it."
            self._listener.notify(f"{warning}\n{clash}")
            basis = self._installed
        else:
            basis = {name: self._installed[name] for name in resolved if name in self._installed}
        missing = {name: version for name, version in resolved.items() if name not in self._installed}
        return missing, basis

    def _compile(self, *arguments: str | Path) -> dict[str, str]:
        listing = self._uv("compile", "--quiet", "--no-header", "--no-annotate", *arguments)
        return {_normal_name(pin["name"]): pin["version"] for pin in _PIN.finditer(listing)}

    def _uv(self, command: str, *arguments: str | Path) -> str:
        request = self._request
        python = ("--python", request.environment.python)
        return run_uv("pip", command, *python, *arguments, folder=request.project_folder)


def _normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _write_lines(file: Path, lines: list[str]) -> Path:
    file.write_text("\n".join(lines), encoding="utf-8")
    return file
