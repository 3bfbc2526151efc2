"""Wraps methods in every subclass of one of Pydantic AI's classes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

Wrap = Callable[[Any], Any]
"""Takes a method, and returns the one that replaces it."""


def wrap_in_subclasses(base: Any, wraps: dict[str, Wrap]) -> None:
    """Wrap the methods with these names in each subclass that defines them, now or later.

    A provider's module may be imported during a run, and a reload defines the user's classes again.
    """
    own_hook = vars(base).get("__init_subclass__")

    def on_subclass(cls: Any, /, **options: Any) -> None:
        if own_hook is None:
            super(base, cls).__init_subclass__(**options)
        else:
            own_hook.__func__(cls, **options)
        wrap_methods(cls, wraps)

    base.__init_subclass__ = classmethod(on_subclass)
    for cls in _subclasses_of(base):
        wrap_methods(cls, wraps)


def _subclasses_of(base: Any) -> set[type]:
    found: set[type] = set()
    for cls in base.__subclasses__():
        found.add(cls)
        found.update(_subclasses_of(cls))
    return found


def wrap_methods(cls: type, wraps: dict[str, Wrap]) -> None:
    """Wrap those of the methods that the class itself defines."""
    for name, wrap in wraps.items():
        method = vars(cls).get(name)
        if inspect.isfunction(method):
            setattr(cls, name, functools.wraps(method)(wrap(method)))
