"""Gets from the parent what a framework needs and the environment lacks."""

from __future__ import annotations

import importlib
import os
import queue
import sys
from importlib.util import find_spec
from typing import Any

from gentui_host.channel import Channel, Message
from gentui_host.errors import HostError

_METADATA_SUFFIX = ".dist-info"


class Adapters:
    """Asks the parent for a folder of packages, and puts it behind the user's own on the import path."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._replies: queue.SimpleQueue[Message] = queue.SimpleQueue()

    def provide(self, adapter: dict[str, str]) -> None:
        """Make the modules of a `Framework.adapter` importable. This waits while they are installed."""
        missing = [module for module in adapter if find_spec(module) is None]
        if not missing:
            return
        requirements = [adapter[module] for module in missing]
        python = f"{sys.implementation.cache_tag}-{getattr(sys, 'abiflags', '')}"
        self._channel.send("need", requirements=requirements, installed=_installed_versions(), python=python)
        reply = self._replies.get()
        if "error" in reply:
            raise HostError(**reply["error"], missing_module=missing[0])
        sys.path.append(reply["folder"])
        importlib.invalidate_caches()

    def receive(self, reply: Message) -> None:
        self._replies.put(reply)


class ProtocolForOurPackages:
    """An import hook that provides the protocol's types when the user's file imports one of our lent packages."""

    def __init__(self, adapters: Adapters, adapter: dict[str, str]) -> None:
        self._adapters = adapters
        self._adapter = adapter

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == "gentui_core":
            self._adapters.provide(self._adapter)


def _installed_versions() -> dict[str, str]:
    """Return the version of each installed package. Their folders' names tell it far sooner than their metadata."""
    versions: dict[str, str] = {}
    for folder in filter(os.path.isdir, sys.path):
        for entry in os.listdir(folder):
            if entry.endswith(_METADATA_SUFFIX):
                name, _, version = entry.removesuffix(_METADATA_SUFFIX).rpartition("-")
                versions.setdefault(name, version)
    return versions
