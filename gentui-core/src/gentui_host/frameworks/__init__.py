"""A file for each kind of agent. Each defines one subclass of `Framework`, which is found without being listed."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from gentui_host.framework import Framework


@cache
def all_frameworks() -> list[type[Framework]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return Framework.__subclasses__()


def framework_of(value: object) -> type[Framework] | None:
    """Return what can run `value`. One that knows its class comes before one that goes by its shape."""
    accepting = [framework for framework in all_frameworks() if framework.accepts(value)]
    accepting.sort(key=lambda framework: not framework.agent_classes)
    return accepting[0] if accepting else None
