"""A Gentui client for a Strands agent in your own process."""

from gentui_strands.approval import approval_hook
from gentui_strands.client import StrandsAGUIAdapter
from gentui_strands.tools import show_chart, show_table

__all__ = ["StrandsAGUIAdapter", "approval_hook", "show_chart", "show_table"]
