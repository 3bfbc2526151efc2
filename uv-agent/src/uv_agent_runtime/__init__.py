"""Helpers for the scripts that uv-agent runs."""
