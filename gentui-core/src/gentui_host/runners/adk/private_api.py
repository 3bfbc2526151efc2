"""Wraps methods of ADK's classes, and holds every use of a name that ADK does not promise to keep."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any
from weakref import WeakSet

Wrapper = Callable[..., Any]
"""Takes the object, its bound method, and then the method's arguments."""


def always_asks(tool: Any) -> bool:
    """Return whether every call of a tool needs approval."""
    return getattr(tool, "_require_confirmation", None) is True


def wrap_method(owner: type, name: str, wrapper: Wrapper) -> None:
    """Wrap a method that a class defines itself. A class that does not is left as it is."""
    original: Any = vars(owner).get(name)
    if not hasattr(original, "__get__"):
        return

    # It may be another tracer's wrapper, which learns of the object only by being bound to it.
    @wraps(original)
    def method(subject: Any, /, *arguments: Any, **options: Any) -> Any:
        return wrapper(subject, original.__get__(subject, type(subject)), *arguments, **options)

    # A decorator that is applied later may ask whether the method is asynchronous.
    @wraps(original)
    async def async_method(subject: Any, /, *arguments: Any, **options: Any) -> Any:
        return await method(subject, *arguments, **options)

    setattr(owner, name, async_method if iscoroutinefunction(original) else method)


def wrap_overrides(base: Any, name: str, wrapper: Wrapper) -> None:
    """Wrap a method in every subclass of `base`, and in each that is defined later."""
    done = WeakSet[type]([base])

    def wrap_class(subclass: type[Any]) -> None:
        # The method may come from a mixin.
        for owner in subclass.__mro__:
            if owner not in done:
                done.add(owner)
                wrap_method(owner, name, wrapper)
        for each in subclass.__subclasses__():
            wrap_class(each)

    def init_subclass(subclass: Any, /, **options: Any) -> None:
        super(base, subclass).__init_subclass__(**options)
        wrap_class(subclass)

    wrap_class(base)
    if "__init_subclass__" not in vars(base):
        base.__init_subclass__ = classmethod(init_subclass)
