"""Wraps methods of a framework's classes, which is how a trace sees what a model is really passed."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any
from weakref import WeakSet

from gentui_host.spans import current_sink

Wrapper = Callable[..., Any]
"""Takes the object, its bound method, and then the method's arguments."""


def if_traced(traced: Wrapper) -> Wrapper:
    """Return a wrapper that is `traced` while someone listens for spans, and that otherwise only makes the call."""

    def wrapper(subject: Any, method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if current_sink() is None:
            return method(*arguments, **options)
        return traced(subject, method, *arguments, **options)

    return wrapper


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
    """Wrap a method in every subclass of `base`, and in any mixin that one takes it from."""
    done = WeakSet[type]([base])

    def wrap_class(subclass: type) -> None:
        for owner in subclass.__mro__:
            if owner not in done:
                done.add(owner)
                wrap_method(owner, name, wrapper)

    for_each_subclass(base, wrap_class)


def for_each_subclass(base: Any, visit: Callable[[type], None]) -> None:
    """Call `visit` once for each subclass of `base`, now or as it is defined.

    A provider's module may be imported during a run, and a reload defines the user's classes again.
    """
    own_hook = vars(base).get("__init_subclass__")

    def init_subclass(subclass: Any, /, **options: Any) -> None:
        if own_hook is None:
            super(base, subclass).__init_subclass__(**options)
        else:
            own_hook.__func__(subclass, **options)
        visit(subclass)

    base.__init_subclass__ = classmethod(init_subclass)
    for subclass in _subclasses_of(base):
        visit(subclass)


def _subclasses_of(base: Any) -> set[type]:
    found: set[type] = set()
    for subclass in base.__subclasses__():
        found.add(subclass)
        found.update(_subclasses_of(subclass))
    return found
