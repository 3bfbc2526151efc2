"""Which sandbox holds for a workspace's scripts."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from uv_agent.config.layers import config_paths
from uv_agent.config.load import Config
from uv_agent.config.schema import SandboxMode
from uv_agent.runner.script import BadCall
from uv_agent.sandbox.confinement import Confined, Confinement
from uv_agent.sandbox.launch import NoSandbox, Support, probe
from uv_agent.sandbox.layout import Layout
from uv_agent.sandbox.spare import Launchers
from uv_agent.sandbox.status import Gap, SandboxStatus
from uv_agent.sandbox.temp_folder import TempFolder, remove_abandoned
from uv_agent.search_paths import distrust, trusted_search_paths


class Sandbox:
    """Holds the chosen mode, what this machine has been found to allow, and the scripts' temp folder.

    The mode and the config may change at any time. A script, and a process that it starts, keep the rules that they
    began with.
    """

    def __init__(self, workspace: Path, config: Callable[[], Config], chosen: SandboxMode | None) -> None:
        self.chosen = chosen
        self.last_status = SandboxStatus("off", network=True)
        """What `status` last returned, for a screen that must not wait for the disk."""
        self._workspace = workspace
        self._config = config
        self._default: SandboxMode = "off"
        self._probed: dict[bool, Support | NoSandbox] = {}
        """By whether the network is on."""
        self._real_roots: dict[str, Path] = {}
        """Each is resolved once, so that no link that a script makes later can move it."""
        self._private: TempFolder | None = None
        self._launchers = Launchers(lambda: trusted_search_paths(workspace))
        self._own_code = [Path(os.path.realpath(path)) for path in (__file__, sys.prefix, *sys.path)]

    def prefer_workspace(self) -> None:
        """Make `workspace` the default, as the app does, and find out whether it can be had. It blocks."""
        self._default = "workspace"
        self.status()

    def choose(self, mode: SandboxMode) -> None:
        """Use a mode in place of the config's."""
        self.chosen = mode

    def status(self) -> SandboxStatus:
        """Say what holds for the next script. The first time that a sandbox is wanted, this blocks to try one."""
        status = self._find_status()
        self.last_status = status
        return status

    def confinement(self, status: SandboxStatus) -> Confinement:
        """Return the rules for a script that starts under `status`. Raises BadCall if it can have no temp folder."""
        if status.support is None:
            return Confinement()
        try:
            private = self._private_folder()
        except OSError as error:
            raise BadCall(f"Not run: the sandbox's temp folder cannot be made ({error}).") from None
        roots = self.writable_roots(status.mode)
        for root in roots:
            distrust(root)
        layout = None
        if status.mode != "off":
            layout = self._layout([*roots, private.for_scripts], private.path, status.network)
        return Confined(status.support, layout, private, self._launchers, network=status.network)

    def writable_roots(self, mode: SandboxMode) -> list[Path]:
        """List the user's folders that scripts can write to in a mode that confines them."""
        if mode != "workspace":
            return []
        roots = [self._workspace]
        for text, path in sorted(self._written_roots().items(), key=lambda entry: entry[1]):
            # One inside another adds nothing, unless it is a link, which a script could have made.
            if not any(path.is_relative_to(root) for root in roots):
                roots.append(self._real_roots.setdefault(text, Path(os.path.realpath(path))))
        return roots

    async def aclose(self) -> None:
        """End the launcher that waits, and remove the scripts' temp folder."""
        await self._launchers.aclose()
        if self._private is not None:
            await asyncio.to_thread(self._private.remove)

    def _find_status(self) -> SandboxStatus:
        settings = self._config().settings.runner
        asked = self.chosen or settings.sandbox
        mode = asked or self._default
        if mode == "off" and settings.network:
            return SandboxStatus(mode, settings.network)
        required = asked is not None or not settings.network
        found = self._probe(settings.network)
        if isinstance(found, NoSandbox):
            return SandboxStatus(mode, settings.network, why_not=str(found), required=required)
        gaps = self._gaps(found, mode, settings.network)
        unusable = self._unusable_roots(mode)
        return SandboxStatus(mode, settings.network, found, required=required, gaps=gaps, unusable_roots=unusable)

    def _written_roots(self) -> dict[str, Path]:
        """Return the absolute path for each entry of `runner.writable_roots`, with its links left as they are."""
        texts = self._config().settings.runner.writable_roots
        expanded = {text: os.path.expanduser(os.path.expandvars(text)) for text in texts}
        return {text: Path(os.path.abspath(self._workspace / path)) for text, path in expanded.items()}

    def _unusable_roots(self, mode: SandboxMode) -> tuple[str, ...]:
        if mode != "workspace":
            return ()
        roots = [root for root in self.writable_roots(mode) if os.path.exists(root)]
        return tuple(text for text, path in self._written_roots().items() if not _is_inside(path, roots))

    def _layout(self, writable: list[Path], private: Path, network: bool) -> Layout:
        layers = self._config().layers
        key_files = [Path(layer.source) for layer in layers if layer.values.get("providers")]
        return Layout(self._workspace, writable, private, config_paths(self._workspace), key_files, network)

    def _probe(self, network: bool) -> Support | NoSandbox:
        if network not in self._probed:
            try:
                rules = [f"write={self._workspace}", f"device={os.devnull}"]
                self._probed[network] = probe(rules, trusted_search_paths(self._workspace), network=network)
            except NoSandbox as error:
                self._probed[network] = error
        return self._probed[network]

    def _private_folder(self) -> TempFolder:
        """Return the host's temp folder. It is made again if something has cleaned it away."""
        if self._private is None or not self._private.for_scripts.is_dir():
            self._private = TempFolder()
            threading.Thread(target=remove_abandoned).start()
        return self._private

    def _gaps(self, support: Support, mode: SandboxMode, network: bool) -> tuple[Gap, ...]:
        from uv_agent.sandbox.launcher.landlock import SIGNALS_VERSION, SOCKETS_VERSION

        roots = self.writable_roots(mode)
        confines_files = mode != "off"
        fallback = support.method == "landlock"
        applies: dict[Gap, bool] = {
            "protected folders": fallback and mode == "workspace",
            "modes": fallback and confines_files,
            "loopback": fallback and not network,
            "signals": confines_files and support.landlock_version < SIGNALS_VERSION,
            "sockets": confines_files and support.landlock_version < SOCKETS_VERSION,
            "home": _is_inside(Path.home(), roots),
            "own code": any(path.is_relative_to(root) for path in self._own_code for root in roots),
        }
        return tuple(gap for gap, is_open in applies.items() if is_open)


def _is_inside(path: Path, roots: list[Path]) -> bool:
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(root) for root in roots)
