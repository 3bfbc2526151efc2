"""Textual's private names are used in one module, and each of them is still there."""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from pathlib import Path

from textual._compositor import Compositor
from textual.app import App
from textual.containers import VerticalScroll
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.widget import Widget

from gentui.tui.kit import textual_internals

ROOT = Path(__file__).parents[2]
INTERNALS = Path(textual_internals.__file__)
SCREEN_CODE = [*ROOT.glob("gentui-tui/src/gentui/tui/**/*.py"), *ROOT.glob("uv-agent/src/uv_agent/tui/**/*.py")]

OWNERS = {
    "_arrange_scrollbars": VerticalScroll,
    "_bindings": Widget,
    "_check_bindings": App,
    "_compositor": Screen,
    "_compositor_refresh": Screen,
    "_context": App,
    "_dirty_regions": Compositor,
    "_dispatch_message": MessagePump,
    "_forward_event": Widget,
    "_handle_exception": App,
    "_layout_required": Widget,
    "_mounted_event": Widget,
    "_nodes": Widget,
    "_print": App,
    "_refresh_scrollbars": Widget,
    "_registered_themes": App,
    "_registry": App,
    "_remove": type(Widget().children),
    "_scroll_update": VerticalScroll,
    "_size": Widget,
    "_size_updated": Widget,
    "_styles_cache": Widget,
    "_task": Widget,
}


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def private_names_in(tree):
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    return {name for name in attributes | functions if is_private(name)}


@cache
def private_names_of(cls):
    """Those that Textual's own classes among its bases define, or set on their instances."""
    if not cls.__module__.startswith("textual"):
        return set().union(*(private_names_of(base) for base in cls.__mro__[1:]))
    names = {name for name in vars(cls) if is_private(name)}
    names.update(re.findall(r"self\.(_[a-z]\w*)(?::[^=\n]+)? = ", inspect.getsource(cls)))
    return names.union(*(private_names_of(base) for base in cls.__bases__))


def test_every_private_name_that_we_use_is_still_in_textual():
    assert private_names_in(ast.parse(INTERNALS.read_text(encoding="utf-8"))) == set(OWNERS)
    gone = [f"{owner.__name__}.{name}" for name, owner in OWNERS.items() if name not in private_names_of(owner)]
    assert not gone, f"Textual no longer has {', '.join(gone)}. Adapt {INTERNALS.relative_to(ROOT)} to it."


def test_no_other_class_uses_or_overrides_a_private_name_of_textual():
    """Reaching into another object's private names is left to ruff's rule SLF001."""
    found = []
    classes = 0
    for path in SCREEN_CODE:
        if path == INTERNALS:
            continue
        module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts[2:]).removesuffix(".__init__"))
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                classes += 1
                shared = private_names_in(node) & private_names_of(getattr(module, node.name))
                found += [f"{path.relative_to(ROOT)}: {node.name}.{name}" for name in sorted(shared)]
    assert classes > 50
    assert not found, f"These are private names of Textual. Rename them, or move their use to {INTERNALS.name}."
