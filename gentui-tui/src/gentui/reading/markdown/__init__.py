"""Markdown as models write it, which is without escaping paths, globs or formulas.

This is markdown-it with stricter rules. Where a character may be markup or may be part of what is said, it is shown.
"""

from gentui.reading.markdown.blocks import parse_blocks as parse_blocks
from gentui.reading.markdown.inline import Piece as Piece
from gentui.reading.markdown.inline import parse_inline as parse_inline
