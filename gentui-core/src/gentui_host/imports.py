"""Imports only the part of an adapter that runs an agent. The rest is a web server, which is slow to import."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any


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
