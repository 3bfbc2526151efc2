"""Parses a command line. For a flag that the command lacks, it says what to use instead, or which commands have it."""

from __future__ import annotations

import argparse
from difflib import get_close_matches

from gentui.cli.parsers import SUBCOMMANDS, app_parser

_INSTEAD_IN_TEST = {
    "--state": "Write state: in the suite.",
    "--context": "Write context: in the suite.",
    "--props": "Write props: in the suite.",
    "--attach": "Write attach: in a turn of the suite.",
    "--record": "Failed tests are always recorded, and --recordings FOLDER says where.",
}


def parse_arguments(
    parser: argparse.ArgumentParser, argv: list[str], *, intermixed: bool = False
) -> argparse.Namespace:
    """Parse a command line, or exit with 2. With `intermixed`, flags may stand between the items of a list."""
    parse = parser.parse_known_intermixed_args if intermixed else parser.parse_known_args
    args, unknown = parse(argv)
    if unknown:
        parser.error(_explain_unknown(parser, unknown))
    return args


def _explain_unknown(parser: argparse.ArgumentParser, words: list[str]) -> str:
    """Return the error for the words that `parser` had no use for. It repeats no value, since one may be a secret."""
    flags = [word.partition("=")[0] for word in words if word.startswith("-") and word not in ("-", "--")]
    if not flags and "--message" in _flags_of(parser):
        return 'there are too many arguments. Write -m before each message, and quote it: -m "hello there"'
    if not flags:
        return "there are too many arguments. Put quotes around a value that has spaces."
    flag = flags[0] if flags[0].startswith("--") else flags[0][:2]
    return f"this command has no {flag}. {_fix(parser, flag)}"


def _flags_of(parser: argparse.ArgumentParser) -> list[str]:
    # argparse has no public way to list a parser's arguments.
    return [flag for action in parser._actions for flag in action.option_strings]  # noqa: SLF001


def _fix(parser: argparse.ArgumentParser, flag: str) -> str:
    own_flags = _flags_of(parser)
    if parser.prog == "gentui test" and flag in _INSTEAD_IN_TEST:
        return _INSTEAD_IN_TEST[flag]
    if flag == "--target" and "--url" in own_flags:
        return f"Name the target without a flag, as in: {parser.prog} agent.py"
    parsers = [app_parser(), *(command.new_parser() for command in SUBCOMMANDS.values())]
    owners = [f"`{other.prog}`" for other in parsers if flag in _flags_of(other)]
    if owners:
        return f"It goes with {', '.join(owners)}."
    if close := get_close_matches(flag, own_flags, n=1, cutoff=0.8):
        return f"Did you mean {close[0]}?"
    return f"`{parser.prog} --help` lists its flags."
