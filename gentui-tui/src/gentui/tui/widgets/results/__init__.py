"""Draws a tool's result on its card: a preview, a tree that folds, or the text as it was sent."""
