"""Lets several listeners follow one run. The SDK takes only one object for its hooks."""

from __future__ import annotations

from functools import partial
from typing import Any

from agents.lifecycle import RunHooksBase

_HOOK_NAMES = [name for name in vars(RunHooksBase) if name.startswith("on_")]


def run_hooks(*listeners: Any) -> Any:
    """Return run hooks that call each listener's method of the same name, if it has one."""

    async def call_each(name: str, *arguments: Any, **options: Any) -> None:
        for listener in listeners:
            if hasattr(listener, name):
                hook = getattr(listener, name)
                await hook(*arguments, **options)

    hooks = RunHooksBase()
    for name in _HOOK_NAMES:
        setattr(hooks, name, partial(call_each, name))
    return hooks
