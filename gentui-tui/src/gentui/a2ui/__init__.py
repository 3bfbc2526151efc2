"""What a surface's messages mean, with no screen. The terminal, `gentui check`, suites and exports all read this.

`a2ui-core` is optional, and slow to import. Only `tree.py` and `processor.py` lead to it, so import those two only
after `require_library`, and in the app only in a thread.
"""

from __future__ import annotations

from importlib.util import find_spec

from gentui_core.errors import UsageError


def has_library() -> bool:
    return find_spec("a2ui") is not None and find_spec("a2ui.core") is not None


def require_library() -> None:
    """Raise UsageError, with the command that adds it, if the `a2ui` extra is not installed."""
    if not has_library():
        from gentui_core.extras import how_to_add

        raise UsageError("An A2UI surface needs the a2ui extra", fix=how_to_add("a2ui"))
