"""The error of a check that cannot tell whether the agent did well."""

from __future__ import annotations


class CheckError(Exception):
    """The test neither passes nor counts as the agent's failure. The message says why."""
