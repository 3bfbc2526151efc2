"""The flags of a comparison of two targets, shared by the app and `gentui test`."""

from __future__ import annotations

import argparse
from typing import Any

from gentui.cli.options import HEADER_METAVAR, flag_values
from gentui_core.errors import UsageError

_TABLE = "a [targets.NAME] table"
_FIX_IF_REPEATED = {
    "token": "Give the second target's with --vs-token.",
    "profile": f"Give the second target's as aws_profile in {_TABLE}.",
    "qualifier": f"Give the second target's in {_TABLE}, or name its endpoint's ARN.",
    "region": f"Give the second target's in {_TABLE}.",
    "props": f"Give the second target's own in {_TABLE}, or change them there with /props.",
    "state": f"Give the second target's own in {_TABLE}, or change it there with /state.",
    "python": f"Give each target's own in {_TABLE}.",
    "vs": "A comparison has only two sides.",
}


def add_comparison_flags(parser: argparse.ArgumentParser, vs_help: str) -> None:
    group = parser.add_argument_group("comparing two agents")
    group.add_argument("--vs", metavar="TARGET", help=vs_help)
    group.add_argument(
        "--vs-token", metavar="TOKEN", help="send this bearer token to the second target, which never gets --token"
    )
    group.add_argument(
        "--vs-header",
        action="append",
        metavar=HEADER_METAVAR,
        help="send this header to the second target (repeatable)",
    )
    group.add_argument(
        "--vs-system", metavar="TEXT|@FILE", help="the second target's system prompt, instead of --system"
    )


def require_second_target(args: argparse.Namespace) -> None:
    """Raise UsageError if there are flags for B, and no B."""
    if args.vs is None and (args.vs_token, args.vs_header, args.vs_system) != (None, None, None):
        fix = "--vs-token, --vs-header and --vs-system go with --vs TARGET."
        raise UsageError("There is no second target", fix=fix)


def flags_of_other_target(address: str | None, token: str | None, headers: list[str] | None) -> dict[str, Any]:
    """Return the settings that the flags give a target beside the first."""
    args = argparse.Namespace(target=address, token=token, header=headers, url=None, agentcore_arn=None, demo=False)
    return flag_values(args)


def flags_of_sides(args: argparse.Namespace, argv: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the settings that the flags give A, and those that they give B alone."""
    repeated = _every_value(argv)
    for name, fix in _FIX_IF_REPEATED.items():
        if len(repeated[name]) > 1:
            raise UsageError(f"--{name} is given twice", fix=fix)
    flags = flag_values(args)
    if len({name.lower() for name in flags.get("headers", ())}) < len(args.header or ()):
        raise UsageError("A header is given twice", fix="Give the second target's with --vs-header.")

    vs_flags = flags_of_other_target(args.vs, args.vs_token, args.vs_header)
    systems = repeated["system"]
    vs_systems = [*systems[1:], *repeated["vs_system"]]
    if len(vs_systems) > 1:
        raise UsageError(
            "There are more system prompts than sides",
            fix="Give --system for the first target, and --vs-system for the second.",
        )
    if systems:
        flags["system"] = systems[0]
    if vs_systems:
        vs_flags["system"] = vs_systems[0]
    return flags, vs_flags


def _every_value(argv: list[str]) -> dict[str, list[str]]:
    """Return all the values of the flags that a user may give once for each side. The parser keeps only the last."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in (*_FIX_IF_REPEATED, "system", "vs-system"):
        parser.add_argument(f"--{name}", action="append", default=[])
    return vars(parser.parse_known_args(argv)[0])
