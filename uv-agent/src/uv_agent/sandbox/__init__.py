"""Confining scripts: where they may write, and whether they reach the network."""
