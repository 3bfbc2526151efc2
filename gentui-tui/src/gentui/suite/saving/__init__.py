"""Turns a conversation into a test, for `/save_test`. `draft.py` is the way in."""
