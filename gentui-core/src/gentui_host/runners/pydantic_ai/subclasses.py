"""Wraps methods in every subclass of one of Pydantic AI's classes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from gentui_host.wrapping import for_each_subclass

Wrap = Callable[[Any], Any]
"""Takes a method, and returns the one that replaces it."""


def wrap_in_subclasses(base: Any, wraps: dict[str, Wrap]) -> None:
    """Wrap the methods with these names in each subclass that defines them, now or later."""
    for_each_subclass(base, lambda subclass: wrap_methods(subclass, wraps))


def wrap_methods(cls: type, wraps: dict[str, Wrap]) -> None:
    """Wrap those of the methods that the class itself defines."""
    for name, wrap in wraps.items():
        method = vars(cls).get(name)
        if inspect.isfunction(method):
            setattr(cls, name, functools.wraps(method)(wrap(method)))
