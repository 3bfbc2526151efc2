"""Tells a subcommand from a target."""

from __future__ import annotations

from pathlib import Path

from gentui.address import COMMANDS

_FLAGS_OF_EXPORT = ("-h", "--help", "--force", "--")


def is_command(word: str | None, rest: list[str]) -> bool:
    """Say whether the word in a target's place names a subcommand.

    `export` may also be a target's name. The command always has a recording, which comes before any other flag.
    """
    if word != "export":
        return word in COMMANDS
    if rest and (not rest[0].startswith("-") or rest[0] in _FLAGS_OF_EXPORT):
        return True
    return not _is_a_target(word, rest)


def _is_a_target(name: str, flags: list[str]) -> bool:
    """Say whether there is a folder of this name with an agent in it, or such a name in [targets]."""
    import argparse

    from gentui.config.load import read_sources

    folder = Path(name)
    if any(folder.glob("**/*.py")) or (folder / "langgraph.json").is_file():
        return True
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-c", "--config", type=Path, nargs="?")
    known, _ = parser.parse_known_args(flags)
    return any(name in layer.values.get("targets", {}) for layer in read_sources(known.config))
