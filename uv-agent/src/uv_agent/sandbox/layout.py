"""What a confined command may do with each path.

A rule is a kind and a real path, and the rule with the longest path wins:

- `write`: it can be changed. All else is read-only.
- `read`: it is read-only, even inside a `write`.
- `hide`: this file cannot be opened.
- `empty`: this folder looks empty, but for the paths inside it that have rules.
- `device`: it can be opened for writing. No other device can be opened.
- `socket`: the Unix sockets there can be connected to.
"""

from __future__ import annotations

import contextlib
import functools
import glob
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from uv_agent.paths import PROTECTED_NAMES, project_state, state_home

_STATE_FOR_SCRIPTS = ("scripts", "runs", "outputs", "attachments")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "nvidia*", "dri", "kfd", "dxg")
_USER_LOOKUP_SOCKETS = ("/run/systemd/userdb", "/var/lib/sss/pipes")
_HOST_LOOKUP_SOCKETS = ("/run/nscd", "/run/systemd/resolve")
# Whoever reaches one of these can have any command run. Only the newest kernels can refuse all sockets outside.
_SYSTEM_SOCKETS = ("docker.sock", "podman/podman.sock", "dbus/system_bus_socket", "systemd/private", "bus")
_GIT_FILE_BYTES = 4096


@dataclass(frozen=True)
class Layout:
    workspace: Path
    writable: Sequence[Path]
    """Real paths."""
    private: Path
    """The host's own temp folder, which holds the scripts' temp folder and the sockets for their calls."""
    configs: Sequence[Path]
    """The config files, which must not be changed."""
    key_files: Sequence[Path]
    """Those that may hold a key, and must not be read."""
    network: bool

    def is_writable(self, path: Path) -> bool:
        # As text, since this is asked many times for each script, and pathlib is slow.
        return f"{path}/".startswith(tuple(os.path.join(root, "") for root in self.writable))

    def placeholder_paths(self) -> list[Path]:
        """List the protected folders that must exist, so that a script cannot make them.

        Inside a repository, a second `.git` would have formatters and linters take this folder for the project's root.
        """
        if not self.is_writable(self.workspace):
            return []
        in_repository = any(os.path.exists(folder / ".git") for folder in self.workspace.parents)
        return [self.workspace / name for name in PROTECTED_NAMES if name != ".git" or not in_repository]

    def words(self) -> list[str]:
        """Return the rules as the launcher's arguments."""
        rules = {path: "write" for path in self.writable if os.path.exists(path)}
        rules |= {path: "read" for path in self._protected() if self.is_writable(path)}
        rules |= self._rules_for_homes()
        rules |= dict.fromkeys([*self._key_files_in_sight(), *_real(_command_sockets())], "hide")
        rules = {**self._pinned_folders(rules), **rules}
        sockets: list[Path | str] = [self.private, *_USER_LOOKUP_SOCKETS]
        if self.network:
            sockets += _HOST_LOOKUP_SOCKETS
        words = [f"{kind}={path}" for path, kind in rules.items() if not _is_out_of_sight(path, rules)]
        words += [f"device={path}" for path in _devices()]
        return words + [f"socket={path}" for path in _real(sockets)]

    def guarded_paths(self) -> list[Path]:
        """List what a mount of its own guards. Replacing one of these from outside takes that mount away."""
        protected = {path for path in self._protected() if self.is_writable(path)}
        outermost = [path for path in protected if protected.isdisjoint(path.parents)]
        return [*outermost, *self._key_files_in_sight()]

    def _key_files_in_sight(self) -> list[Path]:
        homes = dict.fromkeys(_homes(), "empty")
        return [path for path in _real(self.key_files) if not _is_out_of_sight(path, homes)]

    def _protected(self) -> list[Path]:
        """List what stays read-only. A link is listed with its target, since either could be replaced."""
        folders = dict.fromkeys([self.workspace, *self.writable, Path.home()])
        named = [folder / name for folder in folders for name in PROTECTED_NAMES]
        named += [*self.configs, *_git_folders(self.workspace), self.private]
        links = [Path(os.path.realpath(path.parent)) / path.name for path in named if os.path.islink(path)]
        return list({*links, *_real(named)})

    def _rules_for_homes(self) -> dict[Path, str]:
        """Show uv-agent's home read-only and without its config.

        Hiding the file alone would not last: a running command would see it again once it had been saved anew. Of the
        projects' state, only what scripts use is shown, since snapshots hold ignored files, such as a project's config.
        """
        rules = {}
        for home in _homes():
            rules[home] = "empty"
            for entry in home.iterdir():
                if not entry.name.startswith(("config.", ".tmp_")) and entry not in self.writable:
                    rules[entry] = "read"
            rules |= dict.fromkeys(_real([home / "projects"]), "empty")
        state = project_state(self.workspace)
        rules |= dict.fromkeys(_real([state / name for name in _STATE_FOR_SCRIPTS]), "read")
        return rules

    def _pinned_folders(self, rules: dict[Path, str]) -> dict[Path, str]:
        """Give a rule to each writable folder above a guarded path. A mount cannot be moved aside and replaced."""
        pinned = {}
        parents = {path.parent for path, kind in rules.items() if kind != "write"}
        for parent in filter(self.is_writable, parents):
            kind_here = None
            for folder in [*reversed(parent.parents), parent]:
                kind_here = rules.get(folder, kind_here)
                if kind_here == "write":
                    pinned[folder] = "write"
        return pinned


def _homes() -> list[Path]:
    return _real([state_home(), Path.home() / ".uv-agent"])


def _is_out_of_sight(path: Path, rules: dict[Path, str]) -> bool:
    """Say whether this is a config file in a folder that looks empty."""
    return path.name.startswith("config.") and rules.get(path.parent) == "empty"


def _real(paths: Sequence[Path | str]) -> list[Path]:
    """Resolve the paths, and leave out those that are not there."""
    return [Path(os.path.realpath(path)) for path in dict.fromkeys(paths) if os.path.exists(path)]


@functools.cache
def _devices() -> list[Path]:
    return _real([path for name in _DEVICES for path in glob.glob(f"/dev/{name}")])


def _command_sockets() -> list[str]:
    folders = ["/run", os.environ.get("XDG_RUNTIME_DIR") or "/run"]
    paths = [os.path.join(folder, name) for folder in folders for name in _SYSTEM_SOCKETS]
    paths.append(os.environ.get("TMUX", "").partition(",")[0])
    return [path for path in paths if os.path.exists(path) and not os.path.isdir(path)]


def _git_folders(workspace: Path) -> list[Path]:
    """Return the folders that a worktree's or a submodule's `.git` file leads to."""
    folders = []
    with contextlib.suppress(OSError):
        folders.append(workspace / _first_line(workspace / ".git").removeprefix("gitdir: "))
        folders.append(folders[0] / _first_line(folders[0] / "commondir"))
    return [Path(os.path.realpath(folder)) for folder in folders]


def _first_line(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(path)
    with path.open("rb") as file:
        return os.fsdecode(file.readline(_GIT_FILE_BYTES)).strip()
