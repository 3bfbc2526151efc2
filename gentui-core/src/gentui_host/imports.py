"""Makes imports quick. Most of an adapter is a web server, which we do not need and which is slow to import."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def defer_package_init(name: str) -> None:
    """Let a package's modules be imported without its `__init__`, which then runs when one of its names is used.

    For a package inside another, call it for the outer one first.
    """
    if name in sys.modules:
        return
    spec = find_spec(name)
    if spec is None or spec.loader is None or spec.submodule_search_locations is None:
        return
    loader = spec.loader
    package = module_from_spec(spec)

    def get_attribute(attribute: str) -> Any:
        is_private = attribute.startswith("__") and attribute not in ("__all__", "__version__")
        if is_private or PathFinder.find_spec(f"{name}.{attribute}", package.__path__) is not None:
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = get_attribute
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)


@contextmanager
def defer_import(name: str, *callables: str) -> Iterator[None]:
    """Put off the import of a module, for the code in the block that takes only these names from it and calls them.

    That code gets stand-ins, which import the module at their first call. Any later import gets the real thing.
    """
    if name in sys.modules:
        yield
        return
    placeholder = ModuleType(name)

    def remove_placeholder() -> None:
        if sys.modules.get(name) is placeholder:
            del sys.modules[name]

    def get_attribute(attribute: str) -> Any:
        if attribute.startswith("__") and attribute != "__all__":
            raise AttributeError(attribute)
        remove_placeholder()
        return getattr(import_module(name), attribute)

    def stand_in(attribute: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: get_attribute(attribute)(*args, **kwargs)

    vars(placeholder).update({attribute: stand_in(attribute) for attribute in callables}, __getattr__=get_attribute)
    sys.modules[name] = placeholder
    try:
        yield
    finally:
        remove_placeholder()


@contextmanager
def defer_model_builds() -> Iterator[None]:
    """Have the pydantic models that the block defines built at their first use. Most are never used."""
    config = import_module("pydantic").BaseModel.model_config
    before = dict(config)
    config["defer_build"] = True
    try:
        yield
    finally:
        del config["defer_build"]
        config.update(before)


@contextmanager
def collect_rarely() -> Iterator[None]:
    """Look for garbage only rarely in the block, and afterwards not among the objects that then exist.

    An import leaves little garbage, and each search of a framework's objects takes up to 0.1 s. `gc.unfreeze()`
    has those objects searched again.
    """
    before = gc.get_threshold()
    during = (_OBJECTS_BETWEEN_COLLECTIONS, *before[1:])
    gc.set_threshold(*during)
    try:
        yield
    finally:
        gc.freeze()
        # The user's code may have set its own.
        if gc.get_threshold() == during:
            gc.set_threshold(*before)
