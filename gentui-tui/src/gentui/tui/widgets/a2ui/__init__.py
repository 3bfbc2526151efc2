"""Draws A2UI surfaces.

A surface is laid out as rows of text by `painter.py`, since a widget for each component would make a long list slow.
`overlay.py` then puts a real widget over each input and button that is in use.
"""
