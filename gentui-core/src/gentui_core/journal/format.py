"""The name and the versions of the journal's format. docs/reference/formats.md describes it."""

FORMAT = "gentui-journal"
VERSION = 2
"""The version that is written."""
READABLE_VERSIONS = (1, 2)
