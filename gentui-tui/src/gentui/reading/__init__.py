"""Reads what an agent wrote, with no screen, so that the terminal and the exports show the same thing."""
