"""`gentui trust`: allows or forbids the current folder's config and plugins."""

from __future__ import annotations

from pathlib import Path

from gentui.cli.parsers import trust_parser
from gentui.cli.parsing import parse_arguments
from gentui.config.load import trust_store
from gentui_core.command import SUCCESS
from gentui_core.text import visible


def main(argv: list[str]) -> int:
    args = parse_arguments(trust_parser(), argv)
    trusted = not args.revoke
    trust_store().remember(Path.cwd(), trusted)
    status = "trusted" if trusted else "not trusted"
    print(visible(f"{Path.cwd()} is {status}."))
    return SUCCESS
