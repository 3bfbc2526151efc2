"""Try, debug and test an AI agent from a terminal.

PYTEST_DONT_REWRITE: without this word, pytest warns if a program imports Gentui before it starts pytest.
"""

from typing import TYPE_CHECKING, Any

from gentui.version import VERSION

if TYPE_CHECKING:
    from gentui.api import GentUI

__all__ = ["GentUI", "__version__"]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    # Headless commands import this package too, and must not pay for the app.
    if name == "GentUI":
        from gentui.api import GentUI

        return GentUI
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
