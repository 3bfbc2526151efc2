"""A Gentui client for a Strands agent in your own process."""

from gentui_strands._approval import approval_hook
from gentui_strands._client import StrandsAGUIAdapter
from gentui_strands._tools import show_chart, show_table

__all__ = ["StrandsAGUIAdapter", "approval_hook", "show_chart", "show_table"]
