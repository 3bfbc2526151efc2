"""The names of gentui-strands, imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gentui_strands import StrandsAGUIAdapter, approval_hook, show_chart, show_table

__all__ = ["StrandsAGUIAdapter", "approval_hook", "show_chart", "show_table"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        import gentui_strands
    except ModuleNotFoundError as error:
        if error.name not in ("gentui_strands", "strands"):
            raise
        raise ModuleNotFoundError(
            "Strands agents need the gentui-strands package, which is not installed. "
            "In a clone of Gentui, `uv sync` adds it. Elsewhere, install gentui[strands] from the same wheels or "
            "git URL as this Gentui; docs/guides/install.md has the commands.",
            name=error.name,
        ) from None
    return getattr(gentui_strands, name)
