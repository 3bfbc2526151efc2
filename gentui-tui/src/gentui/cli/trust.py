"""`gentui trust`: allows or forbids the current folder's config and plugins."""

from __future__ import annotations

from pathlib import Path

from gentui.cli.options import new_parser
from gentui.config.load import trust_store
from gentui_core.command import SUCCESS
from gentui_core.text import visible


def main(argv: list[str]) -> int:
    parser = new_parser("trust", "Let this folder's gentui.toml and gentui_plugins/ run code and choose the target.")
    parser.add_argument("--revoke", action="store_true", help="take that back")
    args = parser.parse_args(argv)
    trusted = not args.revoke
    trust_store().remember(Path.cwd(), trusted)
    status = "trusted" if trusted else "not trusted"
    print(visible(f"{Path.cwd()} is {status}."))
    return SUCCESS
